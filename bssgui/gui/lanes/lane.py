"""Which lanes there are, and what each can show."""

from dataclasses import dataclass

from bssgui.engine.result import Result
from bssgui.engine.touches import RESIDUAL
from bssgui.gui.display import Display
from bssgui.gui.listening import MIXTURE
from bssgui.gui.look.theme import Theme


@dataclass(frozen=True)
class Kind:
    title: str
    help: str
    needs_references: bool = False


KINDS = {
    "sonogram": Kind("Sonogram", "The level of the sound at each time and frequency"),
    "mask": Kind("Mask", "The posterior: how likely it is that each point belongs to this source"),
    "waveform": Kind("Waveform", "The samples of the sound"),
    "unaligned": Kind("Unaligned mask", "The posterior before sources were put in one order at all frequencies"),
    "gain": Kind("Effective gain", "How much of the mixture's amplitude reaches this source at each point"),
    "uncertainty": Kind(
        "Uncertainty", "The entropy of the mask: 0 where the method is sure, 1 bit where it cannot say"
    ),
    "ideal": Kind("Ideal mask", "The true source's share of the power at each point", needs_references=True),
    "error": Kind("Mask error", "The mask less the ideal mask", needs_references=True),
}
EVERYDAY_KINDS = ("sonogram", "mask", "waveform")
ALL_MASKS = "all masks"


@dataclass(frozen=True)
class Lane:
    track: int
    """A source, `RESIDUAL` or `MIXTURE`."""
    kind: str
    """A key of `KINDS`, or `ALL_MASKS`."""
    leads: bool = True
    """Whether it is its track's first lane, which has the name and the buttons."""

    @property
    def has_frequency(self) -> bool:
        return self.kind != "waveform"

    @property
    def caption(self) -> str:
        return "All masks" if self.kind == ALL_MASKS else KINDS[self.kind].title

    def name(self, result: Result | None) -> str:
        return track_name(self.track, result) if self.leads else self.caption


def kinds_on_offer(has_references: bool) -> dict[str, Kind]:
    return {key: kind for key, kind in KINDS.items() if has_references or not kind.needs_references}


def track_name(track: int, result: Result | None) -> str:
    return "Mixture" if track == MIXTURE or result is None else result.touches.name(track)


def track_colour(track: int, theme: Theme) -> str:
    return {MIXTURE: theme.accent, RESIDUAL: theme.residual}.get(track) or theme.source_colour(track)


def lanes_for(result: Result | None, display: Display, has_references: bool) -> tuple[Lane, ...]:
    lanes = [Lane(MIXTURE, "waveform" if display.kind == "waveform" else "sonogram")]
    if result is None:
        return tuple(lanes)
    offered = kinds_on_offer(has_references)
    kinds = [kind for kind in dict.fromkeys([display.kind, display.beside]) if kind in offered] or ["mask"]
    if display.all_masks:
        lanes.append(Lane(MIXTURE, ALL_MASKS, leads=False))
    for source in result.touches.remaining(result.n_sources):
        lanes += [Lane(source, kind, leads=kind == kinds[0]) for kind in kinds]
    return (*lanes, *[Lane(RESIDUAL, kinds[0])] * display.residual)
