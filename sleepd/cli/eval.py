"""`eval`: score a skill on a task file, or put the difference between two skills through the gate."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sleepd.cli import options, output
from sleepd.errors import SleepError
from sleepd.strings import counted

if TYPE_CHECKING:
    from sleepd.records.task import Task


@click.command("eval")
@click.argument("skill")
@click.option("--tasks", "task_file", required=True, type=click.Path(path_type=Path), help="JSON Lines or CSV.")
@click.option("--against", metavar="OLD_SKILL", help="Compare with this version, and give the gate's verdict.")
@click.option(
    "--target",
    "named",
    multiple=True,
    metavar="BACKEND[:MODEL]",
    help="Run on this instead of the config's target. Repeat it for one table: no skill, old and new on each.",
)
@click.option("--budget", type=click.IntRange(1), help="The most rollouts.  [default: all tasks; 80 with --against]")
@options.dollars
@click.option("--repeats", type=click.IntRange(1, 100), help="Rollouts of each task, without --against.  [default: 1]")
@click.option(
    "--split",
    "splits",
    multiple=True,
    type=click.Choice(["train", "selection", "test"]),
    help="Use only the tasks so marked. May be repeated.",
)
@options.yes
@output.json_option(score=None, rollouts=0, unscored=0)
@click.pass_context
def command(
    ctx: click.Context,
    skill: str,
    task_file: Path,
    against: str | None,
    named: tuple[str, ...],
    budget: int | None,
    dollars: float,
    repeats: int | None,
    splits: tuple[str, ...],
    yes: bool,
    as_json: bool,
) -> None:
    """Score SKILL on a task file. With --against, say whether it is better than OLD_SKILL.

    SKILL and OLD_SKILL are each a skill's name, its folder or its SKILL.md. Neither is changed.
    """
    from sleepd import assemble, backends, taskfile
    from sleepd.budget import by_hand
    from sleepd.cli import spending, targets
    from sleepd.cli.progress import on_stderr
    from sleepd.config import file
    from sleepd.meter import Meter
    from sleepd.optimize import evaluate, trial
    from sleepd.report import evaluation as report
    from sleepd.report import lines
    from sleepd.skills import find
    from sleepd.store import Store, runs

    compared = against is not None
    if compared and (repeats or budget == 1):
        raise click.UsageError("With --against the gate chooses the repeats, and --budget must allow a pair.")
    if compared and as_json:
        ctx.meta[output.JSON_ON_ERROR] = {**ctx.meta[output.JSON_ON_ERROR], "verdict": "undecided"}
    roles = [targets.parse(name) for name in named]
    config, new, old = file.load(), find.resolve(skill), None if against is None else find.resolve(against)
    tasks = _chosen(taskfile.read(task_file), splits, compared)
    with Store() as store:
        chosen = targets.resolve(store, config, roles)
        tasks = spending.permitted(store, config, tasks, chosen)
        for target in chosen:
            backends.refuse(target, tasks)
        if len(chosen) > 1:
            asked = targets.Asked(new, old, tasks, budget, dollars, repeats or 1)
            ctx.exit(targets.side_by_side(store, config, chosen, asked, ask=not yes, as_json=as_json))
        target, budget = chosen[0], budget or (trial.BUDGET if compared else len(tasks) * (repeats or 1))
        most = counted(budget, "rollout")
        output.warn(f"Budget: at most {most} and ${dollars:.2f}, on {target}. Tasks: {len(tasks)}.")
        spending.check_and_ask(chosen, backends.optimizer(config, target), tasks, ask=not (yes or as_json))
        with spending.resumed(store, "eval", (new, old, tasks, target, budget, repeats)) as (run, earlier):
            meter = Meter(
                store, run, by_hand(config.budget, earlier + budget, dollars, "Raise --dollars to go further.")
            )
            engine = assemble.engine(config, meter, on_stderr(), target)
            if old is None:
                result = evaluate.evaluate(engine, new, tasks, budget, repeats or 1)
            else:
                result = evaluate.compare(engine, old, new, tasks, budget)
            if not any(failure.cause == "usage_limit" for failure in meter.failures):
                runs.finish(store, run)
    folder = report.keep_transcripts(result, run)
    if as_json:
        output.emit(report.as_json(result, meter.spent, folder))
    else:
        output.say("\n".join(report.screen(result, meter.spent, folder, lines.width())))
    if result.error:
        output.warn(f"Error: {' '.join(str(result.error).split())}")
        ctx.exit(1)


def _chosen(tasks: list["Task"], splits: tuple[str, ...], compared: bool) -> list["Task"]:
    from sleepd.optimize import evaluate

    chosen = [task for task in tasks if task.split in splits] if splits else tasks
    if not chosen:
        raise SleepError(f"No task is marked {' or '.join(splits)}", "Set `split` on the tasks, or leave out --split.")
    if compared:
        chosen = chosen if splits else evaluate.held_out(tasks)
        evaluate.check_comparable(chosen)
    if not splits and len(chosen) < len(tasks):
        output.warn(f"Tasks marked train or test are left out: {len(tasks) - len(chosen)}. --split brings them in.")
    return chosen
