"""Offers to carry an earlier run's repairs and strength over to a new one, and says what stayed behind."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject

from bssgui.engine.touches import Edit
from bssgui.errors import BssguiError
from bssgui.gui.numerals import clock
from bssgui.gui.waiting import Cancelled, wait_for
from bssgui.gui.window import MainWindow
from bssgui.project.carrying import Carried, carry_over, missing_edits, missing_strength
from bssgui.project.project import KeptRun
from bssgui.wording import counted

_TIMES_TOLD = 4


class Carrier(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._workspace = window, window.workspace
        self._offered = ""
        self._offered_to: KeptRun | None = None
        window.commands.add(
            "carry", "repair", "Carry repairs over", "Give this run the repairs and the strength of an earlier one",
            self._carry_latest, needs=lambda: not self._workspace.runner.running and self._repaired(),
        )  # fmt: skip
        self._workspace.run_kept.connect(self._offer)
        self._workspace.project_changed.connect(self._withdraw_if_elsewhere)

    def _repaired(self, preferred: KeptRun | None = None) -> KeptRun | None:
        """`preferred`, or else the latest run, if it has repairs or a strength that the current one lacks."""
        project = self._workspace.project
        if project is None or project.current is None:
            return None
        others = [run for run in (preferred, *reversed(project.runs)) if run and run is not project.current]
        return next((run for run in others if _lacking(run, project.current)), None)

    def _offer(self, run: KeptRun, shown_before: KeptRun | None) -> None:
        if earlier := self._repaired(shown_before):
            self._offered, self._offered_to = f"This run lacks {_lacking(earlier, run)} of “{earlier.title}”.", run
            self._workspace.notify(self._offered, "warning", "Carry over", partial(self._carry, earlier, run))

    def _withdraw_if_elsewhere(self) -> None:
        if self._workspace.project is None or self._workspace.project.current is not self._offered_to:
            self._withdraw()

    def _withdraw(self) -> None:
        self._workspace.withdrawn.emit(self._offered)
        self._offered, self._offered_to = "", None

    def _carry_latest(self) -> None:
        project, earlier = self._workspace.project, self._repaired()
        if project and project.current and earlier:
            self._carry(earlier, project.current)

    def _carry(self, earlier: KeptRun, run: KeptRun) -> None:
        workspace, project, title = self._workspace, self._workspace.project, "Carrying the repairs over"
        if project is None or run is not project.current or not _lacking(earlier, run):
            return
        old, new = earlier.result, run.result
        try:
            with suppress(Cancelled):
                carried = wait_for(self._window, title, lambda report: carry_over(old, new, partial(report, title)))
                if project is workspace.project and project.current is run:
                    self._withdraw()
                    project.touch("Carry over", carried.touches)
                    self._tell(carried, len(carried.touches.edits) - len(new.touches.edits), missing_strength(old, new))
        except BssguiError as error:
            workspace.notify(str(error), "error")
        old.release()

    def _tell(self, carried: Carried, n_edits: int, strength: float) -> None:
        sentences = [f"Carried over {_in_words(n_edits, strength) or 'nothing'}."]
        for edits, reason in (
            (carried.unmatched, "this run has no such voice"),
            (carried.needless, "this run has it right already"),
            (carried.outside, "this run did not separate that stretch"),
        ):
            if edits:
                sentences.append(f"Left out {counted(len(edits), 'repair')} ({_places(edits)}): {reason}.")
        self._workspace.notify(" ".join(sentences), "warning" if carried.unmatched else "notice")


def _lacking(earlier: KeptRun, run: KeptRun) -> str:
    return _in_words(len(missing_edits(earlier.result, run.result)), missing_strength(earlier.result, run.result))


def _in_words(n_edits: int, strength: float) -> str:
    return " and ".join([counted(n_edits, "repair")] * bool(n_edits) + ["the strength"] * bool(strength))


def _places(edits: Sequence[Edit]) -> str:
    places = list(dict.fromkeys(f"at {clock(max(edit.region.span_s[0], 0))}" for edit in edits))
    return ", ".join(places[:_TIMES_TOLD]) + ", …" * (len(places) > _TIMES_TOLD)
