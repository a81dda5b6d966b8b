"""What `eval`, `prune` and `train` do before they spend: check the backends, ask, and find a run to go on with."""

import hashlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import click
import msgspec

from sleepd import backends, lanes, lock, paths
from sleepd.cli import output
from sleepd.config import Config
from sleepd.records.call import Backend
from sleepd.records.task import Task
from sleepd.store import Store, runs


def permitted(store: Store, config: Config, tasks: Sequence[Task], targets: Sequence[Backend]) -> list[Task]:
    """Those whose sessions may go to all the targets, and to the judge if there is one."""
    judges = [backends.optimizer(config, targets[0])] if _is_judged(tasks) else []
    return lanes.permitted(store, config, tasks, [*targets, *judges], output.warn)


def check_and_ask(
    targets: Sequence[Backend], optimizer: Backend, tasks: Sequence[Task], ask: bool, edits: bool = False
) -> None:
    """The optimizer is needed only if it writes edits, or has a rubric to judge."""
    for target in targets:
        backends.check(target, replays=True)
    if edits or _is_judged(tasks):
        backends.check(optimizer, replays=False)
    if ask and sys.stdin.isatty() and sys.stderr.isatty():
        click.confirm("Start?", default=True, abort=True, err=True)


@contextmanager
def resumed(
    store: Store, kind: str, call: object, reopen: Callable[[Store, str], None] | None = None
) -> Iterator[tuple[int, int]]:
    """The run, and the rollouts that it has had.

    The same call, on the same day, goes on with a run that was cut short. One that is still going is left alone.
    """
    key = hashlib.sha256(msgspec.json.encode((call, time.strftime("%Y-%m-%d")))).hexdigest()
    # Few names, so that lock files do not pile up. A clash only forgoes resuming.
    with alone(kind, key[0]) as ours:
        if ours and reopen:
            reopen(store, key)
        run = runs.begin(store, kind, key if ours else None)
        if earlier := runs.spent(store, run).rollouts:
            output.warn(f"Resuming after {earlier} rollouts.")
        yield run, earlier


def alone(kind: str, name: str) -> AbstractContextManager[bool]:
    """Yields False if another process holds the name. Two copies of one command must not resume the same run."""
    return lock.held(paths.private(paths.cache_dir()) / f"{kind}-{name}.lock", seconds=0)


def _is_judged(tasks: Sequence[Task]) -> bool:
    return any(check.type == "rubric" for task in tasks for check in task.checks)
