"""Kinds of task, and which turns belong to them."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct, convert

from sleepd.store import Store

NAME_LENGTH = 60


class Kind(Struct, frozen=True):
    id: int
    name: str
    about: str
    source: str
    pinned: bool
    ignored: bool


class Member(NamedTuple):
    kind: int | None  # None: a one-off
    sorted: bool


def every(store: Store) -> dict[int, Kind]:
    rows = store.rows("SELECT * FROM kinds")
    return {row["id"]: convert(dict(row), Kind, strict=False) for row in rows}


def name_key(name: str) -> str:
    """Names that differ only in case, spaces or hyphens are one name."""
    return " ".join(name.casefold().replace("-", " ").replace("_", " ").split())


def named(store: Store, name: str) -> int | None:
    """The kind that has or once had this name."""
    found: int | None = store.value("SELECT kind FROM kind_names WHERE name = ?", name_key(name))
    return found


def by_name(store: Store) -> dict[str, int]:
    return {row[0]: row[1] for row in store.rows("SELECT * FROM kind_names")}


def names(store: Store, kind: int) -> list[str]:
    return [row[0] for row in store.rows("SELECT name FROM kind_names WHERE kind = ? ORDER BY rowid", kind)]


def ensure(store: Store, name: str, about: str = "", source: str = "") -> int:
    """The kind of that name, made if there is none."""
    with store.transaction():
        if (kind := named(store, name)) is None:
            kind = store.execute("INSERT INTO kinds (name) VALUES (?)", name)
            store.execute("INSERT INTO kind_names VALUES (?, ?)", name_key(name), kind)
        if about:
            store.execute("UPDATE kinds SET about = ?, source = ? WHERE id = ? AND about = ''", about, source, kind)
        return kind


def stand_in(kind: int) -> str:
    """Its name from when an exclusion takes the last one until a night gives it another."""
    return f"kind {kind}"


def rename(store: Store, kind: int, name: str, chosen: bool = True) -> None:
    """`chosen`: by the person."""
    with store.transaction():
        store.execute("UPDATE kinds SET name = ?, chosen = ? WHERE id = ?", name, chosen, kind)
        store.execute("INSERT OR REPLACE INTO kind_names VALUES (?, ?)", name_key(name), kind)


def merge(store: Store, kind: int, into: int) -> None:
    if kind == into:
        return
    with store.transaction():
        store.execute(
            "UPDATE kinds SET bereft = max(bereft, (SELECT bereft FROM kinds WHERE id = ?)) WHERE id = ?", kind, into
        )
        for table in ("kind_names", "members", "lessons"):
            store.execute(f"UPDATE {table} SET kind = ? WHERE kind = ?", into, kind)
        # A mined done check was proved on one of the two jobs only. The survivor's stands, if it has one.
        store.execute(
            "UPDATE checks SET kind = ?1 WHERE kind = ?2 AND (role = 'rule' OR source = ''"
            " OR NOT EXISTS (SELECT 1 FROM checks WHERE kind = ?1 AND role = 'done' AND state = 'proved'))",
            *(into, kind),
        )
        store.execute("DELETE FROM kinds WHERE id = ?", kind)


def pin(store: Store, kind: int) -> None:
    store.execute("UPDATE kinds SET pinned = 1 WHERE id = ?", kind)


def ignore(store: Store, kind: int, ignored: bool) -> None:
    store.execute("UPDATE kinds SET ignored = ? WHERE id = ?", ignored, kind)


def members(store: Store) -> dict[str, Member]:
    return {row[0]: Member(row[1], bool(row[2])) for row in store.rows("SELECT * FROM members")}


def place(store: Store, turns: Iterable[str], kind: int | None, sorted: bool = True) -> None:
    """A turn that was dropped meanwhile is passed over."""
    store.many(
        "INSERT INTO members SELECT id, ?, ? FROM turns WHERE id = ?"
        " ON CONFLICT (turn) DO UPDATE SET kind = excluded.kind, sorted = excluded.sorted",
        [(kind, sorted, turn) for turn in turns],
    )


def split(store: Store, kind: int, part: int) -> None:
    """Have the model look at the kind's turns again, now that `part` exists. Until then they stay where they are."""
    store.execute("UPDATE kinds SET parent = ? WHERE id = ?", kind, part)
    store.execute("UPDATE members SET sorted = 0 WHERE kind = ?", kind)
