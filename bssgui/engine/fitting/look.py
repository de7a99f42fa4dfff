"""One block of a recording under one model: its posterior, its RTFs and its sound."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from bssgui.dsp.alignment import reordered
from bssgui.dsp.arrays import TINY, Complex, Index, Real
from bssgui.dsp.parallel import one_blas_thread
from bssgui.engine.fitting.steps import regrid
from bssgui.methods.base import Model
from bssgui.methods.mixture import Mixture, without_dc
from bssgui.methods.treble import Treble


class Look:
    """Each array is computed when first asked for, by any thread. Treat them as read-only.

    `spectra`, `posterior` and `rtfs` cover the speech band, whose frequencies are `hertz`, and all of `times_s`.
    """

    def __init__(
        self, mixture: Mixture, model: Model, order: Index, channels: tuple[int, ...], first_sample: int
    ) -> None:
        self.model = model
        self.framing = model.framing
        self.channels = channels
        """The recording's channel for each microphone of `spectra` and `rtfs`."""
        self.first_sample = first_sample
        self.n_samples = mixture.n_samples
        self.level = mixture.level
        """Multiply `spectra` by this to have the recording's own scale."""
        self._mixture = mixture
        self._sounding = mixture.spectra(self.framing)
        self.hertz = self._sounding.hertz
        self.times_s = first_sample / mixture.sample_rate + self.framing.hop_s * np.arange(
            self.framing.n_frames(mixture.n_samples)
        )
        self.order = regrid(order, len(self.hertz))
        """(bin, source): the model's own class for each source."""
        self._has_treble = len(self.hertz) < self.framing.n_bins
        self.n_sources = order.shape[1]
        self._computed: dict[str, Any] = {}
        self._lock = threading.RLock()

    @property
    def spectra(self) -> Complex:
        """(bin, mic, frame), at unit level."""
        return self._once("spectra", lambda: self._all_frames(self._sounding.speech))

    @property
    def posterior(self) -> Real:
        """(bin, class, frame): the sources, then the noise class if the method has one."""
        return self._once("posterior", lambda: self._all_posterior(self._sounding_posterior))

    @property
    def full_posterior(self) -> Real:
        """The posterior at all of `framing.hertz`, the band above speech included."""
        if not self._has_treble:
            return self.posterior
        return np.concatenate([self.posterior, self._all_posterior(self._treble.posterior())])

    @property
    def rtfs(self) -> Complex:
        """(bin, mic, source): relative transfer functions, 1 at the first microphone."""

        def compute() -> Complex:
            posterior = self._model_posterior[:, : self.n_sources]
            steering = self.model.steering(self._sounding.speech, posterior).astype(np.complex128)
            steering = np.take_along_axis(steering, self.order[:, None], axis=2)
            floor = 1e-6 * np.linalg.norm(steering, axis=1) + TINY
            steering[:, 0] = np.where(np.abs(steering[:, 0]) > floor, steering[:, 0], floor)
            return (steering / steering[:, :1]).astype(np.complex64)

        return self._once("rtfs", compute)

    def filter(self, spectra: Complex, mic: int) -> Complex:
        """Pass any spectra (bin, mic, frame) of `channels` through the filter made for the mixture.

        Returns the images (bin, source, frame) at the recording's microphone `mic`, which is one of `channels`.
        """
        speech, treble = np.split(self._sounding_frames(spectra), [len(self.hertz)])
        return self._all_frames(self._filtered(speech, treble if len(treble) else None, self.channels.index(mic)))

    def sound(self, mic: int) -> Real:
        """Each source (source, sample) at one of `channels`, at the recording's level."""
        treble = self._treble.spectra if self._has_treble else None
        images = self._filtered(self._sounding.speech, treble, self.channels.index(mic))
        samples = self.framing.synthesise(self._all_frames(images), self.n_samples)
        samples *= np.float32(self.level)
        return samples

    def masked(self, samples: Real) -> Real:
        """Share out by the posterior the (sample,) of a channel that took no part in the fit."""
        spectra = self.framing.analyse(without_dc(samples[None]))
        return self.framing.synthesise(spectra * self.full_posterior[:, : self.n_sources], self.n_samples)

    def _filtered(self, speech: Complex, treble: Complex | None, mic: int) -> Complex:
        speech_filter = self._once("filter", lambda: self.model.filter(self._sounding.speech))
        below = self._ordered(speech_filter(speech, mic))
        if treble is None:
            return below
        images = np.empty((self.framing.n_bins, *below.shape[1:]), np.complex64)
        images[: len(below)] = below
        self._treble.filter(treble, mic, images[len(below) :])
        return images

    @property
    def _model_posterior(self) -> Real:
        return self._once("model posterior", lambda: self.model.posterior(self._sounding.speech))

    @property
    def _sounding_posterior(self) -> Real:
        return self._once("sounding posterior", lambda: self._ordered(self._model_posterior))

    @property
    def _treble(self) -> Treble:
        return self._once(
            "treble",
            lambda: Treble(self._sounding.speech, self._sounding_posterior, self._mixture.treble(self.framing)),
        )

    def _ordered(self, values: Any) -> Any:
        """(bin, class, frame) with the sources in their final order."""
        return values if (self.order == np.arange(self.n_sources)).all() else reordered(values, self.order)

    def _sounding_frames(self, values: Any) -> Any:
        frames = self._sounding.frames
        return values if len(frames) == len(self.times_s) else np.take(values, frames, axis=2)

    def _all_frames(self, values: Any, silent: Any = 0) -> Any:
        """Put back the frames of digital silence."""
        if len(self._sounding.frames) == len(self.times_s):
            return values
        result = np.full((*values.shape[:2], len(self.times_s)), silent, values.dtype)
        result[..., self._sounding.frames] = values
        return result

    def _all_posterior(self, posterior: Real) -> Real:
        has_noise = posterior.shape[1] > self.n_sources
        return self._all_frames(posterior, np.eye(posterior.shape[1])[:, -1:] if has_noise else 1 / self.n_sources)

    def _once[T](self, name: str, compute: Callable[[], T]) -> T:
        if name not in self._computed:
            with self._lock, one_blas_thread():
                if name not in self._computed:
                    self._computed[name] = compute()
        return self._computed[name]
