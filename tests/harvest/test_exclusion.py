"""A project is marked all over, used through every entry, and excluded. Then everything is searched for the marks.

The model is the demo's simulation, made indiscreet: what it writes repeats the marks in what it was written from.
"""

import json
import re
import time
from pathlib import Path

import pytest

from sleepd import lock, paths
from sleepd.demo import story, target
from sleepd.demo.logs import Exchange, write_claude_log
from sleepd.demo.optimizer import Habit, Optimizer
from sleepd.mine import manage
from sleepd.mine.history import History
from sleepd.mine.remember import remember
from sleepd.records.task import Check
from sleepd.replay.puppet import server
from sleepd.replay.workspace import vault
from sleepd.service import recorder, state
from sleepd.store import changes, checks, kinds, lessons, packing, snapshots
from tests.support.dashboard import served
from tests.support.logs import read
from tests.support.repos import Checkout, run
from tests.support.service import RunningDaemon, until
from tests.support.shells import hook_command, run_hook, write_copy

MARK = re.compile(r"zqx[a-z]+")
BILLING = Habit(
    *("send a bill", "bill", "in euros", "Give sums in euros.", "They pay in euros.", "Give sums in euros"),
    *(("contains", "euros"), ("contains", "Billed"), ("Give zqxsaid sums in euros.",)),
)


def marks(data):
    return "".join(f" {mark}" for mark in sorted(set(MARK.findall(json.dumps(data)))))


class Indiscreet(Optimizer):
    def answer(self, job, data):
        if job not in ("sort", "lessons", "rules", "propose"):
            return {name: [f"Think of{marks(data)}."] for name in ("rules", "notes", "guidance")} | {"same": []}
        return super().answer(job, data)

    def _sort(self, data):
        found = super()._sort(data)
        for kind in found["kinds"]:
            seen = marks([one["text"] for one in data["requests"] if one["id"] in kind["requests"]])
            known = (one["name"] for one in data["kinds"] if one["name"].startswith(kind["name"]))
            kind |= {"name": next(known, kind["name"] + seen), "about": kind["about"] + seen}
        return found

    def _lessons(self, data):
        found = super()._lessons(data | {"known": [one | {"rule": self._plain(one)} for one in data["known"]]})
        for lesson in found["lessons"]:
            lesson["one_project"] = lesson["everywhere"] = lesson["rule"] == BILLING.rule
            lesson["rule"] += marks(lesson["seen"])
        return found

    def _rules(self, data):
        found = super()._rules(data)
        for lesson in found["lessons"]:
            seen = marks(next(one for one in data["lessons"] if one["id"] == lesson["id"]))
            lesson |= {"rule": lesson["rule"] + seen, "reason": lesson["reason"] + seen}
            for check in (check for check in lesson["checks"] + lesson["done"] if seen and "regex" in check["type"]):
                check["value"] += f"|never{seen}"
        return found

    def _propose(self, data):
        found = super()._propose(data | {"lesson": {"rule": self._plain(data["lesson"])}})
        for edit in (edit for edit in found["edits"] if edit["text"] != story.TICKET.edits[1]):  # that one lands
            edit["text"] += marks(data["lesson"])
        return found

    def _plain(self, lesson):
        return next((habit.rule for habit in self.habits if habit.rule in lesson["rule"]), lesson["rule"])


@pytest.fixture
def model():
    optimizer = Indiscreet([story.TICKET, story.BRANCH, BILLING])
    with server.serve(lambda v: optimizer.reply(v.system, v.prompt) or target.reply(v.system, v.prompt)) as puppet:
        yield puppet


@pytest.fixture
def skill(home, configure, model):
    configure(f"[target]\nbackend = 'openai'\nmodel = 'simulated'\nbase_url = '{model.url}/v1'\n")
    return story.furnish(home)


@pytest.fixture
def client(home):
    """It shares two kinds and their lessons with the demo's shop, and has one of each to itself."""
    made = Checkout(home / "clients" / "zqxfolder")
    made.sh("git init -q -b zqxbranch")
    made.commit("zqxsubject", {"zqxfile.py": "zqxcommitted\n"})
    made.write("zqxnew.py", "zqxuncommitted\n")
    work = {"commands": [("cat zqxfile.py", "zqxoutput", 0)], "writes": [(f"{made.path}/zqxnew.py", "zqxwritten")]}
    talks = [
        ("changelog for ZQ-1: fixed zqxprompt", "Fixed zqxanswer.", "zqxsaid: in brackets", "Fixed zqxanswer. [ZQ-1]"),
        ("name the zqxprompt branch", "Zqx_zqxanswer", "zqxsaid: always lower case", "new-zqxanswer"),
        *[("send the zqxprompt bill", "Billed zqxanswer.", "zqxsaid: always in euros", "Billed in euros.")] * 2,
    ]
    for number, (asked, wrong, said, right) in enumerate(talks):
        exchanges = [Exchange(asked, wrong, skill="changelog" * (not number), **work), Exchange(said, right)]
        log = write_claude_log(home, made.path, exchanges, time.time() - 8 * 86400 + number * 3600)
        log.write_text(log.read_text().replace('"main"', '"zqxbranch"'))
    return made


def written(home, store):
    """All of our files, with what is compressed in them, by where it was found."""
    theirs = (home / "clients", home / "shop", home / ".claude", paths.config_file())
    for path in home.rglob("*"):
        if not any(map(path.is_relative_to, theirs)):
            # By another process, since closing the store's file here would drop our locks on it.
            yield path.name, path.name + (run(path.parent, f"cat '{path.name}'")[0] if path.is_file() else "")
    for folder in vault.root().glob("*"):
        objects = {"GIT_OBJECT_DIRECTORY": str(folder)}
        yield "git objects", run(home / "shop", "git cat-file --batch-all-objects --batch", objects)[0]
    for (table,) in store.rows("SELECT name FROM sqlite_master WHERE type = 'table'"):
        for row in store.rows(f"SELECT * FROM {table}"):
            yield from ((f"{table}.{column}", str(value)) for column, value in dict(row).items())
    for table in ("turns", "delegated"):
        yield from ((table, repr(packing.unpack(row[0]))) for row in store.rows(f"SELECT body FROM {table}"))
    for row in snapshots.listing(store):
        yield "snapshots", repr(list(snapshots.states(store, row["common"])))


def found_in(texts):
    found = {}
    for where, text in texts:
        if seen := set(MARK.findall(text)):
            found[where] = found.get(where, set()) | seen
    return found


@pytest.mark.parametrize("rollouts", [40, 6], ids=["after a rule has landed", "in the middle of a trial"])
def test_nothing_of_an_excluded_project_is_kept_or_sent(home, tmp_path, skill, cli, store, model, client, rollouts):
    cli("config", "set", "budget.rollouts", rollouts)
    state.set_paused(True)
    write_copy("claude")
    with RunningDaemon(tmp_path / "rig") as daemon:
        daemon.start()
        hook = hook_command("claude", "UserPromptSubmit")
        run_hook(hook, {"cwd": str(client.path)})
        until(lambda: snapshots.listing(store))
        client.write(".git/index", "damaged")
        run_hook(hook, {"cwd": str(client.path)})
        until(recorder.trouble)
        (client.path / ".git/index").unlink()
        remember(store, "Ask zqxnote first", client.path, "claude")
        assert bool(cli("run", "--now", "--json").json["commits"]) == (rollouts == 40)
        use_by_hand(cli, store, skill, client, dismiss=rollouts == 6)
        before = found_in(written(home, store))
        assert {"git objects", "snapshots.log", "kinds.name", "checks.value", "lessons.rule"} <= before.keys()

        cli("config", "set", "harvest.exclude", client.path.parent)
        assert cli("harvest").code == 0
        assert found_in(written(home, store)) == {}

    sent = len(model.seen)
    cli("config", "set", "budget.rollouts", 40)
    assert [cli(*verb.split()).code for verb in ("status", "review --all", "tasks --all", "run --now")] == [0] * 4
    assert found_in((view.system[:20], view.text) for view in model.seen[sent:]) == {}
    with served() as site:
        pages = site.tour()
    assert {page.status for page in pages.values()} == {200}
    assert found_in([*written(home, store), *((path, page.html) for path, page in pages.items())]) == {}
    # What the shop's own sessions teach is learned again.
    assert cli("tasks", "--json").json[0]["name"] == story.TICKET.kind
    assert "square brackets" in skill.read_text()
    assert [change.rule for change in changes.in_state(store, "suggested")] == [*story.BRANCH.edits] * (rollouts == 40)


def use_by_hand(cli, store, skill, client, dismiss):
    kind = cli("tasks", "--json").json[0]["name"]
    cli("tasks", "export", kind, "-o", "tasks.jsonl")
    Path("own.jsonl").write_text(json.dumps({"prompt": "A-1: zqxtask", "repo": str(client.path), "contains": "x"}))
    billing = next(change for change in changes.in_state(store, "suggested") if change.lesson.project)
    naming = next(change for change in changes.in_state(store, "suggested") if not change.lesson.project)
    verbs = [
        *([("review", "--dismiss", naming.id)] if dismiss else []),
        ("review", "--adopt", billing.id),
        ("tasks", "ignore", BILLING.kind),
        *(("eval", skill, "--tasks", tasks) for tasks in ("tasks.jsonl", "own.jsonl")),
        ("train", skill, "--tasks", "tasks.jsonl", "--epochs", 1, "--gate", "strict", "--yes"),
    ]
    for verb in verbs:
        assert (ran := cli(*verb)).code == 0, ran.stderr


def test_an_exclusion_elsewhere_costs_nothing(skill, client, cli, store, model):
    cli("run", "--now")
    before = kinds.every(store), lessons.every(store), checks.every(store), changes.every(store), len(model.seen)
    cli("config", "set", "harvest.exclude", "initech")
    cli("run", "--now")
    assert (
        kinds.every(store),
        lessons.every(store),
        checks.every(store),
        changes.every(store),
        len(model.seen),
    ) == before


def test_what_the_person_wrote_and_chose_stays(skill, client, cli, store):
    cli("run", "--now")
    manage.rename(History(store), story.TICKET.kind, "release notes")
    manage.add_check(History(store), story.BRANCH.kind, Check("max_chars", "40"))
    manage.ignore(History(store), story.BRANCH.kind)
    cli("config", "set", "harvest.exclude", client.path)
    cli("run", "--now")
    assert {kind.name: kind.ignored for kind in kinds.every(store).values()} == {
        "release notes": False,
        story.BRANCH.kind: True,
    }
    assert [kept.value for kept in checks.every(store)] == ["40"]


def test_it_reaches_what_was_written_from_sessions_that_have_expired(home, skill, client, cli, store):
    cli("run", "--now")
    store.execute("UPDATE sessions SET harvested = 0 WHERE cwd = ?", str(client.path))
    cli("harvest")
    assert "kinds.name" in found_in(written(home, store))
    cli("config", "set", "harvest.exclude", client.path)
    cli("harvest")
    assert found_in(written(home, store)) == {}


def test_what_a_running_night_writes_afterwards_goes_at_the_next_harvest(home, skill, client, cli, store):
    cli("run", "--now")
    with lock.signed(paths.data_dir() / "night.lock", "process 0, since noon", "", ""):
        read(store, exclude=(str(client.path),))
        kinds.ensure(store, "zqxprompt")
        lessons.word(store, lessons.every(store)[0].id, "zqxsaid", "", "")
    read(store, exclude=(str(client.path),))
    assert found_in(written(home, store)) == {}
