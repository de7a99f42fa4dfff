"""The check-up of a recording: which channels are of use, and what is wrong, in plain words."""

import itertools
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from bssgui.audio.multitrack import Multitrack, Timing, files_of
from bssgui.audio.recording import Recording, require_within_limits
from bssgui.dsp.parallel import one_blas_thread
from bssgui.engine.checking.channels import useful_channels
from bssgui.engine.checking.findings import Finding, channel_names
from bssgui.engine.checking.in_step import files_in_step
from bssgui.engine.checking.survey import survey
from bssgui.errors import InputError

SHORTEST_S = 0.5


@dataclass(frozen=True)
class Checkup:
    recording: Recording
    """With its tracks brought into step."""
    channels: tuple[int, ...]
    """Those that are of use."""
    findings: tuple[Finding, ...] = ()
    refusal: str | None = None
    """Why it cannot be separated."""

    def to_json(self) -> dict[str, Any]:
        data = {
            "channels": list(self.channels),
            "findings": [asdict(f) for f in self.findings],
            "refusal": self.refusal,
        }
        if isinstance(self.recording, Multitrack) and len(self.recording.paths) > 1:
            return {**data, "timings": [timing.to_json() for timing in self.recording.timings]}
        return data

    @classmethod
    def from_json(cls, recording: Recording, data: dict[str, Any]) -> Checkup:
        """The check-up that `to_json` gave, for the same files as they open, without measuring again."""
        if "timings" in data:
            recording = Multitrack(files_of(recording), [Timing.from_json(each) for each in data["timings"]])
        channels = tuple(int(channel) for channel in data["channels"])
        return cls(recording, channels, tuple(Finding(**each) for each in data["findings"]), data["refusal"])


@one_blas_thread()
def check(recording: Recording, progress: Callable[[float], None] | None = None) -> Checkup:
    """Examine a recording as it was opened. `progress` is told a rough share done, and may raise to cancel."""
    if not recording.n_samples or not recording.n_channels:
        raise InputError("The recording is empty.")
    require_within_limits("The recording", recording.sample_rate, recording.n_channels, recording.duration_s)
    ticks = itertools.count()

    def tick() -> None:
        # How much searching the tracks need is not known beforehand, so the share only approaches 1.
        if progress:
            count = next(ticks)
            progress(count / (count + 12 * len(files)))

    files = files_of(recording)
    healths = [health for file in files for health in survey(file, tick)]
    findings = [Finding(repair, "warning") for repair in recording.repairs]
    if len(files) > 1:
        recording = files_in_step(files, healths, findings, tick)
    names = channel_names(recording)
    channels, refusal = useful_channels(recording, healths, findings, tick)
    for channel, health in enumerate(healths):
        if health.not_numbers:
            text = (
                f"{names[channel]} has samples that are not numbers or are impossibly large; they are read as silence."
            )
            findings.append(Finding(text, "warning", channel))
        if health.clipped_share and channel in channels:
            share = f"{health.clipped_share:.1%}" if health.clipped_share >= 0.001 else "under 0.1%"
            text = f"{names[channel]} is clipped in {share} of its samples, so loud moments will separate less well."
            findings.append(Finding(text, "warning", channel))
    findings.sort(key=lambda finding: (finding.severity != "warning", finding.channel or 0))
    return Checkup(recording, channels, tuple(findings), too_short(recording.duration_s) or refusal)


def too_short(length_s: float) -> str | None:
    if length_s < SHORTEST_S:
        return f"{length_s:.2f} s is too short to separate: at least {SHORTEST_S} s is needed."
    return None
