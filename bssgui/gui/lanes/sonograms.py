"""Sonograms and waveforms on a grid, put together from cached tiles."""

import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import TINY, Real
from bssgui.dsp.stft import Framing
from bssgui.engine.result import Mic, Result
from bssgui.engine.touches import Edit, Touches
from bssgui.gui.lanes.grid import Bytes, Grid
from bssgui.gui.lanes.peaks import Peaks
from bssgui.gui.lanes.tiles import DENSE_LEVELS, TILE, Sheet, narrowed, tiles
from bssgui.gui.store import Store

Read = Callable[[int, int], Real]
"""From `start` and `stop` to (track, sample)."""

DB_PER_CODE = 0.5
TOP_CODE = 215
"""Levels are bytes. This one is `top_db`, with 20 dB to spare above it."""

_FRAME_S = 0.048
_FRAMES_PER_COLUMN = 4
_PROBES = 200
_RUMBLE_HZ = 150
_LOOK_BACK = 6  # how many of the latest edits may be drawn onto a tile from before them
_POWER = (10 ** (DB_PER_CODE * (np.arange(256) - TOP_CODE) / 10)).astype(np.float32)


def powers(codes: Bytes) -> Real:
    """Relative to `top_db`."""
    return _POWER.take(codes)


def coded(power: Real) -> Bytes:
    level = np.log10(power + np.float32(TINY))
    level *= 10 / DB_PER_CODE
    level += TOP_CODE + 0.5
    return level.clip(0, 255, out=level).astype(np.uint8)


class Sonograms:
    def __init__(self, recording: Recording, store: Store) -> None:
        self.framing = Framing.lasting(_FRAME_S, recording.sample_rate)
        self._store, self._peak_store = store, Peaks.new_store()
        self._n_frames = self.framing.n_frames(recording.n_samples)
        size = self.framing.size
        starts = np.unique(np.linspace(0, max(0, recording.n_samples - size), _PROBES).astype(int) // size * size)
        probes = np.stack([recording.read(start, start + size) for start in starts.tolist()])
        self.peak = float(np.abs(probes).max()) or 1.0
        """About the largest sample."""
        self._window = self.framing.window * (2 / self.framing.window.sum())
        above_rumble = min(round(_RUMBLE_HZ / self.framing.bin_hz), self.framing.n_bins - 1)
        loudest = np.abs(scipy.fft.rfft(probes / self.peak * self._window)[..., above_rumble:]).max(axis=(1, 2))
        loud = np.quantile(loudest[loudest > 0], 0.9) * self.peak if loudest.any() else 1.0
        self.top_db = 5 * round(4 * float(np.log10(loud))) + 5
        """About the level of loud speech, where a full-scale sinusoid has 0 dB."""
        self._window = self._window * np.float32(10 ** (-self.top_db / 20))

    def level_db(self, code: int) -> float:
        return self.top_db + DB_PER_CODE * (code - TOP_CODE)

    def of_signal(
        self, name: Hashable, read: Read, n_tracks: int, grid: Grid, budget_s: float
    ) -> tuple[Sheet, bool, bool]:
        """Sound that is cheap to read, whether that is done, and whether any column has only a sample of its sound.

        Once `budget_s` is spent, coarser tiles stand in. `peak_preparations` does away with the samples.
        """
        n_bins, spent_s, sampled = self._n_bins(grid), 0.0, False
        peaks = self._peaks(name, n_tracks, grid)
        sheet, complete = Sheet.blank(n_bins, n_tracks, grid.n_columns), True
        for index in tiles(grid.first, grid.n_columns):
            key = name, n_bins, grid.level, index
            tile = peaks and peaks.tile(grid.level, index)
            sampled |= peaks is not None and tile is None
            tile = tile or self._store.peek(key)
            if tile is None and spent_s < budget_s:
                began = time.monotonic()
                tile = self._store.get(key, partial(self._tile, read, n_bins, grid.level, index))
                spent_s += time.monotonic() - began
            if tile is None:
                tile, complete = self._enlarged(*key), False
            if tile is not None:
                sheet.paste(tile, index * TILE - grid.first)
        return self._on_rows(sheet, grid), complete, sampled

    def peak_preparations(
        self, name: Hashable, read: Read, n_tracks: int, grid: Grid
    ) -> Iterator[Callable[[], object]]:
        if peaks := self._peaks(name, n_tracks, grid):
            yield from peaks.preparations(grid, partial(self._tile, read, peaks.n_bins, DENSE_LEVELS))

    def of_result(self, result: Result, mic: Mic, grid: Grid, stand_in: Callable[[], Sheet]) -> tuple[Sheet, bool]:
        """The sources and the residual from the tiles that `preparations` has made, and whether all were there."""
        if not grid.is_close:
            return stand_in(), False
        width = 2**grid.level
        first, n_frames = grid.first * width, grid.n_columns * width
        frames = Sheet.blank(self._n_bins(grid), result.n_sources + 1, n_frames)
        found, complete = np.zeros(n_frames, bool), True
        pending: dict[tuple[Edit, ...], list[int]] = {}
        for index in tiles(first, n_frames):
            tile, later_edits, exact = self._nearest(result, mic, grid, index)
            complete &= exact
            if tile is not None:
                column = index * TILE - first
                frames.paste(tile, column)
                found[max(column, 0) : column + TILE] = True
                if later_edits:
                    pending.setdefault(later_edits, []).extend(range(max(column, 0), min(column + TILE, n_frames)))
        if not found.any():
            return stand_in(), False
        sheet = narrowed(self._on_rows(frames, grid), width)
        for edits, reached in pending.items():
            columns = np.unique(np.array(reached) // width)
            power = Touches(edits=edits).redrawn(
                powers(sheet.codes[..., columns]), result.n_sources, grid.times_s[columns], grid.hertz
            )
            sheet.codes[..., columns] = coded(power)
        missing = ~found.reshape(-1, width).all(axis=1)
        if missing.any():
            other = stand_in()
            np.copyto(sheet.codes, other.codes, where=missing)
            np.copyto(sheet.extremes, other.extremes, where=missing)
        return sheet, complete

    def preparations(self, result: Result, mic: Mic, grid: Grid) -> Iterator[Callable[[], object]]:
        """The work, in small pieces, that lets `of_result` show the real sound."""
        for index in tiles(grid.first * 2**grid.level, grid.n_columns * 2**grid.level) if grid.is_close else ():
            key = self._key(result, mic, grid, index, result.touches.strength, self._edits(result, index))
            tile = partial(self._tile, partial(result.tracks, mic), self._n_bins(grid), 0, index)
            yield partial(self._store.get, key, tile)

    def _peaks(self, name: Hashable, n_tracks: int, grid: Grid) -> Peaks | None:
        """None where the ordinary tiles have all the sound."""
        if grid.level <= DENSE_LEVELS:
            return None
        return Peaks(self._peak_store, name, self._n_bins(grid), n_tracks, self._n_frames)

    def _n_bins(self, grid: Grid) -> int:
        return min(self.framing.n_bins, round(grid.axis.top_hz / self.framing.bin_hz) + 1)

    def _key(
        self, result: Result, mic: Mic, grid: Grid, index: int, strength: float, edits: tuple[Edit, ...]
    ) -> Hashable:
        return self._store.key(result), mic, self._n_bins(grid), index, strength, edits

    def _edits(self, result: Result, index: int) -> tuple[Edit, ...]:
        tile_s, reach_s = TILE * self.framing.hop_s, 4 * _FRAME_S
        return tuple(result.touches.edits_within(index * tile_s - reach_s, (index + 1) * tile_s + reach_s))

    def _nearest(self, result: Result, mic: Mic, grid: Grid, index: int) -> tuple[Sheet | None, tuple[Edit, ...], bool]:
        """The cached tile that is closest to the touches, the edits that it lacks, and whether it is the very one."""
        strength, edits = result.touches.strength, self._edits(result, index)
        counts = range(len(edits), max(-1, len(edits) - _LOOK_BACK), -1)
        for tried, count in [*((strength, count) for count in counts), (0.0, len(edits)), (0.0, 0)]:
            if tile := self._store.peek(self._key(result, mic, grid, index, tried, edits[:count])):
                return tile, edits[count:], (tried, count) == (strength, len(edits))
        return None, (), False

    def _enlarged(self, name: Hashable, n_bins: int, level: int, index: int) -> Sheet | None:
        for up in range(1, 16):
            if tile := self._store.peek((name, n_bins, level + up, index >> up)):
                columns = ((index * TILE + np.arange(TILE)) >> up) % TILE
                return Sheet(tile.codes[..., columns], tile.extremes[..., columns])
        return None

    def _tile(self, read: Read, n_bins: int, level: int, index: int) -> Sheet:
        size, hop, width = self.framing.size, self.framing.hop, 2**level
        dense = min(width, 2**DENSE_LEVELS)
        start, length = index * TILE * width * hop - size // 2, (dense - 1) * hop + size
        if width == dense:
            samples = read(start, start + (TILE * width - 1) * hop + size)
            runs = sliding_window_view(samples, length, axis=1)[:, :: width * hop]
        else:
            starts = start + hop * (width * np.arange(TILE) + (width - dense) // 2)
            runs = np.stack([read(each, each + length) for each in starts.tolist()], axis=1)
        frames = sliding_window_view(runs, size, axis=2)[:, :, :: hop * max(1, dense // _FRAMES_PER_COLUMN)]
        magnitudes = np.stack(
            [np.abs(scipy.fft.rfft(track * self._window)[..., :n_bins]).max(axis=1) for track in frames]
        )
        # A sample into the next column, so that a waveform has no gaps.
        own = runs[..., (size - hop) // 2 :][..., : dense * hop + 1]
        codes = coded(np.square(magnitudes)).transpose(2, 0, 1)
        return Sheet(np.ascontiguousarray(codes), np.stack([own.min(axis=2), own.max(axis=2)]))

    def _on_rows(self, sheet: Sheet, grid: Grid) -> Sheet:
        bin_hz = self.framing.bin_hz
        taps = grid.taps(bin_hz, -bin_hz / 2, len(sheet.codes), 32)
        codes = sheet.codes[taps[0]]
        for bins in taps[1:]:
            np.maximum(codes, sheet.codes[bins], out=codes)
        return replace(sheet, codes=codes)
