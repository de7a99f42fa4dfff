"""What the check-up tells the user."""

from dataclasses import dataclass
from typing import Literal

from bssgui.audio.multitrack import files_of
from bssgui.audio.recording import Recording


@dataclass(frozen=True)
class Finding:
    text: str
    severity: Literal["note", "warning"]
    channel: int | None = None


def channel_names(recording: Recording) -> list[str]:
    """“Channel 2”, with the name of its file where there are several."""
    files = files_of(recording)
    sources = [f" ({file.paths[0].name})" if len(files) > 1 else "" for file in files for _ in range(file.n_channels)]
    return [f"Channel {number}{source}" for number, source in enumerate(sources, 1)]


def duration_text(time_s: float, decimals: int = 3) -> str:
    return f"{time_s:.{decimals}f} s" if time_s < 60 else f"{time_s // 60:.0f} min {time_s % 60:.1f} s"
