"""The charts' data, with no window."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from scipy.special import i0e

from bssgui.audio.recording import ArrayRecording
from bssgui.dsp.cues import DB_PER_NEPER, LaplaceLaw
from bssgui.engine.checking.checkup import check
from bssgui.engine.geometry import Geometry
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.gui.charts.beams import beams_of
from bssgui.gui.charts.catalogue import CHARTS
from bssgui.gui.charts.model import Axis, Curve, Dots, NothingToChartError
from bssgui.gui.charts.paint import ChartPainter, round_ticks
from bssgui.gui.charts.subject import Subject
from bssgui.gui.figures.page import compose
from bssgui.gui.lanes.lane import KINDS
from bssgui.gui.look.theme import DARK, SOURCE_COLOURS
from bssgui.methods.catalogue import METHODS
from bssgui.project.figures import LANES, VIEWS
from bssgui.project.project import Project
from tests import scenes

AZIMUTHS_DEG = [50, 125]


@cache
def rendering():
    return scenes.rendered(scenes.scene(scenes.line(4, 0.04), AZIMUTHS_DEG, duration_s=4, sample_rate=8000, t60_s=0.2))


def subject_for(samples, method="embfp", n_sources=2, references=None):
    checkup = check(ArrayRecording(samples, 8000))
    result = Run(checkup, Settings(method, n_sources), references).finish()
    return Subject(checkup, result, Geometry.of(rendering().mics_m, rendering().azimuths_deg))


@cache
def separated(method):
    return subject_for(rendering().mixture, method, references=rendering().images)


def painted(chart, width=330, height=240, theme=DARK):
    image = QImage(width, height, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        return ChartPainter(painter, theme).paint(chart, QRectF(0, 0, width, height))


def test_the_lists_of_views_agree():
    assert set(VIEWS) == set(LANES) | set(CHARTS)
    assert set(LANES) == {"lanes", "mixture", "all-masks", *KINDS}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_directions_and_fills_every_chart(qapp, method):
    subject = separated(method)
    assert sorted(beams_of(subject).sources) == pytest.approx(AZIMUTHS_DEG, abs=8)
    for each in (subject, replace(subject, result=subject.result.at(0), geometry=None, band_hz=(500, 9000))):
        for name, kind in CHARTS.items():
            if name == "convergence" and all(step.log_likelihood is None for step in subject.result.steps):
                with pytest.raises(NothingToChartError):
                    kind.make(each)
            else:
                placed = painted(kind.make(each))
                assert placed
                assert all(QRectF(0, 0, 330, 240).contains(plot.area) for plot in placed)


def test_each_beam_has_its_null_on_the_other_talker():
    subject = replace(separated("embfp"), band_hz=(500, 3500))
    beams = beams_of(subject)
    gains_db = beams.band_gains_db(subject.bins(beams.hertz))[np.argsort(beams.sources)][:, AZIMUTHS_DEG]
    assert gains_db.diagonal().min() > -3
    assert max(gains_db[0, 1], gains_db[1, 0]) < -15


def test_with_no_positions_the_beams_are_against_the_true_delays():
    beams = beams_of(replace(separated("embfp"), geometry=None, chosen_pair=(0, 3)))
    assert beams.mics_m is None
    assert sorted(beams.sources) == pytest.approx(-120 / 343 * np.cos(np.radians(AZIMUTHS_DEG)), abs=0.03)


@pytest.mark.parametrize("method", ["mbuss", "cacgmm"])
@pytest.mark.parametrize("swapped", [False, True])
def test_each_contour_surrounds_the_dots_of_its_colour(method, swapped):
    subject = replace(separated(method), hertz=1500)
    subject = replace(subject, chosen_pair=subject.channels[:2][:: -1 if swapped else 1])
    layers = CHARTS["scatter"].make(subject).plots[1].layers
    for colour in SOURCE_COLOURS[:2]:
        dots = np.concatenate([layer.y for layer in layers if isinstance(layer, Dots) and layer.colour == colour])
        inner = next(layer for layer in layers if isinstance(layer, Curve) and layer.colour == colour)
        assert np.nanmin(inner.y) < np.median(dots) < np.nanmax(inner.y)


def test_mbuss_is_drawn_with_its_own_density():
    subject = replace(separated("mbuss"), hertz=1500)
    look = subject.result.look()
    row = subject.bins(look.hertz).start
    level, alpha = (values[row, look.order[row, 0]] for values in (look.model.level, look.model.alpha))
    marginal = CHARTS["scatter"].make(subject).plots[0].layers[1]
    laplace = np.exp(-np.abs(marginal.x / DB_PER_NEPER - level) / alpha)
    assert marginal.y / marginal.y.max() == pytest.approx(laplace / laplace.max(), abs=1e-4)
    peak = LaplaceLaw(*np.reshape([0, 0, 0.5, 3.0], (4, 1, 1, 1))).joint(np.zeros(1), np.zeros(1))
    assert peak.item() == pytest.approx(1 / (2 * np.pi * i0e(3.0)))


def test_a_long_recording_shows_the_block_in_view_even_where_a_talker_or_all_sound_is_missing(qapp):
    both, alone = rendering().mixture, rendering().images[0]
    samples = np.hstack([np.tile(both, 7), np.tile(alone, 8), np.zeros((4, 36 * 8000), np.float32)])
    subject = subject_for(samples, "cacgmm")
    for time_s, text in ((5, "0:00–0:24"), (55, "0:48–1:12"), (90, "1:12–1:36")):
        then = replace(subject, time_s=time_s)
        assert sorted(beams_of(then).sources) == pytest.approx(AZIMUTHS_DEG, abs=8)
        for name in ("beams", "beam-map", "scatter", "phase", "rtf"):
            chart = CHARTS[name].make(then)
            assert chart.title.endswith(text)
            assert painted(chart)
    early = replace(subject, result=subject.result.at(0), time_s=5)
    page = compose(Project(subject.checkup), early, ["all-masks"], (0, 96))
    assert page.view_s == (0, 24)
    assert len(np.unique(np.frombuffer(page.lanes[0].image.constBits(), np.uint32))) > 100


def test_one_source_and_a_panel_too_small_to_draw_in(qapp):
    subject = subject_for(rendering().images[0], "auto", 1)
    assert beams_of(subject).sources == pytest.approx([50], abs=5)
    for kind in CHARTS.values():
        assert painted(kind.make(subject), theme=DARK.presenting())
        assert not painted(kind.make(subject), 40, 30)


@pytest.mark.parametrize(
    ("axis", "texts"),
    [
        (Axis(-12, 12), ["−10", "−5", "0", "5", "10"]),
        (Axis(96.68, 97.22), ["96.8", "97", "97.2"]),
        (Axis(0, 2.1, whole=True), ["0", "1", "2"]),
    ],
)
def test_ticks_are_round(axis, texts):
    assert [text for _, text in round_ticks(axis, 5)] == texts
