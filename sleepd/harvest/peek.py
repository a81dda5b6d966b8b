"""A quick look at a log, with no store."""

from pathlib import Path
from typing import NamedTuple

import zstandard

from sleepd.harvest.builder import Builder, State
from sleepd.harvest.folders import vscode_folder
from sleepd.harvest.lines import Lines
from sleepd.harvest.read import opened, reader_for
from sleepd.records.log import Log

HEAD = 1 << 20
TAIL = 1 << 18


class Peek(NamedTuple):
    cwd: str
    headless: bool


def peek(path: Path | str) -> Peek | None:
    """Where a session now works. None if the file is no log, or does not say yet."""
    path = Path(path)
    try:
        if path.parent.name == "chatSessions":
            state = State(cwd=vscode_folder(path.parents[1]))
        elif path.name.endswith((".jsonl", ".jsonl.zst")) and path.is_file():
            state = _skim(_log(path))
        else:
            return None
    except (OSError, zstandard.ZstdError):
        return None
    return Peek(state.cwd, state.headless) if state.cwd else None


def is_subagent(log: Log) -> bool:
    if log.format == "claude":
        return Path(log.path).name.startswith("agent-")
    if log.format != "codex":
        return False
    kind, build = reader_for(log), Builder(State())
    try:
        with opened(log.path) as file:
            for row in Lines(file, kind.row).until(1):
                kind(log, build, kind.memory_type()).take(row)
    except (OSError, zstandard.ZstdError):  # reading it will say so
        return False
    return bool(build.state.parents)


def _log(path: Path) -> Log:
    size = path.stat().st_size
    if path.name.startswith("rollout-"):
        return Log("codex", "codex", str(path), size, "")
    if path.parent.name == "transcripts":
        return Log("vscode", "events", str(path.absolute()), size, "")
    if path.name == "events.jsonl" or path.parent.name == "session-state":
        return Log("copilot", "events", str(path), size, "")
    return Log("claude", "claude", str(path), size, "")


def _skim(log: Log) -> State:
    kind, build = reader_for(log), Builder(State())
    reader = kind(log, build, kind.memory_type())
    with opened(log.path) as file:
        lines = Lines(file, kind.row)
        while not (build.state.acted or lines.ended) and lines.reached < HEAD:
            for row in lines.until(lines.reached + 1):
                reader.take(row)
        if not log.path.endswith(".zst"):
            start = file.seek(max(lines.offset, log.size - TAIL))
            if start > lines.offset:
                start += len(file.readline(TAIL))
            for row in Lines(file, kind.row, start).until(log.size):
                reader.take(row)
    return build.state
