"""Wherever a write fails, the user is told, what was on the disk stays, and nothing else is left."""

import subprocess
import sys

import numpy as np
import pytest

import bssgui
from bssgui.files import atomic_file
from bssgui.project.autosave import Autosave, orphans
from bssgui.project.storage import save
from tests.disk import contents, files_up_to
from tests.takes import EDITS, listing


def limits_below(folder):
    largest = max(len(data or b"") for data in contents(folder).values())
    return 0, 30, largest // 2, largest - 1


def assert_fails_cleanly(write, folder, limits):
    before = contents(folder)
    for limit in limits:
        with pytest.raises(bssgui.OutputError, match="Cannot write") as raised, files_up_to(limit):
            write()
        assert ".bssgui-" not in str(raised.value)
        assert contents(folder) == before


@pytest.mark.parametrize(
    "options", [{"mic": "all"}, {"format": "flac"}, {"format": "wav16", "arrays": ["npz"]}, {"arrays": ["mat"]}]
)
def test_export(project, tmp_path, options):
    out = tmp_path / "out"
    bssgui.export(project.result, out, turns=["rttm"], **options)
    for folder in (out, out / "new" / "newer"):
        assert_fails_cleanly(
            lambda folder=folder: bssgui.export(project.result, folder, overwrite=True, **options),
            out,
            limits_below(out),
        )


def test_save(project, tmp_path):
    out = tmp_path / "out"
    save(project, out / "talk.bssgui")
    project.edit("Repair", EDITS[0])
    for folder in (out, out / "new" / "newer"):
        assert_fails_cleanly(lambda folder=folder: save(project, folder / "talk.bssgui"), out, limits_below(out))
    assert project.modified


def test_autosave_keeps_the_last_whole_copy_and_then_catches_up(project, tmp_path):
    autosave = Autosave.new(tmp_path / "recovery")
    autosave.write(project.snapshot())
    project.edit("Repair", EDITS[0])
    assert_fails_cleanly(lambda: autosave.write(project.snapshot()), autosave.folder, [0, 30])
    project.add_run(bssgui.separate(project.recording, method="mbuss", n_sources=3))
    assert_fails_cleanly(lambda: autosave.write(project.snapshot()), autosave.folder, limits_below(autosave.folder))
    assert len(autosave.load().runs) == 1

    autosave.write(project.snapshot())
    autosave.release()
    (orphan,) = orphans(tmp_path / "recovery")
    for kept, run in zip(orphan.autosave.load().runs, project.runs, strict=True):
        np.testing.assert_array_equal(kept.result.tracks(), run.result.tracks())
    orphan.autosave.discard()


def test_a_killed_writer_is_cleared_up_after(tmp_path):
    script = "import os, bssgui.files\nwith bssgui.files.atomic_file('a.txt'): os._exit(0)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert [file.suffix for file in tmp_path.iterdir()] == [".part"]
    with atomic_file(tmp_path / "a.txt") as draft:
        draft.write_text("whole")
    assert listing(tmp_path) == ["a.txt"]
