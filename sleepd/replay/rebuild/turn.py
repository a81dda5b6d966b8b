"""The plan for a task that replays a turn: its tree, how well that is known, and whether the task makes sense there."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from sleepd.records.rollout import Grade
from sleepd.records.session import Session
from sleepd.replay import snapshot
from sleepd.replay.rebuild import base, conflict, evidence, grade, place, sense, timing, ways
from sleepd.replay.rebuild.draft import Draft
from sleepd.replay.rebuild.moment import Moment
from sleepd.replay.rebuild.plan import Plan
from sleepd.replay.rebuild.withheld import Withheld
from sleepd.replay.workspace import standing
from sleepd.replay.workspace.folders import Scratch
from sleepd.replay.workspace.objects import Objects
from sleepd.replay.workspace.state import SUBMODULE, State
from sleepd.store import Store


def plan(store: Store, session: Session, position: int, barred: Callable[[Path], bool]) -> Plan:
    turns = tuple(replace(turn, cwd=turn.cwd or session.cwd) for turn in session.turns)
    where = place.find(store, turns[position].cwd)
    moment = Moment(where, turns[position], turns[:position], turns[position + 1 :])
    shown, timed = evidence.gather(moment), timing.candidates(store, moment)
    now = where.repo.committed(where.repo.settings()) if where.repo else None
    known = now or (snapshot.decode(timed[0].snapshot.state) if timed else State())
    with Scratch("seeds") as scratch:
        objects = Objects(scratch.path, where.sources, known.algorithm, known.shallow)
        rebuilt = ways.from_snapshot(moment, objects, timed) or ways.from_logs(
            store, moment, objects, now, timed, shown
        )
        return _finish(moment, rebuilt, shown, Withheld(rebuilt.draft, where, barred))


def _finish(moment: Moment, rebuilt: ways.Rebuilt, shown: evidence.Evidence, withheld: Withheld) -> Plan:
    where, draft = moment.place, rebuilt.draft
    draft.drop_new(withheld.new_files)
    if where.repo:
        draft.base = replace(draft.base, unfetched=base.unfetched(moment, where.repo, draft.base, draft.objects))
    given: Grade = "consistent" if conflict.shown(moment) else "unverified"
    if rebuilt.astray:
        given = "contradicted"
    elif not draft.base.redo:  # else its files exist only once the merge is run again
        given = grade.grade(draft, shown, rebuilt.certain and not draft.base.partial, withheld.explains)
    reason = _missing_files(draft, where) or sense.senseless(moment, draft, shown)
    state, written = draft.finish()
    return Plan(
        state=replace(state, hidden=withheld.hidden()),
        sources=where.sources,
        written=written,
        top=where.top if where.origins else None,
        cwd=where.cwd,
        origins=where.origins,
        standing=standing.read(where.repo, where.cwd, draft.objects) if where.repo else {},
        grade=given,
        senseless=": ".join(filter(None, (reason, rebuilt.lacking))) if reason else "",
        answer_only=rebuilt.lacking,
    )


def _missing_files(draft: Draft, where: place.Place) -> str:
    needed = {entry.oid for entry in draft.committed.values() if entry.mode != SUBMODULE}
    if draft.objects.find(needed).keys() == needed:
        return ""
    is_partial = any(True for source in where.sources for _ in source.glob("pack/*.promisor"))
    return "this partial clone lacks files of that commit" if is_partial else "the repository lost files of that commit"
