"""One separation, as a sequence of small steps. The API drains it, the command line prints it, the window steps it."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.fitting.cache import Cache
from bssgui.engine.fitting.excerpt import choose_excerpt
from bssgui.engine.fitting.fit import Fit
from bssgui.engine.fitting.look import Look
from bssgui.engine.fitting.own_mics import own_mics
from bssgui.engine.fitting.packing import canonical
from bssgui.engine.fitting.screening import marks_for_the_rare, mended, own_voices, screen
from bssgui.engine.fitting.steps import Step, extended
from bssgui.engine.result import Result
from bssgui.engine.settings import Settings
from bssgui.engine.validation import validated
from bssgui.errors import InputError
from bssgui.methods.base import Mark, Problem
from bssgui.methods.catalogue import method_named
from bssgui.methods.counting import count_sources
from bssgui.methods.mixture import Mixture

# What surveying and applying a second of sound cost, against fitting one.
_SURVEY_COST, _APPLY_COST = 0.07, 0.7


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float
    """Of the whole run, roughly in proportion to time."""
    result: Result | None = None
    """The separation as it stands, where this step changed it."""


class Run:
    """Iterate over it to separate; stop to cancel, wait to pause. Bad settings are refused on construction.

    `references` are the true images (source, channel, sample); a blind method is never given them. With `prepare`, the
    run also goes through every block, which the overview of a long recording and who spoke when need.
    """

    def __init__(
        self, checkup: Checkup, settings: Settings, references: Real | None = None, *, prepare: bool = False
    ) -> None:
        self.settings, self._span = validated(checkup, settings, references)
        self._method = method_named(self.settings.method)
        self._references = references if self._method.needs_references else None
        self._prepare = prepare
        self._result: Result | None = None
        span = self._span
        costs = [_SURVEY_COST * span.duration_s, span.whole_s, _APPLY_COST * span.duration_s * prepare]
        self.share = sum(costs) / (sum(costs[:2]) + _APPLY_COST * span.duration_s) if span.is_long else 0.95
        """Roughly how much of the time is the run's, where all of its sound is then asked for."""
        self._surveyed = costs[0] / sum(costs) if span.is_long else 0.0
        self._fitted = sum(costs[:2]) / sum(costs) if span.is_long else 0.95

    @property
    def most_steps(self) -> int:
        """How many `steps` the result will have: at most, while the talkers are not counted."""
        n_mics, count = len(self._span.channels), self.settings.n_sources
        options = self._method.options.from_values(self.settings.options)
        counts = [count] if count else self._method.source_range(n_mics)
        return max(self._method.n_steps(each, n_mics, options) for each in counts)

    @property
    def result(self) -> Result:
        if self._result is None:
            raise RuntimeError("The run has not finished.")
        return self._result

    def finish(self) -> Result:
        """Run to the end."""
        for _ in self:
            pass
        return self.result

    def __iter__(self) -> Iterator[Progress]:
        fit = yield from self._fit()
        result = Result(fit)
        if self._prepare:
            for block in self._span.blocks:
                done = self._fitted + (1 - self._fitted) * block.number / len(self._span.blocks)
                yield Progress("Separating", done, result)
                fit.prepare(block)
        self._result = result
        yield Progress("Done", 1.0, result)

    def _fit(self) -> Generator[Progress, None, Fit]:
        yield Progress("Reading", 0.0)
        found = yield from self._staged(screen(self._span), "Reading", 0, 0.5)
        if self.settings.mend:
            self._span = mended(self._span, found, may_reorder=self.settings.channels is None)
        span, settings = self._span, self.settings
        # Talkers with microphones of their own are known before any fit, however little they say.
        known = own_voices(found, span.recording.sample_rate)
        known = known[: settings.n_sources or self._method.source_range(len(span.channels))[-1]]
        guided = settings.marks or self._references is not None
        mixture, marks = yield from self._read(settings.marks if guided else marks_for_the_rare(known))
        yield Progress("Counting talkers" if settings.n_sources is None else "Starting", self._surveyed)
        problem = Problem(mixture, self._count(mixture, len(known)), np.random.default_rng(settings.seed), marks)
        if self._references is not None:
            references = self._references[:, list(span.channels), span.start : span.stop]
            problem = replace(problem, references=(references / mixture.level).astype(np.float32))
        mixtures: Cache[Mixture] = Cache(2)
        if not span.is_long:
            mixtures.get(0, lambda: mixture)
        sources = range(problem.n_sources)
        steps: tuple[Step, ...] = ()
        fit = Fit(
            span,
            settings,
            len(sources),
            mixture.level,
            steps,
            tuple(sources),
            span.channels[:1] * len(sources),
            mixtures,
        )
        for state in self._method.fit(problem, self._method.options.from_values(settings.options)):
            fraction = self._surveyed + (self._fitted - self._surveyed) * state.fraction
            if state.model is None:
                yield Progress(state.stage, fraction)
                continue
            steps = extended(steps, state)
            if self._prepare and len(steps) == 1 and not span.is_long:
                # Someone is watching: foresee the final numbering, so that the voices keep their lanes.
                fit = replace(fit, ranking=self._ranked(replace(fit, steps=steps), mixture).ranking)
            yield Progress(state.stage, fraction, Result(replace(fit, steps=steps)))
        return self._ranked(replace(fit, steps=steps), mixture)

    def _staged[T](
        self, work: Generator[float, None, T], stage: str, first: float, last: float
    ) -> Generator[Progress, None, T]:
        """Tell of work that takes from the share `first` to the share `last` of the survey."""
        try:
            while True:
                yield Progress(stage, self._surveyed * (first + (last - first) * next(work)))
        except StopIteration as finished:
            return finished.value

    def _read(self, marks: tuple[Mark, ...]) -> Generator[Progress, None, tuple[Mixture, tuple[Mark, ...]]]:
        """What the method is fitted to, and the marks on its time axis."""
        span, rate = self._span, self._span.recording.sample_rate
        if span.is_long:
            excerpt = yield from self._staged(choose_excerpt(span, marks), "Finding the talkers", 0.5, 1)
            samples, marks = excerpt.samples, excerpt.marks
        else:
            samples, start_s = span.read(span.start, span.stop), span.start / rate
            marks = tuple(Mark(m.source, m.start_s - start_s, m.stop_s - start_s) for m in marks)
        mixture = Mixture(samples, rate)
        if not mixture.samples.any():
            raise InputError("The chosen channels are silent in this time range; choose other channels or times.")
        return mixture, marks

    def _count(self, mixture: Mixture, least: int) -> int:
        if self._references is not None:
            return len(self._references)
        if self.settings.n_sources is not None:
            return self.settings.n_sources
        counted = count_sources(self._without_faults(mixture))
        mixture.forget_spectra()
        allowed = self._method.source_range(mixture.n_mics)
        return min(max(counted, least, allowed[0], *(mark.source + 1 for mark in self.settings.marks)), allowed[-1])

    def _without_faults(self, mixture: Mixture) -> Mixture:
        """Silent wherever a microphone is mended, if enough is left. An excerpt has few such places."""
        span = self._span
        if span.is_long or not span.faults or (faulty := span.faulty(span.start, span.stop)).mean() > 0.7:
            return mixture
        return Mixture(mixture.samples * ~faulty, mixture.sample_rate)

    def _ranked(self, fit: Fit, mixture: Mixture) -> Fit:
        """Find each source's own microphone, and number the sources by it unless the user has numbered them."""
        model = fit.steps[-1].model
        assert model is not None
        look = Look(mixture, canonical(model), np.arange(fit.n_sources)[None], fit.span.channels, fit.span.start)
        mics = own_mics(look)
        numbered = self.settings.marks or self._references is not None
        ranking = np.arange(len(mics)) if numbered else np.argsort(mics, kind="stable")
        ranked = replace(fit, ranking=tuple(ranking.tolist()), own_mics=tuple(mics[ranking].tolist()))
        if fit.span.is_long:
            ranked.rtfs = look.rtfs[..., ranking]
        elif ranked.ranking == tuple(range(fit.n_sources)):
            ranked.keep(look)
        return ranked
