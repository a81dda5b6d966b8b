"""`prune`: find by experiment the rules that harm, and those that no longer matter."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sleepd.cli import options, output
from sleepd.errors import SleepError

if TYPE_CHECKING:
    from sleepd.config import Config
    from sleepd.records.call import Backend
    from sleepd.records.skill import Skill
    from sleepd.records.task import Task
    from sleepd.store import Store

GO_ON = "Repeat the command to go on, with more --budget or --dollars if need be."


@click.command("prune")
@click.argument("skill")
@click.option(
    "--tasks", "task_file", type=click.Path(path_type=Path), help="JSON Lines or CSV.  [default: mined tasks]"
)
@click.option("--apply", is_flag=True, help="Remove the rules, with a commit that `revert` undoes.")
@click.option("--budget", type=click.IntRange(1), help="The most rollouts.  [default: 40, 16 a task and 8 a rule]")
@options.dollars
@options.yes
@output.json_option(removed=[], skill=None)
@click.pass_context
def command(
    ctx: click.Context,
    skill: str,
    task_file: Path | None,
    apply: bool,
    budget: int | None,
    dollars: float,
    yes: bool,
    as_json: bool,
) -> None:
    """Find the rules of SKILL that harm or are needless, and show the skill without them.

    SKILL is a skill's name, its folder or its SKILL.md. Every task not marked `test` is used. No file is changed
    without --apply.
    """
    from sleepd import assemble, backends
    from sleepd.budget import by_hand
    from sleepd.cli import spending
    from sleepd.cli.progress import on_stderr
    from sleepd.config import file
    from sleepd.meter import Meter
    from sleepd.optimize.prune import landing, search, units
    from sleepd.records.call import Halted
    from sleepd.report import lines
    from sleepd.report import pruning as report
    from sleepd.skills import find, removal
    from sleepd.store import Store, prunings, runs

    config, whole = file.load(), find.resolve(skill)
    if as_json:
        ctx.meta[output.JSON_ON_ERROR] = {"removed": [], "skill": whole.text}
    if apply:
        _check_ours_to_change(whole)
    with Store() as store:
        tasks, target, judge = _from_file(store, config, task_file) if task_file else _mined(store, config, whole)
        backends.refuse(target, tasks)
        lessons = {rule: change.lesson.id for rule, change in removal.added(store, whole).items()}
        rules = units.removable(whole, lessons)
        budget = budget or search.budget(len(rules), len(tasks))
        output.warn(
            f"Budget: at most {budget} rollouts and ${dollars:.2f}, on {target}. "
            f"Rules: {len(rules)}. Tasks: {len(tasks)}."
        )
        spending.check_and_ask([target], judge, tasks, ask=not (yes or as_json))
        reopen = prunings.reopen if apply else None
        with spending.resumed(store, "prune", (whole, tasks, target), reopen) as (run, earlier):
            meter = Meter(store, run, by_hand(config.budget, earlier + budget, dollars, GO_ON))
            engine = assemble.engine(config, meter, on_stderr(), target, judge)
            pruned = search.prune(engine, whole, tasks, rules, lessons)
            if not pruned.stopped:
                runs.finish(store, run)
        error = " ".join(str(pruned.stopped).split()) if isinstance(pruned.stopped, Halted) else None
        applied = landing.apply(store, config, pruned) if apply and pruned.removed and not error else None
        unscored = prunings.unscored(store, run)
    if as_json:
        output.emit(report.as_json(pruned, meter.spent, unscored, applied) | ({"error": error} if error else {}))
    else:
        output.say("\n".join(report.screen(pruned, meter.spent, unscored, applied, lines.width())))
    if pruned.stopped:
        output.warn(f"Error: {error}" if error else str(pruned.stopped))
    ctx.exit(1 if error else 0)


def _check_ours_to_change(skill: "Skill") -> None:
    from sleepd.skills.owner import owner

    if owner(skill):
        raise SleepError(
            f"{skill.name} belongs to an installer, whose next update would bring the rules back",
            "Copy it to a folder of your own and prune that, or leave out --apply.",
        )


def _from_file(store: "Store", config: "Config", path: Path) -> tuple[list["Task"], "Backend", "Backend"]:
    from sleepd import backends, taskfile
    from sleepd.cli import spending

    tasks = [task for task in taskfile.read(path) if task.split != "test"]
    if not tasks:
        raise SleepError("Every task is marked test, and those are sealed", "Add tasks, or take `split` off some.")
    target = backends.target(store, config)
    return spending.permitted(store, config, tasks, [target]), target, backends.optimizer(config, target)


def _mined(store: "Store", config: "Config", skill: "Skill") -> tuple[list["Task"], "Backend", "Backend"]:
    """From the lane that has the most, so that session text goes only where a night would send it."""
    from sleepd import lanes, room

    found = [(room.mined_tasks(store, config, lane, skill), lane) for lane in lanes.routes(store, config).lanes]
    if not any(tasks for tasks, _ in found):
        raise SleepError(f"No task for {skill.name} has been mined from your sessions", "Give a file with --tasks.")
    tasks, lane = max(found, key=lambda pair: len(pair[0]))
    output.warn(str(lane))
    return tasks, lane.target, lane.optimizer
