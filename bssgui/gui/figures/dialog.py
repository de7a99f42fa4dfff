"""Saves any of the views as a figure, or a run's iterations as an animation, with a preview."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QDialog,
    QDoubleSpinBox,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from bssgui.engine.exporting.export import Report
from bssgui.errors import BssguiError
from bssgui.files import check_target
from bssgui.gui.asking import ask_where_to_save, named_after
from bssgui.gui.charts.convergence import stages
from bssgui.gui.charts.subject import subject_of
from bssgui.gui.figures.page import compose
from bssgui.gui.lanes.lane import KINDS
from bssgui.gui.waiting import Cancelled, wait_for
from bssgui.gui.widgets import Choice, button, describe, label, with_role
from bssgui.gui.window import MainWindow
from bssgui.gui.workspace import Workspace
from bssgui.project.figures import FIGURE_FORMATS, FILM, FILM_FORMATS, PAPER_PAGE, VIEWS, WIDTHS_CM

_BEFORE_A_RUN = ("lanes", "mixture", "scatter", "phase")
_ABOUT = {
    ".pdf": "PDF: real text and vector axes",
    ".svg": "SVG: for a drawing program",
    ".png": "PNG: 300 dots per inch",
    ".mp4": "MP4: a video",
    ".gif": "GIF: loops in any slide",
}


def install(window: MainWindow) -> None:
    add, workspace = window.commands.add, window.workspace
    tip = "Save any of the views, or a page of them, as PDF, SVG or PNG"
    add("figure", "export", "Export figure…", tip, lambda: FigureDialog(workspace, window).open(), needs="recording")
    tip = "Save the run's iterations as a video or a GIF"
    add(
        "animation",
        "export",
        "Export animation…",
        tip,
        lambda: FigureDialog(workspace, window, FILM, True).open(),
        needs="result",
    )


class _Preview(QWidget):
    image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.image.isNull():
            ratio = self.devicePixelRatioF()
            fit = self.image.scaled(
                self.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            )
            fit.setDevicePixelRatio(ratio)
            with QPainter(self) as painter:
                spare = self.size() - fit.deviceIndependentSize().toSize()
                painter.drawImage(spare.width() // 2, spare.height() // 2, fit)


class FigureDialog(QDialog):
    """It shows the moment at which it was opened: that iteration, frequency and stretch of time."""

    def __init__(
        self, workspace: Workspace, parent: QWidget, views: Sequence[str] = PAPER_PAGE, film: bool = False
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Export animation" if film else "Export figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        project, subject = workspace.project, subject_of(workspace)
        assert project and subject
        self._workspace, self._project, self._subject, self._film = workspace, project, subject, film
        self._view_s = workspace.selection.view_s
        self._key = object()
        self.views = describe(QListWidget(), "Views", "Tick the views to include; Space ticks the current one")
        formats = [(_ABOUT[suffix], suffix) for suffix in (FILM_FORMATS if film else FIGURE_FORMATS)]
        self.format = Choice("Format", "The kind of file", formats)
        self.width_cm = QDoubleSpinBox(prefix="Width ", suffix=" cm", decimals=1)
        self.width_cm.setKeyboardTracking(False)
        describe(self.width_cm, "Width", "The width in print; the type stays the same size").setRange(*WIDTHS_CM)
        self.preview = describe(_Preview(), "Preview", "How the file will look")
        self.message = label(role="muted", wrap=True)
        self.save = button("Save…", "Choose where to save it", self._ask_for_path, "primary")
        self._width_chosen = False
        self._list(views)
        self._lay_out()
        self.views.itemChanged.connect(self._draw)
        self.width_cm.valueChanged.connect(self._choose_width)
        workspace.closing.connect(self.reject)
        self._draw()

    @property
    def chosen(self) -> list[str]:
        items = (self.views.item(row) for row in range(self.views.count()))
        return [item.data(Qt.ItemDataRole.UserRole) for item in items if item.checkState() == Qt.CheckState.Checked]

    def done(self, result: int) -> None:
        self._workspace.tasks.cancel(self._key)
        super().done(result)

    def _save_as(self, path: Path) -> None:
        contents, width_cm, film = (self._project, self._subject, self.chosen, self._view_s), self._width(), self._film

        def write(report: Report) -> None:
            if film:
                from bssgui.gui.figures.film import save_film

                save_film(*contents, path, lambda fraction: report("Drawing", fraction))
            else:
                page = compose(*contents, width_cm)
                report("Writing", 0.5)
                page.save(path)

        try:
            check_target(path, True, [*self._project.recording.paths, *filter(None, [self._project.path])])
            wait_for(self, self.windowTitle(), write)
        except Cancelled:
            pass
        except BssguiError as error:
            self._failed(error)
        else:
            self._workspace.notify(f"Saved {path}.")
            self.accept()

    def _list(self, ticked: Sequence[str]) -> None:
        result, has_references = self._subject.result, self._project.references is not None
        for view, title in VIEWS.items():
            lacking = view in KINDS and KINDS[view].needs_references and not has_references
            lacking |= view == "convergence" and not (result and stages(result))
            if not lacking and (result or view in _BEFORE_A_RUN):
                item = QListWidgetItem(title, self.views)
                item.setData(Qt.ItemDataRole.UserRole, view)
                item.setCheckState(Qt.CheckState.Checked if view in ticked else Qt.CheckState.Unchecked)

    def _lay_out(self) -> None:
        scaled = self._workspace.theme.scaled
        self.views.setFixedWidth(scaled(260))
        side, middle, foot = QVBoxLayout(), QHBoxLayout(), QHBoxLayout()
        for control in (self.views, self.format, self.width_cm):
            side.addWidget(control)
        self.width_cm.setHidden(self._film)
        middle.addLayout(side)
        middle.addWidget(self.preview, 1)
        foot.addWidget(self.message, 1)
        foot.addWidget(button("Cancel", "Close without saving", self.reject))
        foot.addWidget(self.save)
        column = QVBoxLayout(self)
        column.addLayout(middle, 1)
        column.addLayout(foot)
        self.save.setDefault(True)
        self.resize(scaled(860), 620)

    def _width(self) -> float | None:
        return self.width_cm.value() if self._width_chosen else None

    def _choose_width(self) -> None:
        self._width_chosen = True
        self._draw()

    def _draw(self) -> None:
        contents, width_cm, film = (self._project, self._subject, self.chosen, self._view_s), self._width(), self._film

        def work() -> tuple[QImage, float]:
            if film:
                from bssgui.gui.figures.film import frame

                return frame(*contents), 0
            page = compose(*contents, width_cm)
            return page.image(2), page.width_cm

        self.save.setEnabled(bool(self.chosen))
        with_role(self.message, "muted").setText("Drawing…" if self.chosen else "Tick at least one view.")
        if self.chosen:
            self._workspace.tasks.run(self._key, work, self._show, self._failed)
        else:
            self._workspace.tasks.cancel(self._key)
            self.preview.image = QImage()
            self.preview.update()

    def _show(self, drawn: tuple[QImage, float]) -> None:
        self.preview.image, width_cm = drawn
        self.preview.update()
        with_role(self.message, "muted").setText("It follows the window: its zoom, frequency, microphones and colours.")
        if not self._width_chosen:
            with QSignalBlocker(self.width_cm):
                self.width_cm.setValue(width_cm)

    def _failed(self, error: BssguiError) -> None:
        with_role(self.message, "error").setText(str(error))

    def _ask_for_path(self) -> None:
        suffix, others = self.format.value, FILM_FORMATS if self._film else FIGURE_FORMATS
        offered = named_after(self._project, f"_{'iterations' if self._film else 'figure'}{suffix}")
        if path := ask_where_to_save(self, self.windowTitle(), offered, suffix[1:].upper(), others):
            self._save_as(path)
