"""Time and accuracy of opening and checking a long conversation with a file per microphone.

    python benchmarks/recorders.py [--minutes 60] [--layout table|close] [--rate 48000] [--m4a] [--separate]
                                   [--wander PPM]

Two tracks share a recorder, one is an unplugged input, and one is a phone at another rate that starts late and drifts.
With --separate, the tracks are also separated and scored beside the same microphones on one clock. With --m4a,
the phone's file is AAC. An hour needs 3 GB of temporary space.
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import av
import numpy as np
import soundfile
from long import Conversation, errors
from scipy.optimize import linear_sum_assignment

import bssgui
from bssgui.audio.multitrack import side_by_side
from bssgui.dsp.resampling import resample
from bssgui.engine.checking.checkup import check

PHONE_RATE, DRIFT_PPM = 44_100, -173.2
WANDER_PERIOD_S = 1200


def wander_s(own_s: np.ndarray, ppm: float) -> np.ndarray:
    """How far the phone's clock has fallen behind a steady one, if its rate swings by so much either way."""
    return 1e-6 * ppm * WANDER_PERIOD_S / (2 * np.pi) * np.sin(2 * np.pi * own_s / WANDER_PERIOD_S)


def write_tracks(talk: Conversation, folder: Path, late_s: float, wander_ppm: float) -> None:
    rng = np.random.default_rng(0)
    with ExitStack() as stack:
        files = [
            stack.enter_context(soundfile.SoundFile(folder / f"{name}.wav", "w", talk.rate, 1, "PCM_24"))
            for name in ("first", "second", "third", "unplugged")
        ]
        for number in range(talk.minutes):
            channels = [*talk.minute(number)[0][:3], rng.normal(0, 1e-4, 60 * talk.rate)]
            for file, samples in zip(files, channels, strict=True):
                file.write(samples)
    third, rate = bssgui.load(folder / "third.wav"), min(PHONE_RATE, talk.rate)
    step = talk.rate / rate / (1 + DRIFT_PPM * 1e-6)
    length = int((third.duration_s - late_s) * talk.rate / step)
    with soundfile.SoundFile(folder / "phone.wav", "w", rate, 1, "PCM_16") as file:
        for start in range(0, length, 1 << 20):
            stop = min(start + (1 << 20), length)
            bend = (lambda numbers: wander_s(numbers / rate, wander_ppm) * talk.rate) if wander_ppm else None
            file.write(resample(third.read, late_s * talk.rate, step, start, stop, bend)[0])


def encode(path: Path) -> None:
    rate = soundfile.info(path).samplerate
    with av.open(str(path.with_suffix(".m4a")), "w") as container:
        stream = container.add_stream("aac", rate, layout="mono", bit_rate=96_000, options={"aac_coder": "fast"})
        for number, block in enumerate(soundfile.blocks(path, rate, dtype="float32")):
            frame = av.AudioFrame.from_ndarray(block[None], "flt", "mono")
            frame.rate, frame.pts = rate, number * rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def score_db(talk: Conversation, paths: list[Path]) -> np.ndarray:
    """Image power over error power at the first microphone, for each minute in which the first three talkers speak."""
    stop_s = 60 * int(talk.minutes * 0.6)
    result = bssgui.separate(paths, n_sources=3, span_s=(0, stop_s))
    truths = [talk.minute(number)[1][:3] for number in range(stop_s // 60)]
    length = 60 * talk.rate
    wrong = np.array([errors(t, result.audio(0, n * length, (n + 1) * length)) for n, t in enumerate(truths)])
    talkers, tracks = linear_sum_assignment(wrong.sum(axis=0))
    return np.mean(10 * np.log10(np.square(truths).sum(axis=2) / wrong[:, talkers, tracks]), axis=1).round(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--layout", choices=("table", "close"), default="table")
    parser.add_argument("--rate", type=int, default=48_000)
    parser.add_argument("--late", type=float, default=200.4321, help="the phone's start, in seconds")
    parser.add_argument("--wander", type=float, default=0, help="the swing of the phone's rate in 20 min, in ppm")
    parser.add_argument("--m4a", action="store_true")
    parser.add_argument("--separate", action="store_true", help="for the table layout")
    arguments = parser.parse_args()
    talk = Conversation(arguments.minutes, arguments.layout, arguments.rate, seed=0)
    with tempfile.TemporaryDirectory() as name:
        write_tracks(talk, Path(name), arguments.late, arguments.wander)
        paths = [Path(name, f"{track}.wav") for track in ("first", "second", "unplugged", "phone")]
        if arguments.m4a:
            encode(paths[-1])
            paths[-1] = paths[-1].with_suffix(".m4a")
        began = time.perf_counter()
        recording = bssgui.load(paths)
        opened = time.perf_counter()
        cpu_s = time.process_time()
        checkup = check(recording)
        cpu_s = time.process_time() - cpu_s
        print(f"open {opened - began:.3f} s, check {time.perf_counter() - opened:.2f} s ({cpu_s:.2f} s of CPU)")
        print(*(finding.text for finding in checkup.findings), sep="\n")
        timed = side_by_side(checkup.recording)
        own_s = np.arange(timed.tracks[-1].duration_s)
        true_s = arguments.late + own_s / (1 + DRIFT_PPM * 1e-6) + wander_s(own_s, arguments.wander)
        misses_s = timed.timings[-1].own_s(true_s) - own_s
        print(f"start off by {1e3 * misses_s[0]:.3f} ms; {np.ptp(misses_s) * talk.rate:.3f} samples of slip in all")
        if arguments.separate:
            print("by minute, brought into step:", score_db(talk, paths))
            print("by minute, on one clock:     ", score_db(talk, [*paths[:2], Path(name, "third.wav")]))


if __name__ == "__main__":
    main()
