"""Everything the user can ask for, declared once: its menu entry, key, tooltip, button and when it is possible."""

from collections import defaultdict
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QToolButton

from bssgui.gui.look.icons import set_icon
from bssgui.gui.widgets import no_mnemonic, tooltip
from bssgui.gui.workspace import Workspace

_MENUS = {
    "&File": ("open", "project", "export", "quit"),
    "&Edit": ("undo", "choose", "repair", "copy"),
    "&View": ("lanes", "zoom", "panels", "theme"),
    "&Separate": ("run", "steps", "inputs"),
    "&Play": ("play", "hear", "devices"),
    "&Help": ("learn", "about"),
}


class Commands(QObject):
    def __init__(self, menu_bar: QMenuBar, workspace: Workspace) -> None:
        super().__init__(menu_bar)
        self.actions: dict[str, QAction] = {}
        self.by_menu: dict[str, list[QAction]] = defaultdict(list)
        self._tops = {section: title[1:] for title, sections in _MENUS.items() for section in sections}
        self._window = menu_bar.window()
        self._workspace = workspace
        self._sections: dict[str, tuple[QMenu, QAction]] = {}
        self._enabled: list[tuple[QAction, Callable[[], object]]] = []
        self._checked: list[tuple[QAction, Callable[[], object]]] = []
        for title, sections in _MENUS.items():
            menu = menu_bar.addMenu(title)
            menu.aboutToShow.connect(self.refresh)
            self._sections |= {section: (menu, menu.addSeparator()) for section in sections}
        for signal in (
            workspace.project_changed,
            workspace.runner.state_changed,
            workspace.display_changed,
            workspace.theme_changed,
            workspace.selection.step_changed,
            workspace.selection.span_s_changed,
            workspace.selection.region_changed,
            workspace.listener.changed,
        ):
            signal.connect(self.refresh)

    def add(
        self,
        key: str,
        section: str,
        text: str,
        tip: str,
        run: Callable[[], object],
        *,
        shortcut: str | QKeySequence.StandardKey = "",
        also: str = "",
        icon: str = "",
        needs: str | Callable[[], object] = "",
        checked: Callable[[], object] | None = None,
        listed: bool = True,
    ) -> QAction:
        """Add a command at the end of a menu's section; unless it is `listed` there, it has its keys alone.

        `needs` is "recording", "result" (a finished run, and none running) or a test of its own. With `checked` the
        entry has a tick, which shows what that function returns. `also` is a second shortcut.
        """
        action = self.actions[key] = QAction(no_mnemonic(text), self._window, checkable=checked is not None)
        if shortcut:
            action.setShortcuts([QKeySequence(keys) for keys in (shortcut, also) if keys])
            tip += f" ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        action.setToolTip(tooltip(tip))
        action.setIconVisibleInMenu(False)
        if icon:
            set_icon(action, icon)
        action.triggered.connect(lambda: self._run(run))
        # The window holds it too, so that its shortcut works while the menu bar is hidden.
        self._window.addAction(action)
        menu, end = self._sections[section]
        self.by_menu[self._tops[section]].append(action)
        if listed:
            menu.insertAction(end, action)
        if needs:
            test = (
                {"recording": self._has_recording, "result": self._has_result}[needs]
                if isinstance(needs, str)
                else needs
            )
            self._enabled.append((action, test))
            action.setEnabled(bool(test()))
        if checked:
            self._checked.append((action, checked))
            action.setChecked(bool(checked()))
        return action

    def submenu(self, section: str, title: str) -> QMenu:
        """A new menu at the end of `section`. Its title serves as a section for `add`."""
        parent, end = self._sections[section]
        menu = QMenu(title, parent)
        parent.insertMenu(end, menu)
        self._sections[title], self._tops[title] = (menu, menu.addSeparator()), self._tops[section]
        return menu

    def pop_up(self, title: str) -> None:
        """Open a submenu in the middle of the window, as there is no menu bar while presenting."""
        menu, _ = self._sections[title]
        menu.popup(self._window.mapToGlobal(self._window.rect().center()))
        menu.move(menu.pos() - menu.rect().center())
        menu.setActiveAction(menu.actions()[0])

    def button(self, key: str, text: str = "") -> QToolButton:
        """A button for a command: its icon, and `text` if there is any."""
        action = self.actions[key]
        result = QToolButton()
        result.setAccessibleName(action.iconText())
        if text:
            action.setIconText(f" {text}")  # a style sheet leaves no gap after the icon
            result.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        result.setDefaultAction(action)
        return result

    def refresh(self) -> None:
        for action, test in self._enabled:
            action.setEnabled(bool(test()))
        for action, test in self._checked:
            action.setChecked(bool(test()))

    def _run(self, run: Callable[[], object]) -> None:
        self._workspace.acting.emit()
        run()
        self.refresh()

    def _has_recording(self) -> bool:
        return self._workspace.project is not None

    def _has_result(self) -> bool:
        return self._workspace.latest is not None and not self._workspace.runner.running
