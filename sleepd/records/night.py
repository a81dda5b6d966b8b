"""The account of one night."""

from typing import Literal

from msgspec import Struct

from sleepd.records.call import Cause

Outcome = Literal["improved", "unchanged", "waiting", "failed"]


class Spent(Struct, frozen=True):
    rollouts: int = 0
    optimizer_calls: int = 0
    dollars: float = 0
    tokens: int = 0


class Harvested(Struct, frozen=True):
    """One pass over the logs."""

    logs: int = 0  # found
    sessions: int = 0  # new or grown
    turns: int = 0  # new
    damaged_lines: int = 0
    warnings: tuple[str, ...] = ()
    removed: int = 0  # sessions that were excluded, or had outlived their retention
    excluded_logs: int = 0  # of those found


class Commit(Struct, frozen=True):
    repo: str
    sha: str


class Landing(Struct, frozen=True):
    """Where a finding's edit went."""

    change: int  # its number in `review`
    state: Literal["committed", "waiting", "suggested"]
    note: str = ""  # what it waits for
    commit: Commit | None = None


class Tried(Struct, frozen=True):
    """One lesson's line in the report."""

    rule: str
    skill: str
    outcome: str  # a Finding's
    note: str
    landing: Landing | None = None
    lesson: int | None = None  # the line is forgotten when this is


class Night(Struct, frozen=True):
    outcome: Outcome
    commits: tuple[Commit, ...] = ()
    read: Harvested = Harvested()
    tried: tuple[Tried, ...] = ()
    spent: Spent = Spent()
    notes: tuple[str, ...] = ()  # where text went, what was left out, which cap ended the night
    error: str | None = None  # cause and remedy
    cause: Cause | None = None  # if the error came from a model
