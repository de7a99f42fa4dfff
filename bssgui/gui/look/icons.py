"""Line icons that take the colour of the text, sharp at any pixel density."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

# SVG paths on a grid of 24.
_PATHS = {
    "back": "M17 6v12l-8-6zM6 6v12",
    "beams": "M12 15c-5-5-3-12 0-12s5 7 0 12c-4-3-9-2-8 1s5 2 8-1c4-3 9-2 8 1s-5 2-8-1v6",
    "brush": "M20 4l-9 7 2 2zM9 14c-4 0-2 5-5 6 5 1 8-2 7-4z",
    "check": "M12 3a9 9 0 100 18 9 9 0 000-18zM8 12l3 3 5-6",
    "close": "M6 6l12 12M18 6L6 18",
    "compare": "M4 5h6v14H4zM14 5h6v14h-6z",
    "curve": "M4 4v16h16M7 17c1-7 4-9 13-9",
    "drop": "M3 12h0M6.5 8v8M10 4v16M13.5 9v6M17 6v12M20.5 11v2",
    "examples": "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
    "export": "M12 15V4M8 8l4-4 4 4M5 13v7h14v-7",
    "eye": "M2 12c5-9 15-9 20 0-5 9-15 9-20 0zM12 9.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5z",
    "fit": "M4 6v12M20 6v12M7 12h10M10 9l-3 3 3 3M14 9l3 3-3 3",
    "forward": "M7 6v12l8-6zM18 6v12",
    "lasso": "M8 15C1 13 3 4 13 4s10 11-1 12c-6 0-6-4-3-3s0 6-3 7",
    "loop": "M4 12V9q0-2 2-2h14l-3-3M20 12v3q0 2-2 2H4l3 3",
    "mark": "M6 21V4h12l-3 4 3 4H6",
    "open": "M3 19V5h6l2 3h8v3M3 19l3-8h16l-3 8z",
    "options": "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 100 4 2 2 0 000-4zM9 15a2 2 0 100 4 2 2 0 000-4z",
    "pause": "M7 5h3v14H7zM14 5h3v14h-3z",
    "play": "M8 5v14l11-7z",
    "pointer": "M6 3v16l4.5-4 3 6 2.5-1-3-6h6z",
    "record": "M9 6a3 3 0 016 0v5a3 3 0 01-6 0zM6 11a6 6 0 0012 0M12 17v4",
    "rectangle": "M4 9V6h3M10 6h4M17 6h3v3M20 15v3h-3M14 18h-4M7 18H4v-3",
    "redo": "M15 5l4 4-4 4M19 9H9a5 5 0 000 10h4",
    "room": "M4 4h16v16H4zM8 9h.5M16 8h.5M10 16h4",
    "rtf": "M3 12c3-11 6-11 9 0s6 11 9 0",
    "scatter": "M4 4v16h16M9 15h.5M12 16h.5M10 12h.5M15 9h.5M18 10h.5M17 6h.5",
    "scores": "M5 20v-7M12 20V4M19 20V9",
    "start": "M18 6v12l-9-6zM6 6v12",
    "steps": "M3 19h5v-5h5V9h4V5h4",
    "trash": "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
    "undo": "M9 5L5 9l4 4M5 9h10a5 5 0 010 10h-4",
    "volume": "M4 10v4h3l5 4V6l-5 4zM15.5 9.5a4 4 0 010 5M18 6.5a8 8 0 010 11",
    "zoom-in": "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l5 5M8 11h6M11 8v6",
    "zoom-out": "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l5 5M8 11h6",
}
_FILLED = {"play", "pause", "start"}
_PROPERTY = "glyph"


def set_icon(target: QAction | QAbstractButton, name: str) -> None:
    """Give `target` an icon that follows the theme."""
    target.setProperty(_PROPERTY, name)
    role = QPalette.ColorRole.HighlightedText if target.property("role") == "primary" else QPalette.ColorRole.Text
    target.setIcon(icon(name, QApplication.palette().color(role).name()))


def retint(window: QWidget) -> None:
    targets: list[QAction | QAbstractButton] = [*window.findChildren(QAction), *window.findChildren(QAbstractButton)]
    for target in targets:
        if name := target.property(_PROPERTY):
            set_icon(target, name)


@cache
def dot(colour: str) -> QIcon:
    """The key to a track's colour, for lists and menus."""
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(8, 8, 32, 32)
    return QIcon(pixmap)


@cache
def icon(name: str, colour: str) -> QIcon:
    drawing = QSvgRenderer(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="{_PATHS[name]}" stroke="{colour}" '
        f'fill="{colour if name in _FILLED else "none"}" stroke-width="1.8" stroke-linecap="round" '
        'stroke-linejoin="round"/></svg>'.encode()
    )
    result = QIcon()
    for mode, opacity in ((QIcon.Mode.Normal, 1.0), (QIcon.Mode.Disabled, 0.35)):
        for size in (18, 36, 96):
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setOpacity(opacity)
                drawing.render(painter)
            result.addPixmap(pixmap, mode)
    return result
