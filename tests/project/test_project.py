import numpy as np

from bssgui.audio.recording import ArrayRecording
from bssgui.engine.checking.checkup import check
from bssgui.engine.regions import EVERYWHERE
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Swap
from bssgui.methods.base import Mark
from bssgui.project.project import Project
from tests import scenes
from tests.takes import EDITS, QUICK


def test_undoing_every_edit_gives_the_original_samples_exactly(project):
    states = [project.result.tracks(0)]
    for edit in EDITS:
        project.edit("Repair", edit)
        states.append(project.result.tracks(0))
        assert not np.array_equal(states[-1], states[-2])
        np.testing.assert_allclose(states[-1].sum(axis=0), states[0].sum(axis=0), atol=1e-6)
    for state in reversed(states[:-1]):
        project.undo()
        assert np.array_equal(project.result.tracks(0), state)
    assert project.undo_label is None
    for state in states[1:]:
        project.redo()
        assert np.array_equal(project.result.tracks(0), state)


def test_a_drag_of_the_strength_is_one_step_and_a_new_change_ends_redo(project):
    for strength in (0.1, 0.2, 0.3):
        project.set_strength(strength)
    project.undo()
    assert (project.result.touches.strength, project.undo_label, project.redo_label) == (0, None, "Strength")
    project.change("Mark", marks=(Mark(0, 0, 1),))
    assert project.redo_label is None
    project.undo()
    assert project.marks == ()


def test_undo_never_drops_a_run_and_brings_back_a_removed_one(project):
    first = project.current
    project.rename(0, "Ann")
    second = project.add_run(project.result)
    project.undo()
    assert project.runs == [first, second] and project.current is first
    project.remove_run(first)
    assert project.runs == [second] and project.current is second
    project.undo()
    assert project.runs == [first, second]


def test_a_marked_run_takes_the_names_of_the_marks(project):
    project.change("Mark", marks=(Mark(0, 0, 1),), mark_names=("Ann", "", "Unused"))
    project.add_run(Run(project.checkup, Settings(**QUICK, marks=project.marks)).finish())
    assert project.result.touches.names == ("Ann", "")


def test_a_snapshot_is_left_alone_by_later_changes(project):
    heard = []
    project.listeners.append(lambda: heard.append(project.revision))
    snapshot = project.snapshot()
    project.rename(0, "Ann")
    project.view["zoom"] = 2
    assert (snapshot.result.touches.names, snapshot.view, heard) == ((), {}, [snapshot.revision + 1])


def test_names_given_in_a_trial_go_to_the_same_talkers_in_the_next_run(project):
    whole = project.result
    project.add_run(Run(project.checkup, Settings(**QUICK, span_s=(0.25, 1.75)), prepare=True).finish())
    project.edit("Swap", Swap(EVERYWHERE, 0, 1))
    project.rename(0, "Ann")
    ann = np.argmax(whole.audio(0) @ project.result.audio(0)[0])
    whole.levels()
    project.add_run(whole)
    assert project.result.touches.names == (("Ann", ""), ("", "Ann"))[ann]


def test_a_name_given_in_a_trial_reaches_the_earlier_run_and_is_undone_with_it(project):
    whole = project.current
    whole.result.levels()
    project.add_run(Run(project.checkup, Settings(**QUICK, span_s=(0.25, 1.75)), prepare=True).finish())
    project.edit("Swap", Swap(EVERYWHERE, 0, 1))
    ann = np.argmax(whole.result.audio(0) @ project.result.audio(0)[0])
    for name in ("An", "Ann"):
        project.rename(0, name)
        assert [whole.result.touches.given_name(source) for source in (ann, 1 - ann)] == [name, ""]
    project.undo()
    assert whole.result.touches.name(ann) == project.result.touches.name(0) == "An"
    whole.result = whole.result.touched(whole.result.touches.named(ann, "Host"))
    project.rename(0, "Ann")
    assert whole.result.touches.name(ann) == "Host"


def test_a_name_outlasts_trials_of_other_passages_and_of_fewer_talkers():
    room = scenes.podcast(3, duration_s=16.0)
    project = Project(check(ArrayRecording(room.mixture, room.sample_rate)))

    def names_by_mic(**settings):
        result = project.add_run(Run(project.checkup, Settings(**settings), prepare=True).finish()).result
        return {mic: result.touches.name(source) for source, mic in enumerate(result.own_mics)}

    names_by_mic(n_sources=3)
    for source, mic in enumerate(project.result.own_mics):
        project.rename(source, "ABC"[mic])
    assert set(names_by_mic(n_sources=2, span_s=(0, 8)).values()) < set("ABC")
    assert names_by_mic(n_sources=3) == dict(enumerate("ABC"))
    del project.runs[0], project.runs[-1]
    project.select(project.runs[0])
    assert names_by_mic(n_sources=3, span_s=(9, 16)).items() >= names_by_mic(n_sources=2, span_s=(0, 8)).items()
