"""Disks: one on which writes fail part of the way, and what Windows' will not do."""

import sys
from contextlib import contextmanager

import pytest

moves_an_open_file = pytest.mark.skipif(sys.platform == "win32", reason="Windows moves no file that is open")


@contextmanager
def files_up_to(n_bytes):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    """Of everything in it and below it."""
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
