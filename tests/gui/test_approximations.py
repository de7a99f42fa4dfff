"""A picture keeps short sounds however far out it is zoomed, and says so when it is not the real thing."""

import math
import threading
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from bssgui.audio.recording import ArrayRecording
from bssgui.engine.checking.checkup import Checkup, check
from bssgui.engine.regions import Rectangle
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.engine.touches import RESIDUAL, Move, Touches
from bssgui.gui.display import Display
from bssgui.gui.lanes import studio
from bssgui.gui.lanes.lane import Lane, lanes_for
from bssgui.gui.lanes.layers import Archive, Layers, Request
from bssgui.gui.lanes.pictures import draw_lanes
from bssgui.gui.lanes.printing import finished_pictures, paint_lanes
from bssgui.gui.lanes.sonograms import DB_PER_CODE, TOP_CODE
from bssgui.gui.listening import MIXTURE
from bssgui.gui.look.theme import LIGHT
from bssgui.project.project import Project
from tests import scenes

RATE = 4_000


def with_slams(duration_s, times_s):
    samples = np.random.default_rng(0).standard_normal((1, duration_s * RATE), np.float32) / 1000
    for time_s in times_s:
        samples[:, round(time_s * RATE) :][:, : RATE // 20] *= 100
    return Checkup(ArrayRecording(samples, RATE), (0,))


def request_for(checkup, result=None, width=1000, view_s=None):
    view_s = view_s or (0, checkup.recording.duration_s)
    return Request(checkup, result, lanes_for(result, Display(), False), view_s, (width, 60), Display(), LIGHT)


def test_every_slam_in_an_hour_shows_at_every_zoom():
    times_s = np.sort([0.0, 3599.95, *np.random.default_rng(1).uniform(5, 3595, 20)])
    checkup = with_slams(3600, times_s)
    archive = Archive(checkup)
    assert draw_lanes(Layers(archive, request_for(checkup), math.inf))[0].approximation
    for view_s in ((0, 3600), (1000, 2400), (3300, 3600), (0, 160)):
        request = request_for(checkup, view_s=view_s)
        for piece in Layers(archive, request, math.inf).peak_preparations():
            piece()
        layers = Layers(archive, request, math.inf)
        grid, levels = layers.grid, np.median(layers.codes(MIXTURE), axis=0) * DB_PER_CODE
        near = np.abs(grid.times_s - times_s[:, None] - 0.025) < grid.step_s / 2 + 0.06
        for loud in (levels > np.median(levels) + 20, layers.extremes(MIXTURE)[0][1] > 0.1):
            assert (near & loud).any(axis=1)[near.any(axis=1)].all() and not loud[~near.any(axis=0)].any()
        assert not draw_lanes(layers)[0].approximation and not list(layers.peak_preparations())


def test_the_overview_gets_its_peaks_in_spare_time(user, window, workspace):
    workspace.set_project(Project(with_slams(900, [431.3])))
    user.wait(lambda: user.canvas(MIXTURE).picture)
    assert user.canvas(MIXTURE).tag == "Approximate"
    user.settle()
    outline = window.lanes.studio.outline
    top_row = [outline.image.pixelColor(x, 1).name() for x in range(outline.image.width())]
    tall = np.flatnonzero(np.array(top_row) != outline.background.lower())
    assert outline.grid.times_s[tall] == pytest.approx([431.3], abs=outline.grid.step_s)
    screen, plot = user.canvas(MIXTURE).grab().toImage(), user.canvas(MIXTURE).plot
    picture, x = user.canvas(MIXTURE).picture, round(plot.x(431.3))
    brightest = max(picture.image.pixelColor(column, 0).lightness() for column in range(picture.image.width()))
    assert max(screen.pixelColor(x + by, 0).lightness() for by in range(-2, 3)) == brightest
    assert not outline.approximation and not user.canvas(MIXTURE).tag


@pytest.mark.parametrize("width", [1000, 20])
def test_an_estimated_sonogram_has_few_holes_but_shows_a_repair(width):
    rendering = scenes.array(duration_s=4.0, sample_rate=8_000)
    checkup = check(ArrayRecording(rendering.mixture, 8_000))
    result = Run(checkup, Settings(n_sources=2)).finish().touched(Touches(edits=(Move(Rectangle(3, 4), 0, RESIDUAL),)))
    archive, request = Archive(checkup), request_for(checkup, result, width)
    for piece in Layers(archive, request, math.inf).peak_preparations():
        piece()
    estimated = Layers(archive, request, math.inf)
    assert [bool(picture.approximation) for picture in draw_lanes(estimated)] == [False, False, True, True, True]
    for piece in estimated.preparations():
        piece()
    real = Layers(archive, request, math.inf)
    assert not any(picture.approximation for picture in draw_lanes(real))
    for source in range(2):
        loud = real.codes(source) > TOP_CODE - 45 / DB_PER_CODE
        short_db = DB_PER_CODE * (real.codes(source).astype(int) - estimated.codes(source))
        assert np.mean(short_db[loud] > 15) < 0.02
    assert not estimated.codes(0)[:, (estimated.grid.times_s > 3.1) & (estimated.grid.times_s < 3.9)].any()


def test_lanes_are_marked_while_a_run_goes_and_nothing_moves(user, opened, workspace, monkeypatch):
    monkeypatch.setattr(studio.Studio, "_work_through", lambda *_: False)
    user.separate(n_sources=2)
    canvas, place = user.canvas(0), user.canvas(0).geometry()
    marked = canvas.grab().toImage()
    assert (canvas.tag, user.canvas(MIXTURE).tag) == ("Approximate", "")
    assert canvas.picture.read(1.0, 1000.0).endswith("(approximate)")
    monkeypatch.undo()
    workspace.runner.state_changed.emit()
    user.settle()
    assert not canvas.tag and canvas.geometry() == place and canvas.grab().toImage() != marked


def test_a_picture_that_waits_to_be_replaced_is_marked(user, separated, workspace, monkeypatch):
    gate, draw = threading.Event(), studio._draw
    monkeypatch.setattr(studio, "_draw", lambda *arguments: gate.wait(60) and draw(*arguments))
    workspace.selection.step = 0
    user.wait(lambda: user.canvas(0).tag == "Out of date")
    gate.set()
    user.settle()
    assert not user.canvas(0).tag


def test_a_figure_says_what_is_approximate(user, opened, workspace):
    def written(pictures):
        texts = []

        class Listening(QPainter):
            def drawText(self, *arguments):
                texts.append(arguments[-1])

        image = QImage(900, 300, QImage.Format.Format_RGB32)
        with Listening(image) as painter:
            paint_lanes(painter, QRectF(image.rect()), pictures, workspace.result, (0, 2), LIGHT)
        return [text for text in texts if "approximate" in text]

    user.separate(n_sources=2)
    draw = partial(
        finished_pictures, workspace.project, workspace.result, Display(), LIGHT, (800, 60), lanes=[Lane(0, "sonogram")]
    )
    assert written(draw(view_s=(0, 2))) == []
    assert written(draw(view_s=(0, 120))) == ["approximate: estimated from the mixture and the masks"]
