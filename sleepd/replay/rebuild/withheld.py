"""The files that no workspace has as they were: secrets, and what is ignored or excluded."""

import os
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sleepd.replay.rebuild.draft import Draft
from sleepd.replay.rebuild.place import Place
from sleepd.replay.workspace.capture import ignored, left_out

SAMPLE = 50


class Withheld(NamedTuple):
    draft: Draft
    place: Place
    barred: Callable[[Path], bool]

    def new_files(self, paths: list[str]) -> set[str]:
        """Those of the untracked paths that must not come along."""
        private = {path for path in paths if left_out(self.place.top, os.fsencode(path), self.barred, new=True)}
        seen = {os.fsdecode(entry.path) for entry in self.draft.base.files}  # by a snapshot, under that day's rules
        return private | ignored(self.place.repo, self.draft.objects, [path for path in paths if path not in seen])

    def hidden(self) -> tuple[bytes, ...]:
        """The committed files that lie in an excluded folder."""
        files = self.draft.committed
        barred = {folder for folder in set(map(os.path.dirname, files)) if self.barred(self.place.top / folder)}
        return tuple(entry.path for path, entry in files.items() if os.path.dirname(path) in barred)

    def explains(self, path: str) -> bool:
        """Whether the tree differs from the log at this path on purpose."""
        top = self.place.top
        if self.draft.redacted(path) or os.path.exists(top / path / ".git"):
            return True
        if path in self.draft.committed:
            return left_out(top, os.fsencode(path), self.barred, new=False)
        paths = [path]
        if path.endswith("/"):  # judged by what it holds now
            held = (os.path.join(folder, name) for folder, _, names in os.walk(top / path) for name in names)
            paths = [os.path.relpath(each, top) for each in islice(held, SAMPLE)] or [f"{path}file"]
        return self.new_files(paths) == set(paths)
