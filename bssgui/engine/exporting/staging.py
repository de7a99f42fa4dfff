"""A set of files that appears whole or not at all.

The files are written in a hidden folder beside their final places, and renamed once all are on the disk.
"""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.errors import OutputError, cause_of

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PREFIX = ".bssgui-unfinished-"


@contextmanager
def staged(folder: Path, replacing: Iterable[Path] = ()) -> Iterator[Path]:
    """A folder to write in, whose files move to `folder` if the block ends well.

    The files `replacing` are removed at the same moment. No other file is ever written over.
    """
    stage = folder / f"{_PREFIX}{secrets.token_hex(4)}"
    is_new = not os.path.lexists(folder)
    try:
        stage.mkdir(parents=True)
        with folder_lock(stage):
            try:
                (stage / "old").mkdir()
                (stage / "new").mkdir()
                yield stage / "new"
                _commit(stage, replacing)
            finally:
                _settle(stage)
    except OutputError as error:  # the user knows nothing of the hidden folder
        raise OutputError(str(error).replace(str(stage / "new"), str(folder))) from error
    except OSError as error:
        raise OutputError(f"Cannot write to {folder}: {cause_of(error)}.") from error
    finally:
        _remove(stage)
        if is_new:
            with suppress(OSError):  # it goes only if it has stayed empty
                folder.rmdir()


def clear_abandoned(folder: Path) -> None:
    """Finish or take back what a killed writer left in `folder`."""
    for old in folder.glob(f"{_PREFIX}*/old"):
        with suppress(OSError):  # a lock that is held means that its writer is alive
            with folder_lock(old.parent):
                _settle(old.parent)
            _remove(old.parent)


def folder_lock(folder: Path) -> "BaseFileLock":
    """A claim that ends when its process does. Acquiring one that is held raises OSError at once."""
    from filelock import FileLock  # slow to import, and the window's start need not wait for it

    return FileLock(folder / "lock", timeout=0, thread_local=False)


def _commit(stage: Path, replacing: Iterable[Path]) -> None:
    written = list((stage / "new").iterdir())
    for path in written:
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    for path in replacing:
        if path.is_file() or path.is_symlink():
            path.rename(stage / "old" / path.name)
    for path in written:
        if os.path.lexists(stage.parent / path.name):
            raise OutputError(f"{stage.parent / path.name} appeared while writing, so nothing was written.")
    (stage / "new").rename(stage / "ready")


def _settle(stage: Path) -> None:
    """Move the new set into place if it is complete, or else put back the files that it was to replace."""
    for path in _due(stage):
        path.rename(stage.parent / path.name)


def _remove(stage: Path) -> None:
    if not _due(stage):
        shutil.rmtree(stage, ignore_errors=True)


def _due(stage: Path) -> list[Path]:
    kept = stage / "ready" if (stage / "ready").is_dir() else stage / "old"
    return [path for path in kept.glob("*") if not os.path.lexists(stage.parent / path.name)]
