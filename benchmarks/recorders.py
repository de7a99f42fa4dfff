"""Time and accuracy of opening and checking a long conversation with a file per microphone.

    python benchmarks/recorders.py [--minutes 60] [--layout table|close] [--rate 48000] [--m4a] [--separate]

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
from bssgui.dsp.resampling import resample
from bssgui.engine.checking.checkup import check

PHONE_RATE, DRIFT_PPM = 44_100, -173.2


def write_tracks(talk: Conversation, folder: Path, late_s: float) -> None:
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
            file.write(resample(third.read, late_s * talk.rate, step, start, min(start + (1 << 20), length))[0])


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
    parser.add_argument("--m4a", action="store_true")
    parser.add_argument("--separate", action="store_true", help="for the table layout")
    arguments = parser.parse_args()
    talk = Conversation(arguments.minutes, arguments.layout, arguments.rate, seed=0)
    with tempfile.TemporaryDirectory() as name:
        write_tracks(talk, Path(name), arguments.late)
        paths = [Path(name, f"{track}.wav") for track in ("first", "second", "unplugged", "phone")]
        if arguments.m4a:
            encode(paths[-1])
            paths[-1] = paths[-1].with_suffix(".m4a")
        began = time.perf_counter()
        recording = bssgui.load(paths)
        opened = time.perf_counter()
        checkup = check(recording)
        print(f"open {opened - began:.3f} s, check {time.perf_counter() - opened:.2f} s")
        print(*(finding.text for finding in checkup.findings), sep="\n")
        phone = checkup.to_json()["timings"][-1]
        slip = (phone["drift_ppm"] - DRIFT_PPM) * 1e-6 * recording.n_samples
        print(f"start off by {1e3 * (phone['start_s'] - arguments.late):.3f} ms; {slip:.3f} samples of slip in all")
        if arguments.separate:
            print("by minute, brought into step:", score_db(talk, paths))
            print("by minute, on one clock:     ", score_db(talk, [*paths[:2], Path(name, "third.wav")]))


if __name__ == "__main__":
    main()
