import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton

from bssgui.gui.asking import home_of
from bssgui.gui.features import build_window
from bssgui.gui.files.view_state import show_view
from bssgui.project import storage
from bssgui.project.simulated import simulate
from tests import scenes
from tests.disk import moves_an_open_file
from tests.gui.dialogs import answering
from tests.gui.driver import Driver
from tests.takes import EDITS, QUICK, write_take

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def asks_to_save():
    return True


@pytest.fixture
def worked(user, workspace, tmp_path):
    """The project of talk.wav, separated and edited."""
    workspace.open([write_take(tmp_path / "talk.wav")])
    user.settle()
    user.separate(**QUICK)
    workspace.project.edit("Repair", EDITS[0])
    workspace.project.rename(0, "Ann")
    return workspace.project


@pytest.fixture
def saved(worked, window, tmp_path):
    storage.save(worked, tmp_path / "p.bssgui")
    window.workspace.set_project(None)
    return tmp_path / "p.bssgui"


def test_everything_is_as_it_was_left(qtbot, user, window, workspace, worked, tmp_path):
    display = workspace.display = replace(workspace.display, scale="mel", kind="mask")
    workspace.selection.view_s, workspace.selection.span_s, workspace.listener.mic = (0.5, 1.5), (0.75, 1.0), 1
    workspace.settings = replace(workspace.settings, seed=5)
    window.panels.show_only(["convergence"])
    assert window.isWindowModified()
    with answering(tmp_path / "week 1"):
        qtbot.keyClick(window, Qt.Key.Key_S, CONTROL)
    assert not window.isWindowModified()
    with answering():
        window.commands.actions["close"].trigger()
    workspace.display = replace(display, scale="log")
    window.panels.show_only([])

    workspace.open([tmp_path / "week 1.bssgui"])
    user.settle()
    assert np.array_equal(workspace.result.tracks(), worked.result.tracks())
    assert (workspace.selection.view_s, workspace.selection.span_s) == ((0.5, 1.5), (0.75, 1.0))
    assert (workspace.display, workspace.listener.mic, workspace.settings.seed) == (display, 1, 5)
    assert window.panels.opened == ["convergence"] and workspace.result.touches.name(0) == "Ann"


def test_a_view_that_makes_no_sense_is_passed_over(separated, workspace):
    before = workspace.display, workspace.settings, workspace.selection.view_s
    nonsense = {"view_s": [3, -1], "display": {"scale": "?"}, "settings": 7, "panels": 1, "mic": 9, "step": "x"}
    show_view(separated, nonsense | {"hertz": 500})
    assert (workspace.display, workspace.settings, workspace.selection.view_s) == before
    assert workspace.selection.hertz == 500


def test_closing_asks_about_unsaved_work(window, worked, tmp_path):
    with answering("Cancel"):
        assert not window.close()
    with answering("Save", ""):
        assert not window.close()
    (tmp_path / "p.bssgui").mkdir()
    with answering("Save", tmp_path / "p", "Replace"):
        assert not window.close()
    assert "is a folder" in window.notices.texts[-1]
    with answering("Save", tmp_path / "q"):
        assert window.close()
    assert storage.load(tmp_path / "q.bssgui").result.touches == worked.result.touches


def test_an_example_that_was_only_separated_closes_without_a_question(user, workspace):
    workspace.set_project(simulate(scenes.tiny().scene))
    user.separate(**QUICK)
    with answering():
        assert workspace.may_close_project()
    workspace.project.rename(0, "Ann")
    with answering("Don't save"):
        assert workspace.may_close_project()


@pytest.fixture
def finish_opening(user, workspace, worked, tmp_path):
    """Another recording is being opened over saved work, until this is called."""
    go_on = threading.Event()
    worked.mark_saved(tmp_path / "p.bssgui", worked.revision)
    workspace.load("other", lambda: go_on.wait() and simulate(scenes.tiny().scene))
    return lambda: (go_on.set(), user.settle())


def test_work_that_is_done_while_another_recording_opens_is_asked_about(workspace, worked, finish_opening):
    worked.rename(1, "Bob")
    with answering("Cancel"):
        finish_opening()
    assert workspace.project is worked and not workspace.loading


def test_a_recording_is_not_replaced_under_a_dialog(user, workspace, worked, finish_opening):
    workspace.requested.emit("checkup")
    finish_opening()
    assert workspace.project is worked
    QApplication.activeModalWidget().reject()
    user.wait(lambda: workspace.project.scene)


@moves_an_open_file
def test_moved_audio_is_asked_for(user, workspace, saved, tmp_path):
    moved = (tmp_path / "talk.wav").rename(tmp_path / "renamed.wav")
    with answering("Find it…", moved) as asked:
        workspace.open([saved])
        user.wait(lambda: workspace.project)
    assert "Where is talk.wav?" in asked[0]
    assert workspace.project.recording.paths == (moved,) and workspace.project.modified


def test_saving_does_not_make_a_folder_that_has_been_renamed_again(window, worked, tmp_path):
    worked.mark_saved(tmp_path / "old name" / "p.bssgui", worked.revision)
    with answering(tmp_path / "p"):
        window.commands.actions["save"].trigger()
    assert worked.path == tmp_path / "p.bssgui" and not (tmp_path / "old name").exists()


@moves_an_open_file
def test_files_are_offered_in_the_recordings_folder_after_it_is_renamed(user, workspace, tmp_path):
    user.drop(write_take(tmp_path / "week 1" / "talk [a].wav"))
    write_take(tmp_path / "another" / "talk [a].wav", gain=0.5)
    renamed = (tmp_path / "week 1").rename(tmp_path / "week one")
    assert home_of(workspace.project) == renamed


def test_opening_the_recording_offers_the_project_beside_it(user, window, workspace, saved, tmp_path):
    user.drop(tmp_path / "talk.wav")
    assert not window.notices.texts
    saved.rename(tmp_path / "talk.bssgui")
    user.drop(tmp_path / "talk.wav")
    user.click(next(each for each in window.notices.findChildren(QPushButton) if each.text() == "Open it"))
    user.settle()
    assert workspace.result.touches.name(0) == "Ann" and not window.notices.texts


def test_changed_audio_is_used_only_if_the_user_says_so(user, workspace, saved, tmp_path):
    write_take(tmp_path / "talk.wav", gain=0.5)
    for answer in ("Cancel", "Use it anyway"):
        with answering(answer):
            workspace.open([saved])
            user.settle()
        assert (workspace.project is None) == (answer == "Cancel")


def test_a_damaged_project_gets_a_sentence(user, window, saved):
    saved.write_bytes(saved.read_bytes()[:999])
    window.workspace.open([saved])
    user.settle()
    assert "damaged" in window.notices.texts[-1]


def test_unsaved_work_is_offered_after_a_crash_and_only_then(qtbot, user, window, worked, tmp_path):
    root = tmp_path / "home" / "GenericDataLocation" / "bssgui" / "recovery"
    user.wait(lambda: any("Ann" in index.read_text() for index in root.glob("*/index.json")))
    user.settle()
    (folder,) = root.iterdir()
    # A dead process leaves the files, and no lock on them.
    shutil.copytree(folder, root / "crashed", ignore=shutil.ignore_patterns("lock"), copy_function=shutil.copyfile)

    later = Driver(qtbot, build_window())
    qtbot.addWidget(later.window, before_close_func=lambda window: window.workspace.guards.clear())
    later.window.show()
    later.settle()
    assert later.window.notices.texts == ["bssgui stopped before your work on talk was saved."]
    with answering("Recover"):
        later.click(later.window.notices.findChild(QPushButton))
        later.settle()
    assert np.array_equal(later.workspace.result.tracks(), worked.result.tracks())
    assert not later.window.commands.actions["recover"].isEnabled()
    for each in (later.window, window):
        with answering("Don't save"):
            each.close()
    assert not list(root.iterdir())


def test_a_project_opens_under_any_name(user, workspace, saved):
    user.drop(saved.rename(saved.with_name("monday")))
    user.wait(lambda: workspace.result)
    assert workspace.result.touches.name(0) == "Ann"
    workspace.guards.clear()
