import json

import pytest
import zstandard

from sleepd.harvest.patches import patch_edits
from sleepd.records.session import FileEdit
from sleepd.store import sessions
from tests.support.logs import CWD, append, codex, encode, place, read, recorded, texts, write


def meta(session="s", **fields):
    return codex("session_meta", id=session, cwd=CWD, source="cli", **fields)


def item(text, role="user"):
    return codex("response_item", "message", role=role, content=[{"type": "input_text", "text": text}])


def asks(text):
    return [
        item(text),
        codex("event_msg", "user_message", message=text),
        codex("event_msg", "agent_message", message="ok"),
    ]


def calls(call, name, output, **given):
    asked = codex("response_item", "function_call", call_id=call, name=name, arguments=json.dumps(given))
    return [asked, codex("response_item", "function_call_output", call_id=call, output=output)]


def test_a_recorded_session_whose_calls_are_scripts(home, store):
    place(home, "codex", recorded("codex", "interactive"))
    [session] = read(store)
    first, second, skill, slow = session.turns
    assert [(call.command, call.exit_code) for call in first.calls] == [
        ("python3 -m unittest -q", 1),
        ("", None),
        ("python3 -m unittest -q", 0),
    ]
    assert first.calls[1].edits[0].patch.startswith("@@ -1,2 +1,2 @@\n")
    assert (first.commit[:7], second.commit, first.model) == ("8e8787a", "", "gpt-6.3-astra")
    assert (skill.skills, skill.calls) == (("fix-tests",), ())
    assert (slow.interrupted, [call.command for call in slow.calls]) == (True, ["sleep 30"])


def test_direct_calls_count_once_and_reading_a_skill_loads_it(home, store):
    place(home, "codex", recorded("codex", "direct"))
    place(home, "codex", recorded("codex", "skill"), "two")
    direct, skill = read(store)
    assert [call.failed for call in direct.turns[0].calls] == [True, False, False]
    assert direct.headless and skill.turns[0].skills == ("fix-tests",)


def test_a_subagents_rollout_joins_its_parent(home, store):
    place(home, "codex", recorded("codex", "child"), "a")
    place(home, "codex", recorded("codex", "subagent"), "b")
    [session] = read(store)
    assert [call.kind for call in session.turns[0].calls if call.subagent] == ["command"]


def test_the_unwrapped_generation(home, store):
    patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch\nEOF"
    done = json.dumps({"output": "Done", "metadata": {"exit_code": 0}})
    rows = [item(f"<environment_context><cwd>{CWD}</cwd></environment_context>"), item("add a.py")]
    rows += [*calls("c", "shell", done, command=["bash", "-lc", patch]), item("Added.", "assistant"), item("thanks")]
    place(home, "codex", [{"id": "old", "timestamp": "2025-09-01T10:00:00Z"}, *(row["payload"] for row in rows)])
    [session] = read(store)
    assert (session.id, session.cwd, texts(session)) == ("old", CWD, ["add a.py", "thanks"])
    assert session.turns[0].calls[0].edits == (FileEdit("a.py", after="x\n"),)


def test_only_the_typed_part_of_a_prompt_counts(home, store):
    wrapped = "# Context from my IDE setup:\n## Open tabs:\n- a.py\n## My request for Codex:\nfix it"
    place(
        home, "codex", [meta(), item("# AGENTS.md instructions for x"), item("something new, injected"), *asks(wrapped)]
    )
    assert texts(read(store)[0]) == ["fix it"]


def test_a_long_command_gets_its_exit_code_from_a_later_poll(home, store):
    started = calls("a", "exec_command", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\none\n", cmd="make")
    polled = calls("b", "write_stdin", "Chunk ID: 2\nProcess exited with code 2\nOutput:\nExit code: 0", session_id=7)
    place(home, "codex", [meta(), *asks("build"), *started, *polled])
    make, poll = read(store)[0].turns[0].calls
    assert (make.exit_code, make.output, make.unfinished, poll.failed) == (2, "one\nExit code: 0", False, False)


def test_a_rollback_withdraws_the_words_and_keeps_the_work(home, store):
    log = place(
        home, "codex", [meta(), *asks("one"), *asks("two"), *calls("c", "shell", "", command=["ls"]), *asks("three")]
    )
    read(store)
    append(log, [codex("event_msg", "thread_rolled_back", num_turns=2), *asks("four")])
    [session] = read(store)
    assert [(turn.text, len(turn.calls)) for turn in session.turns] == [("one", 0), ("", 1), ("four", 0)]


def test_a_fork_with_new_times_counts_its_history_once(home, store):
    place(home, "codex", [meta("parent"), *asks("yes"), *asks("yes")])
    place(
        home,
        "codex",
        [meta("fork", forked_from_id="parent"), meta("parent"), *asks("yes"), *asks("yes"), *asks("no")],
        "f",
    )
    place(home, "codex", [meta("other"), *asks("yes")], "o")
    read(store)
    assert {each.id: each.human_turns for each in sessions.listed(store)} == {
        "parent": ("yes", "yes"),
        "fork": ("no",),
        "other": ("yes",),
    }


def test_archiving_and_compressing_change_nothing(home, store):
    log = place(home, "codex", recorded("codex", "interactive"))
    [before] = read(store)
    packed = write(home / f".codex/archived_sessions/{log.name}.zst", zstandard.compress(log.read_bytes()))
    log.unlink()
    [after] = read(store)
    assert (after.turns, after.path) == (before.turns, str(packed))


def test_a_broken_archive_is_reported(home, store):
    write(home / ".codex/sessions/rollout-a.jsonl.zst", b"not zstd")
    write(home / ".codex/sessions/rollout-b.jsonl.zst", zstandard.compress(encode([meta(), *asks("fine")])))
    assert list(map(texts, read(store))) == [["fine"]]
    assert "rollout-a" in sessions.health(store).unreadable[0]


@pytest.mark.parametrize("tail", [b"", b"\xff" * 9], ids=["cut", "damaged"])
def test_an_archive_is_read_up_to_its_damage_and_takes_nothing_back(home, store, tail):
    first, second = zstandard.compress(encode([meta(), *asks("one")])), zstandard.compress(encode(asks("two")))
    log = write(home / ".codex/sessions/rollout-a.jsonl.zst", first + second[:6] + tail)
    assert (list(map(texts, read(store))), sessions.health(store).damaged_lines) == ([["one"]], 1)
    log.write_bytes(first + second)
    assert (list(map(texts, read(store))), sessions.health(store).damaged_lines) == ([["one", "two"]], 0)
    log.write_bytes(first + second[:6] + tail)
    assert list(map(texts, read(store))) == [["one", "two"]]


def test_a_thread_in_two_files_is_one_session(home, store):
    log = place(home, "codex", [meta(), *asks("one"), *asks("two")])
    write(log.parent.with_name("03") / log.name, [meta(), *asks("three")])
    assert list(map(texts, read(store))) == [["one", "two", "three"]]


def test_patches():
    patch = "*** Begin Patch\n*** Delete File: a\n*** Update File: b\n*** Move to: c\n@@ f\n-x\n+y\n*** End Patch\n"
    assert patch_edits(patch) == (FileEdit("a", deleted=True), FileEdit("b", patch="@@ f\n-x\n+y\n", moved_to="c"))
