"""Scoring estimates, or a result, against references. What cannot be scored rightly is refused or noted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bssgui.arguments import is_whole, refusal
from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import TINY, Real
from bssgui.dsp.scores import BssEval, disjointness, filter_measures
from bssgui.engine.evaluation.references import (
    MOST_ESTIMATES,
    channels_of_references,
    common_channels,
    duration,
    matches,
    read_at,
    shifts,
)
from bssgui.engine.evaluation.scores import Row, Scores
from bssgui.engine.result import Result
from bssgui.errors import InputError

SHORTEST_S = 0.5
MOST_SIGNALS = 16
"""References × channels that are scored together: BSS Eval's work grows as the cube of this."""

_SAMPLE_BY_SAMPLE = ("isr", "si_sdr", "snr")
_NO_NOISE = 1e-8  # of the references' power


def score_recordings(references: Sequence[Recording], estimates: Sequence[Recording], mic: int | None = None) -> Scores:
    """Score files against files, at the references' highest rate."""
    _check_estimates(estimates, len(references), channels_of_references(references), mic)
    rate = max(reference.sample_rate for reference in references)
    images, notes = read_at(references, rate)
    length = min(image.shape[1] for image in images)
    if any(image.shape[1] > length for image in images):
        notes.append(f"The references differ in length; all were cut to the shortest, {duration(length, rate)}.")
    stacked = np.stack([image[:, :length] for image in images])
    return Scorer(stacked, rate, [reference.name for reference in references], notes).of_recordings(estimates, mic)


class Scorer:
    """References (source, channel, sample). Keep one to score many things: what depends on them alone is done once."""

    def __init__(
        self, references: Real, sample_rate: int, names: Sequence[str] = (), notes: Sequence[str] = ()
    ) -> None:
        self._references = references
        self._rate = sample_rate
        self._names = list(names) or [f"Talker {number + 1}" for number in range(len(references))]
        self._notes = tuple(notes)
        self._evaluators: dict[tuple[tuple[int, ...], int, int], tuple[list[int], BssEval]] = {}

    def of_recordings(self, estimates: Sequence[Recording], mic: int | None = None) -> Scores:
        """Score another tool's files. A mono one is scored at the references' channel that it is most like."""
        n_true = self._references.shape[1]
        n_given = _check_estimates(estimates, len(self._references), n_true, mic)
        samples, notes = read_at(estimates, self._rate)
        if n_given > 1 and (mic is not None or n_true == 1):
            samples = [each[[mic or 0]] for each in samples]
            if mic is None:
                notes.append("The references are mono, so the estimates' first channel was scored.")
        channels = list(range(n_true)) if mic is None or n_true == 1 else [mic]
        return self._brought_into_step(samples, [each.name for each in estimates], channels, notes)

    def of_result(self, result: Result, mic: int | None = None, *, filters: bool = True) -> Scores:
        """Score what is heard, edits included, at `mic` or else at each source's own microphone.

        The references lie on the recording's time axis (see `load_references`). With `filters`, Schwartz's measures
        are added where they can be had: from references with all channels, for a result without edits.
        """
        _check_mic(mic, result.recording.n_channels)
        names = [result.touches.name(source) for source in range(result.n_sources)]
        audio = result.audio("own" if mic is None else mic, result.start, result.stop)[:, None]
        if self._references.shape[1] == 1:
            return self._brought_into_step(list(audio), names, [0], [], result.start)
        mics = result.own_mics if mic is None else (int(mic),) * result.n_sources
        scores = self._scored(audio, names, [(each,) for each in mics], result.start, [])
        if filters and not result.is_long and not result.touches.changes_sound and set(mics) <= set(result.channels):
            return self._with_filter_measures(scores, result, mics)
        return scores

    def of_unprocessed(self, recording: Recording, channels: Sequence[int], mic: int | None = None) -> Scores:
        """What can be had without separating: `mic`, or the one of `channels` where a talker is clearest."""
        _check_mic(mic, recording.n_channels)
        n_talkers, offered = len(self._references), list(channels) if mic is None else [mic]
        heard = recording.channels(offered, 0, recording.n_samples)
        if self._references.shape[1] == 1:
            return self._brought_into_step([heard[:1]] * n_talkers, [f"Mic {offered[0] + 1}"] * n_talkers, [0], [])
        best = [
            int(np.argmax(images.var(axis=1, dtype=float) / ((heard - images).var(axis=1, dtype=float) + TINY)))
            for images in (reference[offered] for reference in self._references)
        ]
        names = [f"Mic {offered[place] + 1}" for place in best]
        return self._scored(heard[best][:, None], names, [(offered[place],) for place in best], 0, [])

    def _brought_into_step(
        self, samples: list[Real], names: list[str], channels: list[int], notes: list[str], origin: int = 0
    ) -> Scores:
        """Score estimates (channel, sample) that are meant to start at sample `origin` of the references."""
        mono = len(samples[0]) == 1
        compared = channels if mono else [int(np.abs(self._references).sum(axis=(0, 2)).argmax())]
        fixed = self._references[:, compared, origin:].reshape(len(self._references) * len(compared), -1)
        found = matches(fixed, [each[0 if mono else compared[0]] for each in samples], self._rate)
        if not any(found) and fixed.any() and any(each.any() for each in samples):
            raise InputError(
                "The estimates have no sound in common with the references, or are more than 20 s out of step; "
                "check that the files belong together."
            )
        moves, exact = shifts([match.lag if match else None for match in found])
        for name, move, match, each in zip(names, moves, found, samples, strict=True):
            if match is None and each.any():
                notes.append(f"{name} has no clear sound in common with any reference.")
            if move:
                notes.append(f"{name} was moved {duration(move, self._rate)} {'earlier' if move > 0 else 'later'}.")
        ends = [each.shape[1] - move for each, move in zip(samples, moves, strict=True)]
        start, stop = max(0, -min(moves)), min(fixed.shape[1], *ends)
        if stop - start < SHORTEST_S * self._rate:
            raise InputError(f"The references and estimates have less than {SHORTEST_S} s in common.")
        if stop - start < max(fixed.shape[1], *ends):
            first_s, last_s = (origin + start) / self._rate, (origin + stop) / self._rate
            notes.append(f"Only the time that all tracks cover was scored: {first_s:.3f} to {last_s:.3f} s.")
        heard = [
            (compared[match.signal % len(compared) if match else 0],) if mono else tuple(channels) for match in found
        ]
        if mono and len(channels) > 1:
            notes += [f"{name} was scored at channel {at[0] + 1}." for name, at in zip(names, heard, strict=True)]
        cut = np.stack([each[:, start + move : stop + move] for each, move in zip(samples, moves, strict=True)])
        if exact:
            return self._scored(cut, names, heard, origin + start, notes)
        notes.append(
            "The estimates lag behind their references by different amounts, as they do behind dry ones, "
            "so the measures that compare sample with sample are left out."
        )
        return self._scored(cut, names, heard, origin + start, notes, _SAMPLE_BY_SAMPLE + ("sdr",) * (not mono))

    def _scored(
        self,
        estimates: Real,
        names: list[str],
        heard: list[tuple[int, ...]],
        start: int,
        notes: list[str],
        left_out: tuple[str, ...] = (),
    ) -> Scores:
        """Pair and score estimates (estimate, channel, sample), each against the references' channels in `heard`."""
        shape = len(self._references), len(estimates)
        tables: dict[str, Real] = {}
        sounding = np.flatnonzero(estimates.any(axis=(1, 2)))
        if not len(sounding):
            raise InputError("Every estimate is silent, so there is nothing to score.")
        for channels in {heard[index] for index in sounding}:
            columns = [index for index in sounding if heard[index] == channels]
            rows, evaluator = self._evaluator(channels, start, start + estimates.shape[2])
            for key, values in evaluator.measures(estimates[columns]).items():
                if key != "sir" or len(rows) > 1:
                    tables.setdefault(key, np.full(shape, np.nan))[np.array(rows)[:, None], columns] = values
        pairs = _paired(tables)
        if estimates.shape[1] > 1:
            tables["sdr"] = tables["snr"]  # BSS Eval's definition for images
        table = []
        for number, name in enumerate(self._names):
            if (index := pairs.get(number)) is None:
                why = "is silent" if np.isnan(tables["sdr"][number]).all() else "has no estimate"
                notes.append(f"{name} {why}, and is left out of the mean.")
                table.append(Row(name, None, None, {}))
                continue
            figures = {key: float(values[number, index]) for key, values in tables.items() if key not in left_out}
            table.append(Row(name, names[index], index, {k: v for k, v in figures.items() if not np.isnan(v)}))
        for index in sorted(set(range(len(names))) - set(pairs.values())):
            notes.append(f"{names[index]} {'is left over' if index in sounding else 'is silent'}, and was not scored.")
        return Scores(tuple(table), (*self._notes, *notes))

    def _evaluator(self, channels: tuple[int, ...], start: int, stop: int) -> tuple[list[int], BssEval]:
        """The references that are not silent there, and BSS Eval set up for them."""
        if (known := self._evaluators.get((channels, start, stop))) is not None:
            return known
        images = self._references[:, list(channels), start:stop]
        rows = np.flatnonzero(images.any(axis=(1, 2))).tolist()
        if not rows:
            raise InputError("Every reference is silent where the estimates are, so there is nothing to score against.")
        for row in rows:
            for other in rows[: rows.index(row)]:
                if np.array_equal(images[row], images[other]):
                    raise InputError(f"{self._names[other]} and {self._names[row]} are the same reference.")
        same_time = {key: value for key, value in self._evaluators.items() if key[1:] == (start, stop)}
        known = rows, BssEval(images[rows])
        self._evaluators = same_time | {(channels, start, stop): known}
        return known

    def _with_filter_measures(self, scores: Scores, result: Result, mics: tuple[int, ...]) -> Scores:
        """Pass the talkers and the noise through the result's filter one by one (Schwartz eq. 62 to 64)."""
        look, channels = result.look(), list(result.channels)
        images = self._references[:, channels, result.start : result.stop]
        noise = result.recording.read(result.start, result.stop)[channels] - images.sum(axis=0)
        has_noise = np.var(noise) > _NO_NOISE * np.var(images)
        true, passed = [], []
        for part in (*images, noise):
            spectra = look.framing.analyse(part)
            true.append({mic: spectra[:, channels.index(mic)].copy() for mic in set(mics)})
            passed.append({mic: look.filter(spectra, mic) for mic in set(mics)})

        def measured(number: int, row: Row) -> Row:
            if row.estimate_index is None:
                return row
            source, mic = row.estimate_index, mics[row.estimate_index]
            others = [other for other in range(len(images)) if other != number]
            image, silence = true[number][mic], np.zeros_like(true[number][mic])
            interference = sum((passed[other][mic][:, source] for other in others), silence)
            figures = filter_measures(image, passed[number][mic][:, source], interference, passed[-1][mic][:, source])
            figures["wdo"] = disjointness(image, sum((true[other][mic] for other in others), silence))
            undefined = ("rsnr",) * (not has_noise) + ("filter_sir", "wdo") * (not others)
            return replace(row, figures={**row.figures, **{k: v for k, v in figures.items() if k not in undefined}})

        return replace(scores, rows=tuple(measured(number, row) for number, row in enumerate(scores.rows)))


def _paired(tables: dict[str, Real]) -> dict[int, int]:
    """The estimate for each reference: by the best mean SIR, as in BSS Eval.

    Where some must be left over it is by SDR, since a residual can have a high SIR and hardly any speech.
    """
    from scipy.optimize import linear_sum_assignment

    known = ~np.isnan(tables["sdr"])
    even = known.any(axis=0).sum() == known.any(axis=1).sum()
    merit = tables["sir" if even and "sir" in tables else "sdr"]
    pairs = zip(*linear_sum_assignment(np.nan_to_num(merit, nan=-1e6), maximize=True), strict=True)
    return {int(reference): int(estimate) for reference, estimate in pairs if known[reference, estimate]}


def _check_estimates(estimates: Sequence[Recording], n_references: int, n_true: int, mic: int | None) -> int:
    """Refuse by their shapes alone, against references of `n_true` channels. Returns the estimates' channels."""
    if not 1 <= len(estimates) <= MOST_ESTIMATES:
        raise InputError(f"Give 1 to {MOST_ESTIMATES} estimates, not {len(estimates)}.")
    n_given = common_channels(estimates, "estimates")
    if min(n_true, n_given) > 1 and n_true != n_given:
        raise InputError(f"The references have {n_true} channels but the estimates have {n_given}.")
    _check_mic(mic, max(n_true, n_given))
    if mic is None and n_references * min(n_true, n_given) > MOST_SIGNALS:
        raise InputError(
            f"{n_references} references of {n_true} channels are too many to score together "
            f"(the limit is {MOST_SIGNALS} in all); choose one microphone."
        )
    return n_given


def _check_mic(mic: int | None, n_channels: int) -> None:
    if mic is not None and not is_whole(mic):
        raise refusal(mic, "The microphone to score must be a number, or be left out")
    if mic is not None and not 0 <= mic < n_channels:
        raise InputError(f"There is no channel {mic + 1} (index {mic}) to score: the files have {n_channels}.")
