"""Stored sessions and their turns."""

from collections.abc import Collection
from itertools import groupby
from sqlite3 import Row

from msgspec import Struct, msgpack
from msgspec.structs import replace

from sleepd.records.log import Header, Health
from sleepd.records.session import Brief, Session, Source, Turn
from sleepd.store import Store
from sleepd.store import turns as writing
from sleepd.store.packing import pack, unpack


class Listed(Struct, frozen=True):
    """A session in a list. Turns that it copied from another are counted there, not here."""

    source: Source
    id: str
    path: str
    cwd: str
    human_turns: tuple[str, ...]
    tool_calls: int
    failed_tool_calls: int
    headless: bool
    inherited_turns: int
    started: float
    ended: float  # when its last turn began


def save(store: Store, session: Session) -> None:
    """Store a session whose secrets are already removed."""
    folders = tuple(dict.fromkeys(filter(None, (session.cwd, *(t.cwd for t in session.turns)))))
    packed = [pack(session.source, replace(t, headless=t.headless or session.headless)) for t in session.turns]
    with store.transaction():
        writing.put(store, Header(session.source, session.id, session.path, session.cwd, folders), packed)


def briefs(store: Store, sources: Collection[Source] | None = None) -> list[Brief]:
    """Every turn that may be mined, each once, by session and then in order."""
    rows = store.rows("SELECT brief, session, position, source FROM minable_turns ORDER BY session, position")
    return [_brief(row) for row in rows if sources is None or row["source"] in sources]


def turn(store: Store, turn_id: str) -> Turn | None:
    row = store.one("SELECT id, position, body FROM turns WHERE id = ?", turn_id)
    return _turn(store, row) if row else None


def session_of(store: Store, turn_id: str) -> Session | None:
    """The whole conversation that holds a turn, with any history that it was forked from."""
    row = store.one("SELECT sessions.* FROM sessions JOIN turns ON key = session WHERE turns.id = ?", turn_id)
    return _session(store, row) if row else None


def named(store: Store, source: Source, session_id: str) -> Session | None:
    row = store.one("SELECT * FROM sessions WHERE source = ? AND id = ?", source, session_id)
    return _session(store, row) if row else None


def listed(store: Store) -> list[Listed]:
    """Every session, the latest first."""
    rows = store.rows("SELECT session, position, at, human, calls, failed, brief FROM turns ORDER BY session, position")
    own = {key: list(group) for key, group in groupby(rows, lambda row: row["session"])}
    copied = "SELECT count(*) FROM copies JOIN turns ON turns.id = turn WHERE copies.session = key AND human"
    found = [_listed(row, own.get(row["key"], [])) for row in store.rows(f"SELECT *, ({copied}) copied FROM sessions")]
    return sorted(found, key=lambda session: (-session.ended, session.source, session.id))


def families(store: Store) -> dict[int, int]:
    """For each session that shares a turn with another, the smallest key among all that are so related."""
    groups: dict[int, set[int]] = {}
    for pair in store.rows("SELECT DISTINCT copies.session, turns.session FROM copies JOIN turns ON id = turn"):
        family = {member for key in pair for member in groups.get(key, {key})}
        groups |= dict.fromkeys(family, family)
    return {key: min(family) for key, family in groups.items()}


def usual_model(store: Store, source: Source) -> str:
    """The model that the person has lately used most with that agent, or "" if the logs do not say."""
    rows = store.rows("SELECT * FROM minable_turns WHERE source = ? ORDER BY at DESC, position DESC LIMIT 500", source)
    models = [model for row in rows if (model := _brief(row).model)][:50]
    return max(models, key=models.count, default="")


def turns_by_source(store: Store) -> dict[Source, int]:
    """How many turns each source has that may be mined."""
    return {row[0]: row[1] for row in store.rows("SELECT source, count(*) FROM minable_turns GROUP BY 1")}


def health(store: Store) -> Health:
    """What was read, and what was wrong with the logs that still exist."""
    faulty = store.rows("SELECT path, damaged, drift, error FROM logs WHERE damaged OR drift OR error != '' ORDER BY 1")
    return Health(
        logs=store.value("SELECT count(*) FROM logs"),
        sessions=store.value("SELECT count(*) FROM sessions"),
        turns=store.value("SELECT count(*) FROM turns WHERE human"),
        damaged_lines=sum(row["damaged"] for row in faulty),
        damaged_logs=tuple(row["path"] for row in faulty if row["damaged"]),
        drifted=tuple(row["path"] for row in faulty if row["drift"]),
        unreadable=tuple(f"{row['path']} ({row['error']})" for row in faulty if row["error"]),
        excluded_logs=store.value("SELECT count(*) FROM logs WHERE skip = 'excluded'"),
    )


def _brief(row: Row) -> Brief:
    return replace(msgpack.decode(row["brief"], type=Brief), session=row["session"], index=row["position"])


def _turn(store: Store, row: Row) -> Turn:
    found = replace(unpack(row["body"]), index=row["position"])
    works = [unpack(work["body"]) for work in store.rows("SELECT body FROM delegated WHERE turn = ?", row["id"])]
    if not works:
        return found
    own = {call.id for call in found.calls}
    theirs = [replace(call, subagent=True) for work in works for call in work.calls if call.id not in own]
    return replace(found, calls=tuple(sorted([*found.calls, *theirs], key=lambda call: call.at)))


def _session(store: Store, row: Row) -> Session:
    rows = store.rows(
        "SELECT id, position, body FROM turns WHERE session = ?1 UNION ALL"
        " SELECT id, copies.position, body FROM copies JOIN turns ON id = turn WHERE copies.session = ?1 ORDER BY 2",
        row["key"],
    )
    turns = tuple(_turn(store, each) for each in rows)
    return Session(row["source"], row["id"], row["path"], row["cwd"], turns, bool(row["headless"]))


def _listed(row: Row, turns: list[Row]) -> Listed:
    times = [each["at"] for each in turns if each["at"]] or [row["harvested"]]
    return Listed(
        *(row["source"], row["id"], row["path"], row["cwd"]),
        human_turns=tuple(_brief(each).text for each in turns if each["human"]),
        tool_calls=sum(each["calls"] for each in turns),
        failed_tool_calls=sum(each["failed"] for each in turns),
        headless=bool(row["headless"]),
        inherited_turns=row["copied"],
        started=min(times),
        ended=max(times),
    )
