"""A night that outlives the agent which asked for it."""

import os
import time
from pathlib import Path

from sleepd import lock, paths, proc
from sleepd.service import environment

STARTING_SECONDS = 10  # in which a night that was started here takes its lock
# The shell exits at once, so the night is no descendant of the agent, and it ignores the terminal's closing.
_DETACHED = 'trap "" HUP; nice "$@" &'
# What an agent sets for its own children. Copilot's git settings would apply to our repositories.
_OF_THE_AGENT = (
    *("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "PLUGIN_", "CLAUDE_PLUGIN_", "COPILOT_PLUGIN_"),
    *("CLAUDE_PROJECT_DIR", "CLAUDE_CODE_MESSAGING_", "CLAUDE_CODE_CHILD_", "CLAUDE_CODE_LAUNCHED_"),
    *("COPILOT_AGENT_SESSION_ID", "COPILOT_CLI_"),
)


def log_file() -> Path:
    return paths.log_dir() / "asked-night.log"


def under_way() -> str | None:
    """Who runs a night. One that was only just started has yet to take the lock, or to write anything."""
    if holder := lock.holder():
        return holder
    log = log_file().stat() if log_file().exists() else None
    return "it is starting" if log and not log.st_size and 0 <= time.time() - log.st_mtime < STARTING_SECONDS else None


def start() -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith(_OF_THE_AGENT)}
    env |= environment.keys()
    paths.private(paths.log_dir())
    argv = ["/bin/sh", "-c", _DETACHED, "sh", *environment.command("run", "--now")]
    log_file().write_bytes(b"")
    with log_file().open("ab") as log:  # an exclusion may empty it meanwhile
        proc.start(argv, stdout=log, stderr=log.fileno(), cwd=Path.home(), env=env).wait()
