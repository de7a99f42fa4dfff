"""The timeline, Look closer, repair, marks and the selection, through the mouse and the keyboard."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from bssgui.engine.regions import Rectangle
from bssgui.engine.touches import Move, Touches
from bssgui.gui.lanes.lane import KINDS
from bssgui.gui.listening import MIXTURE
from bssgui.gui.selection import Points
from bssgui.gui.tools.closer import Closer
from bssgui.gui.tools.marks import Marks
from bssgui.gui.tools.repair import Repair
from bssgui.gui.tools.timeline import Timeline
from tests import scenes


def band_power(samples, start_s, stop_s, low_hz, high_hz):
    piece = samples[round(8000 * start_s) : round(8000 * stop_s)]
    hertz = np.fft.rfftfreq(len(piece), 1 / 8000)
    return np.sum(np.abs(np.fft.rfft(piece * np.hanning(len(piece)))[(low_hz < hertz) & (hertz < high_hz)]) ** 2)


def pick(user, button, text):
    button.menu().popup(QPoint())
    entry = next(action for action in button.menu().actions() if action.text() == text)
    user.qtbot.mouseClick(button.menu(), Qt.MouseButton.LeftButton, pos=button.menu().actionGeometry(entry).center())
    user.window.activateWindow()


def test_a_run_goes_step_by_step_and_ends_as_any_other(user, separated):
    workspace, whole = user.workspace, user.workspace.result
    user.press("P")
    user.wait(lambda: workspace.runner.result)
    for count in (1, 2, 3):
        user.wait(lambda count=count: len(workspace.result.steps) == count)
        user.qtbot.wait(100)
        assert len(workspace.result.steps) == count
        user.press(".")
    timeline = separated.findChild(Timeline)
    user.click(timeline.pace)
    user.settle()
    np.testing.assert_array_equal(workspace.result.audio(), whole.audio())
    before = user.canvas(0).picture.image
    timeline.slider.setValue(0)
    user.settle()
    assert workspace.result.step == 0 and user.canvas(0).picture.image != before
    user.press("I")
    assert workspace.result is workspace.project.result and not timeline.isVisible()


@pytest.mark.parametrize(
    ("key", "points"),
    [
        ("B", [(0.5, 1000), (1.0, 1000), (1.5, 1000)]),
        ("N", [(0.5, 500), (1.5, 1500)]),
        ("O", [(0.5, 500), (1.5, 500), (1.5, 1500), (0.5, 1500)]),
    ],
)
def test_a_gesture_moves_sound_and_is_one_undo_step(user, separated, key, points):
    before = user.workspace.result.tracks(0)
    user.press(key)
    user.choose(separated.findChild(Repair).target, "Residual")
    user.drag(0, *points)
    after, inside = user.workspace.result.tracks(0), (0.7, 1.3, 850, 1150)
    assert band_power(after[0], *inside) < 1e-3 * band_power(before[0], *inside)
    assert band_power(after[0], 0.7, 1.3, 2000, 4000) == pytest.approx(
        band_power(before[0], 0.7, 1.3, 2000, 4000), 0.01
    )
    np.testing.assert_array_equal(after[1], before[1])
    np.testing.assert_allclose(after.sum(axis=0), before.sum(axis=0), atol=1e-5)
    user.settle()
    assert "Source 1: 0.00" in user.canvas(0).picture.read(1.0, 1000)
    user.press("Ctrl+Z")
    np.testing.assert_array_equal(user.workspace.result.tracks(0), before)


def test_swap_over_a_stretch_and_merge(user, separated):
    before, repair = user.workspace.result.audio(0), separated.findChild(Repair)
    user.drag(0, (0.5, 1000), (1.5, 1000))
    user.press("E")
    pick(user, repair.swap, "Source 2")
    after = user.workspace.result.audio(0)
    np.testing.assert_allclose(after[:, 5000:11000], before[::-1, 5000:11000], atol=1e-5)
    np.testing.assert_allclose(after[:, :3000], before[:, :3000], atol=1e-5)
    pick(user, repair.merge, "Source 2")
    np.testing.assert_allclose(user.workspace.result.audio(0)[0], before.sum(axis=0), atol=1e-5)
    assert 1 not in [lane.track for lane in separated.lanes.rows]


def test_a_voice_is_named_in_its_lane(user, separated):
    name = separated.lanes.row(1).header.name
    user.click(name)
    user.wait(name.hasSelectedText)
    user.qtbot.keyClicks(name, "R & <b>1")
    user.press("Return")
    assert user.workspace.result.touches.name(1) == "R & <b>1"
    assert "&lt;b&gt;" in name.toolTip() and separated.lanes.hasFocus()
    user.press("Ctrl+Z")
    assert name.text() == "Source 2"
    user.press("2")
    user.press("F2")
    user.qtbot.keyClicks(separated.focusWidget(), "oops")
    assert "oops" in name.text()
    user.press("Esc")
    assert name.text() == user.workspace.result.touches.name(1) == "Source 2"


def test_repair_opens_unarmed_for_the_voice_heard_and_can_remove_old_edits(user, separated):
    repair, project = separated.findChild(Repair), user.workspace.project
    edits = tuple(Move(Rectangle(start_s, start_s + 0.2), 0, 1) for start_s in (0.2, 1.2))
    project.current.result = project.result.touched(Touches(edits=edits))  # as if saved, so with no undo steps
    project.select(project.current)
    user.press("2")
    user.press("E")
    user.drag(0, (1.0, 1000), (1.5, 1000))
    assert repair.target.value == 1 and project.result.touches.edits == edits
    user.click(repair.remove)
    assert project.result.touches.edits == edits[:1]
    user.press("Ctrl+Z")
    assert project.result.touches.edits == edits


def test_a_remote_s_blank_key_brings_out_no_brush(user, separated):
    user.press("F5")
    user.press("B")
    assert not separated.lanes.pointer.tool


def test_marks_steer_the_next_run_and_name_its_voices(user, opened):
    marks = opened.findChild(Marks)
    user.press("T")
    for name, start_s in (("Ann", 0.1), ("Bo", 0.8), ("ANN", 1.5)):
        user.drag(MIXTURE, (start_s, 1000), (start_s + 0.4, 1000))
        user.qtbot.keyClicks(marks.name.lineEdit(), name)
        user.click(marks.mark)
    project = user.workspace.project
    assert [mark.source for mark in project.marks] == [0, 1, 0]
    user.click(marks.again)
    user.settle()
    assert project.result.settings.marks == project.marks
    assert opened.lanes.row(1).header.name.text() == "Bo"
    for start_s in (0.2, 1.6):
        user.drag(MIXTURE, (start_s, 1000), (start_s + 0.1, 1000))
        user.click(marks.remove)
    assert project.mark_names == ("Bo",) and [mark.source for mark in project.marks] == [0]


def test_look_closer_draws_every_kind_on_every_axis(user, separated):
    user.press("K")
    choices, seen = separated.findChild(Closer).choices, []
    for kind, scale in zip(KINDS.values(), ["Linear", "Log", "Mel"] * 3, strict=False):
        user.choose(choices["kind"], kind.title)
        user.choose(choices["scale"], scale)
        user.settle()
        assert user.canvas(0).picture.grid.axis.scale == scale.lower()
        assert user.canvas(0).picture.image not in seen
        seen.append(user.canvas(0).picture.image)
    user.choose(choices["beside"], "Effective gain")
    assert [lane.kind for lane in separated.lanes.rows if lane.track == 1] == ["error", "gain"]


def test_the_cursor_drives_the_frequency_and_a_click_keeps_it(user, separated):
    selection = user.workspace.selection
    user.drag(0, (1.0, 3000))
    user.hover(0, 0.5, 2000)
    assert selection.hertz == pytest.approx(2000, abs=60)
    assert "0.50 s" in separated.transport.readout.text() and "Source 1" in separated.transport.readout.text()
    QApplication.sendEvent(user.canvas(0), QEvent(QEvent.Type.Leave))
    assert selection.hertz == pytest.approx(3000, abs=60)


def test_regions_are_shared_and_points_light_up(user, separated):
    selection = user.workspace.selection
    user.drag(0, (0.5, 1000), (1.0, 2000), modifier=Qt.KeyboardModifier.ShiftModifier)
    assert selection.region.span_s == pytest.approx((0.5, 1.0), abs=0.01)
    assert selection.band_hz == pytest.approx((1000, 2000), abs=60)
    before, times_s = user.canvas(MIXTURE).picture.image, np.arange(0, 2, 0.01)
    selection.points = Points(times_s, np.array([0.0, 4000]), np.tile(times_s < 1, (2, 1)))
    user.settle()
    after, half = user.canvas(MIXTURE).picture.image, before.width() // 2
    assert after.copy(0, 0, half - 2, 99) == before.copy(0, 0, half - 2, 99) and after != before
    user.press("Esc")
    assert not selection.holds_something


def test_the_wheel_zooms_about_the_cursor(user, opened):
    canvas, place = user.canvas(MIXTURE), QPointF(user.place(MIXTURE, 1.5, 1000))
    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(canvas, QWheelEvent(place, place, QPoint(), QPoint(0, 600), *none))
    start_s, stop_s = user.workspace.selection.view_s
    assert stop_s - start_s < 0.6 and canvas.plot.time_s(place.x()) == pytest.approx(1.5, abs=0.005)
    user.press("F")
    assert user.workspace.selection.view_s == (0, 2)


def test_a_separated_project_can_replace_one_with_a_selection_while_the_tools_are_out(user, separated):
    workspace = user.workspace
    workspace.requested.emit("repair")
    workspace.selection.span_s = (0.2, 0.8)
    workspace.set_project(workspace.project)
    assert workspace.selection.span_s is None
    assert separated.commands.actions["repair"].isChecked()


@pytest.mark.parametrize("scene", [scenes.podcast, scenes.meeting])
@pytest.mark.parametrize("seed", [0, 1])
def test_voices_keep_their_lanes_while_a_run_goes(user, scene, seed):
    workspace = user.workspace
    user.open_rendering(scene(n_talkers=3, sample_rate=8000, seed=seed))
    workspace.settings = replace(workspace.settings, n_sources=3)
    user.press("P")
    user.wait(lambda: workspace.result)
    first = workspace.result.audio(0)
    user.press("P")
    user.settle()
    likeness = np.corrcoef(first, workspace.project.result.audio(0))[:3, 3:]
    assert likeness.argmax(axis=1).tolist() == [0, 1, 2]
