"""The one exporter, for the window, the command line and Python."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.arguments import as_path, require_kind
from bssgui.audio.multitrack import Outside, outside
from bssgui.audio.recording import Recording
from bssgui.audio.writing import SAMPLE_BYTES, audio_files, check_flac
from bssgui.dsp.arrays import Real
from bssgui.engine.exporting import array_files
from bssgui.engine.exporting.export_options import FORMATS, ExportOptions, file_name
from bssgui.engine.exporting.extra_files import write_leftover, write_outside
from bssgui.engine.exporting.staging import clear_abandoned, staged
from bssgui.engine.exporting.turn_files import turns_text
from bssgui.engine.result import Result, require_result
from bssgui.engine.touches import RESIDUAL, Touches
from bssgui.engine.turns import turns
from bssgui.engine.validation import check_mic
from bssgui.errors import InputError
from bssgui.files import check_folder, check_target, remove, require_space
from bssgui.methods.catalogue import MAX_SOURCES

Report = Callable[[str, float], None]
"""Is told the stage and how much of it is done, from 0 to 1. It may raise, to cancel."""

_CHUNK_SAMPLES = 1 << 22  # over all files and channels
_HEADROOM_DB = 0.1


@dataclass(frozen=True)
class Exported:
    paths: tuple[Path, ...]
    gain_db: float = 0.0
    """Below 0 where every track had to be turned down to fit a format of whole numbers."""
    notes: tuple[str, ...] = ()
    """Sentences that the user must be shown."""


@dataclass(frozen=True)
class Export:
    """Where and how the results for one recording are written."""

    recording: Recording
    folder: Path
    options: ExportOptions = field(default_factory=ExportOptions)
    stem: str = ""
    """What the files' names begin with; by default the recording's name."""
    protected: Sequence[Path] = ()
    """Inputs besides the recording, which are never replaced."""
    superseded: Sequence[Path] = ()
    """Earlier results, which go when the new ones come even without `overwrite`."""

    def track_paths(self, touches: Touches, n_sources: int) -> dict[int, Path]:
        """By source, and `RESIDUAL`. A source that was merged into another has no file."""
        names = self.options.track_names(self._stem, [touches.given_name(source) for source in range(n_sources)])
        return {track: self.folder / names[track] for track in (*touches.remaining(n_sources), RESIDUAL)}

    def paths(self, touches: Touches, n_sources: int) -> list[Path]:
        """Those that will be written or replaced. Whether there is a leftover is known only once the tracks are."""
        tracks = list(self.track_paths(touches, n_sources).values())
        earlier = [self._leftover_path] if os.path.lexists(self._leftover_path) else []
        return [*tracks, *self._other_paths.values(), *self._outside(tracks), *earlier]

    def n_bytes(self, touches: Touches, n_sources: int) -> int:
        """About how much room the tracks take."""
        form = FORMATS[self.options.format]
        n_samples = len(self.track_paths(touches, n_sources)) * self._n_channels * self.recording.n_samples
        return n_samples * SAMPLE_BYTES[form.subtype] * (2 if form.suffix == ".flac" else 3) // 3

    def check(self, touches: Touches, n_sources: int, separated_s: float) -> None:
        """Refuse now what would fail after long work. It needs no result, so it can come before separating."""
        touches.check(n_sources)
        if not isinstance(self.options.mic, str):
            check_mic(self.options.mic, self.recording)
        if self.options.format == "flac":
            check_flac(self.recording.sample_rate, self._n_channels)
        if self.options.arrays and separated_s > array_files.LONGEST_S:
            raise InputError(
                f"Arrays are written for up to {array_files.LONGEST_S / 60:g} minutes; separate a shorter time range."
            )
        check_folder(self.folder)
        clear_abandoned(self.folder)
        for path in self.paths(touches, n_sources):
            check_target(path, self.options.overwrite or path in self.superseded, self._inputs)
        require_space(self.folder, self.n_bytes(touches, n_sources), "the tracks")

    def write(
        self,
        result: Result,
        report: Report = lambda stage, fraction: None,
        alongside: Callable[[Sequence[Path]], Mapping[str, str]] = lambda drafts: {},
    ) -> Exported:
        """Write every file or none. `alongside` is shown the finished drafts, and gives more texts by file name."""
        touches, n_sources = result.touches, result.n_sources
        self.check(touches, n_sources, (result.stop - result.start) / result.sample_rate)
        planned, tracks = self.paths(touches, n_sources), self.track_paths(touches, n_sources)
        with staged(self.folder, [*self.superseded, *(planned if self.options.overwrite else ())]) as stage:
            drafts, gain_db = {track: stage / path.name for track, path in tracks.items()}, 0.0
            try:
                self._write_tracks(result, drafts, report, gain_db)
            except _ClippingError as clipping:
                gain_db = clipping.gain_db
                for draft in drafts.values():
                    remove(draft)
                self._write_tracks(result, drafts, report, gain_db)
            extras = self._write_extras(result, drafts, report, gain_db)
            paths = [*tracks.values(), *self._other_paths.values(), *(self.folder / name for name in extras)]
            spoken = turns(result) if self.options.turns else []
            for kind, path in self._other_paths.items():
                report(f"Writing {path.name}", 1.0)
                if kind in self.options.arrays:
                    array_files.write_arrays(kind, result, stage / path.name)
                else:
                    names = {source: touches.name(source) for source in touches.remaining(n_sources)}
                    _write_text(
                        stage / path.name, turns_text(kind, spoken, names, self._stem, self.recording.duration_s)
                    )
            for name, text in alongside([stage / path.name for path in paths]).items():
                _write_text(stage / name, text)
            report("Finishing", 1.0)
        gone = [f"{path.name} is removed, as the new tracks hold everything." for path in planned if path not in paths]
        return Exported(tuple(paths), gain_db, (*extras.values(), *gone, *self._notes(paths, gain_db)))

    @property
    def _stem(self) -> str:
        return self.stem or self.recording.name

    @property
    def _inputs(self) -> list[Path]:
        return [*self.recording.paths, *self.protected]

    @property
    def _n_channels(self) -> int:
        return self.recording.n_channels if self.options.mic == "all" else 1

    @property
    def _other_paths(self) -> dict[str, Path]:
        return {kind: self.folder / name for kind, name in self.options.other_names(self._stem).items()}

    @property
    def _leftover_path(self) -> Path:
        return self.folder / file_name(self._stem, "_leftover.wav")

    def _outside(self, tracks: Iterable[Path]) -> dict[Path, Outside]:
        parts = outside(self.recording)
        names = self.options.outside_names(self._stem, [part.file.name for part in parts], [t.name for t in tracks])
        return {self.folder / name: part for name, part in zip(names, parts, strict=True)}

    def _write_extras(
        self, result: Result, drafts: Mapping[int, Path], report: Report, gain_db: float
    ) -> dict[str, str]:
        """Write beside the drafts the sound that they cannot hold. Returns a sentence for each such file's name."""
        stage, mic = drafts[RESIDUAL].parent, self.options.mic

        tell = partial(report, "Checking that nothing is lost", 1.0)
        notes = {
            path.name: write_outside(part, stage / path.name, tell)
            for path, part in self._outside(drafts.values()).items()
        }
        if mic != "all":
            chosen, name = None if mic == "own" else mic, self._leftover_path.name
            if note := write_leftover(result, drafts, chosen, 10 ** (gain_db / 20), stage / name, tell):
                notes[name] = note
        return notes

    def _write_tracks(self, result: Result, paths: Mapping[int, Path], report: Report, gain_db: float) -> None:
        """Tracks that would clip are only measured from there on, to learn how far to turn them down."""
        subtype, recording, peak = FORMATS[self.options.format].subtype, self.recording, 0.0
        gain = np.float32(10 ** (gain_db / 20))
        with audio_files(
            list(paths.values()), recording.sample_rate, self._n_channels, recording.n_samples, subtype
        ) as write:
            for done, tracks in self._chunks(result):
                tracks = tracks[list(paths)] * gain
                if subtype != "FLOAT":
                    peak = max(peak, float(np.abs(tracks).max()))
                if peak <= 1:
                    write(tracks)
                report("Writing", done)
            if peak > 1:
                raise _ClippingError(peak)

    def _chunks(self, result: Result) -> Iterator[tuple[float, Real]]:
        """How much is done, and the next (track, channel, sample)."""
        n_samples, span = self.recording.n_samples, result.fit.span
        mic, step = self.options.mic, _CHUNK_SAMPLES // (self._n_channels * (result.n_sources + 1))
        for block, first, last in span.pieces(0, n_samples):
            if self.options.turns or span.is_long:
                result.fit.prepare(block)  # while its spectra are at hand: turns and a saved project need it
            for start in range(first, last, step):
                stop = min(start + step, last)
                tracks = result.images(start, stop) if mic == "all" else result.tracks(mic, start, stop)[:, None]
                yield stop / n_samples, tracks

    def _notes(self, paths: Sequence[Path], gain_db: float) -> Iterator[str]:
        if gain_db:
            yield (
                f"Every track was turned down by {-gain_db:.1f} dB, or it would have clipped as "
                f"{FORMATS[self.options.format].title}; floating-point WAV keeps the level."
            )
        numbered = [self.folder / name for name in self.options.track_names(self._stem, [""] * MAX_SOURCES)]
        if strays := [path.name for path in numbered if path not in paths and path.exists()]:
            yield f"Left as they were, and not part of this set: {', '.join(strays)}."


class _ClippingError(Exception):
    def __init__(self, peak: float) -> None:
        self.gain_db = -float(np.ceil(200 * np.log10(peak))) / 10 - _HEADROOM_DB


def export(result: Result, folder: str | os.PathLike[str], *, stem: str = "", **options: Any) -> tuple[Path, ...]:
    """Write a file for each source and one for the residual, as `bssgui separate` does, and return their paths.

    `options` are the fields of `ExportOptions`: mic, format, turns, arrays and overwrite.
    """
    require_result(result)
    require_kind(stem, str | None, "The stem of the files' names must be text")
    known = [item.name for item in fields(ExportOptions)]
    for name in options.keys() - known:
        raise InputError(f"export has no option {name}; its options are stem, {', '.join(known)}.")
    place = as_path(folder, "Give the path of a folder to export to")
    exported = Export(result.recording, place, ExportOptions(**options), stem).write(result)
    for note in exported.notes:
        warnings.warn(note, stacklevel=2)
    return exported.paths


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="replace", newline="\n")
