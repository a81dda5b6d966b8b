import subprocess
import sys

import pytest

from tests.support.logs import place, recorded, result, user, uses


@pytest.fixture(autouse=True)
def history(home):
    rows = [user("fix \x1b[2Jit", timestamp="2026-03-01T12:00:00Z"), uses("t", "Bash", command="make")]
    place(home, "claude", [*rows, result("t", "Exit code 2\nno rule", True)])
    place(home, "codex", recorded("codex", "direct"))


def test_harvest_says_what_it_read(cli):
    assert cli("harvest").stdout == "Read 2 new turns in 2 sessions, from 2 logs.\n"
    nothing = dict.fromkeys(["sessions", "turns", "damaged_lines", "removed", "excluded_logs"], 0)
    assert cli("harvest", "--json").json == nothing | {"logs": 2, "warnings": []}


def test_sessions_reads_new_logs_first(cli):
    headless, typed = cli("sessions", "--json").json
    assert (headless["source"], headless["headless"]) == ("codex", True)
    assert (typed["human_turns"], typed["tool_calls"], typed["failed_tool_calls"]) == (["fix \x1b[2Jit"], 1, 1)
    assert "[headless] The cart" in cli("sessions").stdout


@pytest.mark.parametrize(
    ("args", "sources"),
    [
        (["--source", "Claude"], ["claude"]),
        (["--project", "shop"], ["codex", "claude"]),
        (["--project", "/home/dev/projects"], ["codex"]),
        (["--since", "2026-03-03"], ["codex"]),
        (["--since", "2026-02-27", "--until", "2026-03-02"], ["claude"]),
    ],
)
def test_filters(cli, args, sources):
    assert [each["source"] for each in cli("sessions", "--json", *args).json] == sources


def test_one_session_is_shown_as_plain_text(cli):
    name = cli("sessions", "--json").json[1]["id"][:8]
    shown = cli("sessions", name, "--all").stdout
    assert "$ make  (exit 2)" in shown and "| no rule" in shown and "\x1b" not in shown
    assert cli("sessions", name, "--json").json["turns"][0]["calls"][0]["exit_code"] == 2


def test_wrong_calls(cli, configure):
    assert cli("sessions", "--since", "01/02/2027").code == 2
    missing = cli("sessions", "nonesuch", "--json")
    assert missing.code == 1 and "No session matches" in missing.json["error"]
    configure('[harvest]\nroots = ["logs"]')
    assert "start with / or ~" in cli("harvest").stderr


def test_a_terminal_that_cannot_show_a_letter_gets_the_rest(home, monkeypatch):
    place(home, "claude", [user("café 提交")])
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    ran = subprocess.run([sys.executable, "-m", "sleepd", "sessions"], capture_output=True)
    assert (ran.returncode, b"caf\xe9 ??" in ran.stdout) == (0, True)
