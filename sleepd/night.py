"""One night: the stages in order. Each stores what it finishes, so the next night can go on from any point."""

import time

from sleepd import assemble, budget, readiness, room
from sleepd.account import Account
from sleepd.config import Config
from sleepd.followup.stage import FollowUp
from sleepd.followup.watch import reopen
from sleepd.harvest.scan import harvest
from sleepd.lanes import Lane
from sleepd.meter import Meter
from sleepd.mine.learn import has_pending, learn
from sleepd.mine.queue import queue
from sleepd.optimize.nightly import improve, plan
from sleepd.progress import Progress
from sleepd.records.night import Night
from sleepd.replay.workspaces import Workspaces
from sleepd.skills.land import land, retry
from sleepd.skills.notice import notice
from sleepd.store import Store, runs


def run(store: Store, config: Config, progress: Progress, share: float = 1) -> Night:
    """The caller holds the night lock. `share` is the part of a night's caps that may be spent."""
    number = runs.begin_night(store, time.strftime("%Y-%m-%d"))
    account = Account(Meter(store, number, budget.tonight(store, config.budget, share, number)))
    follow_up = FollowUp(config, account, progress)
    tonight: list[Lane] = []
    with account.catching():
        account.read = harvest(store, config, progress)
        notice(store)
        Workspaces(store, config).sweep()
        tonight = readiness.lanes_tonight(store, config, account)
    for place, lane in enumerate(tonight):
        with account.catching():
            _mine(lane, budget.mining_calls(account.meter, len(tonight) - place), account, progress)
    with account.catching():
        account.tried += retry(store, config)  # after mining, which may find that the person has changed their mind
        follow_up.clear_shared()
        reopen(store, config)
    for lane in tonight:
        with account.catching():
            _improve(lane, config, account, progress, follow_up)
    with account.catching():
        follow_up.run(tonight)
    for lane in tonight:
        with account.catching():
            room.make(room.Room(store, config, lane).past_the_limit(), lane, config, account, progress)
    night = account.close()
    runs.finish(store, number, night)
    return night


def _mine(lane: Lane, calls: int, account: Account, progress: Progress) -> None:
    store = account.meter.store
    if has_pending(store, lane.sources, lane.tools) and readiness.is_ready(lane, account):
        model = assemble.model(account.meter, lane.optimizer)
        account.notes += learn(store, model, lane.sources, calls=calls, tools=lane.tools, progress=progress)
        account.waits |= has_pending(store, lane.sources, lane.tools)


def _improve(lane: Lane, config: Config, account: Account, progress: Progress, follow_up: FollowUp) -> None:
    store = account.meter.store
    cases = queue(store, config, lane.sources, lane.target, Workspaces(store, config).assess)
    if full := list(room.Room(store, config, lane).for_lessons(cases)):
        unfinished = room.make(full, lane, config, account, progress)  # their lessons wait, or they would be refused
        follow_up.clear_shared()
        cases = queue(store, config, lane.sources, lane.target, Workspaces(store, config).assess)
        cases = [case for case in cases if case.skill.path not in unfinished]
    account.waits |= any(case.needs for case in cases)
    steps = plan(store, config, cases, lane.target)
    replays = any(step.rollouts for step in steps)
    if (replays or any(step.calls for step in steps)) and not readiness.is_ready(lane, account, replays):
        return
    engine = assemble.engine(config, account.meter, progress, lane.target, lane.optimizer, lasting=True)
    for finding in improve(engine, cases):
        account.add(finding, land(store, config, finding))
        follow_up.clear_shared()
