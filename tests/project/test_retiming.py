import numpy as np
import pytest

import bssgui
from bssgui.engine.checking.checkup import check
from bssgui.methods.base import Mark
from bssgui.project.project import Estimates, Project
from bssgui.project.retiming import retimed
from tests import scenes
from tests.recorders import write_two_recorders
from tests.takes import RATE


@pytest.fixture
def worked_on(tmp_path):
    images = scenes.tiny(duration_s=6.0).images[:, :1]
    return Project(
        check(bssgui.load(write_two_recorders(tmp_path))),
        references=images,
        marks=(Mark(0, 0.25, 1.0),),
        estimates=(Estimates("Other", images, ("a", "b"), (0, 0)),),
    )


def test_marks_references_and_estimates_move_with_the_main_file(worked_on):
    moved, images = retimed(worked_on, [2.0, 2.5]), worked_on.references
    assert moved.marks == (Mark(0, 2.25, 3.0),) and worked_on.marks == (Mark(0, 0.25, 1.0),)
    assert np.array_equal(moved.estimates[0].read(1, 2 * RATE, 8 * RATE), images[1])
    assert np.array_equal(moved.references[..., 2 * RATE :], images)
    assert retimed(moved, {}).marks == worked_on.marks


def test_no_mark_is_dropped_without_a_word(worked_on):
    with pytest.raises(bssgui.InputError, match="mark would lie outside"):
        retimed(worked_on, {0: -1.5})
