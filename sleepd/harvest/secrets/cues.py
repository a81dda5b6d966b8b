"""Finding the few places in a text where a secret may be. Hyperscan reads gigabytes a second; the rules do not."""

import threading
from functools import cache
from typing import Any

from sleepd.harvest.secrets import FAMILIES

REACH = 200  # bytes on each side of a cue, and then on to the end of that line

_scanning = threading.Lock()  # a database has one scratch space


def any_in(data: bytes) -> bool:
    """False only if no text within the data holds a secret, whatever stands between the texts."""
    import hyperscan

    try:
        with _scanning:
            _database().scan(data, _stop)
    except hyperscan.ScanTerminated:
        return True
    return False


def places(data: bytes) -> dict[int, list[list[int]]]:
    """For each family that is cued, by its number: the stretches to search, in order and apart."""
    found: dict[int, list[list[int]]] = {}
    with _scanning:
        _database().scan(data, _note, 0, (data, found))
    return found


def _stop(*_: object) -> bool:
    return True


def _note(family: int, _start: int, at: int, _flags: int, context: tuple[bytes, dict[int, list[list[int]]]]) -> None:
    data, found = context
    stretches = found.setdefault(family, [])
    done = stretches[-1][1] if stretches else 0
    if done >= min(at + REACH, len(data)):
        return
    start = data.rfind(b"\n", done, max(at - REACH, 0)) + 1
    end = data.find(b"\n", at + REACH) + 1 or len(data)
    if start or not stretches:
        stretches.append([start, end])
    else:
        stretches[-1][1] = end


@cache
def _database() -> Any:
    import hyperscan

    cues = [(number, cue.encode()) for number, family in enumerate(FAMILIES) for cue in family.cues]
    database = hyperscan.Database()
    database.compile(expressions=[cue for _, cue in cues], ids=[number for number, _ in cues])
    return database
