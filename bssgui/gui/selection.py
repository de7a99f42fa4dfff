"""What the views share: where the user is looking and pointing. Assign to a field, and its signal is sent."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from bssgui.dsp.arrays import Flags, Real
from bssgui.engine.regions import Region

Span = tuple[float, float]


class Watched[T]:
    """An attribute `x` that sends its owner's signal `x_changed` when it takes a new value."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._slot, self._signal = f"_{name}", f"{name}_changed"

    def __get__(self, owner: QObject, _: type | None = None) -> T:
        return getattr(owner, self._slot, self._default)

    def __set__(self, owner: QObject, value: T) -> None:
        if value != self.__get__(owner):
            setattr(owner, self._slot, value)
            getattr(owner, self._signal).emit()


@dataclass(frozen=True, eq=False)
class Points:
    """Time-frequency points to light up in the lanes."""

    times_s: Real
    hertz: Real
    lit: Flags
    """(bin, frame), on the ascending grid of `hertz` and `times_s`."""


class Selection(QObject):
    view_s_changed = Signal()
    span_s_changed = Signal()
    hertz_changed = Signal()
    band_hz_changed = Signal()
    pair_changed = Signal()
    source_changed = Signal()
    step_changed = Signal()
    aligned_changed = Signal()
    region_changed = Signal()
    points_changed = Signal()

    view_s = Watched[Span]((0.0, 1.0))
    """The stretch of time that the lanes show."""
    span_s = Watched[Span | None](None)
    """The chosen stretch: it loops, and can be separated alone or marked."""
    hertz = Watched(1000.0)
    """The frequency of the cursor."""
    band_hz = Watched[Span | None](None)
    """A band to look at in place of `hertz`."""
    pair = Watched[tuple[int, int] | None](None)
    """The two microphones that the analysis views compare; None lets them choose."""
    source = Watched(0)
    step = Watched[int | None](None)
    """An index into the run's steps; None follows the last."""
    aligned = Watched(True)
    """False shows early steps in the order that they had before sources were aligned across frequency."""
    region = Watched[Region | None](None)
    """Chosen in a sonogram; the scatter lights it up."""
    points = Watched[Points | None](None)
    """Chosen in the scatter; the sonograms light them up."""

    @property
    def time_s(self) -> float:
        """The moment that views of a single block of a long recording should show."""
        start_s, stop_s = self.view_s
        for chosen in (self.region and self.region.span_s, self.span_s):
            if chosen and chosen[0] < stop_s and start_s < chosen[1]:
                return (max(chosen[0], start_s) + min(chosen[1], stop_s)) / 2
        return (start_s + stop_s) / 2

    @property
    def holds_something(self) -> bool:
        return any((self.span_s, self.band_hz, self.region, self.points))

    def clear(self) -> None:
        self.span_s = self.band_hz = self.pair = self.region = self.points = None
