"""Keeps the lanes' pictures up to date, off the GUI thread: a quick one at once, then the real sound's."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.fitting.cache import Cache
from bssgui.engine.turns import Turn, turns
from bssgui.gui.lanes.lane import Lane
from bssgui.gui.lanes.layers import Archive, Layers, Request
from bssgui.gui.lanes.pictures import Picture, draw_lanes
from bssgui.gui.listening import MIXTURE, mixture_mics
from bssgui.gui.selection import Watched
from bssgui.gui.workspace import Workspace

_BUDGET_S = 0.02
_REST_MS = 120  # the finer work starts once the user has been still for this long
_STALE_MS = 200  # a picture that is replaced sooner is not worth marking
_SHOW_PEAKS_S = 1.0  # how often the pictures take in the peaks that have been read


@dataclass(frozen=True)
class _Drawing:
    request: Request
    pictures: list[Picture]
    unfinished: bool
    rough: bool
    sampled: bool
    took_s: float


class Studio(QObject):
    drawn = Signal()
    overview_changed = Signal()
    """`outline` or `turns` has."""
    stale_changed = Signal()

    stale = Watched(False)
    """Whether `pictures` have been waiting a while to be replaced by those of another sound or in another form."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.pictures: dict[Lane, Picture] = {}
        self.request: Request | None = None
        """What `pictures` were drawn for."""
        self.outline: Picture | None = None
        """The waveform of the whole recording."""
        self.turns: dict[int, Real] = {}
        """By source: (turn, 2), when each starts and stops."""
        self.took_s = 0.0
        """How long `pictures` took to draw."""
        self._workspace, self._tasks = workspace, workspace.tasks
        self._archives: Cache[Archive] = Cache(1)
        self._wanted: Request | None = None
        self._turns_of: tuple[object, ...] = ()
        self._outline_of: tuple[object, ...] = ()
        self._outline_request: Request | None = None
        self._peaks_read_for: Request | None = None
        self._shown: _Drawing | None = None
        self._overdue = QTimer(self, singleShot=True, interval=_STALE_MS)
        self._overdue.timeout.connect(lambda: setattr(self, "stale", self._lags))
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._refine)
        workspace.project_replaced.connect(self._forget)
        workspace.rehearsing_changed.connect(self._rest.start)
        workspace.closing.connect(self._forget)
        workspace.result_changed.connect(self._drop_turns)

    @property
    def idle(self) -> bool:
        return self.request is self._wanted and not self._rest.isActive()

    def draw(self, request: Request) -> None:
        self._wanted = request
        self._rest.stop()
        if not self._overdue.isActive():
            self._overdue.start()
        self._tasks.run((self, "draw"), partial(_draw, self._archive(request.checkup), request), self._show)

    def draw_outline(self, like: Request, height: int) -> None:
        """Draw the overview for the same recording, microphones and width, unless that has been done."""
        of = mixture_mics(like.checkup, like.result, like.mic), like.size[0], height, like.theme
        if of != self._outline_of:
            self._outline_of = of
            whole, theme = (0.0, like.checkup.recording.duration_s), replace(like.theme, accent=like.theme.residual)
            lanes = (Lane(MIXTURE, "waveform"),)
            self._draw_outline(
                replace(like, lanes=lanes, view_s=whole, size=(like.size[0], height), theme=theme, fills=True)
            )

    def spoken(self, source: int, start_s: float, stop_s: float, pixel_s: float) -> list[list[float]]:
        """The start and stop of a source's turns within a stretch. Those less than a pixel apart are joined."""
        spans = self.turns.get(source, np.empty((0, 2)))
        spans = spans[(spans[:, 1] >= start_s - pixel_s) & (spans[:, 0] <= stop_s + pixel_s)]
        apart = spans[1:, 0] - spans[:-1, 1] > pixel_s
        return (
            np.column_stack([spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]]).tolist()
            if len(spans)
            else []
        )

    @property
    def _lags(self) -> bool:
        """Another view of the same sound does not count, as the old pictures are moved into place for it.

        Nor does a run that is going: its pictures are always a little behind, and the tag would flicker.
        """
        if self._workspace.runner.running and not self._workspace.runner.paused:
            return False
        return bool(self._shown and self._wanted and _subject(self._shown.request) != _subject(self._wanted))

    def _draw_outline(self, request: Request) -> None:
        self._outline_request = request
        self._tasks.run((self, "outline"), partial(_draw, self._archive(request.checkup), request), self._show_outline)

    def _archive(self, checkup: Checkup) -> Callable[[], Archive]:
        return partial(self._archives.get, id(checkup.recording), partial(Archive, checkup))

    def _show(self, drawing: _Drawing) -> None:
        self.pictures = {picture.lane: picture for picture in drawing.pictures}
        self._shown, self.took_s, self.stale = drawing, drawing.took_s, False
        self._overdue.start()
        if drawing.unfinished and drawing.request is self._wanted:
            self.draw(drawing.request)
        else:
            self.request = drawing.request
            if drawing.request is self._wanted:
                self._rest.start()
        self.drawn.emit()

    def _show_outline(self, drawing: _Drawing) -> None:
        self.outline = drawing.pictures[0]
        self.overview_changed.emit()
        if drawing.unfinished and not self._tasks.busy((self, "outline")):
            self._draw_outline(drawing.request)

    def _refine(self) -> None:
        """A run that is going gets the processor; it will have moved on by the time its sound could be drawn."""
        request, runner = self._wanted, self._workspace.runner
        if request is None or self._shown is None or (runner.running and not runner.paused):
            return
        self._find_turns()
        if self._shown.rough:
            work = partial(self._work_through, request, Layers.preparations)
            self._tasks.run((self, "refine"), work, lambda finished: self._redraw(request) if finished else None)
            return
        if request.result and self._workspace.rehearsing and not runner.running:
            self._tasks.run((self, "refine"), partial(self._work_through, request, Layers.rehearsals))
        if request is not self._peaks_read_for:
            self._peaks_read_for = request
            self._tasks.run((self, "peaks"), partial(self._read_peaks, request, self._outline_request))

    def _read_peaks(self, request: Request, outline: Request | None) -> None:
        """For the lanes, then for the overview. It gives way as soon as the user moves or a run begins."""
        archive, shown_s, unshown = self._archive(request.checkup)(), time.monotonic(), False
        for each in filter(None, (request, outline)):
            for piece in Layers(archive, each, math.inf).peak_preparations():
                if request is not self._wanted:
                    break
                piece()
                unshown = time.monotonic() < shown_s + _SHOW_PEAKS_S
                if not unshown:
                    shown_s = time.monotonic()
                    self._tasks.post(self._show_peaks)
        if unshown:
            self._tasks.post(self._show_peaks)

    def _show_peaks(self) -> None:
        if self._wanted and self._shown and self._shown.sampled:
            self.draw(self._wanted)
        if self._outline_request and (self.outline is None or self.outline.approximation):
            self._draw_outline(self._outline_request)

    def _redraw(self, request: Request) -> None:
        if request is self._wanted:
            # Whatever is still rough now is too large for the caches, and asking again would never end.
            draw = partial(_draw, self._archive(request.checkup), request)
            self._tasks.run((self, "draw"), lambda: replace(draw(), rough=False), self._show)

    def _work_through(self, request: Request, pieces: Callable[[Layers], Iterator[Callable[[], object]]]) -> bool:
        for piece in pieces(Layers(self._archive(request.checkup)(), request, math.inf)):
            if request is not self._wanted:
                return False
            piece()
        return True

    def _find_turns(self) -> None:
        result = None if self._workspace.runner.running else self._workspace.latest
        if result and (result.fit, result.touches.edits) != self._turns_of:
            self._turns_of = result.fit, result.touches.edits
            self._tasks.run((self, "turns"), lambda: turns(result, wait=not result.is_long), self._show_turns)

    def _drop_turns(self) -> None:
        latest = self._workspace.latest
        if self._turns_of and (latest is None or latest.fit is not self._turns_of[0]):
            self._turns_of = ()
            self._tasks.cancel((self, "turns"))
            self._show_turns([])

    def _show_turns(self, found: list[Turn]) -> None:
        sources = {turn.source for turn in found}
        self.turns = {s: np.array([(turn.start_s, turn.stop_s) for turn in found if turn.source == s]) for s in sources}
        self.overview_changed.emit()

    def _forget(self) -> None:
        for job in ("draw", "outline", "refine", "peaks"):
            self._tasks.cancel((self, job))
        self._rest.stop()
        self._drop_turns()
        self._archives, self._outline_of = Cache(1), ()
        self.pictures, self.outline, self.request, self._wanted = {}, None, None, None
        self._shown = self._outline_request = self._peaks_read_for = None
        self.stale = False


def _subject(request: Request) -> object:
    return request.result, request.mic, request.display


def _draw(archive: Callable[[], Archive], request: Request) -> _Drawing:
    began, layers = time.monotonic(), Layers(archive(), request, _BUDGET_S)
    return _Drawing(
        request, draw_lanes(layers), layers.unfinished, layers.rough, layers.sampled, time.monotonic() - began
    )
