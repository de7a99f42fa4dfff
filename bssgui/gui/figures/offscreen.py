"""Draws a figure or an animation with no window, for the command line."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QFont, QGuiApplication

from bssgui.engine.result import Result
from bssgui.errors import InputError
from bssgui.gui.charts.subject import Subject
from bssgui.gui.display import SCALES, Display
from bssgui.gui.figures.page import compose
from bssgui.gui.look.theme import COLOUR_MAPS
from bssgui.project.figures import FILM_FORMATS, Figure
from bssgui.project.project import Project


def draw(
    project: Project, result: Result | None, figure: Figure, path: Path, report: Callable[[float], object]
) -> None:
    if QGuiApplication.instance() is None:
        _start_qt()
    display = Display(**figure.display)
    for name, value, allowed in (("scale", display.scale, SCALES), ("colour map", display.colour_map, COLOUR_MAPS)):
        if value not in allowed:
            raise InputError(f"There is no {name} called {value!r}; choose from {', '.join(allowed)}.")
    low_hz, high_hz = figure.band_hz
    subject = Subject(
        project.checkup,
        result,
        project.geometry,
        time_s=sum(figure.view_s) / 2,
        hertz=low_hz,
        band_hz=figure.band_hz if low_hz < high_hz else None,
        chosen_pair=figure.pair,
        display=display,
    )
    if figure.pair and figure.pair != subject.pair:
        raise InputError(
            f"Choose a pair from the microphones in use: {', '.join(str(c + 1) for c in subject.channels)}."
        )
    if path.suffix.lower() in FILM_FORMATS:
        from bssgui.gui.figures.film import save_film

        save_film(project, subject, figure.views, figure.view_s, path, report)
    else:
        compose(project, subject, figure.views, figure.view_s, figure.width_cm).save(path)


def _start_qt() -> None:
    """For its fonts. On Windows the offscreen platform must be told where they are, and which is the system's."""
    if sys.platform == "win32":
        os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
    QGuiApplication(["bssgui", "-platform", "offscreen"])  # Qt keeps it alive
    if sys.platform == "win32":
        QGuiApplication.setFont(QFont(["Segoe UI", "Arial", "DejaVu Sans"]))
