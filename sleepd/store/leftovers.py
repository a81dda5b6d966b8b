"""What was derived from sessions and hangs on no turn, so that deleting a turn does not take it along."""

from collections.abc import Callable, Iterable
from typing import get_args

import msgspec
from msgspec import msgpack
from msgspec.structs import replace

from sleepd.records.change import State
from sleepd.records.night import Night, Tried
from sleepd.records.trial import Candidate
from sleepd.store import Store, changes

FORGOTTEN = "(forgotten with its sessions)"
_NO_LESSON = "lesson AND lesson NOT IN (SELECT id FROM lessons)"


def drop_trainings_on(store: Store, session: int) -> None:
    """Call it before the session goes. Their edits were written from its turns."""
    store.execute(
        "DELETE FROM trainings WHERE run IN (SELECT run FROM rollouts JOIN turns ON turns.id = turn WHERE session = ?)",
        session,
    )


def drop_dismissed(store: Store) -> None:
    """Of lessons that are gone. Models are shown these rules, so that they do not propose them again."""
    store.execute(f"DELETE FROM changes WHERE state = 'dismissed' AND purpose = 'rule' AND {_NO_LESSON}")


def drop_rollouts(store: Store, numbers: Iterable[int]) -> None:
    """With each training that they served."""
    rows = [(number,) for number in numbers]
    store.many("DELETE FROM trainings WHERE run = (SELECT run FROM rollouts WHERE id = ?)", rows)
    store.many("DELETE FROM rollouts WHERE id = ?", rows)


def drop_change(store: Store, number: int) -> None:
    store.execute("DELETE FROM changes WHERE id = ? AND id NOT IN (SELECT change FROM change_writes)", number)


def drop_within(store: Store, is_barred: Callable[[str], bool]) -> None:
    """What belongs to those folders through no session: rules passed on there or confined to them, and their files."""

    def barred(query: str) -> list[tuple[int]]:
        return [(row[0],) for row in store.rows(query) if is_barred(row[1])]

    notes, passed_on = barred("SELECT id, cwd FROM notes"), barred("SELECT rowid, cwd FROM sightings")
    store.many("DELETE FROM notes WHERE id = ? AND agent != ''", notes)
    store.many("UPDATE notes SET cwd = '' WHERE id = ?", notes)  # the person typed these for us
    store.many("DELETE FROM change_quotes WHERE text = (SELECT quote FROM sightings WHERE rowid = ?)", passed_on)
    store.many("DELETE FROM sightings WHERE rowid = ?", passed_on)
    store.many("DELETE FROM lessons WHERE id = ?", barred("SELECT id, project FROM lessons WHERE project != ''"))
    store.many("DELETE FROM candidates WHERE id = ?", barred("SELECT id, skill FROM candidates"))
    drop_rollouts(store, (number for (number,) in barred("SELECT id, repo FROM rollouts WHERE repo != ''")))
    for change in changes.in_state(store, *get_args(State)):
        if is_barred(change.before.path) or is_barred(change.lesson.project or ""):
            drop_change(store, change.id)


def lose_calls(store: Store, turn: str) -> None:
    """Some of the turn's calls were taken out. Models saw them, and so did the replays of later turns."""
    store.execute("DELETE FROM stumbles WHERE turn = ?", turn)
    store.execute("DELETE FROM sightings WHERE turn = ? AND stumble != ''", turn)
    store.execute("UPDATE kinds SET bereft = 1 WHERE id = (SELECT kind FROM members WHERE turn = ?)", turn)
    store.execute(
        "UPDATE lessons SET bereft = 1 WHERE id IN (SELECT lesson FROM sightings WHERE ? IN (turn, about))", turn
    )
    of_session = "SELECT id FROM turns WHERE session = (SELECT session FROM turns WHERE id = ?)"
    drop_rollouts(store, (row[0] for row in store.rows(f"SELECT id FROM rollouts WHERE turn IN ({of_session})", turn)))


def forgotten(tried: Tried) -> Tried:
    return Tried(FORGOTTEN, "a skill", tried.outcome, "")


def follow_lessons(store: Store) -> None:
    """Take away what is left of lessons that are gone. Of one that is in a skill, its published wording stays."""
    with store.transaction():
        for skill, body in store.rows(f"SELECT skill, body FROM candidates WHERE {_NO_LESSON}"):
            if proposal := msgpack.decode(body, type=Candidate).proposal:
                store.execute("DELETE FROM rejected_rules WHERE skill = ? AND rule = ?", skill, proposal.rule)
        store.execute(f"DELETE FROM candidates WHERE {_NO_LESSON}")
        store.execute("UPDATE lessons SET gist = rule, refused = '' WHERE id NOT IN (SELECT lesson FROM sightings)")
        known = {None, *(row[0] for row in store.rows("SELECT id FROM lessons"))}

        def line(tried: Tried) -> Tried:
            stays = tried.lesson in known or (tried.landing and tried.landing.commit)
            return tried if stays else forgotten(tried)

        rewrite_reports(store, lambda night: replace(night, tried=tuple(map(line, night.tried))))


def rewrite_reports(store: Store, change: Callable[[Night], Night]) -> None:
    for run, report in store.rows("SELECT id, report FROM runs WHERE kind = 'night' AND report IS NOT NULL"):
        if (night := msgspec.json.decode(report, type=Night | None)) and (changed := change(night)) != night:
            store.execute("UPDATE runs SET report = ? WHERE id = ?", msgspec.json.encode(changed), run)


def drop_runs_before(store: Store, moment: float) -> bool:
    """Those of `eval`, `train` and `prune`, with all they stored. Returns whether there were any."""
    old = store.rows(
        "SELECT id FROM runs WHERE kind != 'night' AND started < ?1"
        " AND NOT EXISTS (SELECT 1 FROM spending WHERE run = runs.id AND at >= ?1)",
        moment,
    )
    if old:
        with store.transaction():
            for table in ("answers", "rollouts", "spending", "trainings"):
                store.many(f"DELETE FROM {table} WHERE run = ?", old)
            store.many("DELETE FROM runs WHERE id = ?", old)
    return bool(old)


def drop_spending_before(store: Store, moment: float) -> None:
    """A night's report keeps its totals."""
    if store.value("SELECT 1 FROM spending WHERE at < ? LIMIT 1", moment):  # a look takes no lock
        store.execute("DELETE FROM spending WHERE at < ?", moment)
