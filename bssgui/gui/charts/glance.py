"""What the charts need of one iteration, kept small, so that dragging through a run computes no posterior twice."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Complex, Real
from bssgui.dsp.stft import Framing
from bssgui.engine.fitting.look import Look
from bssgui.engine.fitting.steps import kept_steps
from bssgui.engine.result import Result
from bssgui.gui.store import Store

_ABSENT = 0.02  # of a block's power
_STORE_BYTES = 128 << 20
_stores: WeakKeyDictionary[Recording, Store] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Glance:
    """The fields are those of `Look`."""

    framing: Framing
    first_sample: int
    n_samples: int
    channels: tuple[int, ...]
    hertz: Real
    times_s: Real
    rtfs: Complex
    shares: NDArray[np.uint8]
    """The posterior, out of 255."""
    laplace: Real | None
    """(4, bin, source): the fields of `LaplaceLaw`, if the method fits that law."""

    @classmethod
    def at(cls, look: Look, overall_rtfs: Complex | None) -> Glance:
        from bssgui.methods.mbuss import RatioMixture

        laplace = None
        if isinstance(model := look.model, RatioMixture):
            laplace = np.take_along_axis(
                np.array([model.level, model.phase, model.alpha, model.kappa]), look.order[None], 2
            )
        shares = np.multiply(look.posterior, 255.9, out=np.empty(look.posterior.shape, np.uint8), casting="unsafe")
        where = look.framing, look.first_sample, look.n_samples, look.channels, look.hertz, look.times_s
        rtfs = look.rtfs
        if overall_rtfs is not None and overall_rtfs.shape == rtfs.shape:
            # One block of a long recording may lack a talker, and then says nothing of where they are.
            power = np.einsum("bsf,bf->s", look.posterior[::4], np.abs(look.spectra[::4, 0]) ** 2)
            rtfs = np.where(power[: look.n_sources] > _ABSENT * power.sum(), rtfs, overall_rtfs)
        return cls(*where, rtfs, shares, laplace)

    @property
    def nbytes(self) -> int:
        return self.shares.nbytes + 4 * self.rtfs.nbytes  # with room for the beams that are made from it

    def rtfs_at(self, channels: tuple[int, ...]) -> Complex:
        return self.rtfs[:, [self.channels.index(channel) for channel in channels]]


def glance(result: Result, time_s: float) -> Glance:
    """Of the block that holds a moment."""
    store = _stores.setdefault(result.recording, Store(_STORE_BYTES))
    block = result.fit.span.block_at(round(time_s * result.sample_rate))
    return store.get((store.key(result), block), lambda: Glance.at(result.look(time_s), result.fit.rtfs))


def coarse_to_fine(result: Result) -> list[Result]:
    """Every kept iteration, in an order that soon has some from all along the run."""
    kept = kept_steps(result.steps)
    places = sorted(range(len(kept)), key=lambda place: -(place & -place or len(kept)))
    return [result.at(kept[place], result.aligned) for place in places]
