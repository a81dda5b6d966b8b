"""One conversation, in the same form for every agent. Times are seconds since the epoch, 0 where unknown."""

from typing import Literal

from msgspec import Struct

Source = Literal["claude", "codex", "copilot", "vscode"]
# "answer" was typed into a question of the agent's. "none" is work with no words of the person's: its text is empty.
Via = Literal["prompt", "queued", "rejection", "command", "answer", "none"]
CallKind = Literal["command", "read", "edit", "skill", "other"]


class FileEdit(Struct, frozen=True, omit_defaults=True, gc=False):
    """A change to one file, with as much as the log shows. Never shortened."""

    path: str
    before: str | None = None  # the whole file
    after: str | None = None  # the whole file
    old: str | None = None  # text that was replaced by `new`
    new: str | None = None
    replace_all: bool = False
    patch: str | None = None  # hunks, each starting with @@; line numbers may be absent
    deleted: bool = False
    moved_to: str | None = None


class ToolCall(Struct, frozen=True, omit_defaults=True, gc=False):
    tool: str  # the agent's own name for it
    kind: CallKind = "other"
    command: str = ""
    path: str = ""
    output: str = ""
    exit_code: int | None = None
    failed: bool = False
    rejected: bool = False  # the person refused it, so it never ran
    edits: tuple[FileEdit, ...] = ()
    at: float = 0
    subagent: bool = False
    id: str = ""
    cwd: str = ""  # where a command ran, if the log says
    unfinished: bool = False  # the log holds no result, so its edits may never have been made
    mentions: tuple[str, ...] = ()  # paths in arguments that are not kept, for exclusions to come
    excluded: bool = False  # it reached into an excluded folder, so only that it was made is kept


class Turn(Struct, frozen=True, omit_defaults=True):
    """What the person said, and all that the agent did before they spoke again."""

    id: str  # the same in every fork that copied this turn
    index: int
    text: str
    via: Via = "prompt"
    at: float = 0
    cwd: str = ""
    branch: str = ""
    commit: str = ""
    model: str = ""
    answer: str = ""
    calls: tuple[ToolCall, ...] = ()
    skills: tuple[str, ...] = ()
    interrupted: bool = False
    remarks: tuple[str, ...] = ()  # what the agent said between calls, before its answer
    headless: bool = False


class Session(Struct, frozen=True):
    source: Source
    id: str
    path: str
    cwd: str
    turns: tuple[Turn, ...]
    headless: bool = False


class Brief(Struct, frozen=True):
    """A turn without its bulk, so that all of history fits in memory."""

    id: str
    session: int  # the store's number for its session
    source: Source
    index: int
    text: str
    via: Via
    at: float
    cwd: str
    model: str
    commands: tuple[str, ...]  # each cut short
    tools: tuple[str, ...]
    skills: tuple[str, ...]
    failed: int  # tool calls
    interrupted: bool


def commands_run(calls: tuple[ToolCall, ...]) -> tuple[str, ...]:
    """The commands that the agent tried, whether or not they were allowed to run."""
    return tuple(call.command for call in calls if call.kind == "command")
