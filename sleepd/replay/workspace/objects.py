"""Reading git objects that are not ours, through a git folder that is.

No setting of the person's applies there, so no filter, hook, monitor or lazy fetch of theirs can start. Git is never
asked to write an object here, since it would touch the copy that it found in their repository.
"""

import os
import shutil
import zlib
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from sleepd import git
from sleepd.replay.workspace.state import Entry, blob_id

NO_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}


class Objects:
    def __init__(self, folder: Path, sources: Sequence[Path], algorithm: str, shallow: Iterable[str] = ()) -> None:
        self.folder = folder
        self.algorithm = algorithm
        make_git_folder(folder, algorithm, [source for source in sources if source.is_dir()], shallow)

    def git(self, *args: str | Path, stdin: bytes = b"") -> bytes:
        return git.output(self.folder, "--git-dir=.", *args, stdin=stdin, env=NO_SETTINGS)

    def lines(self, *args: str, given: Iterable[str] = ()) -> list[str]:
        return self.git(*args, stdin=_joined(given)).decode(errors="replace").splitlines()

    def find(self, names: Iterable[str]) -> dict[str, str]:
        """The full id of each name that stands for an object that is here."""
        asked = list(names)
        answers = self.lines("cat-file", "--batch-check=%(objectname)", given=asked) if asked else []
        return {name: answer for name, answer in zip(asked, answers, strict=True) if " " not in answer}

    def read(self, oids: Collection[str]) -> dict[str, bytes]:
        """The contents of those that are here."""
        stream = self.git("cat-file", "--batch", stdin=_joined(oids)) if oids else b""
        found, start = {}, 0
        for oid in oids:
            end = stream.index(b"\n", start) + 1
            size = stream[start:end].split()[-1]
            if size.isdigit():
                found[oid] = stream[end : end + int(size)]
                end += int(size) + 1
            start = end
        return found

    def tree(self, commit: str) -> dict[bytes, Entry]:
        rows = (row.partition(b"\t") for row in self.git("ls-tree", "-rz", commit).split(b"\0")[:-1]) if commit else ()
        return {path: Entry(path, about[:6].decode(), about.rpartition(b" ")[2].decode()) for about, _, path in rows}

    def write(self, data: bytes) -> str:
        oid = blob_id(data, self.algorithm)
        path = self.folder / "objects" / oid[:2] / oid[2:]
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(zlib.compress(b"blob %d\0%b" % (len(data), data), 1))
        return oid

    def reach(self, tips: Iterable[str], had: Iterable[str], *options: str) -> dict[str, bytes]:
        """Each object in the history that `had` does not reach, with its path. A partial clone lacks some blobs."""
        given = _joined([*tips, *(f"^{oid}" for oid in had)])
        listed = self.git("rev-list", "--objects", *(options or ["--missing=allow-any"]), "--stdin", stdin=given)
        return {oid.decode(): path for oid, _, path in (row.partition(b" ") for row in listed.split(b"\n")[:-1])}

    def pack(self, into: Path, wanted: Iterable[str], shallow: Iterable[str] = (), history: bool = True) -> None:
        """Copy objects to one pack in an objects folder."""
        (into / "pack").mkdir(parents=True, exist_ok=True)
        lines = [*(f"--shallow {oid}" for oid in shallow), *wanted]
        # No search for new deltas: those that exist are reused.
        options = ["--quiet", "--non-empty", "--window=1", "--compression=1"]
        options += ["--revs", "--missing=allow-any"] if history else []
        self.git("-c", "core.fsync=none", "pack-objects", *options, self.folder / "new", stdin=_joined(lines))
        for made in sorted(self.folder.glob("new-*"), reverse=True):  # the index last, as git does
            _move(made, into / "pack" / made.name.replace("new", "pack", 1))


def make_git_folder(
    folder: Path, algorithm: str, borrowed: Sequence[Path], shallow: Iterable[str], settings: str = ""
) -> None:
    """What `git init` would make, without a process or a template."""
    for part in ("objects/info", "objects/pack", "refs/heads", "refs/tags", "info"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    version = "0" if algorithm == "sha1" else f"1\n[extensions]\n\tobjectformat = {algorithm}"
    (folder / "config").write_bytes(os.fsencode(f"[core]\n\trepositoryformatversion = {version}\n{settings}"))
    (folder / "HEAD").write_text("ref: refs/heads/main\n")
    (folder / "objects/info/alternates").write_bytes(_joined(map(str, borrowed)))
    if boundary := _joined(sorted(shallow)):
        (folder / "shallow").write_bytes(boundary)


def _joined(lines: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(line) + b"\n" for line in lines)


def _move(source: Path, target: Path) -> None:
    # By way of another name, since the cache and the data may be on different disks.
    os.replace(shutil.move(source, target.with_name("incoming")), target)
