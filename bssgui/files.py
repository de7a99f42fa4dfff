"""Writing to the user's disk: what is refused beforehand, and a file that appears whole or not at all."""

import os
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.errors import FilesExistError, OutputError, cause_of

if TYPE_CHECKING:
    from filelock import BaseFileLock


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be made or written in."""
    nearest = _nearest(folder)
    if not nearest.is_dir():
        raise OutputError(f"{nearest} is not a folder; choose another place to write to.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise OutputError(f"There is no permission to write in {nearest}; choose another folder.")


def check_target(path: Path, overwrite: bool, inputs: Sequence[Path]) -> None:
    """Refuse to write over an input, or over anything else without leave."""
    if not os.path.lexists(path):
        return
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise OutputError(f"{path} is one of the inputs and is never written over; choose another folder or name.")
    if path.exists() and not path.is_file():
        raise OutputError(f"{path} is a {'folder' if path.is_dir() else 'device'}; choose another place or name.")
    if not overwrite:
        raise FilesExistError(f"{path} exists already; choose another place, or ask to overwrite it.")


def require_space(folder: Path, n_bytes: int, purpose: str) -> None:
    """Refuse before long work if `folder`, which need not exist yet, has no room for `purpose`."""
    free = shutil.disk_usage(_nearest(folder)).free
    if n_bytes > free:
        raise OutputError(
            f"The disk is too full for {purpose}: it takes {n_bytes / 1e6:,.0f} MB, "
            f"and {folder.absolute()} has {free / 1e6:,.0f} MB free."
        )


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a hidden draft, which takes the name `path`, replacing any file, only if the block ends well.

    Missing folders are made, and an `OSError` becomes an `OutputError`. A draft's name ends in `.part`, so a
    library that picks the format by the name has to be told it.
    """
    target = Path(os.path.realpath(path))
    prefix = f".bssgui-{zlib.crc32(os.fsencode(target.name)):08x}-"
    draft = target.with_name(f"{prefix}{secrets.token_hex(4)}.part")
    try:
        check_folder(target.parent)
        check_target(target, True, ())
        with made_folder(target.parent):
            try:
                for leftover in target.parent.glob(f"{prefix}*.part"):  # from a writer of this file that was killed
                    _discard(leftover)
                draft.touch(exist_ok=False)
                yield draft
                flush_to_disk(draft)
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)
            finally:
                _discard(draft)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {cause_of(error)}.") from error


@contextmanager
def made_folder(folder: Path) -> Iterator[None]:
    """Make a folder and its parents. Those that are new go again if nothing is left in them."""
    new = list(takewhile(lambda place: not os.path.lexists(place), (folder, *folder.parents)))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for place in new:
            with suppress(OSError):
                place.rmdir()


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def folder_lock(folder: Path) -> BaseFileLock:
    """A claim that ends when its process does. Acquiring one that is held raises OSError at once."""
    from filelock import FileLock  # slow to import, and the window's start need not wait for it

    return FileLock(folder / "lock", timeout=0, thread_local=False)


def scratch_folder() -> Path:
    """For large temporary files. On Linux /tmp is often held in memory, and /var/tmp is not."""
    on_disk = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)
    return Path("/var/tmp" if on_disk else tempfile.gettempdir())


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _nearest(folder: Path) -> Path:
    """The folder, or the nearest place above it that exists."""
    return next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
