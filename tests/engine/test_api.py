import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy import signal

import bssgui
from bssgui.methods.catalogue import METHODS
from tests import scenes
from tests.measures import matched, mean_snr_db, snr_db

BLIND = [name for name, method in METHODS.items() if not method.needs_references]


def separated(scene, samples=None, **settings):
    samples = scene.mixture if samples is None else samples
    return bssgui.separate(samples.T, scene.sample_rate, **{"n_sources": len(scene.images), **settings})


def test_the_library_loads_neither_qt_nor_portaudio():
    code = (
        "import sys, numpy, bssgui;"
        "bssgui.separate(numpy.random.default_rng(0).standard_normal((8000, 2)), 8000, n_sources=2).audio();"
        "sys.exit(any(name in sys.modules for name in ('PySide6', 'sounddevice')))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("method", BLIND)
def test_every_method_is_repeatable_sums_to_the_input_and_ignores_level(method):
    scene = scenes.tiny()
    result = separated(scene, method=method)
    for mic in (0, 1):
        assert result.audio(mic=mic).shape == (2, scene.mixture.shape[1])
        np.testing.assert_allclose(result.audio(mic).sum(0) + result.residual(mic), scene.mixture[mic], atol=1e-6)
    np.testing.assert_allclose(result.posterior.sum(axis=1), 1, atol=1e-4)
    assert result.posterior.shape[::2] == (len(result.hertz), len(result.times_s))
    np.testing.assert_allclose(result.rtfs[:, 0], 1, atol=1e-5)
    np.testing.assert_array_equal(separated(scene, method=method).audio(), result.audio())
    for gain in (2.0**-80, 2.0**20):
        scaled = separated(scene, scene.mixture * gain, method=method).audio() / np.float64(gain)
        assert snr_db(result.audio(), scaled + 1e-12).min() > 40


@pytest.mark.parametrize("method", BLIND)
def test_silence_and_dc_spoil_nothing(method):
    scene = scenes.pair()
    truth, gap = scene.images[:, 0], 4 * scene.sample_rate
    clean = mean_snr_db(truth, separated(scene, method=method).audio(0))
    padded = separated(scene, np.pad(scene.mixture + np.array([[0.2], [-0.1]]), ((0, 0), (gap, gap))), method=method)
    audio = padded.audio(0)
    assert np.isfinite(padded.posterior).all()
    assert not audio[:, : gap // 2].any()
    assert mean_snr_db(truth, audio[:, gap:-gap]) > clean - 2


@pytest.mark.parametrize("method", BLIND)
def test_empty_bands_give_no_nan(method):
    scene = scenes.pair(duration_s=2.0)
    spectrum = np.fft.rfft(scene.mixture.astype(float))
    spectrum[:, spectrum.shape[1] // 4 :] = 0
    result = separated(scene, np.fft.irfft(spectrum), method=method)
    assert all(np.isfinite(values).all() for values in (result.audio(), result.posterior, result.rtfs))


def test_a_file_gives_the_same_samples_as_its_array(tmp_path):
    scene = scenes.tiny()
    soundfile.write(tmp_path / "talk.wav", scene.mixture.T, scene.sample_rate, "FLOAT")
    np.testing.assert_array_equal(bssgui.separate(tmp_path / "talk.wav", n_sources=2).audio(), separated(scene).audio())


def test_the_result_outlives_changes_to_the_callers_array():
    scene = scenes.tiny()
    samples = scene.mixture.astype(np.float32)
    result = separated(scene, samples)
    samples[:] = 0
    np.testing.assert_allclose(result.tracks(0).sum(0), scene.mixture[0], atol=1e-6)


def test_an_estimated_count_gives_what_the_same_count_by_hand_does():
    scene = scenes.pair()
    counted = separated(scene, n_sources=None)
    assert (counted.n_sources, counted.count_estimated) == (2, True)
    np.testing.assert_array_equal(counted.audio(), separated(scene).audio())


def test_a_blind_method_ignores_references():
    scene = scenes.tiny()
    given = separated(scene, references=[image.T for image in scene.images])
    np.testing.assert_array_equal(given.audio(), separated(scene).audio())


def test_a_time_range_stays_in_step_with_the_recording():
    scene = scenes.pair()
    result = separated(scene, span_s=(1.0, 5.0))
    inside = slice(scene.sample_rate, 5 * scene.sample_rate)
    audio = result.audio(0)
    assert mean_snr_db(scene.images[:, 0, inside], audio[:, inside]) > 8
    assert not audio[:, : inside.start].any() and not audio[:, inside.stop :].any()
    np.testing.assert_array_equal(result.audio(0, 20_000, 90_000), audio[:, 20_000:90_000])
    with pytest.raises(bssgui.InputError, match="count samples"):
        result.audio(0, 0.5, 1.5)


def test_a_channel_left_out_of_the_fit_is_still_shared_out():
    scene = scenes.array()
    result = separated(scene, channels=[2, 1])
    assert result.rtfs.shape[1] == 2
    assert mean_snr_db(scene.images[:, 3], result.audio(3)) > 5


def test_close_microphones_are_their_talkers_own_whatever_their_gains():
    scene = scenes.podcast(3)
    gains = np.array([[1.0], [0.2], [8.0]])
    result = separated(scene, scene.mixture * gains)
    assert result.own_mics == (0, 1, 2)
    assert snr_db(scene.images[[0, 1, 2], [0, 1, 2]] * gains, result.audio()).min() > 12


@pytest.mark.parametrize("speaking", [(1, 2), (0, 2), (0, 1)])
def test_close_microphones_are_their_talkers_own_while_another_talker_is_silent(speaking):
    degrees = np.array([20, 140, 260])
    scene = scenes.rendered(scenes.scene(scenes.around(degrees, 0.4), degrees[list(speaking)], 0.7, t60_s=0.3))
    assert separated(scene).own_mics == speaking


def test_a_compact_array_is_heard_at_its_first_microphone():
    assert separated(scenes.array()).own_mics == (0, 0)


def test_the_top_octave_goes_to_the_right_voice():
    scene = scenes.pair(sample_rate=22_050, duration_s=8.0)
    audio = matched(scene.images[:, 0], bssgui.separate(scene.mixture.T, 22_050, n_sources=2).audio(0))
    high = signal.butter(8, 8500, "high", fs=22_050, output="sos")
    assert snr_db(signal.sosfilt(high, scene.images[:, 0]), signal.sosfilt(high, audio)).min() > 6


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"method": "magic"}, "no method called"),
        ({"n_sources": 0}, "1 to 8"),
        ({"n_sources": 2.5}, "1 to 8"),
        ({"n_sources": 3, "method": "embfp"}, "microphone per source"),
        ({"n_sources": 1, "method": "mbuss"}, "2 to 8"),
        ({"method": "ideal"}, "references"),
        ({"channels": [0]}, "two microphones"),
        ({"channels": [0, 7]}, "no microphone 8"),
        ({"span_s": (1.5, 1.0)}, "forwards"),
        ({"span_s": (float("nan"), 1.0)}, "forwards"),
        ({"span_s": (1.0, 1.1)}, "too short"),
        ({"marks": [(2, 0.0, 1.0)]}, "source 3"),
        ({"marks": [(0, 5.0, 6.0)]}, "within the recording"),
        ({"seed": -1}, "seed"),
        ({"colour": 3}, "no option colour"),
    ],
)
def test_bad_settings_are_refused_in_words(settings, words):
    with pytest.raises(bssgui.InputError, match=words):
        separated(scenes.tiny(), **settings)


@pytest.mark.parametrize(
    ("samples", "rate", "words"),
    [
        (np.ones((2, 9000)), 8000, "transpose"),
        (np.full((9000, 2), np.nan), 8000, "NaN"),
        (np.ones((9000, 2), complex), 8000, "real numbers"),
        (np.ones((9000, 2)), None, "sample rate"),
        (np.sin(np.arange(9000)), 8000, "(?i)mono|one channel"),
        (np.zeros((9000, 2)), 8000, "(?i)silen"),
        (np.zeros((0, 2)), 8000, "(?i)empty|no sound|no samples"),
    ],
)
def test_bad_samples_are_refused_in_words(samples, rate, words):
    with pytest.raises(bssgui.InputError, match=words):
        bssgui.separate(samples, rate)


def test_what_the_checkup_leaves_out_is_told():
    scene = scenes.tiny()
    with pytest.warns(UserWarning, match="Channel 2 is a copy of channel 1"):
        separated(scene, scene.mixture[[0, 0, 1]], method="mbuss")


def test_an_open_time_range_ends_with_the_recording():
    assert separated(scenes.tiny(), method="mbuss", span_s=(1, np.inf)).settings.span_s == (1, 2)


def test_references_are_placed_on_the_time_axis_of_tracks_in_step(tmp_path):
    scene, late = scenes.podcast(duration_s=12), 20_000
    paths = [tmp_path / "first.wav", tmp_path / "late.wav"]
    soundfile.write(paths[0], scene.mixture[0, :-late], scene.sample_rate)
    soundfile.write(paths[1], scene.mixture[1, late:], scene.sample_rate)
    with pytest.warns(UserWarning):
        result = bssgui.separate(paths, method="ideal", references=[image[:2].T for image in scene.images])
    assert snr_db(scene.images[0, 0, :-late], result.audio(0)[0, :-late]) > 10


def test_a_few_damaged_samples_in_a_floating_point_file_spoil_nothing_else(tmp_path):
    scene = scenes.tiny()
    damaged = scene.mixture.copy()
    damaged[0, 5000:5002] = 3e30, -1e22
    soundfile.write(tmp_path / "talk.wav", damaged.T, scene.sample_rate, "FLOAT")
    with pytest.warns(UserWarning, match="impossibly large"):
        result = bssgui.separate(tmp_path / "talk.wav", n_sources=2)
    clean_db = mean_snr_db(scene.images[:, 0], separated(scene).audio(0))
    assert mean_snr_db(scene.images[:, 0], result.audio(0)) > clean_db - 3
    assert {turn.source for turn in bssgui.turns(result)} == {0, 1}


def test_the_late_names_are_offered_for_completion():
    assert {"separate", "export", "Result"} <= set(dir(bssgui))
