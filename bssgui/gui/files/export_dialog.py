"""The dialog that writes a run to files. Which tracks and microphone are being listened to has no say in it."""

import os
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLineEdit, QListWidget, QVBoxLayout

from bssgui.engine.exporting.export import Export
from bssgui.engine.exporting.export_options import ExportOptions
from bssgui.engine.result import Result
from bssgui.errors import BssguiError, FilesExistError
from bssgui.gui.asking import ask, home_of
from bssgui.gui.files.export_form import ExportForm
from bssgui.gui.numerals import clock, signed
from bssgui.gui.waiting import Cancelled, wait_for
from bssgui.gui.widgets import Line, button, describe, label, with_role
from bssgui.gui.window import MainWindow
from bssgui.project.project import Project


class ExportDialog(QDialog):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Export")
        self.setMinimumWidth(560)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace = workspace = window.workspace
        assert workspace.project is not None and workspace.result is not None
        self._project, self._result = workspace.project, workspace.result
        folder, options = _last_choices(self._project)
        unfit = self._project.checkup.with_channels(self._result.settings.channels).unfit_for_voices
        mics = [mic for mic in range(self._project.recording.n_channels) if mic not in unfit]
        self.form = ExportForm(folder, mics, options)
        self.stem = describe(QLineEdit(self._project.recording.name), "Name", "What the files' names begin with")
        self.form.rows.insertRow(1, "Name", self.stem)
        if self._project.current and len(self._project.runs) > 1:
            self.form.rows.insertRow(0, "Run", Line(self._project.current.title, "heading"))
        self.files = describe(QListWidget(), "Files", "The files that will be written; name the voices on their lanes")
        self.files.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.files.setFixedHeight(workspace.theme.scaled(124))
        self.message = label(wrap=True)
        self.go = button("Export", "Write these files", self._write, "primary")
        buttons = QHBoxLayout()
        buttons.addWidget(self.message, 1)
        buttons.addWidget(button("Cancel", "Close without writing anything", self.reject))
        buttons.addWidget(self.go)
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.setContentsMargins(16, 16, 16, 14)
        column.addWidget(self.form)
        if caveat := caveats(self._result):
            column.addWidget(label(caveat, "warning", wrap=True))
        column.addWidget(self.files)
        column.addLayout(buttons)
        self.go.setDefault(True)
        self.go.setFocus()
        self.form.changed.connect(self._preview)
        self.stem.textChanged.connect(self._preview)
        self._preview()

    def _export(self) -> Export:
        protected = [self._project.path] if self._project.path else []
        return Export(self._project.recording, self.form.folder, self.form.options, self.stem.text().strip(), protected)

    def _preview(self) -> None:
        result = self._result
        self.files.clear()
        try:
            export = self._export()
            paths = export.paths(result.touches, result.n_sources)
            self.files.addItems([path.name + "  (exists)" * os.path.lexists(path) for path in paths])
            export.check(result.touches, result.n_sources, (result.stop - result.start) / result.sample_rate)
        except FilesExistError:
            self._say("Some of these files exist already.", "warning")
        except BssguiError as error:
            self._say(str(error), "error")
        else:
            size = self.locale().formattedDataSize(export.n_bytes(result.touches, result.n_sources), 1)
            self._say(f"{len(paths)} files, about {size} of sound", "muted")
        self.go.setEnabled(self.message.property("role") != "error")

    def _say(self, text: str, role: str) -> None:
        with_role(self.message, role).setText(text)

    def _write(self) -> None:
        export, result = self._export(), self._result
        if there := [path.name for path in export.paths(result.touches, result.n_sources) if os.path.lexists(path)]:
            if ask(self, "Replace these files?", "\n".join(there), "Replace", "Cancel", risky=True) == "Cancel":
                return
            export = replace(export, superseded=[export.folder / name for name in there])
        try:
            exported = wait_for(self, "Exporting", lambda report: export.write(result, report))
        except Cancelled:
            self._say("Cancelled: nothing was written.", "muted")
        except BssguiError as error:
            self._say(str(error), "error")
        else:
            _keep_choices(self._project, export)
            place = QUrl.fromLocalFile(export.folder)
            sentence = " ".join([f"Wrote {len(exported.paths)} files to {export.folder}.", *exported.notes])
            level = "warning" if exported.notes else "notice"
            self._workspace.notify(sentence, level, "Show", lambda: QDesktopServices.openUrl(place))
            self.accept()


def caveats(result: Result) -> str:
    """Sentences on what sets the sound apart from the whole, finished separation, as listening about can leave it."""
    sentences = []
    if result.step < len(result.steps) - 1:
        sentences.append(f"This is the sound at iteration {result.step + 1} of {len(result.steps)}.")
    if not result.aligned:
        sentences.append("The sources are not aligned across frequency.")
    if result.touches.strength:
        sentences.append(f"The strength is set to {signed(result.touches.strength, 2)}.")
    if result.stop - result.start < result.recording.n_samples:
        start_s, stop_s = result.start / result.sample_rate, result.stop / result.sample_rate
        sentences.append(f"Only {clock(start_s)} to {clock(stop_s)} is separated; the rest is all in the residual.")
    return " ".join(sentences)


def _keep_choices(project: Project, export: Export) -> None:
    """A folder beside the recording is kept by its way from there, so that it moves with it."""
    folder, home = export.folder, _recording_folder(project)
    way = folder.relative_to(home) if folder.is_relative_to(home) else folder
    project.view["export"] = {"folder": way.as_posix(), **vars(export.options)}


def _last_choices(project: Project) -> tuple[Path, ExportOptions]:
    usual = home_of(project) / "separated"
    try:
        chosen = dict(project.view["export"])
        folder = _recording_folder(project) / chosen.pop("folder")
        return folder if folder.parent.is_dir() else usual, ExportOptions(**chosen)
    except LookupError, TypeError, ValueError:
        return usual, ExportOptions()


def _recording_folder(project: Project) -> Path:
    return next((path.parent for path in project.recording.paths), home_of(project))
