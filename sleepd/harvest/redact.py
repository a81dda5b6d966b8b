"""Removing secrets from text: the one place that does.

Around each cue, RE2 finds where a rule might apply, in linear time. Only there do the rules themselves run.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from sleepd.harvest.secrets import FAMILIES, cues
from sleepd.harvest.secrets.rule import Span
from sleepd.harvest.secrets.unwrap import Unwrapped
from sleepd.strings import both_ends

MARK = "[REDACTED]"

_SHORTEST = 7  # pwd=abc
_WINDOW = 1000


def redact(text: str) -> str:
    """The text with each secret replaced by MARK. Text with none is returned itself."""
    if len(text) < _SHORTEST:
        return text
    data = text.encode(errors="replace")
    if not (cued := cues.places(data)):
        return text
    pieces, done = [], 0
    for start, end in sorted(_around(data, cued)):
        if start >= done:
            pieces += [data[done:start], MARK.encode()]
        done = max(end, done)
    return b"".join([*pieces, data[done:]]).decode(errors="replace") if pieces else text


def clipped(text: str, most: int) -> str:
    """Both ends of a long text. Secrets go first, since half of one would no longer be recognised."""
    return text if len(text) <= most else both_ends(redact(text), most)


def _around(data: bytes, cued: dict[int, list[list[int]]]) -> Iterator[Span]:
    """Each stretch is read as it is, and again unwrapped."""
    for family, stretches in cued.items():
        for start, end in [[0, len(data)]] if FAMILIES[family].block else stretches:
            yield from _within(family, data, start, end)
            plain = Unwrapped(data, start, end, FAMILIES[family].across_lines)
            yield from map(plain.original, _within(family, plain.text, 0, len(plain.text)))


def _within(family: int, data: bytes, start: int, end: int) -> Iterator[Span]:
    block = FAMILIES[family].block
    return block(data) if block else _secrets(family, data, start, end)


def _secrets(family: int, data: bytes, at: int, stop: int, before: int | None = None) -> Iterator[Span]:
    """The spans of the secrets whose matches begin from `at` on."""
    search = _finder(family)
    while at < stop and (found := search(data, at, stop)) and (before is None or found.start() < before):
        start, end = found.span()
        if span := _confirm(family, data, start, end):
            yield span
            at = span[1]
        elif end - start <= 2 * _WINDOW:
            at = start + 3  # a harmless match may still hold a secret, as in `token = "see password=..."`
        else:  # searching on from each place in a long one would take quadratic time
            for at in range(start, end, _WINDOW):
                window = data[at : at + 2 * _WINDOW]
                inner = _secrets(family, window, 3, len(window), _WINDOW + 3)
                yield from ((at + first, at + last) for first, last in inner)
            at = end


def _confirm(family: int, data: bytes, start: int, end: int) -> Span | None:
    for pattern, judge in FAMILIES[family].rules:
        match = _compiled(pattern).match(data, start)
        if match and (judge is None or judge(match)):
            return match.span(match.lastindex or 0)
    return None


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


@cache
def _finder(family: int) -> Callable[[bytes, int, int], Any]:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True  # so that the fast automaton does all the work
    options.longest_match = True  # so that a short, harmless match hides no longer one from the same place
    search: Callable[[bytes, int, int], Any]
    search = re2.compile("|".join(f"(?:{rule.pattern})" for rule in FAMILIES[family].rules).encode(), options).search
    return search
