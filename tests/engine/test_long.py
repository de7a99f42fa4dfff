"""Long recordings, with the lengths of the excerpt and the blocks scaled down."""

import numpy as np
import pytest

import bssgui
from bssgui.audio.recording import ArrayRecording
from bssgui.dsp.outer import outer_products
from bssgui.dsp.stft import Framing
from bssgui.engine.checking.checkup import check
from bssgui.engine.fitting import blocks, excerpt, fit
from bssgui.engine.fitting.blocks import Span
from bssgui.engine.fitting.look import Look
from bssgui.engine.fitting.sketch import LEVEL_STEP_S
from bssgui.engine.result import Result
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Touches
from bssgui.methods.base import Mark
from bssgui.methods.catalogue import METHODS
from bssgui.methods.clustering import Clustering
from bssgui.methods.pacing import finished
from bssgui.methods.points import Points
from tests import scenes
from tests.measures import matched, snr_db

RATE = 8000


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_WHOLE_S", (18.0, 18.0))


def talkers(n_seconds=20.0):
    return scenes.rendered(
        scenes.scene(scenes.around([0, 90, 180, 270], 0.06), [20, 140, 260], duration_s=n_seconds, sample_rate=RATE)
    ).images


def conversation(turns):
    """Images for turns of (who speaks, seconds); nobody speaking is digital silence."""
    images, parts, at = talkers(), [], 0
    for who, seconds in turns:
        part = images.take(np.arange(at, at + seconds * RATE), axis=2, mode="wrap")
        parts.append(part * np.isin(range(3), who)[:, None, None])
        at += seconds * RATE
    return np.concatenate(parts, axis=2)


def test_voices_keep_their_tracks_through_silence_and_a_late_arrival():
    turns = [((0,), 12), ((1,), 12), ((0, 1), 8), ((), 24), ((1,), 10), ((2,), 8), ((0, 2), 6)]
    images = conversation(turns)
    result = bssgui.separate(images.sum(0).T, RATE, n_sources=3)
    assert result.is_long
    audio = matched(images[:, 0], result.audio(0))
    ends = np.cumsum([seconds for _, seconds in turns]) * RATE
    for (who, seconds), end in zip(turns, ends, strict=True):
        part = slice(end - seconds * RATE, end)
        for talker in who:
            assert snr_db(images[talker, 0, part], audio[talker, part]) > 8
    assert not audio[:, 34 * RATE : 54 * RATE].any()
    assert result.posterior.shape[::2] == (len(result.hertz), len(result.times_s))
    assert (np.diff(result.times_s) > 0).all()


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if not method.needs_references])
def test_every_method_carries_its_order_from_block_to_block(method):
    images = conversation([((0, 1), 12), ((0,), 12), ((0, 1), 12)])[:2]
    result = bssgui.separate(images.sum(0).T, RATE, n_sources=2, method=method)
    audio = matched(images[:, 0], result.audio(0))
    for part in (slice(0, 12 * RATE), slice(24 * RATE, None)):
        assert snr_db(images[:, 0, part], audio[:, part]).min() > 3


def test_crossfades_sum_to_one():
    span = Span(ArrayRecording(np.zeros((2, 50 * RATE + 3)), RATE), (0, 1), 1234, 49 * RATE)
    total = np.zeros(span.recording.n_samples)
    for block in span.blocks:
        total[slice(*span.heard(block))] += span.faded(block, np.ones(block.last - block.first))
    np.testing.assert_allclose(total[span.start : span.stop], 1, atol=1e-6)
    assert len(span.blocks) > 2 and total.sum() == pytest.approx(span.stop - span.start)


def test_a_stored_long_run_gives_the_same_samples_without_fitting(monkeypatch):
    checkup = check(ArrayRecording(conversation([((0, 1), 25)]).sum(0), RATE))
    result = Run(checkup, Settings(n_sources=2), prepare=True).finish()
    audio = result.audio()
    step = round(LEVEL_STEP_S * RATE)
    np.testing.assert_allclose(result.levels(wait=False), np.square(audio).reshape(2, -1, step).mean(2), rtol=1e-3)
    assert result.sketch().values[..., 1:-1].any(axis=(0, 1)).all()
    again = Result.from_arrays(checkup, dict(result.to_arrays()))
    monkeypatch.setattr(type(result.steps[-1].model), "adapted", None)
    np.testing.assert_array_equal(again.audio(start=15 * RATE, stop=20 * RATE), audio[:, 15 * RATE : 20 * RATE])
    np.testing.assert_array_equal(again.sketch().values, result.sketch().values)


def test_the_excerpt_gives_a_rare_talker_a_fair_share(monkeypatch):
    monkeypatch.setattr(excerpt, "_POOL", 48)
    monkeypatch.setattr(excerpt, "_KEPT_FROM_POOL", 16)
    images = conversation([((0,), 100), ((2,), 8), ((1,), 100), ((0,), 100)])
    mixture = images.sum(0)
    # A fifth channel, which the signatures skip, tells whose turn each sample came from.
    monkeypatch.setattr(excerpt, "_MOST_MICS", 4)
    tagged = np.insert(mixture, 2, images[2, 0], axis=0)
    span = Span(ArrayRecording(tagged, RATE), tuple(range(5)), 0, tagged.shape[1])
    chosen = finished(excerpt.choose_excerpt(span, ()))
    assert chosen.samples.shape[1] <= 18 * RATE
    assert np.count_nonzero(chosen.samples[2]) > 4 * RATE


def test_marked_stretches_move_into_the_excerpt():
    mixture = conversation([((0,), 30), ((1,), 30)]).sum(0)
    span = Span(ArrayRecording(mixture, RATE), (0, 1, 2, 3), 0, mixture.shape[1])
    chosen = finished(excerpt.choose_excerpt(span, (Mark(1, 40.0, 43.0),)))
    assert chosen.marks == (Mark(1, 0.0, 3.0),)
    np.testing.assert_allclose(chosen.samples[:, RATE : 2 * RATE], mixture[:, 41 * RATE : 42 * RATE], atol=1e-3)


def test_the_arrays_of_an_earlier_iteration_are_that_iterations():
    result = bssgui.separate(conversation([((0, 1), 20)]).sum(0).T, RATE, n_sources=2)
    early = result.at(0)
    assert result.is_long and len(early.posterior) != len(result.posterior)
    assert len(early.hertz) == len(early.rtfs) == len(early.posterior)


def test_an_absent_talker_does_not_take_the_bands_that_it_was_wrongly_fitted_in():
    rng, framing = np.random.default_rng(0), Framing(RATE, 256, 64)

    def drawn(*shape):
        return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(np.complex64)

    here, wrong = drawn(129, 4, 1), slice(90, None)
    error = np.where(np.arange(129) < wrong.start, 0.3, 5).astype(np.float32)[:, None, None]
    fitted = np.concatenate([here + error * drawn(129, 4, 1), drawn(129, 4, 1)], axis=2)
    fitted[wrong, :, 1:] = (here + 0.3 * drawn(129, 4, 1))[wrong]
    shapes = outer_products(fitted).swapaxes(1, 2) + 0.5 * (np.arange(16) < 4).astype(np.float32)
    spectra = here * drawn(129, 1, 200) + 0.3 * drawn(129, 4, 200)
    points = Points(framing, spectra, np.tile(np.eye(4, dtype=np.complex64), (129, 1, 1)))
    assert Clustering.following(points, 2, shapes).activity[wrong, 0].mean() > 0.8


@pytest.mark.parametrize("seconds", [10, 25])
def test_reading_every_microphone_in_small_steps_renders_each_block_once(monkeypatch, seconds):
    monkeypatch.setattr(fit, "_SOUND_BYTES", 1)
    result = bssgui.separate(conversation([((0, 1), seconds)]).sum(0).T, RATE, n_sources=2, method="cacgmm")
    rendered, sound = [], Look.sound
    monkeypatch.setattr(Look, "sound", lambda look, mic: rendered.append(mic) or sound(look, mic))
    for start in range(0, seconds * RATE, RATE // 4):
        for mic in range(4):
            result.tracks(mic, start, start + RATE // 4)
    assert len(rendered) == 4 * len(result.fit.span.blocks)


@pytest.mark.parametrize("strength", [0, 0.5])
@pytest.mark.parametrize("use", ["own", "all", "tracks"])
def test_no_block_is_computed_twice_in_a_pass_over_the_sound(tmp_path, monkeypatch, use, strength):
    monkeypatch.setattr(fit, "_SOUND_BYTES", 0)
    scene = scenes.podcast(3, duration_s=45.0, sample_rate=RATE)
    result = bssgui.separate(scene.mixture.T, RATE, n_sources=3, method="cacgmm").touched(Touches(strength=strength))
    assert result.own_mics == (0, 1, 2)
    computed, sound = [], Look.sound
    monkeypatch.setattr(Look, "sound", lambda look, mic: computed.append((look, mic)) or sound(look, mic))
    result.tracks() if use == "tracks" else bssgui.export(result, tmp_path, mic=use)
    assert len(computed) == 3 * len(result.fit.span.blocks) == 3 * len({look for look, _ in computed})
