"""Playback of sound that is rendered as it plays."""

from dataclasses import replace

import numpy as np

from bssgui.audio import devices
from bssgui.audio.performance import Performance
from bssgui.audio.programme import Feed, Programme


class Player:
    """The transport. Use it from one thread; positions are samples of what is loaded."""

    def __init__(self) -> None:
        self.device: str | None = None
        self._programme = Programme(lambda start, stop: np.zeros(stop - start), 48_000, 0, 0, 0, False)
        self._performance: Performance | None = None
        self._parked: int | None = 0  # the position, unless the performance has it

    @property
    def playing(self) -> bool:
        return self._performance is not None and self._performance.playing

    @property
    def position(self) -> int:
        """The sample that is being heard."""
        if self._parked is None and self._performance:
            return self._performance.position
        return self._parked or 0

    def load(self, feed: Feed, sample_rate: int, n_samples: int) -> None:
        """Stop, and go to the start of another sound. `feed` is called on a thread of the player's."""
        self.pause()
        self._programme = Programme(feed, sample_rate, n_samples, 0, n_samples, False)
        self._parked = 0
        if self._performance:
            self._performance.programme = self._programme  # or it would keep the last sound's source in memory

    def refresh(self, feed: Feed | None = None) -> None:
        """Fade over to what the feed, or a new one, gives now, without losing the position."""
        self._change(replace(self._programme, feed=feed or self._programme.feed))

    def set_span(self, span: tuple[int, int] | None, loop: bool = False) -> None:
        """Play only those samples, or all, once or round and round."""
        n_samples = self._programme.n_samples
        start, stop = (max(0, span[0]), min(span[1], n_samples)) if span else (0, n_samples)
        if start >= stop:
            start, stop = 0, n_samples
        outside = self.playing and not start <= self.position < stop
        self._change(replace(self._programme, start=start, stop=stop, loop=loop), start if outside else None)

    def seek(self, sample: int) -> None:
        sample = min(max(0, int(sample)), self._programme.n_samples)
        self._change(self._programme, sample)
        if not self.playing:
            self._parked = sample

    def play(self) -> None:
        """Play on from the position, or from the start of the span if the position is outside it."""
        programme, position = self._programme, self.position
        if self.playing or not programme.n_samples:
            return
        if self._performance:
            self._performance.close()
        if not programme.start <= position < programme.stop:
            position = programme.start
        self._performance = Performance(programme, position, self.device)
        self._parked = None

    def pause(self) -> None:
        if self._performance:
            self._performance.pause()
            self._parked = self.position

    def set_device(self, name: str | None) -> None:
        """Choose one of `devices.names("output")`. The system's default stands in for None, or for one that is gone."""
        self.device = name
        if self.playing:
            self.pause()
            self.play()

    def rescan(self) -> None:
        """Look for devices again, and play on."""
        was_playing = self.playing
        self.pause()
        if self._performance:
            self._performance.close()
        devices.rescan()
        if was_playing:
            self.play()

    def take_problem(self) -> str | None:
        """Why playing stopped by itself, told once."""
        if self._performance is None or self._performance.problem is None:
            return None
        problem, self._performance.problem = self._performance.problem, None
        return problem

    def close(self) -> None:
        self.pause()
        if self._performance:
            self._performance.close(wait=True)
            self._performance = None

    def _change(self, programme: Programme, position: int | None = None) -> None:
        self._programme = programme
        if self._performance and self._performance.playing:
            self._performance.change(programme, position)
