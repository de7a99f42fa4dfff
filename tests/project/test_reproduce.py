import numpy as np
import pytest

from bssgui import InputError
from bssgui.__main__ import main
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Touches
from bssgui.methods.base import Mark
from bssgui.project.reproduce import as_command, as_python
from bssgui.project.simulated import simulate
from bssgui.project.storage import save
from tests import scenes
from tests.shell import words_of
from tests.takes import EDITS, listing, read

FUSSY = Settings("mbuss", 2, (1, 0), (1e-5, 1.9), (Mark(1, 1e-7, 2 / 3),), 3, {"alignment": False, "weighting": 0.25})


@pytest.fixture(params=["command", "python"])
def reproduced(request, tmp_path, monkeypatch):
    """Runs the copied text, and returns the samples of the files that it wrote, in the order of `labels`."""
    monkeypatch.chdir(tmp_path)

    def run(project, result, labels=("source1", "source2", "residual")):
        if request.param == "command":
            assert main(words_of(as_command(project, result))) == 0
        else:
            exec(as_python(project, result), {})
        assert len(listing(tmp_path / "separated")) == len(labels)
        return read(*(tmp_path / "separated" / f"{project.recording.name}_{label}.wav" for label in labels))

    return run


def test_a_run_with_defaults(project, reproduced):
    result = Run(project.checkup, Settings()).finish()
    labels = [*(f"source{number + 1}" for number in range(result.n_sources)), "residual"]
    assert np.array_equal(reproduced(project, result, labels), result.tracks())


def test_a_run_with_everything(project, reproduced):
    touches = Touches(("", "-it's $(Zoë) `x`"), -1e-5, EDITS)
    result = Run(project.checkup, FUSSY).finish().at(2).touched(touches)
    assert np.array_equal(reproduced(project, result, ("source1", touches.names[1], "residual")), result.tracks())


def test_an_iteration_before_alignment(project, reproduced):
    result = project.result.at(3, aligned=False)
    assert not np.array_equal(result.tracks(), project.result.at(3).tracks())
    assert np.array_equal(reproduced(project, result), result.tracks())


def test_an_oracle_on_a_simulated_room_goes_through_the_project_file(reproduced, tmp_path):
    project = simulate(scenes.tiny().scene)
    result = Run(project.checkup, Settings("ideal"), project.references).finish()
    with pytest.raises(InputError, match="save the project first"):
        reproduced(project, result)
    project.path = tmp_path / "my room.bssgui"
    save(project, project.path)
    assert np.array_equal(reproduced(project, result), result.tracks())
