"""The files for sound that the tracks cannot hold. They are floating-point WAV, which takes any level and layout."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import soundfile

from bssgui.audio.multitrack import Outside
from bssgui.audio.writing import audio_files
from bssgui.dsp.arrays import joined_ranges
from bssgui.dsp.parallel import slices
from bssgui.engine.checking.findings import duration_text
from bssgui.engine.exporting.leftover import Leftover
from bssgui.engine.result import Result
from bssgui.engine.touches import RESIDUAL
from bssgui.wording import listed

_CHUNK_SAMPLES = 1 << 18
_TIMES_TOLD = 3


def write_outside(part: Outside, path: Path, tick: Callable[[], None]) -> str:
    """Write its stretches end to end, and say what they are."""
    file, n_samples = part.file, sum(stop - start for start, stop in part.ranges)
    with audio_files([path], file.sample_rate, len(part.channels), n_samples, "FLOAT") as write:
        for start, stop in part.ranges:
            for chunk in slices(stop - start, _CHUNK_SAMPLES):
                tick()
                write(file.channels(part.channels, start + chunk.start, start + chunk.stop)[None])
    times = _times(part.ranges, file.sample_rate)
    return f"{path.name} holds, unseparated, what falls outside the tracks' time: {times} of its file."


def write_leftover(
    result: Result, tracks: Mapping[int, Path], mic: int | None, gain: float, path: Path, tick: Callable[[], None]
) -> str | None:
    """If the written `tracks` lack something that a microphone heard, write that, and say so.

    They are heard at `mic`, or else each at its own, and were written with that `gain`.
    """
    own = {**dict(enumerate(result.own_mics)), RESIDUAL: result.channels[0]}
    mics, rate, n_samples = (
        [own[track] if mic is None else mic for track in tracks],
        result.sample_rate,
        result.recording.n_samples,
    )
    with ExitStack() as stack:
        files = [
            stack.enter_context(soundfile.SoundFile(stack.enter_context(each.open("rb")))) for each in tracks.values()
        ]
        leftover = Leftover(result.fit.span, files, mics, gain)
        if not (found := leftover.find(mic is not None, tick)):
            return None
        with audio_files([path], rate, 1, n_samples, "FLOAT") as write:
            for chunk in slices(n_samples, _CHUNK_SAMPLES):
                tick()
                write(leftover.sound(found, chunk.start, chunk.stop)[None, None])
    channels = sorted({channel + 1 for channel, _, _ in found})
    who = f"{'channel' if len(channels) == 1 else 'channels'} {listed(map(str, channels))}"
    times = _times(joined_ranges(sorted((start, stop) for _, start, stop in found)), rate)
    return (
        f"{path.name} holds what {who} heard and no track has, {times}. If it is another talker, ask for more sources."
    )


def _times(ranges: Iterable[tuple[int, int]], rate: int) -> str:
    times = [f"from {duration_text(start / rate, 1)} to {duration_text(stop / rate, 1)}" for start, stop in ranges]
    return listed(times if len(times) <= _TIMES_TOLD else [*times[:_TIMES_TOLD], "later"])
