"""Long work as generators, so that whoever steps a fit can stop it at any moment."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from bssgui.dsp.parallel import one_blas_thread
from bssgui.methods.base import State

type Work[T] = Generator[State | None, None, T]
"""Yields a state where it has one to show, and None to offer a pause. The states' fractions are left to `paced`."""


def finished[T](work: Work[T]) -> T:
    """Do all the work, and return its result."""
    try:
        with one_blas_thread():
            while True:
                next(work)
    except StopIteration as stop:
        return stop.value


def paced(work: Work[object], n_models: int) -> Iterator[State]:
    """The states of work that shows `n_models` models in all."""
    stage, done = "Starting", 0
    while True:
        try:
            with one_blas_thread():
                state = next(work) or State(stage, 0.0)
        except StopIteration:
            return
        stage, done = state.stage, done + (state.model is not None)
        yield replace(state, fraction=min(1.0, done / n_models))
