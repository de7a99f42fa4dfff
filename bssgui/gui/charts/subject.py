"""What a chart is about, and the few things that every chart works out from it."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from bssgui.dsp.arrays import Index, Real
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.fitting import blocks
from bssgui.engine.geometry import Geometry
from bssgui.engine.placement import array_channels, why_no_direction
from bssgui.engine.regions import Region
from bssgui.engine.result import Result
from bssgui.gui.charts.glance import Glance, glance
from bssgui.gui.charts.model import Axis, Curve, Layer, NothingToChartError
from bssgui.gui.display import Display
from bssgui.gui.look.theme import SOURCE_COLOURS
from bssgui.gui.numerals import clock, typeset
from bssgui.gui.selection import Points, Span
from bssgui.gui.workspace import Workspace

FREQUENCY = "Frequency (kHz)"

_MOST_REMEMBERED = 6
_remembered: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()
_lock = threading.Lock()


@dataclass(frozen=True)
class Subject:
    """A still copy of the project and the selection, safe to hand to another thread."""

    checkup: Checkup
    result: Result | None = None
    geometry: Geometry | None = None
    time_s: float = 0.0
    """Of a long recording, the block that holds this moment is shown."""
    hertz: float = 1000.0
    band_hz: Span | None = None
    chosen_pair: tuple[int, int] | None = None
    region: Region | None = None
    points: Points | None = None
    display: Display = field(default_factory=Display)
    heard: frozenset[int] = frozenset()
    """The tracks that are being listened to."""
    aim: float | None = None
    """The direction or the delay of a beam that is being played."""

    @property
    def channels(self) -> tuple[int, ...]:
        return self.result.channels if self.result else self.checkup.channels

    @property
    def pair(self) -> tuple[int, int]:
        """The chosen microphones if both are in use; or else two that lie well apart on a line or a ring."""
        if len(self.channels) < 2:
            raise NothingToChartError("This needs a recording with two or more different channels.")
        if self.chosen_pair and set(self.chosen_pair) <= set(self.channels):
            return self.chosen_pair
        channels = self._array if len(self._array) > 1 else self.channels
        return channels[0], channels[len(channels) // 2]

    @property
    def placed(self) -> tuple[int, ...]:
        """The channels in use that have a position and share a clock; none unless they give a direction."""
        placed = self._array if self.geometry else ()
        return placed if len(placed) > 1 else ()

    @property
    def direction_remark(self) -> str:
        """Why there is no direction whatever the positions, or which microphones it is from if clocks rule some out."""
        if why := why_no_direction(self.checkup.recording, self.channels, self.geometry):
            return f"No directions: {why}"
        if self.geometry and len(self.placed) < len(self.geometry.placed(self.channels)):
            return f"Mics {', '.join(str(channel + 1) for channel in self.placed)} alone\nshare a clock"
        return ""

    @cached_property
    def _array(self) -> tuple[int, ...]:
        return array_channels(self.checkup.recording, self.channels, self.geometry)

    @property
    def pair_text(self) -> str:
        return "microphones {} and {}".format(*(channel + 1 for channel in self.pair))

    @property
    def legend(self) -> tuple[tuple[str, str], ...]:
        result = self.result
        return tuple((result.touches.name(s), SOURCE_COLOURS[s]) for s in range(result.n_sources)) if result else ()

    def separated(self) -> Result:
        if self.result is None:
            raise NothingToChartError("Separate the recording to see this.")
        return self.result

    def glance(self) -> Glance:
        return glance(self.separated(), self.time_s)

    @property
    def span(self) -> blocks.Span:
        """What was separated, or else the whole recording."""
        recording = self.checkup.recording
        return (
            self.result.fit.span
            if self.result
            else blocks.Span(recording, self.channels or (0,), 0, recording.n_samples)
        )

    @property
    def block(self) -> blocks.Block:
        return self.span.block_at(round(self.time_s * self.checkup.recording.sample_rate))

    @property
    def block_text(self) -> str:
        """Which part of the recording is shown; nothing if it is all of it."""
        block, recording = self.block, self.checkup.recording
        if block.stop - block.start == recording.n_samples:
            return ""
        return "–".join(clock(sample / recording.sample_rate, 0) for sample in (block.start, block.stop))

    def bins(self, hertz: Real) -> slice:
        """The bins of the band, or else the one that is nearest to the frequency. None of them is at 0 Hz."""
        low_hz, high_hz = self.band_hz or (self.hertz, self.hertz)
        first, last = (max(1, int(np.abs(hertz - each).argmin())) for each in (low_hz, high_hz))
        return slice(first, last + 1)


def subject_of(workspace: Workspace) -> Subject | None:
    project, selection = workspace.project, workspace.selection
    if project is None:
        return None
    subject = Subject(
        workspace.checkup,
        workspace.result,
        project.geometry,
        selection.time_s,
        selection.hertz,
        selection.band_hz,
        selection.pair,
        selection.region,
        selection.points,
        workspace.display,
    )
    # Scrolling within a block then changes nothing.
    block = subject.block
    return replace(subject, time_s=(block.start + block.stop) / 2 / project.recording.sample_rate)


def remembered[T](owner: object, key: Hashable, compute: Callable[[], T]) -> T:
    """Keep a few values for as long as `owner` lives. They must not refer to it."""
    with _lock:
        values = _remembered.setdefault(owner, {})
        value = values.pop(key, None)
    value = compute() if value is None else value
    with _lock:
        values[key] = value
        while len(values) > _MOST_REMEMBERED:
            del values[next(iter(values))]
    return value


def spread(bins: slice, most: int) -> Index:
    """At most `most` of the bins, evenly spaced."""
    return np.linspace(bins.start, bins.stop - 1, min(most, bins.stop - bins.start)).round().astype(int)


def band_text(hertz: Real) -> str:
    return f"{hertz[0]:,.0f} Hz" if len(hertz) == 1 else f"{hertz[0]:,.0f}–{hertz[-1]:,.0f} Hz"


def joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def frequency_axis(hertz: Real, labelled: bool = True) -> Axis:
    return Axis(0, hertz[-1] / 1000, FREQUENCY if labelled else "")


def band_marks(hertz: Real, across: Axis, upright: bool, colour: str = "text") -> list[Layer]:
    """Lines at the ends of the band that is being looked at, on a plot against frequency."""
    ends, whole = np.unique(hertz[[0, -1]]) / 1000, [across.low, across.high]
    lines = [([end, end], whole) if upright else (whole, [end, end]) for end in ends]
    return [Curve(x, y, colour, 0.9, dashed=True) for x, y in lines]


def ladder(value: float, rungs: tuple[float, ...]) -> float:
    """The first rung that holds `value`, or the last. Axes that move by rungs stay still while the cursor moves."""
    return next((rung for rung in rungs if value <= rung), rungs[-1])


def phase_axis(label: str, reach_deg: float = 180) -> Axis:
    """In degrees."""
    values = (0, reach_deg, -reach_deg, reach_deg / 2, -reach_deg / 2)
    return Axis(-reach_deg, reach_deg, label, tuple((value, typeset(f"{value:g}°")) for value in values))
