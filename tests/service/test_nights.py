"""The daemon's decisions, with a short script in place of the night. test_month.py runs the real one."""

import os
import sys
import time
from datetime import datetime, timedelta
from types import SimpleNamespace

import msgspec
import psutil
import pytest

from sleepd import atomic, lock, paths
from sleepd.config import Config
from sleepd.config.budget import Budget
from sleepd.config.harvest import Harvest
from sleepd.config.service import Service
from sleepd.demo.logs import Exchange, write_claude_log
from sleepd.records.night import Commit, Landing, Night, Tried
from sleepd.service import activity, environment, logs, nights, notify, state
from sleepd.service.activity import Activity
from sleepd.store import runs
from tests.support.logs import read
from tests.support.service import stand_in, until

HANGS = "exec sleep 60"
COMMIT = Commit("/skills", "abc")
IMPROVED = Night("improved", (COMMIT,), tried=(Tried("Rule", "pr", "accept", "", Landing(1, "committed", "", COMMIT)),))


def hour(hours_ago):
    return Config(service=Service(at=f"{datetime.now() - timedelta(hours=hours_ago):%H:%M}"))


class Rig:
    def __init__(self, tmp_path, home, monkeypatch):
        self.config, self.script = hour(2), HANGS
        self.roots = [home / ".claude/projects"]
        self.activity = Activity()
        self.notified = stand_in(tmp_path / "bin", notify.program())
        os.environ["PATH"] += f":{tmp_path / 'bin'}"
        atomic.write(state.made_folder() / "since", str(time.time() - 3 * 86400).encode())
        monkeypatch.setattr(environment, "command", lambda *_: ["sh", "-c", self.script])
        monkeypatch.setattr(psutil, "sensors_battery", lambda: None)
        monkeypatch.setattr(nights, "SETTLE_SECONDS", 0)
        self.skipped = 0
        monkeypatch.setattr(activity, "time", SimpleNamespace(time=lambda: time.time() + self.skipped))
        monkeypatch.setattr(activity, "PEEK_SECONDS", 60)
        self.nights = nights.Nights(self.activity)

    def passes(self, minutes):
        self.skipped += 60 * minutes

    def look(self):
        self.nights.look(self.config, self.roots)
        return self.nights.running

    def finish(self):
        until(lambda: self.nights.collect(self.config) or not self.nights.running)


@pytest.fixture
def rig(tmp_path, home, monkeypatch):
    made = Rig(tmp_path, home, monkeypatch)
    yield made
    made.nights.step_aside(made.config, "the test is over")


def prints(tmp_path, account):
    (tmp_path / "account").write_bytes(msgspec.json.encode(account))
    return f"cat {tmp_path / 'account'}"


def test_a_night_runs_at_low_priority_with_the_services_keys(rig):
    atomic.write(environment.keys_file(), b"MY_KEY=dummy")
    rig.script = "sleep 0.2; echo $MY_KEY $(nice) >&2"
    assert rig.look()
    rig.finish()
    key, niceness = logs.night_file().read_text().split()
    assert key == "dummy" and int(niceness) >= 10


@pytest.mark.parametrize(
    ("account", "titles"),
    [
        (IMPROVED, ["skillopt-sleep: 1 skill edit committed"]),
        (Night("failed", error="Log in."), ["skillopt-sleep: the night failed"]),
        (Night("unchanged"), []),
        (Night("waiting"), []),
    ],
)
def test_only_a_commit_or_a_failure_is_notified(rig, store, tmp_path, account, titles):
    rig.script = prints(tmp_path, account)
    assert rig.look()
    runs.finish(store, runs.begin(store, "night"), account)
    rig.finish()
    assert [call[-2] for call in rig.notified()] == titles
    assert not rig.look() and not state.notes().broke


def test_a_notifications_text_stays_text(rig, monkeypatch, tmp_path):
    text = '-u <b>&\\n\x1b" & (beep)'
    monkeypatch.setattr(sys, "platform", "linux")
    sent = stand_in(tmp_path / "bin", "notify-send")
    notify.failure(Config(), text)
    notify.failure(Config(service=Service(notify=False)), text)
    assert [call[-3::2] for call in sent()] == [["--", '-u &lt;b&gt;&amp;\\\\n " &amp; (beep)']]
    monkeypatch.setattr(sys, "platform", "darwin")
    sent = stand_in(tmp_path / "bin", "osascript")
    notify.failure(Config(), text)
    assert ["beep" in word for word in sent()[0]] == [False] * 7 + [True]


def test_a_night_that_breaks_is_tried_three_times_and_told_once(rig, monkeypatch):
    rig.script = "exit 9"
    assert rig.look()
    rig.finish()
    assert not rig.look() and "tried again" in state.notes().waiting
    monkeypatch.setattr(nights, "RETRY_SECONDS", 0)
    for _ in range(2):
        rig.nights = nights.Nights(rig.activity)  # a restart forgets no try
        assert rig.look()
        rig.finish()
    assert not rig.look() and "status 9" in state.notes().broke
    assert len(rig.notified()) == 1


def test_a_night_that_hangs_is_ended(rig, monkeypatch):
    monkeypatch.setattr(nights, "OVERTIME_MINUTES", 0)
    rig.config = msgspec.structs.replace(rig.config, budget=Budget(minutes=0))
    assert rig.look()
    rig.finish()
    assert "broke off" in state.notes().broke


def test_a_catch_up_waits_for_use_that_no_event_told_of(rig, home):
    write_claude_log(home, home, [Exchange("commit")], time.time())
    assert not rig.look() and "in use" in state.notes().waiting
    rig.passes(16)
    assert rig.look()


def test_a_headless_session_is_not_the_person(rig, home):
    log = write_claude_log(home, home, [Exchange("commit")], time.time())
    log.write_text(log.read_text().replace('"cli"', '"sdk-cli"').replace('"origin"', '"other"'))
    assert rig.look()
    rig.activity.saw([str(log), str(home / "says-nothing-yet.jsonl")])
    rig.nights.person_is_back(rig.config)
    assert rig.nights.running


def test_a_catch_up_steps_aside_as_often_as_the_person_returns(rig):
    for _ in range(nights.MAX_TRIES + 1):
        rig.passes(16)
        assert rig.look()
        rig.activity.turn_starts()
        rig.nights.person_is_back(rig.config)
        assert not rig.nights.running and not rig.look()
    assert not rig.notified()


def test_at_its_hour_a_night_waits_only_for_the_turn_under_way(rig, monkeypatch):
    rig.config = hour(0)
    monkeypatch.setattr(rig.nights, "_awake_since", time.time() - 3600)
    rig.activity.turn_starts()
    assert not rig.look()
    rig.passes(3)
    assert rig.look()
    rig.nights.person_is_back(rig.config)
    assert rig.nights.running


def test_a_low_battery_holds_a_night_and_interrupts_one(rig, monkeypatch):
    for percent, plugged, runs_ in [(10, False, False), (10, True, True), (80, False, True), (29, False, False)]:
        battery = SimpleNamespace(percent=percent, power_plugged=plugged)
        monkeypatch.setattr(psutil, "sensors_battery", lambda battery=battery: battery)
        assert rig.look() == runs_


def test_a_pause_or_a_suspend_interrupts_a_night(rig):
    assert rig.look()
    state.set_paused(True)
    assert not rig.look() and not rig.look()
    state.set_paused(False)
    assert rig.look()
    rig.nights.woke(rig.config)
    assert not rig.nights.running


def test_a_new_exclusion_starts_a_night_afresh(rig):
    assert rig.look()
    rig.config = Config(service=rig.config.service, harvest=Harvest(exclude=("initech",)))
    assert not rig.look() and rig.look() and rig.look()


def test_an_exclusion_erases_the_logs_and_how_a_night_broke_off(rig, store, tmp_path):
    rig.script = "echo initech >&2; " + prints(tmp_path, Night("failed", error="No initech."))
    assert rig.look()
    rig.finish()
    assert "initech" in state.notes().broke and "initech" in logs.night_file().read_text()
    read(store, exclude=("initech",))
    rig.look()
    assert state.notes().broke and "initech" not in state.notes().broke + logs.night_file().read_text()


def test_a_night_started_by_hand_is_waited_for(rig):
    with lock.night_lock():
        assert not rig.look() and str(os.getpid()) in state.notes().waiting


def test_the_account_of_a_night_that_outlived_its_daemon_is_told(rig, store):
    (state.folder() / "night.json").write_bytes(msgspec.json.encode(IMPROVED))
    runs.finish(store, runs.begin(store, "night"), IMPROVED)
    assert not rig.look() and not rig.look()
    assert [call[-1] for call in rig.notified()] == ["pr: read why with `skillopt-sleep review`."]


def test_logs_of_nights_rotate():
    for number in range(12):
        logs.new_night_file().write_text(str(number))
    assert sorted(int(path.read_text()) for path in paths.log_dir().iterdir()) == list(range(4, 12))
