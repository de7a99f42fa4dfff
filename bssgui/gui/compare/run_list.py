"""The project's runs with their settings, and the tracks that were loaded from other tools."""

from dataclasses import replace
from typing import cast

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from bssgui.engine.result import Result
from bssgui.engine.settings import Settings
from bssgui.gui.numerals import clock
from bssgui.gui.widgets import describe, tooltip
from bssgui.gui.workspace import Workspace
from bssgui.methods.catalogue import method_named
from bssgui.project.project import Estimates, KeptRun, Project
from bssgui.wording import counted


def entries_of(project: Project | None) -> list[KeptRun | Estimates]:
    return [*project.runs, *project.estimates] if project else []


def options_in_words(settings: Settings) -> list[str]:
    """The method's options and the seed, where they are not the defaults."""
    declared = method_named(settings.method).options.declared()
    words = []
    for name, value in settings.options.items():
        if value != declared[name].default:
            shown = ("on" if value else "off") if isinstance(value, bool) else value
            words.append(f"{name.replace('_', ' ')} {shown}")
    return words + [f"seed {settings.seed}"] * bool(settings.seed)


def settings_in_words(result: Result) -> str:
    """What sets a run apart from one with the defaults."""
    settings, touches = result.settings, result.touches
    words = options_in_words(settings)
    if settings.span_s:
        words.append("–".join(clock(sample / result.sample_rate) for sample in (result.start, result.stop)))
    if len(result.channels) < result.recording.n_channels:
        words.append("mics " + "+".join(str(channel + 1) for channel in result.channels))
    if touches.strength:
        words.append(f"strength {touches.strength:+g}")
    words += [counted(len(some), noun) for some, noun in ((settings.marks, "mark"), (touches.edits, "edit")) if some]
    return ", ".join(words) or "defaults"


class RunList(QTreeWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        describe(self, "Runs", "Click a run to show it, double-click to rename it; Delete removes it")
        self.setHeaderLabels(["Run", "Settings"])
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self._workspace = workspace
        self._entries: list[KeptRun | Estimates] = []
        self.currentItemChanged.connect(self._choose)
        self.itemChanged.connect(lambda item: self._rename(self.indexOfTopLevelItem(item), item.text(0)))
        self.itemDoubleClicked.connect(lambda item: self.editItem(item, 0))
        for signal in (workspace.project_changed, workspace.theme_changed):
            signal.connect(self.refresh)

    @property
    def chosen(self) -> KeptRun | Estimates | None:
        row = self.currentIndex().row()
        return self._entries[row] if 0 <= row < len(self._entries) else None

    def refresh(self) -> None:
        project = self._workspace.project
        self._entries = entries_of(project)
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(self._entries):
                self.takeTopLevelItem(self.topLevelItemCount() - 1)
            for row, entry in enumerate(self._entries):
                item = self.topLevelItem(row) or QTreeWidgetItem(self)
                about = settings_in_words(entry.result) if isinstance(entry, KeptRun) else "from another tool"
                if Qt.ItemFlag.ItemIsEditable not in item.flags():  # setting them again would wipe a name being typed
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setForeground(1, QColor(self._workspace.theme.muted))
                for column, text in enumerate((entry.title, about)):
                    item.setText(column, text)
                    item.setToolTip(column, tooltip(f"{entry.title}: {about}"))
                if project and entry is project.current:
                    self.setCurrentItem(item)
        self.setColumnWidth(0, min(self.sizeHintForColumn(0) + 16, self.width() * 3 // 5))

    def remove(self) -> None:
        project, entry = self._workspace.project, self.chosen
        if project and isinstance(entry, KeptRun):
            project.remove_run(entry)
        elif project and entry:
            project.change("Remove estimates", estimates=tuple(each for each in project.estimates if each is not entry))

    def event(self, event: QEvent) -> bool:
        """F2 names a run here, and a voice everywhere else."""
        if event.type() == QEvent.Type.ShortcutOverride and cast(QKeyEvent, event).key() == Qt.Key.Key_F2:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self.remove()
        elif event.key() == Qt.Key.Key_F2 and (item := self.currentItem()):
            self.editItem(item, 0)
        else:
            super().keyPressEvent(event)

    def _choose(self) -> None:
        project, entry = self._workspace.project, self.chosen
        if project and isinstance(entry, KeptRun) and entry is not project.current:
            self._workspace.show_run(entry)

    def _rename(self, row: int, text: str) -> None:
        project, entry, title = self._workspace.project, self._entries[row], " ".join(text.split())
        if project is None or title in ("", entry.title):
            self.refresh()
        elif isinstance(entry, KeptRun):
            project.retitle_run(entry, title)
        else:
            renamed = tuple(replace(each, title=title) if each is entry else each for each in project.estimates)
            project.change("Rename estimates", estimates=renamed)
