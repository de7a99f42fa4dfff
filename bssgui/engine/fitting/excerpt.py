"""Choose the excerpt of a long recording that the model is fitted to.

Every seat should be in it about equally, however little its talker says. Each short piece of the recording gets a
spatial signature, and pieces are picked so as to cover all kinds of signature evenly.
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import TINY, Real, power_of, spread
from bssgui.dsp.stft import Framing
from bssgui.engine.fitting.blocks import Span
from bssgui.methods.base import Mark
from bssgui.methods.mixture import without_dc

_PIECE_S = 2.5
_PIECES_PER_READ = 6
_BAND_HZ = (200, 7000)
_MOST_MICS = 6
_POOL, _KEPT_FROM_POOL = 720, 120  # a full pool is thinned, so that time stays linear in the recording's length
_QUIET_DB = 25.0  # pieces this far below the loud ones are mostly room noise
_FAULTY_WORTH = 1e-4  # A piece in which a microphone is mended counts as so much weaker, and is picked last.
_FADE_S = 0.02


@dataclass(frozen=True)
class Excerpt:
    samples: Real
    marks: tuple[Mark, ...]
    """On the excerpt's own time axis."""


def choose_excerpt(span: Span, marks: tuple[Mark, ...]) -> Generator[float, None, Excerpt]:
    """Survey the whole span, yielding the fraction done. The marked stretches are always included."""
    rate = span.recording.sample_rate
    framing = Framing.lasting(0.064, rate, overlap=1)
    length = round(_PIECE_S / framing.hop_s) * framing.hop
    starts: list[int] = []
    signatures: list[Real] = []
    powers: list[float] = []

    def best(count: int) -> list[int]:
        return _even_cover(np.array(signatures), np.array(powers), count)

    for first in range(span.start, span.stop - length + 1, length * _PIECES_PER_READ):
        count = min(_PIECES_PER_READ, (span.stop - first) // length)
        signature, power = _signatures(span.read(first, first + count * length), framing, count)
        power *= _FAULTY_WORTH ** span.faulty(first, first + count * length).reshape(count, -1).any(axis=1)
        starts += range(first, first + count * length, length)
        signatures += list(signature)
        powers += list(power)
        if len(starts) >= _POOL:
            kept = best(_KEPT_FROM_POOL)
            starts, signatures, powers = (
                [starts[i] for i in kept],
                [signatures[i] for i in kept],
                [powers[i] for i in kept],
            )
        yield (first - span.start) / (span.stop - span.start)

    marked = _marked_ranges(span, marks)
    room = round(span.whole_s * rate) - sum(stop - start for _, start, stop in marked)
    chosen = sorted(starts[i] for i in best(room // length))
    pieces, moved, offset = [], [], 0
    for source, start, stop in marked:
        pieces.append(_faded(span, start, stop))
        moved.append(Mark(source, offset / rate, (offset + stop - start) / rate))
        offset += stop - start
    pieces += [_faded(span, start, start + length) for start in chosen]
    return Excerpt(np.concatenate(pieces, axis=1), tuple(moved))


def _signatures(samples: Real, framing: Framing, count: int) -> tuple[Real, Real]:
    """For each of `count` equal pieces, the coherence of neighbouring microphones as a unit vector, and its power."""
    mics = spread(len(samples), _MOST_MICS)
    band = slice(*(int(hertz / framing.bin_hz) for hertz in _BAND_HZ))
    spectra = framing.analyse(samples if len(mics) == len(samples) else samples[mics])[band, :, :-1]
    spectra = spectra.reshape(*spectra.shape[:2], count, -1).astype(np.complex128)
    power = power_of(spectra).sum(axis=-1)
    cross = (spectra * np.roll(spectra, 1, axis=1).conj()).sum(axis=-1)
    coherence = cross / (np.sqrt(power * np.roll(power, 1, axis=1)) + TINY**2)
    if len(mics) == 2:
        coherence = coherence[:, :1]
    vectors = np.concatenate([coherence.real, coherence.imag]).reshape(-1, count).T
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + TINY
    return vectors.astype(np.float32), power.sum(axis=(0, 1))


def _even_cover(signatures: Real, powers: Real, count: int) -> list[int]:
    """Greedily pick the pieces that add most to the kinds of signature least covered so far."""
    level_db = 10 * np.log10(powers / (powers.max() + TINY**2) + TINY)
    loud_db = np.percentile(level_db[powers > 0], 95) if powers.any() else 0.0
    worth = (1 / (1 + 10 ** ((loud_db - _QUIET_DB - level_db) / 10))).astype(np.float32)
    alike = np.maximum(signatures @ signatures.T, 0) ** 4
    np.fill_diagonal(alike, 0.2 * np.diagonal(alike))  # a lone bang counts for less than a seat heard twice
    alike *= worth[:, None]
    rarity = worth / (alike.sum(axis=0) + 0.5)
    covered = np.full(len(alike), 0.1, np.float32)
    chosen: list[int] = []
    for _ in range(min(count, len(alike))):
        gain = alike @ (rarity / covered) + 1e-6 * worth
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        covered += alike[chosen[-1]]
    return chosen


def _marked_ranges(span: Span, marks: tuple[Mark, ...]) -> list[tuple[int, int, int]]:
    """(source, start, stop) for each mark, shortened so that together they fill at most half of the excerpt."""
    rate = span.recording.sample_rate
    longest = int(span.whole_s * rate / 2 / max(1, len(marks)))
    ranges = [
        (mark.source, max(span.start, round(mark.start_s * rate)), min(span.stop, round(mark.stop_s * rate)))
        for mark in marks
    ]
    return [(source, start, min(stop, start + longest)) for source, start, stop in ranges if start < stop]


def _faded(span: Span, start: int, stop: int) -> Real:
    samples = without_dc(span.read(start, stop))
    length = min(round(_FADE_S * span.recording.sample_rate), (stop - start) // 2)
    ramp = np.linspace(0, 1, length, dtype=np.float32)
    samples[:, :length] *= ramp
    samples[:, stop - start - length :] *= ramp[::-1]
    return samples
