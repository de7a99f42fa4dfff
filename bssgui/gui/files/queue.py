"""The queue: many recordings separated one after another, by the same code as `bssgui batch`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QHBoxLayout, QTreeWidget, QTreeWidgetItem, QVBoxLayout

from bssgui.engine.exporting.export_options import ExportOptions
from bssgui.engine.settings import Settings
from bssgui.errors import BssguiError, InputError
from bssgui.gui.asking import ask, home_of
from bssgui.gui.compare.run_list import options_in_words
from bssgui.gui.files.export_form import ExportForm
from bssgui.gui.waiting import Cancelled, Watch
from bssgui.gui.widgets import Choice, Line, button, describe, label, tooltip, with_role
from bssgui.gui.window import MainWindow, local_paths
from bssgui.methods.catalogue import MAX_SOURCES, METHODS
from bssgui.project.batch import Batch, Item, Outcome, tally_in_words
from bssgui.project.recipe import Recipe
from bssgui.wording import counted

_MICS_OFFERED = 8
_ADVICE = "Add or drop recordings, a file each. What is already done is skipped."


class QueueDialog(QDialog):
    """It is not modal, and goes on working while it is closed."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Separate many files")
        self.setAcceptDrops(True)
        self._window = window
        self._workspace = workspace = window.workspace
        self._inputs: list[Path] = []
        self._watch: Watch | None = None
        self._row: QTreeWidgetItem | None = None
        self._tally: Counter[str] = Counter()
        self.rows = describe(QTreeWidget(), "Queue", "The recordings, and what became of each")
        self.rows.setRootIsDecorated(False)
        self.rows.setHeaderLabels(["Recording", "State"])
        self.form = ExportForm(home_of(workspace.project) / "separated", range(_MICS_OFFERED), ExportOptions())
        counts = [("Count the talkers", None), *((counted(n, "talker"), n) for n in range(1, MAX_SOURCES + 1))]
        self.count = Choice("Sources", "How many talkers each recording has", counts)
        blind = [(method.title, name) for name, method in METHODS.items() if not method.needs_references]
        self.method = Choice("Method", "With the options that are set for it in the main window", blind)
        self.method.show_value(workspace.settings.method)
        self.options = Line(role="muted")
        tip = "Without this, a recording whose files are in the way is reported and left alone"
        self.overwrite = describe(QCheckBox("Replace files that exist"), "Replace files that exist", tip)
        self.message = label(_ADVICE, "muted", wrap=True)
        self.go = button("Start", "Start or stop; a stopped queue carries on where it was", self._toggle, "primary")
        self._editing = [
            button("Add files…", "Add recordings to the queue", self._ask_for_files),
            button("Add a folder…", "Add every recording in a folder and its subfolders", self._ask_for_folder),
            button("Clear", "Empty the queue", lambda: self._set_inputs([])),
        ]
        self._lay_out()
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._look)
        workspace.closing.connect(self._stop)
        workspace.quit_guards.append(self._may_quit)
        for signal in (workspace.settings_changed, self.method.chosen):
            signal.connect(self._show_options)
        self._show_options()
        self._set_inputs([])

    def add(self, paths: Sequence[Path]) -> None:
        if self._watch is None:
            self._set_inputs(list(dict.fromkeys([*self._inputs, *paths])))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(local_paths(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.add(local_paths(event.mimeData()))

    def _lay_out(self) -> None:
        how = QHBoxLayout()
        how.setSpacing(6)
        how.addWidget(self.method, 1)
        how.addWidget(self.count, 1)
        self.form.rows.insertRow(0, "Method", how)
        self.form.rows.insertRow(1, "Options", self.options)
        self.form.rows.addRow("", self.overwrite)
        top, bottom = QHBoxLayout(), QHBoxLayout()
        for each in self._editing:
            top.addWidget(each)
        top.addStretch()
        bottom.addWidget(self.message, 1)
        bottom.addWidget(button("Close", "Close this dialog; the queue goes on", self.hide))
        bottom.addWidget(self.go)
        column = QVBoxLayout(self)
        column.setSpacing(10)
        column.setContentsMargins(16, 14, 16, 14)
        column.addLayout(top)
        column.addWidget(self.rows, 1)
        column.addWidget(self.form)
        column.addLayout(bottom)
        self.go.setDefault(True)
        self.resize(700, 560)
        self.rows.setColumnWidth(0, 230)

    def _ask_for_files(self) -> None:
        self.add([Path(name) for name in QFileDialog.getOpenFileNames(self, "Add recordings")[0]])

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Add a folder of recordings"):
            self.add([Path(name)])

    def _set_inputs(self, inputs: list[Path]) -> None:
        self._inputs = inputs
        self._list(inputs)
        self._say(_ADVICE, "muted")
        self.go.setEnabled(bool(inputs))

    def _list(self, paths: Sequence[Path]) -> None:
        self.rows.clear()
        for path in paths:
            QTreeWidgetItem(self.rows, [path.name, "Waiting"]).setToolTip(0, tooltip(str(path)))

    @property
    def _settings(self) -> Settings:
        chosen = self._workspace.settings
        options = chosen.options if chosen.method == self.method.value else {}
        return Settings(self.method.value, self.count.value, seed=chosen.seed, options=options)

    def _show_options(self) -> None:
        """They are the main window's, which change when another run is chosen there to listen to."""
        if self._watch is None:
            words = ", ".join(options_in_words(self._settings))
            self.options.setText(f"As in the main window: {words}" if words else "The defaults")

    def _may_quit(self) -> bool:
        if self._watch is None or self._watch.cancelled:
            return True
        detail = "The recordings that are done are kept. The one that is being separated will have to start again."
        return ask(self._window, "Stop the queue?", detail, "Stop it", "Let it run", risky=True) == "Stop it"

    def _toggle(self) -> None:
        if self._watch:
            self._stop()
            return
        recipe = Recipe(self._settings)
        try:
            folder = self.form.folder
        except InputError as error:
            self._say(str(error), "error")
            return
        exporting = replace(self.form.options, overwrite=self.overwrite.isChecked())
        watch = Watch()
        self._tally.clear()
        self._set_watch(watch)
        make = partial(Batch, self._inputs, folder, recipe, exporting)
        self._workspace.tasks.run(self, lambda: self._work(make(), watch), self._finish, self._refuse)

    def _work(self, batch: Batch, watch: Watch) -> list[str]:
        """Returns the notes on the batch as a whole."""
        post = self._workspace.tasks.post
        post(partial(self._list, [item.path for item in batch.items]))
        with suppress(Cancelled):
            for place, item in enumerate(batch.items):
                post(partial(self._begin, place))
                post(partial(self._end, item, batch.process(item, watch.report)))
        return batch.notes

    def _begin(self, place: int) -> None:
        self._row = self.rows.topLevelItem(place)
        self._say(f"Recording {place + 1} of {self.rows.topLevelItemCount()}", "muted")

    def _look(self) -> None:
        if self._row and self._watch:
            self._row.setText(1, f"{self._watch.fraction:.0%}  {self._watch.words}")

    def _end(self, item: Item, outcome: Outcome) -> None:
        assert self._row is not None
        theme, text = self._workspace.theme, " ".join([outcome.text, *outcome.notes])
        self._row.setText(1, f"Done: {text}" if outcome.state == "done" else text)
        self._row.setToolTip(1, tooltip(f"{text} Its files begin with {item.folder / item.stem}."))
        if outcome.state == "failed" or outcome.notes:
            self._row.setForeground(1, QColor(theme.error if outcome.state == "failed" else theme.warning))
        self._tally[outcome.state] += 1
        self._row = None

    def _finish(self, notes: Sequence[str]) -> None:
        if self._row:
            self._row.setText(1, "Stopped")
        sentence = " ".join([tally_in_words(self._tally), *notes])
        self._set_watch(None)
        self._say(sentence, "error" if self._tally["failed"] else "muted")
        if not self.isVisible():
            self._workspace.notify(f"The queue has ended: {sentence}", "notice", "Show", self.show)

    def _refuse(self, error: BssguiError) -> None:
        self._set_watch(None)
        self._say(str(error), "error")

    def _stop(self) -> None:
        if self._watch:
            self._watch.cancelled = True
            self.go.setEnabled(False)

    def _set_watch(self, watch: Watch | None) -> None:
        self._watch, self._row = watch, None
        if watch:
            self._timer.start()
        else:
            self._timer.stop()
            self._show_options()
        self.go.setText("Stop" if watch else "Start")
        self.go.setEnabled(True)
        for control in (self.form, *self._editing):
            control.setEnabled(watch is None)

    def _say(self, text: str, role: str) -> None:
        with_role(self.message, role).setText(text)
