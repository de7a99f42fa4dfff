"""Zoomed-out tiles in which each column has the highest level and the largest samples of all the time that it spans.

Reading all of an hour takes many seconds, so they are made in spare time, and sampled tiles stand in until then.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial

from bssgui.gui.lanes.grid import Grid
from bssgui.gui.lanes.tiles import DENSE_LEVELS, TILE, Sheet, narrowed, tiles
from bssgui.gui.store import Store

_STORE_BYTES = 64 << 20
_BASE_BYTES, _BASE_COLUMNS = 12 << 20, 8192


@dataclass(frozen=True)
class Peaks:
    """Those of one signal. The sound is read once, into tiles of a base level, and wider columns are made of those."""

    store: Store
    name: Hashable
    n_bins: int
    n_tracks: int
    n_frames: int

    @staticmethod
    def new_store() -> Store:
        return Store(_STORE_BYTES)

    def tile(self, level: int, index: int) -> Sheet | None:
        """None if some of its sound has yet to be read."""
        if index * TILE << level > self.n_frames:
            return self._blank()
        if (tile := self.store.peek(self._key(level, index))) or level <= self._base_level:
            return tile
        if (first := self.tile(level - 1, 2 * index)) and (second := self.tile(level - 1, 2 * index + 1)):
            both = Sheet.blank(self.n_bins, self.n_tracks, 2 * TILE)
            both.paste(first, 0)
            both.paste(second, TILE)
            return self.store.get(self._key(level, index), partial(narrowed, both, 2))
        return None

    def preparations(self, grid: Grid, dense_tile: Callable[[int], Sheet]) -> Iterator[Callable[[], object]]:
        """The work, in small pieces to be done in turn, that `tile` needs for a grid.

        `dense_tile` makes the tile of that index at `DENSE_LEVELS`.
        """

        def add(part: int, tile: Sheet) -> None:
            tile.paste(narrowed(dense_tile(part), n_parts), part % n_parts * TILE // n_parts)

        level = min(grid.level, self._base_level)
        n_parts, in_sight = 1 << level - DENSE_LEVELS, tiles(grid.first, grid.n_columns)
        for index in range(in_sight.start << grid.level - level, in_sight.stop << grid.level - level):
            if self.tile(grid.level, index >> grid.level - level) is None and self.tile(level, index) is None:
                tile = self._blank()
                for part in range(index * n_parts, (index + 1) * n_parts):
                    if part * TILE << DENSE_LEVELS <= self.n_frames:
                        yield partial(add, part, tile)
                yield partial(self.store.get, self._key(level, index), partial(lambda made: made, tile))

    @property
    def _base_level(self) -> int:
        """The finest at which the whole recording is small enough to keep. A dense tile must fill a column or more."""
        n_columns = min(_BASE_COLUMNS, _BASE_BYTES / (self.n_bins * self.n_tracks))
        return min(
            max(math.ceil(math.log2(self.n_frames / n_columns)), DENSE_LEVELS + 1), DENSE_LEVELS + TILE.bit_length() - 1
        )

    def _key(self, level: int, index: int) -> Hashable:
        return self.name, self.n_bins, level, index

    def _blank(self) -> Sheet:
        return Sheet.blank(self.n_bins, self.n_tracks, TILE)
