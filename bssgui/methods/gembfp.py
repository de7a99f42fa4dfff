"""GEMBFP: Schwartz, Gannot and Habets's section III, in which speech is an unknown to be estimated at every point.

What is heard is a beamformer alone (20). As printed, the likelihood has no upper bound: R_v turns singular along one
direction, every MVDR beamformer comes to share it, and all outputs become the same signal. By default the mixture's
covariance therefore takes the place of R_v (an MPDR beamformer), which gives up the guarantee of a rising likelihood.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bssgui.dsp.arrays import Complex, Real
from bssgui.methods.base import Problem, State
from bssgui.methods.bfp import Beamformers, Expected, em
from bssgui.methods.binwise import fit_binwise, n_binwise_steps
from bssgui.methods.catalogue import GembfpOptions


@dataclass(frozen=True, eq=False)
class Deterministic(Beamformers):
    printed: bool

    def log_odds(self, snr: Real) -> tuple[Real, None]:
        return snr, None  # (9) with x from (20)

    @property
    def minimised(self) -> Complex:
        return self.noise if self.printed else self.covariance

    def heard_gain(self, expect: Callable[[], Expected]) -> None:
        return None


n_steps = n_binwise_steps


def fit(problem: Problem, options: GembfpOptions) -> Iterator[State]:
    printed = options.update == "printed"
    return fit_binwise(
        problem, options, lambda band: em(band, lambda theta: Deterministic(band.framing, *theta, printed))
    )
