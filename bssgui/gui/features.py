"""The one list of what is built into the window's frame."""

from collections.abc import Callable

from bssgui.gui import about, geometry_dialog, remembering
from bssgui.gui.compare import feature as compare
from bssgui.gui.figures import dialog as figures
from bssgui.gui.files import feature as files
from bssgui.gui.lessons import menu as lessons
from bssgui.gui.look import appearance
from bssgui.gui.sandbox import menu as sandbox
from bssgui.gui.sound import feature as sound
from bssgui.gui.tools import closer, marks, repair, timeline
from bssgui.gui.views import beams, convergence, rtf, scatter
from bssgui.gui.window import MainWindow

FEATURES: tuple[Callable[[MainWindow], object], ...] = (
    # Each adds its commands, buttons and panels, which appear in this order.
    appearance.install,
    timeline.install,
    closer.install,
    repair.install,
    marks.install,
    files.install,
    sound.install,
    beams.install,
    scatter.install,
    convergence.install,
    rtf.install,
    compare.install,
    sandbox.install,
    lessons.install,
    geometry_dialog.install,
    figures.install,
    remembering.install,
    about.install,
)


def build_window() -> MainWindow:
    window = MainWindow()
    for install in FEATURES:
        install(window)
    return window
