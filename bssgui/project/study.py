"""Several methods scored over many scenes, as the Scores panel scores them on one."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from bssgui.audio.multitrack import files_of
from bssgui.audio.reading import in_natural_order, looks_like_audio, open_recording
from bssgui.engine.checking.checkup import check
from bssgui.engine.evaluation.scores import Scores
from bssgui.engine.exporting.export import Report
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.errors import BssguiError, InputError
from bssgui.methods.catalogue import method_named
from bssgui.project.comparison import UNPROCESSED, read_estimates, read_references, scorer_for, scores_of
from bssgui.project.project import Project


@dataclass(frozen=True)
class Study:
    """A scene is a folder. The patterns pick its sound files by name, in any letter case."""

    mixture: str
    references: str
    methods: Sequence[str]
    estimates: Sequence[str] = ()
    """A pattern for each other tool."""
    n_sources: int | None = None
    true_count: bool = False
    """Whether the methods are told how many references there are."""
    seed: int = 0
    mic: int | None = None

    @property
    def titles(self) -> list[str]:
        return [UNPROCESSED, *self.methods, *self.estimates]

    def scenes(self, folders: Sequence[Path]) -> list[Path]:
        """Those of `folders` and their subfolders that hold a mixture."""
        found: dict[Path, Path] = {}
        for top in folders:
            if not top.is_dir():
                raise InputError(f"{top} is not a folder.")
            for place, below, _ in os.walk(top, onerror=_refuse):
                below[:] = sorted(name for name in below if name[0] != ".")
                if _matching(Path(place), self.mixture):
                    found.setdefault(Path(place).resolve(), Path(place))
        if not found:
            raise InputError(f"No sound file in {', '.join(map(str, folders))} has a name like {self.mixture}.")
        return list(found.values())

    def score(self, scene: Path, report: Report) -> Iterator[tuple[str, Scores | BssguiError]]:
        """Each of `titles`, with its scores or why it has none. What is wrong with the scene itself is raised."""
        report("Reading", 0.0)
        project = self._opened(scene)
        scorer, rate = scorer_for(project), project.recording.sample_rate
        n_sources = len(project.reference_names) if self.true_count else self.n_sources
        yield UNPROCESSED, scores_of(project.checkup, scorer, rate, self.mic)
        for title in self.titles[1:]:
            try:
                if title in self.methods:
                    oracle = method_named(title).needs_references
                    settings = Settings(title, n_sources, seed=self.seed)
                    run = Run(project.checkup, settings, project.references if oracle else None)
                    for progress in run:
                        report(title, progress.fraction)
                    yield title, scores_of(run.result, scorer, rate, self.mic)
                else:
                    estimates = read_estimates(_required(scene, title), project.recording)
                    yield title, scores_of(estimates, scorer, rate, self.mic)
            except BssguiError as error:
                yield title, error

    def _opened(self, scene: Path) -> Project:
        mixture, references = _required(scene, self.mixture), _required(scene, self.references)
        others = {*references, *(path for pattern in self.estimates for path in _matching(scene, pattern))}
        if both := sorted(others.intersection(mixture)):
            raise InputError(f"{both[0].name} fits the mixture's pattern and another; make one of them narrower.")
        recording = open_recording(mixture)
        if 1 < len(files_of(recording)) < recording.n_channels:
            raise InputError(f"{mixture[0].name} and {mixture[1].name} both fit, but a scene has one mixture.")
        checkup = check(recording)
        return Project(checkup, **read_references(references, checkup.recording))


def _matching(folder: Path, pattern: str) -> list[Path]:
    """The pattern may lead into a subfolder, and may leave out the suffix."""
    way, _, name = pattern.rpartition("/")
    return in_natural_order(
        path
        for path in (folder / way).glob("*")
        if looks_like_audio(path) and any(fnmatchcase(each.lower(), name.lower()) for each in (path.name, path.stem))
    )


def _required(scene: Path, pattern: str) -> list[Path]:
    if not (paths := _matching(scene, pattern)):
        raise InputError(f"No sound file has a name like {pattern}.")
    return paths


def _refuse(error: OSError) -> None:
    raise InputError(f"The folder {error.filename} cannot be read.")
