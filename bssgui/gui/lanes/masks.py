"""Posterior masks on a grid, from the best sketch at hand."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from bssgui.engine.fitting.blocks import Block
from bssgui.engine.fitting.sketch import Sketch
from bssgui.engine.result import Result
from bssgui.gui.charts.glance import coarse_to_fine, glance
from bssgui.gui.lanes.grid import Bytes, Grid
from bssgui.gui.store import Store

_SMALL_ROWS, _SMALL_POINTS = 128, 400_000
_MANY_COLUMNS = 300


@dataclass(frozen=True)
class _Kept:
    sketch: Sketch

    @property
    def nbytes(self) -> int:
        return self.sketch.values.nbytes


class Masks:
    """Keeps a few full sketches, and small ones of many more steps, so that dragging through a run is immediate."""

    def __init__(self) -> None:
        self._full, self._small = Store(40 << 20), Store(80 << 20)

    def shares(self, result: Result, grid: Grid, highest: bool = False) -> tuple[Bytes, bool]:
        """(row, source + 1, column) out of 255 with the edits drawn in, and whether `preparations` could add nothing.

        All are zero where nothing is separated. Above the speech band they repeat its top, which is a rough guide.
        With `highest`, each point has the largest share within it, as a sonogram's has the highest level, and at
        least 1 unless an edit has taken that.
        """
        shares, complete = np.zeros((grid.n_rows, result.n_sources + 1, grid.n_columns), np.uint8), True
        if result.is_long and result.aligned and result.step == len(result.steps) - 1:
            _sample(result.sketch(), grid, shares, highest)
        for block in _blocks(result, grid):
            kept = self._full.peek((self._full.key(result), block))
            if kept is None:
                kept = self._small.peek((self._small.key(result), block))
                if kept is None and not result.is_long:
                    kept = self._full_sketch(result, block)
                else:
                    complete = False
            if kept:
                _sample(kept.sketch, grid, shares, highest)
        if highest:
            np.maximum(shares, shares.any(axis=(0, 1)), out=shares)
        edited = result.touches.redrawn(shares, result.n_sources, grid.times_s, grid.hertz)
        return shares if edited is shares else np.minimum(edited, 255).astype(np.uint8), complete

    def preparations(self, result: Result, grid: Grid) -> Iterator[Callable[[], object]]:
        for block in _blocks(result, grid):
            yield partial(self._full_sketch, result, block)

    def rehearsals(self, result: Result, grid: Grid) -> Iterator[Callable[[], object]]:
        """The work that makes a small sketch of every step."""
        for then in coarse_to_fine(result):
            for block in _blocks(result, grid):
                yield partial(self._small.get, (self._small.key(then), block), partial(_rehearsed, then, block))

    def _full_sketch(self, result: Result, block: Block) -> _Kept:
        return self._full.get((self._full.key(result), block), lambda: _Kept(_sketch(result, block)))


def _blocks(result: Result, grid: Grid) -> list[Block]:
    """A block is not worth separating for one thin column at the picture's edge."""
    edge_s = grid.step_s * (grid.n_columns > _MANY_COLUMNS)
    start, stop = (time_s * result.sample_rate for time_s in (grid.span_s[0] + edge_s, grid.span_s[1] - edge_s))
    blocks = result.fit.span.blocks if grid.is_close or not result.is_long else ()
    return [block for block in blocks if block.start < stop and start < block.stop]


def _sketch(result: Result, block: Block) -> Sketch:
    look = result.look((block.start + block.stop) / 2 / result.sample_rate)
    sketch = Sketch.blank(
        replace(result.fit.span, start=block.start, stop=block.stop), look.n_sources, look.framing.hop_s
    )
    sketch.draw(look, block)
    return sketch


def _rehearsed(result: Result, block: Block) -> _Kept:
    glance(result, block.start / result.sample_rate)  # the side panels take theirs while the posterior is at hand
    return _Kept(_shrunk(_sketch(result, block)))


def _shrunk(sketch: Sketch) -> Sketch:
    n_rows, n_classes, n_columns = sketch.values.shape
    stride = -(-_SMALL_ROWS * n_classes * n_columns // _SMALL_POINTS)
    values = sketch.values[..., ::stride].reshape(_SMALL_ROWS, n_rows // _SMALL_ROWS, n_classes, -1)
    start_s = sketch.start_s - (stride - 1) * sketch.step_s / 2
    return Sketch(
        values.mean(axis=1, dtype=np.float32).astype(np.uint8), sketch.top_hz, start_s, stride * sketch.step_s
    )


def _sample(sketch: Sketch, grid: Grid, shares: Bytes, highest: bool) -> None:
    """Fill in the columns of `shares` that the sketch covers."""
    n_rows, _, n_columns = sketch.values.shape
    columns = np.floor((grid.times_s - sketch.start_s) / sketch.step_s).astype(int)
    # A sketch's last column is spare, and would blank the first of the next block.
    first, last = np.searchsorted(columns, [0, n_columns - (not sketch.values[..., -1].any())])
    if first >= last:
        return
    count = math.ceil(grid.step_s / sketch.step_s) + 1 if highest else 1
    times_s = grid.times_s[first:last] + grid.step_s * ((np.arange(count)[:, None] + 0.5) / count - 0.5)
    columns = np.floor((times_s - sketch.start_s) / sketch.step_s).astype(int).clip(0, n_columns - 1)
    taps = grid.taps(sketch.top_hz / n_rows, 0, n_rows, 4)
    values = sketch.values[taps, :, columns.min() : columns.max() + 1]
    rows = values.max(axis=0) if highest else (values.sum(axis=0, dtype=np.uint16) // len(taps)).astype(np.uint8)
    shares[..., first:last] = reduce(np.maximum, (rows.take(each, axis=2) for each in columns - columns.min()))
