"""A set of files that appears whole or not at all.

The files are written in a hidden folder beside their final places, and renamed once all are on the disk. In
that folder, `new` is what is being written and becomes `ready` when it is whole, `old` is what it replaces, and the
mark `undone` says that `ready` could not be put in place.
"""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bssgui.errors import OutputError, cause_of
from bssgui.files import discard_folder, flush_to_disk, folder_lock, made_folder, patiently, remove

_PREFIX = ".bssgui-unfinished-"


@contextmanager
def staged(folder: Path, replacing: Iterable[Path] = ()) -> Iterator[Path]:
    """A folder to write in, whose files move to `folder` if the block ends well.

    The files `replacing` are removed at the same moment. No other file is ever written over.
    """
    stage = folder / f"{_PREFIX}{secrets.token_hex(4)}"
    try:
        with made_folder(folder), ExitStack() as cleanup:
            stage.mkdir()
            cleanup.callback(_remove, stage)
            cleanup.enter_context(folder_lock(stage))
            cleanup.callback(_settle, stage)
            (stage / "old").mkdir()
            (stage / "new").mkdir()
            yield stage / "new"
            _commit(stage, replacing)
    except OSError as error:
        raise OutputError(f"Cannot write to {folder}: {cause_of(error)}.") from error


def clear_abandoned(folder: Path) -> None:
    """Finish or take back what a killed writer left in `folder`."""
    for old in folder.glob(f"{_PREFIX}*/old"):
        with suppress(OSError):  # a lock that is held means that its writer is alive
            with folder_lock(old.parent):
                _settle(old.parent)
            _remove(old.parent)


def _commit(stage: Path, replacing: Iterable[Path]) -> None:
    written = list((stage / "new").iterdir())
    for path in written:
        flush_to_disk(path)
    for path in replacing:
        if path.is_file() or path.is_symlink():
            _move(path, stage / "old" / path.name)
    for path in written:
        if os.path.lexists(stage.parent / path.name):
            raise OutputError(f"{stage.parent / path.name} appeared while writing, so nothing was written.")
    patiently(lambda: (stage / "new").rename(stage / "ready"), "one of the new files")
    try:
        _settle(stage)
    except OSError:
        for path in written:
            if not os.path.lexists(stage / "ready" / path.name):
                _move(stage.parent / path.name, stage / "ready" / path.name)
        (stage / "undone").touch()
        raise


def _settle(stage: Path) -> None:
    """Move the new set into place if it is complete, or else put back the files that it was to replace."""
    for path in _due(stage):
        _move(path, stage.parent / path.name)


def _move(path: Path, target: Path) -> None:
    patiently(lambda: path.rename(target), path.name)


def _remove(stage: Path) -> None:
    if not _due(stage):
        with suppress(OSError):
            # While any file is left, so are the folders that tell the next writer what it is.
            for path in list(stage.glob("*/*")):
                remove(path)
            discard_folder(stage)


def _due(stage: Path) -> list[Path]:
    kept = stage / "ready" if (stage / "ready").is_dir() and not (stage / "undone").exists() else stage / "old"
    return [path for path in kept.glob("*") if not os.path.lexists(stage.parent / path.name)]
