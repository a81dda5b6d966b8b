import os
import stat
import threading
import time

import pytest

from sleepd import paths
from sleepd.config import Config
from sleepd.harvest import read as reading
from sleepd.harvest import workers
from sleepd.harvest.scan import harvest
from sleepd.store import Store, logs, sessions
from sleepd.store.packing import unpack
from tests.support.logs import append, encode, place, read, recorded, result, says, texts, user, uses

PRIVATE = "the merger with Initech"


def on_disk(store):
    """Every byte of the store's files, and of its turns as they are before compression."""
    files = b"".join(file.read_bytes() for file in store.path.parent.iterdir() if file.is_file())
    return files + repr([unpack(row[0]) for row in store.rows("SELECT body FROM turns")]).encode()


def test_only_new_bytes_are_read(home, store):
    log = place(home, "claude", [user("one"), says("x" * 9000), user("middle"), says("x" * 9000)])
    assert harvest(store, Config()).turns == 2
    log.write_bytes(log.read_bytes().replace(b"middle", b"MIDDLE") + encode([user("three")]))
    found = harvest(store, Config())
    assert (found.logs, found.sessions, found.turns, harvest(store, Config()).sessions) == (1, 1, 1, 0)
    assert texts(read(store)[0]) == ["one", "middle", "three"]


def test_a_rewritten_log_is_noticed_and_its_unchanged_turns_stay_in_place(home, store):
    first = user("one")
    place(home, "claude", [first, user("rewound")])
    kept = read(store)[0].turns[0].id
    store.execute("INSERT INTO delegated SELECT 'marker', id, body FROM turns WHERE id = ?", kept)
    place(home, "claude", [first, user("instead"), user("and more")])
    assert texts(read(store)[0]) == ["one", "instead", "and more"]
    assert store.value("SELECT turn FROM delegated") == kept


def test_a_change_that_keeps_the_size_is_noticed(home, store):
    log = place(home, "claude", [user("one"), says("x" * 9000), user("middle"), says("x" * 9000)])
    read(store)
    log.write_bytes(log.read_bytes().replace(b"middle", b"MIDDLE"))
    os.utime(log, (1, 1))
    assert texts(read(store)[0]) == ["one", "MIDDLE"]


def test_history_that_a_log_sheds_from_its_start_stays(home, store):
    rows = [user("one"), user("two"), user("three")]
    place(home, "claude", rows[:2])
    read(store)
    place(home, "claude", rows[1:])
    assert [(turn.index, turn.text) for turn in read(store)[0].turns] == [(0, "one"), (1, "two"), (2, "three")]


def test_a_log_that_trips_its_reader_is_reported_and_tried_again(home, store, monkeypatch):
    place(home, "claude", [user("one")])
    place(home, "codex", recorded("codex", "direct"))
    with monkeypatch.context() as patched:
        patched.delattr("sleepd.harvest.claude.Claude.take")
        found = harvest(store, Config())
    assert found.sessions == 1 and "a fault in the reader" in found.warnings[0]
    assert (len(read(store)), sessions.health(store).warnings) == (2, ())


def test_a_session_outlives_its_log_however_old(home, store):
    log = place(home, "claude", [user("one", timestamp="2020-01-01T00:00:00Z")])
    os.utime(log, (1, 1))
    read(store)
    log.write_bytes(b"\n")
    read(store)
    log.unlink()
    assert list(map(texts, read(store))) == [["one"]]


def test_damage_and_drift_are_counted_once(home, store):
    log = place(home, "claude", b"junk\n" + encode([user("one")]))
    drifted = place(home, "claude", [{"type": "human", "text": "a new format"}], "two")
    read(store)
    append(log, b"more junk\n")
    found = harvest(store, Config())
    assert (found.damaged_lines, sessions.health(store).drifted) == (2, (str(drifted),))
    assert "format drift" in found.warnings[1]


@pytest.mark.parametrize(
    ("source", "opening", "unknown"),
    [
        ("claude", [{"type": "permission-mode"}, user("<command-name>/exit</command-name>")], says("Done.")),
        ("claude", [{"type": "file-history-snapshot"}], {"type": "user", "words": "a new field"}),
        ("codex", [{"type": "session_meta", "payload": {"id": "a"}}], {"type": "said", "payload": {}}),
        ("copilot", [{"type": "session.start"}, {"type": "session.shutdown"}], {"type": "person.said"}),
    ],
)
def test_a_session_that_was_only_opened_and_closed_is_no_drift(home, store, source, opening, unknown):
    log = place(home, source, opening)
    assert not harvest(store, Config()).warnings
    append(log, encode([unknown]))
    read(store)
    assert sessions.health(store).drifted == (str(log),)


def test_a_session_whose_only_prompt_was_taken_back_is_no_drift(home, store):
    events = [{"type": "user_message", "message": "oops"}, {"type": "thread_rolled_back", "num_turns": 1}]
    place(home, "codex", [{"type": "event_msg", "payload": event} for event in events])
    assert not harvest(store, Config()).warnings


def test_what_is_no_file_is_passed_over(home, store):
    folder = place(home, "claude", [user("one")]).parent
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "dead.jsonl").symlink_to("nowhere")
    (folder / "loop").symlink_to(folder)
    (folder / os.fsdecode(b"\xff.jsonl")).write_bytes(b"{}")
    found = harvest(store, Config())
    assert (found.logs, found.turns, len(found.warnings)) == (1, 1, 1)


def test_secrets_reach_no_file_and_only_the_owner_can_read_the_store(home, store):
    key = "ghp_" + "a1B2" * 9
    queued = {"type": "queue-operation", "operation": "enqueue", "content": f"and {key}"}
    edit = uses("e", "Edit", file_path="/f", old_string="changeit", new_string="tr0ub4dor")
    rows = [user(f"use {key}"), says(key), uses("t", "Bash", command=f"echo {key}"), result("t", key), edit]
    place(home, "claude", [*rows, result("e", toolUseResult={"originalFile": 'password = "changeit"\n'}), queued])
    assert texts(read(store)[0]) == ["use [REDACTED]"]
    assert [secret for secret in (key, "changeit", "tr0ub4dor") if secret.encode() in on_disk(store)] == []
    assert {stat.S_IMODE(file.stat().st_mode) for file in store.path.parent.iterdir()} == {0o600}


@pytest.mark.parametrize(
    "form", ['password = "{}"\n', '- name: DB_PASSWORD\n  value: "{}"\n', "data:\n  url: {}\nkind: Secret\n"]
)
@pytest.mark.parametrize("old", ["changeit", "${LATER}"])
def test_an_edit_of_a_value_alone_keeps_no_secret(home, store, form, old):
    edit = uses("e", "Edit", file_path="/f", old_string=old, new_string="tr0ub4dor")
    place(home, "claude", [user("go"), edit, result("e", toolUseResult={"originalFile": form.format(old)})])
    [kept] = read(store)[0].turns[0].calls[0].edits
    assert "changeit" not in repr(kept) and "tr0ub4dor" not in repr(kept)
    assert kept.after == form.format("[REDACTED]")


def test_excluding_removes_all_trace_and_can_be_undone(home, store):
    log = place(home, "claude", [user(PRIVATE, cwd="/w/client/api")])
    place(home, "claude", [user("other", cwd="/w/client-site")], "two")
    read(store)
    append(log, [says("grown", cwd="/w/client/api")])
    read(store)
    run = store.execute("INSERT INTO runs (kind, key, started) VALUES ('night', '', 0)")
    store.execute("INSERT INTO answers VALUES (?, 'q', ?)", run, PRIVATE)
    assert list(map(texts, read(store, exclude=("/w/client",)))) == [["other"]]
    assert PRIVATE.encode() not in on_disk(store)
    assert len(read(store)) == 2


def test_a_session_that_moves_into_an_excluded_folder_goes_whole(home, store):
    log = place(home, "claude", [user(PRIVATE, cwd="/w")])
    assert len(read(store, exclude=("client",))) == 1
    append(log, [user("more", cwd="/w/client")])
    assert read(store, exclude=("client",)) == []
    assert PRIVATE.encode() not in on_disk(store)


@pytest.mark.parametrize("read_before", [False, True])
def test_a_call_that_reaches_into_an_excluded_folder_is_emptied(home, store, read_before):
    rows = [uses("r", "Read", file_path="/w/client/a"), uses("c", "Bash", command="cat ../../../w/client/a")]
    place(home, "claude", [user("look"), *rows, result("r", PRIVATE), result("c", PRIVATE)])
    if read_before:
        read(store)
    assert len(read(store, exclude=("/w/client",))[0].turns[0].calls) == 2
    assert PRIVATE.encode() not in on_disk(store)


def test_our_own_runs_are_never_harvested(home, store):
    for folder in (paths.cache_dir() / "workspaces/1", paths.data_dir()):
        place(home, "claude", [user("replayed", cwd=str(folder))], folder.name)
    assert (read(store, mine_headless=True), sessions.health(store).warnings) == ([], ())


def test_retention_counts_from_the_harvest_and_spares_what_a_fork_needs(home, store, monkeypatch):
    now, shared = time.time(), user("shared")
    os.utime(place(home, "claude", [shared, user(PRIVATE)]), (1, 1))
    read(store)
    monkeypatch.setattr(time, "time", lambda: now + 20 * 86400)
    place(home, "claude", [shared, user("fork")], "fork")
    assert len(read(store, keep_days=30)) == 2
    monkeypatch.setattr(time, "time", lambda: now + 31 * 86400)
    assert list(map(texts, read(store, keep_days=30))) == [["shared", "fork"]]
    assert len(read(store, keep_days=30)) == 1
    assert PRIVATE.encode() not in on_disk(store)


def test_a_harvest_that_was_stopped_goes_on(home, store, tmp_path, monkeypatch):
    place(home, "codex", recorded("codex", "interactive"))
    with Store(tmp_path / "whole.db") as other:
        expected = read(other)
    record = logs.record

    def record_then_stop(*args):
        if sessions.health(store).turns:
            raise KeyboardInterrupt
        return record(*args)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(reading, "BATCH_BYTES", 1)
        patched.setattr("sleepd.harvest.scan.COMMIT_BYTES", 1)
        patched.setattr(logs, "record", record_then_stop)
        read(store)
    assert sessions.health(store).turns == 1
    assert read(store) == expected


@pytest.mark.parametrize("threads", [1, 2])
def test_workers_give_what_one_process_does(home, store, tmp_path, monkeypatch, threads):
    for source in ("claude", "codex", "copilot"):
        place(home, source, recorded(source, "interactive"))
    with Store(tmp_path / "alone.db") as other:
        expected = read(other)
    monkeypatch.setattr(workers, "WORKER_BYTES", 1)
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    monkeypatch.setattr(threading, "active_count", lambda: threads)
    assert read(store) == expected


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("cd 'acme corp' && cat plan", False),
        ('git -C "acme corp" log', False),
        ("grep -r price acme\\ corp", False),
        ('cat "$HOME/work/acme corp/plan"', False),
        ("cd .. && cat <'work/acme corp/plan'", False),
        ("sort --files0-from=../payroll/list", False),
        ("python - <<E\n" + "pass\n" * 500 + "print(open('/srv/payroll/2026').read())\nE", False),
        ("grep -r payroll src", True),
        ("git commit -m 'acme corp'x", True),
    ],
)
def test_each_way_to_name_an_excluded_folder(home, store, command, kept):
    (home / "work/acme corp").mkdir(parents=True)
    rows = [user("look"), uses("c", "Bash", command=command), result("c", PRIVATE)]
    place(home, "claude", [row | {"cwd": str(home / "work")} for row in rows])
    (call,) = read(store, exclude=("~/work/acme corp", "payroll"))[0].turns[0].calls
    assert call.output == (PRIVATE if kept else "")
