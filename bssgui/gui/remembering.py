"""What the window keeps from one day to the next: its layout and the recent files."""

import json
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QByteArray, QObject, QSettings, Qt

from bssgui.gui.widgets import button, no_mnemonic, tooltip
from bssgui.gui.window import MainWindow

_MOST_RECENT = 10


def install(window: MainWindow) -> None:
    Memory(window)


class Memory(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, workspace, settings = window, window.workspace, QSettings()
        self._noted: list[str] = []
        self._menu = window.commands.submenu("open", "Recent")
        self._menu.setToolTipsVisible(True)
        self._button = button("Recent", "Open a recent recording or project", lambda: None)
        self._button.setMenu(self._menu)
        window.welcome.add_widget(self._button)
        self._list_recent()
        for key, restore in (("geometry", window.restoreGeometry), ("splitter", window.splitter.restoreState)):
            if isinstance(state := settings.value(f"layout/{key}"), QByteArray):
                restore(state)
        window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)
        self._panels = str(settings.value("layout/panels", "")).split()
        workspace.project_replaced.connect(self._reopen_panels)
        workspace.project_changed.connect(self._note)
        workspace.closing.connect(self._save_layout)

    def _reopen_panels(self) -> None:
        """They wait for a recording, so that the empty window stays empty. A saved project brings its own."""
        project, panels = self._window.workspace.project, self._window.panels
        if project is None:
            self._panels = panels.opened
            panels.show_only([])
        else:
            if self._panels and not project.view and not panels.opened:
                panels.show_only(self._panels)
            self._panels = []

    def _save_layout(self) -> None:
        settings, window = QSettings(), self._window
        window.narrow_panels()
        settings.setValue("layout/geometry", window.saveGeometry())
        settings.setValue("layout/splitter", window.splitter.saveState())
        settings.setValue("layout/panels", " ".join(window.panels.opened or self._panels))

    def _note(self) -> None:
        project = self._window.workspace.project
        paths = () if project is None else [project.path] if project.path else project.recording.paths
        names = [str(path.absolute()) for path in paths]
        if names and names != self._noted:
            self._noted = names
            # Tracks that were opened one by one leave a single entry.
            self._set_recent([names, *(other for other in _recent() if not set(other) <= set(names))][:_MOST_RECENT])

    def _open(self, paths: list[Path]) -> None:
        workspace = self._window.workspace
        if missing := next((path for path in paths if not path.exists()), None):
            self._window.folder = next(filter(Path.is_dir, missing.parents), Path())
            sentence = f"{missing.name} is no longer in {missing.parent}."
            workspace.notify(sentence, "error", "Find it…", lambda: workspace.requested.emit("open"))
        else:
            workspace.open(paths)

    def _set_recent(self, entries: list[list[str]]) -> None:
        QSettings().setValue("recent", json.dumps(entries))
        self._list_recent()

    def _list_recent(self) -> None:
        for action in self._menu.actions():
            self._menu.removeAction(action)
            action.deleteLater()  # one of them may be what is running this
        entries = _recent()
        for names in entries:
            paths = [Path(name) for name in names]
            text = paths[0].name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
            action = self._menu.addAction(no_mnemonic(" ".join(text.split())))
            action.setToolTip(tooltip(str(paths[0].parent)))
            action.triggered.connect(lambda _=False, paths=paths: self._open(paths))
        self._menu.addSeparator()
        self._menu.addAction("Clear the list").triggered.connect(lambda: self._set_recent([]))
        self._menu.menuAction().setEnabled(bool(entries))
        self._button.setVisible(bool(entries))
        if entries:
            self._window.folder = Path(entries[0][0]).parent


def _recent() -> list[list[str]]:
    with suppress(TypeError, ValueError):
        return [list(map(str, names)) for names in json.loads(str(QSettings().value("recent", "[]"))) if names]
    return []
