import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bssgui.audio.loudness import amplified, channel_peaks, comfortable_gain_db
from bssgui.audio.recording import ArrayRecording

RATE = 8000


def fed(samples, gain_db):
    return amplified(lambda start, stop: samples[start:stop], gain_db, RATE, len(samples))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(0, 60), st.integers(1, RATE - 1))
def test_no_gain_clips_and_blocks_join(seed, gain_db, join):
    read = fed(np.random.default_rng(seed).laplace(0, 0.2, RATE).astype(np.float32), gain_db)
    whole = read(0, RATE)
    assert np.abs(whole).max() <= 1 + 1e-6
    np.testing.assert_allclose(np.concatenate([read(0, join), read(join, RATE)]), whole, atol=1e-5)


def test_a_loud_passage_keeps_its_shape_and_the_rest_its_samples():
    tone = np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE)
    samples = tone * np.repeat([0.5, 3], RATE // 2)
    heard = fed(samples, 0)(0, RATE)
    np.testing.assert_allclose(heard[:3600], samples[:3600], atol=1e-9)
    np.testing.assert_allclose(heard[4100:], tone[4100:], atol=1e-6)


def test_silence_is_not_turned_up():
    assert comfortable_gain_db(channel_peaks(ArrayRecording(np.zeros((2, RATE), np.float32), RATE)).max()) == 0
