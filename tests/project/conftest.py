import pytest

import bssgui
from bssgui.engine.checking.checkup import check
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.project.project import Project
from tests.takes import QUICK, write_take


@pytest.fixture
def project(tmp_path):
    """Of the file work/talk.wav, with one run."""
    project = Project(check(bssgui.load(write_take(tmp_path / "work" / "talk.wav"))))
    project.add_run(Run(project.checkup, Settings(**QUICK)).finish())
    return project
