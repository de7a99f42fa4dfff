import numpy as np
import pytest

import bssgui
from bssgui.engine.fitting.absences import StandIn, absent
from tests import scenes


def test_only_long_silences_of_some_microphones_are_absences():
    samples = np.ones((3, 16_000), np.float32)
    samples[0, 100:1000] = 0
    samples[:, 8000:12_000] = 0
    assert absent(samples, 16_000) is None
    samples[2, 12_345:] = 0
    assert np.array_equal(np.argwhere(absent(samples, 16_000)), [(2, n) for n in range(12_345, 16_000)])


def test_a_close_microphone_that_hears_only_its_own_talker_is_left_alone():
    own = scenes.podcast(duration_s=24).images[[0, 1], [0, 1]]
    samples = (own + 1e-4 * np.random.default_rng(0).standard_normal(own.shape)).astype(np.float32)
    assert absent(samples, 16_000) is not None
    stand_in = StandIn(lambda start, stop: samples[:, start:stop], 0, samples.shape[1], 16_000)
    np.testing.assert_array_equal(stand_in.fill(samples.copy()), samples)


@pytest.mark.parametrize("hiss", [0, 1e-4])
def test_a_microphone_that_starts_late_spoils_neither_the_rest_nor_the_sum(hiss):
    rendering = scenes.meeting(n_talkers=2, duration_s=16)
    rate, truth = rendering.sample_rate, rendering.images[:, 0]
    late = rendering.mixture.copy()
    late[-1, : 4 * rate] = hiss * np.random.default_rng(0).standard_normal(4 * rate)

    def snr_db(result, part):
        errors = np.square(result.audio(mic=0)[None, :, part] - truth[:, None, part]).sum(axis=2).min(axis=1)
        return 10 * np.log10(np.square(truth[:, part]).sum() / errors.sum())

    whole, result = (bssgui.separate(samples.T, rate, n_sources=2) for samples in (rendering.mixture, late))
    after, before = slice(4 * rate, None), slice(4 * rate)
    assert snr_db(result, after) > snr_db(whole, after) - 3
    assert snr_db(result, before) > 8
    np.testing.assert_allclose(result.tracks(3).sum(axis=0), late[3], atol=1e-6)
