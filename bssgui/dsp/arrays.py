"""The kinds of array that pass between modules, and the smallest things that are done to them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Real = NDArray[np.floating[Any]]
type Complex = NDArray[np.complexfloating[Any, Any]]
type Index = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]

TINY = 1e-20
"""Keeps a single-precision division or logarithm finite for signals scaled to unit level."""


def adjoint(matrices: Complex) -> Complex:
    return matrices.conj().swapaxes(-1, -2)


def power_of(spectra: Complex) -> Real:
    return np.square(np.abs(spectra))


def spread(length: int, most: int) -> Index:
    """Up to `most` different places in `range(length)`, evenly spread from the first to the last."""
    return np.linspace(0, length - 1, min(most, length)).round().astype(int)


def stretches(flags: Flags) -> Index:
    """(stretch, 2): the start and stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
