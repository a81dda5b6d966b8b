"""Secrets that take many lines: private keys, and the values of a Kubernetes Secret."""

import re
from collections.abc import Iterator

from sleepd.harvest.secrets import judge
from sleepd.harvest.secrets.rule import Family, Span, words

GAP = 200  # bytes between two lines of a key: whatever grep, a logger or a string's quoting puts there
HEADERS = 600  # bytes between its marker and its first line
LONGEST_KEY = 16384
MARKS = ("PRIVATE KEY", "Secret")  # each cue below holds one

_MARKER = re.compile(rb"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_LINE = re.compile(rb"[A-Za-z0-9+/]{40,}+=*")
_SHORT_LINES = re.compile(rb"""(?:(?:\s|\\+[nr]|["',+>#])++[A-Za-z0-9+/=]{16,}+)*+""")
_SECRET_KIND = re.compile(rb'kind"?: "?Secret\b')
_DATA = re.compile(rb'(?m)^([ -]*+)"?(?:data|stringData)"?: *\{?\r?\n')
_ENTRY = re.compile(rb"""(?m)^( *)(?:"?[\w.-]+"?: +["']?([^\s"'{$|>][^\s"']{5,})["']?[,}]*\r?$)?""")


def _private_keys(data: bytes) -> Iterator[Span]:
    """From marker to marker or, if one was cut off, as far as lines of base64 follow one another."""
    markers = list(_MARKER.finditer(data))
    for before, marker, after in zip([None, *markers], markers, [*markers[1:], None], strict=False):
        if marker[1] == b"BEGIN":
            end = _last_line(data, marker.end(), after.start() if after else len(data))
            if end > marker.end():
                if after and after[1] == b"END" and after.start() - end <= 2 * GAP:
                    end = after.end()
                yield marker.start(), end
        else:
            start = _first_line(data, max(before.end() if before else 0, marker.start() - LONGEST_KEY), marker.start())
            if start < marker.start():
                yield start, marker.end()


def _last_line(data: bytes, at: int, stop: int) -> int:
    gap = HEADERS
    for line in _key_lines(data, at, stop):
        if line.start() - at > gap:
            break
        at, gap = line.end(), GAP
    short = _SHORT_LINES.match(data, at, stop)
    return short.end() if short else at


def _first_line(data: bytes, start: int, at: int) -> int:
    gap = 2 * GAP  # the last line may be short
    for line in reversed(list(_key_lines(data, start, at))):
        if at - line.end() > gap:
            break
        at, gap = line.start(), GAP
    return at


def _key_lines(data: bytes, start: int, stop: int) -> Iterator[re.Match[bytes]]:
    """Not hashes, paths or long names: about half of base64's letters are capitals."""
    for line in _LINE.finditer(data, start, stop):
        if 5 * len(re.findall(rb"[A-Z]", line[0][:80])) > len(line[0][:80]):
            yield line


def _kubernetes(data: bytes) -> Iterator[Span]:
    """Every value of a Secret, whatever its name."""
    start = 0
    for document in data.split(b"\n---"):
        stop = start + len(document)
        for block in _DATA.finditer(data, start, stop) if _SECRET_KIND.search(document) else ():
            yield from _values(data, block, stop)
        start = stop + 4


def _values(data: bytes, block: re.Match[bytes], stop: int) -> Iterator[Span]:
    for entry in _ENTRY.finditer(data, block.end(), stop):
        if len(entry[1]) <= len(block[1]):
            return
        if entry[2] and not judge.is_placeholder(entry[2]):
            yield entry.span(2)


FAMILIES = (
    Family(words("PRIVATE KEY"), block=_private_keys),
    Family((": Secret", '"Secret'), block=_kubernetes, across_lines=True),
)
