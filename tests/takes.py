"""A short recording on disk and its separation, for tests of export, projects and commands."""

from functools import cache

import numpy as np
import soundfile

import bssgui
from bssgui.engine.regions import Brush, Lasso, Rectangle
from bssgui.engine.touches import RESIDUAL, Move, Swap
from tests import scenes

RATE = 8000
QUICK = {"method": "mbuss", "n_sources": 2}
QUICK_FLAGS = ("-m", "mbuss", "-n", "2")


def write_take(path, seed=0, gain=1.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, gain * scenes.tiny(seed=seed).mixture.T, RATE, "FLOAT", format="WAV")
    return path


def write_desk_take(path):
    """Timecode, three microphones and a copy of the first of them."""
    mics = scenes.array().mixture[:3]
    bits = np.random.default_rng(0).integers(0, 2, mics.shape[1] // 8 + 1)
    flips = np.stack([np.ones_like(bits), bits], axis=1).ravel()
    timecode = 0.3 * np.repeat((-1.0) ** np.cumsum(flips), 4)[: mics.shape[1]]
    soundfile.write(path, np.vstack([timecode, mics, mics[0]]).T, 16_000, "FLOAT")
    return path


@cache
def separation(gain=1.0):
    return bssgui.separate(gain * scenes.tiny().mixture.T, RATE, **QUICK)


def read(*paths):
    """(file, sample), or (file, channel, sample)."""
    return np.stack([soundfile.read(path, dtype="float32")[0].T for path in paths])


def read_tracks(folder, stem="talk", labels=("source1", "source2", "residual")):
    return read(*(folder / f"{stem}_{label}.wav" for label in labels))


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


EDITS = (
    Move(Brush(((0.2, 500.0, 100.0), (0.9, np.float32(1500.3), 300.0)), 0.05), None, 1),
    Move(Lasso(((1.0, 100.0), (1.9, 900.0), (1.2, 3000.0))), 0, RESIDUAL),
    Swap(Rectangle(low_hz=np.float64(2000.1)), 0, 1),
)
