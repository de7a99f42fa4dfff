"""Works the window as a user does."""

from dataclasses import replace

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from bssgui.audio.recording import ArrayRecording
from bssgui.engine.checking.checkup import check
from bssgui.engine.geometry import Geometry
from bssgui.project.project import Project

PATIENCE_MS = 90_000


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.workspace = qtbot, window, window.workspace

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Wait until nothing is being opened, separated or drawn."""
        for _ in range(2):
            self.qtbot.wait(10)
            self.wait(lambda: self.workspace.tasks.idle and self.window.lanes.idle)

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    def open_rendering(self, rendering):
        checkup = check(ArrayRecording(rendering.mixture, rendering.sample_rate, "talk"))
        geometry = Geometry.of(rendering.mics_m, rendering.azimuths_deg)
        self.workspace.set_project(Project(checkup, geometry=geometry, references=rendering.images))
        self.settle()

    def separate(self, **settings):
        self.workspace.settings = replace(self.workspace.settings, **settings)
        self.click(self.window.run_controls.go)
        self.settle()
        assert self.workspace.project.result, self.window.notices.texts

    def press(self, keys):
        """Such as "Space" or "Ctrl+Z", to whatever has the focus."""
        self.qtbot.keySequence(self.window.focusWidget() or self.window, QKeySequence(keys))

    def choose(self, choice, text):
        choice.showPopup()
        view = choice.view()
        view.setCurrentIndex(choice.model().index(choice.findText(text), 0))
        self.qtbot.keyClick(view, Qt.Key.Key_Return)
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        assert choice.currentText() == text

    def canvas(self, track):
        return self.window.lanes.row(track).canvas

    def place(self, track, time_s, hertz):
        plot = self.canvas(track).plot
        return QPoint(round(plot.x(time_s)), round(plot.y(hertz)))

    def hover(self, track, time_s, hertz):
        self.qtbot.mouseMove(self.canvas(track), self.place(track, time_s, hertz))

    def drag(self, track, *points, modifier=Qt.KeyboardModifier.NoModifier):
        """Through (seconds, hertz) in a track's lane. One point is a click."""
        canvas, places = self.canvas(track), [self.place(track, *point) for point in points]
        self.qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, modifier, places[0])
        for place in places[1:]:
            self.qtbot.mouseMove(canvas, place)
        self.qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton, modifier, places[-1])

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        for event in (QDragEnterEvent(QPointF(300, 300), *how), QDropEvent(QPointF(300, 300), *how)):
            QApplication.sendEvent(self.window, event)
        self.settle()
