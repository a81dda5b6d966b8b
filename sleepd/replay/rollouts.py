"""Getting rollouts: from the store where one will serve, else from the target, in parallel and within the caps."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import NamedTuple, Protocol

import msgspec

from sleepd import checks, proc
from sleepd.meter import Meter
from sleepd.models.ask import redacted
from sleepd.records.call import Allowance, Backend
from sleepd.records.rollout import Result, Rollout
from sleepd.records.session import commands_run
from sleepd.records.skill import Skill
from sleepd.records.task import Task
from sleepd.store import rollouts as stored

CLEANUP_SECONDS = 5  # after Ctrl-C, for rollouts to end their agents and remove their workspaces


class Runner(Protocol):
    """A target: it does a task with a version of a skill, and scores the result."""

    @property
    def backend(self) -> Backend: ...

    def run(self, task: Task, skill: Skill, allowance: Allowance) -> Rollout:
        """A failed call or sandbox gives a rollout with a failure, not an exception."""


class Job(NamedTuple):
    task: Task
    skill: Skill
    attempt: int = 0  # the same job gives the same rollout; another attempt gives an independent one


class Rollouts:
    def __init__(self, runner: Runner, meter: Meter, parallel: int = 1, lasting: bool = False) -> None:
        """`lasting` shares rollouts with other lasting runs, as nights do. Otherwise they are this run's alone."""
        self.runner = runner
        self.meter = meter
        self.parallel = parallel
        self._scope = 0 if lasting else meter.run

    def known(self, job: Job) -> Rollout | None:
        """The job's rollout if it costs nothing. One made for other checks serves when its transcript can tell."""
        found = (_rescored(old, job.task) for old in stored.scored(self.meter.store, self._setting(job), job.attempt))
        return next(filter(None, found), None)

    def get(self, job: Job) -> Rollout:
        """An unscored job is run again when it is next asked for. Raises OutOfBudget or Halted."""
        if known := self.known(job):
            return known
        with self.meter.charge("rollout") as charge:
            rollout = self.runner.run(job.task, job.skill, charge.allowance)
            charge.usage, charge.failure = rollout.usage, rollout.failure
            clean = msgspec.convert(redacted(msgspec.to_builtins(rollout)), Rollout)
            task, store, run = job.task, self.meter.store, self.meter.run
            return stored.save(store, run, task.turn, self._setting(job), job.attempt, clean, task.repo or "")

    def many(self, jobs: Sequence[Job], advance: Callable[[int], None] = lambda steps: None) -> list[Rollout]:
        """In the order given. If a cap or a halt cuts them short, the finished ones are still `known`."""

        def one(job: Job) -> Rollout:
            rollout = self.get(job)
            advance(1)
            return rollout

        if self.parallel == 1 or len(jobs) < 2:
            return [one(job) for job in jobs]
        pool = ThreadPoolExecutor(self.parallel)
        futures = [pool.submit(one, job) for job in jobs]
        try:
            wait(futures, return_when=FIRST_EXCEPTION)
            pool.shutdown(cancel_futures=True)
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
            with proc.interrupting():
                wait([future for future in futures if future.running()], CLEANUP_SECONDS)
            raise
        return [future.result() for future in futures]

    def _setting(self, job: Job) -> str:
        task = job.task
        parts = (self._scope, self.runner.backend, job.skill.digest, task.id, task.prompt, task.repo, task.commit)
        return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def _rescored(rollout: Rollout, task: Task) -> Rollout | None:
    earlier = {(result.check.type, result.check.value): result for result in rollout.results}
    results = []
    for check in task.checks:
        if found := earlier.get((check.type, check.value)):
            results.append(Result(check, found.passed, found.detail))
        elif (passed := checks.holds(check, rollout.answer, commands_run(rollout.calls))) is not None:
            results.append(Result(check, passed and not rollout.unfinished))
        else:
            return None
    return msgspec.structs.replace(rollout, results=tuple(results))
