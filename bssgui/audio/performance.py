"""A programme on its way to a sound device.

A feeder thread renders ahead into a ring, from which the device's callback copies. When what is fed changes, the
feeder writes over what is queued, so the queue can be long, to ride out a slow feed, and yet a change is heard at once.
"""

import math
import threading
import time
from dataclasses import replace
from typing import Any

import numpy as np

from bssgui.audio import devices
from bssgui.audio.programme import FADE_S, Programme, ramp
from bssgui.dsp.arrays import Real
from bssgui.dsp.resampling import resample
from bssgui.errors import BssguiError, OutputError

_LATENCY_S = 0.06
_BLOCK_S = 0.25
_LONGEST_BLOCK_S = 4.0
_AHEAD_S = 3.0
_PATIENCE_S = 0.025  # how long the callback may wait for a late block, while the device's own buffer plays


class Performance:
    """One stretch of playing on one open stream. Frames count what the device has been given, gaps apart."""

    def __init__(self, programme: Programme, position: int, device: str | None) -> None:
        self.programme = programme
        self.problem: str | None = None
        self.playing = True
        self._state = threading.Condition()
        self._stream = devices.open_stream(
            "output", device, programme.sample_rate, 2, latency=_LATENCY_S, callback=self._copy
        )
        self._rate, self._n_channels = int(self._stream.samplerate), self._stream.channels
        self._latency = round(self._stream.latency * self._rate)
        self._step = programme.sample_rate / self._rate
        self._ramp = ramp(round(FADE_S * self._rate))[:, None]
        self._ring = np.zeros((round((_AHEAD_S + _LONGEST_BLOCK_S + 1) * self._rate), self._n_channels), np.float32)
        self._anchor = (0, position)  # a frame, and the sample that it plays
        self._played = 0  # frames before this have gone to the device
        self._fresh = 0  # frames before this are rendered from the present programme
        self._filled = 0  # frames before this can be played, and the last of them fade out
        self._silence = 0  # frames of silence that the device has had since the last sound
        self._changes = 0
        self._joined = False  # whether the next block simply continues the last
        self._called_at = time.monotonic()
        self._thread = devices.stream_thread("bssgui-playback", self._run)
        self._thread.start()

    @property
    def position(self) -> int:
        with self._state:
            waiting = max(0, self._latency - self._silence) if self.playing else 0
            return self._sample_at(max(self._played - waiting, self._anchor[0]))

    def change(self, programme: Programme, position: int | None = None) -> None:
        with self._state:
            if position is not None:
                self._fade_out()
                self._anchor = (self._filled, position)
            elif replace(programme, feed=self.programme.feed) != self.programme:
                frame = max(self._played, self._anchor[0])
                self._anchor = (frame, self._sample_at(frame))
            self.programme = programme
            self._fresh, self._joined = max(self._played, self._anchor[0]), False
            self._changes += 1
            self._state.notify_all()

    def pause(self) -> None:
        with self._state:
            if self.playing:
                self._fade_out()
                self.playing = False
                self._state.notify_all()

    def close(self, wait: bool = False) -> None:
        """Free the device now; with `wait`, also see the feeder out."""
        self.pause()
        with self._state:
            self._state.wait_for(lambda: self._drained, 2 * _LATENCY_S)
        devices.close_stream(self._stream)
        with self._state:
            self._silence = self._rate + self._latency
            self._state.notify_all()
        if wait:
            self._thread.join()

    def _sample_at(self, frame: int) -> int:
        return self.programme.wrapped(self._anchor[1] + round((frame - self._anchor[0]) * self._step))

    @property
    def _last_frame(self) -> float:
        if self.programme.loop:
            return math.inf
        return self._anchor[0] + math.ceil((self.programme.stop - self._anchor[1]) / self._step)

    @property
    def _drained(self) -> bool:
        """The last buffer is lost unless silence follows it."""
        return self._played >= self._filled and self._silence > self._latency

    def _fade_out(self) -> None:
        frames = np.arange(self._played, min(self._filled, self._played + len(self._ramp)))
        self._ring[frames % len(self._ring)] *= self._ramp[::-1][: len(frames)]
        self._filled = self._played + len(frames)

    def _copy(self, output: Real, status: Any) -> None:
        """The device's callback."""
        wanted = len(output)
        with self._state:
            self._called_at = time.monotonic()
            self._state.wait_for(
                lambda: (
                    not self.playing or self._filled >= min(self._played + wanted + len(self._ramp), self._last_frame)
                ),
                _PATIENCE_S,
            )
            count = min(wanted, self._filled - self._played)
            output[:count] = self._ring.take(np.arange(self._played, self._played + count), axis=0, mode="wrap")
            output[count:] = 0
            self._played += count
            self._silence = wanted - count + (0 if count else self._silence)
            if self._drained and self._played >= self._last_frame:
                self.playing = False
            self._state.notify_all()
            if self._drained and not self.playing:
                raise devices.portaudio().CallbackStop

    def _run(self) -> None:
        try:
            block_s = self._render(_BLOCK_S)
            with self._state:
                if not self.playing:
                    return
                self._called_at = time.monotonic()
            devices.start_stream(self._stream)
            while self._wait_for_room():
                block_s = self._render(block_s)
        except Exception as error:  # the feed is the caller's, and nobody else would hear of its failure
            if self.playing:
                self.problem = str(error) if isinstance(error, BssguiError) else f"Playback stopped: {error!r}."
        finally:
            self.close()

    def _wait_for_room(self) -> bool:
        with self._state:
            while self.playing:
                if time.monotonic() - self._called_at > devices.SILENT_FOR_S:
                    raise OutputError("The sound output has gone: plug it in again or choose another, then press Play.")
                if self._fresh < min(self._played + _AHEAD_S * self._rate, self._last_frame):
                    return True
                self._state.wait(0.1)
        return False

    def _render(self, block_s: float) -> float:
        """Put the next block in the ring. Returns the length for the next: one that a slow feed can keep up with."""
        with self._state:
            programme, (frame, sample), changes = self.programme, self._anchor, self._changes
            first = max(self._fresh, self._played)
            last = int(min(first + round(block_s * self._rate) + len(self._ramp), self._last_frame))
            if last <= first:
                self._fade_out()
                self._fresh = first
                return block_s
        began = time.monotonic()
        block = resample(programme.read, sample, self._step, first - frame, last - frame).T
        if self._n_channels == 1:
            block = block.mean(axis=1, keepdims=True)
        with self._state:
            # A block that a newer feed has overtaken is still newer than the queue: dragging a slider must be heard.
            if self.playing and self._anchor == (frame, sample):
                self._splice(np.clip(block, -1, 1), first)
                if changes != self._changes:
                    self._fresh, self._joined = max(self._played, frame), False
                self._state.notify_all()
        return min(max(_BLOCK_S, 3 * (time.monotonic() - began)), _LONGEST_BLOCK_S)

    def _splice(self, block: Real, first: int) -> None:
        """Write what has not been played yet of a block, fading from and back to what the ring holds, or silence.

        The next block starts where the fade back does, and wipes it out unless it comes too late.
        """
        fade, last = len(self._ramp), first + len(block)
        frames = np.arange(max(first, self._played), last)
        final = last >= self._last_frame
        if len(frames) < (1 if final else 2 * fade):
            self._joined = False
            return
        block, places = block[-len(frames) :], frames % len(self._ring)
        queued = np.where(frames[:, None] < (0 if final and self._joined else self._filled), self._ring[places], 0)
        if not self._joined or frames[0] > first:
            block[:fade] = queued[:fade] + (block[:fade] - queued[:fade]) * self._ramp[: len(block)]
        after = 0 if final else queued[-fade:]
        block[-fade:] = after + (block[-fade:] - after) * self._ramp[: len(block)][::-1]
        self._ring[places] = block
        self._fresh, self._filled = (last, last) if final else (last - fade, max(self._filled, last))
        self._joined = True
