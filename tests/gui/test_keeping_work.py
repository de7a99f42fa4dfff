"""Nothing that the user has done or started is dropped without a word."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel, QPushButton

from bssgui.engine.exporting.export import Export
from bssgui.engine.exporting.export_options import ExportOptions
from bssgui.engine.regions import Rectangle
from bssgui.engine.touches import RESIDUAL, Move, Touches
from bssgui.gui.files.export_dialog import ExportDialog
from bssgui.gui.files.queue import QueueDialog
from bssgui.gui.files.view_state import show_view, view_of
from bssgui.gui.lessons.lesson import lessons
from bssgui.gui.tools.marks import Marks
from bssgui.project import storage
from bssgui.project.matching import same_talkers
from bssgui.project.simulated import simulate
from bssgui.rooms.examples import examples
from bssgui.rooms.scene import Scene
from tests import scenes
from tests.gui.dialogs import answering
from tests.takes import write_take

EXAMPLE = f"example {next(iter(examples()))}"
LESSON = f"lesson {next(iter(lessons()))}"


@pytest.fixture
def asks_to_save():
    return True


@pytest.fixture
def sandbox(user, window, speaker):
    """With a room that the user has changed."""
    sandbox = window.panels.open_panel("sandbox")
    sandbox.draft.put(scenes.tiny().scene)
    sandbox.draft.edit(Scene.__replace__, t60_s=0.15)
    user.settle()
    return sandbox


def start_waiting_run(user):
    user.workspace.separate(paused=True, n_sources=2)
    user.wait(lambda: user.workspace.runner.result)
    return user.workspace.runner.result


def press_notice(user, text):
    user.click(next(b for b in user.window.notices.findChildren(QPushButton) if b.text() == text and b.isVisible()))
    user.settle()


def render_in_sandbox(user):
    user.click(user.window.panels.open_panel("sandbox").go)


@pytest.mark.parametrize(
    "act",
    [
        render_in_sandbox,
        lambda user: user.workspace.separate(span_s=(0.0, 1.0)),
        lambda user: user.workspace.requested.emit(EXAMPLE),
        lambda user: user.workspace.requested.emit(LESSON),
        lambda user: user.workspace.requested.emit("close"),
        lambda user: user.window.close(),
    ],
)
def test_a_run_is_never_stopped_unasked_however_young(user, opened, workspace, act):
    result = start_waiting_run(user)
    with answering("Let it run") as asked:
        act(user)
    assert asked[0].startswith("Stop the separation?")
    assert workspace.runner.result is result and opened.isVisible() and not workspace.loading


def test_a_run_makes_way_once_that_is_agreed(user, opened, workspace):
    start_waiting_run(user)
    with answering("Stop it"):
        assert workspace.separate(n_sources=2, seed=4)
    user.settle()
    assert [run.result.settings.seed for run in workspace.project.runs] == [4]


@pytest.mark.parametrize("opened_first", [False, True])
def test_the_options_leave_a_run_alone(user, opened, workspace, opened_first):
    if opened_first:
        workspace.requested.emit("options")
    result = start_waiting_run(user)
    workspace.requested.emit("options")
    form = opened.run_controls.form
    with answering():
        user.qtbot.mouseClick(form.go, Qt.MouseButton.LeftButton)
        user.qtbot.keyClick(form.fields["seed"], Qt.Key.Key_Return)
    assert not form.go.isEnabled() and workspace.runner.result is result


def test_a_lesson_stops_its_own_run_freely_but_not_the_users(user, workspace, speaker):
    workspace.requested.emit(LESSON)
    with answering():
        for _ in range(3):
            user.wait(lambda: workspace.project and not workspace.loading)
            workspace.requested.emit("lesson next")
        user.settle()
    result = start_waiting_run(user)
    with answering("Let it run"):
        workspace.requested.emit("lesson back")
    user.qtbot.wait(30)
    assert workspace.runner.result is result


def test_the_window_does_not_close_on_a_working_queue_unasked(user, window, tmp_path):
    user.workspace.requested.emit("queue")
    queue = window.findChild(QueueDialog)
    queue.form.folder_field.setText(str(tmp_path / "out"))
    queue.add([write_take(tmp_path / "a.wav")])
    user.click(queue.go)
    with answering("Let it run"):
        assert not window.close()
    user.settle()
    assert queue.message.text().startswith("1 done")


@pytest.mark.parametrize("rendered", [False, True])
def test_an_arranged_room_is_not_dropped_unasked(user, window, workspace, sandbox, tmp_path, rendered):
    room = sandbox.draft.scene
    with answering():
        for _ in range(2 * rendered):
            user.click(sandbox.go)
            user.settle()
    for act in (
        window.close,
        window.commands.actions[EXAMPLE].trigger,
        sandbox.presets.menu().actions()[0].trigger,
        lambda: workspace.open([write_take(tmp_path / "a.wav")]),
    ):
        with answering("Cancel") as asked:
            act()
        assert asked[0].startswith("Save the room") and sandbox.draft.scene == room and not workspace.loading
    with answering("Save", tmp_path / "room.bssgui"):
        assert window.close()
    assert storage.load(tmp_path / "room.bssgui").scene == room


def test_a_room_that_was_given_up_is_not_asked_about_again(user, window, workspace, sandbox, tmp_path):
    with answering("Don't save"):
        workspace.open([write_take(tmp_path / "a.wav")])
        user.settle()
        assert window.close()


def test_a_room_is_asked_about_once_with_the_rest_of_the_work(user, window, workspace, sandbox):
    user.click(sandbox.go)
    user.settle()
    workspace.project.rename(0, "Ann")
    with answering("Don't save"):
        assert window.close()


def test_a_change_made_while_the_room_renders_stays(user, workspace, sandbox):
    user.click(sandbox.go)
    sandbox.draft.edit(Scene.__replace__, t60_s=0.25)
    user.settle()
    assert (workspace.project.scene.t60_s, sandbox.draft.scene.t60_s) == (0.15, 0.25)


def test_an_example_that_was_only_separated_closes_freely(user, window, workspace):
    window.panels.open_panel("sandbox")
    workspace.set_project(simulate(scenes.tiny().scene))
    user.separate(n_sources=2)
    with answering():
        assert window.close()


def test_a_half_typed_name_is_entered_before_a_command(user, separated, workspace):
    field = separated.lanes.row(0).header.name
    field.setFocus()
    field.selectAll()
    user.qtbot.keyClicks(field, "Ann")
    user.press("Ctrl+E")
    assert "Ann" in separated.findChild(ExportDialog).files.item(0).text()


def test_names_survive_a_mark_and_repairs_follow_in_one_step(user, window, workspace):
    user.open_rendering(scenes.meeting(duration_s=8.0, sample_rate=8_000, t60_s=0.1))
    user.separate(n_sources=3)
    project, first = workspace.project, workspace.project.current
    for source, name in enumerate(("Ann", "Bob", "Cy")):
        project.rename(source, name)
    project.edit("Rectangle", Move(Rectangle(1.0, 2.0), 2, RESIDUAL))
    project.set_strength(0.5)
    workspace.requested.emit("marks")
    marks, turn = window.findChild(Marks), max(window.lanes.studio.turns[2].tolist(), key=np.ptp)
    workspace.selection.span_s = tuple(turn)
    user.click(marks.mark)
    user.click(marks.again)
    user.settle()
    partners, names = same_talkers(first.result, project.result), project.result.touches.names
    assert partners[2] == 0 and [names[partners[source]] for source in range(3)] == ["Ann", "Bob", "Cy"]
    assert window.notices.texts == [f"This run lacks 1 repair and the strength of “{first.title}”."]
    press_notice(user, "Carry over")
    assert project.result.touches == Touches(names, 0.5, (Move(Rectangle(1.0, 2.0), 0, RESIDUAL),))
    assert not window.commands.actions["carry"].isEnabled()
    project.undo()
    assert project.result.touches == Touches(names) and window.commands.actions["carry"].isEnabled()


def test_names_and_repairs_without_a_voice_are_told(user, window, workspace):
    user.open_rendering(scenes.meeting(duration_s=8.0, sample_rate=8_000, t60_s=0.1))
    user.separate(n_sources=3)
    for source, name in enumerate(("Ann", "Bob", "Cy")):
        workspace.project.rename(source, name)
        workspace.project.edit("Rectangle", Move(Rectangle(source, source + 0.1), source, RESIDUAL))
    user.separate(n_sources=2)
    (lost,) = {"Ann", "Bob", "Cy"} - set(workspace.result.touches.names)
    assert f"is clearly {lost}." in window.notices.texts[0]
    workspace.requested.emit("carry")
    assert len(window.notices.texts) == 2
    assert window.notices.texts[-1].startswith("Carried over 2 repairs. Left out 1 repair (at 0:0")


def test_listening_has_no_say_in_an_export(user, separated, workspace):
    workspace.listener.mic = 1
    workspace.listener.toggle_mute(0)
    show_view(separated, view_of(separated))
    workspace.requested.emit("export")
    assert workspace.listener.mic == 1 and separated.findChild(ExportDialog).form.options == ExportOptions()


def test_an_iteration_or_a_strength_that_was_tried_by_ear_is_told(user, separated, workspace, tmp_path):
    with answering(tmp_path / "talk.bssgui"):
        workspace.project.set_strength(0.5)
        workspace.requested.emit("save")
    workspace.selection.step, workspace.listener.mic = 1, 1
    workspace.requested.emit("copy command")
    workspace.requested.emit("export")
    labels = [each.text() for each in separated.findChild(ExportDialog).findChildren(QLabel)]
    for texts in (separated.notices.texts, labels):
        assert any("iteration 2 of" in text and "strength is set to 0.50" in text for text in texts)
    assert "--mic" not in QGuiApplication.clipboard().text()


def test_the_queue_shows_the_options_of_a_run_that_was_chosen_to_listen_to(user, opened, workspace):
    user.separate(n_sources=2, seed=3)
    user.separate(seed=0)
    workspace.requested.emit("queue")
    queue = opened.findChild(QueueDialog)
    assert queue.options.text() == "The defaults"
    workspace.show_run(workspace.project.runs[0])
    assert queue.options.text().endswith("seed 3")
    user.qtbot.keyClick(queue, Qt.Key.Key_Escape)


def test_what_an_export_has_to_say_is_shown(user, separated, workspace, tmp_path, monkeypatch):
    write, notes = Export.write, ("One more file holds speech that is in no track.", "Another holds an early start.")
    monkeypatch.setattr(Export, "write", lambda *arguments: replace(write(*arguments), notes=notes))
    workspace.requested.emit("export")
    dialog = separated.findChild(ExportDialog)
    dialog.form.folder_field.setText(str(tmp_path / "out"))
    user.click(dialog.go)
    assert separated.notices.texts[-1].endswith(" ".join(notes))
