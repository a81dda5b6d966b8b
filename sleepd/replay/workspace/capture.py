"""Reading the uncommitted work in a person's checkout: the index, the files and an operation under way."""

import contextlib
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sleepd import git
from sleepd.replay.workspace import state as states
from sleepd.replay.workspace.dependencies import installed
from sleepd.replay.workspace.objects import NO_SETTINGS, Objects
from sleepd.replay.workspace.repo import Repo, locate
from sleepd.replay.workspace.secrets import recipe, secret_name, without_secrets
from sleepd.replay.workspace.state import ABSENT, EXECUTABLE, LINK, PLAIN, SUBMODULE, Entry, State, blob_id

MAX_FILE_BYTES = 5 << 20
MAX_BYTES = 50 << 20
MAX_FILES = 5000
_CIPHER = re.compile(rb"(?i)crypt|sops|secret|vault|agenix|strongbox")
# The settings that decide what counts as a change. None of them names a program.
_SETTINGS = ("autocrlf", "eol", "filemode", "symlinks", "ignorecase", "precomposeunicode", "excludesfile")


class Change(NamedTuple):
    path: bytes
    committed: str = ""  # the blob that it differs from
    entries: tuple[Entry, ...] = ()  # in the index, where that differs
    mode: str = ""  # in the working tree, as git sees it
    intended: bool = False


def uncommitted(
    repo: Repo, base: State, settings: dict[str, str], objects: Objects, known: set[str], barred: Callable[[Path], bool]
) -> State:
    """`base` with the work added. New contents go to `objects`; those in `known` were found clean before."""
    keeper = _Keeper(repo, objects, known)
    listed = _changes(_status(repo, base, settings, objects))
    changes = [change for change in listed if not left_out(repo.top, change.path, barred, new=not change.committed)]
    encrypted = _encrypted(repo, settings, objects, [change.path for change in changes])
    changes = [change for change in changes if change.path not in encrypted]
    keeper.partial = len(changes) > MAX_FILES
    del changes[MAX_FILES:]  # git lists tracked files first
    staged = keeper.staged([entry.oid for change in changes for entry in change.entries if entry.oid not in known])
    index = [kept for change in changes for entry in change.entries if (kept := keeper.entry(entry, change, staged))]
    files = [kept for change in changes if (kept := keeper.file(change))]
    return replace(
        base,
        index=tuple(index),
        files=tuple(files),
        recipes=keeper.recipes,
        intended=tuple(change.path for change in changes if change.intended),
        operation=_operation(repo),
        partial=keeper.partial,
    )


def left_out(top: Path, path: bytes, barred: Callable[[Path], bool], new: bool) -> bool:
    """Whether uncommitted changes to a file are never kept."""
    return secret_name(path) or (new and installed(top, path)) or barred((top / os.fsdecode(path)).parent)


def ignored(repo: Repo | None, objects: Objects, paths: list[str]) -> set[str]:
    """Those of the paths that the checkout's present rules ignore."""
    if repo is None or not paths:
        return set()
    given = b"".join(b"./%b\0" % os.fsencode(path) for path in paths)
    asked = (*_looking(repo, repo.settings(), objects), "check-ignore", "--no-index", "--stdin", "-z")
    found = git.attempt(repo.top, *asked, stdin=given, env=NO_SETTINGS | {"GIT_LITERAL_PATHSPECS": "0"}).stdout
    return {os.fsdecode(path[2:]) for path in found.split(b"\0") if path}


def _encrypted(repo: Repo, settings: dict[str, str], objects: Objects, paths: list[bytes]) -> set[bytes]:
    """The files that a filter such as git-crypt's encrypts on commit. In the checkout they are plain."""
    if not paths or not any(key.startswith("filter.") and _CIPHER.search(os.fsencode(key)) for key in settings):
        return set()
    asked = (*_looking(repo, settings, objects), "check-attr", "--stdin", "-z", "filter")
    fields = git.output(repo.top, *asked, stdin=b"\0".join(paths), env=NO_SETTINGS).split(b"\0")
    return {path for path, name in zip(fields[::3], fields[2::3], strict=False) if _CIPHER.search(name)}


def _status(repo: Repo, base: State, settings: dict[str, str], objects: Objects) -> bytes:
    # On copies, since even reading a split index touches its shared half.
    for source in (repo.private / "index", *repo.private.glob("sharedindex.*")):
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(source, objects.folder)
    if base.commit:
        (objects.folder / "HEAD").write_text(base.commit + "\n")
    asked = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    return git.output(repo.top, *_looking(repo, settings, objects), *asked, env=NO_SETTINGS)


def _looking(repo: Repo, settings: dict[str, str], objects: Objects) -> list[str]:
    """The options with which git looks at the person's files from our git folder, under their ignore rules."""
    with contextlib.suppress(FileNotFoundError):
        shutil.copyfile(repo.common / "info/exclude", objects.folder / "info/exclude")
    options = [f"core.{name}={settings[f'core.{name}']}" for name in _SETTINGS if f"core.{name}" in settings]
    given = (word for option in (*options, "core.untrackedCache=false") for word in ("-c", option))
    return [*given, f"--git-dir={objects.folder}", "--work-tree=."]


def _changes(status: bytes) -> Iterator[Change]:
    for row in status.split(b"\0"):
        if row.startswith(b"? ") and not row.endswith(b"/"):  # with a slash, it is another repository
            yield Change(row[2:])
        elif row.startswith(b"1 "):
            *fields, path = row.split(b" ", 8)
            _, letters, _, head_mode, index_mode, mode, head, staged = map(bytes.decode, fields)
            index = () if letters[0] == "." else (Entry(path, index_mode, staged),)
            yield Change(path, "" if head_mode == ABSENT else head, index, mode, letters == ".A")
        elif row.startswith(b"u "):
            *fields, path = row.split(b" ", 10)
            words = [field.decode() for field in fields]
            sides = (Entry(path, words[2 + stage], words[6 + stage], stage) for stage in (1, 2, 3))
            yield Change(path, words[8], tuple(side for side in sides if side.mode != ABSENT), words[6])


class _Keeper:
    """Stores contents without their secrets, up to the limits."""

    def __init__(self, repo: Repo, objects: Objects, known: set[str]) -> None:
        self.repo, self.objects, self.known = repo, objects, known
        self.room = MAX_BYTES
        self.partial = False
        self.recipes: dict[str, str] = {}

    def staged(self, oids: list[str]) -> dict[str, bytes]:
        sizes = self.objects.lines("cat-file", "--batch-check", given=oids) if oids else []
        rows = (line.split() for line in sizes)
        return self.objects.read([row[0] for row in rows if row[1] == "blob" and self._fits(int(row[2]))])

    def entry(self, entry: Entry, change: Change, staged: dict[str, bytes]) -> Entry | None:
        if entry.mode in (ABSENT, SUBMODULE) or entry.stage or entry.oid in self.known:
            return entry  # the sides of a conflict are committed already
        return replace(entry, oid=self._keep(staged[entry.oid], change)) if entry.oid in staged else None

    def file(self, change: Change) -> Entry | None:
        path = self.repo.top / os.fsdecode(change.path)
        if change.mode == ABSENT:
            return Entry(change.path)
        if change.mode == SUBMODULE:
            inner = locate(path)
            return Entry(change.path, SUBMODULE, inner.resolve("HEAD")) if inner and inner.top == path else None
        try:
            about = path.lstat()
            if stat.S_ISLNK(about.st_mode):
                return Entry(change.path, LINK, self._keep(os.readlink(os.fsencode(path)), change))
            if not stat.S_ISREG(about.st_mode) or not self._fits(about.st_size):
                return None
            mode = change.mode or (EXECUTABLE if about.st_mode & stat.S_IXUSR else PLAIN)
            return Entry(change.path, mode, self._keep(path.read_bytes(), change))
        except OSError:
            self.partial = True  # unreadable, or gone since git listed it
            return None

    def _fits(self, size: int) -> bool:
        if size > min(self.room, MAX_FILE_BYTES):
            self.partial = True
            return False
        self.room -= size
        return True

    def _keep(self, data: bytes, change: Change) -> str:
        oid = blob_id(data, self.objects.algorithm)
        if oid in self.known:
            return oid
        clean = without_secrets(data)
        if clean != data and change.committed:
            committed = self.objects.read([change.committed]).get(change.committed, b"")
            if (faithful := without_secrets(data, committed)) != clean:
                oid = blob_id(faithful, self.objects.algorithm)
                self.recipes[oid] = self.objects.write(recipe(faithful, committed, change.committed))
                return oid
        return self.objects.write(clean)


def _operation(repo: Repo) -> dict[str, bytes]:
    private = repo.private
    inside = (path for name in states.OPERATION_FOLDERS for path in sorted((private / name).glob("*")))
    found = {
        path.relative_to(private).as_posix(): without_secrets(path.read_bytes())
        for path in (*(private / name for name in states.OPERATION_FILES), *inside)
        # A stash is uncommitted work that cannot be redacted.
        if path.is_file() and path.name != "autostash" and path.stat().st_size <= MAX_FILE_BYTES
    }
    if found and git.has_reftable(private):  # each of these comes with a MERGE_MSG or a folder
        marks = ("REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
        found |= {name: f"{oid}\n".encode() for name in marks if (oid := repo.resolve(name))}
    return {} if found.keys() <= {"MERGE_MSG", "REBASE_HEAD"} else found  # git leaves these behind
