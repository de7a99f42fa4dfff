"""A track that its recorder split into several files, told from several microphones and joined end to end."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import accumulate, pairwise, permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.audio.recording import Recording, require_within_limits
from bssgui.audio.spliced import Spliced, Stretch

_COUNTER = re.compile(r"[-_ ](\d{1,6})(?!\d)|(?<!\d)(\d{2,6})(?!\d)")
_SIZE_LIMITS = (2 * 10**9, 2**31, 4 * 10**9, 2**32)  # in bytes, at which recorders start a new file
_DAY_S = 86_400
_TIMECODE_FRAME_S = 1 / 23
_COMPARED_S, _COMPARED_RATE = 60, 4_000
_LEAST_PEAK = 12  # in standard deviations; unrelated sound gives about 5
_SEAM, _ORDER = 512, 16  # samples on either side of a join, and those from which one is predicted


class Series(NamedTuple):
    """Files of one folder whose names differ only in a number that counts up."""

    paths: list[Path]
    as_recorders_count: bool
    """Whether the first has no number, or the numbers are longer than anyone gives to microphones."""
    unnumbered_first: bool


def series_among(paths: Iterable[Path]) -> Iterator[Series]:
    """Those that start with an unnumbered file come first. A name with several numbers may be in several."""
    plain = {str(path).lower(): path for path in paths}
    numbered: dict[tuple[str, int, int], dict[int, Path]] = defaultdict(dict)
    for name, path in plain.items():
        for found in _COUNTER.finditer(name, len(name) - len(path.name), len(name) - len(path.suffix)):
            digits = found[1] or found[2]
            numbered[name[: found.start()] + name[found.end() :], found.start(), len(digits)][int(digits)] = path
    for (rest, _, n_digits), members in sorted(numbered.items(), key=lambda item: item[0][0] not in plain):
        for first in sorted(number for number in members if number - 1 not in members):
            run = [plain[rest]] if rest in plain and first == min(members) <= 2 else []
            unnumbered = bool(run)
            while first in members:
                run.append(members[first])
                first += 1
            if len(run) > 1:
                yield Series(run, unnumbered or n_digits >= 4, unnumbered)


def is_full(path: Path) -> bool:
    """Whether it is as large as a recorder lets a file grow."""
    with suppress(OSError):
        return any(0.97 * limit < path.stat().st_size <= limit for limit in _SIZE_LIMITS)
    return False


def tracks_among(files: Sequence[Recording], one_event: bool = True) -> list[list[Recording]]:
    """Each track's parts in order. A track has the place of whichever of its files was given first.

    Files that are not known to be of `one_event` may also be separate takes, so more is asked of them.
    """
    by_path = {file.paths[0]: file for file in files}
    series = [(each, [by_path[path] for path in each.paths]) for each in series_among(by_path)]
    following = _by_time_stamps(files, {pair for _, run in series for pair in pairwise(run)})
    for each, run in series:
        is_free = not {*following, *following.values()}.intersection(run)
        lengths = [file.n_samples for file in run]
        has_twin = any(lengths == [f.n_samples for f in other] and not set(run) & set(other) for _, other in series)
        if is_free and _are_parts(run, each.as_recorders_count, has_twin, one_event):
            following |= pairwise(run)
    tracks = [[file] for file in files if file not in following.values()]
    for track in tracks:
        while track[-1] in following:
            track.append(following[track[-1]])
    return sorted(tracks, key=lambda track: min(map(files.index, track)))


def joined(parts: Sequence[Recording]) -> Recording:
    if len(parts) == 1:
        return parts[0]
    positions = accumulate((part.n_samples for part in parts), initial=0)
    track = Spliced([Stretch(at, part, 0, part.n_samples) for at, part in zip(positions, parts, strict=False)])
    track.paths, track.time_reference_s = tuple(part.paths[0] for part in parts), parts[0].time_reference_s
    require_within_limits(track.paths[0].name, track.sample_rate, track.n_channels, track.duration_s)
    *earlier, last = (path.name for path in track.paths)
    track.repairs = tuple(repair for part in parts for repair in part.repairs)
    track.notes = (f"{', '.join(earlier)} and {last} are parts of one recording, so they are joined end to end.",)
    return track


def _by_time_stamps(files: Sequence[Recording], named: set[tuple[Recording, Recording]]) -> dict[Recording, Recording]:
    """For each file, the one that starts as it ends. Where several do, that is the one with the nearest name."""

    def likeness(pair: tuple[Recording, Recording]) -> tuple[bool, float]:
        return pair in named, SequenceMatcher(None, pair[0].name, pair[1].name).ratio()

    following: dict[Recording, Recording] = {}
    pairs = [pair for pair in permutations(files, 2) if _alike(*pair) and _starts_at_end(*pair)]
    for before, after in sorted(pairs, key=likeness, reverse=True):
        if before not in following and after not in following.values():
            following[before] = after
    return following


def _alike(one: Recording, other: Recording) -> bool:
    return (one.sample_rate, one.n_channels, one.lossy) == (other.sample_rate, other.n_channels, other.lossy)


def _starts_at_end(before: Recording, after: Recording) -> bool:
    # A recorder without a clock may count from the start of the take, which leaves its first part unstamped.
    before_s, after_s = before.time_reference_s or 0.0, after.time_reference_s
    if after_s is None:
        return False
    # Some recorders stamp whole seconds, and some whole frames of timecode.
    whole_seconds = before_s.is_integer() and after_s.is_integer()
    error_s = abs((after_s - before_s) % _DAY_S - before.duration_s)
    return error_s < min(1 if whole_seconds else _TIMECODE_FRAME_S, before.duration_s / 2)


def _are_parts(run: Sequence[Recording], as_recorders_count: bool, has_twin: bool, one_event: bool) -> bool:
    """For a series that no time stamps join. `has_twin`: another series has the same lengths, as a second track would.

    Microphones are numbered too. So it takes two of three signs, and the sound must bear them out.
    """
    full = all(is_full(file.paths[0]) for file in run[:-1])
    stamps = {file.time_reference_s for file in run}
    # A recorder may copy the first part's stamp to the others; files that are not full then started together.
    if not all(_alike(run[0], file) for file in run) or not (stamps == {None} or (full and len(stamps) == 1)):
        return False
    uneven = min(file.n_samples for file in run) < 0.98 * max(file.n_samples for file in run)
    unlike_one_microphone = full or has_twin or run[0].n_channels > 1
    return as_recorders_count + uneven + unlike_one_microphone >= 2 and all(
        (full or _runs_on(*pair, proven=not one_event)) and not _heard_the_same(*pair) for pair in pairwise(run)
    )


def _runs_on(before: Recording, after: Recording, proven: bool) -> bool:
    """Whether linear prediction does about as well across the join as beside it.

    Hiss is no better predicted anywhere, so that is `proven` only if a join to any later sample would do worse.
    """
    tails, heads = before.read(before.n_samples - _SEAM, before.n_samples), after.read(0, _SEAM)
    misfits = np.zeros(_SEAM - _ORDER + 1)
    for tail, head in zip(tails.astype(float), heads.astype(float), strict=True):
        beside = np.vstack([sliding_window_view(side, _ORDER + 1) for side in (tail, head)])
        whitening = np.append(-np.linalg.lstsq(beside[:, :-1], beside[:, -1])[0], 1.0)
        joins = np.hstack([np.tile(tail[-_ORDER:], (len(misfits), 1)), sliding_window_view(head, _ORDER)])
        errors = sliding_window_view(joins, _ORDER + 1, axis=1) @ whitening
        if np.abs(errors[0]).max() > 2 * np.abs(beside @ whitening).max():
            return False
        misfits += np.log(np.sum(errors**2, axis=1) + 1e-30)
    return not proven or bool(np.mean(misfits <= misfits[0]) < 0.05)


def _heard_the_same(one: Recording, other: Recording) -> bool:
    """Whether their first minutes hold the same sound at any delay, by GCC-PHAT."""
    step, size = one.sample_rate // _COMPARED_RATE, 1 << 20
    spectra = []
    for file in (one, other):
        stop = min(file.n_samples, _COMPARED_S * file.sample_rate) // step * step
        samples = file.channels(range(min(2, file.n_channels)), 0, stop)
        spectra.append(np.fft.rfft(samples.reshape(len(samples), -1, step).mean(axis=(0, 2), dtype=float), size))
    cross = spectra[0] * spectra[1].conj()
    correlation = np.abs(np.fft.irfft(cross / (np.abs(cross) + 1e-30)))
    n_delays = sum(min(file.n_samples // step, _COMPARED_S * _COMPARED_RATE) for file in (one, other))
    return bool(correlation.max() > _LEAST_PEAK * np.sqrt(np.sum(correlation**2) / n_delays))
