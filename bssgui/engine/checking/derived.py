"""Channels that a machine made from the others: a recorder's mix, or the processed output of a USB array.

Every microphone has noise and a place of its own, so the others can explain it only so far. A derived channel has
neither, whatever a fader, a compressor or an automixer does to its gains from one moment to the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import TINY, Complex, Real, adjoint, decimated, power_of, spread
from bssgui.dsp.covariance import loaded

_RATE = 16_000
_PROBE_S, _N_PROBES = 0.512, 24
_FRAME_S, _FRAMES_PER_PROBE = 0.032, 9  # The rest of a probe leaves room for a latency.
_BAND_HZ = (300.0, 7000.0)
_MIX_FRAMES = 64
_MOST_MIXES = 4
_CLEAR_LAG = 0.15  # The height of a phase-only correlation, of which 1 is the most.

# These are in dB of a channel's power.
_LOOSEST_MIX, _SURE_MIX, _MIX_GAP = -12.0, -40.0, 10.0

_ARRAY_S, _LATENCY_S = 0.0015, 0.003  # The longest delay within an array, and the least that processing takes.
_SWING_DB = 4.0


@dataclass(frozen=True)
class Derived:
    sources: tuple[int, ...]
    """The channels that it is made from."""
    is_mix: bool
    """Otherwise it has been delayed or filtered as well."""


def derived_channels(recording: Recording, channels: Sequence[int]) -> dict[int, Derived]:
    """Those of `channels` that are made from the others. At least two are not."""
    if len(channels) < 3 or recording.duration_s < 4 * _PROBE_S:
        return {}
    probes = _Probes(recording, channels)
    found = _mixes(probes)
    found |= _processed(probes, [row for row in range(len(channels)) if row not in found])
    return {channels[row]: Derived(tuple(channels[n] for n in d.sources), d.is_mix) for row, d in found.items()}


class _Probes:
    """Short pieces from all over a recording. Channels go by their row here."""

    def __init__(self, recording: Recording, channels: Sequence[int]) -> None:
        factor = max(1, recording.sample_rate // _RATE)
        self.rate, self.n_channels = recording.sample_rate / factor, len(channels)
        length = factor * scipy.fft.next_fast_len(round(_PROBE_S * self.rate), real=True)
        starts = np.linspace(0, recording.n_samples - length, min(_N_PROBES, recording.n_samples // length))
        pieces = [decimated(recording.channels(channels, at, at + length), factor) for at in starts.astype(int)]
        samples = np.diff(np.stack(pieces, axis=1))
        self._samples = samples / (np.abs(samples).max(axis=(1, 2), keepdims=True) + np.float32(1e-37))
        self._size = scipy.fft.next_fast_len(round(_FRAME_S * self.rate), real=True)
        hertz = scipy.fft.rfftfreq(self._size, 1 / self.rate)
        self._bins = (hertz >= _BAND_HZ[0]) & (hertz <= min(_BAND_HZ[1], 0.45 * self.rate))
        self._hertz = hertz[self._bins]
        self.spectra = np.stack([self.advanced(row, 0.0) for row in range(len(channels))])
        """(channel, frame, bin)."""
        self.references = spread(len(channels), 4)
        self._correlations = self._correlate()

    def advanced(self, row: int, lag_s: float) -> Complex:
        """(frame, bin) of a channel, with a delay taken out."""
        whole = int(lag_s * self.rate)
        frames = self._samples[row, :, whole : whole + _FRAMES_PER_PROBE * self._size].reshape(-1, self._size)
        spectra = scipy.fft.rfft(frames * np.hanning(self._size).astype(np.float32))[:, self._bins]
        return spectra * np.exp(2j * np.pi * self._hertz * (lag_s - whole / self.rate)).astype(np.complex64)

    def lags_s(self, reference: int) -> Real:
        """How much later each channel is than one of the `references`, by its place among them."""
        curves = self._correlations[:, reference]
        return (curves.argmax(axis=1) - curves.shape[1] // 2) / self.rate

    def latency_s(self, row: int) -> float:
        """The clearest delay of a channel against any other, or 0 if it has none to speak of."""
        curve = self._correlations[row, self.references != row].max(axis=0)
        first = len(curve) // 2 + 6
        peak = first + int(curve[first:-1].argmax())
        before, top, after = curve[peak - 1 : peak + 2]
        if top < max(_CLEAR_LAG, before):
            return 0.0
        return float(peak + (after - before) / (2 * (2 * top - before - after) + TINY) - len(curve) // 2) / self.rate

    def _correlate(self) -> Real:
        """(channel, reference, lag): phase-only correlations, with no lag in the middle."""
        length = self._samples.shape[2] + 1
        reach = length - 2 - _FRAMES_PER_PROBE * self._size
        spectra = scipy.fft.rfft(self._samples[:, ::2], length)
        spectra /= np.abs(spectra) + np.float32(TINY)
        cross = np.stack([np.mean(spectra * spectra[row].conj(), axis=1) for row in self.references], axis=1)
        return np.roll(scipy.fft.irfft(cross, length), reach, axis=2)[..., : 2 * reach]


def _mixes(probes: _Probes) -> dict[int, Derived]:
    """Take away the best explained channel, in turn, for as long as those that are left are explained far less."""
    power = power_of(probes.spectra)
    sounding = np.flatnonzero(power.any(axis=(0, 2)))
    frames = sounding[spread(len(sounding), _MIX_FRAMES)]
    if not len(frames):
        return {}
    weights = 1 / np.sqrt(
        power[:, frames].mean(axis=0) + 0.1 * np.median(power[:, frames], axis=(0, 2))[:, None] + TINY
    )

    def whitened(spectra: Complex) -> Real:
        values = np.ascontiguousarray(spectra[..., frames, :] * weights).view(np.float32).astype(float)
        return values / (np.linalg.norm(values, axis=-1, keepdims=True) + TINY)

    units = whitened(probes.spectra).swapaxes(0, 1)  # (frame, channel, feature)
    products = units @ units.swapaxes(1, 2)
    targets = {(row, False): products[:, row] for row in range(probes.n_channels)}
    for row in range(probes.n_channels):
        if lag_s := probes.latency_s(row):
            targets[row, True] = np.einsum("fcx,fx->fc", units, whitened(probes.advanced(row, lag_s)))
    copies = np.abs(products).min(axis=0, where=products != 0, initial=1) > 1 - 1e-6
    # A compressed track and the track itself explain each other alike, and the one with more dynamics is the original.
    level_db = 10 * np.log10(power[:, frames].sum(axis=2) + TINY)
    handicap_db = 0.05 * np.ptp(np.quantile(level_db, [0.1, 0.9], axis=1), axis=0)

    left, worst_db = list(range(probes.n_channels)), -np.inf
    taken: dict[int, tuple[bool, tuple[int, ...]]] = {}
    found: dict[int, Derived] = {}
    while True:
        fits = {
            key: _mix_of(products, target, [other for other in left if not copies[key[0], other]])
            for key, target in targets.items()
            if key[0] in left
        }
        row, is_late = min(fits, key=lambda key: max(fits[key][0], _SURE_MIX) + handicap_db[key[0]])
        error_db, sources = fits[row, is_late]
        # A microphone between near neighbours is nearly their sum too, the more so the more they are alike.
        if worst_db < min(error_db - _MIX_GAP, max(_LOOSEST_MIX + 3 * error_db, _SURE_MIX)):
            found = {
                row: Derived(_mix_of(products, targets[row, is_late], left)[1] or sources, not is_late)
                for row, (is_late, sources) in taken.items()
            }
        if error_db > _LOOSEST_MIX or len(left) == 2 or len(taken) == _MOST_MIXES:
            return found
        left.remove(row)
        taken[row], worst_db = (is_late, sources), max(worst_db, error_db)


def _mix_of(products: Real, target: Real, others: list[int]) -> tuple[float, tuple[int, ...]]:
    """How much of a channel no mix of the `others` explains, in dB, and which of them are in that mix.

    products: (frame, channel, channel) and target: (frame, channel) are inner products of spectra of unit length.
    Each frame has gains of its own, and none is negative, which is what tells a mix from its tracks.
    """
    if not others:
        return 0.0, ()
    products, target = products[:, others][:, :, others] + 1e-9 * np.eye(len(others)), target[:, others]
    gains = np.linalg.solve(products, target[..., None])[..., 0]
    if _error_db(1 - np.sum(gains * target, axis=1)) < _LOOSEST_MIX:
        from scipy.optimize import nnls

        factors = np.linalg.cholesky(products)
        wanted = np.linalg.solve(factors, target[..., None])[..., 0]
        gains = np.array([nnls(factor.T, each)[0] for factor, each in zip(factors, wanted, strict=True)])
    errors = 1 - np.sum(gains * target, axis=1)
    return _error_db(errors), tuple(np.array(others)[np.quantile(gains, 0.9, axis=0) > 0.1].tolist())


def _error_db(errors: Real) -> float:
    """The mean over frames, but for the worst few: a fader may be moving in them, or a gate be shut."""
    return float(10 * np.log10(np.sort(errors)[: max(1, round(0.85 * len(errors)))].mean().clip(1e-9)))


def _processed(probes: _Probes, rows: list[int]) -> dict[int, Derived]:
    """Channels that have the phases of an array's own microphones, and two of three marks of processing.

    The marks are a latency, a gain that swings, and phases that the array explains far better than its own.
    A microphone may have any one: a long cable, an automatic gain, or the middle of the array.
    """
    if len(rows) < 3:
        return {}
    level_db = _level_db(probes.spectra)
    common_db = np.median(level_db[rows], axis=0)

    def swing_db(level_db: Real) -> float:
        return float(np.ptp(np.quantile(level_db - common_db, [0.1, 0.9])))

    swing_of = {row: swing_db(level_db[row]) for row in rows}
    lags_s = probes.lags_s(int(np.argmin([swing_of.get(row, np.inf) for row in probes.references])))
    lags_s -= np.quantile(lags_s[rows], 0.5, method="lower")
    array = [row for row in rows if swing_of[row] < _SWING_DB and abs(lags_s[row]) < _ARRAY_S]
    if len(array) < max(2, len(rows) / 2) or len(array) == len(rows):
        return {}
    mics = probes.spectra[np.array(array)[spread(len(array), 8)]]
    own_error = np.median([_phase_error(mic, np.delete(mics, number, axis=0)) for number, mic in enumerate(mics)])
    found = {}
    for row in rows:
        if row not in array and -_ARRAY_S < lags_s[row] < _PROBE_S / 3:
            spectra = probes.advanced(row, max(0.0, float(lags_s[row])))
            error = _phase_error(spectra, mics)
            marks = [lags_s[row] > _LATENCY_S, swing_db(_level_db(spectra)) > _SWING_DB, error < 0.4 * own_error]
            if error < min(1.5 * own_error + 0.03, 0.4) and sum(marks) >= 2:
                found[row] = Derived(tuple(array), False)
    return found


def _level_db(spectra: Complex) -> Real:
    """(..., frame) from (..., frame, bin), against its own median."""
    level_db = 10 * np.log10(power_of(spectra).sum(axis=-1) + TINY)
    return level_db - np.median(level_db, axis=-1, keepdims=True)


def _phase_error(target: Complex, mics: Complex) -> float:
    """From 0 to 1: how far the phases of (frame, bin) are from those of the best beam of (mic, frame, bin)."""
    size = np.linalg.norm(mics, axis=0) + np.float32(TINY)
    inputs = (mics / size).transpose(2, 0, 1)
    phases = (target / (np.abs(target) + np.float32(TINY))).T[:, None]
    beam = phases @ adjoint(inputs) @ np.linalg.inv(loaded(inputs @ adjoint(inputs), 1e-4)) @ inputs
    # The louder points count for more, as noise suppression leaves little of the others.
    weights = (size / (size + np.median(size, axis=0))).T[:, None] ** 2 * (phases != 0)
    return float(1 - np.sum(weights * np.cos(np.angle(beam * phases.conj()))) / (weights.sum() + TINY))
