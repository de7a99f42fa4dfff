"""A chart as plain data, which any thread can make and any theme can paint.

A colour is "#rrggbb" or the name of one of the theme's colours, such as "muted".
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bssgui.gui.look.theme import Table

Ticks = tuple[tuple[float, str], ...]


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    label: str = ""
    """An axis with no label is left bare: it has no numbers either."""
    ticks: Ticks = ()
    """Round numbers are chosen when these are left out. Later ones give way where they would collide."""
    whole: bool = False
    """Whether it counts, so that only whole numbers are marked."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A line, broken at each NaN."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    weight: float = 1.0
    fill: float = 0.0
    """The opacity of its inside."""
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Dots:
    x: ArrayLike
    y: ArrayLike
    colour: str
    size: float = 3.0
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Picture:
    """Fills its plot, first row at the bottom."""

    pixels: NDArray[np.uint8]
    """(row, column) into `colours`, or (row, column, 4) of red, green, blue and opacity."""
    colours: Table | None = None


@dataclass(frozen=True)
class Note:
    """Text beside a point. It may stand outside the plot; later notes give way where they would collide."""

    x: float
    y: float
    text: str
    colour: str = "muted"
    towards: tuple[float, float] = (0.0, 0.0)
    """Which way the text lies from the point: (1, 0) to its right, (0, 1) above it."""
    badge: bool = False
    """Whether the colour is that of a plate behind the text."""


Layer = Curve | Dots | Picture | Note


@dataclass(frozen=True, eq=False)
class Plot:
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    row: int = 0
    column: int = 0
    framed: bool = True
    square_pad: tuple[float, float, float, float] | None = None
    """For a plot with one scale on both axes: lines of text to leave free to its left, top, right and bottom."""


@dataclass(frozen=True, eq=False)
class ColourBar:
    axis: Axis
    colours: Table


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    """Says what is shown, in full. It heads a figure."""
    plots: tuple[Plot, ...]
    row_shares: tuple[float, ...] = (1.0,)
    column_shares: tuple[float, ...] = (1.0,)
    bar: ColourBar | None = None
    gap: float = 0.7
    """Between plots, in lines of text."""
    legend: tuple[tuple[str, str], ...] = ()
    """(name, colour). It is for figures: in the window, the lanes name the colours."""
    remark: str = ""
    """A few words above the plots, in the window too."""
    description: str = ""
    """What a screen reader says after the title."""


class NothingToChartError(Exception):
    """Its message says what the chart needs."""
