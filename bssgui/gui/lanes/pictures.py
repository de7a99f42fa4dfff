"""Turns the lanes' numbers into images, with what is needed to label and read them. Any thread may do it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage

from bssgui.engine.touches import RESIDUAL
from bssgui.gui.lanes.grid import Bytes, Grid
from bssgui.gui.lanes.lane import ALL_MASKS, Lane, track_colour, track_name
from bssgui.gui.lanes.layers import Layers
from bssgui.gui.lanes.sonograms import DB_PER_CODE, TOP_CODE
from bssgui.gui.listening import MIXTURE
from bssgui.gui.look.theme import Table, colour_map, ramp, rgb
from bssgui.gui.numerals import signed
from bssgui.gui.selection import Points, Span

Pixels = NDArray[np.uint32]

_SHARE = np.linspace(1e-6, 1 - 1e-6, 256)
_ENTROPY = (-255 * (_SHARE * np.log2(_SHARE) + (1 - _SHARE) * np.log2(1 - _SHARE))).round().astype(np.uint8)
_HEADROOM = 2.0
_TOO_LITTLE, _TOO_MUCH = "#2F7FD9", "#E0453A"


@dataclass(frozen=True, eq=False)
class Bar:
    """A colour bar, and the words at its ends."""

    table: Table
    low: str
    high: str
    levels_db: Span | None = None
    """The ends as numbers, where it shows levels: a tall bar is numbered between them too."""


@dataclass(frozen=True, eq=False)
class Picture:
    lane: Lane
    image: QImage
    span_s: Span
    grid: Grid
    background: str
    bar: Bar | None = None
    peak: float = 1.0
    """The sample value at the top of a waveform."""
    words: Callable[[int, int], str] | None = None
    hint: str = ""
    """Why it is empty, if it is."""
    approximation: str = ""
    """In what way it is not the real thing, if it is not."""

    def read(self, time_s: float, hertz: float) -> str:
        """The values at a point, in words."""
        point = self.grid.point(time_s, hertz)
        words = self.words(*point) if point and self.words else ""
        return f"{words}   (approximate)" if words and self.approximation else words


def draw_lanes(layers: Layers) -> list[Picture]:
    pictures = [(_spectral if lane.has_frequency else _waveform)(layers, lane) for lane in layers.request.lanes]
    return [replace(picture, approximation=layers.approximation(picture.lane)) for picture in pictures]


def image_of(pixels: Pixels) -> QImage:
    """From (row, column), with rows that ascend."""
    height, width = pixels.shape
    image = QImage(width, height, QImage.Format.Format_RGB32)
    np.frombuffer(image.bits(), np.uint32).reshape(height, width)[:] = pixels[::-1]
    return image


def packed(colours: NDArray[np.uint8]) -> Pixels:
    """From (..., red green blue)."""
    red, green, blue = np.moveaxis(colours.astype(np.uint32), -1, 0)
    return 0xFF000000 | red << 16 | green << 8 | blue


def _spectral(layers: Layers, lane: Lane) -> Picture:
    request, theme, track = layers.request, layers.request.theme, lane.track
    shares = layers.shares if request.result else None
    mixture = layers.codes(MIXTURE)
    codes = layers.codes(track) if lane.kind == "sonogram" else mixture
    level_db, result = layers.sonograms.level_db, request.result
    names = [track_name(each, result) for each in (*range(result.n_sources), RESIDUAL)] if result else []
    brightness = _brightness(request.display.range_db)
    values, words, bar = None, None, None
    if lane.kind == ALL_MASKS:
        pixels, background = _all_masks(layers, brightness.take(mixture)), theme.panel
    elif lane.kind == "sonogram":
        top_db, table = layers.sonograms.top_db, colour_map(request.display.colour_map)
        low_db = top_db - request.display.range_db
        bar = Bar(table, signed(low_db), f"{signed(top_db)} dB", (low_db, top_db))
        pixels, background = packed(table)[brightness].take(codes), "#{:02x}{:02x}{:02x}".format(*table[0])
        if track != MIXTURE and (unknown := layers.unknown).any():
            # Left dark, it would look like a hole in the voice.
            pixels[:, unknown] = packed(np.array(rgb(theme.grid), np.uint8))
            background = theme.grid if unknown.mean() > 0.5 else background
    else:
        values, bar, words = _measure(layers, lane)
        pixels, background = packed(bar.table).take(values), theme.panel

    def describe(row: int, column: int) -> str:
        parts = [f"{signed(level_db(int(codes[row, column])))} dB" if codes[row, column] else "silent"]
        if shares is not None and shares[row, :, column].any():
            shown = int(shares[row, :, column].argmax()) if track == MIXTURE else track
            parts.append(f"{names[shown]}: {shares[row, shown, column] / 255:.2f}")
        if values is not None and words:
            parts.append(words(int(values[row, column]) / 255))
        return "   ".join(parts)

    if request.points:
        pixels = np.where(_lit(request.points, layers.grid), pixels, _faded(pixels, background))
    hint = _hint(layers, lane)
    return Picture(lane, image_of(pixels), layers.grid.span_s, layers.grid, background, bar, words=describe, hint=hint)


def _hint(layers: Layers, lane: Lane) -> str:
    result, grid = layers.request.result, layers.grid
    if result is None or lane == Lane(MIXTURE, lane.kind):
        return ""
    if (layers.unaligned if lane.kind == "unaligned" else layers.shares).any():
        return ""
    if grid.span_s[1] * result.sample_rate < result.start or result.stop < grid.span_s[0] * result.sample_rate:
        return "" if lane.track == RESIDUAL else "Outside the stretch that was separated"
    early = lane.kind == "unaligned" or not result.aligned or result.step < len(result.steps) - 1
    if early and result.is_long and not grid.is_close:
        return "Zoom in to about a minute to see this"
    return "Working…" if result.is_long and (layers.rough or not result.fit.prepared) else ""


def _measure(layers: Layers, lane: Lane) -> tuple[Bytes, Bar, Callable[[float], str] | None]:
    """A lane's values, its colour bar, and how to say a value that runs from 0 to 1."""
    theme, track = layers.request.theme, lane.track
    own = Bar(ramp(theme.panel, track_colour(track, theme)), "0", "1")
    match lane.kind:
        case "mask":
            return layers.shares[:, track], own, None
        case "unaligned":
            return layers.unaligned[:, track], own, "before alignment {:.2f}".format
        case "gain":
            return layers.gain(track), own, "gain {:.2f}".format
        case "ideal":
            return layers.ideal[:, track], own, "ideal {:.2f}".format
        case "uncertainty":
            bar = Bar(ramp(theme.panel, theme.text), "0", "1 bit")
            return _ENTROPY.take(layers.shares[:, track]), bar, "{:.2f} bit".format
    error = (layers.shares[:, track].astype(np.int16) + 256 - layers.ideal[:, track]) // 2
    error[~layers.shares.any(axis=1)] = 128
    bar = Bar(ramp(_TOO_LITTLE, theme.panel, _TOO_MUCH), "−1", "+1")
    return error.astype(np.uint8), bar, lambda value: f"error {signed(2 * value - 1, 2)}"


def _all_masks(layers: Layers, brightness: Bytes) -> Pixels:
    """Each point has its sources' colours, mixed by the posterior, and fades into the background as it gets quiet."""
    theme, shares = layers.request.theme, layers.shares
    n_sources = shares.shape[1] - 1
    colours = np.array([rgb(theme.source_colour(each, n_sources)) for each in range(n_sources + 1)], np.float32)
    background = np.array(rgb(theme.panel), np.float32)
    mixed = np.einsum("kc,rkt->crt", (colours - background) / 255, shares.astype(np.float32))
    mixed *= np.clip(brightness * np.float32(2 / 255) - 0.2, 0, 1)
    mixed += background[:, None, None]
    return packed(np.moveaxis(mixed.clip(0, 255, out=mixed).astype(np.uint8), 0, -1))


def _waveform(layers: Layers, lane: Lane) -> Picture:
    theme, peak, height = layers.request.theme, _round_up(layers.sonograms.peak), max(layers.request.size[1], 1)
    extremes, span_s = layers.extremes(lane.track)
    if layers.request.fills:
        # A bang gets room to stand out from the speech, but not so much that the speech shrinks to a line.
        heights = np.abs(extremes).max(axis=0)
        peak = float(min(heights.max(), _HEADROOM * np.quantile(heights, 0.99)) or heights.max()) or peak
    low, high = np.floor((extremes / peak + 1) / 2 * height).clip(0, height - 1).astype(np.int16)
    rows = np.arange(height, dtype=np.int16)[:, None]
    colours = packed(np.array([rgb(theme.panel), rgb(track_colour(lane.track, theme))], np.uint8))
    pixels = np.where((low <= rows) & (rows <= high), colours[1], colours[0])
    return Picture(lane, image_of(pixels), span_s, layers.grid, theme.panel, peak=peak)


def _round_up(value: float) -> float:
    decade = 10 ** np.floor(np.log10(value))
    return float(next(step for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * decade >= value) * decade)


@cache
def _brightness(range_db: float) -> Bytes:
    """From a level's code to its place in a colour map."""
    return (255 * (1 + DB_PER_CODE * (np.arange(256) - TOP_CODE) / range_db)).clip(0, 255).astype(np.uint8)


def _lit(points: Points, grid: Grid) -> NDArray[np.bool_]:
    """(row, column): where a pixel holds a lit point, or lies within one."""
    lit = points.lit
    row_edges = grid.axis.hertz(np.linspace(0, 1, grid.n_rows + 1))
    column_edges = grid.span_s[0] + grid.step_s * np.arange(grid.n_columns + 1)
    for centres, edges in ((points.hertz, row_edges), (points.times_s, column_edges)):
        half = (centres[1] - centres[0]) / 2 if len(centres) > 1 else 0
        counts = np.pad(np.cumsum(lit, axis=0, dtype=np.int32), ((1, 0), (0, 0)))
        lit = (
            counts[np.searchsorted(centres - half, edges[1:])] > counts[np.searchsorted(centres + half, edges[:-1])]
        ).T
    # A lasso at one frequency lights a single bin, which would be a hairline.
    thick = lit.copy()
    thick[1:] |= lit[:-1]
    thick[:-1] |= lit[1:]
    return thick


def _faded(pixels: Pixels, background: str) -> Pixels:
    """A quarter of the way from the background to each colour."""
    under = packed(np.array(rgb(background), np.uint8))
    return 0xFF000000 | (pixels >> 2 & 0x3F3F3F) + 3 * (under >> 2 & 0x3F3F3F)
