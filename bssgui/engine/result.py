"""A separation: its sound, its posterior and its RTFs, at any iteration."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from bssgui.arguments import is_whole, refusal, require_kind
from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Complex, Real
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.fitting import stored_fit
from bssgui.engine.fitting.fit import Fit, Moment
from bssgui.engine.fitting.look import Look
from bssgui.engine.fitting.sketch import Sketch
from bssgui.engine.fitting.steps import Step, kept_steps
from bssgui.engine.placement import Positions, array_channels, as_geometry, why_no_direction
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Touches
from bssgui.engine.validation import check_mic
from bssgui.errors import InputError
from bssgui.methods.mixture import speech_bins

Mic = int | Literal["own"]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Immutable and cheap to copy. Sound is computed when asked for, by any thread.

    Sample and microphone numbers are the recording's own, counted from 0.
    """

    fit: Fit
    touches: Touches = field(default_factory=Touches)
    chosen: Moment | None = None

    def __repr__(self) -> str:
        return f"<Result: {self.n_sources} sources by {self.settings.method}, {self.fit.span.duration_s:.1f} s>"

    @property
    def recording(self) -> Recording:
        return self.fit.span.recording

    @property
    def settings(self) -> Settings:
        return self.fit.settings

    @property
    def sample_rate(self) -> int:
        return self.recording.sample_rate

    @property
    def n_sources(self) -> int:
        return self.fit.n_sources

    @property
    def count_estimated(self) -> bool:
        return self.settings.n_sources is None

    @property
    def channels(self) -> tuple[int, ...]:
        """The microphones that the method listened to."""
        return self.fit.span.channels

    @property
    def own_mics(self) -> tuple[int, ...]:
        return self.fit.own_mics

    @property
    def start(self) -> int:
        """The first sample that was separated."""
        return self.fit.span.start

    @property
    def stop(self) -> int:
        return self.fit.span.stop

    @property
    def is_long(self) -> bool:
        """Whether it is separated in blocks, from a model fitted to an excerpt."""
        return self.fit.span.is_long

    def audio(self, mic: Mic = "own", start: int = 0, stop: int | None = None) -> Real:
        """(source, sample) at a microphone, or each source at its own. Silent outside the separated time range."""
        if _is_own(mic) or self.touches.changes_sound:
            return self.tracks(mic, start, stop)[:-1]
        return self.fit.sound(check_mic(mic, self.recording), *self.recording.sample_range(start, stop), self._moment)

    def residual(self, mic: Mic = "own", start: int = 0, stop: int | None = None) -> Real:
        """(sample,): that channel less the sources. For "own", the channel is the first that was used."""
        return self.tracks(self.channels[0] if _is_own(mic) else mic, start, stop)[-1]

    def tracks(self, mic: Mic = "own", start: int = 0, stop: int | None = None) -> Real:
        """(source + 1, sample): `audio`, then `residual`. Playback and export both come from here."""
        start, stop = self.recording.sample_range(start, stop)
        own = (*self.own_mics, self.channels[0])
        mics = np.array(own if _is_own(mic) else [check_mic(mic, self.recording)] * len(own))
        tracks = np.empty((len(mics), stop - start), np.float32)
        for each, part, samples in self._rendered(np.unique(mics).tolist(), start, stop):
            for track in np.flatnonzero(mics == each):
                tracks[track, part] = samples[track]
        return tracks

    def images(self, start: int, stop: int) -> Real:
        """(source + 1, channel, sample): `tracks` at every microphone."""
        images = np.empty((self.n_sources + 1, self.recording.n_channels, stop - start), np.float32)
        for mic, part, samples in self._rendered(range(self.recording.n_channels), start, stop):
            images[:, mic, part] = samples
        return images

    @property
    def posterior(self) -> Real:
        """(bin, class, frame) at `hertz` and `times_s`: the sources, then the noise class if the method has one."""
        if not self.is_long:
            return self.look().posterior
        parts = [look.posterior[..., frames] for look, frames in self._frames_by_block()]
        n_classes = max(part.shape[1] for part in parts)
        return np.concatenate([np.pad(part, ((0, 0), (0, n_classes - part.shape[1]), (0, 0))) for part in parts], 2)

    @property
    def times_s(self) -> Real:
        framing, span = self.fit.framing(self._moment), self.fit.span
        return np.concatenate(
            [
                block.first / self.sample_rate + framing.hop_s * np.arange(frames.start, frames.stop)
                for block in span.blocks
                for frames in [span.own_frames(block, framing)]
            ]
        )

    @property
    def hertz(self) -> Real:
        """The frequencies that the method fitted: up to 8 kHz."""
        framing = self.fit.framing(self._moment)
        return framing.hertz[speech_bins(framing)]

    @property
    def rtfs(self) -> Complex:
        """(bin, mic, source) for the microphones `channels`, relative to the first of them.

        At an earlier iteration of a long recording, they are those of its first block.
        """
        return self.fit.rtfs if self.fit.rtfs is not None and self._moment == self.fit.final else self.look().rtfs

    def azimuths_deg(self, mics_m: Positions) -> Real:
        """Each source's direction, counter-clockwise from +x, given every channel's position (mic, 3) or None.

        It comes from the microphones that have a position and share a clock, and is refused if no two do.
        """
        from bssgui.dsp.directions import azimuths_deg

        geometry = as_geometry(mics_m, self.recording.n_channels)
        if why := why_no_direction(self.recording, self.channels, geometry):
            raise InputError(f"There are no directions, as {why}.")
        array = array_channels(self.recording, self.channels, geometry)
        rtfs = self.rtfs[:, [self.channels.index(channel) for channel in array]]
        return azimuths_deg(rtfs, self.hertz, geometry.positions_m(array))

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.fit.steps

    @property
    def step(self) -> int:
        return self._moment.step

    @property
    def aligned(self) -> bool:
        return self._moment.aligned

    def at(self, index: int, aligned: bool = True) -> Result:
        """The result at `steps[index]`, or the nearest step whose model was kept, in the final order of sources."""
        if not is_whole(index):
            raise refusal(index, "An iteration is chosen by its index in `steps`")
        if not -len(self.steps) <= index < len(self.steps):
            raise InputError(f"There is no such iteration: the run has {len(self.steps)}.")
        nearest = min(kept_steps(self.steps), key=lambda kept: abs(kept - index % len(self.steps)))
        return replace(self, chosen=Moment(nearest, aligned))

    def touched(self, touches: Touches) -> Result:
        require_kind(touches, Touches, "Give names, strength and edits in a Touches")
        Touches(edits=touches.edits).check(self.n_sources)
        return replace(self, touches=touches)

    def look(self, time_s: float | None = None) -> Look:
        """The block that holds a time, or the first. A short recording is one block."""
        block = self.fit.span.block_at(round((time_s or 0) * self.sample_rate))
        return self.fit.look(block, self._moment)

    def sketch(self) -> Sketch:
        """A small posterior of the whole span. A long recording has one for the last step alone."""
        return self.fit.sketch(self._moment)

    def levels(self, *, wait: bool = True) -> Real:
        """Power (source, column) of the untouched final sound at own microphones, every `LEVEL_STEP_S` from time 0.

        Without `wait`, blocks that are not yet prepared are zero.
        """
        for block in self.fit.span.blocks if wait else ():
            self.fit.prepare(block)
        return self.fit.levels

    def release(self) -> None:
        """Free the cached spectra and sound of a result that is put aside. It stays usable."""
        self.fit.release()

    def to_arrays(self) -> Iterator[tuple[str, np.ndarray]]:
        """The fit as named arrays, one at a time. Touches are not included."""
        return stored_fit.to_arrays(self.fit)

    @classmethod
    def from_arrays(cls, checkup: Checkup, arrays: Mapping[str, np.ndarray]) -> Result:
        """The result that `to_arrays` stored. Damaged data raises KeyError, TypeError or ValueError."""
        return cls(stored_fit.from_arrays(checkup.recording, arrays))

    @property
    def _moment(self) -> Moment:
        return self.chosen or self.fit.final

    def _rendered(self, mics: Sequence[int], start: int, stop: int) -> Iterator[tuple[int, slice, Real]]:
        """A microphone, a part of the range, and the tracks there. No sound is read or analysed twice."""
        margin = self.touches.margin(self.sample_rate)
        for _, first, last in self.fit.span.pieces(start, stop):
            for mic, heard in zip(mics, self.recording.channels(mics, first - margin, last + margin), strict=True):
                sources = self.fit.sound(mic, first - margin, last + margin, self._moment)
                tracks = np.vstack([sources, heard - sources.sum(axis=0)])
                tracks = self.touches.apply(tracks, first - margin, self.sample_rate)
                yield mic, slice(first - start, last - start), tracks[:, margin : margin + last - first]

    def _frames_by_block(self) -> Iterator[tuple[Look, slice]]:
        for block in self.fit.span.blocks:
            look = self.fit.look(block, self._moment)
            yield look, self.fit.span.own_frames(block, look.framing)


def require_result(given: object) -> None:
    require_kind(given, Result, "Give the result of bssgui.separate, or a project's `result`")


def _is_own(mic: object) -> bool:
    return isinstance(mic, str) and mic == "own"
