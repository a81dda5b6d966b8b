"""Our copy of the objects that snapshots need: one folder of packs for each repository.

It holds uncommitted work, and the history that the person's own rebases can take away. Their repository supplies the
rest, and every committed object that holds a secret or lies in an excluded folder.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from sleepd import lock, paths
from sleepd.git import GitFailed
from sleepd.replay.workspace.capture import MAX_BYTES, MAX_FILE_BYTES
from sleepd.replay.workspace.folders import Scratch
from sleepd.replay.workspace.objects import Objects
from sleepd.replay.workspace.repo import TRUNK_NAMES, Repo
from sleepd.replay.workspace.secrets import secret_name, without_secrets
from sleepd.replay.workspace.state import State
from sleepd.strings import veiled

MAX_PACKS = 50
Barred = Callable[[str], bool]  # of a path, from the top level


def root() -> Path:
    return paths.data_dir() / "snapshots"


def folder(common: Path | str) -> Path:
    return root() / veiled(str(common))[:16]


def locked(shared: bool = False) -> AbstractContextManager[bool]:
    """The daemon, a hook and the night may all be here at once."""
    return lock.held(paths.private(paths.data_dir()) / "snapshots.lock", shared)


def keep(repo: Repo, objects: Objects, state: State, previous: State | None, barred: Barred) -> None:
    """Copy what `state` needs, and the snapshot before it did not."""
    had, lasted = (previous.tips() | previous.blobs(), lasting(previous)) if previous else (set(), set())
    (paths.private(root()) / folder(repo.common).name).mkdir(exist_ok=True)
    lasts, wanted = lasting(state), state.kept() - (previous.kept() if previous else set())
    committed = state.tips() | {entry.oid for entry in state.index if entry.stage}
    history = _beyond(objects, committed - had - lasts, had | lasts)
    with suppress(GitFailed):  # what an amended trunk or a deleted branch has let go, before `git gc` takes it
        history |= _beyond(objects, lasted - lasts, lasts)
    if wanted := wanted.union(_without_secrets(objects, _allowed(history, barred))):
        objects.pack(folder(repo.common), objects.find(wanted), history=False)


def crowded(common: Path | str) -> bool:
    return len(list(folder(common).glob("pack/*.pack"))) > MAX_PACKS


def compact(common: Path | str, states: Iterable[State], barred: Barred) -> None:
    """Make one pack of what these snapshots need, and drop the rest. The newest comes last."""
    tips: set[str] = set()
    wanted: set[str] = set()
    shallow: set[str] = set()
    state = State()
    for state in states:
        tips |= state.tips()
        wanted |= state.blobs() | state.kept()
        shallow.update(state.shallow)
    mine = folder(common)
    with Scratch("seeds") as scratch:
        both = Objects(scratch.path / "both", [mine, Path(common) / "objects"], state.algorithm, shallow)
        wanted.update(_allowed(_beyond(both, tips, lasting(state)), barred))
        ours = Objects(scratch.path / "ours", [mine], state.algorithm)
        ours.pack(mine / "next", ours.find(wanted), history=False)
    fresh = {made.replace(mine / "pack" / made.name) for made in sorted(mine.glob("next/pack/*"), reverse=True)}
    for old in set(mine.glob("pack/*")) - fresh:
        old.unlink()


def size(where: Path) -> int:
    return sum(path.stat().st_size for path in where.rglob("*.pack"))


def _beyond(objects: Objects, tips: set[str], had: set[str]) -> dict[str, bytes]:
    here = objects.find(tips | had).keys() if tips else set[str]()
    return objects.reach(tips & here, had & here) if tips & here else {}


def _allowed(history: dict[str, bytes], barred: Barred) -> list[str]:
    return [oid for oid, path in history.items() if not (secret_name(path) or barred(os.fsdecode(path)))]


def _without_secrets(objects: Objects, oids: list[str]) -> Iterator[str]:
    """Files past the limits are not searched, and so not copied. A tree holds only names."""
    room, searched = MAX_BYTES, []
    for oid, sort, length in map(str.split, objects.lines("cat-file", "--batch-check", given=oids) if oids else ()):
        if sort == "tree":
            yield oid
        elif sort != "blob" or int(length) <= min(room, MAX_FILE_BYTES):
            room -= int(length)
            searched.append(oid)
    yield from (oid for oid, data in objects.read(searched).items() if without_secrets(data) == data)


def lasting(state: State) -> set[str]:
    """The trunk, tags and other people's branches. With no trunk, the history behind HEAD."""
    own = {name.removeprefix("refs/heads/") for name in state.refs if name.startswith("refs/heads/")}
    remote = (name for name in state.refs if name.startswith("refs/remotes/") and name.split("/", 3)[-1] not in own)
    trunks = [state.trunk, *(f"refs/heads/{name}" for name in TRUNK_NAMES)]
    trunk = next((state.refs[name] for name in trunks if name in state.refs), state.commit)
    tags = (name for name in state.refs if name.startswith("refs/tags/"))
    return {trunk, *(state.refs[name] for name in (*remote, *tags))} - {""}
