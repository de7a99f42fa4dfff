"""The side panels, and the rail of buttons that opens them. A panel is built when it is first asked for."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QSplitter, QToolButton, QWidget

from bssgui.gui.commands import Commands
from bssgui.gui.widgets import hbox, icon_button, label, vbox, with_role
from bssgui.gui.workspace import Workspace

_ROOM_PX = 380  # the height that a panel needs to be of use


class Panel(QWidget):
    """A view for a side panel."""

    width_wanted = Signal(int)
    """Send it to ask for more room."""

    def __init__(self) -> None:
        super().__init__()
        self.heading: list[QWidget] = []
        """Controls that stand beside the title."""


class Panels(QSplitter):
    """As many are open as fit, one above another; opening one more closes the oldest."""

    arranged = Signal()
    width_wanted = Signal(int)

    def __init__(self, workspace: Workspace, commands: Commands) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=6)
        self.opened: list[str] = []
        self.views: dict[str, Panel] = {}
        self.rail = QWidget()
        self._workspace, self._commands = workspace, commands
        self._makers: dict[str, tuple[str, Callable[[Workspace], Panel]]] = {}
        self._frames: dict[str, QFrame] = {}
        self._buttons = vbox(self.rail, spacing=2, margins=(4, 0, 0, 0))
        self._buttons.addStretch()
        self._rail_buttons: list[QToolButton] = []
        workspace.theme_changed.connect(self._dress_rail)
        self.setMinimumWidth(340)
        self.hide()

    def __contains__(self, key: str) -> bool:
        return key in self._makers

    @property
    def keys(self) -> list[str]:
        return list(self._makers)

    def add(self, key: str, title: str, tip: str, icon: str, make: Callable[[Workspace], Panel]) -> None:
        """`title` is one short word. While its panel is closed a view is hidden, and should do no work."""
        self._makers[key] = title, make
        self._commands.add(
            f"panel {key}",
            "panels",
            title,
            tip,
            lambda: self.close_panel(key) if key in self.opened else self.open_panel(key),
            shortcut=f"Ctrl+{len(self._makers)}" if len(self._makers) < 10 else "",
            icon=icon,
            checked=lambda: key in self.opened,
        )
        button = with_role(self._commands.button(f"panel {key}"), "rail")
        button.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Maximum)
        button.setMinimumSize(44, 24)
        self._rail_buttons.append(button)
        self._dress_rail()
        self._buttons.insertWidget(self._buttons.count() - 1, button)

    def open_panel(self, key: str) -> Panel:
        """Show a panel, and return its view."""
        if key not in self._frames:
            self._build(key)
        fitting = max(1, (self.window().height() - 140) // self._workspace.theme.scaled(_ROOM_PX))
        self._arrange([*(other for other in self.opened if other != key), key][-fitting:])
        return self.views[key]

    def close_panel(self, key: str) -> None:
        self._arrange([other for other in self.opened if other != key])

    def show_only(self, keys: list[str]) -> None:
        self._arrange([])
        for key in filter(self.__contains__, keys):
            self.open_panel(key)

    def _dress_rail(self) -> None:
        theme, styles = self._workspace.theme, Qt.ToolButtonStyle
        for button in self._rail_buttons:
            button.setToolButtonStyle(styles.ToolButtonIconOnly if theme.is_large else styles.ToolButtonTextUnderIcon)
            button.setIconSize(QSize(theme.scaled(20), theme.scaled(20)))

    def _build(self, key: str) -> None:
        title, make = self._makers[key]
        self.views[key] = make(self._workspace)
        frame = self._frames[key] = with_role(QFrame(), "card")
        self.views[key].width_wanted.connect(self.width_wanted)
        heading = hbox(spacing=4, margins=(6, 0, 0, 2))
        heading.addWidget(label(title, "heading"), 1)
        for control in self.views[key].heading:
            heading.addWidget(control)
        heading.addWidget(icon_button("close", f"Close {title}", "Close this panel", lambda: self.close_panel(key)))
        layout = vbox(frame, spacing=0, margins=(4, 4, 4, 4))
        layout.addLayout(heading)
        layout.addWidget(self.views[key], 1)
        self.addWidget(frame)

    def _arrange(self, keys: list[str]) -> None:
        changed, self.opened = set(keys) != set(self.opened), keys
        # Closed ones go first, or the window would grow to hold them all.
        for key in sorted(self._frames, key=keys.__contains__):
            self._frames[key].setVisible(key in keys)
        self.setSizes([self.height()] * self.count())
        self.setVisible(bool(keys))
        self._commands.refresh()
        if changed:
            self.arranged.emit()
