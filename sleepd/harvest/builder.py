"""Assembling turns from what a reader sees. It can be put away after any line, and taken up again."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sleepd.harvest.clip import clip
from sleepd.harvest.tools import skills_loaded
from sleepd.records.session import FileEdit, ToolCall, Turn, Via

OPEN_TURNS = 4  # beside the current one, how many may wait for a late result
MAX_TURN = 8_000_000  # characters; a turn that works for hours goes on in another, so that memory stays flat
LAST_TIME = 32503680000  # the year 3000

_UNFINISHED = attrgetter("unfinished")


class State(Struct):
    """What carries over from one reading of a log to the next."""

    id: str = ""
    parents: tuple[str, ...] = ()
    born: float = 0
    folders: list[str] = []
    cwd: str = ""
    branch: str = ""
    commit: str = ""
    model: str = ""
    headless: bool = False
    turns: list[str] = []  # ids, in order
    prompts: list[str] = []  # those that the person typed and did not take back
    copied: set[str] = set()  # those that the log marks as another session's
    calls: dict[str, str] = {}  # each call's turn
    acted: bool = False  # the agent has answered or called since the last prompt
    called: bool = False  # it has made a call since it last spoke
    size: int = 0  # of the current turn, roughly
    rewritten: bool = False
    used: bool = False  # the log holds more than a session that is opened and closed would
    asked: bool = False  # a prompt was read, even if it was taken back
    reader: bytes = b""


class Draft:
    """A turn that can still grow."""

    __slots__ = ("answer", "calls", "changed", "remarks", "turn")

    def __init__(self, turn: Turn, changed: bool) -> None:
        self.turn = turn
        self.calls = {call.id: call for call in turn.calls}
        self.answer = [turn.answer] if turn.answer else []
        self.remarks = list(turn.remarks)
        self.changed = changed

    def set(self, **fields: Any) -> None:
        self.turn = replace(self.turn, **fields)
        self.changed = True

    def finish(self) -> Turn:
        calls, answer = tuple(self.calls.values()), "\n\n".join(self.answer)
        return replace(self.turn, calls=calls, answer=answer, remarks=tuple(self.remarks))


class Builder:
    def __init__(self, state: State, open_turns: Iterable[Turn] = ()) -> None:
        self.state = state
        self.drafts = {turn.id: Draft(turn, changed=False) for turn in open_turns}
        self.withdrawn: list[str] = []
        self._last = self.drafts.get(self.last_id)

    def move(self, cwd: str | None) -> None:
        state = self.state
        if cwd and cwd != state.cwd:
            state.cwd = cwd
            if cwd not in state.folders:
                state.folders.append(cwd)
            if (draft := self._last) and not (draft.turn.cwd and state.acted):
                draft.set(cwd=draft.turn.cwd or cwd)

    def use_model(self, model: str | None) -> None:
        """The model that is answering the current turn."""
        if model and model != self.state.model:
            self.state.model = model
            if draft := self._last:
                draft.set(model=model)

    def prompt(self, key: str, text: str, at: float, via: Via = "prompt", copied: bool = False) -> None:
        """Start a turn. `key` is whatever the log gives it that a fork's copy shares."""
        state = self.state
        turn_id = digest(key, text)
        if turn_id in self.drafts or turn_id in state.turns[-100:]:
            turn_id = digest(key, text, self.last_id)
        place = (state.cwd, state.branch, state.commit, state.model)
        turn = Turn(turn_id, len(state.turns), text, via, at, *place, headless=state.headless)
        self._last = self.drafts[turn_id] = Draft(turn, changed=True)
        state.turns.append(turn_id)
        if via != "none":
            state.prompts.append(turn_id)
            state.asked = True
        if copied:
            state.copied.add(turn_id)
        state.acted = state.called = False
        state.size = 0

    @property
    def last_id(self) -> str:
        return self.state.turns[-1] if self.state.turns else ""

    def withdraw(self, count: int) -> None:
        """Take back the last prompts. Their calls stay, since what those did to the files does."""
        state = self.state
        for _ in range(min(count, len(state.prompts))):
            turn_id = state.prompts.pop()
            self.withdrawn.append(turn_id)
            if turn_id not in state.calls.values():
                self.drafts.pop(turn_id, None)
                if turn_id == self.last_id:
                    state.turns.pop()
            elif draft := self.drafts.get(turn_id):
                draft.set(text="", via="none")
        self._last = self.drafts.get(self.last_id)

    def say(self, text: str, at: float) -> None:
        if (text := text.strip()) and (draft := self._current(at)):
            if self.state.called and draft.answer:
                draft.remarks.append("\n\n".join(draft.answer))
                draft.answer = []
            draft.answer.append(text)
            self.state.acted, self.state.called = True, False

    def call(self, call: ToolCall) -> None:
        state = self.state
        if not call.id:
            call = replace(call, id=f"#{len(state.calls)}")
        if state.size > MAX_TURN:
            self.prompt(f"{self.last_id} continued", "", call.at, "none")
        if call.id not in state.calls and (draft := self._current(call.at)):
            state.calls[call.id] = draft.turn.id
            draft.calls[call.id] = call
            state.acted = True
            state.called = state.called or not call.subagent

    def find(self, call_id: str) -> ToolCall | None:
        draft = self.drafts.get(self.state.calls.get(call_id, ""))
        call = draft.calls.get(call_id) if draft else None
        # An old, finished call is closed, whether or not its turn happens to be in memory.
        return call if call and (call.unfinished or self.state.calls[call_id] in self.state.turns[-2:]) else None

    def update(self, call: ToolCall) -> None:
        draft = self.drafts[self.state.calls[call.id]]
        draft.calls[call.id] = call
        draft.changed = True

    def result(
        self,
        call: ToolCall,
        output: str,
        exit_code: int | None = None,
        failed: bool = False,
        rejected: bool = False,
        edits: tuple[FileEdit, ...] | None = None,
    ) -> None:
        """Finish a call that `find` gave."""
        if exit_code is not None and abs(exit_code) >= 1 << 63:
            exit_code, failed = None, True
        failed = failed or rejected or bool(exit_code)
        edits = () if failed else call.edits if edits is None else edits
        output = clip(call, output)
        self.state.size += 300 + len(call.command) + len(output)
        for edit in edits:
            self.state.size += sum(map(len, filter(None, (edit.before, edit.after, edit.old, edit.new, edit.patch))))
        self.update(
            replace(
                call,
                output=output,
                exit_code=exit_code,
                failed=failed,
                rejected=rejected,
                edits=edits,
                unfinished=False,
            )
        )
        if not failed and not call.subagent:
            for name in skills_loaded(call):
                self.skill(name)

    def skill(self, name: str) -> None:
        if name and (draft := self._last) and name not in draft.turn.skills:
            draft.set(skills=(*draft.turn.skills, name))

    def mark(self, **fields: Any) -> None:
        """Set fields of the current turn."""
        if draft := self._last:
            draft.set(**fields)

    def flush(self) -> list[Turn]:
        """The turns that changed. Afterwards only those that may still grow are held."""
        changed = [draft.finish() for draft in self.drafts.values() if draft.changed]
        waiting = [key for key, draft in self.drafts.items() if any(map(_UNFINISHED, draft.calls.values()))]
        kept = {*waiting[-OPEN_TURNS:], *self.state.turns[-2:]}
        self.drafts = {key: draft for key, draft in self.drafts.items() if key in kept}
        for draft in self.drafts.values():
            draft.changed = False
        return sorted(changed, key=lambda turn: turn.index)

    def _current(self, at: float) -> Draft | None:
        """A log may open in the middle of the work, or with the agent's own plan."""
        if not self.state.turns:
            self.prompt(f"{self.state.id} opening", "", at, "none")
        if draft := self._last:
            draft.changed = True
        return draft


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=12).hexdigest()


def seconds(stamp: Any) -> float:
    """An ISO time, in UTC unless it says otherwise, or epoch seconds or milliseconds. 0 if it is none."""
    try:
        if isinstance(stamp, str):
            time = datetime.fromisoformat(stamp)
            value = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
        else:
            value = stamp / 1000 if stamp > LAST_TIME else float(stamp)
    except (ValueError, TypeError, OverflowError):
        return 0
    return value if 0 < value < LAST_TIME else 0
