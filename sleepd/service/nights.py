"""When the daemon starts a night, when it makes one step aside, and what it does about one that breaks."""

import logging
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from sleepd import lock
from sleepd.config import Config
from sleepd.records.night import Night
from sleepd.service import child, logs, notify, schedule, state
from sleepd.service.activity import Activity
from sleepd.store import Store

SETTLE_SECONDS = 30  # after a start or a wake, for the network to come up
MID_TURN_SECONDS = 120  # at its own hour, a night waits only for a turn that is under way
MAX_TRIES = 3
RETRY_SECONDS = 600
OVERTIME_MINUTES = 60  # past its cap on time, a night is taken to hang
IN_USE = "an agent is in use"

log = logging.getLogger(__name__)


class Nights:
    def __init__(self, activity: Activity) -> None:
        self.notes = state.notes()
        self._activity = activity
        self._child: child.Child | None = None
        self._excluded: set[str] = set()  # when the child started
        self._awake_since = time.time()
        self._broke_at: float | None = None
        self._filled: datetime | None = None  # a slot known to be filled, so that an idle tick opens no store

    @property
    def running(self) -> bool:
        return self._child is not None

    def patience(self) -> float | None:
        left = self._awake_since + SETTLE_SECONDS - time.time()
        return left if 0 < left <= SETTLE_SECONDS else None

    def woke(self, config: Config) -> None:
        self._awake_since, self._filled = time.time(), None
        self.step_aside(config, "the machine slept")  # it may be day now, when other rules hold

    def person_is_back(self, config: Config) -> None:
        quiet = config.service.quiet_minutes * 60
        if self._child and self._child.missed and self._activity.used_within(quiet, surely=True):
            self.step_aside(config, IN_USE)

    def step_aside(self, config: Config, reason: str) -> None:
        """Interrupt the night. It stays owed, and goes on later with what it has finished and spent."""
        if self._child:
            log.info("Interrupting the night, because %s", reason)
            self._child.stop()
            self._child = None
            self.note(tries=self.notes.tries - 1)
            self._tell(config, child.take_account())

    def collect(self, config: Config) -> None:
        """See to a night that has ended or hangs."""
        night = self._child
        if not night or not (night.ended() or night.minutes > config.budget.minutes + OVERTIME_MINUTES):
            return
        code = night.stop()
        self._child = None
        account = child.take_account()
        with Store() as store:
            unfinished = schedule.owed(store, config).due
        if not unfinished or (account and not account.error):
            self._tell(config, account)
        elif lock.holder():  # `run --now` got there first
            self.note(tries=self.notes.tries - 1)
        else:
            self._broke(config, (account and account.error) or f"It ended with status {code}; see {logs.night_file()}.")

    def look(self, config: Config, roots: Sequence[Path]) -> None:
        if self.notes.broke:  # an exclusion erases its details in the file
            self.note(broke=state.notes().broke or self.notes.broke)
        if self._child:
            if reason := "nights are paused" if state.paused() else _low_battery(config):
                self.step_aside(config, reason)
            elif set(config.harvest.exclude) - self._excluded:  # or it would go on sending from there
                self.step_aside(config, "a folder was excluded")
            return
        if child.account_waits() and not lock.holder():  # from a night that outlived the daemon before this one
            self._tell(config, child.take_account())
        slot = schedule.latest_slot(config, datetime.now())
        if not (owed := self._owed(config, slot)):
            self.note(waiting="", broke="")
            return
        if self.notes.slot != slot.isoformat():
            self.note(slot=slot.isoformat(), tries=0)
        missed = owed.catch_up or self._awake_since > slot.timestamp()
        waiting = self._obstacle(config, roots, missed)
        if waiting and waiting != self.notes.waiting:
            log.info("The night waits, because %s", waiting)
        self.note(waiting=waiting)
        if not waiting:
            self._child, self._excluded = child.Child(missed), set(config.harvest.exclude)
            self.note(tries=self.notes.tries + 1, broke="")
            log.info("Night started, as process %d. %s", self._child.pid, owed.reason)

    def cannot_look(self, config: Config, trouble: str) -> None:
        """The person hears of it once, when it first costs a night, and not while they are editing the config."""
        if trouble != self.notes.trouble:
            log.error("%s", trouble)
        slot = schedule.latest_slot(config, datetime.now())
        if self.notes.told != slot.isoformat() and self._costs_a_night(config, slot):
            notify.failure(config, trouble)
            self.note(told=slot.isoformat())
        self.note(trouble=trouble, waiting="")

    def _costs_a_night(self, config: Config, slot: datetime) -> bool:
        try:
            return self._owed(config, slot) is not None
        except Exception:  # noqa: BLE001  # the store itself may be the trouble
            return True

    def _owed(self, config: Config, slot: datetime) -> schedule.Owed | None:
        if slot == self._filled or state.paused():
            return None
        with Store() as store:
            owed = schedule.owed(store, config)
        self._filled = None if owed.due or state.paused() else slot
        return owed if owed.due else None

    def _obstacle(self, config: Config, roots: Sequence[Path], missed: bool) -> str:
        quiet = config.service.quiet_minutes * 60
        if holder := lock.holder():
            return f"another is running ({holder})"
        if self.notes.tries >= MAX_TRIES:
            return f"it broke off {MAX_TRIES} times today"
        if self._broke_at and 0 <= time.time() - self._broke_at < RETRY_SECONDS:
            return "it broke off, and will be tried again"
        if self.patience():
            return "the service has only just started or woken"
        if battery := _low_battery(config):
            return battery
        if missed and not self._activity.used_within(quiet):
            self._activity.look_back(roots, quiet)
        return IN_USE if self._activity.used_within(quiet if missed else min(quiet, MID_TURN_SECONDS)) else ""

    def _broke(self, config: Config, error: str) -> None:
        self._broke_at = time.time()
        trouble = f"The night broke off. {error}"
        log.error("%s", trouble)
        if self.notes.told != self.notes.slot:
            notify.failure(config, trouble)
        self.note(broke=trouble, told=self.notes.slot)

    def _tell(self, config: Config, account: Night | None) -> None:
        if account:
            log.info("Night ended: %s. %s", account.outcome, account.error or "")
            notify.night(config, account)

    def note(self, **changes: str | int) -> None:
        if (new := replace(self.notes, **changes)) != self.notes:
            self.notes = new  # first, so that a full disk cannot make the daemon forget its tries
            try:
                state.save_notes(new)
            except OSError as error:
                log.error("Cannot write to %s: %s", state.folder(), error.strerror)


def _low_battery(config: Config) -> str:
    import psutil

    try:
        battery = psutil.sensors_battery()
    except (OSError, ValueError):  # some containers and WSL have no power supply folder, or a broken one
        return ""
    low = battery and not battery.power_plugged and battery.percent < config.service.min_battery
    return "the battery is low" if low else ""
