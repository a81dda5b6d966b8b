"""`sessions`: list what was read, or show one session."""

import os
import re
import shutil
import textwrap
import time
from datetime import datetime, timedelta
from typing import get_args

import click
from msgspec.structs import asdict

from sleepd.cli import output
from sleepd.cli.harvest import refresh
from sleepd.config.file import load
from sleepd.harvest import listing
from sleepd.records.session import Session, Source, ToolCall, Turn
from sleepd.store import Store
from sleepd.store.sessions import Listed
from sleepd.strings import cut, day

SHOWN = 40
VIA = {"queued": "while it worked", "rejection": "refusing a call", "answer": "answering its question"}


def _moment(_: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """A day given to --until includes all of that day."""
    if text is None:
        return None
    text = text.strip().lower()
    if ago := re.fullmatch(r"(\d{1,5}) ?([hdw])", text):
        return time.time() - int(ago[1]) * {"h": 3600, "d": 86400, "w": 604800}[ago[2]]
    if text in ("today", "yesterday"):
        text = (datetime.now() - timedelta(days=text == "yesterday")).date().isoformat()
    try:
        whole_day = option.name == "until" and len(text) <= 10
        return (datetime.fromisoformat(text.upper()) + timedelta(days=whole_day)).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter("give a date such as 2027-01-31, an age such as 7d, today or yesterday") from None


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--source", multiple=True, type=click.Choice(get_args(Source), False), help="Only this agent's.")
@click.option("--project", default="", metavar="FOLDER", help="Only those in this folder, or in one of this name.")
@click.option("--since", callback=_moment, metavar="DATE", help="From this date, or this long ago (7d).")
@click.option("--until", callback=_moment, metavar="DATE", help="Up to and including this date.")
@click.option("--all", "everything", is_flag=True, help=f"List more than the last {SHOWN}; show tool output.")
@output.json_option()
def command(
    name: str | None,
    source: tuple[str, ...],
    project: str,
    since: float | None,
    until: float | None,
    everything: bool,
    as_json: bool,
) -> None:
    """List the sessions that were read, or show the one whose id starts with ID. New logs are read first."""
    config = load()
    with Store() as store:
        warnings = refresh(store, config).warnings
        found = listing.matching(store, source, project, since or 0, float("inf") if until is None else until)
        chosen = listing.one(store, name, found) if name else None
    if as_json:
        output.emit(asdict(chosen[0]) | {"turns": chosen[1].turns} if chosen else found)
    elif chosen:
        _show(chosen[1], everything)
    else:
        _table(found, everything, filtered=bool(source or project or since or until))
        for warning in warnings:
            output.warn(warning)


def _table(found: list[Listed], everything: bool, filtered: bool) -> None:
    if not found:
        output.say(
            "No session matches." if filtered else "No sessions were found. If logs are elsewhere, set harvest.roots."
        )
        return
    shown = found if everything else found[:SHOWN]
    # Codex's ids begin with the time, so eight characters may not tell them apart.
    size = next((n for n in (8, 13, 18) if len({each.id[:n] for each in found}) == len(found)), 36)
    output.say(f"{'ID':{size}}  {'LAST TURN':16}  {'SOURCE':7}  {'PROJECT':16}  TURNS  CALLS  FIRST REQUEST", bold=True)
    room = max(shutil.get_terminal_size((120, 24)).columns - size - 62, 20)
    for each in shown:
        first = ("[headless] " if each.headless else "") + next(iter(each.human_turns), "")
        output.say(
            f"{cut(each.id[:size], size):{size}}  {_when(each.ended):16}  {each.source:7}"
            f"  {cut(os.path.basename(each.cwd), 16):16}  {len(each.human_turns):5}  {each.tool_calls:5}"
            f"  {cut(first, room)}"
        )
    if len(shown) < len(found):
        output.say(f"{len(found) - len(shown):,} earlier sessions are not shown; add --all.")


def _show(session: Session, everything: bool) -> None:
    output.say(f"{session.source} session {session.id}{' (headless)' if session.headless else ''}", bold=True)
    output.say(f"Folder: {session.cwd or 'unknown'}\nLog: {session.path}")
    for turn in session.turns:
        _show_turn(turn, everything)


def _show_turn(turn: Turn, everything: bool) -> None:
    facts = (_when(turn.at), VIA.get(turn.via), turn.branch, turn.model, *(f"skill {name}" for name in turn.skills))
    output.say("\n" + ", ".join(filter(None, facts)), "cyan")
    if turn.text:
        output.say(textwrap.indent(turn.text, "> ", lambda _: True), bold=True)
    for call in turn.calls:
        output.say(f"  {_describe(call)}", "red" if call.failed else None)
        if everything and call.output:
            output.say(textwrap.indent(call.output.rstrip(), "    | ", lambda _: True))
    if turn.answer:
        output.say(textwrap.indent(turn.answer, "  "))
    if turn.interrupted:
        output.say("  (interrupted)", "yellow")


def _describe(call: ToolCall) -> str:
    what = f"$ {call.command}" if call.kind == "command" else f"- {call.tool} {call.path}"
    failure = "refused" if call.rejected else f"exit {call.exit_code}" if call.exit_code else "failed"
    notes = ["subagent"] * call.subagent + ["in an excluded folder"] * call.excluded + [failure] * call.failed
    return cut(what, 100) + (f"  ({', '.join(notes)})" if notes else "")


def _when(at: float) -> str:
    return day(at, "%Y-%m-%d %H:%M")
