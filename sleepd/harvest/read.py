"""Reading one log into batches that are ready to store. Nothing here touches the store, so any process can do it."""

import hashlib
import io
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Protocol

import zstandard
from msgspec import msgpack
from msgspec.structs import replace

from sleepd.harvest.builder import Builder, State
from sleepd.harvest.compressed import Decompressed
from sleepd.harvest.exclude import Exclusions, is_ours
from sleepd.harvest.lines import Lines
from sleepd.harvest.privacy import without_excluded, without_secrets
from sleepd.records.log import Batch, Bookmark, Header, Log, Skip
from sleepd.store.packing import pack, unpack

BATCH_BYTES = 8 << 20  # of log between two commits
COPIED = 1e10  # added to the claim of a session that says it copied a turn
ENDLESS = 1 << 62


class Job(NamedTuple):
    log: Log
    bookmark: Bookmark = Bookmark()
    open_turns: tuple[bytes, ...] = ()
    again: bool = False  # it was read before


class Reader(Protocol):
    """One log format. It tells a Builder what each row means, and keeps all that it must remember in `memory`."""

    memory: Any

    def take(self, row: Any) -> None: ...

    def needs_prompt(self, row: Any) -> bool:
        """False for the rows that a session writes even if it is only opened and closed."""


def batches(job: Job, exclusions: Exclusions) -> Iterator[Batch]:
    log = job.log
    try:
        if exclusions.covers(log.path):
            yield Batch(log, skip="excluded")
        elif log.format == "chat":
            yield _chat(log, exclusions)
        elif log.format == "database":
            yield from _database(log, exclusions)
        else:
            yield from _stream(job, exclusions)
    except FileNotFoundError:
        return
    except (OSError, sqlite3.Error, zstandard.ZstdError) as error:
        yield Batch(log, error=getattr(error, "strerror", None) or str(error))
    except Exception as error:  # noqa: BLE001 - a shape that trips a reader must not keep every other log unread
        yield Batch(log, error=f"a fault in the reader, {type(error).__name__}; please report it")


def reader_for(log: Log) -> Any:
    if log.format == "claude":
        from sleepd.harvest.claude import Claude

        return Claude
    if log.format == "codex":
        from sleepd.harvest.codex import Codex

        return Codex
    from sleepd.harvest.copilot import Events

    return Events


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    with open(path, "rb", buffering=1 << 14) as file:
        if path.endswith(".zst"):
            yield io.BufferedReader(Decompressed(file), 1 << 18)
        else:
            yield file


def _stream(job: Job, exclusions: Exclusions) -> Iterator[Batch]:
    log, mark, kind = job.log, job.bookmark, reader_for(job.log)
    compressed = log.path.endswith(".zst")
    with opened(log.path) as file:
        # A log that changed without growing was rewritten, wherever the change is.
        if 0 < mark.offset < log.size and not compressed and mark.digest == _digest(file, mark.offset):
            build = Builder(msgpack.decode(mark.memory, type=State), map(unpack, job.open_turns))
            reader: Reader = kind(log, build, msgpack.decode(build.state.reader, type=kind.memory_type))
            file.seek(mark.offset)
        else:
            mark, build = Bookmark(), Builder(State(born=log.modified, rewritten=job.again))
            reader = kind(log, build, kind.memory_type())
        # What is written after the logs were listed waits, so that no subagent is read ahead of its session.
        lines, end = Lines(file, kind.row, mark.offset), ENDLESS if compressed else log.size
        last = False
        while not last:
            turn, take, state = build.last_id, reader.take, build.state
            for row in lines.until(min(end, lines.offset + BATCH_BYTES)):
                if not state.used:
                    state.used = reader.needs_prompt(row)
                take(row)
            last = lines.ended or lines.reached >= end
            if not last and turn == build.last_id and not _skip(build.state, exclusions):
                continue  # storing one long turn again and again would take quadratic time
            broken = getattr(getattr(file, "raw", None), "broken", False)
            state.rewritten = state.rewritten and not broken  # turns behind the damage were not taken back
            batch = _batch(log, build, exclusions, last)
            if batch.skip:
                yield batch
                return
            build.state.reader = msgpack.encode(reader.memory)
            damaged, digest = mark.damaged + lines.damaged, b"" if compressed else _digest(file, lines.offset)
            bookmark = Bookmark(lines.offset, digest, damaged, tuple(build.drafts), msgpack.encode(build.state))
            yield replace(batch, bookmark=bookmark, damaged=damaged + lines.unsettled + broken)


def _chat(log: Log, exclusions: Exclusions) -> Batch:
    from sleepd.harvest import vscode

    build = Builder(State(rewritten=True))  # a patch can change any part, so it is always read whole
    damaged, unused = vscode.read(log, build)
    build.state.used = not unused
    batch = _batch(log, build, exclusions, last=True)
    return batch if batch.skip else replace(batch, damaged=damaged)


def _database(log: Log, exclusions: Exclusions) -> Iterator[Batch]:
    from sleepd.harvest.copilot_database import DamagedRows, conversations

    try:
        for build in conversations(log.path):
            batch = _batch(log, build, exclusions, last=False)
            if batch.turns:
                yield batch
    except DamagedRows as rows:
        yield Batch(log, damaged=rows.count)
    else:
        yield Batch(log)


def _batch(log: Log, build: Builder, exclusions: Exclusions, last: bool) -> Batch:
    state = build.state
    spare = log.format == "database" or (log.source, log.format) == ("vscode", "events")
    cwd = state.folders[0] if state.folders else ""
    header = Header(log.source, state.id, log.path, cwd, tuple(state.folders), state.parents, spare)
    if skip := _skip(state, exclusions):
        return Batch(log, header, skip=skip)
    turns = tuple(
        pack(
            log.source,
            without_secrets(without_excluded(turn, exclusions)),
            state.born + COPIED * (turn.id in state.copied),
        )
        for turn in build.flush()
    )
    withdrawn = tuple(key for key in build.withdrawn if key not in state.prompts)
    build.withdrawn.clear()
    whole = tuple(state.turns) if last and state.rewritten else None
    state.rewritten = state.rewritten and not last
    drift = last and state.used and not state.asked and not state.parents
    return Batch(log, header, turns, withdrawn, whole, drift=drift, last=last)


def _skip(state: State, exclusions: Exclusions) -> Skip:
    if state.folders and is_ours(state.folders[0]):
        return "own"
    return "excluded" if any(map(exclusions.covers, state.folders)) else ""


def _digest(file: IO[bytes], offset: int) -> bytes:
    """Of a log's start and of what was read last: if either differs, it was rewritten."""
    size = min(offset, 4096)
    return hashlib.sha256(os.pread(file.fileno(), size, 0) + os.pread(file.fileno(), size, offset - size)).digest()
