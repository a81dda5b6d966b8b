"""Finished rollouts, with their transcripts."""

from msgspec import msgpack, structs

from sleepd.records.rollout import Rollout
from sleepd.store import Store

_decode = msgpack.Decoder(Rollout).decode


def save(
    store: Store, run: int, turn: str | None, setting: str, attempt: int, rollout: Rollout, repo: str = ""
) -> Rollout:
    """Returns the rollout with its id."""
    number = store.execute(
        "INSERT INTO rollouts (run, turn, repo, setting, attempt, scored, body)"
        " VALUES (?, (SELECT id FROM turns WHERE id = ?), ?, ?, ?, ?, ?)",
        *(run, turn, repo, setting, attempt, rollout.failure is None, msgpack.encode(rollout)),
    )
    return structs.replace(rollout, id=number)


def scored(store: Store, setting: str, attempt: int) -> list[Rollout]:
    rows = store.rows("SELECT id, body FROM rollouts WHERE setting = ? AND attempt = ? AND scored", setting, attempt)
    return [structs.replace(_decode(body), id=number) for number, body in rows]


def exists(store: Store, number: int) -> bool:
    return bool(store.value("SELECT 1 FROM rollouts WHERE id = ?", number))


def get(store: Store, number: int) -> Rollout | None:
    """None once its session has been excluded or has expired."""
    body = store.value("SELECT body FROM rollouts WHERE id = ?", number)
    return structs.replace(_decode(body), id=number) if body else None
