"""Which channels are microphones in the room, and why the others are not."""

from collections.abc import Callable, Sequence

from bssgui.audio.recording import Recording
from bssgui.engine.checking.findings import Finding, channel_names
from bssgui.engine.checking.survey import Health, Relations

_FAINT = 1e-3  # of the loudest channel's level
_NEED = "separation needs two or more microphones in different places"


def doubtful_channels(healths: Sequence[Health]) -> set[int]:
    """The channels that may hold only hiss or hum: those that stay level or faint while another hears speech."""
    loudest = max((health.loud for health in healths if not health.steady), default=0)
    return {n for n, health in enumerate(healths) if loudest and (health.steady or health.loud < _FAINT * loudest)}


def useful_channels(
    recording: Recording, healths: Sequence[Health], findings: list[Finding], tick: Callable[[], None]
) -> tuple[tuple[int, ...], str | None]:
    """The channels to separate, and the reason if they are too few. It adds a finding for each that is left out."""
    live = [channel for channel, health in enumerate(healths) if health.loud]
    if not live:
        return (), "The recording is silent, so there is nothing to separate."
    if recording.n_channels == 1:
        return (0,), f"The recording is mono, and {_NEED}."

    relations, doubtful, names = Relations(recording, tick), doubtful_channels(healths), channel_names(recording)
    sure = [channel for channel in live if channel not in doubtful]
    faults = {channel: "is silent" for channel in range(len(healths)) if channel not in live}
    kept: list[int] = []
    copies = False
    for channel in sorted(live, key=lambda channel: (channel in doubtful, bool(healths[channel].clipped_share))):
        if channel in doubtful and not any(relations.hears(channel, other) for other in sure):
            faults[channel] = "is dead: it holds only hiss or hum, as an unplugged input does"
        elif original := next(((o, sign) for o in kept if (sign := relations.copy_sign(channel, o))), None):
            faults[channel] = f"is {'a' if original[1] > 0 else 'an inverted'} copy of channel {original[0] + 1}"
            copies = True
        else:
            kept.append(channel)
    findings += [Finding(f"{names[n]} {fault}, so it is left out.", "warning", n) for n, fault in faults.items()]
    if len(kept) > 1:
        return tuple(sorted(kept)), None
    if copies:
        return tuple(kept), f"The recording is really mono: its channels are copies of the same sound, and {_NEED}."
    refusal = f"The recording is in effect mono: all but channel {kept[0] + 1} are silent or dead, and {_NEED}."
    return tuple(kept), refusal
