"""The iterations of a fit, kept for scrubbing within a bounded memory."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bssgui.dsp.arrays import Index
from bssgui.engine.fitting.packing import arrays_in
from bssgui.methods.base import Model, State

HISTORY_BYTES = 96 << 20


@dataclass(frozen=True, eq=False)
class Step:
    stage: str
    iteration: int
    """Counted from 1 within its stage."""
    log_likelihood: float | None
    model: Model | None
    """None where it was let go to save memory."""
    reorder: Index | None = None

    @cached_property
    def sizes(self) -> dict[int, int]:
        """The bytes of each of the model's arrays, by identity: steps share some."""
        return {id(array): array.nbytes for array in arrays_in(self.model)}


def extended(steps: tuple[Step, ...], state: State) -> tuple[Step, ...]:
    """`steps` and one more. Past the cap, the models that lie closest to their neighbours are let go."""
    iteration = 1 + sum(step.stage == state.stage for step in steps)
    likelihood = None if state.log_likelihood is None else float(state.log_likelihood)
    result = [*steps, Step(state.stage, iteration, likelihood, state.model, state.reorder)]
    while len(kept := kept_steps(result)) > 2 and _bytes(result) > HISTORY_BYTES:
        # Early iterations change most, so gaps count for more there.
        gaps = [(after - before) / (before + 4) for before, after in zip(kept, kept[2:], strict=False)]
        dropped = kept[1 + int(np.argmin(gaps))]
        result[dropped] = replace(result[dropped], model=None)
    return tuple(result)


def kept_steps(steps: tuple[Step, ...] | list[Step]) -> list[int]:
    return [index for index, step in enumerate(steps) if step.model is not None]


def later_alignment(steps: tuple[Step, ...], index: int) -> Index | None:
    """(bin, source): which of a step's sources became each final one. None where nothing was reordered."""
    order = None
    for step in steps[index + 1 :]:
        if step.reorder is not None:
            order = step.reorder if order is None else np.take_along_axis(order, regrid(step.reorder, len(order)), 1)
    return order


def regrid(order: Index, n_bins: int) -> Index:
    """An order per bin, carried to the nearest bins of another frame length."""
    return order[np.linspace(0, len(order) - 1, n_bins).round().astype(int)]


def _bytes(steps: list[Step]) -> int:
    return sum({key: size for step in steps for key, size in step.sizes.items()}.values())
