"""Copilot's `session-store.db`, which may hold sessions that have no log."""

import os
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sleepd import paths
from sleepd.harvest.builder import Builder, State, seconds
from sleepd.harvest.copilot import INJECTED
from sleepd.harvest.lines import MAX_LINE

MAX_GAP = 10_000  # row numbers that are tried, after the last one found, in a table that cannot be scanned
_OPTIONAL = {"branch", "created_at", "turn_index", "assistant_response", "timestamp"}
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_TOOBIG)


class DamagedRows(Exception):
    def __init__(self, count: int) -> None:
        self.count = count


def conversations(path: str) -> Iterator[Builder]:
    """Every session that can be read. If any row cannot, DamagedRows is raised after the last."""
    try:
        with _opened(path) as database:
            yield from _conversations(database)
    except UnicodeDecodeError:  # SQLite's message quotes the damage
        raise sqlite3.DatabaseError("malformed database schema") from None


def _conversations(database: sqlite3.Connection) -> Iterator[Builder]:
    database.text_factory = lambda data: data.decode(errors="replace")
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_LINE)
    database.execute("PRAGMA writable_schema = ON")  # else a file that was cut short is refused whole
    sessions, turns = _Table(database, "sessions"), _Table(database, "turns")
    known = {
        row[1]: row[2:] for row in sessions.rows(sessions.select(id="TEXT", cwd="TEXT", branch="TEXT", created_at=""))
    }
    order = defaultdict(list)
    for number, session, index in turns.rows(turns.select(session_id="TEXT", turn_index="INTEGER")):
        order[session].append((index or 0, number))
    said = turns.select(user_message="TEXT", assistant_response="TEXT", timestamp="")
    for session, places in order.items():
        if not session or session not in known:  # its folder is unknown, and may be an excluded one
            turns.damaged += len(places)
            continue
        cwd, branch, created = known[session]
        build = Builder(State(id=session, branch=branch or ""))
        build.move(cwd)
        for index, number in sorted(places):
            if row := turns.row(said, number):
                _turn(build, f"{session} {index}", row[1] or "", row[2] or "", seconds(row[3]) or seconds(created))
            else:
                turns.damaged += 1
        yield build
    if damaged := sessions.damaged + turns.damaged:
        raise DamagedRows(damaged)


def _turn(build: Builder, key: str, prompt: str, answer: str, at: float) -> None:
    if prompt.strip() and not prompt.lstrip().startswith(INJECTED):
        build.prompt(key, prompt.strip(), at)
    if build.state.turns:
        build.say(answer, at)


class _Table:
    """Read with no join and no index, since one damaged page would end those for every row."""

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self.damaged = 0
        self._database = database
        self._name = name
        self._absent = _OPTIONAL - {row[1] for row in database.execute(f"PRAGMA table_info({name})")}

    def select(self, **types: str) -> str:
        """A query for the row's number and these columns, each cast to its type if it is given one."""
        self.damaged += len(self._absent & types.keys())
        columns = (
            "NULL" if name in self._absent else f"CAST({name} AS {kind})" if kind else name
            for name, kind in types.items()
        )
        return f"SELECT rowid, {', '.join(columns)} FROM {self._name} NOT INDEXED"

    def rows(self, query: str) -> list[Any]:
        """A scan ends at the first damage, so the rows behind it are asked for by number."""
        found: dict[int, Any] = {}
        with _damage_suppressed():
            in_order, last = True, 0
            for row in self._database.execute(query):
                found[row[0]], in_order, last = row, in_order and row[0] > last, row[0]
            if in_order:
                return list(found.values())
        self.damaged += 1
        number = last = 0
        while (number := number + 1) <= last + MAX_GAP:
            if row := self.row(query, number):
                found[number], last = row, number
        return list(found.values())

    def row(self, query: str, number: int) -> Any:
        with _damage_suppressed():
            return self._database.execute(f"{query} WHERE rowid = ?", [number]).fetchone()
        return None


@contextmanager
def _damage_suppressed() -> Iterator[None]:
    """A failing disk or a missing table is another matter, and is reported as such."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in _DAMAGE:
            raise


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    """Even a read-only connection writes files beside a database in WAL mode, so none is made to the original."""
    if not os.path.exists(f"{path}-wal") or not os.path.getsize(f"{path}-wal"):
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?immutable=1", uri=True)) as database:
            yield database
        return
    with tempfile.TemporaryDirectory(dir=paths.private(paths.cache_dir())) as folder:
        for suffix in ("", "-wal"):
            shutil.copyfile(path + suffix, f"{folder}/copy.db{suffix}")
        with closing(sqlite3.connect(f"{folder}/copy.db")) as database:
            yield database
