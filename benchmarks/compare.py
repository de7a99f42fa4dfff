"""Time and score bssgui's methods beside other open separators.

    python benchmarks/compare.py                                   auto and the peers, on every family
    python benchmarks/compare.py mbuss peer:cacgmm@128 --families stereo
    python benchmarks/compare.py mixture obfp gembfp embfp embfp:refit_iterations=0 --families array --schwartz
    python benchmarks/compare.py auto peer:auxiva --folder recordings

A method is one of ours (with options after a colon), `mixture` (no separation), or `peer:NAME[@FRAME_MS]`, whose frames
default to 256 ms. Everyone is told the true count. Figures are dB means over talkers, each scored at the first
microphone unless another hears them 6 dB louder. Seconds run from samples in to samples out.
"""

import argparse
import contextlib
import json
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import cases
import numpy as np
import peers
from cases import Case

import bssgui
from bssgui.audio.recording import ArrayRecording
from bssgui.engine.evaluation.scoring import Scorer
from bssgui.methods.catalogue import method_named

DEFAULT_METHODS = ("auto", "peer:auxiva", "peer:ilrma", "peer:fastmnmf2", "peer:cacgmm@128")
COLUMNS = ("snr", "si_sdr", "sdr", "isr", "sir", "sar")
SCHWARTZ_COLUMNS = ("ser", "filter_sdr", "filter_sir", "rsnr", "wdo")


def listening_mics(case: Case) -> list[int]:
    if case.images is None:
        return [0]
    power = np.square(case.images).sum(axis=2)
    return np.where(power.max(axis=1) > 4 * power[:, 0], power.argmax(axis=1), 0).tolist()


def option_value(text: str) -> bool | int | float | str:
    with contextlib.suppress(ValueError):
        return json.loads(text)
    return text


def separated(method: str, case: Case, count: int) -> tuple[peers.Images, bssgui.Result | None]:
    name, _, detail = method.partition(":")
    if name == "mixture":
        return lambda mic: case.mixture[[mic] * count], None
    if name == "peer":
        name, _, frame_ms = detail.partition("@")
        if name not in peers.PEERS:
            raise bssgui.InputError(f"There is no such peer; choose from {', '.join(peers.PEERS)}.")
        if name in peers.NEED_A_MIC_PER_SOURCE and count > len(case.mixture):
            raise bssgui.InputError("It needs a microphone per source.")
        return peers.separate(name, case.mixture, case.sample_rate, count, float(frame_ms or 256) / 1000), None
    pairs = (item.partition("=") for item in detail.split(",") if item)
    options = {key: option_value(value) for key, _, value in pairs}
    oracle = method_named(name).needs_references and case.images is not None
    references = list(case.images.swapaxes(1, 2)) if oracle else None
    result = bssgui.separate(
        case.mixture.T, case.sample_rate, n_sources=count, method=name, references=references, **options
    )
    return result.audio, result


def measured(method: str, case: Case, scorer: Scorer | None, arguments: argparse.Namespace) -> dict[str, float]:
    mics = listening_mics(case)
    started = time.perf_counter()
    audio, result = separated(method, case, arguments.n_sources if case.images is None else len(case.images))
    heard = {mic: audio(mic) for mic in set(mics)}
    seconds = time.perf_counter() - started
    rows = []
    for mic, outputs in heard.items() if scorer else ():
        if result:
            scores = scorer.of_result(result, mic, filters=arguments.schwartz)
        else:
            scores = scorer.of_recordings([ArrayRecording(each[None], case.sample_rate) for each in outputs], mic)
        rows += [row for row, own in zip(scores.rows, mics, strict=True) if own == mic]
    if not all(row.figures for row in rows):
        raise bssgui.InputError("A talker was left without a track.")
    return {**means(row.figures for row in rows), "seconds": seconds}


def means(rows: Iterable[dict[str, float]]) -> dict[str, float]:
    """Of the figures that every row has."""
    rows = list(rows)
    return {
        key: fmean(row[key] for row in rows) for key in (rows[0] if rows else ()) if all(key in row for row in rows)
    }


def warm_up(methods: list[str], arguments: argparse.Namespace) -> None:
    """Run everything once on a short scene, so that no time includes loading its code."""
    case = next(cases.rendered("pair", 0, 8000, 2.0))
    for method in methods:
        measured(method, case, None, arguments)


def compare(family: str, scenes: Iterable[Case], arguments: argparse.Namespace, columns: tuple[str, ...]) -> None:
    def show(name: str, method: str, figures: dict[str, float]) -> None:
        cells = (f"{figures[key]:11.2f}" if key in figures else f"{'-':>11}" for key in columns)
        print(f"{family:9}{name:27} {method:27} {''.join(cells)}", flush=True)

    found: dict[str, list[dict[str, float]]] = {method: [] for method in arguments.methods}
    for case in scenes:
        scorer = None if case.images is None else Scorer(case.images, case.sample_rate)
        for method, rows in found.items():
            try:
                rows.append(measured(method, case, scorer, arguments))
                show(case.name, method, rows[-1])
            except (bssgui.InputError, np.linalg.LinAlgError) as error:
                print(f"{family:9}{case.name:27} {method:27} failed: {error}")
    for method, rows in found.items():
        if rows:
            show(f"MEAN of {len(rows)}", method, means(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("methods", nargs="*", default=list(DEFAULT_METHODS))
    add("--families", nargs="+", choices=cases.FAMILIES, default=list(cases.FAMILIES))
    add("--seed", type=int, default=0, help="draws the voices, seats and noise")
    add("--rate", type=int, default=16_000, help="of the rendered scenes, in Hz")
    add("--seconds", type=float, help="the length of every rendered scene")
    add("--folder", type=Path, help=f"use recordings instead. {cases.recorded.__doc__}")
    add("-n", "--n-sources", type=int, default=2, help="for recordings without truth, which are only timed")
    add("--schwartz", action="store_true", help="add Schwartz et al.'s measures, for our methods")
    arguments = parser.parse_args()
    columns = (*COLUMNS, *(SCHWARTZ_COLUMNS if arguments.schwartz else ()), "seconds")
    try:
        warm_up(arguments.methods, arguments)
        print(f"{'family':9}{'scene':28}{'method':28}{''.join(f'{key:>11}' for key in columns)}")
        if arguments.folder:
            compare("folder", cases.recorded(arguments.folder), arguments, columns)
        for family in () if arguments.folder else arguments.families:
            scenes = cases.rendered(family, arguments.seed, arguments.rate, arguments.seconds)
            compare(family, scenes, arguments, columns)
    except ModuleNotFoundError as error:
        sys.exit(f'{error}; install the peers with: pip install ".[peers]"')
    except (bssgui.BssguiError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
