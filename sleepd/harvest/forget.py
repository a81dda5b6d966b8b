"""Removing what was excluded, or has outlived its retention."""

import json
import time
from contextlib import suppress

from msgspec.structs import replace

from sleepd import atomic, lock, paths
from sleepd.config.harvest import Harvest
from sleepd.harvest.exclude import Exclusions
from sleepd.records.log import Header, Skip
from sleepd.records.night import Night
from sleepd.store import Store, leftovers, logs, rollouts, turns
from sleepd.store.packing import pack, unpack

DAY = 86400
ERASED = "The details were erased by an exclusion."
SPENDING_DAYS = 90  # at least, so that a short retention frees nothing of the week's caps


def apply_settings(store: Store, settings: Harvest) -> None:
    """Bring what is stored in line with the config."""
    logs.set_note(store, "headless", "mine" if settings.mine_headless else "")
    exclusions = Exclusions(settings.exclude)
    if (now := exclusions.digests) != (before := logs.note(store, "exclude")):
        with store.transaction():
            # What is no longer excluded is read again.
            store.execute("DELETE FROM logs WHERE session IS NULL AND skip IN ('', 'excluded')")
            store.execute("DELETE FROM forgotten WHERE why = 'excluded'")
            if set(before.split()) - set(now.split()):  # other sessions may have calls to get back
                store.execute("UPDATE logs SET stamp = '', bookmark = NULL WHERE skip = ''")
            if set(now.split()) - set(before.split()):
                _exclude(store, exclusions)
            logs.set_note(store, "exclude", now)
    _expire(store, settings.keep_days)


def exclude_session(store: Store, header: Header) -> None:
    """A session has moved into an excluded folder: its earlier turns go, and no other copy of it is taken."""
    with store.transaction():
        if key := store.value("SELECT key FROM sessions WHERE source = ? AND id = ?", header.source, header.id):
            _remove(store, key, "excluded")
        store.execute("INSERT OR REPLACE INTO forgotten VALUES (?, ?, 'excluded')", header.source, header.id)


def scrub(store: Store) -> None:
    """Finish a removal. Deleted text lingers in free pages and in the journal until the file is rebuilt."""
    if logs.note(store, "reword"):
        _take_back(store)
    if logs.note(store, "scrub"):
        leftovers.follow_lessons(store)
        _drop_transcripts(store)
        store.execute("VACUUM")
        if not store.value("PRAGMA wal_checkpoint(TRUNCATE)"):  # else a reader is in the way, and the next pass tries
            logs.set_note(store, "scrub", "")


def _take_back(store: Store) -> None:
    """A night in another process may yet write from what it has in memory, so then the next pass does this again."""
    from sleepd.store import rewording

    is_final = not lock.another_night_runs()
    store.execute("DELETE FROM answers")  # a model's answers may quote what was excluded
    leftovers.drop_dismissed(store)
    rewording.take_back(store, is_final)
    _erase_logs()
    logs.set_note(store, "scrub", "owed")
    logs.set_note(store, "reword", "" if is_final else "owed")


def _expire(store: Store, days: int) -> None:
    now, days = time.time(), min(days, 10**6)
    for row in store.rows("SELECT key FROM sessions WHERE harvested < ?", now - days * DAY):
        _remove(store, row["key"], "expired")
    if leftovers.drop_runs_before(store, now - days * DAY):
        _removed(store, "expired")
    leftovers.drop_spending_before(store, now - max(days, SPENDING_DAYS) * DAY)


def _drop_transcripts(store: Store) -> None:
    for path in paths.transcripts_dir().glob("*/*.json"):
        number = path.stem.rpartition(".")[2]
        if number.isdecimal() and not rollouts.exists(store, int(number)):
            path.unlink(missing_ok=True)


def _erase_logs() -> None:
    """Errors and progress lines can quote anything, so all go. In place, since the daemon has its files open."""
    for path in paths.log_dir().glob("*.log*"):
        with suppress(FileNotFoundError):
            if path.stat().st_size:
                path.write_text(f"{ERASED}\n", encoding="utf-8")
    service = paths.data_dir() / "service"
    (service / "snapshot-trouble").unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        if (service / "night.json").stat().st_size:  # an empty one is being written
            (service / "night.json").unlink()
    with suppress(FileNotFoundError, ValueError):
        if (notes := json.loads((service / "notes.json").read_bytes())).get("broke"):
            notes["broke"] = f"The night broke off. {ERASED}"
            atomic.write(service / "notes.json", json.dumps(notes).encode())


def _exclude(store: Store, exclusions: Exclusions) -> None:
    for row in store.rows("SELECT key, path, folders FROM sessions"):
        if any(map(exclusions.covers, [row["path"], *json.loads(row["folders"])])):
            _remove(store, row["key"], "excluded")
    _exclude_calls(store, exclusions)
    leftovers.drop_within(store, exclusions.covers)
    leftovers.rewrite_reports(store, lambda night: _without_paths(night, exclusions))
    _removed(store, "excluded")


def _without_paths(night: Night, exclusions: Exclusions) -> Night:
    """Warnings name logs, and a log's name spells its folder in a way of its own. An error can quote anything."""
    from sleepd.harvest.privacy import names_excluded

    commits = tuple(commit for commit in night.commits if not exclusions.covers(commit.repo))
    notes = tuple(note for note in night.notes if not names_excluded(note, exclusions))
    return replace(
        night, read=replace(night.read, warnings=()), notes=notes, commits=commits, error=night.error and ERASED
    )


def _exclude_calls(store: Store, exclusions: Exclusions) -> None:
    from sleepd.harvest.privacy import without_excluded

    for turn_id, source in store.rows("SELECT turns.id, source FROM turns JOIN sessions ON key = session"):
        turn = unpack(store.value("SELECT body FROM turns WHERE id = ?", turn_id))
        if (kept := without_excluded(turn, exclusions)) != turn:
            turns.rewrite(store, source, kept)
            leftovers.lose_calls(store, turn_id)
        for work_id, body in store.rows("SELECT id, body FROM delegated WHERE turn = ?", turn_id):
            work = unpack(body)
            if exclusions.covers(work.cwd):
                store.execute("DELETE FROM delegated WHERE id = ?", work_id)
            elif (kept := without_excluded(work, exclusions)) != work:
                store.execute("UPDATE delegated SET body = ? WHERE id = ?", pack(source, kept).body, work_id)
            else:
                continue
            leftovers.lose_calls(store, turn_id)


def _remove(store: Store, key: int, why: Skip) -> None:
    with store.transaction():
        if why == "expired":
            for row in store.rows(
                "SELECT id FROM turns JOIN copies ON turn = id WHERE turns.session = ? GROUP BY 1", key
            ):
                turns.hand_over(store, row["id"])
        store.execute("INSERT OR REPLACE INTO forgotten SELECT source, id, ? FROM sessions WHERE key = ?", why, key)
        logs.close(store, key, why)
        leftovers.drop_trainings_on(store, key)
        store.execute("DELETE FROM sessions WHERE key = ?", key)
        _removed(store, why)


def _removed(store: Store, why: Skip) -> None:
    if why == "excluded":
        logs.set_note(store, "reword", "owed")
    logs.set_note(store, "scrub", "owed")
