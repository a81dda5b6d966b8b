"""`remember`: state a standing rule, see those that wait, or take one back."""

from pathlib import Path

import click

from sleepd.cli import output
from sleepd.config import file
from sleepd.harvest.exclude import excluded
from sleepd.mine.remember import forget, remember
from sleepd.report import lines, review_text
from sleepd.store import Store, reading


@click.command("remember", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("rule", nargs=-1)
@click.option("--forget", "number", type=int, metavar="NUMBER", help="Take back one that no night has read yet.")
@output.json_option(notes=[])
def command(rule: tuple[str, ...], number: int | None, as_json: bool) -> None:
    """State a standing rule for the next night to work on. With no RULE, list those that wait."""
    if rule and number is not None:
        raise click.UsageError("Give a RULE or --forget, not both.")
    with Store() as store:
        if rule:
            here = "" if excluded(file.load(), Path.cwd()) else Path.cwd()
            notes, title = [remember(store, " ".join(rule), here)], "The next night will take it up."
        elif number is not None:
            notes, title = [forget(store, number)], "Forgotten."
        else:
            notes = reading.notes(store)
            title = "Waiting for the next night:" if notes else "No rule waits for the next night."
    if as_json:
        return output.emit({"notes": [note._asdict() for note in notes]})
    return output.say(
        "\n".join([title, *(line.text for note in notes for line in review_text.note(note, lines.width()))])
    )
