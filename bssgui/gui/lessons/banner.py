"""The strip that carries a lesson's words and equation."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QFrame, QWidget

from bssgui.gui.commands import Commands
from bssgui.gui.lessons.guide import Guide
from bssgui.gui.lessons.lesson import Step
from bssgui.gui.look.theme import Theme
from bssgui.gui.widgets import Line, button, hbox, label, vbox, with_role
from bssgui.gui.workspace import Workspace

_LINES = 3  # the strip always has room for these, so that the lanes keep still from step to step


class Banner(QFrame):
    def __init__(self, workspace: Workspace, commands: Commands, guide: Guide) -> None:
        super().__init__()
        with_role(self, "notice")
        self._workspace, self._guide = workspace, guide
        self.title, self.text, self.equation = Line(role="heading"), label(wrap=True), Equation()
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.back = button("Back", "Go back a step (Page Up)", commands.actions["lesson back"].trigger)
        self.next = button("Next", "Go on (Page Down)", commands.actions["lesson next"].trigger, "primary")
        self.leave = commands.button("lesson leave")
        # Space must still play after a click on one of these.
        for control in (self.back, self.next):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)

        words = vbox(spacing=1)
        words.addWidget(self.title)
        words.addWidget(self.text, 1)
        lower, buttons = hbox(spacing=2), vbox(spacing=4)
        lower.addWidget(self.back, 1)
        lower.addWidget(self.leave)
        buttons.addWidget(self.next)
        buttons.addLayout(lower)
        layout = hbox(self, spacing=20, margins=(16, 6, 8, 6))
        layout.addLayout(words, 1)
        layout.addWidget(self.equation)
        layout.addLayout(buttons)
        guide.changed.connect(self._refresh)
        workspace.theme_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        guide, theme = self._guide, self._workspace.theme
        self.setVisible(guide.step is not None)
        if guide.step is None:
            return
        self.title.setText(f"{guide.lesson.title}   {guide.number} of {len(guide.lesson.steps)}")
        self.text.setText(guide.step.text)
        self.text.setStyleSheet(f"font-size: {theme.font_px + 2}px")
        self.text.ensurePolished()
        self.text.setMinimumHeight(_LINES * self.text.fontMetrics().lineSpacing())
        self.equation.show_step(guide.step, theme)
        self.back.setEnabled(guide.has_step(-1))
        last = guide.number == len(guide.lesson.steps)
        self.next.setText(("Next lesson" if guide.has_step(1) else "Finish") if last else "Next")


class Equation(QWidget):
    """Outlines that were set from TeX in advance, in the colour of the text."""

    def __init__(self) -> None:
        super().__init__()
        self._picture = QSvgRenderer(self)

    def show_step(self, step: Step, theme: Theme) -> None:
        self.setVisible(bool(step.equation))
        if step.equation:
            self._picture.load(step.equation_path.read_bytes().replace(b"currentColor", theme.text.encode()))
            # The picture's unit is a hundredth of the type size.
            size = self._picture.viewBoxF().size() * (theme.scaled(17) / 100)
            self.setFixedSize(size.toSize() + QSize(1, 1))
            self.setAccessibleName(step.equation)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._picture.render(painter, QRectF(self.rect()))
