"""Share out what lies above the speech band, for every method.

Whoever holds the top of the speech band in a frame most likely holds the band above it too. That activity is the prior
of a short spatial clustering at each higher frequency, which therefore needs no alignment.
"""

import numpy as np

from bssgui.dsp.arrays import TINY, Complex, Real, adjoint, power_of, spread
from bssgui.dsp.covariance import loaded
from bssgui.dsp.outer import outer_products, unit_precisions
from bssgui.dsp.parallel import map_slices

_GUIDE_SHARE = 1 / 12  # of the speech band, at its top
_ITERATIONS = 2
_LOADING = 1e-2
_MOST_MICS = 4
_BAND = 64
_NEGLIGIBLE = 1e-5  # of the speech band's mean power: such bands go by activity alone
_PRIOR_FLOOR = 0.01


class Treble:
    """Made from the spectra (bin, mic, frame) of both bands, and the speech band's posterior."""

    def __init__(self, speech: Complex, posterior: Real, treble: Complex) -> None:
        guide = slice(-max(1, int(len(speech) * _GUIDE_SHARE)), None)
        power = power_of(speech[guide]).sum(axis=1)
        activity = np.einsum("ft,fkt->kt", power / (power.mean(axis=1, keepdims=True) + TINY), posterior[guide]) + TINY
        self._activity = activity / activity.sum(axis=0)
        self.spectra = treble
        self._mics = spread(treble.shape[1], _MOST_MICS)
        floor = _NEGLIGIBLE * power_of(speech[::8]).mean()

        def band(bins: slice) -> tuple[int, Real | None]:
            audible = power_of(treble[bins][::8]).mean() > floor
            return bins.start, _clustered(treble[bins][:, self._mics], self._activity) if audible else None

        self._posteriors = dict(map_slices(band, len(treble), _BAND))

    def posterior(self) -> Real:
        """(treble bin, class, frame)."""
        result = np.empty((len(self.spectra), *self._activity.shape), np.float32)
        for start, posterior in self._posteriors.items():
            result[start : start + _BAND] = self._activity if posterior is None else posterior
        return result

    def filter(self, spectra: Complex, mic: int, images: Complex) -> None:
        """Write each source's part of `spectra` at a microphone into `images` (treble bin, source, frame).

        It is the mean of the masked microphone and of the fixed beamformer that comes closest to that.
        """
        n_sources = images.shape[1]

        def band(bins: slice) -> None:
            posterior = self._posteriors[bins.start]
            masks = self._activity[:n_sources] if posterior is None else posterior[:, :n_sources]
            np.multiply(masks, spectra[bins, mic, None], out=images[bins])
            if posterior is not None:
                heard, target = self.spectra[bins][:, self._mics], masks * self.spectra[bins, mic, None]
                weights = np.linalg.solve(loaded(heard @ adjoint(heard), 1e-4), heard @ adjoint(target))
                images[bins] += adjoint(weights).astype(np.complex64) @ spectra[bins][:, self._mics]
                images[bins] *= 0.5

        map_slices(band, len(spectra), _BAND)


def _clustered(spectra: Complex, activity: Real) -> Real:
    """A few iterations of cACGMM whose weights stay tied to `activity` (class, frame)."""
    n_mics = spectra.shape[1]
    directions = outer_products(spectra)
    directions /= directions[:, :n_mics].sum(axis=1, keepdims=True) + TINY
    shares, prior = np.square(activity), activity
    for _ in range(_ITERATIONS):
        precisions, _ = unit_precisions(shares @ directions.swapaxes(1, 2), _LOADING)
        closeness = 1 / np.maximum(precisions @ directions, 1e-3)
        posterior = (prior + _PRIOR_FLOOR) * closeness**n_mics
        posterior /= posterior.sum(axis=1, keepdims=True)
        shares, prior = posterior * closeness, (activity + posterior.mean(axis=0)) / 2
    return posterior
