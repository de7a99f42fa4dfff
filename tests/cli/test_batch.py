import os

import numpy as np
import pytest

import bssgui
from bssgui.engine.exporting.export_options import ExportOptions
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.project.batch import Batch
from bssgui.project.recipe import Recipe
from tests.takes import QUICK, QUICK_FLAGS, listing, read_tracks, write_take


@pytest.fixture
def batch(command):
    def run(*words, out="out"):
        done = command("batch", *words, "-o", out, *QUICK_FLAGS)
        done.tally = done.out.splitlines()[-1] if done.out else ""
        return done

    return run


def holds(folder, stem, path, **settings):
    return np.array_equal(read_tracks(folder, stem), bssgui.separate(path, **QUICK, **settings).tracks())


def test_one_bad_file_does_not_stop_the_rest(batch, tmp_path):
    last = write_take(tmp_path / "in" / "day 2" / "c.WAV")
    for name in ("a.wav", "notes.txt", "._a.wav"):
        (tmp_path / "in" / name).write_text("not sound")
    done = batch("in")
    assert (done.status, done.tally) == (1, "1 done, 0 skipped, 1 failed.")
    assert "a.wav" in done.err
    assert holds(tmp_path / "out" / "day 2", "c", last)


def test_a_fault_in_one_run_does_not_stop_the_rest(batch, talk, tmp_path, monkeypatch):
    iterate, faults = Run.__iter__, [ZeroDivisionError()]

    def faulty(run):
        if faults:
            raise faults.pop()
        return iterate(run)

    monkeypatch.setattr(Run, "__iter__", faulty)
    assert batch(talk, write_take(tmp_path / "b.wav")).tally == "1 done, 0 skipped, 1 failed."


def test_a_rerun_does_only_what_is_new_or_different(batch, talk, tmp_path):
    out = tmp_path / "out"
    batch(talk)
    other = write_take(tmp_path / "other.wav", seed=1)
    assert batch(talk, other, talk, "--iterations", 10).tally == "1 done, 1 skipped, 0 failed."
    assert "settings have changed" in batch(talk, "--iterations", 2).out
    assert holds(out, "talk", talk, iterations=2)
    write_take(other, gain=0.5)
    assert "recording has changed" in batch(other).out
    assert holds(out, "other", other)
    (out / "other_source1.wav").unlink()
    assert "missing" in batch(other).out


def test_a_rerun_leaves_no_stale_tracks(batch, talk, tmp_path):
    batch(talk, "--name", "Ann")
    batch(talk)
    assert listing(tmp_path / "out")[1:] == ["talk_residual.wav", "talk_source1.wav", "talk_source2.wav"]


def test_a_result_that_the_user_has_changed_is_kept(batch, talk, tmp_path):
    batch(talk)
    mine = tmp_path / "out" / "talk_source1.wav"
    mine.write_text("an afternoon's editing")
    assert batch(talk).tally == "0 done, 1 skipped, 0 failed."
    assert "exists already" in batch(talk, "--seed", 1).err
    assert mine.read_text() == "an afternoon's editing"
    assert batch(talk, "--seed", 1, "--overwrite").status == 0


def test_namesakes_do_not_collide_in_one_batch_or_over_several(batch, tmp_path):
    takes = {
        name: write_take(tmp_path / name / "talk.wav", gain=gain)
        for name, gain in zip("abcd", (1, 2, 3, 4), strict=True)
    }
    batch("a", "b")
    batch("c")
    batch("d")
    for stem, take in zip(("a_talk", "b_talk", "talk", "d_talk"), takes.values(), strict=True):
        assert holds(tmp_path / "out", stem, take)
    assert batch("d", "c", "b").tally == "0 done, 3 skipped, 0 failed."


@pytest.mark.parametrize("out", [".", "out"])
def test_results_inside_the_folder_are_not_taken_for_recordings(batch, talk, out):
    batch(".", out=out)
    assert batch(".", out=out).tally == "0 done, 1 skipped, 0 failed."


def test_a_moved_folder_is_still_done(batch, tmp_path):
    write_take(tmp_path / "in" / "talk.wav")
    batch("in")
    (tmp_path / "in").rename(tmp_path / "moved")
    assert batch("moved").tally == "0 done, 1 skipped, 0 failed."


def test_an_empty_folder_is_refused(batch):
    done = batch(".")
    assert done.status == 1 and "no recordings" in done.err


def test_progress_runs_once_through_separating_and_writing(talk, tmp_path):
    batch, told = Batch([talk], tmp_path / "out", Recipe(Settings(**QUICK)), ExportOptions()), []
    batch.process(batch.items[0], lambda stage, fraction: stage in ("Reading", "Checking") or told.append(fraction))
    assert told == sorted(told) and told[-1] == pytest.approx(1)


def test_a_folder_that_cannot_be_listed_is_a_failure(batch, talk, tmp_path, monkeypatch):
    scandir = os.scandir

    def guarded(path):
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    (tmp_path / "private").mkdir()
    monkeypatch.setattr(os, "scandir", guarded)
    done = batch(".")
    assert done.tally == "1 done, 0 skipped, 1 failed." and "private" in done.err


def test_settings_that_suit_no_file_are_refused_once(command, talk):
    done = command("batch", talk, talk.with_name("other.wav"), "-o", "out", "-n", 9)
    assert done.status == 1 and done.err.count("\n") == 1 and "not 9" in done.err


@pytest.mark.parametrize("form", ["wav", "flac"])
def test_exported_sets_are_passed_over_but_not_recordings_with_like_names(batch, command, tmp_path, form):
    talk, *_ = (write_take(tmp_path / "in" / f"{name}.wav") for name in ("talk", "talk_2", "noise_residual"))
    for folder in ("in", "in/separated"):
        assert command("separate", talk, "-o", folder, *QUICK_FLAGS, "--name", "Ann", "--format", form).status == 0
    done = batch("in")
    assert (done.status, done.tally) == (0, "3 done, 0 skipped, 0 failed.")
    assert done.err.count("Passed over 3 files") == 2 and "Passed over" in batch("in/separated").err
