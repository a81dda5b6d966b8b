"""`harvest`: read new logs."""

import click

from sleepd.cli import output
from sleepd.cli.progress import on_stderr
from sleepd.config import Config
from sleepd.config.file import load
from sleepd.harvest.scan import harvest
from sleepd.records.night import Harvested
from sleepd.store import Store
from sleepd.strings import counted


@click.command()
@output.json_option()
def command(as_json: bool) -> None:
    """Read new session logs. No model is called."""
    config = load()
    with Store() as store:
        read = refresh(store, config)
    if as_json:
        output.emit(read)
        return
    if not read.logs:
        output.say("No logs of Claude Code, Codex or Copilot were found. If they are elsewhere, set harvest.roots.")
    elif not read.sessions:
        output.say(f"Nothing new in {counted(read.logs, 'log')}.")
    else:
        turns, sessions = counted(read.turns, "new turn"), counted(read.sessions, "session")
        output.say(f"Read {turns} in {sessions}, from {counted(read.logs, 'log')}.")
    if config.harvest.exclude:
        output.say(f"harvest.exclude keeps out {counted(read.excluded_logs, 'log')}.")
    if read.removed:
        output.say(f"Deleted {counted(read.removed, 'stored session')}, excluded or past harvest.keep_days.")
    for warning in read.warnings:
        output.warn(warning)


def refresh(store: Store, config: Config) -> Harvested:
    if config.harvest.exclude:  # snapshots of an excluded folder must go too
        from sleepd.replay import snapshot

        snapshot.expire(store, config)
    return harvest(store, config, on_stderr())
