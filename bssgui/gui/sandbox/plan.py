"""The plan on which talkers and microphones are moved, by mouse or keyboard."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bssgui.gui.keys import ARROWS, ENTERS
from bssgui.gui.sandbox.draft import Draft
from bssgui.gui.sandbox.drawing import Drawing, Outcome, talker_name
from bssgui.gui.widgets import describe
from bssgui.gui.workspace import Workspace
from bssgui.rooms import arranging

_STEP_M, _FINE_STEP_M = 0.1, 0.01
_SLIP_PX = 3  # a click that slips no farther moves nothing


class Plan(QWidget):
    activated = Signal()
    """Enter was pressed."""
    listened = Signal(int)
    """A talker was clicked, and not moved."""

    def __init__(self, workspace: Workspace, draft: Draft) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus, mouseTracking=True)
        describe(
            self,
            "Plan of the room",
            "Drag the talkers and the microphones; click a separated talker to hear them. Tab chooses, the arrow keys "
            "move, finely with Shift, and Enter separates.",
        )
        self.setMinimumSize(200, 120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.outcomes: dict[int, Outcome] = {}
        self._workspace, self._draft = workspace, draft
        self._grip: QPointF | None = None
        self._pressed_at, self._dragging = QPointF(), False
        for signal in (workspace.theme_changed, workspace.listener.changed, draft.scene_changed, draft.chosen_changed):
            signal.connect(self.update)

    @property
    def drawing(self) -> Drawing:
        return Drawing(self._draft.scene, QRectF(self.rect()), self._workspace.theme)

    def show_outcomes(self, outcomes: dict[int, Outcome]) -> None:
        self.outcomes = outcomes
        self.update()

    def whereabouts(self) -> str:
        """Where the chosen thing is, in words."""
        scene, (kind, index) = self._draft.scene, self._draft.chosen
        x_m, y_m, *_ = self.drawing.places_m().get(self._draft.chosen, scene.centre_m)
        if kind == "talker":
            distance_m = math.dist((x_m, y_m), scene.centre_m[:2])
            return f"{talker_name(scene.talkers[index])}: {scene.azimuths_deg[index]:.0f}°, {distance_m:.2f} m away"
        return f"{f'Microphone {index + 1}' if kind == 'mic' else 'Microphones'}: x {x_m:.2f} m, y {y_m:.2f} m"

    def paintEvent(self, event: QPaintEvent) -> None:
        chosen = self._draft.chosen if self._is_in_use() else None
        with QPainter(self) as painter:
            self.drawing.paint(painter, self.outcomes, chosen, self._workspace.listener.heard)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        drawing = self.drawing
        if event.button() == Qt.MouseButton.LeftButton and (handle := drawing.handle_at(event.position())):
            self._draft.chosen = handle
            self._grip = drawing.pixel(drawing.places_m()[handle]) - event.position()
            self._pressed_at = event.position()
            self._draft.set_dragging(True)
            self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self._dragging |= (event.position() - self._pressed_at).manhattanLength() > _SLIP_PX
            if self._dragging:
                self._move(*self.drawing.metres(event.position() + self._grip))
        elif self.drawing.handle_at(event.position()):
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            self.unsetCursor()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None and not self._dragging and self._draft.chosen.kind == "talker":
            self.listened.emit(self._draft.talker)
        self._grip, self._dragging = None, False
        self._draft.set_dragging(False)
        self.mouseMoveEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        place_m = self.drawing.places_m().get(self._draft.chosen)
        if event.key() in ARROWS and place_m:
            step_m = _FINE_STEP_M if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else _STEP_M
            right, up = ARROWS[event.key()]
            self._move(place_m[0] + right * step_m, place_m[1] + up * step_m)
        elif event.key() in ENTERS:
            self.activated.emit()
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        ends = {Qt.FocusReason.TabFocusReason: 0, Qt.FocusReason.BacktabFocusReason: -1}
        if event.reason() in ends:
            self._draft.chosen = list(self.drawing.places_m())[ends[event.reason()]]
        super().focusInEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab visits everything on the plan before it leaves."""
        handles = list(self.drawing.places_m())[:: 1 if forward else -1]
        if self._draft.chosen in handles[:-1]:
            self._draft.chosen = handles[handles.index(self._draft.chosen) + 1]
            return True
        return super().focusNextPrevChild(forward)

    def _is_in_use(self) -> bool:
        panel = self.parentWidget()
        return panel is not None and panel.isAncestorOf(self.window().focusWidget())

    def _move(self, x_m: float, y_m: float) -> None:
        handle = self._draft.chosen
        x_m, y_m = round(x_m, 3), round(y_m, 3)
        if handle not in self.drawing.places_m():
            return
        if handle.kind == "array":
            self._draft.edit(arranging.move_array, x_m, y_m)
        else:
            move = arranging.move_talker if handle.kind == "talker" else arranging.move_mic
            self._draft.edit(move, handle.number, x_m, y_m)
