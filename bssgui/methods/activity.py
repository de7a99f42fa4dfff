"""A first who-speaks-when, from whole frames.

Two frames of the same talker arrive from the same direction at every frequency. Grouping frames by that likeness
gives an activity that is the same at all frequencies, so a clustering that starts from it needs no alignment.
"""

from dataclasses import dataclass

import numpy as np

from bssgui.dsp.arrays import TINY, Complex, Flags, Index, Real, power_of, spread
from bssgui.dsp.outer import outer_products
from bssgui.dsp.whitening import whitener
from bssgui.methods.mixture import Spectra
from bssgui.methods.points import n_rows, quantile

_BAND_HZ = (300.0, 3500.0)
_STEP_HZ = 15.0
_MOST_FRAMES, _MOST_MICS = 400, 8
_QUIET_SHARE = 0.35  # of the frames: at each frequency, points count once they rise above these
_APART_S = 0.2  # nearer frames are alike whoever speaks, as they share sound
_RESTARTS = 16
_ROUNDS = 10
_SITTING_STILL_S = 30.0  # shorter recordings are taken to have one seat for each talker
_MOST_SHIFTS = 3
_SEAT_GAP, _WEAKEST_SEAT = 1.25, 0.1  # a seat's eigenvalue against the next, which is echo, and against the largest
_IN_TURN = 0.9  # the share of pairs of frames that are in the same order
_UNKNOWN = 0.01  # every source's activity where nothing is known
_SHARPNESS = 2
_TRUST = 2.0  # what a source's marked frames count for together, against all its frames
_MARKED_AXES = 2


@dataclass(frozen=True, eq=False)
class Signatures:
    """Where the sound of some of the louder frames comes from."""

    frames: Index
    times_s: Real
    bearings: Complex
    """(bin, mic, frame): the spectra at unit length."""
    directions: Real
    """(bin, component², frame): whitened outer products at unit trace."""
    weights: Real
    """(bin, 1, frame): from 0 to 1, high at loud onsets, which hold the least echo."""

    def likeness(self) -> Real:
        """(frame, frame): positive for frames of the same talker, negative for different talkers."""
        weights = self.weights
        mean = self.directions @ weights.swapaxes(1, 2) / (weights.sum(axis=2, keepdims=True) + TINY)
        features = ((self.directions - mean) * weights).reshape(-1, len(self.frames))
        shared = weights[:, 0].T @ weights[:, 0]
        likeness = features.T @ features / (shared + 0.1 * shared.mean() + TINY)
        return np.where(np.abs(self.times_s[:, None] - self.times_s) < _APART_S, 0, likeness)

    def shifted_pair(self, groups: Real, fixed: Flags) -> tuple[int, int] | None:
        """The two nearest `groups` (group, frame), if one is heard only after the other. The second is not `fixed`.

        Whitening makes neighbouring seats as unlike as any others, so nearness goes by the microphones themselves.
        """
        mics = self.bearings[:, spread(self.bearings.shape[1], _MOST_MICS)]
        own = np.square(groups) * (groups == groups.max(axis=0))
        weights = own * self.weights
        means = weights @ outer_products(mics).swapaxes(1, 2) / (weights.sum(axis=2, keepdims=True) + TINY)
        distances = np.square(means[:, :, None] - means[:, None]).sum(axis=(0, 3))
        distances[np.eye(len(groups), dtype=bool) | fixed] = np.inf
        first, second = divmod(int(distances.argmin()), len(groups))
        earlier = np.cumsum(own[first]) @ own[second] / (own[first].sum() * own[second].sum() + TINY)
        return (first, second) if max(earlier, 1 - earlier) > _IN_TURN else None


def signatures(spectra: Spectra, n_components: int, wanted: Index | None = None) -> Signatures:
    """`wanted` frames are among those chosen, as far as there is room."""
    bin_hz, top_hz = spectra.framing.bin_hz, spectra.hertz[-1]
    low, high = (int(min(hertz, share * top_hz) / bin_hz) for hertz, share in zip(_BAND_HZ, (0.1, 0.9), strict=True))
    values = spectra.speech[low : high + 1 : max(1, round(_STEP_HZ / bin_hz))]
    power = power_of(values).sum(axis=1, keepdims=True) + TINY
    before = np.concatenate([power[..., :1], power[..., :-1]], axis=2)
    weights = power / (power + quantile(power, _QUIET_SHARE)) * (power / (power + before))
    frames = _chosen_frames(weights.mean(axis=(0, 1)), wanted)
    values, weights, power = values.take(frames, axis=2), weights.take(frames, axis=2), power.take(frames, axis=2)
    bearings = values / np.sqrt(power)
    return Signatures(frames, spectra.times_s[frames], bearings, _directions(bearings, weights, n_components), weights)


def first_activity(spectra: Spectra, n_components: int, marked: Real, rng: np.random.Generator) -> Real:
    """How strongly each source speaks (source, frame). `marked` (source, frame) is 1 where the user says so."""
    n_sources, n_frames = marked.shape
    activity = np.full((n_sources, n_frames), _UNKNOWN, np.float32)
    if n_sources == 1:
        return activity + 1
    chosen = signatures(spectra, n_components, np.flatnonzero(marked.any(axis=0)))
    groups = _by_talker(chosen, marked[:, chosen.frames], rng)
    activity[:, chosen.frames] += groups / (groups.mean() + TINY)
    # However short a source's marks are, they outweigh its other frames.
    trust = _TRUST * activity.sum(axis=1, keepdims=True) / ((activity * marked).sum(axis=1, keepdims=True) + TINY)
    return np.where(marked, activity * trust, activity)


def carried(levels: Real, old: Spectra, new: Spectra) -> Real:
    """Each source's share (row, source, frame) in the rows and frames of `new`, from its `levels` in those of `old`."""
    reach_s = max(old.framing.size, new.framing.size) / new.framing.sample_rate
    apart = ((old.times_s[:, None] - new.times_s) / reach_s).astype(np.float32)
    overlap = np.square(np.square(np.cos(np.pi * np.clip(apart, -0.5, 0.5))))
    levels = levels[np.linspace(0, len(levels) - 1, n_rows(new.framing, len(new.speech))).round().astype(int)]
    return shares((levels.reshape(-1, len(overlap)) @ overlap).reshape(*levels.shape[:2], -1))


def sharpened(levels: Real) -> Real:
    """Shares that favour the strongest source: a spatial model learns best from points that are one source's alone."""
    return shares(shares(levels) ** _SHARPNESS)


def shares(levels: Real) -> Real:
    """(row, class, frame), scaled to sum to 1 over the classes."""
    levels = levels + np.float32(TINY)
    return levels / levels.sum(axis=1, keepdims=True)


def _chosen_frames(loudness: Real, wanted: Index | None) -> Index:
    n_frames = len(loudness)
    louder = np.sort(np.argsort(-loudness)[: max(n_frames // 2, min(_MOST_FRAMES, -(-3 * n_frames // 4)))])
    frames = _thinned(louder, _MOST_FRAMES)
    return frames if wanted is None else np.union1d(frames, _thinned(wanted, _MOST_FRAMES // 2))


def _thinned(frames: Index, most: int) -> Index:
    return frames[np.linspace(0, len(frames) - 1, min(most, len(frames))).astype(int)]


def _directions(spectra: Complex, weights: Real, n_components: int) -> Real:
    products = outer_products(whitener(spectra * np.sqrt(weights), n_components) @ spectra)
    return products / (products[:, :n_components].sum(axis=1, keepdims=True) + TINY)


def _by_talker(chosen: Signatures, marked: Real, rng: np.random.Generator) -> Real:
    """How well each of the chosen frames fits each source (source, frame).

    A talker who shifts in their seat makes two groups, which could crowd out a talker who says little. So where the
    frames fall into more groups than there are sources, and the spare ones can be put down to shifts, they are joined.
    """
    n_sources = len(marked)
    strengths, patterns = (each[..., ::-1] for each in np.linalg.eigh(chosen.likeness()))
    places = patterns * np.maximum(strengths, 0) ** 0.25
    is_long = np.ptp(chosen.times_s) > _SITTING_STILL_S and len(strengths) > n_sources + _MOST_SHIFTS
    for n_seats in range(n_sources + _MOST_SHIFTS * is_long, n_sources, -1):
        if strengths[n_seats - 2] < max(_SEAT_GAP * strengths[n_seats - 1], _WEAKEST_SEAT * strengths[0]):
            continue
        known = np.pad(marked, ((0, n_seats - n_sources), (0, 0)))
        groups = _grouped(places[:, : n_seats - 1], known, rng)
        is_marked = known.sum(axis=1) > 0
        while len(groups) > n_sources and (pair := chosen.shifted_pair(groups, is_marked[: len(groups)])):
            groups[pair[0]] += groups[pair[1]]
            groups[pair[1]] = groups[-1]
            groups = groups[:-1]
        if len(groups) == n_sources:
            return groups
    # A marked talker may say too little to show on the leading axes.
    return _grouped(places[:, : n_sources - 1 + _MARKED_AXES * marked.any()], marked, rng)


def _grouped(places: Real, marked: Real, rng: np.random.Generator) -> Real:
    """Spherical k-means of (frame, axis), the best of several starts. Returns each centre's fit (group, frame)."""
    known = marked.any(axis=1, keepdims=True)
    centres = places[rng.integers(len(places), size=(_RESTARTS, len(marked)))]
    centres = np.where(known, marked @ places, centres)
    for _ in range(_ROUNDS):
        match = centres / (np.linalg.norm(centres, axis=2, keepdims=True) + TINY) @ places.T
        won = (match == match.max(axis=1, keepdims=True)).astype(np.float32)
        # A marked group is held by its marked frames, and most by those in which no other talker leads.
        centres = np.where(known, marked * (won + 0.05), won) @ places
    return np.square(np.maximum(match[match.max(axis=1).sum(axis=1).argmax()], 0))
