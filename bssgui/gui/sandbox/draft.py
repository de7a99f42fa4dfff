"""The scene that is being arranged, which may differ from the one that was last rendered."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal

from bssgui.errors import InputError
from bssgui.gui.sandbox.drawing import Handle
from bssgui.gui.selection import Watched
from bssgui.rooms.examples import examples
from bssgui.rooms.scene import Scene

_KEY = "sandbox/room"


def own_room() -> Scene | None:
    """The scene as the user last changed it, today or on an earlier day."""
    with suppress(ValueError):
        return Scene.from_json(json.loads(str(QSettings().value(_KEY, ""))))
    return None


class Draft(QObject):
    scene_changed = Signal()
    chosen_changed = Signal()
    refused = Signal(str)

    scene = Watched(next(iter(examples().values())).scene)
    chosen = Watched(Handle("talker"))

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.undone: list[Scene] = []
        self.earlier: list[Scene] = []
        self._before_drag: Scene | None = None
        self._safe = self.scene

    @property
    def talker(self) -> int:
        """The chosen talker, or the first while microphones are chosen."""
        return self.chosen.number if self.chosen.kind == "talker" else 0

    @property
    def is_arranged(self) -> bool:
        """Whether the user has changed the room since it was begun from, saved or given up."""
        return self.scene != self._safe

    def let_go(self, scene: Scene) -> None:
        """There is no more need to ask before this scene is dropped."""
        self._safe = scene

    def put(self, scene: Scene) -> None:
        """Begin from another room."""
        self.let_go(scene)
        if scene != self.scene:
            self.earlier, self.undone = [], []
        self._take(scene)

    def go_back_to_own(self) -> None:
        self.put(own_room() or self.scene)

    def edit(self, change: Callable[..., Scene], *arguments: Any, **keywords: Any) -> None:
        """Take `change(scene, ...)` as the scene, or say why that cannot be."""
        try:
            scene = change(self.scene, *arguments, **keywords)
        except InputError as error:
            self.refused.emit(str(error))
            return
        if scene != self.scene:
            if not (self.earlier and self.earlier[-1] is self._before_drag):
                self.earlier.append(self.scene)
            self.undone = []
            self._keep(scene)

    def set_dragging(self, dragging: bool) -> None:
        """All the edits of one drag are undone together."""
        self._before_drag = self.scene if dragging else None

    def undo(self) -> None:
        self.undone.append(self.scene)
        self._keep(self.earlier.pop())

    def redo(self) -> None:
        self.earlier.append(self.scene)
        self._keep(self.undone.pop())

    def _keep(self, scene: Scene) -> None:
        self._take(scene)
        QSettings().setValue(_KEY, json.dumps(scene.to_json()))

    def _take(self, scene: Scene) -> None:
        if self.talker >= len(scene.talkers):
            self.chosen = Handle("talker", len(scene.talkers) - 1)
        self.scene = scene
