"""The Runs panel: the list of runs, and the shown one (A) against another (B), by ear and by eye."""

import math
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy

from bssgui.engine.fitting.cache import Cache
from bssgui.engine.result import Result
from bssgui.errors import BssguiError
from bssgui.gui.compare.masks import MaskPair, Shown
from bssgui.gui.compare.panel import ListPanel
from bssgui.gui.compare.run_list import RunList, entries_of
from bssgui.gui.lanes.lane import ALL_MASKS, Lane
from bssgui.gui.lanes.layers import Archive
from bssgui.gui.lanes.printing import finished_pictures
from bssgui.gui.listening import MIXTURE
from bssgui.gui.numerals import signed
from bssgui.gui.selection import Span
from bssgui.gui.widgets import Choice, button, icon_button, label
from bssgui.gui.workspace import Workspace
from bssgui.project.comparison import Entry, Pairing
from bssgui.project.project import KeptRun

_LONGEST_VIEW_S = 60.0
_ADVICE = "Press X to switch between them while a voice plays."


class RunsPanel(ListPanel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(
            workspace, workspace.result_changed, workspace.display_changed, workspace.selection.view_s_changed
        )
        self.runs = RunList(workspace)
        self.other = Choice("Compare with", "The run, or the other tool's tracks, to set against the one shown")
        self.other.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.other.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.hear_a = button("Hear A", "Play the voice from the run that is shown", partial(self.hear, False))
        self.hear_b = button("Hear B", "Play the same talker from the other, equally loud", partial(self.hear, True))
        self.message = label(_ADVICE, "muted", wrap=True)
        self.masks = MaskPair(workspace)
        self._pairings: Cache[Pairing] = Cache(1)
        self._archives: Cache[Archive] = Cache(1)
        self._compared: tuple[Result, Entry] | None = None
        self._drawn: object = None
        self._audition = ""
        self._lay_out()
        self.other.chosen.connect(self.refresh)
        workspace.listener.changed.connect(self._show_heard)

    @property
    def hearing_b(self) -> bool:
        return bool(self._audition) and self.workspace.listener.audition_name == self._audition

    def hear(self, other: bool) -> None:
        workspace, listener = self.workspace, self.workspace.listener
        workspace.tasks.cancel((self, "hear"))
        listener.end_audition()
        if self._compared is None:
            return
        if MIXTURE in listener.heard:  # which is the same in every run
            listener.listen(workspace.selection.source)
        if not other:
            listener.play()
            return
        tracks, mic, paired, title = listener.heard, listener.mic, self._pairing(), self.other.currentText()
        start = max(listener.player.position - 1, 0)

        def prepare() -> tuple[Pairing, float]:
            pairing = paired()
            gain = pairing.gain(tracks, mic)
            pairing.sound(tracks, mic, start, start + 1)  # so that the switch need not wait for it
            return pairing, gain

        def play(prepared: tuple[Pairing, float]) -> None:
            pairing, gain = prepared
            self._audition = f"B: {title}"
            listener.audition(self._audition, lambda start, stop: gain * pairing.sound(tracks, mic, start, stop))
            self.message.setText(f"B plays at {signed(20 * math.log10(gain), 1)} dB, to be as loud as A. X switches.")

        workspace.tasks.run((self, "hear"), prepare, play, self._refuse)

    def refresh(self) -> bool:
        workspace, project = self.workspace, self.workspace.project
        self.runs.refresh()
        self.column.setStretchFactor(self.runs, 1 if len(entries_of(project)) < 4 else 2)
        if project is None or not entries_of(project):
            self.need_a_run("Each separation is kept here, to compare.")
            return False
        others = [entry for entry in entries_of(project) if entry is not project.current]
        self.other.offer([(entry.title, entry) for entry in reversed(others)])
        chosen, first = self.other.value, None if workspace.runner.running else workspace.result
        other = chosen.result if isinstance(chosen, KeptRun) else chosen
        self._compare((first, other) if first and other else None)
        for control in (self.other, self.hear_a, self.hear_b):
            control.setEnabled(self._compared is not None)
        if self._compared is None:
            self.message.setText("Separate again with another method or other options, to have two runs to compare.")
        elif project.current:
            self._draw([f"A: {project.current.title}", f"B: {chosen.title}"])
        return True

    def forget(self) -> None:
        self._compare(None)
        self._archives = Cache(1)
        self.other.offer([])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._soon.start()

    def _lay_out(self) -> None:
        row = QHBoxLayout()
        row.addWidget(self.hear_a)
        row.addWidget(self.hear_b)
        row.addWidget(self.other, 1)
        tip = "Remove the run that is chosen in the list; Undo brings it back"
        row.addWidget(icon_button("trash", "Remove run", tip, self.runs.remove))
        for each in (self.hear_a, self.hear_b):
            each.setCheckable(True)
        self.runs.setMinimumHeight(70)
        self.runs.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.column.addWidget(self.runs, 1)
        self.column.addLayout(row)
        self.column.addWidget(self.message)
        self.column.addWidget(self.masks, 2)

    def _compare(self, compared: tuple[Result, Entry] | None) -> None:
        if compared == self._compared:
            return
        before, project = self._compared and self._compared[1], self.workspace.project
        in_use = [*(compared or ()), project and project.result]
        if isinstance(before, Result) and not any(
            isinstance(each, Result) and each.fit is before.fit for each in in_use
        ):
            before.release()
        self._compared, self._drawn = compared, None
        self.workspace.tasks.cancel((self, "hear"))
        if self.hearing_b:
            self.workspace.listener.end_audition()
        self.message.setText(_ADVICE)
        if compared is None:
            self.workspace.tasks.cancel(self)
            self._pairings = Cache(1)  # a task that was just cancelled may yet fill the old one
            self.masks.show_masks(())

    def _pairing(self) -> partial[Pairing]:
        assert self._compared is not None
        return partial(self._pairings.get, self._compared, partial(Pairing.of, *self._compared))

    def _draw(self, titles: list[str]) -> None:
        workspace, project, paired = self.workspace, self.workspace.project, self._pairing()
        assert project is not None
        ratio, view_s = self.devicePixelRatioF(), self._view_s()
        size = round(self.masks.width() * ratio), round(self.masks.height() * ratio / 2)
        looks = display, theme, _ = workspace.display, workspace.theme, size
        if (titles, looks, view_s) == self._drawn:
            return
        self._drawn, archives = (titles, looks, view_s), self._archives

        def draw() -> list[Shown]:
            pairing, archive = paired(), archives.get(id(project.checkup), partial(Archive, project.checkup))
            pictures = partial(finished_pictures, view_s=view_s, lanes=[Lane(MIXTURE, ALL_MASKS)], archive=archive)
            shown = [Shown(titles[0], pictures(project, pairing.first, *looks)[0])]
            if isinstance(other := pairing.other, Result):  # another tool's tracks come without masks
                alike = replace(theme, sources=tuple(map(theme.source_colour, pairing.numbers(other.n_sources))))
                shown.append(Shown(titles[1], pictures(project, other, display, alike, size)[0]))
            return shown

        workspace.tasks.run(self, draw, lambda shown: self.masks.show_masks(shown, view_s), self._refuse)

    def _view_s(self) -> Span:
        """The part of the lanes' view that both have separated, cut to what can be drawn quickly."""
        selection, runs = self.workspace.selection, [each for each in self._compared or () if isinstance(each, Result)]
        rate = runs[0].sample_rate
        first_s, last_s = max(run.start for run in runs) / rate, min(run.stop for run in runs) / rate
        seen = max(first_s, selection.view_s[0]), min(last_s, selection.view_s[1])
        start_s, stop_s = next(span for span in (seen, (first_s, last_s), selection.view_s) if span[0] < span[1])
        start_s = max(start_s, min(selection.time_s - _LONGEST_VIEW_S / 2, stop_s - _LONGEST_VIEW_S))
        return start_s, min(stop_s, start_s + _LONGEST_VIEW_S)

    def _show_heard(self) -> None:
        listener = self.workspace.listener
        self.hear_a.setChecked(listener.playing and bool(listener.heard - {MIXTURE}))
        self.hear_b.setChecked(self.hearing_b)

    def _refuse(self, error: BssguiError) -> None:
        self.message.setText(str(error))
        self._show_heard()
