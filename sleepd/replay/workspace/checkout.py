"""Laying out a seed as a repository with local remotes. All of this happens before any agent runs there."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from sleepd import git
from sleepd.replay.workspace.objects import NO_SETTINGS, make_git_folder
from sleepd.replay.workspace.seed import Seed
from sleepd.replay.workspace.state import ABSENT, EXECUTABLE, LINK, SUBMODULE, Entry, State

NAME, EMAIL = "Developer", "developer@example.com"
# Where agents look for skills and settings. What is put there for a rollout must not look like work to commit.
UNLISTED = (
    *(f"{agent}/skills/" for agent in (".claude", ".agents", ".codex", ".github")),
    ".claude/settings.local.json",
)
_SETTINGS = f"""\
[core]
\tbare = false
\tlogallrefupdates = true
\teditor = true
[user]
\tname = {NAME}
\temail = {EMAIL}
[commit]
\tgpgsign = false
[tag]
\tgpgsign = false
[gc]
\tauto = 0
[maintenance]
\tauto = false
"""


def lay_out(seed: Seed, tree: Path, remotes: Path | None, unlisted: Iterable[str | Path] = ()) -> None:
    """`unlisted` are paths that `git status` is not to show."""
    state = seed.state
    names = _remote_names(state) if remotes else []
    settings = _SETTINGS + f"[core]\n\tautocrlf = {_quoted(state.autocrlf)}\n"
    if remotes:
        settings += "".join(_remote(seed, name, remotes / f"{name}.git") for name in names) + _tracking(state, names)
    folder = tree / ".git"
    make_git_folder(folder, state.algorithm, [seed.objects], seed.shallow, settings)
    _write_refs(folder, state.refs, f"ref: refs/heads/{state.branch}" if state.branch else state.commit)
    if state.trunk in state.refs:
        _write(folder / "refs/remotes" / state.trunk.split("/")[2] / "HEAD", f"ref: {state.trunk}\n".encode())
    ours = [f"**/{name}" for name in UNLISTED if not any(name.encode() in entry.path for entry in state.files)]
    ours += ["/" + re.sub(r"([*?\[\\])", r"\\\1", str(path)) for path in unlisted]
    _write(folder / "info/exclude", os.fsencode("".join(f"{pattern}\n" for pattern in ours)))
    if state.commit:
        _git(tree, "-c", "checkout.workers=0", "read-tree", "--reset", "-u", state.commit)
    if state.redo:
        git.attempt(tree, *state.redo, env=NO_SETTINGS)  # it stops at the conflict
    _lay_files(tree, state.files, seed.contents)
    _lay_index(tree, state)
    _hide(tree, state.hidden)
    for name, data in state.operation.items():
        _write(folder / name, data)
    for path, inner in seed.submodules.items():
        if (place := inside(tree, path)) and not place.is_symlink():
            lay_out(inner, place, None)
    if seed.submodules:
        with (folder / "config").open("a") as config:
            config.write("[submodule]\n\tactive = .\n")


def add_ignored(tree: Path, files: Mapping[str, bytes]) -> None:
    for path, data in files.items():
        if (place := inside(tree, path)) and not os.path.lexists(place):
            _write(place, data)


def inside(tree: Path, path: str) -> Path | None:
    """Where a relative path is, unless it leads through a link or a file, out of the tree or into .git."""
    place = tree / path
    parts = [part.lower() for part in Path(path).parts]
    safe = parts and not {"..", ".git", "/"}.intersection(parts) and os.path.realpath(place.parent) == str(place.parent)
    return place if safe and not any(map(os.path.isfile, place.parents[: len(parts)])) else None


def _lay_files(tree: Path, files: Iterable[Entry], contents: Mapping[str, bytes]) -> None:
    # Deletions first: a folder may have become a file, or the reverse.
    for entry in sorted(files, key=lambda entry: entry.mode != ABSENT):
        place = inside(tree, os.fsdecode(entry.path))
        if place is None or entry.mode == SUBMODULE:
            continue
        if place.is_dir() and not place.is_symlink():
            shutil.rmtree(place)
        elif os.path.lexists(place):
            place.unlink()
        if entry.mode == ABSENT:
            while (place := place.parent) != tree and place.is_dir() and not any(place.iterdir()):
                place.rmdir()
        elif entry.mode == LINK:
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(os.fsdecode(contents[entry.oid]))
        else:
            _write(place, contents[entry.oid])
            place.chmod(0o755 if entry.mode == EXECUTABLE else 0o644)


def _lay_index(tree: Path, state: State) -> None:
    if state.index:
        nothing = "0" * (40 if state.algorithm == "sha1" else 64)
        rows = [b"0 %b\t%b\0" % (nothing.encode(), entry.path) for entry in state.index]
        kept = (entry for entry in state.index if entry.mode != ABSENT)
        rows += [f"{entry.mode} {entry.oid} {entry.stage}\t".encode() + entry.path + b"\0" for entry in kept]
        _git(tree, "update-index", "-z", "--index-info", stdin=b"".join(rows))
        _git(tree, "update-index", "-q", "--unmerged", "--refresh")
    if intended := set(state.intended) & {entry.path for entry in state.files if entry.mode != ABSENT}:
        _git(tree, "add", "-Nf", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=b"\0".join(intended))


def _hide(tree: Path, paths: tuple[bytes, ...]) -> None:
    """As a sparse checkout does, so that git does not take them for deleted."""
    if paths:
        rows = git.output(tree, "ls-files", "-sz", env=NO_SETTINGS).split(b"\0")
        merged = {path for about, _, path in (row.partition(b"\t") for row in rows) if about.endswith(b" 0")}
        _git(tree, "update-index", "--skip-worktree", "-z", "--stdin", stdin=b"\0".join(merged.intersection(paths)))
        _lay_files(tree, map(Entry, paths), {})


def _remote_names(state: State) -> list[str]:
    return sorted({"origin"} | {name.split("/")[2] for name in state.refs if name.startswith("refs/remotes/")})


def _remote(seed: Seed, name: str, folder: Path) -> str:
    """Make a bare repository with what that remote held, and give the settings that point to it."""
    state, prefix = seed.state, f"refs/remotes/{name}/"
    held = state.refs | state.unfetched
    refs = {f"refs/heads/{ref.removeprefix(prefix)}": oid for ref, oid in held.items() if ref.startswith(prefix)}
    default = state.trunk.split("/", 3)[-1] or state.branch or "main"
    settings = "[core]\n\tbare = true\n\tlogallrefupdates = true\n[receive]\n\tautogc = false\n"
    make_git_folder(folder, state.algorithm, [seed.objects], seed.shallow, settings)
    _write_refs(folder, refs, f"ref: refs/heads/{default}")
    return (
        f"[remote {_quoted(name)}]\n\turl = {_quoted(str(folder))}\n\tfetch = {_quoted(f'+refs/heads/*:{prefix}*')}\n"
    )


def _tracking(state: State, remotes: list[str]) -> str:
    return "".join(
        f"[branch {_quoted(branch)}]\n\tremote = {_quoted(remote)}\n\tmerge = {_quoted(merge)}\n"
        for branch, (remote, merge) in state.upstreams.items()
        if remote in remotes and f"refs/remotes/{remote}/{merge.removeprefix('refs/heads/')}" in state.refs
    )


def _write_refs(folder: Path, refs: Mapping[str, str], head: str) -> None:
    _write(folder / "packed-refs", "".join(f"{oid} {name}\n" for name, oid in sorted(refs.items())).encode())
    _write(folder / "HEAD", f"{head}\n".encode())


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _git(tree: Path, *args: str, stdin: bytes = b"") -> None:
    git.output(tree, *args, stdin=stdin, env=NO_SETTINGS)
