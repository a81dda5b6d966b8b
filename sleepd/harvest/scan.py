"""One pass over the logs: forget what must go, and read what is new."""

from collections.abc import Iterator, Sequence

from sleepd import lock
from sleepd.config import Config
from sleepd.harvest import forget
from sleepd.harvest.discover import discover
from sleepd.harvest.roots import extra, roots
from sleepd.progress import SILENT, Progress
from sleepd.records.log import Batch, Log
from sleepd.records.night import Harvested
from sleepd.store import Store, logs, sessions

COMMIT_BYTES = 2 << 20


def harvest(store: Store, config: Config, progress: Progress = SILENT) -> Harvested:
    # Two passes at once would both go on from the same bookmark. The second waits, and then has little to do.
    with lock.held(store.path.with_name("harvest.lock")):
        held = _sessions(store)
        forget.apply_settings(store, config.harvest)
        problems = [f"No logs are in {entry} (harvest.roots)." for entry in config.harvest.roots if not extra(entry)]
        found = discover(roots(config), problems)
        seen = logs.seen(store, [log.path for log in found])
        changed = [log for log in found if _has_news(log, seen.get(log.path))]
        before = _turn_ids(store) if changed else set()
        grown = _read(store, config, changed, seen, progress) if changed else set()
        new = len(_turn_ids(store) - before) if changed else 0
        forget.scrub(store)
        health = sessions.health(store)
        removed = len(held - _sessions(store))
    warnings = (*problems, *health.warnings)
    return Harvested(len(found), len(grown), new, health.damaged_lines, warnings, removed, health.excluded_logs)


def _has_news(log: Log, seen: logs.Seen | None) -> bool:
    if seen and seen.skip == "expired":  # only if the person went on with it
        return not seen.stamp.startswith(f"{log.size} ")
    return seen is None or (seen.stamp != log.stamp and not seen.skip)


def _sessions(store: Store) -> set[int]:
    return {row[0] for row in store.rows("SELECT key FROM sessions")}


def _turn_ids(store: Store) -> set[str]:
    return {row[0] for row in store.rows("SELECT id FROM turns WHERE human")}


def _read(store: Store, config: Config, changed: list[Log], seen: dict[str, logs.Seen], progress: Progress) -> set[int]:
    """Returns the sessions that grew."""
    from sleepd.harvest.read import Job
    from sleepd.harvest.workers import reading

    grown: set[int] = set()
    for title, group in _in_order(changed):
        jobs = [Job(log, *logs.bookmark(store, log.path), again=log.path in seen) for log in group]
        with reading(jobs, config.harvest.exclude) as batches, progress.stage(title, len(jobs)) as advance:
            for bundle in _bundles(batches):
                with store.transaction():
                    grown.update(filter(None, [_store(store, batch) for batch in bundle]))
                advance(sum(batch.last for batch in bundle))
    return grown


def _bundles(batches: Iterator[Batch]) -> Iterator[list[Batch]]:
    """Each commit rewrites index pages, so small logs share one. The store is not held while they are read."""
    bundle: list[Batch] = []
    size = 0
    for batch in batches:
        bundle.append(batch)
        size += 10_000 + sum(len(turn.body) for turn in batch.turns)
        if size >= COMMIT_BYTES:
            yield bundle
            bundle, size = [], 0
    yield bundle


def _store(store: Store, batch: Batch) -> int | None:
    """Returns the session's key, if it grew."""
    if batch.skip == "excluded" and batch.header and not batch.header.parents:
        forget.exclude_session(store, batch.header)
    key = logs.record(store, batch)
    return key if batch.turns else None


def _in_order(changed: list[Log]) -> list[tuple[str, Sequence[Log]]]:
    """Some logs add to a session that another begins, so they wait for it."""
    from sleepd.harvest.peek import is_subagent

    first: list[Log] = []
    later: list[Log] = []
    threads = set()
    for log in changed:
        thread = log.path.partition(".jsonl")[0][-36:] if log.format == "codex" else log.path
        (later if log.format == "database" or thread in threads or is_subagent(log) else first).append(log)
        threads.add(thread)
    return [(title, group) for title, group in (("Reading logs", first), ("Reading related logs", later)) if group]
