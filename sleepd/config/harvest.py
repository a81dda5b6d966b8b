"""[harvest]: which logs are read, and how long they are kept."""

import os
import re

from sleepd.config.section import Positive, Section

# The service has none of the shell's variables but HOME, so there an entry with another would match nothing.
_VARIABLE = re.compile(r"\$(?!HOME\b|\{HOME\})(?:\{\w+\}|[A-Za-z_]\w*(?=[/\n]|\Z))")


class Harvest(Section, frozen=True):
    exclude: tuple[str, ...] = ()  # folders, project names or globs whose sessions are neither stored nor sent
    roots: tuple[str, ...] = ()  # more places with logs: a home, an agent's folder, or a folder of logs
    keep_days: Positive = 365  # a session is forgotten this long after its last turn was harvested
    mine_headless: bool = False  # learn from sessions that a program started, too

    def __post_init__(self) -> None:
        if not all(entry.strip() for entry in self.exclude):
            raise ValueError("`harvest.exclude` has an empty entry")
        for entry in (entry.strip() for entry in self.exclude):
            if entry.rstrip("/") == "." or entry.partition("/")[0] == "..":
                raise ValueError(f"`harvest.exclude` cannot tell where {entry!r} is; give the folder's whole path")
            if os.path.expanduser(entry).startswith("~") and "/" in entry:
                raise ValueError(f"`harvest.exclude` has {entry!r}, but there is no such user; did you mean ~/?")
        for name, entries in (("exclude", self.exclude), ("roots", self.roots)):
            if variable := _VARIABLE.search("\n".join(entries)):
                raise ValueError(f"`harvest.{name}` has {variable[0]}, which the service would not know; write it out")
        for root in self.roots:
            if not root.strip().startswith(("/", "~", "$")):
                raise ValueError(f"`harvest.roots` needs paths that start with / or ~, not {root!r}")
