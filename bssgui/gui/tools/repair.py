"""Repair: give a region of sound to another track, swap two tracks, or merge them. Each gesture is one undo step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf

from PySide6.QtWidgets import QMenu, QPushButton

from bssgui.engine.regions import EVERYWHERE, Rectangle, Region
from bssgui.engine.result import Result
from bssgui.engine.touches import RESIDUAL, Edit, Move, Swap, merge
from bssgui.gui.lanes.lane import track_colour, track_name
from bssgui.gui.listening import MIXTURE
from bssgui.gui.look.icons import dot
from bssgui.gui.tools.carrying import Carrier
from bssgui.gui.tools.drawer import Drawer
from bssgui.gui.widgets import Choice, describe, icon_button, no_mnemonic, slider
from bssgui.gui.window import MainWindow
from bssgui.project.matching import same_talker

_TOOLS = (
    ("", "Select", "pointer", "A", "Select a stretch; with Shift, a rectangle; on the frequency axis, a band"),
    ("brush", "Brush", "brush", "B", "Paint over sound to give it to the chosen track"),
    ("rectangle", "Rectangle", "rectangle", "N", "Drag a rectangle round sound to give it to the chosen track"),
    ("lasso", "Lasso", "lasso", "O", "Draw round sound to give it to the chosen track"),
)


def install(window: MainWindow) -> None:
    window.add_banner(Repair(window))
    Carrier(window)


class Repair(Drawer):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window, "Repair")
        self._pointer, commands = window.lanes.pointer, window.commands
        commands.add(
            "repair", "repair", "Repair", "Move sound that went to the wrong voice", self.toggle,
            shortcut="E", icon="brush", needs=lambda: self._has_run, checked=lambda: self.is_open,
        )  # fmt: skip
        window.add_tool("repair", "Repair", "right")
        self.tools = {}
        for tool, text, icon, key, tip in _TOOLS:
            commands.add(
                f"tool {tool}", "repair", text, tip, partial(self._take, tool), shortcut=key, icon=icon,
                needs=self._offers_tools, checked=partial(self._holds, tool),
            )  # fmt: skip
            self.tools[tool] = commands.button(f"tool {tool}")
            self.row.addWidget(self.tools[tool])
        self.size_slider = slider("Brush size", "The size of the brush", 3, 40)
        self.size_slider.setValue(round(self._pointer.radius_px))
        self.size_slider.setFixedWidth(70)
        self.size_slider.valueChanged.connect(self._size_brush)
        self.add("Size", self.size_slider)
        self.row.addSpacing(10)
        self.target = Choice("Give to", "The track that gets the sound. It comes from the lane that you draw in.")
        self._offered_from: Result | None = None
        self.target.keep_narrow(9)
        self.target.chosen.connect(self.refresh)
        self.add("Give to", self.target)
        self.take = self._menu(
            "Take from", "Select a stretch, then give that part of another track to this one", self._take_selection
        )
        self.swap = self._menu(
            "Swap with", "Select a stretch, band or region, then exchange it with another track", self._swap
        )
        self.merge = self._menu("Merge in", "Add the whole of another voice to this one", self._merge)
        self.row.addStretch()
        tip = "Remove the edits that reach into the selected stretch, or all if none is selected"
        self.remove = icon_button("trash", "Remove edits", tip, self._remove)
        self.row.addWidget(self.remove)
        for key in ("undo", "redo"):
            self.row.addWidget(commands.button(key))
        self._pointer.tool_changed.connect(self._show_tool)
        self._pointer.drawn.connect(self._give)
        selection = self._workspace.selection
        selection.span_s_changed.connect(self.refresh)
        selection.region_changed.connect(self.refresh)
        self._workspace.project_replaced.connect(self._forget_run)
        window.escaped.connect(self._put_down)

    @property
    def is_open(self) -> bool:
        return super().is_open and self._has_run

    def toggle(self) -> None:
        """It opens with no tool in hand, as a drag that was meant to select must not move sound."""
        super().toggle()
        if self.asked and len(heard := self._workspace.listener.heard - {MIXTURE}) == 1:
            self.target.show_value(*heard)
            self.refresh()

    def refresh(self) -> None:
        workspace, tracks = self._workspace, self._tracks
        usable = self.is_open and bool(tracks) and not workspace.runner.running
        self.setEnabled(usable)
        if not usable:
            self._put_down()
            return
        self._offer(tracks)
        for place, track in enumerate(tracks):
            self.target.setItemIcon(place, dot(track_colour(track, workspace.theme)))
        self._pointer.colour = track_colour(self.target.value, workspace.theme)
        for needs_selection in (self.take, self.swap):
            needs_selection.setEnabled(self._chosen is not None)
        self.merge.setEnabled(len(tracks) > 2)
        self.remove.setEnabled(bool(self._edits_in_selection()))

    def _offer(self, tracks: list[int]) -> None:
        """Another run may number the talkers otherwise, and the target stays with its talker."""
        target, before, now = self.target.value, self._offered_from, self._workspace.latest
        if before and now and before.fit is not now.fit and target != RESIDUAL:
            partner = same_talker(target, before, now)
            target = target if partner is None else partner
        self._offered_from = now
        self.target.offer([(track_name(track, self._workspace.result), track) for track in tracks])
        self.target.show_value(target)

    def _forget_run(self) -> None:
        self._offered_from = None

    @property
    def _has_run(self) -> bool:
        return bool(self._workspace.project and self._workspace.project.result)

    @property
    def _tracks(self) -> list[int]:
        result = self._workspace.result
        return [*result.touches.remaining(result.n_sources), RESIDUAL] if result else []

    @property
    def _chosen(self) -> Region | None:
        """A stretch that reaches an end of the recording is open there, to take in the frames that lie across it."""
        selection, project = self._workspace.selection, self._workspace.project
        if selection.region or not (selection.span_s and project):
            return selection.region
        start_s, stop_s = selection.span_s
        return Rectangle(start_s if start_s > 0 else -inf, stop_s if stop_s < project.recording.duration_s else inf)

    def _menu(self, text: str, tip: str, act: Callable[[int], None]) -> QPushButton:
        result = describe(QPushButton(text), text, tip)
        menu = QMenu(result)

        def fill() -> None:
            menu.clear()
            for track in self._tracks:
                if track != self.target.value and (track != RESIDUAL or result is not self.merge):
                    name = no_mnemonic(track_name(track, self._workspace.result))
                    entry = menu.addAction(dot(track_colour(track, self._workspace.theme)), name)
                    entry.triggered.connect(lambda _=False, track=track: act(track))

        menu.aboutToShow.connect(fill)
        result.setMenu(menu)
        self.row.addWidget(result)
        return result

    def _offers_tools(self) -> bool:
        """A presenter's remote sends B to blank the screen, which must not bring out the brush."""
        workspace = self._workspace
        return self._has_run and not workspace.runner.running and (self.is_open or not workspace.theme.is_large)

    def _holds(self, tool: str) -> bool:
        return self._pointer.tool == tool

    def _take(self, tool: str) -> None:
        self.asked, self._pointer.tool = self.asked or bool(tool), tool
        self.refresh()

    def _put_down(self) -> None:
        self._pointer.tool = ""

    def _show_tool(self) -> None:
        self.size_slider.setEnabled(self._pointer.tool == "brush")
        self._window.commands.refresh()

    def _size_brush(self, radius_px: int) -> None:
        self._pointer.radius_px = radius_px

    def _give(self, track: int, region: Region) -> None:
        """Drawing in the target's own lane, or in the mixture's, takes from every other track."""
        giver = None if track in (MIXTURE, self.target.value) else track
        self._edit(self._pointer.tool.title(), Move(region, giver, self.target.value))

    def _take_selection(self, track: int) -> None:
        if region := self._chosen:
            self._edit("Move", Move(region, track, self.target.value))

    def _swap(self, track: int) -> None:
        if region := self._chosen:
            self._edit("Swap", Swap(region, track, self.target.value))

    def _merge(self, track: int) -> None:
        self._edit("Merge", merge(track, self.target.value))

    def _edits_in_selection(self) -> list[Edit]:
        """A merge reaches everywhere, and is not what the user means by a stretch."""
        assert self._workspace.result is not None
        touches, chosen = self._workspace.result.touches, self._chosen
        if chosen is None or chosen == EVERYWHERE:
            return list(touches.edits)
        return [edit for edit in touches.edits_within(*chosen.span_s) if edit.region != EVERYWHERE]

    def _remove(self) -> None:
        project, unwanted = self._workspace.project, set(self._edits_in_selection())
        if project and project.result:
            touches = project.result.touches
            project.touch("Remove edits", replace(touches, edits=tuple(e for e in touches.edits if e not in unwanted)))

    def _edit(self, name: str, edit: Edit) -> None:
        if self._workspace.project and self.isEnabled():
            self._workspace.project.edit(name, edit)
