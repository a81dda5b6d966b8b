"""Codex's tool calls. One call can show three times: as asked, as an event, and as the model saw its output."""

import json
import re
from typing import Any
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from sleepd.harvest.builder import Builder, digest
from sleepd.harvest.codex_rows import Change, Item, Result
from sleepd.harvest.patches import BEGIN, patch_edits
from sleepd.harvest.tools import arguments, command_line, first_text, text_of, tool_call
from sleepd.records.session import FileEdit, ToolCall

_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_SCRIPT_COMMAND = re.compile(rf'tools\.(?:exec_command|shell_command)\(\s*\{{\s*"?(?:cmd|command)"?\s*:\s*({_STRING})')
_SCRIPT_PATCH = re.compile(r'"\*\*\* Begin Patch(?:[^"\\\n]|\\.)*+"')
_REFUSED = ("exec command rejected by user", "patch rejected by user", "rejected by user")
_FAILED = ("Script failed", "failed ", "execution error", "apply_patch verification failed", "exec_command failed")


class CallMemory(Struct):
    script: str = ""  # the `exec` call that is running
    unclaimed: dict[str, str] = {}  # scripts whose command has not reported yet, by a digest of that command
    settled: set[str] = set()  # calls that an event finished, which knows more than their output
    processes: dict[str, str] = {}  # the call that started each process that still runs
    polls: dict[str, str] = {}  # the process that each `write_stdin` asks about


class Calls:
    def __init__(self, builder: Builder, memory: CallMemory) -> None:
        self.build = builder
        self.memory = memory

    def asked(self, item: Item, at: float) -> None:
        name = item.name or item.type.removesuffix("_call")
        given = item.arguments or item.input or item.action
        call = tool_call(item.call_id or item.id or "", name, given, at)
        if name == "exec" and isinstance(given, str):
            call = _script(call, given)
            self.memory.script = call.id
            self.memory.unclaimed[digest(call.command)] = call.id
        elif name == "write_stdin":
            self.memory.polls[call.id] = str(arguments(given).get("session_id"))
        elif item.type in ("web_search_call", "image_generation_call"):  # run by the server, with no output row
            call = replace(call, unfinished=False, failed=item.status == "failed")
        self.build.call(call)

    def output(self, item: Item) -> None:
        memory, call = self.memory, self.build.find(item.call_id or "")
        if call is None:
            return
        script = memory.script == call.id
        if script:
            memory.script = ""
        if call.id in memory.settled:
            memory.settled.remove(call.id)
            if script and text_of(item.output).startswith("Script failed"):
                self.build.update(replace(call, failed=True))
            return
        head, output, code = _parse(item.output)
        if process := memory.polls.pop(call.id, None):
            output, code = self._polled(process, output, code)
        elif code is None and (running := _RUNNING.search(head)):
            memory.processes[running[1]] = call.id
            self.build.result(call, output)
            self.build.update(replace(self.build.find(call.id) or call, unfinished=True))
            return
        rejected = code is None and output.startswith(_REFUSED)
        self.build.result(call, output, code, code is None and (head or output).startswith(_FAILED), rejected)

    def reported(self, item: Item, at: float) -> None:
        """An event that tells how a command, a patch or an MCP call ended."""
        if item.source == "user_shell":
            return
        seen = _as_call(item, at)
        call = self.build.find(seen.id) or self._from_script(seen)
        if call is None:
            return
        if call.unfinished:
            self.memory.settled.add(call.id)
        failed = item.status == "failed" or item.success is False or _is_error(item.result)
        if seen.kind == "other" and not failed:  # the output row has the text
            self.memory.settled.discard(call.id)
        output = call.output if item.aggregated_output is None else item.aggregated_output
        call = replace(call, cwd=seen.cwd or call.cwd)
        self.build.result(call, output, item.exit_code, failed, item.status == "declined", seen.edits or None)

    def _from_script(self, seen: ToolCall) -> ToolCall | None:
        """The first thing that a script does takes its place; the rest are calls of their own."""
        unclaimed = self.memory.unclaimed
        running = next((key for key, script in unclaimed.items() if script == self.memory.script), "")
        script = self.build.find(unclaimed.pop(running or digest(seen.command), ""))
        if script:
            self.build.update(
                seen := replace(seen, id=script.id, at=script.at, mentions=script.mentions, excluded=script.excluded)
            )
        else:
            self.build.call(seen)
        return self.build.find(seen.id)

    def _polled(self, process: str, output: str, code: int | None) -> tuple[str, int | None]:
        """Give the output and exit code to the command that they belong to. Returns what is left for the poll."""
        started = self.build.find(self.memory.processes.get(process, ""))
        if started is None:
            return output, code
        if started.unfinished:
            self.build.result(started, started.output + output, code)
            if code is None:
                self.build.update(replace(self.build.find(started.id) or started, unfinished=True))
        if code is not None:
            del self.memory.processes[process]
        return "", None


def _script(call: ToolCall, source: str) -> ToolCall:
    """What a script says that it will do, for when no event reports it."""
    commands = [text for literal in _SCRIPT_COMMAND.findall(source) if (text := _unquote(literal))]
    patches = _SCRIPT_PATCH.findall(source) if BEGIN in source else []
    edits = tuple(edit for literal in patches for edit in patch_edits(_unquote(literal)))
    if commands:
        return replace(call, tool="exec_command", kind="command", command="\n".join(commands), edits=edits)
    return replace(call, tool="apply_patch", kind="edit", path=edits[0].path, edits=edits) if edits else call


def _unquote(literal: str) -> str:
    try:
        return str(json.loads(literal, strict=False)).encode(errors="replace").decode()
    except ValueError:  # an escape that only JavaScript has
        return literal[1:-1]


def _as_call(item: Item, at: float) -> ToolCall:
    call_id = item.call_id or item.id or ""
    if item.command is not None:
        cwd = item.cwd or ""
        cwd = unquote(cwd.removeprefix("file://")) if cwd.startswith("file://") else cwd
        return tool_call(call_id, "exec_command", {"cmd": command_line(item.command), "cwd": cwd}, at)
    if item.changes is not None:
        edits = tuple(_edit(path, change) for path, change in item.changes.items())
        path = edits[0].path if edits else ""
        return ToolCall("apply_patch", "edit", path=path, edits=edits, at=at, id=call_id, unfinished=True)
    return ToolCall(item.tool if isinstance(item.tool, str) else "mcp", at=at, id=call_id, unfinished=True)


def _edit(path: str, change: Change) -> FileEdit:
    if change.type == "add":
        return FileEdit(path, after=change.content)
    if change.type == "delete":
        return FileEdit(path, before=change.content, deleted=True)
    diff = change.unified_diff or ""
    if change.move_path:
        diff = diff.removesuffix(f"\n\nMoved to: {change.move_path}")
    return FileEdit(path, patch=diff[max(diff.find("@@"), 0) :] or None, moved_to=change.move_path)


def _is_error(result: Result | str | None) -> bool:
    return isinstance(result, Result) and bool(result.is_error or result.err or (result.ok and result.ok.is_error))


def _parse(given: Any) -> tuple[str, str, int | None]:
    """An output's header, its text and its exit code."""
    text = first_text(given, "content", "text") if isinstance(given, dict) else text_of(given)
    head = ""
    if text.startswith(("Exit code:", "Chunk ID:", "Wall time", "Process ", "Script ", "Command:")):
        head, _, text = text.partition("\nOutput:")
        text = text.removeprefix("\n")
        if code := _EXIT.search(head):
            return head, text, int(code[1])
    if text.lstrip("\n").startswith(('{"output"', '{"chunk_id"', '{"metadata"', '{"exit_code"')):
        wrapped = arguments(text.lstrip("\n"))
        inner = wrapped.get("metadata")
        number = (inner if isinstance(inner, dict) else wrapped).get("exit_code")
        if isinstance(wrapped.get("output"), str):
            return head, wrapped["output"], number if type(number) is int else None
    return head, text, None
