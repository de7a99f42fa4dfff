"""EMBFP: Schwartz, Gannot and Habets's section IV, in which speech is Gaussian with a variance φ at every point.

What is heard is an MVDR beamformer, then a Wiener gain, then the posterior (30).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.methods.base import Problem, State
from bssgui.methods.bfp import Beamformers, Expected, em
from bssgui.methods.binwise import fit_binwise, n_binwise_steps
from bssgui.methods.catalogue import EmbfpOptions


@dataclass(frozen=True, eq=False)
class Stochastic(Beamformers):
    xi_min: float

    def log_odds(self, snr: Real) -> tuple[Real, Real]:
        # (33) and (41) settle at φ = |y|² − ζ, so φ is set there at once and need not be kept. (42) is its floor.
        rise = np.maximum(snr, 1 / (1 - self.xi_min))  # (φ + ζ)/ζ
        gain = 1 - 1 / rise  # (32)
        odds = gain * snr
        odds -= np.log(rise, out=rise)  # (14), by (59)
        return odds, gain

    def heard_gain(self, expect: Callable[[], Expected]) -> Real:
        # A higher floor hands more points to the noise class. Unless the floor binds that class too, raising it
        # removes more noise and distorts more, the opposite of the paper's Fig. 3.
        expected = expect()
        talkers = expected.posterior[:, :-1]
        return np.maximum(expected.weight(), talkers * (self.xi_min / talkers.sum(axis=1, keepdims=True)))  # (30)


n_steps = n_binwise_steps


def fit(problem: Problem, options: EmbfpOptions) -> Iterator[State]:
    return fit_binwise(
        problem, options, lambda band: em(band, lambda theta: Stochastic(band.framing, *theta, options.xi_min))
    )
