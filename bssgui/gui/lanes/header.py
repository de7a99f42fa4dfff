"""The left end of a lane: its name, and the buttons to hear it."""

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QToolButton, QWidget

from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.touches import RESIDUAL
from bssgui.gui.lanes.lane import ALL_MASKS, EVERYDAY_KINDS, KINDS, Lane, track_colour
from bssgui.gui.lanes.name import NameField
from bssgui.gui.listening import MIXTURE, mixture_mics
from bssgui.gui.look.icons import icon
from bssgui.gui.look.theme import Theme, blend
from bssgui.gui.widgets import Line, describe, hbox, label, tooltip, vbox, with_role
from bssgui.gui.workspace import Workspace
from bssgui.wording import counted


def header_width(theme: Theme) -> int:
    """With large type the solo and mute buttons give their room to the name."""
    return 178 if theme.is_large else 184


class _HearButton(QAbstractButton):
    """A disc in the track's colour, which is also the key to that colour."""

    def __init__(self, track: int, workspace: Workspace) -> None:
        super().__init__()
        self._track, self._workspace = track, workspace
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self._hear)

    @property
    def _sounding(self) -> bool:
        return self._workspace.listener.playing and self._workspace.listener.heard == {self._track}

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._workspace.theme
        colour = theme.text if self._track == MIXTURE else track_colour(self._track, theme)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.pen(theme.accent, 2) if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(blend(colour, theme.panel, 0.2 * self.underMouse())))
            painter.drawEllipse(QRectF(self.rect()).adjusted(1, 1, -1, -1))
            inset = self.width() // 5
            glyph = icon("pause" if self._sounding else "play", theme.panel)
            glyph.paint(painter, QRect(self.rect()).adjusted(inset, inset, -inset, -inset))

    def _hear(self) -> None:
        listener = self._workspace.listener
        if self._sounding:
            listener.pause()
        else:
            listener.listen(self._track)
            listener.play()


class _Caption(Line):
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.height() >= self.fontMetrics().height():
            super().paintEvent(event)


class Header(QWidget):
    renamed = Signal()

    def __init__(self, lane: Lane, workspace: Workspace) -> None:
        super().__init__()
        self.lane, self._workspace = lane, workspace
        self.hear = _HearButton(lane.track, workspace)
        self.name = NameField()
        self.name.editingFinished.connect(self._rename)
        self.solo, self.mute = _chip("S"), _chip("M")
        self.solo.clicked.connect(lambda: workspace.listener.toggle_solo(lane.track))
        self.mute.clicked.connect(lambda: workspace.listener.toggle_mute(lane.track))
        self.caption = _Caption(role="muted")
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

        row = hbox(spacing=3)
        for part in (self.hear, self.name, self.solo, self.mute):
            row.addWidget(part)
        layout = vbox(self, spacing=0, margins=(6, 3 if lane.leads else 6, 6, 0))
        layout.addLayout(row)
        layout.addWidget(self.caption, 1)
        self._facts = label(role="muted", wrap=True)
        self._facts.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self._facts.setContentsMargins(6, 0, 4, 12)
        self._facts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        layout.addWidget(self._facts, 4)
        for part in (self.hear, self.name):
            part.setVisible(lane.leads)
        for signal in (workspace.project_changed, workspace.runner.state_changed, workspace.listener.mic_changed):
            signal.connect(self._name)
        workspace.settings_changed.connect(self._name)
        workspace.result_changed.connect(self._follow_result)
        workspace.acting.connect(self._enter_typed_name)
        workspace.listener.changed.connect(self._show_hearing)
        workspace.theme_changed.connect(self._size)
        workspace.theme_changed.connect(self._name)
        self._size()
        self._name()
        self._show_hearing()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, listener = self._workspace.theme, self._workspace.listener
        heard = self.lane.track in listener.heard and self.lane.kind != ALL_MASKS and self._workspace.result is not None
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.pen(theme.grid, 1 / theme.line_px))
            painter.setBrush(QColor(blend(theme.panel, track_colour(self.lane.track, theme), 0.16 * heard)))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._workspace.listener.listen(self.lane.track)

    def _size(self) -> None:
        px = self._workspace.theme.scaled
        self.setFixedWidth(header_width(self._workspace.theme))
        self.hear.setFixedSize(px(26), px(26))
        self.caption.setContentsMargins(px(26) + 6 if self.lane.leads else 4, 0, 0, 0)
        for chip in (self.solo, self.mute):
            chip.setVisible(self.lane.leads and self.lane.track != MIXTURE and not self._workspace.theme.is_large)
            chip.setFixedSize(px(19), px(19))

    def _name(self) -> None:
        workspace, track = self._workspace, self.lane.track
        name = self.lane.name(workspace.result)
        key = {MIXTURE: "0", RESIDUAL: "R"}.get(track, str(track + 1))
        editable = track >= 0 and not workspace.runner.running
        if not self.name.isModified():
            self.name.setText(name)
            self.name.setCursorPosition(0)
        self.name.setReadOnly(not editable)
        self.name.setFocusPolicy(Qt.FocusPolicy.StrongFocus if editable else Qt.FocusPolicy.NoFocus)
        self.name.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not editable)
        describe(self.name, f"Name of {name}", f"{name}. Click to name this voice (F2).")
        describe(self.hear, f"Play {name}", f"Hear {name} alone ({key})")
        describe(self.solo, f"Solo {name}", "Solo: hear only the voices that have this on")
        describe(self.mute, f"Mute {name}", "Mute: hear everything but this")
        self._facts.setVisible(workspace.latest is None)
        if workspace.project and workspace.latest is None:
            self._facts.setText(_facts(workspace.checkup, advise=not workspace.theme.is_large))
        self.caption.setText(self._caption())
        self.caption.setToolTip(tooltip(self._help()))

    def _follow_result(self) -> None:
        """A run that has just begun has no names yet, and its sources may come in another order."""
        if self._facts.isVisible() or self.name.text() != self.lane.name(self._workspace.result):
            self._name()

    def _caption(self) -> str:
        workspace, lane = self._workspace, self.lane
        if not lane.leads or lane.kind not in EVERYDAY_KINDS or workspace.project is None:
            return lane.caption
        mics = mixture_mics(workspace.checkup, workspace.result, workspace.listener.mic)
        if lane.track == MIXTURE:
            return f"Mic{'s' * (len(mics) > 1)} " + " + ".join(str(mic + 1) for mic in mics)
        own = workspace.result.own_mics if workspace.result and len(mics) > 1 else ()
        return f"Mic {own[lane.track] + 1}" if 0 <= lane.track < len(own) else ""

    def _help(self) -> str:
        if self.lane.kind == ALL_MASKS:
            return "Each point has the colour of the source that it belongs to, and fades as it gets quiet"
        return (
            "What is left once the voices are taken away" if self.lane.track == RESIDUAL else KINDS[self.lane.kind].help
        )

    def _enter_typed_name(self) -> None:
        """Neither a shortcut nor a toolbar button takes the focus, which would enter it."""
        if self.name.isModified():
            self._rename()

    def _rename(self) -> None:
        project, text = self._workspace.project, self.name.text()
        if self.name.isModified():
            self.name.setModified(False)
            if project and project.result and self.lane.track < project.result.n_sources:
                project.rename(self.lane.track, text)
        self._name()
        if self.name.hasFocus():
            self.renamed.emit()

    def _show_hearing(self) -> None:
        listener = self._workspace.listener
        self.solo.setChecked(self.lane.track in listener.soloed)
        self.mute.setChecked(self.lane.track in listener.muted)
        self.update()


def _chip(letter: str) -> QToolButton:
    chip = with_role(QToolButton(), "chip")
    chip.setText(letter)
    chip.setCheckable(True)
    return chip


def _facts(checkup: Checkup, advise: bool) -> str:
    channels, rate = counted(checkup.recording.n_channels, "channel"), checkup.recording.sample_rate
    advice = "" if checkup.refusal or not advise else "\n\nPress Separate, and each voice gets a lane of its own."
    return f"{channels}, {rate / 1000:g}\N{NO-BREAK SPACE}kHz{advice}"
