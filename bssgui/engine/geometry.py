"""Where the microphones are: common shapes, and arrays that can be bought."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.errors import InputError

Position = tuple[float, float, float]

WIDEST_M = 100.0
NARROWEST_M = 0.002


@dataclass(frozen=True)
class Geometry:
    mics_m: tuple[Position | None, ...]
    """A position for each channel of the recording; None for a channel that is no microphone."""
    azimuths_deg: tuple[float, ...] = ()
    """The talkers' true directions, where they are known."""

    def __post_init__(self) -> None:
        placed = self.positions_m(self.placed(range(len(self.mics_m))))
        if len(placed) < 2:
            raise InputError("Give the positions of at least two microphones.")
        if not (np.isfinite(placed).all() and np.isfinite(self.azimuths_deg).all()):
            raise InputError("Every position and direction must be a finite number.")
        width_m = float(np.ptp(placed[:, :2], axis=0).max())
        if not NARROWEST_M <= width_m <= WIDEST_M:
            raise InputError(
                f"Seen from above, these microphones span {width_m:g} m, and an array must span {NARROWEST_M:g} to "
                f"{WIDEST_M:g} m; check the unit, and that z is the height."
            )

    @classmethod
    def of(cls, mics_m: Any, azimuths_deg: Any = ()) -> Self:
        """From rows of x, y and, if they have it, z. A row may be None."""
        try:
            rows = tuple(None if row is None else _position(*row) for row in mics_m)
            directions = tuple(float(azimuth) for azimuth in azimuths_deg)
        except TypeError, ValueError, OverflowError:
            raise InputError("Each position must be two or three numbers, and each direction one number.") from None
        return cls(rows, directions)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls.of(values["mics_m"], values.get("azimuths_deg", ()))

    def to_json(self) -> dict[str, Any]:
        return {"mics_m": [row and list(row) for row in self.mics_m], "azimuths_deg": list(self.azimuths_deg)}

    def placed(self, channels: Sequence[int]) -> list[int]:
        """Those of `channels` that have a position."""
        return [channel for channel in channels if channel < len(self.mics_m) and self.mics_m[channel] is not None]

    def positions_m(self, channels: Sequence[int]) -> Real:
        """(channel, 3) for channels that are placed."""
        return np.array([self.mics_m[channel] for channel in channels], float)


def _position(x: float, y: float, z: float = 0.0) -> Position:
    return float(x), float(y), float(z)


def line(n_mics: int, spacing_m: float) -> Geometry:
    """Evenly spaced along x, the first microphone on the left."""
    return Geometry.of([((mic - (n_mics - 1) / 2) * spacing_m, 0) for mic in range(n_mics)])


def circle(n_mics: int, radius_m: float) -> Geometry:
    """The first microphone on +x, the others counter-clockwise from it."""
    angles = 2 * np.pi * np.arange(n_mics) / n_mics
    return Geometry.of(np.round(radius_m * np.stack([np.cos(angles), np.sin(angles)], axis=1), 6) + 0.0)


@dataclass(frozen=True)
class Device:
    name: str
    mics_mm: tuple[tuple[float, float], ...]
    extra_channels: tuple[int, int] = (0, 0)
    """How many channels that are no microphones it records before and after them."""

    def geometry(self, n_channels: int) -> Geometry | None:
        """For a recording of all its channels or of its microphones alone; None for any other."""
        rows: list[Any] = [(x / 1000, y / 1000) for x, y in self.mics_mm]
        before, after = self.extra_channels
        if n_channels == before + len(rows) + after:
            return Geometry.of([None] * before + rows + [None] * after)
        return Geometry.of(rows) if n_channels == len(rows) else None


# Positions and channel order are those of the configuration files of ODAS and, for the UMA-16, of Acoular.
# All are seen from the side that the sound comes to. Acoular calls that view "mirrored", as it looks from behind.
DEVICES = (
    Device("ReSpeaker USB Mic Array v2.0", ((-32, 0), (0, -32), (32, 0), (0, 32)), (1, 1)),
    Device("PlayStation Eye", ((-30, 0), (10, 0), (-10, 0), (30, 0))),
    Device("miniDSP UMA-8", ((0, 0), (0, 43), (37, 21), (37, -21), (0, -43), (-37, -21), (-37, 21)), (0, 1)),
    Device(
        "miniDSP UMA-16",
        (
            *((x, y) for y in (-63, -21, 21, 63) for x in (-21, -63)),
            *((x, y) for y in (63, 21, -21, -63) for x in (63, 21)),
        ),
    ),
)
