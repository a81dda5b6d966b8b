"""Taking snapshots of checkouts while the person works, and letting old ones go."""

import os
import time
from collections.abc import Collection
from functools import cache
from pathlib import Path
from sqlite3 import Row

from msgspec import msgpack

from sleepd.config import Config
from sleepd.git import GitFailed
from sleepd.harvest import forget
from sleepd.harvest.exclude import Exclusions, excluded
from sleepd.replay.workspace import capture, folders, vault
from sleepd.replay.workspace.objects import Objects
from sleepd.replay.workspace.repo import locate
from sleepd.replay.workspace.state import State
from sleepd.store import Store, logs, snapshots

KEEP_DAYS = 90
MAX_BYTES = 2 << 30


def take(store: Store, config: Config, folder: Path, at: float | None = None) -> None:
    """Record the state of the checkout that holds a folder. `at` stands in for the clock."""
    repo = None if excluded(config, folder) else locate(folder)
    if repo is None or repo.top == repo.private or excluded(config, repo.top):
        return
    with vault.locked(), folders.Scratch("seeds") as scratch:
        last = snapshots.latest(store, repo.top)
        intact = last and last.common == str(repo.common) and vault.folder(repo.common).exists()
        previous = decode(last.state) if last and intact else None
        settings = repo.settings()
        base = repo.committed(settings)
        objects = Objects(scratch.path, [vault.folder(repo.common), repo.objects], repo.algorithm, base.shallow)
        barred = cache(lambda inner: excluded(config, inner))
        state = capture.uncommitted(repo, base, settings, objects, previous.kept() if previous else set(), barred)
        now = time.time() if at is None else at  # after reading, so that nothing in it is later than its time
        if last and state == previous:
            snapshots.seen_again(store, last.id, now)
            return
        vault.keep(repo, objects, state, previous, _barred(config, [str(repo.top)]))
        worked_in = {os.path.dirname(entry.path) for entry in (*state.files, *state.index)}
        snapshots.add(store, repo.top, repo.common, now, msgpack.encode(state), worked_in)
        if vault.crowded(repo.common):
            _compact(store, config, str(repo.common))
        if vault.size(vault.root()) > MAX_BYTES:
            _expire(store, config, now)


def expire(store: Store, config: Config) -> None:
    """Delete what a crash left, the snapshots of excluded folders, the old ones, and the oldest until the rest fit."""
    folders.sweep()
    with vault.locked():
        _expire(store, config, time.time())
        if (entries := Exclusions(config.harvest.exclude).digests) != logs.note(store, "snapshots"):
            for common in {row["common"] for row in snapshots.listing(store)}:
                _compact(store, config, common)  # an excluded subfolder may have files in the history that we hold
            logs.set_note(store, "snapshots", entries)
            logs.set_note(store, "scrub", "owed")
    forget.scrub(store)


def decode(state: bytes) -> State:
    return msgpack.decode(state, type=State)


def _expire(store: Store, config: Config, now: float) -> None:
    barred = cache(lambda folder: excluded(config, folder))
    rows = snapshots.listing(store)
    old = now - min(KEEP_DAYS, config.harvest.keep_days) * 86400
    doomed = [row for row in rows if row["last"] < old or any(map(barred, _folders(row)))]
    while True:
        snapshots.delete(store, (row["id"] for row in doomed))
        rows = snapshots.listing(store)
        living = {row["common"] for row in rows}
        for unused in set(vault.root().glob("*")) - set(map(vault.folder, living)):
            folders.remove(unused)
        for common in {row["common"] for row in doomed} & living:
            _compact(store, config, common)
        rows = snapshots.listing(store)
        if not rows or vault.size(vault.root()) + sum(row["size"] for row in rows) <= MAX_BYTES:
            return
        doomed = rows[: len(rows) // 4 + 1]


def _folders(row: Row) -> list[str]:
    return [os.path.join(row["top"], inner) for inner in ("", *os.fsdecode(row["folders"]).split("\0"))]


def _barred(config: Config, tops: Collection[str]) -> vault.Barred:
    covers = Exclusions(config.harvest.exclude).covers
    return lambda path: any(covers(os.path.join(top, path)) for top in tops)


def _compact(store: Store, config: Config, common: str) -> None:
    rows = [row for row in snapshots.listing(store) if row["common"] == common]
    barred = _barred(config, {row["top"] for row in rows})
    try:
        vault.compact(common, map(decode, snapshots.states(store, common)), barred)
    except GitFailed:
        # They leaned on history that is gone. They serve no turn now, and may hold what was to be deleted.
        snapshots.delete(store, (row["id"] for row in rows))
        folders.remove(vault.folder(common))
