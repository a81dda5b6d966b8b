"""A working tree and an index while they are being worked out."""

import os
from collections.abc import Callable

from msgspec.structs import replace

from sleepd.harvest.redact import MARK
from sleepd.replay.workspace.objects import Objects
from sleepd.replay.workspace.state import ABSENT, PLAIN, SUBMODULE, Entry, State, blob_id


class Draft:
    """Paths are from the top level. `files` and `index` hold only what differs from the commit."""

    def __init__(self, objects: Objects, state: State) -> None:
        self.objects = objects
        self.base = state
        self.committed = self.tree(state.commit)
        self.files: dict[str, Entry] = {}
        self.index = {os.fsdecode(entry.path): entry for entry in state.index}
        self.sure: set[str] = set()  # the log shows these whole, as they were when the turn began
        self._contents = objects.read(state.recipes)  # made for this draft, so in no source that a seed reads
        self._written = set(self._contents)
        for entry in state.files:
            self.put(os.fsdecode(entry.path), entry)

    def tree(self, commit: str) -> dict[str, Entry]:
        return {os.fsdecode(path): entry for path, entry in self.objects.tree(commit).items()}

    def entry(self, path: str) -> Entry | None:
        found = self.files.get(path) or self.committed.get(path)
        return found if found and found.mode != ABSENT else None

    def read(self, path: str) -> bytes | None:
        entry = self.entry(path)
        return self.blob(entry.oid) if entry and entry.mode != SUBMODULE else None

    def redacted(self, path: str) -> bool:
        return path in self.files and MARK.encode() in (self.read(path) or b"")

    def blob(self, oid: str) -> bytes | None:
        if oid not in self._contents:
            self._contents |= self.objects.read([oid])
        return self._contents.get(oid)

    def holding(self, path: str, data: bytes) -> Entry:
        """An entry for that path with these contents."""
        oid = blob_id(data, self.base.algorithm)
        self._contents[oid] = data
        self._written.add(oid)
        return Entry(os.fsencode(path), (self.entry(path) or Entry(b"", PLAIN)).mode, oid)

    def write(self, path: str, data: bytes) -> None:
        self.put(path, self.holding(path, data))

    def put(self, path: str, entry: Entry | None) -> None:
        """None deletes the file."""
        self._set(self.files, path, entry)

    def stage(self, path: str, entry: Entry | None) -> None:
        self._set(self.index, path, entry)

    def forget(self, path: str) -> None:
        self.files.pop(path, None)
        self.index.pop(path, None)

    def below(self, path: str) -> list[str]:
        """The files that a path names: itself, or those in that folder."""
        if self.entry(path):
            return [path]
        prefix = "" if path == "." else path.rstrip("/") + "/"
        return [name for name in {**self.committed, **self.files} if name == path or name.startswith(prefix)]

    def drop_new(self, unwanted: Callable[[list[str]], set[str]]) -> None:
        """Take away those of the files that the commit lacks that `unwanted` picks."""
        for path in unwanted([path for path in {**self.files, **self.index} if path not in self.committed]):
            self.forget(path)

    def finish(self) -> tuple[State, dict[str, bytes]]:
        """The state, and the contents in it that came from the log."""
        # A conflict has several entries for a path, so its index stays as the snapshot has it.
        index = self.base.index if self.base.mid_operation() else tuple(self.index.values())
        # A log can show a file where it later shows a folder; the folder wins.
        kept = [path for path, entry in self.files.items() if entry.mode != ABSENT]
        folders = {path[:n] for path in kept for n, letter in enumerate(path) if letter == "/"}
        files = tuple(entry for path, entry in self.files.items() if path not in folders or entry.mode == ABSENT)
        state = replace(self.base, files=files, index=index)
        return state, {oid: self._contents[oid] for oid in state.blobs() & self._written}

    def _set(self, layer: dict[str, Entry], path: str, entry: Entry | None) -> None:
        entry = replace(entry, path=os.fsencode(path)) if entry and entry.mode != ABSENT else None
        if entry == self.committed.get(path):
            layer.pop(path, None)
        else:
            layer[path] = entry or Entry(os.fsencode(path))
