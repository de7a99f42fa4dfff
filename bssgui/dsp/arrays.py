"""The kinds of array that pass between modules, and the smallest things that are done to them."""

from collections.abc import Iterable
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


def decimated(samples: Real, factor: int) -> Real:
    """The mean of every `factor` samples on the last axis. It aliases, which measurements of level can bear."""
    whole = samples[..., : samples.shape[-1] // factor * factor]
    return whole.reshape(*samples.shape[:-1], -1, factor) @ np.full(factor, 1 / factor, np.float32)


def widened[A: np.ndarray](values: A, reach: int) -> A:
    """The greatest value within `reach` places on the last axis."""
    result = values.copy()
    for shift in range(1, reach + 1):
        np.maximum(result[..., shift:], values[..., :-shift], out=result[..., shift:])
        np.maximum(result[..., :-shift], values[..., shift:], out=result[..., :-shift])
    return result


def joined_ranges[T: (int, float)](ranges: Iterable[tuple[T, T]], longest_gap: float = 0) -> list[tuple[T, T]]:
    """Sorted ranges, with those that overlap or lie within `longest_gap` of each other made one."""
    joined: list[tuple[T, T]] = []
    for start, stop in ranges:
        if joined and start - joined[-1][1] <= longest_gap:
            joined[-1] = joined[-1][0], max(stop, joined[-1][1])
        else:
            joined.append((start, stop))
    return joined
