"""A project that was saved in any version of the format must open, and sound the same.

`python -m tests.project.test_saved` saves one in the present version. Never make a released one again: a change to a
model's fields or to what it does with them breaks users' projects, and needs a new version and a migration.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bssgui
from bssgui.engine.checking.checkup import check
from bssgui.engine.geometry import line
from bssgui.engine.result import Result
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.methods.catalogue import METHODS
from bssgui.project import storage
from bssgui.project.archive import write_archive
from bssgui.project.project import Project
from tests import scenes
from tests.takes import EDITS

FOLDER = Path(__file__).parent / "saved"
PROJECT, SOUND = FOLDER / f"version{storage.VERSION}.bssgui", FOLDER / f"version{storage.VERSION}.json"


def some_samples(result):
    return result.tracks(1)[:, 500::500]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("version", range(1, storage.VERSION + 1))
def test_a_saved_run_sounds_as_it_did(method, version):
    (run,) = (run for run in bssgui.open_project(FOLDER / f"version{version}.bssgui").runs if run.title == method)
    sounds = json.loads((FOLDER / f"version{version}.json").read_text())
    np.testing.assert_allclose(some_samples(run.result), sounds[method], atol=1e-3)


@pytest.mark.parametrize("version", range(1, storage.VERSION + 1))
def test_the_rest_of_it_is_there(version):
    project = bssgui.open_project(FOLDER / f"version{version}.bssgui")
    assert project.geometry == line(2, 0.1)
    assert (project.result.touches.names, project.result.touches.edits) == (("Zoë",), EDITS)


def make():
    rendering = scenes.tiny()
    project = Project(check(bssgui.load(FOLDER / "talk.flac")), geometry=line(2, 0.1))
    for method in METHODS:
        fit = Run(project.checkup, Settings(method, 2), rendering.images).finish().fit
        steps = (*(replace(step, model=None, reorder=None) for step in fit.steps[:-1]), fit.steps[-1])
        project.add_run(Result(replace(fit, steps=steps)), method)
    project.touch("Edits", replace(project.result.touches, names=("Zoë",), strength=0.25, edits=EDITS))
    document = storage.described(project, FOLDER)
    document["recording"]["files"][0]["path"] = "/recordings/talk.flac"
    write_archive(PROJECT, document, {name: part.arrays() for name, part in storage.parts_of(project).items()})
    sounds = {run.title: some_samples(run.result).astype(float).round(4).tolist() for run in project.runs}
    SOUND.write_text(json.dumps(sounds) + "\n")


if __name__ == "__main__":
    make()
