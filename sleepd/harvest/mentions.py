"""The paths that a text may name."""

import re

import msgspec

from sleepd.harvest.redact import redact

# Anywhere, as in a quoted script or a here-document.
_WORD = re.compile(r"(?<![^\s\"'();=,])[^\s\"'();=,/]*+/[^\s\"'();=,]*+")
_JOINT = re.compile(r"[:@<>|&`\[\]{}]|\\[nrt]?|^-[A-Za-z]+(?=[/~.])")  # as in -v a:b, file:///a and -I/a
_WHOLE = re.compile(r'"(~?/[^"\\]*+)')  # it may hold spaces


def paths_in(text: str) -> list[str]:
    """Each word with a slash, whole and in its parts."""
    words = _WORD.findall(text) if "/" in text else ()
    return list({path: None for word in words for path in (word, *_JOINT.split(word)) if "/" in path})


def paths_among(arguments: object) -> tuple[str, ...]:
    """Secrets go first, while their names still stand beside them."""
    text = msgspec.json.encode(arguments).decode()
    if "/" not in text:
        return ()
    text = redact(text)
    return tuple(dict.fromkeys([*paths_in(text), *_WHOLE.findall(text)]))
