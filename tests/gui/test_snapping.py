"""A repair that is drawn from near a lane's edge takes in all that lies beyond it."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, Qt

import bssgui
from bssgui.engine.regions import Rectangle
from bssgui.engine.touches import RESIDUAL
from bssgui.gui.display import SCALES
from bssgui.gui.listening import MIXTURE
from bssgui.gui.tools.repair import Repair
from bssgui.project.edit_records import edit_from_json, edit_to_json
from tests import scenes

RATE = 48_000


@pytest.fixture
def repair(user, window):
    """A 48 kHz recording with sound at all frequencies, and the tools set to give to the residual."""
    rendering = scenes.pair(duration_s=1.5, sample_rate=RATE, t60_s=0.1)
    rng = np.random.default_rng(0)
    hiss, rumble = rng.normal(size=(2, 72_000)), np.sin(2 * np.pi * 25 * np.arange(72_000) / RATE)
    user.open_rendering(replace(rendering, mixture=(rendering.mixture + 0.01 * (hiss + rumble)).astype(np.float32)))
    user.separate(method="mbuss", n_sources=2)
    user.press("E")
    repair = window.findChild(Repair)
    repair.target.show_value(RESIDUAL)
    user.settle()
    return repair


def draw(user, tool, *points):
    """In the mixture's lane, through pixels."""
    user.workspace.requested.emit(f"tool {tool}")
    canvas, places = user.canvas(MIXTURE), [QPoint(round(x), round(y)) for x, y in points]
    user.qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=places[0])
    for place in places[1:]:
        user.qtbot.mouseMove(canvas, place)
    user.qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=places[-1])


def exported_voices(workspace, folder):
    paths = bssgui.export(workspace.result, folder)
    return np.array([soundfile.read(path)[0] for path in paths[:2]])


def test_a_repair_from_near_the_edges_leaves_nothing_in_the_files(user, workspace, repair, tmp_path):
    whole = exported_voices(workspace, tmp_path / "whole")
    plot = user.canvas(MIXTURE).plot
    top, bottom, left, right = plot.rect.top() + 5, plot.rect.bottom() - 5, plot.rect.left() + 5, plot.rect.right() - 5
    for scale in SCALES:
        workspace.display = replace(workspace.display, scale=scale, top_hz=4000.0 if scale == "mel" else 8000.0)
        for near, far in ((left, plot.x(0.3)), (right, plot.x(1.2))):
            draw(user, "rectangle", (near, top), (far, bottom))
        voices = exported_voices(workspace, tmp_path / f"{scale} rectangle")
        assert np.abs(voices[:, np.r_[: RATE // 5, -RATE // 5 : 0]]).max() < 1e-4 * np.abs(whole).max()
        np.testing.assert_allclose(voices[:, RATE // 2 : RATE], whole[:, RATE // 2 : RATE], atol=1e-6)
        workspace.project.undo()
        workspace.project.undo()

        draw(user, "lasso", (left, top), (plot.x(0.3), top + 2), (plot.x(0.3), bottom), (left + 2, bottom - 1))
        repair.size_slider.setValue(40)
        for x in (plot.x(1.3), plot.x(1.35), plot.x(1.4), plot.x(1.45), right):
            draw(user, "brush", (x, top), (x, bottom))
        voices = exported_voices(workspace, tmp_path / f"{scale} freehand")
        assert np.abs(voices[:, np.r_[: RATE // 5, -RATE // 8 : 0]]).max() < 1e-4 * np.abs(whole).max()
        np.testing.assert_allclose(voices[:, RATE // 2 : RATE], whole[:, RATE // 2 : RATE], atol=1e-6)
        assert all(edit_from_json(edit_to_json(edit)) == edit for edit in workspace.result.touches.edits)
        user.click(repair.remove)


def test_only_the_side_that_is_near_an_edge_snaps(user, workspace, repair):
    plot = user.canvas(MIXTURE).plot
    draw(user, "rectangle", (plot.x(0.5), plot.rect.bottom() - 2), (plot.x(0.7), plot.rect.bottom() - 7))
    draw(user, "rectangle", (plot.x(0.5), plot.y(2000)), (plot.x(0.7), plot.y(6000)))
    thin, middle = (edit.region for edit in workspace.result.touches.edits)
    assert thin.low_hz == -np.inf and thin.high_hz == pytest.approx(plot.hertz(plot.rect.bottom() - 7))
    assert (middle.low_hz, middle.high_hz) == pytest.approx((2000, 6000), abs=100)


def test_the_edge_of_a_zoomed_view_is_no_end_of_the_recording(user, workspace, repair):
    workspace.selection.view_s = (0.5, 1.0)
    rect = user.canvas(MIXTURE).plot.rect
    draw(user, "rectangle", (rect.left() - 2, rect.top() + 3), (rect.right() - 3, rect.bottom() - 3))
    assert workspace.result.touches.edits[0].region == Rectangle(0.5, 1.0)


def test_dragging_one_edge_of_a_selection_leaves_the_other_even_out_of_sight(user, opened, workspace):
    workspace.selection.span_s, workspace.selection.view_s = (0.2, 1.5), (1.0, 2.0)
    user.drag(MIXTURE, (1.5, 1000), (1.995, 1000))
    assert workspace.selection.span_s == pytest.approx((0.2, 2.0))
