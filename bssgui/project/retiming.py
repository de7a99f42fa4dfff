"""The same files with other offsets, as a new project."""

from collections.abc import Callable
from dataclasses import replace

from bssgui.audio.recording import ArrayRecording
from bssgui.engine.checking.checkup import check
from bssgui.engine.checking.offsets import Offsets
from bssgui.engine.evaluation.references import load_references
from bssgui.project.project import Project


def retimed(project: Project, offsets_s: Offsets, progress: Callable[[float], None] | None = None) -> Project:
    """With all of the user's work but the runs, which fit the files only as they lay. `project` stays as it is."""
    checkup, before = check(project.recording, progress, offsets_s), project.checkup
    measured_s = zip(checkup.measured_s, before.measured_s, strict=True)
    checkup = replace(checkup, known_starts_s=tuple(old if new is None else new for new, old in measured_s))
    checkup.recording.name = project.recording.name
    new = Project(
        checkup,
        project.geometry,
        scene=project.scene,
        marks=tuple(mark for mark in project.marks if mark.start_s < checkup.recording.duration_s),
        mark_names=project.mark_names,
        estimates=project.estimates,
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
