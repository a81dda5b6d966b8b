"""Text without what tools wrap around it: JSON's escapes, colours, and the prefixes of lines."""

import re
from bisect import bisect_right

from sleepd.harvest.secrets.rule import Span

_INLINE = rb"""\\(?<!\\\\)\\*+(?:(["nrt/])|u001[bB]\[[\d;]*m)|\x1b\[[\d;]*m"""
_PREFIX = (
    rb" *\d+(?:\t|\xe2\x86\x92)"  # a file tool's number
    rb"|(?:[^\s:]{1,200}?[:-])?\d+[:-](?!\d)"  # grep's
    rb"|[\w.-]+ +\| |\d{4}-\d\d-\d\dT\S+ "  # a container's name, or the time
    rb"|\+|-(?!--)(?! [\w\"'])"  # a diff's sign, which is no item of a list
)
_WRAPPING = {False: re.compile(_INLINE), True: re.compile(_INLINE + rb"|(?m:^)(?:" + _PREFIX + rb")")}
_MEANS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b'"': b'"', b"/": b"/"}


class Unwrapped:
    """Part of a text, unwrapped, and the way back to it."""

    def __init__(self, data: bytes, start: int, stop: int, prefixes: bool) -> None:
        pieces: list[bytes] = []
        self._here, self._there = [0], [start]  # where each unchanged run begins
        for found in _WRAPPING[prefixes].finditer(data, start, stop):
            pieces += [data[self._there[-1] : found.start()], _MEANS.get(found[1], b"")]
            self._here.append(self._here[-1] + len(pieces[-2]) + len(pieces[-1]))
            self._there.append(found.end())
        self.text = b"".join([*pieces, data[self._there[-1] : stop]]) if pieces else b""  # empty if nothing was wrapped

    def original(self, span: Span) -> Span:
        first, last = (bisect_right(self._here, at) - 1 for at in (span[0], span[1] - 1))
        return self._there[first] + span[0] - self._here[first], self._there[last] + span[1] - self._here[last]
