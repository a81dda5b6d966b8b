"""A call's arguments as a ToolCall. Agents give the same few tools different names."""

import re
import shlex
from typing import Any

import msgspec

from sleepd.harvest.mentions import paths_among
from sleepd.harvest.patches import BEGIN, patch_edits
from sleepd.records.session import FileEdit, ToolCall

SHELLS = {"bash", "powershell", "shell", "shell_command", "exec_command", "local_shell", "container.exec"} | {
    "run_in_terminal"
}
READERS = {"read", "view", "read_file", "copilot_readfile"}
EDITORS = {"edit", "multiedit", "write", "create", "str_replace", "str_replace_editor", "notebookedit", "insert"} | {
    "apply_patch",
    "create_file",
    "insert_edit_into_file",
    "multi_replace_string_in_file",
    "replace_string_in_file",
    "copilot_applypatch",
    "copilot_createfile",
    "copilot_insertedit",
    "copilot_multireplacestring",
    "copilot_replacestring",
}

_SKILL_FILE = re.compile(r"([^/\\\s\"']+)[/\\]SKILL\.md\b")
_READS = re.compile(r"(?:^|&&|;)\s*(?:cat|sed -n|head|nl|bat|Get-Content) [^>|;&]*")


def tool_call(call_id: str, tool: str, given: Any, at: float, subagent: bool = False) -> ToolCall:
    args = given if type(given) is dict else arguments(given)
    name = tool.lower()
    if name in SHELLS:
        command = command_line(args.get("command") or args.get("cmd"))
        edits = patch_edits(command) if BEGIN in command and "apply" in command.partition(BEGIN)[0] else ()
        cwd = first_text(args, "workdir", "cwd")
        return ToolCall(
            tool, "command", command, edits=edits, at=at, subagent=subagent, id=call_id, cwd=cwd, unfinished=True
        )
    path = first_text(args, "file_path", "path", "filePath", "notebook_path")
    if name in READERS or (name == "str_replace_editor" and args.get("command") == "view"):
        return ToolCall(tool, "read", path=path, at=at, subagent=subagent, id=call_id, unfinished=True)
    if name in EDITORS:
        edits = _edits(path, args)
        path = path or (edits[0].path if edits else "")
        return ToolCall(tool, "edit", path=path, edits=edits, at=at, subagent=subagent, id=call_id, unfinished=True)
    if name == "skill":
        skill = first_text(args, "skill", "command", "name").lstrip("/")
        return ToolCall(tool, "skill", path=skill, at=at, subagent=subagent, id=call_id, unfinished=True)
    return ToolCall(tool, path=path, at=at, subagent=subagent, id=call_id, unfinished=True, mentions=paths_among(args))


def arguments(given: Any) -> dict[str, Any]:
    """Arguments come as an object, as JSON in a string, or as one bare text."""
    if isinstance(given, str):
        try:
            parsed = msgspec.json.decode(given) if given.startswith("{") else None
        except (ValueError, RecursionError):
            parsed = None
        return parsed or {"input": given}
    return given if isinstance(given, dict) else {}


def command_line(command: Any) -> str:
    """What was typed to the shell, without the `bash -lc` around it."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    if (
        len(words) >= 3
        and words[-2] in ("-c", "-lc", "-Command")
        and words[0].removesuffix(".exe").endswith(("sh", "shell"))
    ):
        return words[-1]
    return " ".join(words) if words[:1] == ["apply_patch"] else shlex.join(words)


def skills_loaded(call: ToolCall) -> list[str]:
    """Agents without a skill tool load a skill by reading its file."""
    if call.kind == "skill":
        return [call.path]
    if call.kind == "read":
        return _SKILL_FILE.findall(call.path[-300:]) if call.path.endswith("SKILL.md") else []
    if "SKILL.md" not in call.command:
        return []
    return [name for read in _READS.findall(call.command[:2000]) for name in _SKILL_FILE.findall(read)]


def first_text(args: dict[str, Any], *names: str) -> str:
    return _optional(args, names) or ""


def text_of(content: Any) -> str:
    """The text in a string, a part, or a list of parts."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else [content]
    texts = (first_text(part, "text", "value") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if text and isinstance(text, str))


def _optional(args: dict[str, Any], names: tuple[str, ...]) -> str | None:
    for name in names:
        if name in args and type(value := args[name]) is str:
            return value
    return None


def _edits(path: str, args: dict[str, Any]) -> tuple[FileEdit, ...]:
    if BEGIN in (patch := first_text(args, "input", "patch")):
        return patch_edits(patch)
    several = args.get("edits") or args.get("replacements")
    steps = [step for step in several if isinstance(step, dict)] if isinstance(several, list) else [args]
    return tuple(edit for step in steps if (edit := _edit(first_text(step, "filePath") or path, step)).path)


def _edit(path: str, args: dict[str, Any]) -> FileEdit:
    """An edit that names only its file says that the file changed in a way that the log does not show."""
    old = _optional(args, ("old_string", "old_str", "oldString"))
    if old is None:
        return FileEdit(path, after=_optional(args, ("content", "file_text")))
    new = first_text(args, "new_string", "new_str", "newString")
    return FileEdit(path, old=old, new=new, replace_all=args.get("replace_all") in (True, "true"))
