"""The middle of the window: the overview, the ruler and a row for each lane."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QWidget

from bssgui.gui.commands import Commands
from bssgui.gui.lanes.canvas import Canvas
from bssgui.gui.lanes.header import Header, header_width
from bssgui.gui.lanes.lane import EVERYDAY_KINDS, KINDS, Lane, kinds_on_offer, lanes_for
from bssgui.gui.lanes.layers import Request
from bssgui.gui.lanes.navigation import show_time, zoom
from bssgui.gui.lanes.pointer import Pointer
from bssgui.gui.lanes.strip import Overview, Ruler
from bssgui.gui.lanes.studio import Studio
from bssgui.gui.selection import Span
from bssgui.gui.widgets import Choice, hbox, vbox
from bssgui.gui.workspace import Workspace

_LOWEST_PX = 34
_STEPS_PER_VIEW = 20


class Row(QWidget):
    def __init__(self, header: Header, canvas: Canvas) -> None:
        super().__init__()
        self.header, self.canvas = header, canvas
        layout = hbox(self, spacing=0, margins=(0, 0, 0, 0))
        layout.addWidget(header)
        layout.addWidget(canvas, 1)


class Lanes(QWidget):
    def __init__(self, workspace: Workspace, commands: Commands) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus, accessibleName="Lanes")
        self.setAccessibleDescription("Left and right move the playhead; up and down move the frequency cursor.")
        self.rows: dict[Lane, Row] = {}
        self.studio, self.pointer = Studio(workspace, self), Pointer(self)
        self.overview, self.ruler = Overview(workspace, self.studio), Ruler(workspace, self.studio)
        self.kind = Choice("Show", "What the lanes show (V)")
        self.kind.keep_narrow(4)
        self.kind.chosen.connect(self.show_kind)
        self._workspace = workspace
        self._shows_cursor = False
        self._view_with_playhead: Span | None = None
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._draw)
        self._add_commands(commands)
        self._lay_out()
        selection = workspace.selection
        for signal in (workspace.project_changed, workspace.display_changed, workspace.theme_changed):
            signal.connect(self._arrange)
        for signal in (selection.view_s_changed, selection.points_changed, workspace.listener.mic_changed):
            signal.connect(self._ask)
        workspace.result_changed.connect(self._follow_result)
        workspace.runner.progressed.connect(self._follow_blocks)
        workspace.runner.state_changed.connect(self._ask)
        workspace.settings_changed.connect(self._ask)
        workspace.listener.moved.connect(self._follow_playhead)
        self._arrange()

    @property
    def idle(self) -> bool:
        """Whether no drawing is about to be asked for."""
        return not self._soon.isActive() and self.studio.idle

    def row(self, track: int) -> Row:
        return next(row for lane, row in self.rows.items() if lane.track == track and lane.leads)

    def add_to_corner(self, button: QWidget) -> None:
        self._corner_row.addWidget(button, 0, Qt.AlignmentFlag.AlignTop)

    def show_kind(self, kind: str) -> None:
        self._workspace.display = replace(self._workspace.display, kind=kind)

    def show_cursor(self, shown: bool) -> None:
        self._shows_cursor = shown
        for row in self.rows.values():
            row.canvas.shows_cursor = shown
            row.canvas.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._head.setContentsMargins(0, 0, self.width() - self._scroller.viewport().width(), 0)
            self._ask()
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        selection, listener = self._workspace.selection, self._workspace.listener
        (start_s, stop_s), axis = selection.view_s, self.ruler.plot.axis
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step_s = (stop_s - start_s) / _STEPS_PER_VIEW * (1 if event.key() == Qt.Key.Key_Right else -1)
            self.ruler.seek(listener.position_s + step_s)
            if not start_s <= listener.position_s <= stop_s:
                show_time(self._workspace, listener.position_s - (stop_s - start_s) / 2)
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            selection.band_hz = None
            selection.hertz = min(
                max(selection.hertz * 2 ** (1 / 6 if event.key() == Qt.Key.Key_Up else -1 / 6), 50), axis.top_hz
            )
        else:
            event.ignore()

    def _add_commands(self, commands: Commands) -> None:
        workspace, selection = self._workspace, self._workspace.selection
        add = partial(commands.add, needs="recording")
        add(
            "kind",
            "lanes",
            "Sonogram, mask or waveform",
            "Show the next kind of picture",
            self._next_kind,
            shortcut="V",
        )
        add("zoom in", "zoom", "Zoom in", "Zoom in", lambda: zoom(workspace, 2), shortcut="+", also="=", icon="zoom-in")
        add("zoom out", "zoom", "Zoom out", "Zoom out", lambda: zoom(workspace, 0.5), shortcut="-", icon="zoom-out")
        add(
            "fit",
            "zoom",
            "Fit",
            "Zoom to the selection, or out to the whole recording",
            self._fit,
            shortcut="F",
            icon="fit",
        )
        add(
            "from",
            "choose",
            "Select from the playhead",
            "Begin the selection here",
            lambda: self._select_edge(0),
            shortcut="[",
        )
        add(
            "to",
            "choose",
            "Select up to the playhead",
            "End the selection here",
            lambda: self._select_edge(1),
            shortcut="]",
        )
        add("rename", "choose", "Name the voice", "Name the chosen voice", self._rename, shortcut="F2", needs="result")
        add("none", "choose", "Select nothing", "Let go of the selection", selection.clear, shortcut="Ctrl+Shift+A")

    def _lay_out(self) -> None:
        self._corner = QWidget()
        corner = self._corner_row = hbox(self._corner, spacing=2, margins=(0, 0, 0, 0))
        corner.addWidget(self.kind, 1, Qt.AlignmentFlag.AlignTop)
        strips = vbox(spacing=0)
        strips.addWidget(self.overview)
        strips.addWidget(self.ruler)
        self._head = hbox(spacing=0)
        self._head.addWidget(self._corner)
        self._head.addLayout(strips, 1)

        page = QWidget()
        self._column = vbox(page, spacing=4, margins=(0, 0, 0, 0))
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroller.setWidget(page)
        page.installEventFilter(self)
        layout = vbox(self, spacing=0, margins=(0, 0, 0, 0))
        layout.addLayout(self._head)
        layout.addWidget(self._scroller, 1)
        self.setMinimumWidth(370)

    def _rename(self) -> None:
        source = self._workspace.selection.source
        if any(lane.track == source for lane in self.rows):
            self.row(source).header.name.setFocus()

    def _next_kind(self) -> None:
        kinds = [*EVERYDAY_KINDS, EVERYDAY_KINDS[0]]
        kind = self._workspace.display.kind
        self.show_kind(kinds[kinds.index(kind) + 1] if kind in kinds else kinds[0])

    def _fit(self) -> None:
        selection = self._workspace.selection
        before = selection.view_s
        if selection.span_s:
            length_s = selection.span_s[1] - selection.span_s[0]
            show_time(self._workspace, selection.span_s[0] - length_s / 20, 1.1 * length_s)
        if selection.view_s == before:
            show_time(self._workspace, *self.overview.view_s)

    def _select_edge(self, edge: int) -> None:
        selection, time_s = self._workspace.selection, self._workspace.listener.position_s
        for span_s in (selection.span_s or self.overview.view_s, self.overview.view_s):
            start_s, stop_s = (span_s[0], time_s) if edge else (time_s, span_s[1])
            if start_s < stop_s:
                selection.span_s = start_s, stop_s
                return

    @property
    def _has_references(self) -> bool:
        return self._workspace.project is not None and self._workspace.project.references is not None

    def _lanes(self) -> tuple[Lane, ...]:
        return lanes_for(self._workspace.result, self._workspace.display, self._has_references)

    def _arrange(self) -> None:
        workspace, px = self._workspace, self._workspace.theme.scaled
        lanes, old = self._lanes(), self.rows
        if lanes != tuple(old):
            self.rows = {lane: old.pop(lane) if lane in old else self._new_row(lane) for lane in lanes}
            for row in old.values():
                if row.isAncestorOf(self.focusWidget() or self):
                    self.setFocus()
                row.hide()
                row.deleteLater()
            for place, row in enumerate(self.rows.values()):
                self._column.removeWidget(row)
                self._column.insertWidget(place, row, 1)
        for row in self.rows.values():
            row.setMinimumHeight(px(_LOWEST_PX))
        self._corner.setFixedWidth(header_width(workspace.theme))
        self.overview.setFixedHeight(px(30))
        self.ruler.setFixedHeight(px(22))
        kinds = dict.fromkeys([*kinds_on_offer(self._has_references), workspace.display.kind])
        self.kind.offer([(KINDS[kind].title, kind) for kind in kinds])
        self.kind.show_value(workspace.display.kind)
        self._ask()

    def _new_row(self, lane: Lane) -> Row:
        row = Row(Header(lane, self._workspace), Canvas(lane, self._workspace, self.studio, self.pointer))
        row.header.renamed.connect(self.setFocus)
        row.canvas.shows_cursor = self._shows_cursor
        row.canvas.setAccessibleName(lane.caption)
        row.canvas.installEventFilter(self)
        return row

    def _follow_result(self) -> None:
        runner = self._workspace.runner
        if self._lanes() != tuple(self.rows):
            self._arrange()
        elif not runner.running or runner.paused:
            self._ask()
        elif not self._soon.isActive():
            # Drawing an iteration costs about as much as running one, so it gets a third of the time at most.
            self._soon.start(round(3000 * self.studio.took_s))

    def _follow_blocks(self) -> None:
        """The overview of a long recording fills in while its result stays the same."""
        if self._workspace.result and self._workspace.result.is_long:
            self._follow_result()

    def _ask(self) -> None:
        self._soon.start(0)

    def _draw(self) -> None:
        workspace = self._workspace
        if workspace.project is None:
            return
        ratio, rect = self.devicePixelRatio(), next(iter(self.rows.values())).canvas.plot.rect
        request = Request(
            workspace.checkup,
            workspace.result,
            self._lanes(),
            workspace.selection.view_s,
            (max(1, round(rect.width() * ratio)), max(1, round(rect.height() * ratio))),
            workspace.display,
            workspace.theme,
            workspace.listener.mic,
            workspace.project.references,
            workspace.selection.points,
        )
        self.studio.draw(request)
        self.studio.draw_outline(request, round(self.overview.height() * ratio))

    def _follow_playhead(self) -> None:
        """Turn the page when the playhead runs off it, but leave alone a view that the user has taken elsewhere."""
        listener, (start_s, stop_s) = self._workspace.listener, self._workspace.selection.view_s
        in_sight = start_s <= listener.position_s <= stop_s
        turn = listener.playing and self._view_with_playhead == (start_s, stop_s) and not QApplication.mouseButtons()
        if turn and not in_sight:
            show_time(self._workspace, listener.position_s - (stop_s - start_s) / 50)
        self._view_with_playhead = self._workspace.selection.view_s if in_sight or turn else None
