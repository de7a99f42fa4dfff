"""What the strength control trades, and how right who spoke when is, in simulated conversations of synthetic voices.

    python benchmarks/touches.py [--seeds 3]

A talker truly speaks where their own image is within 23 dB of its mean over their speech, with pauses of up to half a
second filled in. Missed and false speech are shares of all true speech.
"""

import argparse
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_closing

import bssgui
from bssgui.engine.fitting.sketch import LEVEL_STEP_S, column_powers, level_edges
from bssgui.engine.touches import Touches
from bssgui.rooms.examples import examples
from bssgui.rooms.render import render

STRENGTHS = (-1, -0.5, 0, 0.5, 1)


def true_speech(images: np.ndarray, sample_rate: int) -> np.ndarray:
    power = column_powers(images, level_edges(0, images.shape[1], sample_rate))
    usual = np.square(power).sum(axis=1) / power.sum(axis=1)
    gap = round(0.5 / LEVEL_STEP_S)
    loud = np.pad(power > usual[:, None] * 10**-2.3, ((0, 0), (gap, gap)))
    return binary_closing(loud, np.ones((1, gap)))[:, gap:-gap]


def measure(name: str, seed: int) -> tuple[list[list[float]], list[float]]:
    rendering = render(replace(examples()[name].scene, seed=seed, duration_s=30.0))
    rate, references = rendering.sample_rate, [image.T for image in rendering.images]
    result = bssgui.separate(rendering.mixture.T, rate, n_sources=len(references))
    scores = [bssgui.score(references, result.touched(Touches(strength=strength))) for strength in STRENGTHS]
    sources = [row.estimate_index for row in scores[STRENGTHS.index(0)].rows]
    truth = true_speech(rendering.images[range(len(sources)), np.take(result.own_mics, sources)], rate)
    found = np.zeros_like(truth)
    for turn in bssgui.turns(result):
        found[sources.index(turn.source), round(turn.start_s / LEVEL_STEP_S) : round(turn.stop_s / LEVEL_STEP_S)] = True
    errors = [100 * wrong.sum() / truth.sum() for wrong in (truth & ~found, found & ~truth)]
    return [[each.means[key] for each in scores] for key in ("sir", "sar")], errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    for name in ("meeting", "podcast-table"):
        ratios, errors = zip(*(measure(name, seed) for seed in seeds), strict=True)
        (sir, sar), (missed, false) = np.mean(ratios, axis=0).round(1), np.mean(errors, axis=0)
        print(f"{name}: at strengths {STRENGTHS}, SIR {sir} dB and SAR {sar} dB")
        print(f"{name}: {missed:.1f}% of speech missed, {false:.1f}% false")


if __name__ == "__main__":
    main()
