"""What the lanes draw, against signals whose pictures are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio.recording import ArrayRecording, Recording
from bssgui.engine.checking.checkup import Checkup, check
from bssgui.engine.regions import Rectangle
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Move, Touches
from bssgui.gui.display import SCALES, Display, FrequencyAxis
from bssgui.gui.lanes.grid import Grid
from bssgui.gui.lanes.lane import Lane
from bssgui.gui.lanes.layers import Archive, Layers, Request
from bssgui.gui.lanes.pictures import draw_lanes
from bssgui.gui.listening import MIXTURE
from bssgui.gui.look.theme import LIGHT
from bssgui.gui.numerals import clock
from tests import scenes


class Beep(Recording):
    """An hour of faint hum, with 1 kHz from minute 30 to minute 31."""

    sample_rate, n_channels, n_samples, name = 16_000, 2, 3600 * 16_000, "beep"

    def __init__(self, level=1.0):
        self.level, self.samples_read = level, 0

    def _read(self, start, stop):
        self.samples_read += stop - start
        times_s = np.arange(start, stop) / self.sample_rate
        beep = 0.1 * np.sin(2000 * np.pi * times_s) * ((times_s >= 1800) & (times_s < 1860))
        return self.level * np.tile(beep + 0.01 * np.sin(500 * np.pi * times_s), (2, 1))


def layers_of(checkup, view_s, result=None, archive=None, lanes=(), references=None, budget_s=np.inf, scale="linear"):
    lanes = lanes or (Lane(MIXTURE, "sonogram"), Lane(0, "sonogram"))[: 1 + bool(result)]
    request = Request(checkup, result, lanes, view_s, (600, 200), Display(scale=scale), LIGHT, references=references)
    return Layers(archive or Archive(checkup), request, budget_s)


@pytest.fixture(scope="module")
def separation():
    checkup = check(ArrayRecording(scenes.tiny().mixture, 8000))
    return checkup, Run(checkup, Settings(n_sources=2)).finish()


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(("view_s", "level"), [((0, 3600), 1), ((1780, 1840), 1e-6), ((1799, 1801), 1e4)])
def test_a_tone_is_drawn_at_its_time_frequency_and_level(view_s, level, scale):
    [picture] = draw_lanes(layers_of(Checkup(Beep(level), (0, 1)), view_s, scale=scale))
    reach_s = max(0.06, 2 * picture.grid.step_s)

    def level_db(time_s, hertz):
        words = picture.read(time_s, hertz).replace("−", "-").replace("silent", "-999")
        return float(words.split()[0]) - 20 * np.log10(level)

    assert level_db(1800 + reach_s, 1000) == pytest.approx(-20, abs=2)
    assert level_db(1800 - reach_s, 1000) < -80 > level_db(1800 + reach_s, 1500)


def test_an_hour_is_drawn_from_a_little_of_it_and_scrolling_reads_little_more():
    checkup = Checkup(Beep(), (0, 1))
    archive = Archive(checkup)
    draw_lanes(layers_of(checkup, (0, 3600), archive=archive))
    assert checkup.recording.samples_read < 0.05 * Beep.n_samples
    hurried = layers_of(checkup, (1700, 1900), archive=archive, budget_s=1e-9)
    assert draw_lanes(hurried)[0].read(1850, 1000) == "−20 dB   (approximate)" and hurried.unfinished
    draw_lanes(layers_of(checkup, (1700, 1900), archive=archive))
    checkup.recording.samples_read = 0
    draw_lanes(layers_of(checkup, (1705, 1905), archive=archive))
    assert checkup.recording.samples_read < 60 * 16_000


@pytest.mark.parametrize("view_s", [(1795, 1805), (1799.99, 1800.01)])
def test_a_waveform_has_the_extremes_of_the_samples(view_s):
    (low, high), span_s = layers_of(Checkup(Beep(), (0, 1)), view_s).extremes(MIXTURE)
    times_s = np.linspace(*span_s, len(low))
    margin_s = (view_s[1] - view_s[0]) / 100
    assert high[times_s < 1800 - margin_s].max() == pytest.approx(0.01, abs=1e-3)
    assert (low.min(), high.max()) == pytest.approx((-0.11, 0.11), abs=0.003)


def test_a_source_is_drawn_from_its_sound_and_an_edit_shows_before_that_is_made(separation):
    checkup, result = separation
    archive = Archive(checkup)

    def codes(result, prepare):
        layers = layers_of(checkup, (0, 2), result, archive)
        for piece in layers.preparations() if prepare else ():
            piece()
        return layers.codes(0), layers

    exact, layers = codes(result, True)
    alone = layers_of(Checkup(ArrayRecording(result.audio()[:1], 8000), (0,)), (0, 2))
    loud = exact > 120
    expected_db = alone.sonograms.level_db(alone.codes(MIXTURE).astype(float))
    np.testing.assert_allclose(layers.sonograms.level_db(exact.astype(float))[loud], expected_db[loud], atol=0.51)
    assert not layers.rough
    region = Rectangle(0.5, 1.0, 1000, 2000)
    quick, layers = codes(result.touched(Touches(edits=(Move(region, 0, 1),))), False)
    inside = region.covers(layers.grid.times_s, layers.grid.hertz)
    assert layers.rough and not quick[inside].any()
    np.testing.assert_array_equal(quick[~inside], exact[~inside])


def test_the_ideal_mask_follows_the_sources_whatever_the_order_of_the_references(separation):
    checkup, result = separation
    images = scenes.tiny().images
    one, other = (layers_of(checkup, (0, 2), result, references=each) for each in (images, images[::-1, :1]))
    np.testing.assert_allclose(one.ideal.astype(int), other.ideal.astype(int), atol=2)
    for source in range(2):
        assert np.corrcoef(one.ideal[:, source].ravel(), one.shares[:, source].ravel())[0, 1] > 0.3


@given(st.floats(0, 7200), st.floats(0.02, 7200), st.integers(1, 4000), st.sampled_from(SCALES))
def test_a_grid_covers_the_view_with_about_a_column_a_pixel(start_s, length_s, width, scale):
    grid = Grid.over((start_s, start_s + length_s), (width, 90), 0.012, FrequencyAxis(scale, 8000))
    assert grid.span_s[0] - 1e-6 <= start_s and start_s + length_s <= grid.span_s[1] + 1e-6
    assert grid.n_columns <= 1.42 * width + 2
    assert [grid.point(grid.times_s[-1], hertz) for hertz in grid.hertz] == [(r, grid.n_columns - 1) for r in range(90)]


def test_the_clock_carries():
    assert [clock(59.96), clock(3599.999, 2), clock(3723, 0)] == ["1:00.0", "1:00:00.00", "1:02:03"]
