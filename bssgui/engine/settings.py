"""Everything that decides a separation, apart from the recording."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from bssgui.methods.base import Mark
from bssgui.methods.catalogue import DEFAULT_METHOD
from bssgui.methods.options import Value


@dataclass(frozen=True)
class Settings:
    method: str = DEFAULT_METHOD
    n_sources: int | None = None
    """None to have the talkers counted."""
    channels: tuple[int, ...] | None = None
    """None for those that the check-up found useful."""
    span_s: tuple[float, float] | None = None
    """None for the whole recording."""
    marks: tuple[Mark, ...] = ()
    seed: int = 0
    options: Mapping[str, Value] = field(default_factory=dict)
    """The method's options, where they are not to have their defaults."""
    mend: bool = True
    """Whether a microphone is left out for as long as it thumps or crackles. Otherwise it is used as recorded."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Settings:
        return cls(
            method=data["method"],
            n_sources=data["n_sources"],
            channels=None if data["channels"] is None else tuple(data["channels"]),
            span_s=None if data["span_s"] is None else (data["span_s"][0], data["span_s"][1]),
            marks=tuple(Mark(**mark) for mark in data["marks"]),
            seed=data["seed"],
            options=dict(data["options"]),
            mend=data.get("mend", True),
        )
