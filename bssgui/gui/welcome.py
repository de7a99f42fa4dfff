"""The empty window: a place to drop files, with the examples on it."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QLabel, QPushButton, QScrollArea, QWidget

from bssgui.gui.look.icons import icon
from bssgui.gui.widgets import button, describe, hbox, label, vbox, with_role
from bssgui.gui.workspace import Workspace
from bssgui.rooms.examples import Example, examples

_COLUMNS = 3
_WHAT_OPENS = (
    "One file with two or more channels, or a file for each microphone.\n"
    "WAV, FLAC, MP3, m4a, the sound of a video, and most others."
)


class Welcome(QScrollArea):
    def __init__(self, workspace: Workspace, open_example: Callable[[Example], object]) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._workspace = workspace
        self._emblem, self._title = QLabel(), label(role="title")
        self._hint = label(role="muted")
        self._buttons = hbox(spacing=8)
        self._buttons.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._target = with_role(QFrame(), "drop")
        self._target.setMaximumHeight(400)
        inside = vbox(self._target, spacing=10)
        inside.addStretch()
        for part in (self._emblem, self._title, self._hint):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
            inside.addWidget(part)
        inside.addSpacing(6)
        inside.addLayout(self._buttons)
        inside.addStretch()

        cards = QGridLayout()
        cards.setSpacing(10)
        self.cards = {name: _Card(example, workspace, open_example) for name, example in examples().items()}
        for place, card in enumerate(self.cards.values()):
            cards.addWidget(card, *divmod(place, _COLUMNS))

        self._column = QWidget()
        layout = vbox(self._column, spacing=8)
        layout.addStretch(1)
        layout.addWidget(self._target, 20)
        layout.addSpacing(10)
        layout.addWidget(label("Or try an example: simulated rooms, with synthetic voices", "muted"))
        layout.addLayout(cards)
        layout.addStretch(1)
        page = QWidget()
        QHBoxLayout(page).addWidget(self._column)
        self.setWidget(page)
        workspace.theme_changed.connect(self._refresh)
        workspace.loaded_changed.connect(self._refresh)
        workspace.loading_changed.connect(self._refresh)
        self._refresh()

    def add_button(self, action: QAction) -> None:
        """Offer a command as another way to begin."""
        added = button(action.text().replace("&&", "&"), "", action.trigger, "" if self._buttons.count() else "primary")
        added.setToolTip(action.toolTip())
        self.add_widget(added)

    def add_widget(self, widget: QWidget) -> None:
        self._buttons.addWidget(widget)

    def show_dropping(self, dropping: bool) -> None:
        with_role(self._target, "dropping" if dropping else "drop")

    def _refresh(self) -> None:
        theme, loading = self._workspace.theme, self._workspace.loading
        self._title.setText(f"Opening… {self._workspace.loaded}" if loading else "Drop a recording here")
        self._hint.setText(f"{loading}\nEsc cancels." if loading else _WHAT_OPENS)
        self._emblem.setPixmap(icon("drop", theme.accent).pixmap(QSize(48, 48), self.devicePixelRatio()))
        self._column.setMaximumWidth(theme.scaled(1080))


class _Card(QPushButton):
    def __init__(self, example: Example, workspace: Workspace, open_example: Callable[[Example], object]) -> None:
        super().__init__()
        self.clicked.connect(lambda: open_example(example))
        with_role(describe(self, example.title, f"Open the example “{example.title}”"), "card")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._example, self._workspace = example, workspace
        layout = vbox(self, spacing=4, margins=(14, 12, 14, 12))
        layout.addWidget(label(example.title, "heading"))
        layout.addWidget(label(example.summary, "muted", wrap=True))
        layout.addStretch()
        self.setSizePolicy(QWidget().sizePolicy())

    def paintEvent(self, event: QPaintEvent) -> None:
        """A dot for each talker, in the colour that it will have."""
        super().paintEvent(event)
        theme, count = self._workspace.theme, self._example.n_sources
        radius = theme.scaled(4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for source in range(count):
                painter.setBrush(QColor(theme.source_colour(source)))
                x = QRectF(self.rect()).right() - 14 - radius - 3 * radius * (count - 1 - source)
                painter.drawEllipse(QPointF(x, 12 + theme.scaled(8)), radius, radius)
