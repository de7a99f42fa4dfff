"""From a checked recording to files: what `bssgui separate`, `bssgui batch` and the window's queue all do."""

from dataclasses import dataclass, field

from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.exporting.export import Export, Report
from bssgui.engine.result import Result
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Touches
from bssgui.methods.catalogue import MAX_SOURCES


@dataclass(frozen=True)
class Recipe:
    settings: Settings = field(default_factory=Settings)
    touches: Touches = field(default_factory=Touches)

    def separate(
        self, checkup: Checkup, export: Export, report: Report, references: Real | None = None
    ) -> tuple[Result, Report]:
        """Separate, having first made sure that `export` will be able to write the result.

        With the result comes the report for writing it, which carries on from where this one ended.
        """
        run = Run(checkup, self.settings, references)
        start_s, stop_s = run.settings.span_s or (0.0, checkup.recording.duration_s)
        separated_s = stop_s - start_s
        self.touches.check(run.settings.n_sources or MAX_SOURCES)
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
