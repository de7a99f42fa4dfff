"""How loud playback is. Nothing here touches what is separated or exported."""

import numpy as np

from bssgui.audio.programme import Feed
from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Real

_PROBES, _PROBE_S = 200, 0.15
_ORDINARY_PEAKS = (0.05, 2.0)  # floating-point files can lie far outside full scale
_COMFORTABLE_PEAK = 0.25
_LIMITER_S = 0.02


def channel_peaks(recording: Recording) -> Real:
    """From probes, if the recording is long."""
    length = round(_PROBE_S * recording.sample_rate)
    starts = range(0, recording.n_samples, max(length, recording.n_samples // _PROBES))
    return np.stack([np.abs(recording.read(start, start + length)).max(axis=1) for start in starts]).max(axis=0)


def comfortable_gain_db(peak: float) -> int:
    """0 for sound with an ordinary peak; if it is very quiet or far too loud, what brings it to a fair level."""
    if peak == 0 or _ORDINARY_PEAKS[0] <= peak <= _ORDINARY_PEAKS[1]:
        return 0
    return round(20 * np.log10(_COMFORTABLE_PEAK / peak))


def amplified(feed: Feed, gain_db: float, sample_rate: int, n_samples: int) -> Feed:
    """`feed` with a gain, which dips smoothly round any peak that would pass full scale.

    The dip depends on nearby samples alone, so blocks join exactly in whatever order they are asked for.
    """
    reach = round(_LIMITER_S * sample_rate)

    def read(start: int, stop: int) -> Real:
        first = max(0, start - 2 * reach)
        samples = feed(first, min(n_samples, stop + 2 * reach)) * 10 ** (gain_db / 20)
        heights = np.abs(np.atleast_2d(samples)).max(axis=0)
        if heights.max() > 1:
            from scipy.ndimage import maximum_filter1d, uniform_filter1d

            allowed = 1 / maximum_filter1d(np.maximum(heights, 1), 2 * reach + 1)
            samples *= uniform_filter1d(allowed, 2 * reach + 1)
        return samples[..., start - first : stop - first]

    return read
