"""Folders whose sessions must not be kept: those that the person excludes, and our own."""

import fnmatch
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from sleepd import paths
from sleepd.config import Config
from sleepd.strings import veiled


def excluded(config: Config, folder: str | Path) -> bool:
    return bool(config.harvest.exclude) and Exclusions(config.harvest.exclude).covers(str(folder))


def is_ours(folder: str | Path) -> bool:
    """Whether a session there is one of the product's own runs."""
    ours = (form for place in (paths.cache_dir(), paths.data_dir()) for form in _forms(str(place)))
    return any(f"{form}/".startswith(f"{place}/") for place in ours for form in _forms(str(folder)))


class Exclusions:
    """An entry is a folder with all below it or, if it is not absolute, a name anywhere in the path."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.patterns = sorted({pattern for entry in entries for pattern in _patterns(entry)})
        # Case is ignored, as macOS and Windows do: to exclude too much is the safer mistake.
        self._match = re.compile("|".join(map(fnmatch.translate, self.patterns)), re.IGNORECASE).match
        self.covers = lru_cache(maxsize=4096)(self._covers)

    def __bool__(self) -> bool:
        return bool(self.patterns)

    @property
    def digests(self) -> str:
        """To tell later what has changed, without storing a name."""
        return " ".join(veiled(pattern)[:16] for pattern in self.patterns)

    def _covers(self, path: str) -> bool:
        if not self.patterns or not path:
            return False
        forms = _forms(path) | _forms(_main_checkout(path))
        return any(self._match(f"{form}/") for form in forms)


def _patterns(entry: str) -> set[str]:
    entry = _plain(os.path.expanduser(os.path.expandvars(entry.strip())))
    entry = re.sub(r"(/\*\*?)+$", "", entry).replace("/**/", "/*")
    forms = _forms(entry) if entry.startswith("/") else {f"*/{entry.removeprefix('**/')}"}
    # Brackets are as likely to be part of a name as a glob.
    return {f"{each.rstrip('/')}/*" for form in forms for each in (form, form.replace("[", "[[]"))}


def _forms(path: str) -> set[str]:
    """As written, and with links followed."""
    if not path:
        return set()
    plain = _plain(path)
    try:
        return {plain, _plain(os.path.realpath(plain))} if plain.startswith("/") else {f"/{plain}"}
    except ValueError:  # a NUL in a damaged log
        return {plain}


def _plain(path: str) -> str:
    """One spelling for a path, with Windows drives as WSL mounts them."""
    if not path.isascii():
        import unicodedata

        path = unicodedata.normalize("NFC", path)
    if drive := re.match(r"/?([A-Za-z]):[\\/]", path):
        path = f"/mnt/{drive[1].lower()}/{path[drive.end() :]}"
    return os.path.normpath(path.replace("\\", "/"))


def _main_checkout(path: str) -> str:
    """A worktree belongs to its project, wherever it lies."""
    while path.startswith("/") and path.strip("/") and len(path) < 4096:
        marker = f"{path}/.git"
        if os.path.isfile(marker):
            try:
                target = Path(marker).read_text(encoding="utf-8", errors="replace").removeprefix("gitdir:").strip()
            except OSError:
                return ""
            return os.path.join(path, target).partition("/.git/")[0]
        path = os.path.dirname(path)
    return ""
