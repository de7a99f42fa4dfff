"""Look closer: what the lanes show, on which axis, in which range and colours."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox

from bssgui.gui.display import SCALES
from bssgui.gui.lanes.lane import kinds_on_offer
from bssgui.gui.look.theme import COLOUR_MAPS
from bssgui.gui.numerals import hertz_label
from bssgui.gui.tools.drawer import Drawer
from bssgui.gui.widgets import Choice, describe
from bssgui.gui.window import MainWindow

_TOPS_HZ = (1000.0, 2000.0, 4000.0, 8000.0, 16_000.0, 24_000.0)
_RANGES_DB = (30.0, 40.0, 50.0, 60.0, 70.0, 80.0, 90.0, 100.0)


def install(window: MainWindow) -> None:
    window.add_banner(Closer(window))


class Closer(Drawer):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window, "Look closer")
        self.choices = {
            "kind": Choice("Show", "What each source's lane shows. Ideal mask and error need the true sources."),
            "beside": Choice("Beside", "A second picture for each source, under the first"),
            "scale": Choice("Frequency axis", "How frequencies are spread", [(s.title(), s) for s in SCALES]),
            "top_hz": Choice("Top frequency", "The highest frequency shown"),
            "range_db": Choice("Range", "How far below the loudest level a sonogram reaches"),
            "colour_map": Choice("Colour map", "The sonograms' colours", [(m.title(), m) for m in COLOUR_MAPS]),
        }
        for caption, (field, choice) in zip(
            ("", "Under it", "Axis", "to", "Range", ""), self.choices.items(), strict=True
        ):
            choice.chosen.connect(partial(self._set, field))
            if field in ("kind", "beside"):
                choice.keep_narrow(9)
            self.add(caption, choice)
        self.aligned = describe(
            QCheckBox("Aligned"),
            "Aligned",
            "Untick to see and hear the sources before they were aligned across frequency",
        )
        self.aligned.clicked.connect(self._set_aligned)
        self.row.addWidget(self.aligned)
        self.row.addStretch()
        workspace, add = window.workspace, window.commands.add
        add(
            "closer", "lanes", "Look closer", "Look closer: more pictures, axes and colours", self.toggle,
            shortcut="K", icon="eye", needs="recording", checked=lambda: self.is_open,
        )  # fmt: skip
        window.lanes.add_to_corner(window.commands.button("closer"))
        for field, text, tip in (
            ("all_masks", "All masks in one lane", "Show every source's mask in one picture"),
            ("residual", "Residual lane", "Show what is left once the voices are taken away"),
            ("turns", "Who spoke when", "Draw a bar over each source while it speaks"),
        ):
            add(
                field,
                "lanes",
                text,
                tip,
                partial(self._flip, field),
                needs="recording",
                checked=partial(self._get, field),
            )
        workspace.display_changed.connect(self.refresh)
        workspace.selection.aligned_changed.connect(self.refresh)

    def toggle(self) -> None:
        super().toggle()
        if not self.asked:
            self._set_aligned(True)

    def refresh(self) -> None:
        project, display = self._workspace.project, self._workspace.display
        if project is None or not self.is_open:
            return
        kinds = [(kind.title, key) for key, kind in kinds_on_offer(project.references is not None).items()]
        self.choices["kind"].offer(kinds)
        self.choices["beside"].offer([("Nothing", ""), *kinds])
        highest_hz = project.recording.sample_rate / 2
        tops_hz = sorted({min(top_hz, highest_hz) for top_hz in (*_TOPS_HZ, display.top_hz)})
        self.choices["top_hz"].offer([(hertz_label(top_hz), top_hz) for top_hz in tops_hz])
        self.choices["range_db"].offer([(f"{db:g} dB", db) for db in sorted({*_RANGES_DB, display.range_db})])
        shown = replace(display, top_hz=min(display.top_hz, highest_hz))
        for field, choice in self.choices.items():
            choice.show_value(getattr(shown, field))
        self.aligned.setChecked(self._workspace.selection.aligned)
        self.aligned.setEnabled(self._workspace.latest is not None)

    def _get(self, field: str) -> object:
        return getattr(self._workspace.display, field)

    def _flip(self, field: str) -> None:
        self._set(field, not self._get(field))

    def _set(self, field: str, value: Any) -> None:
        self._workspace.display = replace(self._workspace.display, **{field: value})

    def _set_aligned(self, aligned: bool) -> None:
        self._workspace.selection.aligned = aligned
