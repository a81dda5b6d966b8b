"""The SQLite store. Each module beside this one holds the queries of one subject."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sleepd import lock, paths
from sleepd.errors import SleepError

MIGRATIONS = Path(__file__).parent / "migrations"
OLDEST_SQLITE = (3, 32)  # RHEL 9 has 3.34, so no RETURNING, ->> or upsert without a target


class Store:
    """One connection that threads may share. Outside `transaction`, each statement commits by itself."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or paths.private(paths.data_dir()) / "store.db"
        if not self.path.exists():  # closing any handle on an open database would drop this process's locks
            os.close(os.open(self.path, os.O_CREAT, 0o600))
        self._lock = threading.RLock()
        self._db = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
        self._db.row_factory = sqlite3.Row
        for pragma in ("synchronous = NORMAL", "foreign_keys = ON", "wal_autocheckpoint = 250"):
            self._db.execute(f"PRAGMA {pragma}")
        self._migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            return self._db.execute(sql, values).fetchall()

    def one(self, sql: str, *values: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.one(sql, *values)
        return row[0] if row else None

    def execute(self, sql: str, *values: Any) -> int:
        """Returns the id of the row that it inserted, if it did."""
        with self._lock:
            return self._db.execute(sql, values).lastrowid or 0

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction():
            self._db.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    def _migrate(self) -> None:
        scripts = {int(name.partition("_")[0]): name for name in sorted(os.listdir(MIGRATIONS))}
        if self.value("PRAGMA user_version") == max(scripts):
            return
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise SleepError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and 3.32 or newer is needed",
                "Install skillopt-sleep with another, as `uv tool install --managed-python` does.",
            )
        with lock.held(self.path.parent):  # SQLite does not wait its turn to change the journal mode
            version = self.value("PRAGMA user_version")
            if version > max(scripts):
                raise SleepError(f"{self.path} was written by a newer skillopt-sleep", "Upgrade this one.")
            self._db.execute("PRAGMA page_size = 16384")  # most bytes are turns, which span many pages
            self._db.execute("PRAGMA journal_mode = WAL")
            sql = "".join(
                (MIGRATIONS / name).read_text("utf-8") for number, name in scripts.items() if number > version
            )
            with self._db:
                self._db.executescript(f"BEGIN IMMEDIATE;\n{sql}\nPRAGMA user_version = {max(scripts)};")
