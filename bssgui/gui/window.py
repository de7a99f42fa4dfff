"""The window's frame: toolbar, notices, the middle, side panels and transport, and opening files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, Qt, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QKeyEvent,
    QKeySequence,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QMainWindow,
    QSplitter,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from bssgui.audio.reading import in_natural_order
from bssgui.engine.settings import Settings
from bssgui.gui.asking import agrees_to_stop_run
from bssgui.gui.commands import Commands
from bssgui.gui.keys import ENTERS
from bssgui.gui.lanes.view import Lanes
from bssgui.gui.look.style import apply_theme
from bssgui.gui.notices import Notices
from bssgui.gui.panels import Panels
from bssgui.gui.run_controls import RunControls
from bssgui.gui.tabbing import order_tabs
from bssgui.gui.transport import Transport
from bssgui.gui.welcome import Welcome
from bssgui.gui.widgets import hbox, vbox
from bssgui.gui.workspace import Workspace
from bssgui.methods.catalogue import DEFAULT_METHOD
from bssgui.project.simulated import simulate
from bssgui.rooms.examples import Example, examples

_MOST_PANELS = 0.52  # of the window's width, unless the user drags them wider


class MainWindow(QMainWindow):
    escaped = Signal()
    """Escape was pressed with something selected or in hand."""
    left = Signal()
    """Escape was pressed with nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(self)
        workspace.run_guards.append(lambda: agrees_to_stop_run(QApplication.activeModalWidget() or self))
        workspace.theme_changed.connect(self._apply_theme)
        self._apply_theme()
        self.commands = Commands(self.menuBar(), workspace)
        self.welcome = Welcome(workspace, self.open_example)
        self.notices = Notices(workspace)
        self.panels = Panels(workspace, self.commands)
        self.run_controls = RunControls(workspace, self.commands)
        self.lanes = Lanes(workspace, self.commands)
        self.transport = Transport(workspace, self.commands)
        self.lanes.pointer.hovered.connect(self.transport.read_out)
        self.panels.arranged.connect(lambda: self.lanes.show_cursor(bool(self.panels.opened)))
        self.panels.width_wanted.connect(self._widen_panels)
        self.panels.arranged.connect(self.narrow_panels)
        self._own_split: QByteArray | None = None
        self._tool_buttons: list[QToolButton] = []
        self._tools = {"left": hbox(spacing=2), "right": hbox(spacing=2)}
        self._banners, self._footers = vbox(spacing=0), vbox(spacing=0)
        self.folder = Path()
        """Where to look for files first."""
        self._lay_out()
        self._add_commands()
        self.setAcceptDrops(True)
        self.resize(1280, 720)
        workspace.project_changed.connect(self._refresh)
        workspace.project_replaced.connect(self._focus)
        self.escaped.connect(workspace.selection.clear)
        self.escaped.connect(workspace.cancel_loading)
        workspace.theme_changed.connect(self._fit_tools)
        workspace.runner.state_changed.connect(self._fit_tools)
        workspace.requested.connect(self._serve)
        self._refresh()

    def add_tool(self, key: str, text: str, side: str) -> QToolButton:
        """Give a command a button at the "left" or "right" end of the toolbar."""
        added = self.commands.button(key, text)
        self._tools[side].addWidget(added)
        self._tool_buttons.append(added)
        self._fit_tools()
        return added

    def add_banner(self, banner: QWidget) -> None:
        """Put a strip across the window, above the lanes. It shows and hides itself."""
        self._banners.addWidget(banner)

    def add_footer(self, footer: QWidget) -> None:
        """The same, below the lanes."""
        self._footers.addWidget(footer)

    def open_example(self, example: Example, then: Callable[[], object] | None = None) -> None:
        def opened() -> None:
            count = None if example.method == DEFAULT_METHOD else example.n_sources
            self.workspace.settings = Settings(example.method, count)
            if then:
                then()
            else:
                self.workspace.listener.play(asked=False)

        self.workspace.load(example.title, lambda: simulate(example.scene), opened)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.may_quit():
            self.workspace.close()
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_tools()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Space always plays, so Enter presses the button that has the focus."""
        focused = self.focusWidget()
        if event.key() in ENTERS and isinstance(focused, QAbstractButton) and focused.isVisible():
            focused.click()
        elif event.key() == Qt.Key.Key_Escape:
            workspace = self.workspace
            busy = workspace.selection.holds_something or workspace.loading or self.lanes.pointer.tool
            (self.escaped if busy else self.left).emit()
        elif self.workspace.project:
            self.lanes.keyPressEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        order_tabs(self)
        return super().focusNextPrevChild(forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_paths(event.mimeData()):
            event.acceptProposedAction()
            self.welcome.show_dropping(True)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.welcome.show_dropping(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self.welcome.show_dropping(False)
        # A copy, or the file manager would take the drop for a move. Opening waits, as it may ask a question.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        paths = local_paths(event.mimeData())
        self.workspace.tasks.post(lambda: self.workspace.open(in_natural_order(paths)))

    def _lay_out(self) -> None:
        self.toolbar = QWidget()
        for strip in (self.toolbar, self.transport):
            strip.setMinimumWidth(min(960, self.screen().availableSize().width() - 20))  # squeezed on an old projector
        bar = hbox(self.toolbar, spacing=10, margins=(8, 4, 8, 6))
        bar.addLayout(self._tools["left"])
        bar.addWidget(self.run_controls, 1)
        bar.addLayout(self._tools["right"])

        self._middle = QStackedWidget()
        self._middle.addWidget(self.welcome)
        self._middle.addWidget(self.lanes)
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=6)
        self.splitter.addWidget(self._middle)
        self.splitter.addWidget(self.panels)
        self.splitter.setStretchFactor(0, 7)
        self.splitter.setStretchFactor(1, 3)
        self.splitter.setSizes([790, 430])
        self.splitter.splitterMoved.connect(lambda: setattr(self, "_own_split", None))
        row = hbox(spacing=0, margins=(8, 2, 6, 0))
        row.addWidget(self.splitter, 1)
        row.addWidget(self.panels.rail)

        self.setCentralWidget(QWidget())
        column = vbox(self.centralWidget(), spacing=0, margins=(0, 0, 0, 0))
        column.addWidget(self.toolbar)
        column.addWidget(self.notices)
        column.addLayout(self._banners)
        column.addLayout(row, 1)
        column.addLayout(self._footers)
        column.addWidget(self.transport)

    def _add_commands(self) -> None:
        add, keys, workspace = self.commands.add, QKeySequence.StandardKey, self.workspace
        tip = "Open a recording, or several files with a microphone each"
        self.welcome.add_button(add("open", "open", "Open…", tip, self._ask_for_files, shortcut=keys.Open, icon="open"))
        self.add_tool("open", "Open", "left")
        menu = self.commands.submenu("open", "Examples")
        for name, example in examples().items():
            add(f"example {name}", "Examples", example.title, example.summary, partial(self.open_example, example))
        add(
            "examples",
            "open",
            "Examples",
            "Open a simulated recording",
            lambda: examples_button.showMenu(),
            icon="examples",
            listed=False,
        )
        examples_button = self.add_tool("examples", "Examples", "left")
        examples_button.setMenu(menu)
        examples_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        add(
            "close", "quit", "Close", "Close this recording",
            workspace.close_project, shortcut="Ctrl+W", needs="recording",
        )  # fmt: skip
        add("quit", "quit", "Quit", "Close the window", self.close, shortcut="Ctrl+Q")
        add(
            "undo", "undo", "Undo", "Take back the last change",
            lambda: workspace.project.undo() if workspace.project else None,
            shortcut=keys.Undo, icon="undo", needs=lambda: workspace.project and workspace.project.undo_label,
        )  # fmt: skip
        add(
            "redo", "undo", "Redo", "Make the change again",
            lambda: workspace.project.redo() if workspace.project else None,
            shortcut="Ctrl+Shift+Z", also="Ctrl+Y", icon="redo",
            needs=lambda: workspace.project and workspace.project.redo_label,
        )  # fmt: skip

    def _ask_for_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(
            self, "Open a recording, or a file for each microphone", str(self.folder)
        )
        self.workspace.open(in_natural_order(map(Path, names)))

    def _serve(self, key: str) -> None:
        if key in self.panels:
            self.panels.open_panel(key)
        else:
            self.commands.actions[key].trigger()

    def _apply_theme(self) -> None:
        apply_theme(self.workspace.theme)

    def _fit_tools(self) -> None:
        """Buttons go without their words in a narrow window, and those on the right make way for a run's progress."""
        px, styles = self.workspace.theme.scaled, Qt.ToolButtonStyle
        for caption in self.run_controls.captions:
            caption.setVisible(self.width() >= px(900))
        for each in self._tool_buttons:
            squeezed = self.workspace.runner.running and self._tools["right"].indexOf(each) >= 0
            worded = self.width() >= px(1480 if squeezed else 1270)
            each.setToolButtonStyle(styles.ToolButtonTextBesideIcon if worded else styles.ToolButtonIconOnly)

    def narrow_panels(self) -> None:
        """Take back the room that a panel asked for."""
        if self._own_split:
            self.splitter.restoreState(self._own_split)
        self._own_split = None

    def _widen_panels(self, width_px: int) -> None:
        total = self.splitter.width() - self.splitter.handleWidth()
        if (width_px := min(width_px, round(_MOST_PANELS * total))) > self.splitter.sizes()[1]:
            self._own_split = self._own_split or self.splitter.saveState()
            self.splitter.setSizes([total - width_px, width_px])

    def _focus(self) -> None:
        self._refresh()
        if self.workspace.project:
            self.lanes.setFocus()

    def _refresh(self) -> None:
        project = self.workspace.project
        self._middle.setCurrentWidget(self.lanes if project else self.welcome)
        for part in (self.transport, self.panels.rail, self.toolbar):
            part.setVisible(project is not None)
        # Qt reads "[*]" in a title as the place for its own mark, unless it is doubled.
        name = (project.path.stem if project.path else project.recording.name) if project else ""
        name = name.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] – bssgui" if project else "bssgui[*]")
        self.setWindowModified(bool(project and project.holds_unsaved_work))
        for key, step in (("undo", project and project.undo_label), ("redo", project and project.redo_label)):
            self.commands.actions[key].setText(f"{key.title()} {step[0].lower() + step[1:]}" if step else key.title())


def local_paths(data: QMimeData) -> list[Path]:
    return sorted(Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile())
