"""Claude Code's transcripts."""

import os
import re

from msgspec import Struct
from msgspec.structs import replace

from sleepd.harvest import claude_text as words
from sleepd.harvest.builder import Builder, digest, seconds
from sleepd.harvest.claude_rows import Attachment, Block, Message, Origin, Outcome, Row
from sleepd.harvest.redact import redact
from sleepd.harvest.tools import text_of, tool_call
from sleepd.records.log import Log
from sleepd.records.session import FileEdit, ToolCall, Via

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_BOOKKEEPING = re.compile(
    r"system|attachment|progress|summary|queue-operation|last-prompt|tools-used|atis-latch|cost-state"
    r"|file-history-.*|(?:permission-)?mode|.*-title|agent-.*"
)


class Memory(Struct):
    named: bool = False
    seen: set[str] = set()  # compaction writes old rows again
    queue: list[str] = []  # typed while the agent worked; "" stands for a machine's entry
    echoes: list[str] = []  # digests of queued texts that became turns, and that a second row may repeat
    command: tuple[str, str, float] | None = None  # becomes a turn if the agent acts on it


class Claude:
    row = Row
    memory_type = Memory

    def __init__(self, log: Log, builder: Builder, memory: Memory) -> None:
        self.build = builder
        self.memory = memory
        self.subagent = os.path.basename(log.path).startswith("agent-")
        state = builder.state
        if not state.id:
            state.id = os.path.basename(log.path).removesuffix(".jsonl")
            memory.named = bool(_UUID.fullmatch(state.id))
            if self.subagent:
                state.parents = (os.path.basename(log.path.rpartition("/subagents/")[0]),)

    def needs_prompt(self, row: Row) -> bool:
        if row.message and row.type in ("user", "assistant"):  # /exit and ! commands are the user's, and get no answer
            return row.type == "assistant" and row.message.model != "<synthetic>"
        return not _BOOKKEEPING.fullmatch(row.type)

    def take(self, row: Row) -> None:
        kind = row.type
        if kind == "assistant":
            if row.message and self._enter(row):
                self._assistant(row, row.message)
        elif kind == "user":
            if row.message and self._enter(row):
                self._user(row, row.message.content)
        elif kind == "attachment":
            if row.attachment and row.attachment.type == "queued_command" and self._enter(row):
                self._attachment(row, row.attachment)
        elif kind == "queue-operation" and not self.subagent:
            self._queue(row)

    def _enter(self, row: Row) -> bool:
        """Note where the row was written. False if it was read before."""
        memory, state = self.memory, self.build.state
        if row.uuid:
            if row.uuid in memory.seen:
                return False
            memory.seen.add(row.uuid)
        if row.session_id and not memory.named:
            memory.named = True
            if self.subagent:
                state.parents = (*state.parents, row.session_id)
                state.id = f"{row.session_id}/{state.id}"
            else:
                state.id = row.session_id
        if row.cwd != state.cwd:
            self.build.move(row.cwd)
        if row.git_branch is not None:
            state.branch = row.git_branch
        return True

    def _assistant(self, row: Row, message: Message) -> None:
        if message.model == "<synthetic>":  # an error, or a filler
            return
        build = self.build
        inline = row.is_sidechain and not self.subagent
        if not inline:
            if self.memory.command:
                self._start_command()
            build.use_model(message.model)
        for block in _blocks(message.content):
            if block.type == "tool_use":
                build.call(tool_call(block.id, block.name, block.input, seconds(row.timestamp), inline))
            elif block.type == "text" and not inline:
                build.say(block.text, seconds(row.timestamp))

    def _user(self, row: Row, content: str | list[Block]) -> None:
        texts, results = [], False
        for block in _blocks(content):
            if block.type == "tool_result":
                results = True
                self._result(row, block)
            elif block.type == "text":
                texts.append(block.text)
        if not texts or row.is_compact_summary:
            return
        if self.subagent:
            if not results and not row.is_meta:
                self._prompt(row, f"{self.build.state.id} {row.uuid}", "", "none")
        elif row.is_meta and not row.is_sidechain:
            self._expansion(texts[0])
        elif not row.is_sidechain:
            self._said(row, texts, "queued" if results else "prompt")

    def _expansion(self, text: str) -> None:
        if text.startswith(words.SKILL_BODY):
            self._start_command()
            self.build.skill(words.skill_name(text))

    def _said(self, row: Row, texts: list[str], via: Via) -> None:
        at = seconds(row.timestamp)
        if any(text.startswith(words.INTERRUPTED) for text in texts):
            self.build.mark(interrupted=True)
        if texts[0].startswith(words.PLAN):
            self.build.say(texts[0], at)
        if not texts[0].startswith("<local-command-"):
            self.memory.command = None
        if row.origin and row.origin.kind != "human":
            return
        typed = [text for text in map(words.typed, texts) if text]
        command = next(filter(None, map(words.slash_command, typed)), None)
        if command is None:
            text = "\n".join(typed)
            if text and not self._is_echo(text) and not _is_bare_built_in(text):
                self._prompt(row, row.uuid, text, via)
                if via == "queued":
                    self.memory.echoes.append(digest(redact(text)))
        elif not words.is_built_in(command):
            if row.origin or " " in command or typed[-1].startswith("<command-message>"):
                self._prompt(row, row.uuid, command, "command")
            else:
                self.memory.command = (row.uuid, redact(command), at)

    def _start_command(self) -> None:
        if self.memory.command:
            self.build.prompt(*self.memory.command, "command")
            self.memory.command = None

    def _prompt(self, row: Row, key: str, text: str, via: Via) -> None:
        state = self.build.state
        if row.entrypoint:  # editors drive the SDK too, and then say that a person typed
            state.headless = row.entrypoint == "sdk-cli" or (row.entrypoint.startswith("sdk") and not row.origin)
        if via != "queued":
            self.memory.echoes.clear()
        copied = bool(row.forked_from) or row.session_id not in ("", state.id)
        self.build.prompt(key or f"{state.id} {row.timestamp}", text, seconds(row.timestamp), via, copied)

    def _result(self, row: Row, block: Block) -> None:
        content = block.content or ""
        output = content if isinstance(content, str) else "\n".join(part.text for part in content if part.text)
        outcome = row.tool_use_result if isinstance(row.tool_use_result, Outcome) else _NO_OUTCOME
        failed = bool(block.is_error)
        rejected = failed and (output.startswith(words.REJECTIONS) or row.tool_denial_kind == "user-rejected")
        if call := self.build.find(block.tool_use_id):
            code = _exit_code(output, failed, outcome) if call.kind == "command" else None
            self.build.result(call, output, code, failed, rejected, _edits(call, outcome) if call.edits else None)
        if (rejected or outcome.answers) and not row.is_sidechain and not self.subagent:
            text = words.rejection_words(output) if rejected else words.own_answers(outcome.questions, outcome.answers)
            # Refusing several calls at once repeats the words in each result.
            if text and not (rejected and self.memory.echoes == [digest(text)] and not self.build.state.acted):
                self._prompt(row, row.uuid, text, "rejection" if rejected else "answer")
                self.memory.echoes = [digest(text)]

    def _queue(self, row: Row) -> None:
        queue = self.memory.queue
        text = redact(words.typed(text_of(row.content)))
        if row.operation == "enqueue":
            queue.append(text)
        elif row.operation == "popAll":
            queue.clear()
        elif row.operation in ("dequeue", "remove"):
            if row.content is None and queue:
                text = queue.pop(0)
            elif text in queue:
                queue.remove(text)
            if row.operation == "remove":
                self._queued(row, text)

    def _attachment(self, row: Row, attached: Attachment) -> None:
        human = attached.command_mode == "prompt" and (attached.origin or Origin()).kind == "human"
        if human and not (attached.is_meta or row.is_sidechain or self.subagent):
            self._queued(row, redact(words.typed(text_of(attached.prompt))))

    def _queued(self, row: Row, text: str) -> None:
        """The queue and an attachment may each hold the text, and a fork copies only the attachment."""
        if text and not words.is_built_in(text) and not self._is_echo(text):
            self._prompt(row, f"{self.build.last_id or self.build.state.id} queued", text, "queued")
            self.memory.echoes.append(digest(text))

    def _is_echo(self, text: str) -> bool:
        echoes = self.memory.echoes
        if self.build.state.acted:
            echoes.clear()
        if not echoes or (mark := digest(redact(text))) not in echoes:
            return False
        echoes.remove(mark)
        return True


_NO_OUTCOME = Outcome()


def _blocks(content: str | list[Block]) -> list[Block]:
    return [Block("text", content)] if isinstance(content, str) else content


def _is_bare_built_in(text: str) -> bool:
    return " " not in text and words.is_built_in(text)


def _exit_code(output: str, failed: bool, outcome: Outcome) -> int | None:
    if failed:
        code = _EXIT.match(output)
        return int(code[1]) if code else None
    # An interpretation is given for a code that is not 0 and no error, as when grep finds nothing.
    return None if outcome.interrupted or outcome.background_task_id or outcome.return_code_interpretation else 0


def _edits(call: ToolCall, outcome: Outcome) -> tuple[FileEdit, ...]:
    """The result has the file as it was, and the change as the person may have amended it."""
    first = call.edits[0]
    before = outcome.original_file if outcome.original_file is not None else outcome.original_file_contents
    if outcome.old_string is not None and outcome.new_string is not None:
        first = replace(first, old=outcome.old_string, new=outcome.new_string)
    return (replace(first, before=before), *call.edits[1:])
