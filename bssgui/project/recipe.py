"""From a checked recording to files: what `bssgui separate`, `bssgui batch` and the window's queue all do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bssgui.audio.recording import Recording
from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import Checkup, check
from bssgui.engine.exporting.export import Export, Report
from bssgui.engine.geometry_file import read_geometry
from bssgui.engine.result import Result
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Touches
from bssgui.engine.validation import HOW_TO_OVERRULE, as_chosen, check_heard_at, check_settings
from bssgui.errors import InputError
from bssgui.methods.catalogue import MAX_SOURCES
from bssgui.project.fingerprint import Fingerprint


@dataclass(frozen=True)
class Recipe:
    settings: Settings = field(default_factory=Settings)
    touches: Touches = field(default_factory=Touches)
    iteration: int | None = None
    """The one whose sound is wanted, counted from 1; None for the last."""
    offsets_s: Mapping[int | str, float] = field(default_factory=dict)
    """By a file's number or name."""
    geometry_file: Path | None = None
    how_to_overrule: str = HOW_TO_OVERRULE
    """What a refusal tells the user to do, in the terms of the window or of the command line."""

    def check(self) -> None:
        """Refuse what would be wrong for any recording."""
        check_settings(self.settings)
        self.touches.check(self.settings.n_sources or MAX_SOURCES)

    def checked(self, recording: Recording, progress: Callable[[float], None]) -> Checkup:
        """The check-up as it holds for this recipe's run. A refusal that stands is raised."""
        geometry = read_geometry(self.geometry_file, recording.n_channels) if self.geometry_file else None
        checkup = check(recording, progress, self.offsets_s).with_positions(geometry)
        return as_chosen(checkup, self.settings, self.how_to_overrule)

    def checking_to_json(self) -> list[Any]:
        """What `checked` depends on besides the settings, by which a batch tells a change; nothing by default."""
        positions = self.geometry_file and Fingerprint.of(self.geometry_file).completed(self.geometry_file).sha256
        return [{"offsets_s": dict(self.offsets_s), "positions": positions}] if self.offsets_s or positions else []

    def separate(
        self, checkup: Checkup, export: Export, report: Report, references: Real | None = None
    ) -> tuple[Result, Report]:
        """Separate, having first made sure that `export` will be able to write the result.

        With the result comes the report for writing it, which carries on from where this one ended.
        """
        check_heard_at(export.options.mic, checkup, self.how_to_overrule)
        run = Run(checkup, self.settings, references)
        if self.iteration is not None and not 1 <= self.iteration <= run.most_steps:
            raise InputError(f"There is no iteration {self.iteration}: these settings give 1 to {run.most_steps}.")
        start_s, stop_s = run.settings.span_s or (0.0, checkup.recording.duration_s)
        separated_s = stop_s - start_s
        n_sources = run.settings.n_sources or self.touches.fewest_sources
        export.check(self.touches, n_sources, separated_s)
        for progress in run:
            if progress.result and progress.result.n_sources != n_sources:
                n_sources = progress.result.n_sources
                export.check(self.touches, n_sources, separated_s)
            report(progress.stage if progress.fraction < 1 else "Writing", run.share * progress.fraction)

        def report_rest(stage: str, fraction: float) -> None:
            report(stage, run.share + (1 - run.share) * fraction)

        return run.result.touched(self.touches), report_rest
