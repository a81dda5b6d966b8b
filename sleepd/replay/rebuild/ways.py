"""The two ways to the tree of a turn: from its snapshot, or from history and the logs."""

import os
from typing import NamedTuple

from msgspec.structs import replace

from sleepd.git import GitFailed
from sleepd.replay import snapshot
from sleepd.replay.rebuild import ahead, base, conflict, edits, evidence, past, timing
from sleepd.replay.rebuild.draft import Draft
from sleepd.replay.rebuild.moment import Moment
from sleepd.replay.rebuild.reflog import Reflog
from sleepd.replay.workspace import secrets, vault
from sleepd.replay.workspace.objects import Objects
from sleepd.replay.workspace.state import State
from sleepd.store import Store, snapshots

OTHER_SESSIONS_SECONDS = 3 * 86400  # older uncommitted edits were more likely thrown away


class Rebuilt(NamedTuple):
    draft: Draft
    certain: bool = False  # every file is known
    astray: bool = False  # the log names a commit that is lost, so an older one stands in
    lacking: str = ""  # why there is no history


def from_snapshot(moment: Moment, objects: Objects, timed: list[timing.Timed]) -> Rebuilt | None:
    for found, fit in timed:
        state = _usable(objects, found.state) if fit != "early" else None
        if state is None:
            continue
        draft = Draft(objects, state)
        if fit == "exact":
            return Rebuilt(draft, certain=True)
        if _take_back(draft, moment, found.first):
            return Rebuilt(draft)
    return None


def _take_back(draft: Draft, moment: Moment, taken: float) -> bool:
    """Undo the edits that a late snapshot may hold. False if the log does not show how."""
    begun = (call for call in reversed(moment.calls()) if call.at <= taken)
    for path, edit in (each for call in begun for each in reversed(list(evidence.edits_of(moment, call)))):
        if edit and edits.creates(edit) and path not in draft.committed:
            draft.put(path, None)
        elif edit and (data := edits.undone(edit, draft.read(path) or b"")) is not None:
            draft.write(path, data)
        else:
            return False
    return True


def from_logs(
    store: Store,
    moment: Moment,
    objects: Objects,
    now: State | None,
    timed: list[timing.Timed],
    shown: evidence.Evidence,
) -> Rebuilt:
    where, head = moment.place, base.head_log(moment)
    state = base.rebuild(moment, where.repo, now, objects, head) if where.repo and now else None
    state, since = _carried_on(objects, state, timed, head)
    if state and not state.mid_operation():
        state = conflict.restore(moment, objects, state, head)
    draft = Draft(objects, replace(state, files=(), index=()) if state and state.redo else state or State())
    if draft.base.redo:
        return Rebuilt(draft)
    others = snapshots.turns_between(store, where.origins, moment.at - OTHER_SESSIONS_SECONDS, moment.at)
    own = {turn.id for turn in (*moment.earlier, moment.turn, *moment.later)}
    turns = [*moment.earlier, *(turn for turn in others if turn.id not in own and moment.at)]
    past.roll(draft, where, past.calls(turns, since, moment.at or float("inf")), head.past)
    listed = ahead.correct(draft, moment, shown, head)
    if state is None:
        return Rebuilt(draft, lacking=_lacking(moment))
    known = all(path in draft.sure and not draft.redacted(path) for path in draft.files if draft.entry(path))
    dated = head.value() == state.commit
    printed = "" if dated or since else base.last_printed(moment)
    return Rebuilt(draft, certain=listed and known and dated, astray=bool(printed and not objects.find([printed])))


def _carried_on(
    objects: Objects, state: State | None, timed: list[timing.Timed], head: Reflog
) -> tuple[State | None, float]:
    """An earlier snapshot and its time, if HEAD has not moved since. It is a better start than the bare commit."""
    early = next((each.snapshot for each in timed if each.fit == "early"), None)
    if early is None or (kept := _usable(objects, early.state)) is None:
        return state, 0
    if state is None:
        return kept, early.last
    moved = kept.commit != state.commit or (head.past and head.past[-1].at > early.last)
    return (state, 0) if moved else (replace(kept, refs=state.refs), early.last)


def _usable(objects: Objects, stored: bytes) -> State | None:
    """None if the person's repository has lost what the snapshot left to it."""
    state = snapshot.decode(stored)
    for oid in state.recipes.values():
        if (data := secrets.from_recipe(objects, oid)) is not None:
            objects.write(data)
    needed = ({state.commit} | state.blobs()) - {""}
    here = objects.find(needed | set(state.refs.values()))
    refs = {name: oid for name, oid in state.refs.items() if oid in here}
    if not here.keys() >= needed:
        return None
    state = replace(state, refs=refs)
    try:
        objects.reach(objects.find(state.tips()), objects.find(vault.lasting(state)), "--filter=blob:none", "--quiet")
    except GitFailed:
        return None
    return state


def _lacking(moment: Moment) -> str:
    if moment.place.repo:
        return "the commit of that time is no longer in the repository"
    return "its folder is in no repository" if os.path.isdir(moment.place.top) else "its folder is gone"
