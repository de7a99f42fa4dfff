"""The run's iterations: pause and step while it goes, and drag through them afterwards. Sight and sound follow."""

from functools import partial

from PySide6.QtCore import QSignalBlocker

from bssgui.engine.fitting.steps import kept_steps
from bssgui.gui.tools.drawer import Drawer
from bssgui.gui.widgets import Line, button, describe, slider
from bssgui.gui.window import MainWindow


def install(window: MainWindow) -> None:
    window.add_footer(Timeline(window))


class Timeline(Drawer):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window, "Steps")
        workspace, commands = window.workspace, window.commands
        self._add_commands()
        self.pace = button("Pause", "", commands.actions["pace"].trigger)
        self.slider = slider("Iteration", "Drag to see and hear any iteration")
        self.slider.valueChanged.connect(self._go_to)
        self.words = Line()
        self.row.addWidget(commands.button("earlier"))
        self.row.addWidget(self.slider, 3)
        self.row.addWidget(commands.button("later"))
        self.row.addWidget(self.words, 2)
        self.row.addWidget(self.pace)
        workspace.result_changed.connect(self._follow)

    @property
    def is_open(self) -> bool:
        """An early iteration is never shown, heard or exported without the strip that says so."""
        workspace = self._workspace
        early = workspace.selection.step is not None and workspace.latest is not None
        return super().is_open or early or workspace.runner.paused

    def toggle(self) -> None:
        self.asked = not self.is_open
        if not self.asked:
            self._workspace.selection.step = None
            self._workspace.runner.resume()

    def refresh(self) -> None:
        runner, result, kept = self._workspace.runner, self._workspace.result, self._kept
        self._workspace.rehearsing = self.is_open
        text = "Resume" if runner.paused else "Pause" if runner.running else "Run step by step"
        self.pace.setText(text)
        describe(self.pace, text, "Pause or resume the run, or start one that waits after each iteration (P)")
        self._window.commands.actions["pace"].setText(text)
        self._window.commands.actions["steps"].setChecked(self.is_open)
        self.slider.setEnabled(bool(kept))
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(max(0, len(kept) - 1))
            self.slider.setValue(kept.index(result.step) if result and result.step in kept else len(kept))
        if result:
            self.words.setText(f"{result.step + 1} of {len(result.steps)} · {result.steps[result.step].stage}")
        else:
            self.words.setText("Nothing is separated yet")

    @property
    def _kept(self) -> list[int]:
        return kept_steps(self._workspace.latest.steps) if self._workspace.latest else []

    def _add_commands(self) -> None:
        add, workspace = self._window.commands.add, self._workspace
        add(
            "steps", "steps", "Steps", "See and hear each iteration of the run", self.toggle,
            shortcut="I", icon="steps", needs="recording", checked=lambda: self.is_open,
        )  # fmt: skip
        self._window.add_tool("steps", "Steps", "right")
        add("pace", "steps", "Pause", "Pause or resume the run", self._change_pace, shortcut="P", needs="recording")
        for key, text, shortcut, icon, by in (
            ("earlier", "Previous", ",", "back", -1),
            ("later", "Next", ".", "forward", 1),
        ):
            add(
                key, "steps", f"{text} iteration", f"{text} iteration", partial(self._move, by),
                shortcut=shortcut, icon=icon, needs=lambda: workspace.latest or workspace.runner.running,
            )  # fmt: skip

    def _change_pace(self) -> None:
        runner, self.asked = self._workspace.runner, True
        if runner.paused:
            self._workspace.selection.step = None
            runner.resume()
        elif runner.running:
            runner.pause()
        else:
            self._workspace.separate(paused=True)

    def _move(self, by: int) -> None:
        self.asked = True
        if by > 0 and self._workspace.runner.running and self._workspace.selection.step is None:
            self._workspace.runner.step()
        else:
            self.slider.setValue(self.slider.value() + by)

    def _go_to(self, place: int) -> None:
        kept, self.asked = self._kept, True
        self._workspace.selection.step = kept[place] if place < len(kept) - 1 else None
