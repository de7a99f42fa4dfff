"""The same files with other offsets, as a new project."""

from collections.abc import Callable
from dataclasses import replace

from bssgui.audio.multitrack import channel_ranges, files_of, side_by_side
from bssgui.audio.recording import ArrayRecording
from bssgui.engine.checking.checkup import Checkup, check
from bssgui.engine.checking.offsets import Offsets
from bssgui.engine.evaluation.references import load_references
from bssgui.errors import InputError
from bssgui.methods.base import Mark
from bssgui.project.project import Project


def main_file(checkup: Checkup) -> int:
    """The number of the file that sets the time axis as it is measured. Marks keep their place in its sound."""
    useful = set(checkup.channels)
    heard = [bool(useful.intersection(channels)) for channels in channel_ranges(files_of(checkup.recording))]
    return max(range(len(heard)), key=lambda number: (heard[number], checkup.measured_s[number] == 0))


def retimed(project: Project, offsets_s: Offsets, progress: Callable[[float], None] | None = None) -> Project:
    """With all of the user's work but the runs, which fit the files only as they lay. `project` stays as it is."""
    checkup, before = check(project.recording, progress, offsets_s), project.checkup
    measured_s = zip(checkup.measured_s, before.measured_s, strict=True)
    checkup = replace(checkup, known_starts_s=tuple(old if new is None else new for new, old in measured_s))
    checkup.recording.name = project.recording.name
    was, now = (side_by_side(each.recording).timings[main_file(before)] for each in (before, checkup))
    marks = [
        Mark(mark.source, max(0.0, now.common_s(was.own_s(mark.start_s))), now.common_s(was.own_s(mark.stop_s)))
        for mark in project.marks
    ]
    if not all(mark.start_s < min(mark.stop_s, checkup.recording.duration_s) for mark in marks):
        raise InputError("With these offsets a mark would lie outside the recording; remove it first.")
    later = round((now.start_s - was.start_s) * project.recording.sample_rate)
    new = Project(
        checkup,
        project.geometry,
        scene=project.scene,
        marks=tuple(marks),
        mark_names=project.mark_names,
        estimates=tuple(replace(each, lags=tuple(lag - later for lag in each.lags)) for each in project.estimates),
        fingerprints=list(project.fingerprints),
        revision=1,
    )
    if project.references is not None:
        names = project.reference_names or [f"Reference {n + 1}" for n in range(len(project.references))]
        rate = project.recording.sample_rate
        truths = [ArrayRecording(image, rate, name) for image, name in zip(project.references, names, strict=True)]
        new.references, notes = load_references(truths, checkup.recording)
        new.reference_names, new.reference_notes = project.reference_names, (*project.reference_notes, *notes)
    return new
