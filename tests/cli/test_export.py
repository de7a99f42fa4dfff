import numpy as np
import pytest

import bssgui
from bssgui.engine.regions import Rectangle
from bssgui.engine.run import Run
from bssgui.engine.touches import Swap
from bssgui.project import storage
from tests.takes import QUICK_FLAGS, read_tracks, write_take


@pytest.fixture
def saved(command, talk, tmp_path):
    assert command("separate", "talk.wav", "-o", "first", *QUICK_FLAGS, "--save", "p.bssgui").status == 0
    return tmp_path / "p.bssgui"


def test_the_same_bytes_come_again_without_separating(command, saved, tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "__iter__", lambda run: pytest.fail("it separated again"))
    assert command("export", saved, "-o", "again").status == 0
    for path in (tmp_path / "first").iterdir():
        assert (tmp_path / "again" / path.name).read_bytes() == path.read_bytes()


def test_edits_and_names_are_included_and_any_run_can_be_chosen(command, saved, tmp_path):
    project = bssgui.open_project(saved)
    assert bssgui.turns(project.result, wait=False)
    project.add_run(project.result)
    project.edit("Swap", Swap(Rectangle(), 0, 1))
    project.rename(0, "Ann")
    storage.save(project, saved)
    first = read_tracks(tmp_path / "first")
    command("export", saved, "-o", "edited")
    assert np.array_equal(read_tracks(tmp_path / "edited", labels=("source2", "Ann", "residual")), first)
    command("export", saved, "-o", "plain", "--run", 1)
    assert np.array_equal(read_tracks(tmp_path / "plain", labels=("source1", "Ann", "residual")), first)
    assert "2: MBUSS, 2 sources (2)" in command("export", saved, "-o", "none", "--run", 3).err


def test_moved_audio_is_asked_for(command, saved, talk, tmp_path):
    talk.rename("renamed.wav")
    assert "no longer there; say where it is now (--audio PATH)." in command("export", saved, "-o", "out").err
    assert command("export", saved, "-o", "out", "--audio", "renamed.wav").status == 0
    assert np.array_equal(read_tracks(tmp_path / "out"), read_tracks(tmp_path / "first"))


def test_changed_audio_is_used_only_when_accepted(command, saved, talk):
    write_take(talk, gain=0.5)
    assert "has changed" in command("export", saved, "-o", "out").err
    assert command("export", saved, "-o", "out", "--accept-changed").status == 0
