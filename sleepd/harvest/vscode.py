"""VS Code's chat sessions: one JSON object, or a log of patches that rebuilds it."""

import codecs
import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from sleepd.harvest.builder import Builder, seconds
from sleepd.harvest.folders import vscode_folder
from sleepd.harvest.lines import Lines, Row, fit, salvage
from sleepd.harvest.tools import first_text, text_of, tool_call
from sleepd.records.log import Log
from sleepd.records.session import ToolCall

MAX_DOCUMENT = 256 << 20  # a whole session is one object, or one line of a patch log
DENIED = (False, {"type": 0}, {"type": 5})
CANCELLED = 2

_REQUEST = re.compile(rb'\{\s*"requestId"\s*:')  # how VS Code begins each; inside a string the quotes are escaped


class Patch(Struct):
    kind: int = -1
    k: list[str | int] = []
    v: Any = None
    i: int | None = None


class Terminal(Struct, rename="camel"):
    command_line: dict[str, Any] = {}
    command: str = ""
    terminal_command_state: dict[str, Any] = {}
    terminal_command_output: Any = None


class Part(Struct, rename="camel"):
    kind: str = ""
    value: Any = None
    inline_reference: dict[str, Any] = {}
    tool_id: str = ""
    tool_call_id: str = ""
    is_confirmed: Any = None
    result_details: Any = None
    tool_specific_data: Terminal | None = None


class Asked(Struct):
    id: str = ""
    name: str = ""
    arguments: Any = None


class Round(Struct, rename="camel"):
    tool_calls: list[Asked] = []


class Metadata(Struct, rename="camel"):
    tool_call_rounds: list[Round] = []
    tool_call_results: dict[str, Any] = {}


class Result(Struct):
    metadata: Metadata | None = None


class Request(Struct, rename="camel"):
    request_id: str = ""
    timestamp: Any = None
    model_id: str = ""
    message: Any = ""
    response: list[Part] = []
    result: Result | None = None
    confirmation: Any = None
    is_system_initiated: bool = False
    is_canceled: bool = False
    model_state: dict[str, Any] = {}

    @property
    def text(self) -> str | None:
        """None if it is damaged."""
        text = self.message.get("text", "") if isinstance(self.message, dict) else self.message
        return text if isinstance(text, str) else None


class Chat(Struct, rename="camel"):
    session_id: str = ""
    creation_date: Any = None
    requests: list[Raw] | None = None  # decoded one at a time, so that a bad one costs no other


_chat = msgspec.json.Decoder(Chat)
_requests = msgspec.json.Decoder(Request)


def read(log: Log, build: Builder) -> tuple[int, bool]:
    """Returns how many lines were damaged, and whether this is a chat that was opened and never used."""
    path = Path(log.path)
    chat, broken = _replay(path, log.size) if path.suffix == ".jsonl" else _load(path, log.size)
    build.state.id = chat.session_id or path.stem
    build.state.born = seconds(chat.creation_date)
    build.move(vscode_folder(path.parents[1]))
    lost = 0
    for raw in chat.requests or ():
        if request := _decode(bytes(raw), _requests):
            _request(build, request)
        lost += request is None or request.text is None
    if path.suffix == ".jsonl":
        return broken + lost, chat.requests == []
    if broken or lost:  # a turn that is missing was not taken back, so the store keeps it
        build.state.rewritten = False
    return max(broken, lost), chat.requests == []


def _load(path: Path, size: int) -> tuple[Chat, int]:
    if size > MAX_DOCUMENT:
        return Chat(), 1
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    with suppress(ValueError, RecursionError):
        return _chat.decode(data), 0
    values, clean = salvage(data, search=False)
    chat = fit(values[0], _chat) if values else None
    if chat and clean:
        return chat, 0
    chat = chat or Chat()  # a damaged bracket may have closed it early, so its own list comes second
    return replace(chat, requests=_pieces(data) or chat.requests), 1


def _pieces(data: bytes) -> list[Raw]:
    """Of a document that is not JSON as a whole. Each begins with a request, and what follows that is ignored."""
    starts = [found.start() for found in _REQUEST.finditer(data)]
    return [Raw(data[start:end]) for start, end in pairwise([*starts, len(data)])]


def _decode(data: bytes, decoder: "msgspec.json.Decoder[Row]") -> Row | None:
    try:
        return decoder.decode(data)
    except (ValueError, RecursionError):
        values, _ = salvage(data, search=False)
        return fit(values[0], decoder) if values else None


def _replay(path: Path, size: int) -> tuple[Chat, int]:
    state: dict[str, Any] = {}
    misfits = 0
    with path.open("rb") as file:
        lines = Lines(file, Patch, limit=MAX_DOCUMENT)
        for patch in lines.until(size):
            if patch.kind == 0 and isinstance(patch.v, dict):
                state = patch.v
            elif patch.k[:1] == ["requests"]:
                try:
                    _apply(state, patch)
                except (LookupError, TypeError, AttributeError, OverflowError):
                    misfits += 1
    return _decode(msgspec.json.encode(state), _chat) or Chat(), lines.damaged + lines.unsettled + misfits


def _apply(target: Any, patch: Patch) -> None:
    *steps, last = patch.k
    for step in steps:
        target = target[step]
    if patch.kind == 1:
        target[last] = patch.v
    elif patch.kind == 2:
        items = target.setdefault(last, []) if isinstance(target, dict) else target[last]
        if patch.i is not None:
            del items[patch.i :]
        items.extend(patch.v or ())
    elif patch.kind == 3 and isinstance(target, dict):
        target.pop(last, None)


def _request(build: Builder, request: Request) -> None:
    at = seconds(request.timestamp) or build.state.born
    text = (request.text or "").strip()
    model = request.model_id.removeprefix("copilot/")
    build.state.model = "" if model == "auto" else model
    if text and not request.confirmation and not request.is_system_initiated:
        build.prompt(f"{request.request_id or build.state.id} {at}", text, at)
    metadata = (request.result.metadata if request.result else None) or Metadata()
    asked = [call for each in metadata.tool_call_rounds for call in each.tool_calls]
    prose: list[str] = []
    for part in request.response:
        if part.kind in ("", "markdownContent"):
            prose.append(text_of(part.value))
        elif part.kind == "inlineReference":
            prose.append(first_text(part.inline_reference, "name", "path").rpartition("/")[2])
        elif part.kind == "toolInvocationSerialized" and not part.tool_id.endswith("_internal"):
            _say(build, prose, at)
            _call(build, part, _claim(asked, part), metadata, at)
    for call in asked:  # the panel hides some
        _call(build, Part(), call, metadata, at)
    _say(build, prose, at)
    if request.is_canceled or request.model_state.get("value") == CANCELLED:
        build.mark(interrupted=True)


def _say(build: Builder, prose: list[str], at: float) -> None:
    build.say(re.sub(r"\n(`{3,})\n\n\1\n", "\n", "".join(prose)), at)  # an edit leaves an empty fence
    prose.clear()


def _claim(asked: list[Asked], part: Part) -> Asked:
    """The model's call behind a part in the panel. Older logs give the two different ids and names."""
    kind = tool_call("", part.tool_id, None, 0).kind
    same = (call for call in asked if part.tool_call_id and call.id.startswith(part.tool_call_id))
    alike = (call for call in asked if tool_call("", call.name, None, 0).kind == kind)
    found = next(same, None) or next(alike, None)
    if found is None:
        return Asked(part.tool_call_id, part.tool_id)
    asked.remove(found)
    return found


def _call(build: Builder, part: Part, asked: Asked, metadata: Metadata, at: float) -> None:
    call: ToolCall = tool_call(asked.id or f"#{len(build.state.calls)}", asked.name, asked.arguments, at)
    terminal = part.tool_specific_data or Terminal()
    if command := first_text(terminal.command_line, "userEdited", "toolEdited", "original") or terminal.command:
        call = replace(call, kind="command", command=command)
    build.call(call)
    details, code = part.result_details, terminal.terminal_command_state.get("exitCode")
    output = text_of(terminal.terminal_command_output) or _flatten(metadata.tool_call_results.get(asked.id))
    failed = isinstance(details, dict) and bool(details.get("isError"))
    if build.find(call.id):
        code = code if type(code) is int else None
        build.result(call, output or text_of(details), code, failed, part.is_confirmed in DENIED)


def _flatten(result: Any) -> str:
    """The text in a result, which is a tree of prompt elements."""
    texts, stack = [], [result]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            texts.append(node)
        elif isinstance(node, list):
            stack += reversed(node)
        elif isinstance(node, dict):
            stack += (node.get(key) for key in ("children", "node", "value", "content", "text"))
            if node.get("lineBreakBefore") and texts and not texts[-1].endswith("\n"):
                texts.append("\n")
    return "".join(texts)
