"""Where each source is, read from the phases of its relative transfer functions (RTFs).

A room's echoes scatter the phase at any one frequency. The direct sound is the one slope that all frequencies share,
so every estimate here is the peak of a phase-only cross-correlation over the whole band.
"""

from itertools import combinations

import numpy as np
import scipy.fft

from bssgui.dsp.arrays import TINY, Complex, Real

SOUND_SPEED_M_S = 343.0
FAR_M = 1000.0

_LOWEST_HZ, _HIGHEST_HZ = 200.0, 7500.0
_LAG_STEP_S = 1 / 128_000
_LONGEST_DELAY_S = 0.02
_MOST_PAIRS = 48
_HALF_TURN = 181  # whole degrees
_RIVAL = 0.75  # of the highest peak
_FLAT = 0.02  # an array thinner than this share of its length counts as a line, or as a plane


def delays_s(rtfs: Complex, hertz: Real) -> Real:
    """How much later each source reaches each microphone than the first. rtfs: (bin, mic, source) to (mic, source)."""
    lags_s, correlations = _correlations(rtfs * rtfs[:, :1].conj(), hertz, _LONGEST_DELAY_S)
    return np.where(correlations.max(axis=0) > 0, lags_s[correlations.argmax(axis=0)], 0.0)


def azimuths_deg(rtfs: Complex, hertz: Real, mics_m: Real) -> Real:
    """Each source's direction from the array's centre, counter-clockwise from +x, in [0, 360).

    rtfs: (bin, mic, source); mics_m: (mic, 3). A line of microphones cannot tell its two sides apart, so its answers
    lie in the half plane counter-clockwise of `line_axis_deg`.
    """
    return positions(rtfs, hertz, mics_m)[0]


def positions(rtfs: Complex, hertz: Real, mics_m: Real) -> tuple[Real, Real, Real]:
    """Each source's azimuth and elevation in degrees, and its distance in metres. The last two are coarse."""
    pairs = np.array(list(combinations(range(len(mics_m)), 2)))
    first, second = pairs[np.unique(np.linspace(0, len(pairs) - 1, _MOST_PAIRS).astype(int))].T
    candidates = _candidates(mics_m)
    arrivals = arrivals_s(mics_m, *candidates)
    expected_s = (arrivals[:, second] - arrivals[:, first]).T
    lags_s, correlations = _correlations(
        rtfs[:, second] * rtfs[:, first].conj(), hertz, float(np.abs(expected_s).max())
    )
    agreement = np.zeros((rtfs.shape[2], len(arrivals)))
    for pair, lag_s in enumerate(expected_s):
        place = np.clip((lag_s - lags_s[0]) / (lags_s[1] - lags_s[0]), 0, len(lags_s) - 1.001)
        below = place.astype(int)
        curves = np.ascontiguousarray(correlations[:, pair].T)
        agreement += curves[:, below] + np.diff(curves)[:, below] * (place - below)
    best = agreement.argmax(axis=1)
    if len(arrivals) == _HALF_TURN:
        best = np.array([_direct_peak(curve) for curve in agreement])
    azimuth, elevation, distance = (values[best] for values in candidates)
    return azimuth % 360, elevation, distance


def arrivals_s(
    mics_m: Real, azimuth_deg: Real, elevation_deg: Real | float = 0, distance_m: Real | float = FAR_M
) -> Real:
    """(place, mic): when sound from each place reaches each microphone, against the array's centre."""
    azimuth, elevation, distance = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg), distance_m)
    towards = np.stack([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)], 1)
    offsets_m, distance = mics_m - mics_m.mean(axis=0), distance[:, None]
    squared = distance**2 - 2 * distance * (towards @ offsets_m.T) + np.sum(offsets_m**2, axis=1)
    return (np.sqrt(np.maximum(squared, 0)) - distance) / SOUND_SPEED_M_S


def line_axis_deg(mics_m: Real) -> float | None:
    """The direction, in (−90, 90], of the line that the microphones lie on, seen from above; None if they do not."""
    _, extents, axes = np.linalg.svd((mics_m - mics_m.mean(axis=0))[:, :2])
    if extents[1] > _FLAT * extents[0]:
        return None
    return float(90 - (90 - np.round(np.degrees(np.arctan2(axes[0, 1], axes[0, 0])), 6)) % 180)


def folded_deg(azimuth_deg: Real, mics_m: Real) -> Real:
    """Directions as `azimuths_deg` would give them: those behind a line of microphones are mirrored to its front."""
    axis_deg = line_axis_deg(mics_m)
    if axis_deg is None:
        return azimuth_deg % 360
    return (axis_deg + np.abs((azimuth_deg - axis_deg + 180) % 360 - 180)) % 360


def _candidates(mics_m: Real) -> tuple[Real, Real, Real]:
    """The azimuths, elevations and distances that this array can tell apart."""
    offsets_m = mics_m - mics_m.mean(axis=0)
    radius_m = np.linalg.norm(offsets_m, axis=1).max()
    axis_deg = line_axis_deg(mics_m)
    azimuths = np.arange(360.0) if axis_deg is None else axis_deg + np.arange(float(_HALF_TURN))
    if np.ptp(offsets_m[:, 2]) > _FLAT * radius_m and np.linalg.matrix_rank(offsets_m, _FLAT * radius_m) > 1:
        elevations = np.arange(-60.0, 61, 10)
    else:
        elevations = np.array([0.0, 15, 25, 35, 45, 55, 65] if axis_deg is None else [0.0])
    # Talkers sit close enough to a wide array for their wavefronts to be curved.
    near = radius_m > 0.15 and len(mics_m) > 2
    distances = [FAR_M, *(radius_m * np.array([1.15, 1.3, 1.5, 1.8, 2.3, 3, 5, 9]) if near else ())]
    azimuth, elevation, distance = (grid.ravel() for grid in np.meshgrid(azimuths, elevations, distances))
    return azimuth, elevation, distance


def _direct_peak(agreement: Real) -> int:
    """To a level line of microphones, echoes from floor and ceiling seem nearer to broadside than the talker is.

    Together they can outdo the direct sound, so of the peaks that rival the highest, the outermost is taken.
    """
    best, padded = int(agreement.argmax()), np.pad(agreement, 1, "reflect")
    peaks = (agreement >= padded[2:]) & (agreement >= padded[:-2]) & (agreement >= _RIVAL * agreement[best])
    rivals = [best, *np.flatnonzero(peaks)]
    return max(rivals) if best > _HALF_TURN // 2 else min(rivals)


def _correlations(cross: Complex, hertz: Real, longest_s: float) -> tuple[Real, Real]:
    """Phase-only cross-spectra (bin, pair, source) on evenly spaced bins, as lags and correlations at each."""
    bin_hz = float(hertz[1] - hertz[0])
    band = (hertz >= min(_LOWEST_HZ, hertz[-1] / 2)) & (hertz <= _HIGHEST_HZ)
    phases = np.nan_to_num(cross[band]).astype(np.complex64)
    # High frequencies count for more: they tell paths apart that low ones blur into one.
    phases *= (hertz[band] / _HIGHEST_HZ).astype(np.float32)[:, None, None] / (np.abs(phases) + np.float32(TINY))
    size = scipy.fft.next_fast_len(round(1 / (bin_hz * _LAG_STEP_S)), real=True)
    spectrum = np.zeros((*cross.shape[1:], size // 2 + 1), np.complex64)
    spectrum[..., np.round(hertz[band] / bin_hz).astype(int)] = np.moveaxis(phases, 0, -1)
    reach = min(int(longest_s * size * bin_hz) + 2, (size - 1) // 2)
    lags = np.arange(-reach, reach + 1)
    return lags / (size * bin_hz), np.moveaxis(scipy.fft.irfft(spectrum, size)[..., lags], -1, 0)
