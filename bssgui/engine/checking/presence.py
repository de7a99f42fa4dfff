"""Searching a whole recording for a voice, before a channel is given up for having none."""

from collections.abc import Callable, Sequence

import numpy as np
import scipy.fft

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import power_of
from bssgui.dsp.parallel import slices
from bssgui.dsp.voicing import periodicity
from bssgui.engine.checking.levels import Levels

_PROBE_S = 0.048
_MOST_APART_S, _LEAST_PROBES = 0.3, 2500  # A short recording is probed from end to end.
_PROBES_AT_ONCE = 200
_RISE = 2.0  # Of a probe's amplitude over that of its quieter neighbours.
_CANDIDATES = 8
_AROUND_S = 1.0


def find_voices(recording: Recording, channels: Sequence[int], tick: Callable[[], None]) -> dict[int, int]:
    """A sample near which someone speaks, for those of `channels` in which anyone ever does.

    Probes are so close that one falls into any word or two. Round the most periodic, vowels are listened for.
    """
    rate = recording.sample_rate
    size = scipy.fft.next_fast_len(round(_PROBE_S * rate), real=True)
    count = min(recording.n_samples // size, max(_LEAST_PROBES, round(recording.duration_s / _MOST_APART_S)))
    if not channels or not count:
        return {}
    starts = np.linspace(0, recording.n_samples - size, count).astype(int).tolist()
    scores, window = np.zeros((len(channels), count)), np.hanning(size)
    for group in slices(count, _PROBES_AT_ONCE):
        tick()
        probes = np.stack([recording.read(start, start + size)[list(channels)] for start in starts[group]], axis=1)
        amplitudes = np.abs(np.diff(probes[..., :: max(1, rate // 4000)])).mean(axis=2)
        risen = amplitudes > _RISE * np.quantile(amplitudes, 0.2, axis=1, keepdims=True)
        if risen.any():
            power = power_of(scipy.fft.rfft(probes[risen] / amplitudes[risen, None] * window)).T
            # Two clicks alone are perfectly periodic, so a probe that holds little else counts for nothing.
            is_even = np.abs(np.diff(probes[risen])).max(axis=1) < 15 * np.abs(np.diff(probes[risen])).mean(axis=1)
            scores[:, group][risen] = periodicity(power, rate / size)[0] * is_even

    found, reach = {}, round(_AROUND_S * rate)
    for channel, score in zip(channels, scores, strict=True):
        for probe in np.argsort(-score)[: min(_CANDIDATES, int(np.count_nonzero(score)))]:
            first, last = max(0, starts[probe] - reach), min(recording.n_samples, starts[probe] + reach)
            if Levels(recording, [channel], first, last).has_voice(channel):
                found[channel] = starts[probe]
                break
    return found
