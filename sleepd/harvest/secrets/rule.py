"""The form of a rule, and pieces of pattern that several share."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

Judge = Callable[[re.Match[bytes]], bool]
Span = tuple[int, int]

KEY = "[A-Za-z0-9_-]"
ALNUM = "[A-Za-z0-9]"
HEX = "[0-9a-f]"


class Rule(NamedTuple):
    pattern: str  # suits both RE2 and `re`; its one group, if it has one, is the secret
    judge: Judge | None = None


class Family(NamedTuple):
    """Whatever it finds must hold one of its cues. They are compiled at every start, so plain words are best."""

    cues: tuple[str, ...]
    rules: tuple[Rule, ...] = ()
    block: Callable[[bytes], Iterator[Span]] | None = None  # is given the whole text
    across_lines: bool = False  # so line numbers and the like may stand in its way


def words(*texts: str) -> tuple[str, ...]:
    return tuple(map(re.escape, texts))
