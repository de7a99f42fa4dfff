"""What is heard: which tracks, at which microphone, and where the playhead is."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bssgui.audio.loudness import amplified
from bssgui.audio.multitrack import files_of
from bssgui.audio.playback import Player
from bssgui.audio.programme import Feed
from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.checking.findings import channel_names
from bssgui.engine.result import Mic, Result
from bssgui.engine.touches import RESIDUAL
from bssgui.errors import OutputError
from bssgui.gui.selection import Selection, Span, Watched
from bssgui.methods.catalogue import MAX_SOURCES

MIXTURE = -2
"""The recording's number among the tracks, beside `RESIDUAL` and the sources."""

_TICK_MS = 30


def mixture_mics(checkup: Checkup, result: Result | None, mic: Mic) -> tuple[int, ...]:
    """The microphones whose sum stands for the mixture. With one for each talker, any single one would miss most."""
    if mic != "own":
        return (mic,)
    if result:
        return tuple(sorted(set(result.own_mics)))
    # A few separate files are most likely a microphone for each talker, and one of them may start late.
    apart = len(files_of(checkup.recording)) > 1 and len(checkup.channels) <= MAX_SOURCES
    mics = [mic for mic in checkup.channels if mic not in checkup.overruled] or checkup.channels
    return tuple(mics[: None if apart else 1]) or (0,)


def mic_entries(checkup: Checkup) -> list[tuple[str, int]]:
    """Each microphone, as a list offers it."""
    return [
        (name.replace("Channel", "Mic", 1) + ", left out" * (mic not in checkup.channels), mic)
        for mic, name in enumerate(channel_names(checkup.recording))
    ]


@dataclass(frozen=True)
class _Audition:
    name: str
    feed: Feed
    span_s: Span | None


class Listener(QObject):
    changed = Signal()
    """Playing has begun or ended, or something else is heard."""
    moved = Signal()
    failed = Signal(str)
    mic_changed = Signal()
    loop_changed = Signal()
    gain_db_changed = Signal()

    mic = Watched[Mic]("own")
    loop = Watched(False)
    gain_db = Watched(0)

    def __init__(self, selection: Selection, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.player = Player()
        self.soloed: frozenset[int] = frozenset()
        self.muted: frozenset[int] = frozenset()
        self._selection = selection
        self._checkup: Checkup | None = None
        self._result: Result | None = None
        self._audition: _Audition | None = None
        self._fed: tuple[object, ...] = ()
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._tick)
        for signal in (self.mic_changed, self.loop_changed, self.gain_db_changed, selection.span_s_changed):
            signal.connect(self._refresh)

    @property
    def playing(self) -> bool:
        return self.player.playing

    @property
    def position_s(self) -> float:
        return self.player.position / self._rate

    @property
    def heard(self) -> frozenset[int]:
        """The tracks that sound. With none soloed or muted, that is the mixture; during an audition, none."""
        if self._audition:
            return frozenset()
        tracks = {*range(self._result.n_sources), RESIDUAL} if self._result else set()
        if self.soloed & tracks:
            return (self.soloed & tracks) - self.muted
        if self.muted & tracks and MIXTURE not in self.soloed:
            return frozenset(tracks - self.muted)
        return frozenset({MIXTURE})

    @property
    def audition_name(self) -> str:
        return self._audition.name if self._audition else ""

    def set_checkup(self, checkup: Checkup | None) -> None:
        self._checkup, self._result, self._audition, self._fed = checkup, None, None, ()
        self.soloed = self.muted = frozenset()
        self.player.load(
            lambda start, stop: np.zeros(stop - start), self._rate, checkup.recording.n_samples if checkup else 0
        )
        self.mic = "own"
        self._refresh()
        self.moved.emit()

    def follow_channels(self, checkup: Checkup) -> None:
        """Take the check-up of the same recording with other channels in use, and play on."""
        if checkup is not self._checkup:
            self._checkup = checkup
            self._refresh()

    def set_result(self, result: Result | None) -> None:
        self._result = result
        self._refresh()

    def listen(self, track: int) -> None:
        """Hear a source, `RESIDUAL` or `MIXTURE` alone, from where the playhead is."""
        self._choose(frozenset({track}), self.muted - {track})

    def toggle_solo(self, track: int) -> None:
        self._choose((self.soloed - {MIXTURE}) ^ {track}, self.muted - {track})

    def toggle_mute(self, track: int) -> None:
        self._choose(self.soloed - {MIXTURE, track}, self.muted ^ {track})

    def audition(self, name: str, feed: Feed, span_s: Span | None = None) -> None:
        """Play any sound that lies on the recording's time axis, until it is paused or a track is chosen."""
        self._audition = _Audition(name, feed, span_s)
        self._refresh()
        self.play()

    def end_audition(self) -> None:
        """Go back to the tracks that were heard before it, and play on."""
        self._choose(self.soloed, self.muted)

    def play(self, asked: bool = True) -> None:
        """Sound that was not `asked` for is no reason to complain of a missing device."""
        try:
            self.player.play()
        except OutputError as error:
            if asked:
                self.failed.emit(str(error))
        self._timer.start()
        self.changed.emit()

    def pause(self) -> None:
        self.player.pause()
        self._tick()

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self.play()

    def seek(self, time_s: float) -> None:
        self.player.seek(round(time_s * self._rate))
        self.moved.emit()

    def close(self) -> None:
        self._timer.stop()
        self.player.close()

    @property
    def _rate(self) -> int:
        return self._checkup.recording.sample_rate if self._checkup else 48_000

    def _choose(self, soloed: frozenset[int], muted: frozenset[int]) -> None:
        self.soloed, self.muted, self._audition = soloed, muted, None
        self._refresh()

    def _tick(self) -> None:
        self.moved.emit()
        if not self.playing:
            self._timer.stop()
            self._audition = None
            self._refresh()
            if problem := self.player.take_problem():
                self.failed.emit(problem)

    def _refresh(self) -> None:
        if self._checkup:
            self._feed(self._checkup)
            span_s = (self._audition and self._audition.span_s) or self._selection.span_s
            span = (round(span_s[0] * self._rate), round(span_s[1] * self._rate)) if span_s else None
            self.player.set_span(span, self.loop)
        self.changed.emit()

    def _feed(self, checkup: Checkup) -> None:
        result, mic, heard = self._result, self.mic, self.heard
        mics = mixture_mics(checkup, result, mic)

        def mixture(start: int, stop: int) -> Real:
            return checkup.recording.read(start, stop)[list(mics)].sum(axis=0)

        def tracks(start: int, stop: int) -> Real:
            assert result is not None
            return result.tracks(mic, start, stop)[sorted(heard)].sum(axis=0)

        fed = (self._audition, mics) if heard == {MIXTURE} or self._audition else (result, mic, heard)
        if (fed, self.gain_db) != self._fed:
            self._fed = fed, self.gain_db
            feed = self._audition.feed if self._audition else mixture if MIXTURE in heard else tracks
            self.player.refresh(amplified(feed, self.gain_db, self._rate, checkup.recording.n_samples))
