import json
import random
import sqlite3
from contextlib import ExitStack, closing

import pytest

from sleepd.store import sessions
from tests.support import damage
from tests.support.logs import CWD, event, place, read, recorded, texts, write

CHAT = ".config/Code/User/workspaceStorage/abc/chatSessions/s.json"


@pytest.fixture
def database(home):
    """Held open, as Copilot does, so that its rows are still in the journal."""
    (home / ".copilot").mkdir()
    with closing(sqlite3.connect(home / ".copilot/session-store.db", isolation_level=None)) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE sessions (id, cwd, branch, created_at);"
            "CREATE TABLE turns (session_id, turn_index, user_message, assistant_response, timestamp);"
            f"INSERT INTO sessions VALUES ('s', '{CWD}', NULL, NULL);"
            "INSERT INTO turns VALUES ('s', 0, 'one', NULL, '2027-01-02 10:00:00'), ('s', 1, 'rewound', 'ok', NULL);"
        )
        yield db


def request(text, **fields):
    return {"requestId": text, "timestamp": 1_800_000_000_000, "message": {"text": text}, "response": []} | fields


def test_a_recorded_session(home, store):
    place(home, "copilot", recorded("copilot", "interactive"))
    [session] = read(store)
    first, _, skill, slow = session.turns
    assert [call.exit_code for call in first.calls] == [1, None, 0]
    assert first.calls[0].failed and first.calls[0].output.endswith("(failures=1)")
    assert (skill.via, skill.skills, skill.calls, slow.interrupted) == ("command", ("fix-tests",), (), True)
    assert (first.commit[:7], session.headless) == ("8e8787a", False)


def test_subagents_and_patches(home, store):
    place(home, "copilot", recorded("copilot", "patch"))
    place(home, "copilot", recorded("copilot", "subagent"), "two")
    patched, delegated = read(store)
    assert patched.headless and patched.turns[0].calls[1].edits[0].patch.startswith("@@\n-")
    [turn] = delegated.turns
    assert ([call.subagent for call in turn.calls], turn.answer) == ([False, True], "It is in cart.py.")


def test_words_in_a_rejection_are_a_turn(home, store):
    rows = [event("user.message", content="go")]
    for said in ("The user denied permission.", "never push"):
        error = {"message": f"The user rejected this tool call. User feedback: {said}", "code": "denied"}
        rows.append(event("tool.execution_start", toolCallId=said, toolName="bash", arguments={"command": "git push"}))
        rows.append(event("tool.execution_complete", toolCallId=said, success=False, error=error))
    place(home, "copilot", rows)
    [session] = read(store)
    assert (texts(session), [call.rejected for call in session.turns[0].calls]) == (["go", "never push"], [True, True])


def test_the_folder_may_be_only_in_the_workspace_file(home, store):
    log = place(
        home, "copilot", [event("user.message", content="hi"), event("user.message", content="<skill-context>")]
    )
    log.with_name("workspace.yaml").write_text("cwd: '/a: b'\n")
    [session] = read(store)
    assert (session.cwd, texts(session)) == ("/a: b", ["hi"])


def test_the_database_serves_until_a_log_appears(home, store, database):
    files = {file: file.read_bytes() for file in (home / ".copilot").iterdir()}
    assert list(map(texts, read(store))) == [["one", "rewound"]]
    assert files == {file: file.read_bytes() for file in (home / ".copilot").iterdir()}
    write(home / ".copilot/session-state/s.jsonl", [event("user.message", content="one")])
    database.execute("UPDATE sessions SET branch = 'main'")
    assert list(map(texts, read(store))) == [["one"]]


def test_the_database_does_not_bring_back_what_is_excluded(home, store, database):
    rows = [event("session.start", context={"cwd": "/secret"}), event("user.message", content="one")]
    write(home / ".copilot/session-state/s.jsonl", rows)
    assert read(store, exclude=("/secret",)) == []


def test_a_database_that_is_none_is_reported(home, store):
    write(home / ".copilot/session-store.db", b"junk" * 100)
    assert read(store) == []
    assert "not a database" in sessions.health(store).unreadable[0]


def test_a_blob_is_read_as_text_and_its_folder_is_still_excluded(store, database):
    database.execute("UPDATE sessions SET cwd = CAST(cwd AS BLOB)")
    database.execute("UPDATE turns SET user_message = CAST(user_message || x'ff' AS BLOB)")
    assert read(store, exclude=(CWD,)) == []
    assert list(map(texts, read(store))) == [["one\ufffd", "rewound\ufffd"]]


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ("ALTER TABLE sessions DROP branch", ["one", "rewound"]),
        ("UPDATE turns SET session_id = 'gone' WHERE turn_index = 0", ["rewound"]),
        ("UPDATE turns SET assistant_response = zeroblob(3000) WHERE turn_index = 0", ["rewound"]),
    ],
)
def test_a_missing_column_a_stray_row_or_a_huge_one_costs_only_itself(store, database, monkeypatch, change, kept):
    monkeypatch.setattr("sleepd.harvest.copilot_database.MAX_LINE", 2000)
    database.execute(change)
    assert list(map(texts, read(store))) == [kept]
    assert "damaged" in sessions.health(store).warnings[0].lower()


def test_a_database_that_names_no_folders_is_not_read(store, database):
    database.execute("ALTER TABLE sessions DROP cwd")
    assert read(store) == []
    assert "no such column: cwd" in sessions.health(store).unreadable[0]


def test_an_invalid_byte_in_the_schema_is_no_fault_in_the_reader(home, store, database):
    database.close()
    path = home / ".copilot/session-store.db"
    path.write_bytes(path.read_bytes().replace(b"turn_index,", b"turn_index(").replace(b"user_m", b"\xffser_m"))
    assert read(store) == []
    assert "fault" not in sessions.health(store).unreadable[0].rpartition(" (")[2]


@pytest.mark.parametrize("cut", [True, False])
def test_a_lost_page_costs_only_its_rows(home, store, cut):
    with ExitStack() as stack:
        damage.database(home, "a live WAL", random.Random(0), stack)
    path = home / ".copilot/session-store.db"
    data = path.read_bytes()
    page = data.rindex(b"prompt 12") // 1024 * 1024
    data = data[:page] + (b"" if cut else bytes(1024) + data[page + 1024 :])
    path.write_bytes(data)
    found = {text for session in read(store) for text in texts(session)}
    assert "prompt 12" not in found and {"prompt 00", "prompt 05" if cut else "prompt 23"} <= found
    assert "damaged" in sessions.health(store).warnings[0].lower()


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ('"mark"', '"ma"rk"', ["one", "three"]),
        ('"mark"', "[" * 500_000 + "]" * 500_000, ["one", "three"]),
        ('"mark"', "1}]}", ["one", "two", "three"]),
        ('{"text": "two"}', '{"text": 2}', ["one", "three"]),
        ('"three"}, "response": []}]}', '"thr', ["one", "two"]),
    ],
    ids=["a stray quote", "deep nesting", "closed early", "no prompt", "cut short"],
)
def test_damage_to_a_json_chat_costs_one_request(home, store, old, new, kept):
    chat = json.dumps({"requests": [request("one"), request("two", other="mark"), request("three")]})
    write(home / CHAT, chat.replace(old, new).encode())
    assert (list(map(texts, read(store))), sessions.health(store).damaged_lines) == ([kept], 1)


def test_a_json_chat_that_is_cut_later_keeps_what_was_harvested(home, store):
    chat = write(home / CHAT, json.dumps({"requests": [request("one"), request("two")]}).encode())
    read(store)
    chat.write_bytes(chat.read_bytes()[:-30])
    assert list(map(texts, read(store))) == [["one", "two"]]


def test_a_patch_log_is_replayed(home, store):
    state = {"commandLine": {"original": "npm test"}, "terminalCommandState": {"exitCode": 1}}
    terminal = {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolSpecificData": state}
    log = place(
        *(home, "vscode"),
        [
            {"kind": 0, "v": {"requests": [request("one"), request("undone")], "inputState": {"inputText": "draft"}}},
            {"kind": 2, "k": ["requests"], "i": 1, "v": [request("two"), request("Try Again", confirmation="Again")]},
            {"kind": 2, "k": ["requests", 1, "response"], "v": [terminal, {"value": "It fails."}]},
            {"kind": 1, "k": ["requests", 0, "isCanceled"], "v": True},
            {"kind": 1, "k": ["requests", 9, "result"], "v": {}},
        ],
    )
    log.with_suffix(".json").write_text(json.dumps({"requests": [request("stale")]}))
    (log.parents[1] / "workspace.json").write_text('{"folder": "file:///home/dev/my%20shop"}')
    [session] = read(store)
    one, two = session.turns
    assert (session.cwd, one.text, one.interrupted, two.answer) == ("/home/dev/my shop", "one", True, "It fails.")
    assert (two.calls[0].command, two.calls[0].failed, sessions.health(store).damaged_lines) == ("npm test", True, 1)


def test_a_json_chat_gives_edits_and_its_transcript_adds_later_turns(home, store):
    given = json.dumps({"filePath": "/a.ts", "oldString": "a", "newString": "b"})
    rounds = [{"toolCalls": [{"id": "c", "name": "replace_string_in_file", "arguments": given}]}]
    part = {"kind": "toolInvocationSerialized", "toolId": "copilot_replaceString", "toolCallId": "other"}
    chat = {"requests": [request("one", response=[part], result={"metadata": {"toolCallRounds": rounds}})]}
    storage = home / "Library/Application Support/Code/User/workspaceStorage/abc"
    write(storage / "chatSessions/s.json", json.dumps(chat, indent=2).encode("utf-8-sig"))
    write(
        storage / "GitHub.copilot-chat/transcripts/s.jsonl",
        [event("user.message", content=text) for text in ("one", "two")],
    )
    [session] = read(store)
    assert texts(session) == ["one", "two"]
    assert [(edit.path, edit.new) for call in session.turns[0].calls for edit in call.edits] == [("/a.ts", "b")]


def test_an_unused_chat_is_no_drift(home, store):
    place(home, "vscode", [{"kind": 0, "v": {"requests": []}}])
    assert (read(store), sessions.health(store).warnings) == ([], ())
