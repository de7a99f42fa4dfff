"""A copy of unsaved work that outlives a crash.

Each open project has a folder, locked while its window lives. Arrays are written there once, so that an edit costs
only a small JSON file.
"""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from bssgui.files import atomic_file, discard, discard_folder, folder_lock
from bssgui.project.archive import Archive, write_archive
from bssgui.project.project import Project
from bssgui.project.sources import Search
from bssgui.project.storage import described, parts_of, reporting_damage, restored

_INDEX = "index.json"


class Autosave:
    """Any thread may call it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._held = ExitStack()
        self._holding = False
        self._busy = threading.Lock()
        self._files: list[tuple[object, str]] = []
        self._closed = False

    @classmethod
    def new(cls, root: Path) -> Autosave:
        return cls(root / secrets.token_hex(6))

    def write(self, snapshot: Project) -> None:
        with self._busy:
            if self._closed:
                return
            self.hold()
            files = {}
            for name, part in parts_of(snapshot).items():
                file = next((file for owner, file in self._files if owner is part.owner), None)
                if file is None:
                    file = f"{secrets.token_hex(6)}.zip"
                    write_archive(self.folder / file, None, {"part": part.arrays()})
                    self._files.append((part.owner, file))
                files[name] = file
            path = snapshot.path and str(snapshot.path)
            with atomic_file(self.folder / _INDEX) as draft:
                draft.write_text(
                    json.dumps({"path": path, "parts": files, "project": described(snapshot, self.folder)})
                )
            self._files = [(owner, file) for owner, file in self._files if file in files.values()]
            for unused in self.folder.glob("*.zip"):
                if unused.name not in files.values():
                    discard(unused)

    def load(self, search: Search | None = None) -> Project:
        """The work as it was last written, marked as unsaved."""
        index = self.folder / _INDEX
        with reporting_damage(index), ExitStack() as stack:
            data = json.loads(index.read_bytes())
            archives = {name: stack.enter_context(Archive(self.folder / file)) for name, file in data["parts"].items()}
            project = restored(data["project"], lambda name: archives[name].part("part"), index, search or Search())
            project.path, project.saved_revision = data["path"] and Path(data["path"]), -1
        return project

    def hold(self) -> None:
        """Claim the folder. Raises OSError if another window has."""
        if not self._holding:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._held.enter_context(folder_lock(self.folder))
            self._holding = True

    def release(self) -> None:
        """Leave what is there for another day."""
        with self._busy:
            self._closed = True
            self._held.close()

    def discard(self) -> None:
        self.release()
        discard(self.folder / _INDEX)  # first, so that whatever cannot be removed is not offered for recovery
        discard_folder(self.folder)


@dataclass(frozen=True)
class Orphan:
    autosave: Autosave
    name: str
    modified_s: float


def orphans(root: Path) -> Iterator[Orphan]:
    """The work that no living window holds, newest first. Each is held from the moment that it is yielded."""
    dated = []
    for folder in root.glob("*/"):
        with suppress(OSError):
            dated.append((folder.stat().st_mtime, folder))
    for _, folder in sorted(dated, reverse=True):
        autosave = Autosave(folder)
        try:
            autosave.hold()
        except OSError:
            continue
        try:
            name = json.loads((folder / _INDEX).read_bytes())["project"]["recording"]["name"]
        except FileNotFoundError, ValueError, LookupError, TypeError:
            autosave.discard()  # the crash came before the first copy was whole
        except OSError:
            autosave.release()
        else:
            yield Orphan(autosave, str(name), (folder / _INDEX).stat().st_mtime)
