"""`eval --target`: reading the option, and running on each of several targets."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast, get_args

import click
from msgspec import structs

from sleepd import assemble, backends
from sleepd.budget import by_hand
from sleepd.cli import output, spending
from sleepd.cli.progress import on_stderr
from sleepd.config import Config
from sleepd.config.role import Role
from sleepd.harvest.redact import redact
from sleepd.meter import Meter
from sleepd.optimize import across
from sleepd.records.call import Backend, BackendName
from sleepd.records.skill import Skill
from sleepd.records.task import Task
from sleepd.report import across as report
from sleepd.store import Store, runs

_TARGET = re.compile(r"(\w+)(?::(.+?))?(?:@(https?://.+))?")


class Asked(NamedTuple):
    new: Skill
    old: Skill | None
    tasks: list[Task]
    budget: int | None  # for all targets together, like the money
    dollars: float
    repeats: int


def parse(text: str) -> Role:
    found, names = _TARGET.fullmatch(text.strip()), get_args(BackendName)
    if not found or found[1] not in names or (found[3] and found[1] != "openai"):
        raise click.BadParameter(
            f"Give BACKEND, BACKEND:MODEL or openai:MODEL@URL. The backends are {', '.join(names)}.",
            param_hint="--target",
        )
    try:
        return Role(cast(BackendName, found[1]), found[2] or "", found[3] or "")
    except ValueError as error:
        raise click.BadParameter(f"The {error}.", param_hint="--target") from None


def resolve(store: Store, config: Config, roles: Sequence[Role]) -> list[Backend]:
    """Each once. With no role, the config's target."""
    configs = [structs.replace(config, target=_completed(config, role)) for role in roles] or [config]
    return list(dict.fromkeys(backends.target(store, one) for one in configs))


def _completed(config: Config, role: Role) -> Role:
    """From the config's role for that backend and server, if it has one. Another server never gets its key."""
    for known in (config.target, config.optimizer):
        if backends.named(known) == role.backend and role.base_url.rstrip("/") in ("", known.base_url.rstrip("/")):
            usual = known.model if known is config.target or role.backend == "openai" else ""
            return structs.replace(known, backend=role.backend, model=role.model or usual)
    return role


def side_by_side(store: Store, config: Config, targets: list[Backend], asked: Asked, ask: bool, as_json: bool) -> int:
    """Prints the table and gives the exit status. Each target has a run of its own, so one's outage spares the rest."""
    compared, count = asked.old is not None, len(targets)
    each = (asked.budget or count * across.usual_budget(len(asked.tasks), asked.repeats, compared)) // count
    if each < (fewest := 3 if compared else 2):
        raise click.UsageError(f"--budget is shared by the targets, and must be at least {fewest * count}.")
    output.warn(
        f"Budget: at most {each * count} rollouts and ${asked.dollars:.2f}, shared evenly by "
        f"{', '.join(_label(target, targets) for target in targets)}. Tasks: {len(asked.tasks)}."
    )
    judge = backends.optimizer(config, targets[0])  # one for all, so that rubrics are marked alike
    spending.check_and_ask(targets, judge, asked.tasks, ask and not as_json)
    rows, numbers, limited = [], [], []
    for target in targets:
        output.warn(f"On {_label(target, targets)}:")
        with spending.resumed(store, "eval", (asked[:3], target, targets, each, asked.repeats)) as (run, earlier):
            caps = by_hand(config.budget, earlier + each, asked.dollars / count, "Raise --budget or --dollars.")
            engine = assemble.engine(config, Meter(store, run, caps), on_stderr(), target, judge)
            row = across.row(engine, asked.old, asked.new, asked.tasks, each, asked.repeats)
        rows.append(replace(row, target=_label(target, targets)))
        numbers.append(run)
        limited += [failure for failure in engine.meter.failures if failure.cause == "usage_limit"]
    for run in [] if limited else numbers:  # only now, so that after an interruption no target is run twice
        runs.finish(store, run)
    folders = [report.keep_transcripts(row, run) for row, run in zip(rows, numbers, strict=True)]
    if as_json:
        output.emit(report.as_json(rows, folders, compared))
    else:
        output.say("\n".join(report.screen(rows, folders, compared)))
    for error in report.errors(rows):
        output.warn(f"Error: {error}")
    return 1 if report.errors(rows) else 0


def _label(target: Backend, targets: Sequence[Backend]) -> str:
    is_unique = sum(str(other) == str(target) for other in targets) == 1
    return str(target) if is_unique or not target.base_url else f"{target} at {redact(target.base_url)}"
