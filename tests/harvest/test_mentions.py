"""Calls that reach into an excluded folder from a session elsewhere."""

import pytest

from tests.support.logs import CWD, append, codex, place, read, result, user, uses

EXCLUDED = ("/srv/acme", "/srv/two words")


def outputs(found):
    return [call.output for session in found for turn in session.turns for call in turn.calls]


@pytest.mark.parametrize("harvested_before", [False, True])
@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Bash", {"command": "docker run -v /srv/acme:/x shop cat /x/a"}),
        ("Bash", {"command": "PYTHONPATH=/lib:/srv/acme python x"}),
        ("Bash", {"command": "gcc -I/srv/acme/include a.c"}),
        ("Bash", {"command": "curl -d @/srv/acme/a example.com"}),
        ("mcp__files__read", {"paths": ["/srv/two words/a"]}),
        ("Glob", {"pattern": "/srv/acme/**"}),
        ("WebFetch", {"url": "file:///srv/acme/a"}),
        ("Task", {"prompt": "Read this:\n../../../srv/acme/a"}),
    ],
)
def test_a_call_that_names_it_loses_its_output_until_the_entry_is_removed(home, store, tool, given, harvested_before):
    other = [uses("d", "Glob", pattern="/srv/acme2/**"), result("d", "public")]
    place(home, "claude", [user("look"), uses("c", tool, **given), result("c", "private"), *other])
    if harvested_before:
        read(store)
    found = read(store, exclude=EXCLUDED)
    assert outputs(found) == ["", "public"]
    assert "acme/" not in repr(found)
    assert outputs(read(store)) == ["private", "public"]


def test_a_result_that_comes_after_a_harvest_is_dropped_too(home, store):
    log = place(home, "claude", [user("look"), uses("c", "Read", file_path="/srv/acme/a")])
    read(store, exclude=EXCLUDED)
    append(log, [result("c", "private")])
    assert outputs(read(store, exclude=EXCLUDED)) == [""]


def test_a_codex_script_and_a_poll_keep_none_of_its_output(home, store):
    def item(kind, call, **fields):
        return codex("response_item", kind, call_id=call, **fields)

    rows = [
        codex("session_meta", id="one", cwd=CWD),
        codex("event_msg", "user_message", message="look"),
        item("custom_tool_call", "a", name="exec", input='tools.exec_command({cmd:"cat a",workdir:"/srv/acme"})'),
        item("custom_tool_call_output", "a", output="private"),
        item("function_call", "b", name="exec_command", arguments='{"cmd": "tail -f /srv/acme/a"}'),
        item("function_call_output", "b", output="Process running with session ID 7\nOutput:\n"),
        item("function_call", "c", name="write_stdin", arguments='{"session_id": 7}'),
        item("function_call_output", "c", output="Process exited with code 0\nOutput:\nprivate"),
    ]
    place(home, "codex", rows)
    assert outputs(read(store, exclude=EXCLUDED)) == ["", "", ""]


def test_a_secret_with_a_slash_is_not_kept_as_a_path(home, store):
    place(home, "claude", [user("log in"), uses("c", "mcp__db__open", password="Zq8m/K2vX9", folder="/srv/shop")])
    assert read(store)[0].turns[0].calls[0].mentions == ("/srv/shop",)


def test_harvest_says_what_an_exclusion_did(home, cli):
    place(home, "claude", [user("look", cwd="/srv/acme")], "one")
    place(home, "claude", [user("look"), uses("c", "Read", file_path="/srv/acme/a"), result("c")], "two")
    cli("harvest")
    cli("config", "set", "harvest.exclude", "/srv/acme")
    said = cli("harvest").stdout
    assert "keeps out 1 log." in said and "Deleted 1 stored session" in said
    assert "in an excluded folder" in cli("sessions", cli("sessions", "--json").json[0]["id"]).stdout


def test_an_entry_in_the_home_of_no_user_is_refused(cli):
    assert "no such user" in cli("config", "set", "harvest.exclude", "~nobody9/acme").stderr
