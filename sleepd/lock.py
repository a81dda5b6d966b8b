"""The one place that locks. The kernel frees a lock when its holder dies, however it dies."""

import fcntl
import math
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from sleepd import paths
from sleepd.errors import SleepError

POLL_SECONDS = 0.05
GLANCE_SECONDS = 0.5  # `signer` takes a lock for an instant, and must not turn its owner away


@contextmanager
def held(path: Path, shared: bool = False, seconds: float = math.inf) -> Iterator[bool]:
    """Lock a folder, or a file that is made if need be. Yields False if someone else still has it after `seconds`."""
    handle = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield _take(handle, fcntl.LOCK_SH if shared else fcntl.LOCK_EX, seconds)
    finally:
        os.close(handle)


@contextmanager
def signed(path: Path, signature: str, refusal: str, remedy: str) -> Iterator[None]:
    """Lock a file, and say in it who holds it. If it is taken, `refusal` gets that holder in place of {}."""
    with held(path, seconds=GLANCE_SECONDS) as ours:
        if not ours:
            raise SleepError(refusal.format(signer(path) or "unknown"), remedy)
        path.write_text(signature, encoding="utf-8")
        yield


def signer(path: Path) -> str | None:
    """Who holds a signed lock now, if anyone. It makes no file."""
    with suppress(FileNotFoundError), path.open(encoding="utf-8") as file:
        return None if _take(file.fileno(), fcntl.LOCK_SH, 0) else file.read() or "unknown"
    return None


def night_lock() -> AbstractContextManager[None]:
    """One night at a time."""
    signature = f"process {os.getpid()}, since {time.strftime('%Y-%m-%d %H:%M')}"
    path = paths.private(paths.data_dir()) / "night.lock"
    return signed(path, signature, "A night is already running: {}", "Wait for it, or end that process.")


def holder() -> str | None:
    """Who is running a night now, if anyone."""
    return signer(paths.data_dir() / "night.lock")


def another_night_runs() -> bool:
    return (who := holder()) is not None and not who.startswith(f"process {os.getpid()},")


def _take(handle: int, how: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(handle, how if math.isinf(seconds) else how | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(POLL_SECONDS)
