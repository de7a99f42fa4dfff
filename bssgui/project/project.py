"""Everything that the user has done with one recording, and its undo history."""

import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bssgui.audio.recording import ArrayRecording, Recording
from bssgui.dsp.arrays import Real
from bssgui.engine.result import Result
from bssgui.engine.touches import Edit, Touches
from bssgui.methods.base import Mark
from bssgui.methods.catalogue import method_named
from bssgui.project.fingerprint import Fingerprint
from bssgui.project.matching import inherited_names, same_talkers
from bssgui.wording import counted

if TYPE_CHECKING:
    from bssgui.engine.checking.checkup import Checkup
    from bssgui.engine.geometry import Geometry
    from bssgui.rooms.scene import Scene


UNNAMED_TALKER = "Talker {}"
"""What a talker is called who was marked without a name. Any name that the user has given comes before it."""


@dataclass(eq=False)
class KeptRun:
    """A finished separation in the project's list."""

    title: str
    result: Result
    """With the user's touches."""


@dataclass(frozen=True, eq=False)
class Estimates:
    """Another tool's tracks, to be heard and scored beside the runs."""

    title: str
    samples: Real
    """(source, channel, sample) at the recording's rate, with one channel or all."""
    names: tuple[str, ...]
    lags: tuple[int, ...]
    """How many samples each lies behind the recording."""
    notes: tuple[str, ...] = ()
    """Sentences on what was done to them in reading."""

    def read(self, source: int, start: int, stop: int) -> Real:
        """(channel, sample) on the recording's time axis."""
        return ArrayRecording(self.samples[source], 1).read(start + self.lags[source], stop + self.lags[source])


@dataclass(frozen=True)
class _Step:
    label: str
    do: Callable[[], None]
    undo: Callable[[], None]
    gesture: object = None


@dataclass(eq=False)
class Project:
    """Change it through its methods, which keep the history and tell the listeners. Only `view` is set directly."""

    by_sound: Checkup
    """The check-up of the sound alone, whatever the positions."""
    geometry: Geometry | None = None
    """Where the microphones are, if the user has said."""
    references: Real | None = None
    """The true images (source, channel, sample), if known."""
    reference_names: tuple[str, ...] = ()
    reference_notes: tuple[str, ...] = ()
    """Sentences on what was done to bring the references into step."""
    scene: Scene | None = None
    """The simulated room that the recording was rendered from, if it was."""
    marks: tuple[Mark, ...] = ()
    mark_names: tuple[str, ...] = ()
    """By source: the names of the talkers that `marks` point at."""
    runs: list[KeptRun] = field(default_factory=list)
    current: KeptRun | None = None
    estimates: tuple[Estimates, ...] = ()
    view: dict[str, Any] = field(default_factory=dict)
    """How the window shows it, as JSON values. It is saved, but changing it does not count as unsaved work."""
    path: Path | None = None
    """Its file, once it has one."""
    fingerprints: list[Fingerprint] = field(default_factory=list)
    """Of the recording's files as they were when it was opened."""
    listeners: list[Callable[[], None]] = field(default_factory=list)
    """Called after every change, undo and redo."""
    revision: int = 0
    saved_revision: int = 0
    _in_use: KeptRun | None = None
    _done: list[_Step] = field(default_factory=list)
    _undone: list[_Step] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.fingerprints = self.fingerprints or [Fingerprint.of(path) for path in self.recording.paths]

    @property
    def checkup(self) -> Checkup:
        """With the channels that have no position left out."""
        return self.by_sound.with_positions(self.geometry)

    @property
    def recording(self) -> Recording:
        return self.by_sound.recording

    @property
    def result(self) -> Result | None:
        """That of the current run."""
        return self.current.result if self.current else None

    @property
    def modified(self) -> bool:
        return self.revision != self.saved_revision

    @property
    def holds_unsaved_work(self) -> bool:
        """A simulated room that the user has only separated holds none: it is made again in a moment."""
        casual = self.scene and self.path is None and not self._done and not self.saved_revision
        return self.modified and not casual

    def mark_saved(self, path: Path, revision: int) -> None:
        self.path, self.saved_revision = path, revision
        self._tell()

    def snapshot(self) -> Project:
        """A cheap copy that later changes leave alone, for another thread to save."""
        runs = {run: replace(run) for run in self.runs}
        current = self.current and runs[self.current]
        return replace(self, runs=list(runs.values()), current=current, view=deepcopy(self.view), listeners=[])

    def change(self, label: str, **values: Any) -> None:
        """Set fields such as `geometry`, `references` or `marks`, as one undo step."""
        before = {name: getattr(self, name) for name in values}
        self._perform(_Step(label, lambda: vars(self).update(values), lambda: vars(self).update(before)))

    def add_run(self, result: Result, title: str = "") -> KeptRun:
        """Keep a finished run and make it current. It is no undo step: one key too many must not cost a long run."""
        if not result.touches.names:
            result = result.touched(replace(result.touches, names=self._names_for(result)))
        titles = {run.title for run in self.runs}
        base = title = title or f"{method_named(result.settings.method).title}, {counted(result.n_sources, 'source')}"
        repeat = 1
        while title in titles:
            repeat += 1
            title = f"{base} ({repeat})"
        self.current = KeptRun(title, result)
        self.runs.append(self.current)
        self._changed()
        return self.current

    def select(self, run: KeptRun | None) -> None:
        self.current = run
        self._tell()

    def remove_run(self, run: KeptRun) -> None:
        place = self.runs.index(run)

        def remove() -> None:
            self.runs.remove(run)
            if self.current is run:
                self.current = self.runs[-1] if self.runs else None

        def restore() -> None:
            self.runs.insert(place, run)
            self.current = run

        self._perform(_Step("Remove run", remove, restore))

    def retitle_run(self, run: KeptRun, title: str) -> None:
        before = run.title
        self._perform(_Step("Rename run", lambda: setattr(run, "title", title), lambda: setattr(run, "title", before)))

    def touch(self, label: str, touches: Touches, gesture: object = None) -> None:
        """Give the current run new touches. Calls in a row with an equal `gesture` make one undo step."""
        self._touch_runs(label, {self._current_run(): touches}, gesture)

    def edit(self, label: str, edit: Edit) -> None:
        self.touch(label, self._current_run().result.touches.edited(edit))

    def rename(self, source: int, name: str) -> None:
        """Also on the talker's marks, and in the other runs unless they have been given another name there."""
        current = self._current_run()
        touches = {current: current.result.touches.named(source, name)}
        old, new = current.result.touches.given_name(source), touches[current].given_name(source)
        for run in self.runs:
            partner = None if run is current else same_talkers(current.result, run.result).get(source)
            theirs = run.result.touches
            if partner is not None and theirs.given_name(partner) in (old, "") and not (new and new in theirs.names):
                touches[run] = theirs.named(partner, name)
        marked = self._marked_talkers(current.result).get(source)
        mark_names = tuple(
            new if new and new not in self.mark_names and (talker == marked or old == each) else each
            for talker, each in enumerate(self.mark_names)
        )
        self._touch_runs("Rename", touches, mark_names=mark_names)

    def set_strength(self, strength: float) -> None:
        self.touch("Strength", replace(self._current_run().result.touches, strength=strength), gesture="strength")

    @property
    def undo_label(self) -> str | None:
        """What `undo` would take back, if anything."""
        return self._done[-1].label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].label if self._undone else None

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._done.pop())
            self._undone[-1].undo()
            self._changed()

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
            self._done[-1].do()
            self._changed()

    def _names_for(self, result: Result) -> tuple[str, ...]:
        """A name typed for a mark comes first, then those of the same talkers in earlier runs."""
        talkers = self._marked_talkers(result)
        marked = [self.mark_names[talkers[source]] if source in talkers else "" for source in range(result.n_sources)]
        typed = ["" if re.fullmatch(UNNAMED_TALKER.format(r"\d+"), name) else name for name in marked]
        named = [run.result for run in (*self.runs, self.current) if run and any(run.result.touches.names)]
        inherited = inherited_names(result, named[::-1], typed) or typed
        names = [name or ("" if mark in inherited else mark) for name, mark in zip(inherited, marked, strict=True)]
        return tuple(names) if any(names) else ()

    def _marked_talkers(self, result: Result) -> dict[int, int]:
        """The place in `mark_names` of each source that a mark steered. Removing marks renumbers the others."""
        return {
            steering.source: mark.source
            for steering in result.settings.marks
            for mark in sorted(self.marks, key=lambda mark: mark.source == steering.source)
            if (mark.start_s, mark.stop_s) == (steering.start_s, steering.stop_s) and mark.source < len(self.mark_names)
        }

    def _current_run(self) -> KeptRun:
        assert self.current is not None, "there is no run to touch"
        return self.current

    def _touch_runs(self, label: str, after: dict[KeptRun, Touches], gesture: object = None, **values: Any) -> None:
        """`values` are fields of the project that change in the same step."""
        current, before = self._current_run(), {run: run.result.touches for run in after}
        values_before = {name: getattr(self, name) for name in values}

        def put(touches: dict[KeptRun, Touches], fields: dict[str, Any]) -> None:
            vars(self).update(fields)
            for run, each in touches.items():
                run.result = run.result.touched(each)
            self.current = current  # so that what is undone is in sight

        if after[current] != before[current]:
            do, undo = partial(put, after, values), partial(put, before, values_before)
            self._perform(_Step(label, do, undo, gesture and (current, gesture)))

    def _perform(self, step: _Step) -> None:
        step.do()
        if step.gesture and self._done and self._done[-1].gesture == step.gesture:
            step = replace(step, undo=self._done.pop().undo)
        self._done.append(step)
        self._undone.clear()
        self._changed()

    def _changed(self) -> None:
        self.revision += 1
        self._tell()

    def _tell(self) -> None:
        if self._in_use and self._in_use is not self.current:
            self._in_use.result.release()  # or memory would grow with every run
        self._in_use = self.current
        for listener in self.listeners:
            listener()
