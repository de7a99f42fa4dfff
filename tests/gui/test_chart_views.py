"""The chart panels and the microphone dialog, through clicks and keys."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QInputDialog

from bssgui.dsp.cues import DB_PER_NEPER
from bssgui.engine.regions import Rectangle
from bssgui.gui.charts.cloud import cloud_of
from bssgui.gui.charts.model import Curve, Dots
from bssgui.gui.look.theme import SOURCE_COLOURS
from tests.gui.test_charts import AZIMUTHS_DEG, rendering

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(user):
    """Opens a panel on a recording that is not yet separated, and gives its view."""
    user.open_rendering(rendering())

    def open_panel(key, separate=True):
        if separate:
            user.separate(method="embfp", n_sources=2)
        view = user.window.panels.open_panel(key)
        user.settle()
        return view

    return open_panel


def spot(canvas, x, y, plot=0):
    canvas.repaint()
    return QPoint(*(round(float(value)) for value in canvas.placed[plot].pixels(x, y)))


def shares_heard(user, speaker):
    """Play to the end. How much of each talker is in what reached the device, as a power ratio."""
    user.wait(lambda: user.workspace.listener.playing)
    user.wait(lambda: not user.workspace.listener.playing)
    heard = speaker.heard()[0]
    size = len(heard) + rendering().mixture.shape[1]
    images = rendering().images[:, 0]
    matches = np.fft.irfft(np.fft.rfft(heard, size) * np.fft.rfft(images, size).conj())
    return (np.abs(matches).max(axis=1) / np.sum(images**2, axis=1)) ** 2


def test_a_panel_says_what_it_needs_and_follows_the_run_that_it_starts(user, panel):
    view = panel("convergence", separate=False)
    assert view.placeholder.isVisible()
    user.click(view.placeholder.button)
    user.wait(lambda: user.workspace.project.result)
    user.settle()
    drawn = [value for plot in view.canvases["convergence"].chart.plots for value in plot.layers[0].y]
    assert drawn[-1] == [step.log_likelihood for step in user.workspace.result.steps if step.log_likelihood][-1]


def test_a_click_on_the_likelihood_goes_to_that_iteration_and_the_other_panels_follow(user, panel, qtbot):
    canvas = panel("convergence").canvases["convergence"]
    qtbot.mouseClick(canvas, LEFT, pos=spot(canvas, 2, canvas.chart.plots[0].layers[0].y[1]))
    user.settle()
    assert user.workspace.result.step == 1
    assert canvas.chart.remark.startswith("EM, iteration 2")
    assert panel("rtf", separate=False).subject.result.step == 1


def test_the_frequency_is_shared_and_a_hidden_panel_does_no_work(user, panel, qtbot):
    scatter = panel("scatter", separate=False)
    assert {type(layer) for layer in scatter.canvases["scatter"].chart.plots[1].layers} == {Dots}
    beams = panel("beams")
    user.window.panels.show_only(["beams"])
    before = scatter.canvases["scatter"].chart
    qtbot.mouseClick(beams.canvases["beam-map"], LEFT, pos=spot(beams.canvases["beam-map"], 90, 2.0, plot=1))
    user.settle()
    assert beams.frequency.hertz.value() == user.workspace.selection.hertz == pytest.approx(2000, abs=30)
    assert scatter.canvases["scatter"].chart is before
    user.workspace.selection.hertz = 1500
    assert "1,500 Hz" in panel("scatter", separate=False).canvases["scatter"].chart.title
    qtbot.keyClick(scatter.frequency.band, Qt.Key.Key_Down)
    qtbot.keyClick(scatter.pair.first, Qt.Key.Key_Down)
    user.settle()
    assert "microphones 2 and 3 at 250–500 Hz" in scatter.canvases["scatter"].chart.title


@pytest.mark.parametrize("talker", [0, 1])
def test_a_click_on_a_direction_plays_the_talker_who_is_there(user, panel, qtbot, speaker, talker):
    canvas, angle = panel("beams").canvases["beams"], np.radians(AZIMUTHS_DEG[talker])
    user.workspace.selection.span_s = (0.5, 2.5)
    qtbot.mouseClick(canvas, LEFT, pos=spot(canvas, 0.9 * np.cos(angle), 0.9 * np.sin(angle)))
    shares = shares_heard(user, speaker)
    assert shares[talker] > 4 * shares[1 - talker]


def test_the_beam_of_the_source_that_is_heard_stands_out(user, panel):
    canvas = panel("beams").canvases["beams"]
    user.workspace.listener.listen(1)
    user.settle()
    filled = {layer.colour for layer in canvas.chart.plots[0].layers if isinstance(layer, Curve) and layer.fill}
    assert filled & set(SOURCE_COLOURS) == {SOURCE_COLOURS[1]}


def test_a_lasso_lights_the_points_inside_it_and_plays_their_talker(user, panel, qtbot, speaker):
    view = panel("scatter")
    user.workspace.selection.band_hz, user.workspace.selection.span_s = (250, 1000), (0.5, 2.5)
    user.settle()
    canvas = view.canvases["scatter"]
    reach = 0.9 * canvas.chart.plots[1].x.high
    corners = [spot(canvas, x, y, plot=1) for x, y in ((-reach, 10), (reach, 10), (reach, 80), (-reach, 80))]
    qtbot.mousePress(canvas, LEFT, pos=corners[0])
    for corner in corners[1:]:
        qtbot.mouseMove(canvas, corner)
    qtbot.mouseRelease(canvas, LEFT, pos=corners[-1])
    user.settle()

    cloud, lit = cloud_of(view.subject), user.workspace.selection.points.lit
    ild_db, ipd_deg = DB_PER_NEPER * cloud.cues[0], np.degrees(cloud.cues[1])
    inside = (np.abs(ild_db) < reach) & (np.abs(ipd_deg - 45) < 35) & (np.abs(cloud.hertz - 625) <= 375)[:, None]
    assert (lit & inside).sum() > 0.93 * (lit | inside).sum()
    user.click(view.play)
    shares = shares_heard(user, speaker)
    assert shares[1] > 4 * shares[0]  # at 125°, this talker reaches the first microphone first
    user.click(view.clear)
    assert user.workspace.selection.points is None


def test_the_keyboard_draws_a_lasso_too(user, panel, qtbot):
    canvas = panel("scatter", separate=False).canvases["phase"]
    canvas.setFocus()
    for key in (Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_Right):
        for _ in range(6):
            qtbot.keyClick(canvas, key, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(canvas, Qt.Key.Key_Return)
    user.settle()
    assert 0 < user.workspace.selection.points.lit.mean() < 0.2


def test_a_region_of_the_sonogram_lights_up_in_the_scatter(user, panel):
    view = panel("scatter")
    user.workspace.selection.region = Rectangle(1.0, 1.5, 2000, 2050)
    user.settle()
    chart, cloud = view.canvases["scatter"].chart, cloud_of(view.subject)
    expected = np.degrees(cloud.cues[1][user.workspace.selection.region.covers(cloud.times_s, cloud.hertz)])
    bright = [layer.y for layer in chart.plots[1].layers if isinstance(layer, Dots) and layer.opacity > 0.8]
    assert sorted(np.concatenate(bright)) == pytest.approx(sorted(expected))


def test_with_no_positions_the_beams_are_against_delay_until_the_user_gives_some(user, panel, qtbot):
    user.workspace.project.change("Microphones", geometry=None)
    view = panel("beams")
    assert view.canvases["beams"].chart.plots[0].x.label.startswith("Delay")
    user.click(view.give)
    dialog = QApplication.activeModalWidget()
    assert not dialog.ok.isEnabled()
    qtbot.keyClick(dialog.preset, Qt.Key.Key_Down)
    dialog.size_cm.setValue(4)
    user.click(dialog.ok)
    user.settle()
    assert user.workspace.project.geometry.mics_m[0] == pytest.approx((-0.06, 0, 0))
    assert view.canvases["beams"].chart.plots[0].square_pad
    assert not view.give.isVisible()
    user.workspace.project.undo()
    assert user.workspace.project.geometry is None


def test_a_preset_that_cannot_be_laid_out_says_why(user, qtbot, tmp_path):
    soundfile.write(tmp_path / "mono.wav", rendering().mixture[0], rendering().sample_rate)
    user.workspace.open([tmp_path / "mono.wav"])
    user.wait(lambda: user.workspace.project)
    user.workspace.requested.emit("microphones")
    dialog = QApplication.activeModalWidget()
    qtbot.keyClick(dialog.preset, Qt.Key.Key_Down)
    assert "at least two microphones" in dialog.message.text()
    assert not dialog.ok.isEnabled()
    dialog.reject()


def test_the_dialog_asks_for_a_missing_unit_and_names_a_bad_cell(user, panel, tmp_path, monkeypatch):
    user.workspace.requested.emit("microphones")
    dialog = QApplication.activeModalWidget()
    (tmp_path / "mics.txt").write_text("0 0\n40 0\n80 0\n120 5\n")
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_, **__: ("mm", True))
    dialog.read(tmp_path / "mics.txt")
    assert dialog.table.item(3, 0).text() == "12"
    dialog.table.item(1, 1).setText("two")
    assert "mic 2" in dialog.message.text()
    assert not dialog.ok.isEnabled()
    dialog.table.item(1, 1).setText("2,5")
    user.click(dialog.ok)
    assert user.workspace.project.geometry.mics_m[1] == (0.04, 0.025, 0)


def test_once_steps_is_open_a_scrub_works_out_no_beams(user, panel, monkeypatch):
    view = panel("beams")
    user.press("I")
    user.wait(lambda: view._rehearsed)
    monkeypatch.delattr("bssgui.dsp.directions.positions")
    for step in reversed(range(len(user.workspace.latest.steps) - 1)):
        user.press(",")
        user.wait(lambda step=step: view.subject.result.step == step)
