"""Errors whose message is a sentence for the user: what went wrong, and what to do."""

import errno


class BssguiError(Exception):
    """The root of every error that bssgui raises on purpose."""


class InputError(BssguiError, ValueError):
    """A file, a recording or a setting cannot be used."""


class OutputError(BssguiError):
    """A result cannot be written or played."""


class FilesExistError(OutputError):
    """Files are in the way, and `overwrite` would replace them."""


def sentence_for(error: BaseException) -> str:
    """What to tell the user about one of ours, or about a failure that the system reports."""
    if isinstance(error, MemoryError):
        return "There is not enough memory; close other programs, or choose fewer channels or a shorter stretch."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def cause_of(error: OSError) -> str:
    """The system's reason, as the end of a sentence."""
    reason = "the disk is full" if error.errno == errno.ENOSPC else error.strerror or str(error)
    return reason[:1].lower() + reason[1:]
