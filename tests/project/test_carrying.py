"""Names and repairs find the same talkers in another run."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import bssgui
from bssgui.audio.recording import ArrayRecording
from bssgui.engine.checking.checkup import check
from bssgui.engine.regions import Rectangle
from bssgui.engine.result import Result
from bssgui.engine.touches import RESIDUAL, Move, Swap, Touches, merge
from bssgui.engine.turns import moved_levels, turns
from bssgui.methods.base import Mark
from bssgui.project import storage
from bssgui.project.carrying import carry_over
from bssgui.project.project import Project
from tests import scenes

NAMES = ("Ann", "Bob", "Cy")


def talk():
    return scenes.meeting(duration_s=9.0, sample_rate=8_000, t60_s=0.1)


@cache
def run(**settings):
    return bssgui.separate(talk().mixture.T, 8_000, **{"n_sources": 3, **settings})


def talkers(result):
    """The true talker in each source, found without the code under test."""
    return np.argmax(result.audio(0) @ talk().images[:, 0].T, axis=1).tolist()


def mark_of(talker, source=0):
    turn = max((t for t in turns(run()) if talkers(run())[t.source] == talker), key=lambda t: t.stop_s - t.start_s)
    return Mark(source, turn.start_s, turn.stop_s)


def named_project():
    project = Project(check(ArrayRecording(talk().mixture, 8_000)))
    project.add_run(run())
    for source, talker in enumerate(talkers(run())):
        project.rename(source, NAMES[talker])
    return project


def names_by_talker(project):
    return {talker: project.result.touches.given_name(s) for s, talker in enumerate(talkers(project.result))}


@pytest.mark.parametrize("settings", [{"method": "mbuss", "channels": (0, 1)}, {"n_sources": 4}, {"seed": 5}])
def test_names_follow_the_talkers_even_on_another_day(settings, tmp_path):
    storage.save(named_project(), tmp_path / "talk.bssgui")
    project = storage.load(tmp_path / "talk.bssgui")
    names = project.add_run(run(**settings)).result.touches.names
    assert [talkers(project.result)[names.index(name)] for name in NAMES] == [0, 1, 2]


@pytest.mark.parametrize(("typed", "expected"), [("Cyril", "Cyril"), ("Cy", "Cy"), ("Talker 1", "Cy")])
def test_marking_one_talker_leaves_the_others_their_names(typed, expected):
    project = named_project()
    project.change("Mark", marks=(mark_of(2),), mark_names=(typed,))
    project.add_run(run(marks=project.marks))
    assert names_by_talker(project) == {0: "Ann", 1: "Bob", 2: expected}


def test_a_marked_talker_keeps_a_name_that_was_changed_on_the_lane():
    project = named_project()
    project.change("Mark", marks=(mark_of(2),), mark_names=("Cy",))
    project.add_run(run(marks=project.marks))
    project.rename(0, "Cyril")
    project.add_run(run(marks=project.marks))
    assert names_by_talker(project)[2] == "Cyril"
    project.undo()
    assert project.mark_names == ("Cy",)


def test_a_mark_that_is_removed_during_the_run_gives_its_name_to_no_other_talker():
    project = named_project()
    project.change("Mark", marks=(mark_of(1),), mark_names=("Bob",))
    project.add_run(run(marks=(mark_of(2), mark_of(1, source=1))))
    assert names_by_talker(project) == dict(enumerate(NAMES))


def test_carried_repairs_do_the_same_to_the_same_talkers():
    old, new = run(), run(marks=(mark_of(talkers(run())[2]),))
    edits = (
        Move(Rectangle(1, 3, 0, 900), 0, RESIDUAL),
        Swap(Rectangle(0, 4), 0, 2),
        Move(Rectangle(5, 6, 500, 900), None, 1),
        merge(2, 1),
    )
    old = old.touched(Touches(strength=0.4, edits=edits))
    carried = carry_over(old, new)
    assert len(carried.touches.edits) == 4 and talkers(new) != talkers(run())
    order = [talkers(new).index(talker) for talker in talkers(run())]
    error = new.touched(carried.touches).audio(0)[order] - old.audio(0)
    assert np.square(error).sum() < 0.01 * np.square(old.audio(0)).sum()
    assert carry_over(old, new.touched(carried.touches)).touches == carried.touches


def test_a_swap_is_not_carried_into_a_run_that_has_the_voices_right():
    mark = mark_of(talkers(run())[0])
    swap = Swap(Rectangle(mark.start_s, mark.start_s + 1), 0, 1)
    confused = Result(replace(run().fit))
    confused.levels()[:] = moved_levels(run().touched(Touches(edits=(swap,))))
    cough = Move(Rectangle(7, 7.5), 0, RESIDUAL)
    carried = carry_over(confused.touched(Touches(edits=(swap, cough))), run())
    assert (carried.needless, carried.touches.edits) == ((swap,), (cough,))


def test_a_merge_is_not_carried_into_a_run_that_has_one_voice_for_both():
    split = run(n_sources=4)
    twins = [source for source, talker in enumerate(talkers(split)) if talkers(split).count(talker) == 2]
    for giver, target in (twins, twins[::-1]):
        edits = merge(giver, target), Move(Rectangle(1, 2), target, RESIDUAL)
        carried = carry_over(split.touched(Touches(edits=edits)), run())
        assert carried.touches.edits == (Move(Rectangle(1, 2), talkers(run()).index(talkers(split)[target]), RESIDUAL),)


def test_repairs_beyond_a_trial_are_left_out():
    late = Move(Rectangle(8, 9), None, RESIDUAL)
    assert carry_over(run().touched(Touches(edits=(late,))), run(span_s=(0.0, 6.0))).outside == (late,)
