"""One night, in a child process at low priority. Its account comes back through a file, which outlives the daemon."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from sleepd import proc
from sleepd.records.night import Night
from sleepd.service import environment, logs, state

NICENESS = 10
GRACE_SECONDS = 6  # to end its agents and remove its workspaces, inside the 10 s that the daemon has to exit


class Child:
    def __init__(self, missed: bool) -> None:
        self.missed = missed
        self._started = time.monotonic()
        env = {**os.environ, **environment.keys()}  # read for each night, so a changed key needs no restart
        with _account_file().open("wb") as stdout, logs.new_night_file().open("ab") as stderr:
            self._process = proc.start(environment.command("run", "--json"), env=env, stdout=stdout, stderr=stderr)
        self.pid = self._process.pid
        with suppress(OSError):  # the disk scheduler follows niceness, and the night's own children inherit it
            os.setpriority(os.PRIO_PROCESS, self.pid, max(NICENESS, os.getpriority(os.PRIO_PROCESS, 0)))

    @property
    def minutes(self) -> float:
        return (time.monotonic() - self._started) / 60

    def ended(self) -> bool:
        return self._process.poll() is not None

    def stop(self) -> int:
        """Also ends whatever a killed night left in its process group. Returns the exit status."""
        proc.end(self._process, grace=GRACE_SECONDS)
        return self._process.returncode


def account_waits() -> bool:
    return _account_file().exists()


def take_account() -> Night | None:
    """None if the night was killed or interrupted before it gave one."""
    try:
        return msgspec.json.decode(_account_file().read_bytes(), type=Night)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    finally:
        _account_file().unlink(missing_ok=True)


def _account_file() -> Path:
    return state.made_folder() / "night.json"
