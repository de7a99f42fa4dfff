"""How the lanes draw: what they show, on which frequency axis, in which colours."""

from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.methods.mixture import SPEECH_BAND_HZ

SCALES = ("linear", "log", "mel")

_LOWEST_LOG_HZ = 50.0
_MEL_KNEE_HZ = 700.0


@dataclass(frozen=True)
class FrequencyAxis:
    """Maps hertz to height, from 0 at the bottom to 1 at the top."""

    scale: str
    top_hz: float

    @property
    def bottom_hz(self) -> float:
        return min(_LOWEST_LOG_HZ, self.top_hz / 10) if self.scale == "log" else 0.0

    def height(self, hertz: Real) -> Real:
        if self.scale == "log":
            return np.log(np.maximum(hertz, 1) / self.bottom_hz) / np.log(self.top_hz / self.bottom_hz)
        if self.scale == "mel":
            return np.log1p(np.maximum(hertz, 0) / _MEL_KNEE_HZ) / np.log1p(self.top_hz / _MEL_KNEE_HZ)
        return hertz / self.top_hz

    def hertz(self, height: Real) -> Real:
        if self.scale == "log":
            return self.bottom_hz * (self.top_hz / self.bottom_hz) ** height
        if self.scale == "mel":
            return _MEL_KNEE_HZ * np.expm1(height * np.log1p(self.top_hz / _MEL_KNEE_HZ))
        return height * self.top_hz


@dataclass(frozen=True)
class Display:
    kind: str = "sonogram"
    """What the sources' lanes show: a key of `lanes.lane.KINDS`."""
    beside: str = ""
    """Another kind, to show under each source's first."""
    scale: str = "linear"
    top_hz: float = SPEECH_BAND_HZ
    range_db: float = 70.0
    colour_map: str = "magma"
    all_masks: bool = True
    """Whether there is a lane with every source's mask in one picture."""
    residual: bool = True
    """Whether the residual has a lane."""
    turns: bool = True
    """Whether who spoke when is drawn over the lanes."""

    def axis(self, sample_rate: int) -> FrequencyAxis:
        return FrequencyAxis(self.scale, min(self.top_hz, sample_rate / 2))
