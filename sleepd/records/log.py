"""A log on disk, how far it was read, and what reading gave."""

from typing import Literal

from msgspec import Struct

from sleepd.records.session import Source

Format = Literal["claude", "codex", "events", "chat", "database"]
Skip = Literal["", "excluded", "own", "expired"]


class Log(Struct, frozen=True):
    source: Source
    format: Format
    path: str
    size: int
    stamp: str  # its size, then more; differs whenever the file may have changed
    modified: float = 0


class Bookmark(Struct, frozen=True):
    """Where reading stopped, and what the reader must know to go on."""

    offset: int = 0
    digest: bytes = b""  # of the bytes at the start and just before the offset
    damaged: int = 0
    open_turns: tuple[str, ...] = ()  # later lines may still add to these
    memory: bytes = b""


class Packed(Struct, frozen=True, array_like=True):
    """A turn as it is stored."""

    id: str
    position: int
    at: float
    human: bool
    headless: bool
    calls: int
    failed: int
    claim: float  # of the sessions that hold a turn, the one with the lowest claim owns it
    brief: bytes
    body: bytes


class Header(Struct, frozen=True):
    """What a log says of its session."""

    source: Source
    id: str
    path: str
    cwd: str = ""
    folders: tuple[str, ...] = ()  # every folder that it worked in
    parents: tuple[str, ...] = ()  # for a subagent, the ids that its session may have
    spare: bool = False  # a poorer copy, used only for turns that no better log holds


class Batch(Struct, frozen=True):
    """A stretch of one log, stored in one transaction."""

    log: Log
    header: Header | None = None
    turns: tuple[Packed, ...] = ()
    withdrawn: tuple[str, ...] = ()
    whole: tuple[str, ...] | None = None  # after reading a rewritten log: every turn that it now holds
    bookmark: Bookmark = Bookmark()
    damaged: int = 0  # lines, in the log so far
    drift: bool = False
    skip: Skip = ""
    error: str = ""
    last: bool = True


class Health(Struct, frozen=True):
    logs: int = 0
    sessions: int = 0
    turns: int = 0
    damaged_lines: int = 0
    damaged_logs: tuple[str, ...] = ()
    drifted: tuple[str, ...] = ()  # logs that are not empty, yet gave no prompt
    unreadable: tuple[str, ...] = ()  # each a path and the cause
    excluded_logs: int = 0

    @property
    def warnings(self) -> tuple[str, ...]:
        lines = []
        if self.damaged_lines:
            lines.append(f"Damaged lines skipped: {self.damaged_lines}, in {_some(self.damaged_logs)}.")
        if self.drifted:
            lines.append(f"Possible format drift: no prompt was found in {_some(self.drifted)}.")
        if self.unreadable:
            lines.append(f"Could not read {_some(self.unreadable)}.")
        return tuple(lines)


def _some(paths: tuple[str, ...]) -> str:
    return paths[0] + (f" and {len(paths) - 1} more" if paths[1:] else "")
