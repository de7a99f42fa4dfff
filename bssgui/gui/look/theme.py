"""Colours, type sizes and line widths: light, dark, for a projector and for print."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPen

Table = NDArray[np.uint8]
"""A colour map: (256, 3) red, green and blue."""

COLOUR_MAPS = ("magma", "viridis", "cividis", "grey")
"""All rise evenly in lightness."""

# Okabe and Ito's colours, which colour-blind readers can tell apart, with a violet for their black. Their yellow is
# darkened to show on white.
SOURCE_COLOURS = ("#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#D55E00", "#0072B2", "#C9BC1F", "#9A7BE0")


@dataclass(frozen=True)
class Theme:
    """Every colour is a "#rrggbb" string, which Qt and pyqtgraph both take."""

    window: str
    panel: str
    """The background of plots, lists and cards."""
    control: str
    border: str
    grid: str
    text: str
    muted: str
    accent: str
    on_accent: str
    warning: str
    error: str
    residual: str = "#8A909C"
    sources: tuple[str, ...] = SOURCE_COLOURS
    font_px: int = 13
    line_px: float = 1.0
    """Qt draws long curves twenty times slower above 1, so only presenting and print use more."""

    def presenting(self) -> Theme:
        return replace(self, font_px=18, line_px=2.5, muted=self.text)

    @property
    def is_large(self) -> bool:
        return self.font_px > Theme.font_px

    def scaled(self, pixels: float) -> int:
        """A length that grows with the type."""
        return round(pixels * self.font_px / 13)

    def font(self, scale: float = 1.0, bold: bool = False) -> QFont:
        font = QFont()
        font.setPixelSize(round(self.font_px * scale))
        font.setBold(bold)
        return font

    def source_colour(self, source: int, n_sources: int = len(SOURCE_COLOURS)) -> str:
        """A source's colour. Classes from `n_sources` on, the noise class and the residual, are grey."""
        return self.sources[source] if source < n_sources else self.residual

    def pen(self, colour: str | QColor, weight: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
        pen = QPen(QColor(colour), self.line_px * weight, style)
        pen.setCosmetic(True)
        return pen


LIGHT = Theme(
    window="#F3F4F7",
    panel="#FFFFFF",
    control="#FFFFFF",
    border="#CDD1DA",
    grid="#E4E7ED",
    text="#1B1F27",
    muted="#5C6473",
    accent="#2F62D9",
    on_accent="#FFFFFF",
    warning="#A86400",
    error="#C42B35",
)
DARK = Theme(
    window="#1B1D23",
    panel="#131419",
    control="#2A2D36",
    border="#3D414D",
    grid="#2A2D36",
    text="#E8EAEF",
    muted="#9DA4B3",
    accent="#6C9BFF",
    on_accent="#0E1424",
    warning="#F0B350",
    error="#FF7B82",
)
PRINT = replace(LIGHT, window="#FFFFFF", border="#000000", text="#000000", muted="#000000")


def rgb(colour: str) -> tuple[int, int, int]:
    value = QColor(colour)
    return value.red(), value.green(), value.blue()


def translucent(colour: str, opacity: float) -> QColor:
    return QColor(*rgb(colour), round(255 * opacity))


def blend(under: str, over: str, opacity: float) -> str:
    return QColor(*(round(a + (b - a) * opacity) for a, b in zip(rgb(under), rgb(over), strict=True))).name()


@cache
def ramp(*colours: str) -> Table:
    """The colour map that runs through `colours` in equal steps."""
    stops, along = np.array([rgb(colour) for colour in colours]), np.linspace(0, len(colours) - 1, 256)
    return np.stack([np.interp(along, range(len(colours)), part) for part in stops.T], axis=1).round().astype(np.uint8)


@cache
def colour_map(name: str) -> Table:
    """One of `COLOUR_MAPS`. Grey runs from white to black, as sonograms are printed."""
    import pyqtgraph as pg  # a quarter of the time that the window would take to appear

    return ramp("#FFFFFF", "#000000") if name == "grey" else pg.colormap.get(name).getLookupTable(nPts=256, alpha=False)
