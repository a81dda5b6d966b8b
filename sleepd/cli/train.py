"""`train`: the full loop on a task file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sleepd.cli import options, output
from sleepd.errors import SleepError
from sleepd.records.training import Settings, Training

if TYPE_CHECKING:
    from sleepd.meter import Caps
    from sleepd.optimize.splits import Splits

DEFAULTS = Settings()
GO_ON = "Raise --budget or --dollars, and the same command will resume."


def _setting(name: str, text: str, kind: Any) -> Callable[[output.Verb], output.Verb]:
    default = getattr(DEFAULTS, name.replace("-", "_"))
    short = ["--lr"] if name == "learning-rate" else []
    return click.option(f"--{name}", *short, type=kind, default=default, show_default=True, help=text)


@click.command("train", context_settings={"show_default": True})
@click.argument("skill")
@click.option("--tasks", "task_file", required=True, type=click.Path(path_type=Path), help="JSON Lines or CSV.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=".", help="Where to write.")
@click.option("--budget", type=click.IntRange(1), default=300, help="The most rollouts, the sealed test included.")
@click.option("--calls", type=click.IntRange(1), default=100, help="The most optimizer calls.")
@options.dollars
@_setting("epochs", "Passes over the training tasks.", click.IntRange(1))
@_setting("batch-size", "Tasks in a step.", click.IntRange(1))
@_setting("minibatch-size", "Attempts in one reflection.", click.IntRange(1))
@_setting("learning-rate", "The most edits in the first step.", click.IntRange(1))
@_setting("final-learning-rate", "The most edits in the last step.", click.IntRange(1))
@_setting("schedule", "How the learning rate falls.", click.Choice(["constant", "linear", "cosine"]))
@_setting("gate", "strict is the paper's rule: any gain wins, luck too.", click.Choice(["sequential", "strict"]))
@_setting("recall", "Similar past tasks that join a step.", click.IntRange(0))
@_setting("dreams", "Failed tasks that a step tries twice more.", click.IntRange(0))
@_setting("variants", "Failed tasks that a step also tries in other words.", click.IntRange(0))
@_setting("seed", "Of the splits and the order of tasks.", click.INT)
@click.option("--restart", is_flag=True, help="Start again, and do not resume an interrupted run.")
@options.yes
@output.json_option()
def command(
    skill: str,
    task_file: Path,
    out: Path,
    budget: int,
    calls: int,
    dollars: float,
    restart: bool,
    yes: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Train SKILL on a task file, and write best_skill.md. SKILL itself is never changed.

    SKILL is a skill's name, its folder or its SKILL.md. The same command resumes an interrupted run.
    """
    from sleepd import assemble, backends, lanes, taskfile
    from sleepd.budget import by_hand
    from sleepd.cli import spending
    from sleepd.cli.progress import on_stderr
    from sleepd.config import file
    from sleepd.meter import Meter
    from sleepd.optimize import gate, train
    from sleepd.optimize.splits import divide
    from sleepd.report import training as report
    from sleepd.skills import find
    from sleepd.store import Store, runs

    config, settings, progress = file.load(), Settings(**chosen), on_stderr()
    start, tasks = find.resolve(skill), taskfile.read(task_file)
    report.check_folder(out, start)
    caps = by_hand(config.budget, budget, dollars, GO_ON, calls)

    def save(training: Training) -> None:
        if moved := report.write(out, training):
            progress.note(f"An earlier result is now {moved}.")

    def watch(training: Training) -> None:
        for line in report.step_lines(training.steps[-1]):
            progress.note(line)
        save(training)

    with Store() as store:
        target = backends.target(store, config)
        optimizer = backends.optimizer(config, target)
        tasks = lanes.permitted(store, config, tasks, (target, optimizer), output.warn)
        splits = divide(tasks, settings.seed, gate.MIN_SPREAD if settings.gate == "sequential" else 1)
        backends.refuse(target, tasks)
        key = train.key(start, splits, settings, (target, optimizer))
        with spending.alone("train", key[:16]) as ours:
            if not ours:
                raise SleepError("This training is already running", "Wait for it, or change --seed.")
            if restart:
                runs.finish(store, runs.begin(store, "train", key))
            meter = Meter(store, runs.begin(store, "train", key), caps)
            engine = assemble.engine(config, meter, progress, target, optimizer)
            training = train.opened(engine, start, splits, settings)
            _announce(training, splits, caps, meter.spent.rollouts)
            spending.check_and_ask([target], optimizer, tasks, ask=not (yes or as_json), edits=True)
            training = train.train(engine, splits, training, watch)
    save(training)
    if as_json:
        output.emit(report.as_json(training, out))
    else:
        output.say("\n".join(report.summary(training, out)))


def _announce(training: Training, splits: "Splits", caps: "Caps", spent: int) -> None:
    from sleepd.optimize.splits import leaked
    from sleepd.optimize.train import sealed_tasks

    sealed = len(sealed_tasks(splits, training.budget))
    sample = f" It has room for {sealed} of the test tasks." if sealed < len(splits.test) else ""
    output.warn(
        f"Budget: at most {training.budget} rollouts, {caps.optimizer_calls:g} optimizer calls and ${caps.dollars:.2f}."
        f" The sealed test takes {2 * sealed} of the rollouts.{sample}"
    )
    sizes = ", ".join(f"{size} {name}" for name, size in training.splits.items())
    output.warn(f"Training {training.start.name} on {training.target}, edited by {training.optimizer}. Tasks: {sizes}.")
    if repeats := leaked(splits):
        output.warn(
            f"{len(repeats)} held-out tasks, such as {repeats[0].id}, are also in train, so scores will flatter."
        )
    if spent:
        output.warn(f"Resuming after {len(training.steps)} steps and {spent} rollouts.")
