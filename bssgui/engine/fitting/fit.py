"""A fit, applied to its recording block by block on demand."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bssgui.dsp.arrays import Complex, Index, Real
from bssgui.dsp.stft import Framing
from bssgui.engine.fitting.blocks import Block, Span
from bssgui.engine.fitting.cache import Cache
from bssgui.engine.fitting.look import Look
from bssgui.engine.fitting.packing import Shelf, canonical
from bssgui.engine.fitting.sketch import LEVEL_STEP_S, Sketch, column_powers, level_edges
from bssgui.engine.fitting.steps import Step, later_alignment
from bssgui.engine.settings import Settings
from bssgui.methods.base import Model
from bssgui.methods.mixture import Mixture
from bssgui.methods.silence import Silence

_SOUND_BYTES = 64 << 20
_SKETCH_BYTES = 64 << 20


@dataclass(frozen=True)
class Moment:
    """Which iteration is wanted, and whether with the alignment that came after it."""

    step: int
    aligned: bool = True


@dataclass(eq=False)
class Fit:
    span: Span
    settings: Settings
    n_sources: int
    level: float
    steps: tuple[Step, ...]
    ranking: tuple[int, ...]
    """The final model's class for each source."""
    own_mics: tuple[int, ...]
    mixtures: Cache[Mixture]
    """By block number; shared by the fits that a run passes through."""
    rtfs: Complex | None = None
    """Those of the excerpt, for a long recording: any one block may lack a talker."""

    def __post_init__(self) -> None:
        self.prepared: set[int] = set()
        """The blocks that `overview` and `levels` hold."""
        self.final = Moment(len(self.steps) - 1)
        self._looks: Cache[Look] = Cache(2)
        self._sounds: Cache[Real] = Cache(_SOUND_BYTES, lambda sound: sound.nbytes)
        self._mics_heard: set[int] = set()
        self._sketches: Cache[Sketch] = Cache(_SKETCH_BYTES, lambda sketch: sketch.values.nbytes)
        # Made on first use, as most of a run's fits never need them, and once, whichever threads ask.
        self._stores: Cache[Any] = Cache(np.inf)

    @property
    def shelf(self) -> Shelf:
        """The final model, adapted to each block of a long recording."""
        return self._stores.get("shelf", Shelf)

    @property
    def overview(self) -> Sketch:
        return self._stores.get("overview", lambda: self._blank_sketch(self.final))

    @property
    def levels(self) -> Real:
        """Power (source, column) at the sources' own microphones, from the recording's first sample on."""
        return self._stores.get("levels", self._blank_levels)

    def framing(self, moment: Moment) -> Framing:
        return self._step_model(moment.step).framing

    def look(self, block: Block, moment: Moment) -> Look:
        def compute() -> Look:
            mixture = self._mixture(block)
            model = canonical(self._model(block, moment.step, mixture))
            return Look(mixture, model, self._order(moment), self.span.channels, block.first)

        return self._looks.get((block.number, moment), compute)

    def keep(self, look: Look) -> None:
        """Take over the final look of a short recording, with all that it has computed."""
        self._looks.get((0, self.final), lambda: look)

    def sound(self, mic: int, start: int, stop: int, moment: Moment) -> Real:
        """A new array (source, sample) at one microphone."""
        samples = np.zeros((self.n_sources, stop - start), np.float32)
        for block in self.span.blocks:
            begin, end = self.span.heard(block)
            first, last = max(start, begin), min(stop, end)
            if first < last:
                sound = self._block_sound(block, mic, moment)
                samples[:, first - start : last - start] += sound[:, first - begin : last - begin]
        return samples

    def sketch(self, moment: Moment) -> Sketch:
        if self.span.is_long:
            return self.overview

        def compute() -> Sketch:
            sketch, block = self._blank_sketch(moment), self.span.blocks[0]
            sketch.draw(self.look(block, moment), block)
            return sketch

        return self._sketches.get(moment, compute)

    def prepare(self, block: Block) -> None:
        """Add a block to `overview` and `levels`."""
        if block.number in self.prepared:
            return
        if self.span.is_long:
            self.overview.draw(self.look(block, self.final), block)
        # Stop a column short of the next crossfade, so that no later block is needed.
        rate, blocks = self.span.recording.sample_rate, self.span.blocks
        joins = [self.span.heard(later)[0] - round(LEVEL_STEP_S * rate) - 1 for later in blocks[1:]]
        bounds = [self.span.start, *joins, self.span.stop]
        edges = level_edges(bounds[block.number], bounds[block.number + 1], rate)
        column = round(edges[0] / rate / LEVEL_STEP_S)
        for mic in set(self.own_mics):
            sources = np.flatnonzero(np.equal(self.own_mics, mic))
            sound = self.sound(mic, edges[0], edges[-1], self.final)[sources]
            self.levels[sources, column : column + len(edges) - 1] = column_powers(sound, edges - edges[0])
        self.prepared.add(block.number)

    def release(self) -> None:
        """Let go of everything that can be computed again."""
        for cache in (self.mixtures, self._looks, self._sounds, self._sketches):
            cache.clear()

    def _mixture(self, block: Block) -> Mixture:
        rate = self.span.recording.sample_rate
        return self.mixtures.get(
            block.number, lambda: Mixture(self.span.read(block.first, block.last), rate, self.level)
        )

    def _step_model(self, step: int) -> Model:
        model = self.steps[step].model
        assert model is not None
        return model

    def _model(self, block: Block, step: int, mixture: Mixture) -> Model:
        model = self._step_model(step)
        if not self.span.is_long:
            return model
        if not mixture.samples.any():
            return Silence(model.framing, self.n_sources)
        is_final = step == self.final.step
        adapted = self.shelf.get(block.number) if is_final else None
        if adapted is None:
            adapted = canonical(model).adapted(mixture.spectra(model.framing).speech)
            if is_final:
                self.shelf.put(block.number, adapted)
        return adapted

    def _order(self, moment: Moment) -> Index:
        ranking = np.array([self.ranking])
        if moment.aligned:
            later = later_alignment(self.steps, moment.step)
            return ranking if later is None else later[:, self.ranking]
        done = [step.reorder for step in self.steps[: moment.step + 1] if step.reorder is not None]
        if not done or later_alignment(self.steps, moment.step) is not None:
            return ranking
        return np.argsort(done[-1], axis=1)[:, self.ranking]

    def _block_sound(self, block: Block, mic: int, moment: Moment) -> Real:
        def compute() -> Real:
            look = self.look(block, moment)
            if mic in look.channels:
                return self.span.faded(block, look.sound(mic))
            return self.span.faded(block, look.masked(self.span.recording.channel(mic, block.first, block.last)))

        # Playback and export visit their microphones in turn, so there must be room for all, on both sides of a join.
        self._mics_heard.add(mic)
        each = 4 * self.n_sources * max(other.last - other.first for other in self.span.blocks)
        self._sounds.capacity = max(_SOUND_BYTES, each * len(self._mics_heard) * min(2, len(self.span.blocks)))
        return self._sounds.get((block.number, mic, moment), compute)

    def _blank_levels(self) -> Real:
        recording = self.span.recording
        return np.zeros((self.n_sources, len(level_edges(0, recording.n_samples, recording.sample_rate)) - 1), "f4")

    def _blank_sketch(self, moment: Moment) -> Sketch:
        return Sketch.blank(self.span, self.n_sources, self.framing(moment).hop_s)
