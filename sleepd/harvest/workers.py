"""Reading logs on several cores. Workers send back compressed rows, and only the caller writes to the store."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from msgspec import msgpack

from sleepd.errors import SleepError
from sleepd.harvest.exclude import Exclusions
from sleepd.harvest.read import Job, batches
from sleepd.records.log import Batch

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

MAX_WORKERS = 6
SHARES = 256  # each has a ticket of one byte
WORKER_BYTES = 8 << 20  # less than this is read sooner than a process starts


@contextmanager
def reading(jobs: Sequence[Job], exclude: tuple[str, ...]) -> Iterator[Iterator[Batch]]:
    """The batches of all the jobs. Those of one log come in order."""
    count = min(_cores(), MAX_WORKERS, len(jobs), sum(map(unread, jobs)) // WORKER_BYTES)
    if count < 2:
        yield _read(jobs, exclude)
        return
    import multiprocessing

    forks = sys.platform == "linux" and threading.active_count() == 1  # elsewhere, forking is not safe
    context: Any = multiprocessing.get_context("fork" if forks else "spawn")
    largest_first = sorted(jobs, key=unread, reverse=True)
    tickets, issuer = context.Pipe(duplex=False)
    with issuer:
        os.write(issuer.fileno(), bytes(range(SHARES)))
    pipes: list[Connection] = []
    workers = []
    try:
        for _ in range(count):
            ours, theirs = context.Pipe(duplex=False)
            _widen(ours)
            pipes.append(ours)
            given = (largest_first, tickets, exclude, theirs, pipes if forks else [])
            worker = context.Process(target=_work, args=given, daemon=True)
            worker.start()
            workers.append(worker)
            theirs.close()
        yield _gather(pipes)
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
        for pipe in (tickets, *pipes):
            pipe.close()


def unread(job: Job) -> int:
    return max(job.log.size - job.bookmark.offset, 0)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _drawn(jobs: Sequence[Job], tickets: "Connection") -> Iterator[Job]:
    """A worker takes its next share when it is free, since neither logs nor cores are equally fast."""
    while ticket := os.read(tickets.fileno(), 1):
        yield from jobs[ticket[0] :: SHARES]


def _widen(pipe: "Connection") -> None:
    """So that a worker need not wait while another's batch is stored."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe.fileno(), fcntl.F_SETPIPE_SZ, 1 << 20)


def _read(jobs: Iterable[Job], exclude: tuple[str, ...]) -> Iterator[Batch]:
    exclusions = Exclusions(exclude)
    for job in jobs:
        yield from batches(job, exclusions)


def _work(
    jobs: Sequence[Job],
    tickets: "Connection",
    exclude: tuple[str, ...],
    pipe: "Connection",
    inherited: list["Connection"],
) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    for other in inherited:  # or a worker would outlive a caller that was killed
        other.close()
    gc.freeze()
    gc.set_threshold(50_000)
    with suppress(BrokenPipeError):
        for batch in _read(_drawn(jobs, tickets), exclude):
            pipe.send_bytes(msgpack.encode(batch))
        pipe.send_bytes(b"")


def _gather(pipes: list["Connection"]) -> Iterator[Batch]:
    from multiprocessing.connection import wait

    busy, decode = list(pipes), msgpack.Decoder(Batch).decode
    while busy:
        ready = wait(busy)
        for pipe in [pipe for pipe in busy if pipe in ready]:
            try:
                message = pipe.recv_bytes()
            except (EOFError, OSError):
                raise SleepError(
                    "A process that was reading logs ended early", "What it read is kept. Run the harvest again."
                ) from None
            if message:
                yield decode(message)
            else:
                busy.remove(pipe)
