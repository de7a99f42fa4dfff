"""How a project file refers to its recording's files, and finds them again."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from bssgui.errors import InputError
from bssgui.project.fingerprint import Fingerprint


class AudioMissingError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"The project's recording {path} is no longer there; say where it is now.")
        self.path = path


class AudioChangedError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} has changed since the project was made, so the saved runs may not fit it; "
            "say where the original is, or accept the change."
        )
        self.path = path


@dataclass(frozen=True)
class Search:
    """The user's help in finding the recording."""

    places: Sequence[Path] = ()
    """Files, under any name, and folders to look in."""
    accept_changed: bool = False


def source_to_json(path: Path, fingerprint: Fingerprint, home: Path) -> dict[str, Any]:
    """`home` is the folder of the project file."""
    relative = path.name
    with suppress(ValueError):  # Windows has no way from one drive to another
        relative = Path(os.path.relpath(path.resolve(), home.resolve())).as_posix()
    return {"path": str(path.absolute()), "relative": relative, **asdict(fingerprint)}


def find_source(data: Mapping[str, Any], home: Path, search: Search, alone: bool) -> tuple[Path, Fingerprint]:
    """The file that `source_to_json` described. `alone`: it is the recording's only one."""
    fingerprint = Fingerprint(data["size"], data["modified_ns"], data["sha256"])
    namesakes = [path for path in dict.fromkeys(_namesakes(data, home, search)) if _is_readable(path)]
    named = [place for place in search.places if place.is_file()]
    for path in (*namesakes, *named):
        if fingerprint.matches(path):
            return path, replace(Fingerprint.of(path), sha256=fingerprint.sha256)
    for path in (*named, *namesakes) if alone else namesakes:
        if search.accept_changed:
            return path, Fingerprint.of(path)
        raise AudioChangedError(path)
    raise AudioMissingError(Path(data["path"]))


def _is_readable(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            path.open("rb").close()
            return True
    return False


def _namesakes(data: Mapping[str, Any], home: Path, search: Search) -> Iterator[Path]:
    name = PureWindowsPath(data["path"]).name  # which splits at either system's separator
    for place in search.places:
        yield (place if place.is_dir() else place.parent) / name
    yield Path(os.path.normpath(home.resolve() / data["relative"]))
    yield Path(data["path"])
    yield home / name
