"""Measures of a separation against the truth, in dB. They stop at ±`LIMIT_DB`, beyond which only rounding is left."""

import numpy as np
import scipy.fft
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.dsp.arrays import Complex, Real
from bssgui.dsp.parallel import map_slices, slices

LIMIT_DB = 100.0
TAPS = 512

_FFT_SIZE = 8192
_BLOCKS_AT_ONCE = 16
_MOST_COPIED = 4096  # rows of a Gram matrix: eight sources at one microphone
_LOADING = 1e-12  # references with an empty band, or channels that are filtered copies, make the equations singular
_WDO_THRESHOLD = 100  # Schwartz's β


def ratio_db(wanted: Real, unwanted: Real) -> Real:
    """Of two energies."""
    least = np.maximum(wanted, unwanted).astype(np.float64) * 10 ** (-LIMIT_DB / 10) + np.finfo(float).tiny
    return 10 * np.log10(np.maximum(wanted, least) / np.maximum(unwanted, least))


class BssEval:
    """BSS Eval version 3 (Vincent, Gribonval and Févotte, 2006; Vincent et al., 2007), for one set of references.

    An estimate is projected onto the filtered versions of one reference, and onto those of all. Every measure is a
    ratio of the energies of those projections, so the projections themselves are never formed.
    """

    def __init__(self, references: Real, taps: int = TAPS) -> None:
        """references: (source, channel, sample), none of them silent."""
        self._n_sources, self._n_channels, n_samples = references.shape
        self._signals = references.reshape(-1, n_samples)
        self._taps = taps
        ahead = _correlations(self._signals, self._signals, taps)
        self._energies = np.einsum("ii->i", ahead[..., 0]).reshape(self._n_sources, -1).sum(axis=1)
        lags = np.concatenate([ahead.swapaxes(0, 1)[..., :0:-1], ahead], axis=2)
        toeplitz = sliding_window_view(lags, taps, axis=2)[..., ::-1]
        gram = toeplitz.swapaxes(1, 2).reshape(len(lags) * taps, -1)
        self._each = [_factor(gram[part, part]) for part in slices(len(gram), self._n_channels * taps)]
        self._all = _factor(gram)

    def measures(self, estimates: Real) -> dict[str, Real]:
        """Each measure as (reference, estimate), for estimates (estimate, channel, sample) that are not silent.

        `sdr` lets the reference pass through a filter (`bss_eval_sources`); `snr` does not (`bss_eval_images`' SDR).
        """
        n_estimates, n_channels = len(estimates), self._n_channels
        cross = _correlations(self._signals, estimates.reshape(n_estimates * n_channels, -1), self._taps)
        targets = cross.swapaxes(1, 2).reshape(self._n_sources, n_channels * self._taps, -1)

        def projected(factor: Real, target: Real) -> Real:
            white = scipy.linalg.solve_triangular(factor, target, lower=True, check_finite=False)
            return np.square(white).sum(axis=0).reshape(n_estimates, n_channels).sum(axis=1)

        own = np.stack([projected(*pair) for pair in zip(self._each, targets, strict=True)])
        spanned = projected(self._all, targets.reshape(-1, targets.shape[2]))
        total = np.einsum("ecs,ecs->e", estimates, estimates, dtype=np.float64)
        true = self._energies[:, None]
        shared = np.einsum("rcec->re", cross[..., 0].reshape(self._n_sources, n_channels, n_estimates, n_channels))
        scaled = shared**2 / true
        return {
            "sdr": ratio_db(own, total - own),
            "isr": ratio_db(true, own - 2 * shared + true),
            "sir": ratio_db(own, spanned - own),
            "sar": np.broadcast_to(ratio_db(spanned, total - spanned), own.shape),
            "si_sdr": ratio_db(scaled, total - scaled),  # Le Roux et al., 2019
            "snr": ratio_db(true, total - 2 * shared + true),
        }


def filter_measures(image: Complex, passed: Complex, interference: Complex, noise: Complex) -> dict[str, float]:
    """Schwartz's (65) to (67) and (70), from one source's true `image` and what its filter passes of each part."""
    wanted = _energy(passed)
    return {
        "ser": float(ratio_db(_energy(image), _energy(image - passed - interference - noise))),
        "filter_sdr": float(ratio_db(wanted, _energy(image - passed))),
        "filter_sir": float(ratio_db(wanted, _energy(interference))),
        "rsnr": float(ratio_db(wanted, _energy(noise))),
    }


def disjointness(image: Complex, others: Complex) -> float:
    """W-disjoint orthogonality (Schwartz eq. 68, 69): 1 where a source never overlaps with the others."""
    power, rival = np.square(np.abs(image), dtype=np.float64), np.square(np.abs(others), dtype=np.float64)
    return float(np.sum(power - rival, where=power > _WDO_THRESHOLD * rival) / power.sum())


def _energy(spectra: Complex) -> Real:
    return np.square(np.abs(spectra), dtype=np.float64).sum()


def _factor(gram: Real) -> Real:
    loaded = np.array(gram, order="F")
    diagonal = np.einsum("ii->i", loaded)
    diagonal += _LOADING * diagonal + 1e-24 * diagonal.max()
    if len(loaded) <= _MOST_COPIED:  # SciPy works in place, but keeps the interpreter's lock and so stalls the window
        return np.linalg.cholesky(loaded)
    return scipy.linalg.cholesky(loaded, lower=True, overwrite_a=True, check_finite=False)


def _correlations(first: Real, second: Real, n_lags: int) -> Real:
    """The sum over n of `first[i, n] * second[j, n + lag]`, as (i, j, lag) in double precision."""
    size = max(_FFT_SIZE, 4 * n_lags)
    hop = size - n_lags

    def spectra(signals: Real, part: slice, length: int) -> Complex:
        n_blocks = -(-(part.stop - part.start) // hop)
        padded = np.zeros((len(signals), n_blocks * hop + n_lags))
        piece = signals[:, part.start : part.start + padded.shape[1]]
        padded[:, : piece.shape[1]] = piece
        blocks = sliding_window_view(padded, length, axis=1)[:, ::hop][:, :n_blocks]
        return np.ascontiguousarray(scipy.fft.rfft(blocks, size).transpose(2, 0, 1))

    def cross_spectra(part: slice) -> Real:
        cross = spectra(first, part, hop).conj() @ spectra(second, part, size).swapaxes(1, 2)
        return scipy.fft.irfft(cross, size, axis=0)[:n_lags].copy()

    return np.sum(map_slices(cross_spectra, first.shape[1], _BLOCKS_AT_ONCE * hop), axis=0).transpose(1, 2, 0)
