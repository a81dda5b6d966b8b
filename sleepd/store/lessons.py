"""Lessons, where and when each was seen, and which of them contradict each other."""

from collections import defaultdict
from collections.abc import Collection

from msgspec import Struct, convert

from sleepd.store import Store


class Sighting(Struct, frozen=True):
    turn: str | None  # None: "remember this"
    about: str | None  # the request whose attempt was corrected; None if nothing was
    at: float
    quote: str
    standing: bool = False
    redone: bool = True  # the agent then did the job again, so `turn` holds a right attempt
    stumble: str = ""
    cwd: str = ""  # where an agent passed it on, if one did
    session: int | None = None  # filled in when it is read back


class Mined(Struct, frozen=True):
    """A row of `lessons`, with its sightings, oldest first."""

    id: int
    source: str
    kind: int | None
    gist: str
    everywhere: bool
    project: str | None
    rule: str
    reason: str
    skill: str
    doubted: bool
    basis: str
    tries: int
    refused: str
    sightings: tuple[Sighting, ...]

    @property
    def standing(self) -> bool:
        return any(sighting.standing for sighting in self.sightings)

    @property
    def last_seen(self) -> float:
        return max((sighting.at for sighting in self.sightings), default=0)


def every(store: Store, sources: Collection[str] | None = None) -> list[Mined]:
    seen = defaultdict(list)
    for row in store.rows(
        "SELECT sightings.*, session FROM sightings LEFT JOIN turns ON id = turn ORDER BY sightings.at, position"
    ):
        seen[row["lesson"]].append(dict(row))
    rows = (row for row in store.rows("SELECT * FROM lessons") if sources is None or row["source"] in sources)
    return [convert({**row, "sightings": seen[row["id"]]}, Mined, strict=False) for row in rows]


def add(store: Store, source: str, kind: int | None, gist: str, everywhere: bool, project: str | None) -> int:
    return store.execute(
        "INSERT INTO lessons (source, kind, gist, everywhere, project) VALUES (?, ?, ?, ?, ?)",
        *(source, kind, gist, everywhere, project),
    )


def sight(store: Store, lesson: int, seen: Sighting) -> None:
    store.execute(
        "INSERT OR IGNORE INTO sightings SELECT ?1, ?2, (SELECT id FROM turns WHERE id = ?3), ?4, ?5, ?6, ?7, ?8, ?9"
        " WHERE ?2 IS NULL OR ?2 IN (SELECT id FROM turns)",  # it may have been excluded while the model read it
        *(lesson, seen.turn, seen.about, seen.at, seen.quote, seen.standing, seen.redone, seen.stumble, seen.cwd),
    )


def give_kind(store: Store, lesson: int, kind: int | None) -> None:
    """Only if it has none."""
    store.execute("UPDATE lessons SET kind = ? WHERE id = ? AND kind IS NULL", kind, lesson)


def follow_turns(store: Store) -> None:
    """After a kind was split, move each lesson to the part that holds the requests it corrected."""
    rows = store.rows(
        "SELECT lessons.id, min(members.kind) FROM lessons JOIN sightings ON lesson = lessons.id"
        " JOIN members ON members.turn = sightings.about JOIN kinds ON kinds.id = members.kind"
        " WHERE kinds.parent = lessons.kind OR members.kind = lessons.kind"
        " GROUP BY 1 HAVING count(DISTINCT members.kind) = 1 AND min(members.kind) != lessons.kind"
    )
    for lesson, kind in rows:
        store.execute("UPDATE lessons SET kind = ? WHERE id = ?", kind, lesson)
        store.execute("UPDATE checks SET kind = ? WHERE lesson = ?", kind, lesson)


def unconfine(store: Store, lesson: int) -> None:
    """It was seen in a second project. Its rule names the first, so it is written again unless it has landed."""
    store.execute("UPDATE lessons SET project = NULL, rule = '', basis = '' WHERE id = ? AND NOT landed", lesson)


def word(store: Store, lesson: int, rule: str, reason: str, skill: str) -> None:
    store.execute("UPDATE lessons SET rule = ?, reason = ?, skill = ? WHERE id = ?", rule, reason, skill, lesson)


def tried(store: Store, lesson: int, basis: str, doubted: bool, refused: Collection[str]) -> None:
    store.execute(
        "UPDATE lessons SET tries = iif(basis = ?1, tries + 1, 1), basis = ?1, doubted = ?2, refused = ?3"
        " WHERE id = ?4",
        *(basis, doubted, "\n".join(refused), lesson),
    )


def refuse(store: Store, lesson: int, why: str) -> None:
    store.execute("UPDATE lessons SET refused = ltrim(refused || char(10) || ?, char(10)) WHERE id = ?", why, lesson)


def mark_landed(store: Store, landed: Collection[int]) -> None:
    with store.transaction():
        store.execute("UPDATE lessons SET landed = 0 WHERE landed")
        store.many("UPDATE lessons SET landed = 1 WHERE id = ?", [(lesson,) for lesson in landed])


def contradict(store: Store, one: int, other: int) -> None:
    if one != other:
        store.execute("INSERT OR IGNORE INTO conflicts VALUES (?, ?)", min(one, other), max(one, other))


def overridden(store: Store) -> dict[int, int]:
    """Each lesson that the person has since contradicted, with the lesson that holds instead.

    Logs are read newest first, so this goes by when each was last said, not by when it was found.
    """
    rows = store.rows(
        "WITH last AS (SELECT lessons.id, project, doubted, coalesce(max(at), 0) AS at"
        "   FROM lessons LEFT JOIN sightings ON lesson = lessons.id GROUP BY 1),"
        " pairs AS (SELECT one, other FROM conflicts UNION SELECT other, one FROM conflicts)"
        " SELECT old.id, new.id FROM pairs JOIN last old ON old.id = one JOIN last new ON new.id = other"
        " WHERE (new.at, new.id) > (old.at, old.id) AND NOT new.doubted"
        # An exception for one project leaves the general rule, and other projects' rules, standing.
        " AND (new.project IS NULL OR new.project = old.project) ORDER BY new.at"
    )
    return {row[0]: row[1] for row in rows}
