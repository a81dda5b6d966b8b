"""How much of a tool's output is kept. File edits are never shortened."""

import re

from sleepd.harvest.redact import redact
from sleepd.harvest.secrets import blocks
from sleepd.records.session import ToolCall

CUT = "\n[... cut ...]\n"

# Characters from the start, and from the end.
HISTORY = (64_000, 2_000)  # replays rebuild the tree and the pull request from what git and gh printed
READ = (16_000, 0)
COMMAND = (2_000, 2_000)
OTHER = (1_500, 500)

_HISTORY = re.compile(r"\b(?:git|gh)\s")
_READING = re.compile(r"(?:cat|sed|head|nl)\s")


def clip(call: ToolCall, output: str) -> str:
    """Cuts fall between lines or words, because half a secret would no longer be recognised."""
    if len(output) <= sum(OTHER):
        return output
    head, tail = _allowance(call)
    if len(output) <= head + tail:
        return output
    if any(mark in output for mark in blocks.MARKS):  # the mark itself may be cut
        output = redact(output)
        if len(output) <= head + tail:
            return output
    start = output[:head]
    end = start.rfind("\n")
    if end < head // 2:
        end = max(start.rfind(" "), start.rfind('",'), end, 0)
    return start[:end] + CUT + output[len(output) - tail :].partition("\n")[2]


def _allowance(call: ToolCall) -> tuple[int, int]:
    if call.kind != "command":
        return READ if call.kind == "read" else OTHER
    if _HISTORY.search(call.command):
        return HISTORY
    return (READ[0], COMMAND[1]) if _READING.match(call.command) else COMMAND
