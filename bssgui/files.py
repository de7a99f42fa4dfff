"""Writing to the user's disk: what is refused beforehand, and a file that appears whole or not at all."""

import errno
import os
import secrets
import shutil
import stat
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from bssgui.errors import FilesExistError, OutputError, cause_of

PATIENCE_S = 5.0
"""How long to wait for a virus scanner, an indexer or a sync client to let go of a file."""

_HELD = (errno.EACCES, errno.EBUSY, errno.ETXTBSY)
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be made or written in."""
    _check_name(folder)
    nearest = _nearest(folder)
    if not nearest.is_dir():
        raise OutputError(f"{nearest} is not a folder; choose another place to write to.")
    try:
        _try_writing(nearest, a_folder=nearest != folder)
    except PermissionError as error:
        raise OutputError(f"There is no permission to write in {nearest}; choose another folder.") from error
    except OSError as error:
        raise OutputError(f"Cannot write in {nearest}: {cause_of(error)}.") from error


def check_target(path: Path, overwrite: bool, inputs: Sequence[Path]) -> None:
    """Refuse to write over an input, or over anything else without leave."""
    _check_name(path)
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
    _check_name(path)
    target = Path(os.path.realpath(path))
    prefix = f".bssgui-{zlib.crc32(os.fsencode(target.name)):08x}-"
    draft = target.with_name(f"{prefix}{secrets.token_hex(4)}.part")
    try:
        check_folder(target.parent)
        check_target(target, True, ())
        with made_folder(target.parent):
            try:
                for leftover in target.parent.glob(f"{prefix}*.part"):  # from a writer of this file that was killed
                    discard(leftover)
                draft.touch(exist_ok=False)
                yield draft
                flush_to_disk(draft)
                mode = target.stat().st_mode if target.exists() else None
                patiently(lambda: draft.replace(target), target.name)
                if mode is not None:
                    with suppress(OSError):  # FAT and many network mounts have no modes
                        target.chmod(stat.S_IMODE(mode))
            finally:
                discard(draft)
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


def patiently[T](operation: Callable[[], T], name: str = "a file") -> T:
    """Do something to the file of that name, and try again for a while if another program holds it.

    On Windows and its shares, a file that is open anywhere cannot be renamed, replaced or removed.
    """
    deadline, pause_s = time.monotonic() + PATIENCE_S, 0.01
    while True:
        try:
            return operation()
        except OSError as error:
            if error.errno not in _HELD:
                raise
            if time.monotonic() > deadline:
                raise OSError(error.errno, f"Another program has {name} open, or it is protected") from error
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, 0.25)


def remove(path: Path) -> None:
    """Remove a file of ours, if it is there."""
    if sys.platform == "win32":
        with suppress(OSError):
            path.chmod(stat.S_IWRITE, follow_symlinks=False)  # Windows will not remove a read-only file
    patiently(lambda: path.unlink(missing_ok=True), path.name)


def discard(path: Path) -> None:
    """The same, where it does no harm if the file stays."""
    with suppress(OSError):
        remove(path)


def discard_folder(folder: Path) -> None:
    with suppress(OSError):
        patiently(lambda: shutil.rmtree(folder))


def flush_to_disk(path: Path) -> None:
    with patiently(lambda: path.open("r+b"), path.name) as file:
        try:
            os.fsync(file.fileno())
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """A claim that ends when its process does. Entering one that is held raises OSError at once."""
    import filelock  # slow to import, and the window's start need not wait for it

    with ExitStack() as held:
        try:
            held.enter_context(filelock.FileLock(folder / "lock", 0, thread_local=False, fallback_to_soft=False))
        except filelock.Timeout:
            raise
        except OSError:
            # This mount has no locks, so a file that names its owner's process stands in for one.
            held.enter_context(filelock.SoftFileLock(folder / "owner", 0.2, thread_local=False))
        yield


def scratch_folder() -> Path:
    """For large temporary files. On Linux /tmp is often held in memory, and /var/tmp is not."""
    if sys.platform == "linux" and "TMPDIR" not in os.environ:
        with suppress(OSError):
            _try_writing(Path("/var/tmp"))
            return Path("/var/tmp")
    return Path(tempfile.gettempdir())


def _try_writing(folder: Path, a_folder: bool = False) -> None:
    """Make something in the folder and remove it. Nothing else tells what access lists and servers will allow."""
    trial = folder / f".bssgui-{secrets.token_hex(4)}"
    if a_folder:
        trial.mkdir()
        discard_folder(trial)
    else:
        trial.touch(exist_ok=False)
        discard(trial)


def _check_name(path: Path) -> None:
    """Windows would take such a name for a device, or hide the data in a stream of another file."""
    if sys.platform == "win32" and os.path.isreserved(path):
        raise OutputError(
            f'Windows does not allow the name {path}: leave out < > : " | ? *, a dot or space at the end, '
            "and names of devices such as CON and NUL."
        )


def _nearest(folder: Path) -> Path:
    """The folder, or the nearest place above it that exists."""
    return next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
