"""OBFP: Schwartz, Gannot and Habets's oracle (section VII-A), which knows the true images.

It is GEMBFP's MVDR beamformer times its posterior, with h and R_v measured instead of estimated.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import TINY, Real, adjoint
from bssgui.dsp.stft import Framing
from bssgui.methods.base import Problem, State
from bssgui.methods.bfp import Beamformers, covariance_of
from bssgui.methods.catalogue import FrameOptions


@dataclass(frozen=True, eq=False)
class Oracle(Beamformers):
    def log_odds(self, snr: Real) -> tuple[Real, None]:
        return snr, None  # (9) with x from (20)


def n_steps(n_sources: int, n_mics: int, options: FrameOptions) -> int:
    return 1


def fit(problem: Problem, options: FrameOptions) -> Iterator[State]:
    assert problem.references is not None
    framing = Framing.lasting(options.frame_ms / 1000, problem.mixture.sample_rate)
    sounding = problem.mixture.spectra(framing)
    noise = sounding.speech.copy()
    transfers, powers = [], []
    for number, samples in enumerate(problem.references):
        yield State("Reading the references", number / problem.n_sources)
        image = np.take(framing.analyse(samples)[: len(noise)], sounding.frames, axis=2)
        source = image[:, np.vecdot(samples, samples).argmax(), None]  # x is the image where it is strongest
        energy = np.vecdot(source, source).real + TINY
        transfer = image @ adjoint(source) / energy[..., None]  # least squares
        # v is all that (3) leaves unexplained, late echoes included; the noise alone may be nil.
        noise -= transfer * source
        transfers.append(transfer)
        powers.append(energy / noise.shape[2])
    prior = np.full((len(noise), problem.n_sources + 1), 1 / (problem.n_sources + 1), np.float32)
    yield State("Oracle", 1.0, Oracle(framing, prior, np.dstack(transfers), np.hstack(powers), covariance_of(noise)))
