"""Point at a talker: mark stretches where one person speaks, and separate again with the marks steering."""

from dataclasses import replace
from itertools import count

from PySide6.QtWidgets import QComboBox, QLineEdit, QStyledItemDelegate

from bssgui.gui.tools.drawer import Drawer
from bssgui.gui.widgets import Line, button, describe
from bssgui.gui.window import MainWindow
from bssgui.methods.base import Mark
from bssgui.methods.catalogue import MAX_SOURCES
from bssgui.project.project import UNNAMED_TALKER


def install(window: MainWindow) -> None:
    window.add_banner(Marks(window))


class Marks(Drawer):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window, "Point at a talker")
        self.name = describe(
            QComboBox(editable=True), "Talker", "Who speaks in the selection: a new name, or an earlier one"
        )
        self.name.setItemDelegate(QStyledItemDelegate(self.name))
        self.name.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.name.setMinimumContentsLength(10)
        self.name.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.name.setCompleter(None)  # type: ignore[arg-type]
        self.name.setLineEdit(typed := QLineEdit(placeholderText="Name", maxLength=80))
        typed.returnPressed.connect(self._mark)
        self.mark = button("Mark", "Mark the selected stretch as this talker's", self._mark)
        self.remove = button(
            "Remove", "Remove the marks in the selected stretch, or all if none is selected", self._remove
        )
        self.words = Line(role="muted")
        self.again = button("Separate again", "Separate with the marks steering", self._workspace.separate)
        for part in (self.name, self.mark, self.remove):
            self.row.addWidget(part)
        self.row.addWidget(self.words, 1)
        self.row.addWidget(self.again)
        window.commands.add(
            "marks", "inputs", "Point at a talker", "Point at a talker: mark where one person speaks, to steer the run",
            self.toggle, shortcut="T", icon="mark", needs="recording", checked=lambda: self.is_open,
        )  # fmt: skip
        window.add_tool("marks", "Point", "right")
        self._workspace.selection.span_s_changed.connect(self.refresh)

    def toggle(self) -> None:
        super().toggle()
        self._window.lanes.pointer.tool = ""  # a drag must select

    def refresh(self) -> None:
        project, span_s = self._workspace.project, self._workspace.selection.span_s
        if project is None:
            return
        on_lanes = project.result.touches.names if project.result else ()
        names = list(dict.fromkeys(filter(None, [*project.mark_names, *on_lanes])))
        if names != [self.name.itemText(place) for place in range(self.name.count())]:
            self.name.clear()
            self.name.addItems(names)
            self.name.setEditText("")
        self.mark.setEnabled(span_s is not None)
        self.remove.setEnabled(bool(self._marks_in_selection()))
        self.again.setEnabled(bool(project.marks) and not self._workspace.runner.running)
        marked = [
            f"{name} {sum(mark.stop_s - mark.start_s for mark in project.marks if mark.source == source):.1f} s"
            for source, name in enumerate(project.mark_names)
        ]
        self.words.setText(" · ".join(marked) or "Drag over a few seconds in which one person speaks alone.")

    def _marks_in_selection(self) -> list[Mark]:
        project, span_s = self._workspace.project, self._workspace.selection.span_s
        marks = project.marks if project else ()
        return [mark for mark in marks if not span_s or (mark.start_s < span_s[1] and span_s[0] < mark.stop_s)]

    def _mark(self) -> None:
        project, selection = self._workspace.project, self._workspace.selection
        if project is None or selection.span_s is None:
            return
        names = list(project.mark_names)
        known = [name.casefold() for name in names]
        unnamed = (each for each in map(UNNAMED_TALKER.format, count(1)) if each.casefold() not in known)
        name = " ".join(self.name.currentText().split()) or next(unnamed)
        source = known.index(name.casefold()) if name.casefold() in known else len(names)
        if source == MAX_SOURCES:
            self._workspace.notify(f"At most {MAX_SOURCES} talkers can be marked; choose an earlier name.", "error")
            return
        names[source:] = names[source:] or [name]
        project.change("Mark", marks=(*project.marks, Mark(source, *selection.span_s)), mark_names=tuple(names))
        selection.span_s = None
        self.name.setEditText("")
        self._window.lanes.setFocus()

    def _remove(self) -> None:
        if project := self._workspace.project:
            kept = [mark for mark in project.marks if mark not in self._marks_in_selection()]
            sources = sorted({mark.source for mark in kept})
            project.change(
                "Remove marks",
                marks=tuple(replace(mark, source=sources.index(mark.source)) for mark in kept),
                mark_names=tuple(name for source, name in enumerate(project.mark_names) if source in sources),
            )
