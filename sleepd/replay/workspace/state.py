"""A repository at one moment, as a commit and the differences from it."""

import hashlib
import re

from msgspec import Struct

ABSENT, PLAIN, EXECUTABLE, LINK, SUBMODULE = "000000", "100644", "100755", "120000", "160000"
# The files in which git keeps a merge, rebase, cherry-pick or revert that is under way.
OPERATION_FILES = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
OPERATION_FOLDERS = ("rebase-merge", "rebase-apply", "sequencer")
_OID = re.compile(rb"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b")


class Entry(Struct, frozen=True, array_like=True):
    path: bytes  # from the top level; a file's name need not be text
    mode: str = ABSENT
    oid: str = ""
    stage: int = 0  # 1 to 3 for the sides of a conflict


class State(Struct, frozen=True, omit_defaults=True):
    commit: str = ""  # empty before the first commit
    branch: str = "main"  # empty when HEAD is detached
    refs: dict[str, str] = {}  # branches, remote-tracking branches and tags, by full name
    trunk: str = ""  # the remote's default branch, as a full remote-tracking name
    upstreams: dict[str, tuple[str, str]] = {}  # branch -> its remote, and the full name there
    unfetched: dict[str, str] = {}  # remote-tracking name -> what a fetch would have brought
    index: tuple[Entry, ...] = ()  # where it differs from the commit
    files: tuple[Entry, ...] = ()  # where the working tree differs from the commit
    recipes: dict[str, str] = {}  # a blob that repeats a committed secret -> the blob that tells how to make it
    intended: tuple[bytes, ...] = ()  # added with --intent-to-add
    hidden: tuple[bytes, ...] = ()  # committed files of excluded folders, which are not laid out
    operation: dict[str, bytes] = {}  # by path in the git folder
    redo: tuple[str, ...] = ()  # the git command that brings back a conflict that only a log tells of
    shallow: tuple[str, ...] = ()
    autocrlf: str = "false"
    algorithm: str = "sha1"
    partial: bool = False  # some uncommitted files were too large or too many to keep

    def tips(self) -> set[str]:
        """The objects whose history this state needs."""
        named = {oid.decode() for text in self.operation.values() for oid in _OID.findall(text)}
        return {self.commit, *self.refs.values(), *self.unfetched.values(), *named, *self.redo[-1:]} - {""}

    def blobs(self) -> set[str]:
        return {entry.oid for entry in (*self.index, *self.files) if entry.mode not in (ABSENT, SUBMODULE)}

    def kept(self) -> set[str]:
        """The blobs that a snapshot stores for its uncommitted work. The sides of a conflict are committed already."""
        entries = (entry for entry in (*self.index, *self.files) if entry.mode not in (ABSENT, SUBMODULE))
        return {self.recipes.get(entry.oid, entry.oid) for entry in entries if not entry.stage}

    def mid_operation(self) -> bool:
        return bool(self.operation or self.redo or any(entry.stage for entry in self.index))


def blob_id(data: bytes, algorithm: str) -> str:
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()
