"""Exports, saves and autosaves on Windows' terms, and on mounts that can do little more than hold files."""

import errno
import ntpath
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bssgui import OutputError, files
from bssgui.engine.exporting.export_options import ExportOptions, file_name
from bssgui.engine.exporting.staging import clear_abandoned, staged
from bssgui.files import atomic_file, check_folder, folder_lock
from tests.disk import contents

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows has this rule")


def write_set(folder, text):
    with staged(folder, [folder / name for name in "abc"]) as stage:
        for name in "abc":
            (stage / name).write_text(text)


def write_one(folder, text):
    with atomic_file(folder / "a") as draft:
        draft.write_text(text)


def failing(code):
    def fail(*arguments, **options):
        raise OSError(code, os.strerror(code))

    return fail


def hold(monkeypatch, nth, n_refusals):
    """The `nth` of the different renames and removals is refused that many times, as for a file that is open."""
    seen, refused = [], []

    def guarded(operation):
        def attempt(path, *rest, **options):
            if path not in seen:
                seen.append(path)
            if seen.index(path) == nth and len(refused) < n_refusals:
                refused.append(path)
                raise PermissionError(errno.EACCES, "Access is denied", str(path))
            return operation(path, *rest, **options)

        return attempt

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(Path, name, guarded(getattr(Path, name)))
    return refused


@pytest.mark.parametrize(("write", "nth"), [*((write_set, n) for n in range(10)), (write_one, 0), (write_one, 1)])
def test_a_file_that_is_held_for_a_moment_is_waited_for(tmp_path, monkeypatch, write, nth):
    write(tmp_path, "old")
    names = set(contents(tmp_path))
    refused = hold(monkeypatch, nth, 2)
    write(tmp_path, "new")
    assert len(refused) == 2 and contents(tmp_path) == dict.fromkeys(names, b"new")


@pytest.mark.parametrize("nth", range(10))
def test_a_file_that_stays_held_leaves_one_whole_set(tmp_path, monkeypatch, nth):
    write_set(tmp_path, "old")
    with monkeypatch.context() as patch:
        patch.setattr(files, "PATIENCE_S", 0)
        assert not hold(patch, nth, 1000)
        try:
            write_set(tmp_path, "new")
            outcome = b"new"
        except OutputError as error:
            assert "another program has" in str(error)
            outcome = b"old"
    assert [(tmp_path / name).read_bytes() for name in "abc"] == [outcome] * 3
    clear_abandoned(tmp_path)
    assert contents(tmp_path) == {Path(name): outcome for name in "abc"}


@on_windows
@pytest.mark.parametrize("write", [write_set, write_one])
def test_a_file_that_is_really_open(tmp_path, monkeypatch, write):
    write(tmp_path, "old")
    before = contents(tmp_path)
    with max(tmp_path.iterdir()).open() as held:
        with monkeypatch.context() as patch, pytest.raises(OutputError, match=r"another program has [ac] open"):
            patch.setattr(files, "PATIENCE_S", 0)
            write(tmp_path, "new")
        assert contents(tmp_path) == before
        threading.Timer(0.3, held.close).start()
        write(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(before, b"new")


@pytest.fixture(params=[errno.ENOSYS, errno.ENOTSUP, errno.ENOLCK])
def plain_mount(request, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", failing(request.param))
    for name in ("chmod", "fchmod", "link", "symlink"):
        monkeypatch.setattr(os, name, failing(errno.EPERM))
    monkeypatch.setattr(os, "fsync", failing(errno.EINVAL))


@pytest.mark.parametrize("write", [write_set, write_one])
def test_a_mount_without_locks_modes_links_or_flushing_takes_files(tmp_path, plain_mount, write):
    write(tmp_path, "old")
    write(tmp_path, "new")
    assert set(contents(tmp_path).values()) == {b"new"}


def test_without_locks_a_living_writer_is_still_told_from_a_dead_one(tmp_path, plain_mount):
    with folder_lock(tmp_path), pytest.raises(TimeoutError), folder_lock(tmp_path):
        pass
    script = """
import fcntl, os, pathlib, sys
from bssgui.engine.exporting.staging import staged
def flock(*_): raise OSError(37, "No locks available")
fcntl.flock = flock
with staged(pathlib.Path(sys.argv[1])): os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "out"], check=True)
    assert contents(tmp_path / "out")
    clear_abandoned(tmp_path / "out")
    assert not contents(tmp_path / "out")


def test_a_disk_that_fails_to_flush_is_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OutputError, match="the disk is full"):
        write_one(tmp_path, "new")
    assert not contents(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "a").touch(0o600)
    write_one(tmp_path, "new")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("below", ["", "new/newer"])
def test_a_folder_is_tried_because_its_modes_do_not_tell_all(tmp_path, monkeypatch, below):
    check_folder(tmp_path / below)
    assert not contents(tmp_path)
    for name in ("open", "mkdir"):
        monkeypatch.setattr(os, name, failing(errno.EACCES))
    with pytest.raises(OutputError, match="no permission"):
        check_folder(tmp_path / below)


names = st.lists(st.sampled_from([*'<>:"/\\|?*\t. é', "con", "AUX", "COM1", "nul", "take"]), max_size=4).map("".join)


@given(names, st.lists(names, max_size=3))
@example("Call 12:30", ["Ann?"])
@example("con.2", [""])
@example("aux", [])
def test_every_name_that_is_made_is_a_plain_file_on_windows(stem, talkers):
    options = ExportOptions(turns=["rttm"], arrays=["npz"])
    made = [*options.track_names(stem, talkers), *options.other_names(stem).values(), file_name(stem, ".bssgui")]
    assert not [name for name in made if ntpath.isreserved(name) or ntpath.basename(name) != name]


def test_a_name_that_windows_allows_is_left_alone():
    assert ExportOptions().track_names("aux", ["Zoë"]) == ["aux_Zoë.wav", "aux_residual.wav"]


@on_windows
@pytest.mark.parametrize("name", ["talk 12:30.bssgui", "nul.png", "what?.csv"])
def test_a_typed_name_that_windows_would_hide_is_refused(tmp_path, name):
    with pytest.raises(OutputError, match="Windows does not allow"), atomic_file(tmp_path / name):
        pass
    with pytest.raises(OutputError, match="Windows does not allow"):
        check_folder(tmp_path / name / "tracks")
    assert not contents(tmp_path)
