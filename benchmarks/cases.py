"""What `compare.py` separates: scenes rendered from the bundled synthetic voices, or a folder of recordings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

import bssgui
from bssgui.audio.reading import looks_like_audio
from bssgui.audio.recording import ArrayRecording
from bssgui.engine.evaluation.references import load_references
from bssgui.rooms.render import render
from bssgui.rooms.scene import Scene, Talker
from bssgui.rooms.voices import voice_titles

CENTRE_M = np.array([2.7, 2.1, 1.2])


@dataclass(frozen=True)
class Case:
    name: str
    mixture: np.ndarray
    """(mic, sample)."""
    sample_rate: int
    images: np.ndarray | None
    """(talker, mic, sample), where the truth is known."""


def _ring(degrees: np.ndarray, radius_m: float | np.ndarray) -> np.ndarray:
    angles = np.radians(degrees)
    return CENTRE_M + (radius_m * np.array([np.cos(angles), np.sin(angles), 0 * angles])).T


def _line(n_mics: int, spacing_m: float) -> np.ndarray:
    return CENTRE_M + np.outer(np.arange(n_mics) - (n_mics - 1) / 2, [spacing_m, 0, 0])


def _fan(rng: np.random.Generator, count: int, first: float, last: float) -> np.ndarray:
    """Directions in degrees, spread evenly and then jostled."""
    return np.linspace(first, last, count) + rng.uniform(-10, 10, count)


def _scene(rng: np.random.Generator, name: str, mics_m: np.ndarray, seats_m: np.ndarray, **fields: object) -> Scene:
    voices = rng.permutation(list(voice_titles()))
    talkers = [Talker(seat, str(voice)) for seat, voice in zip(seats_m, voices, strict=False)]
    return Scene(mics_m, talkers, name=name, seed=int(rng.integers(1_000_000)), **fields)


def stereo(rng: np.random.Generator) -> Iterator[Scene]:
    """El Chami et al.'s set-up: more talkers than the two microphones."""
    for count, spacing_m in product((3, 4), (0.05, 1.0)):
        name, seats_m = f"{count} talkers, {spacing_m:g} m", _ring(_fan(rng, count, 40, 140), 1.1)
        yield _scene(rng, name, _line(2, spacing_m), seats_m, size_m=(4.45, 3.55, 2.5), t60_s=0.2, snr_db=50)


def pair(rng: np.random.Generator) -> Iterator[Scene]:
    for spacing_m, t60_s in product((0.05, 0.2), (0.2, 0.45)):
        seats_m = _ring(_fan(rng, 2, 50, 125), 1.3)
        yield _scene(rng, f"{spacing_m:g} m, T60 {t60_s:g} s", _line(2, spacing_m), seats_m, t60_s=t60_s)


def array(rng: np.random.Generator) -> Iterator[Scene]:
    """Schwartz et al.'s set-up: two talkers on eight microphones, in diffuse noise."""
    for t60_s, snr_db in product((0.16, 0.36, 0.61), (10, 20, 30)):
        seats_m = _ring(rng.choice(np.arange(15, 166, 30), 2, replace=False), rng.choice([1, 2], 2))
        name = f"T60 {t60_s:g} s, RSNR {snr_db} dB"
        yield _scene(rng, name, _line(8, 0.03), seats_m, size_m=(6, 6, 2.4), t60_s=t60_s, snr_db=snr_db, duration_s=30)


def meeting(rng: np.random.Generator) -> Iterator[Scene]:
    for count in (2, 3, 4):
        seats_m = _ring(rng.uniform(0, 360) + _fan(rng, count, 0, 360 - 360 / count), rng.uniform(0.8, 1.5, count))
        mics_m = _ring(np.arange(4) * 90, 0.04)
        yield _scene(rng, f"{count} talkers", mics_m, seats_m, t60_s=0.4, snr_db=25, take_turns=True, duration_s=60)


def podcast(rng: np.random.Generator) -> Iterator[Scene]:
    for count in (2, 3, 4):
        degrees = rng.uniform(0, 360) + _fan(rng, count, 0, 360 - 360 / count)
        mics_m = _ring(degrees, rng.uniform(0.45, 0.58, count))
        yield _scene(rng, f"{count} talkers", mics_m, _ring(degrees, 0.7), t60_s=0.35, take_turns=True, duration_s=45)


FAMILIES: dict[str, Callable[[np.random.Generator], Iterator[Scene]]] = {
    family.__name__: family for family in (stereo, pair, array, meeting, podcast)
}


def rendered(family: str, seed: int, sample_rate: int, seconds: float | None) -> Iterator[Case]:
    for scene in FAMILIES[family](np.random.default_rng(seed)):
        rendering = render(replace(scene, sample_rate=sample_rate, duration_s=seconds or scene.duration_s))
        yield Case(scene.name, rendering.mixture, sample_rate, rendering.images)


def recorded(folder: Path) -> Iterator[Case]:
    """Each audio file is a recording without truth. Each subfolder holds a file per talker, and perhaps `mixture`."""
    for path in sorted(folder.iterdir()):
        if path.is_dir() and (files := _audio_files(path)):
            mixtures = [file for file in files if file.stem.lower() == "mixture"]
            talkers = [bssgui.load(file) for file in files if file not in mixtures]
            if mixtures:
                recording = bssgui.load(mixtures[0])
            elif len({(each.sample_rate, each.n_channels, each.n_samples) for each in talkers}) == 1:
                recording = ArrayRecording(sum(each.read() for each in talkers), talkers[0].sample_rate)
            else:
                raise bssgui.InputError(f"{path.name} has no mixture, and its files are too unlike to be added up.")
            images = load_references(talkers, recording)[0] if talkers else None
            yield Case(path.name, recording.read(), recording.sample_rate, images)
    for path in _audio_files(folder):
        recording = bssgui.load(path)
        yield Case(path.stem, recording.read(), recording.sample_rate, None)


def _audio_files(folder: Path) -> list[Path]:
    return sorted(filter(looks_like_audio, folder.iterdir()))
