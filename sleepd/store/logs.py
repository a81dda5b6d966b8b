"""How far each log was read. One that is skipped is listed by a digest, as its path may spell an excluded folder."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec import msgpack

from sleepd.records.log import Batch, Bookmark, Skip
from sleepd.store import Store, turns
from sleepd.strings import veiled


class Seen(NamedTuple):
    stamp: str
    skip: Skip
    damaged: int


def seen(store: Store, paths: Collection[str]) -> dict[str, Seen]:
    """What is known of the logs that exist. The others are struck off, and their sessions stay."""
    rows = {row[0]: Seen(*row[1:]) for row in store.rows("SELECT path, stamp, skip, damaged FROM logs")}
    any_veiled = any(row.skip for row in rows.values())
    keys = {path: veiled(path) if any_veiled and path not in rows else path for path in paths}
    if gone := rows.keys() - keys.values():
        store.many("DELETE FROM logs WHERE path = ?", [(key,) for key in gone])
    return {path: rows[key] for path, key in keys.items() if key in rows}


def bookmark(store: Store, path: str) -> tuple[Bookmark, tuple[bytes, ...]]:
    """Where to go on, and the bodies of the turns that were still open there."""
    blob = store.value("SELECT bookmark FROM logs WHERE path = ?", path)
    mark = msgpack.decode(blob, type=Bookmark) if blob else Bookmark()
    body = "SELECT body FROM turns WHERE id = ?1 UNION ALL SELECT body FROM delegated WHERE id = ?1"
    return mark, tuple(filter(None, (store.value(body, turn) for turn in mark.open_turns)))


def record(store: Store, batch: Batch) -> int | None:
    """Store a batch with its bookmark, so that a crash loses neither alone. Returns its session's key."""
    log, header = batch.log, batch.header
    with store.transaction():
        if batch.error:  # the bookmark stays, and the log is tried again
            store.execute(
                "INSERT INTO logs VALUES (?, '', NULL, '', '', 0, 0, ?, NULL)"
                " ON CONFLICT (path) DO UPDATE SET stamp = '', error = excluded.error",
                *(log.path, batch.error),
            )
            return None
        key = _turns(store, batch)
        mark = msgpack.encode(batch.bookmark) if key else None  # it may hold text, so it never outlives a session
        path, other = (veiled(log.path), log.path) if batch.skip else (log.path, veiled(log.path))
        store.execute("DELETE FROM logs WHERE path = ?", other)
        store.execute(
            "INSERT OR REPLACE INTO logs VALUES (?, ?, ?, ?, ?, ?, ?, '', ?)",
            *(path, log.stamp if batch.last else "", key, header.id if header else ""),
            *(batch.skip, batch.damaged, batch.drift, mark),
        )
    return key


def close(store: Store, session: int, why: Skip) -> None:
    """The session is being removed, and its logs are not to bring it back."""
    for (path,) in store.rows("SELECT path FROM logs WHERE session = ?", session):
        store.execute(
            "UPDATE OR REPLACE logs SET path = ?, skip = ?, bookmark = NULL, damaged = 0, drift = 0 WHERE path = ?",
            *(veiled(path), why, path),
        )


def note(store: Store, name: str) -> str:
    return store.value("SELECT value FROM harvest_notes WHERE name = ?", name) or ""


def set_note(store: Store, name: str, value: str) -> None:
    if note(store, name) != value:
        store.execute("INSERT OR REPLACE INTO harvest_notes VALUES (?, ?)", name, value)


def _turns(store: Store, batch: Batch) -> int | None:
    header = batch.header
    if header is None or batch.skip:
        return None
    if header.parents:
        return turns.put_delegated(store, header, batch.turns)
    key: int | None = store.value("SELECT key FROM sessions WHERE source = ? AND id = ?", header.source, header.id)
    why = store.value("SELECT why FROM forgotten WHERE source = ? AND id = ?", header.source, header.id)
    if why == "excluded":
        return None
    if batch.log.format == "database":  # it changes with every session, and holds the old ones too
        logged = store.value("SELECT 1 FROM turns WHERE session = ? AND NOT spare", key)
        known = all(store.value("SELECT body = ? FROM turns WHERE id = ?", t.body, t.id) for t in batch.turns)
        if logged or known or (why and not key):
            return None
    if key:
        turns.withdraw(store, key, header.source, batch.withdrawn)
        if batch.whole:
            turns.keep_only(store, key, header.path, batch.whole)
    return turns.put(store, header, batch.turns) if batch.turns else key
