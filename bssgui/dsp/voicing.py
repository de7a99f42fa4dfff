"""Telling a voice from other sound by its pitch, which holds from one frame to the next."""

import numpy as np
import scipy.fft

from bssgui.dsp.arrays import TINY, Flags, Real, stretches

_HARMONICS_HZ = (90.0, 1600.0)
_PITCH_HZ = (65.0, 450.0)
_ENVELOPE_HZ = 450.0  # Wider than the spacing of any voice's harmonics.
_N_LAGS = 512
_PERIODIC = 0.38
_MOST_GLIDE = 1.2  # The ratio of the pitches of neighbouring frames.
_SHORTEST_VOWEL = 4  # In frames, which are about 32 ms apart.


def periodicity(power: Real, bin_hz: float) -> tuple[Real, Real]:
    """How periodic each frame of power spectra (bin, frame) is, up to 1, and its period in arbitrary units.

    This is the peak of the autocorrelation, after the spectrum's envelope has been partly flattened. Otherwise any
    narrow noise, such as a rumble, would seem periodic.
    """
    low, top = (round(hertz / bin_hz) for hertz in _HARMONICS_HZ)
    power = power[low:top].astype(float)
    distance = np.abs(np.arange(len(power))[:, None] - np.arange(len(power))) * bin_hz / _ENVELOPE_HZ
    kernel = np.maximum(1 - distance, 0)
    envelope = kernel / kernel.sum(axis=1, keepdims=True) @ np.sqrt(power)
    weights = 1 / (envelope + 0.1 * envelope.max(axis=0, initial=0) + TINY)
    ripple = np.pad((np.sqrt(power) - envelope) * weights, ((low, 0), (0, 0)))
    shortest, longest = (round(_N_LAGS * bin_hz / hertz) for hertz in _PITCH_HZ[::-1])
    correlation = scipy.fft.rfft(ripple, _N_LAGS, axis=0).real[shortest:longest]
    scale = np.sqrt(np.sum(np.square(ripple), axis=0) * len(power) / 2) + TINY
    return correlation.max(axis=0) / scale, correlation.argmax(axis=0) + float(shortest)


def voiced(power: Real, bin_hz: float) -> Flags:
    """(frame,): the frames of power spectra (bin, frame) that belong to a vowel."""
    flags = np.zeros(power.shape[1], bool)
    strength, period = periodicity(power, bin_hz)
    glide = np.maximum(period[1:] / period[:-1], period[:-1] / period[1:])
    held = (np.minimum(strength[1:], strength[:-1]) > _PERIODIC) & (glide < _MOST_GLIDE)
    for start, stop in stretches(held):
        flags[start : stop + 1] |= stop + 1 - start >= _SHORTEST_VOWEL
    return flags
