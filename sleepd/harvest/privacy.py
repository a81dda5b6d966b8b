"""What is taken out of a turn before it is stored."""

import os
from collections.abc import Iterator
from itertools import chain, pairwise

from msgspec import msgpack
from msgspec.structs import replace

from sleepd.harvest import shellwords
from sleepd.harvest.exclude import Exclusions
from sleepd.harvest.mentions import paths_in
from sleepd.harvest.redact import redact
from sleepd.harvest.secrets import cues
from sleepd.records.session import FileEdit, ToolCall, Turn


def without_secrets(turn: Turn) -> Turn:
    """Most turns hold no cue to a secret, and one look at all of their text shows it."""
    changed = [_in_place(edit) for call in turn.calls for edit in call.edits]
    if not cues.any_in(msgpack.encode((turn, changed))):
        return turn
    return replace(
        turn,
        text=redact(turn.text),
        answer=redact(turn.answer),
        branch=redact(turn.branch),
        remarks=tuple(map(redact, turn.remarks)),
        skills=tuple(map(redact, turn.skills)),
        calls=tuple(map(_call, turn.calls)),
    )


def _call(call: ToolCall) -> ToolCall:
    command, path, output = redact(call.command), redact(call.path), redact(call.output)
    if not call.edits and command is call.command and path is call.path and output is call.output:
        return call
    return replace(call, command=command, path=path, output=output, edits=tuple(map(_edit, call.edits)))


def _edit(edit: FileEdit) -> FileEdit:
    """A value alone looks harmless, so an edit that touches a secret is kept as the file before and after."""
    before, after, patch = (text and redact(text) for text in (edit.before, edit.after, edit.patch))
    old, new, changed = edit.old, edit.new, _in_place(edit)
    if edit.before and old and changed and (before is not edit.before or redact(changed) is not changed):
        whole = redact(edit.before.replace(old, new or "", -1 if edit.replace_all else 1))
        if old not in (before or "") or (new or "") not in whole:
            return replace(edit, before=before, after=whole, old=None, new=None)
    if not changed:
        old, new = old and redact(old), new and redact(new)
    return replace(edit, before=before, after=after, patch=patch, old=old, new=new)


def _in_place(edit: FileEdit) -> str:
    """The new text among the lines around it, or "" if the log does not show them."""
    text, old = edit.before, edit.old
    if not text or not old or (start := text.find(old)) < 0:
        return ""
    end = start + len(old)
    lead = text[text.rfind("\n", 0, max(start - cues.REACH, 0)) + 1 : start]
    return f"{lead}{edit.new or ''}{text[end : _line_end(text, end + cues.REACH)]}\n"


def without_excluded(turn: Turn, exclusions: Exclusions) -> Turn:
    """A session elsewhere may still reach into an excluded folder. Of such a call, only that it was made is kept."""
    if not exclusions:
        return turn
    calls = tuple(
        replace(call, command="", path="", cwd="", output="", edits=(), mentions=(), excluded=True)
        if call.excluded or _reaches(call, turn.cwd, exclusions)
        else call
        for call in turn.calls
    )
    return replace(turn, calls=calls)


def names_excluded(text: str, exclusions: Exclusions) -> bool:
    return any(exclusions.covers(_expanded(path.rstrip(".:`"))) for path in paths_in(text))


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def _reaches(call: ToolCall, cwd: str, exclusions: Exclusions) -> bool:
    cwd = os.path.join(cwd, call.cwd)
    named = (
        os.path.join(cwd, _expanded(path))
        for path in (call.path, *call.mentions, *(edit.path for edit in call.edits))
        if path
    )
    return any(map(exclusions.covers, chain([cwd] if call.cwd else [], named, _reached_by(call.command, cwd))))


def _reached_by(line: str, cwd: str) -> Iterator[str]:
    """Words with a slash, and bare names of folders, from each folder that the line enters."""
    yield from (os.path.join(cwd, _expanded(word)) for word in paths_in(line))
    for command in shellwords.commands(line):
        for before, word in pairwise(["", *command]):
            path = os.path.join(cwd, _expanded(word.partition("=")[2] if word.startswith("-") else word))
            if before in ("cd", "pushd", "-C") or "/" in word or (before and os.path.isdir(path)):
                yield path
            if before in ("cd", "pushd"):
                cwd = os.path.normpath(path)


def _expanded(path: str) -> str:
    head, _, rest = path.partition("/")
    return os.path.join(os.path.expanduser("~"), rest) if head in ("~", "$HOME", "${HOME}") else path
