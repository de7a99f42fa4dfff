"""A decoded file on its own time axis: lost packets leave silence, and a video starts with its picture."""

from collections.abc import Sequence
from dataclasses import dataclass

from bssgui.audio.bare_streams import Losses
from bssgui.audio.multitrack import TOO_SHORT_FOR_A_WORD_S, Multitrack, Timing
from bssgui.audio.recording import Recording
from bssgui.audio.spliced import Spliced, Stretch
from bssgui.audio.timestamps import Slip, Timestamps
from bssgui.dsp.arrays import Real

_CUT_OFF_S = 0.2  # a stated length may be out by less


@dataclass(frozen=True)
class Stream:
    """One sound track of a file, as the decoder gave it."""

    sound: Recording
    """Its frames end to end."""
    times_s: Real
    """Each frame's timestamp, or NaN."""
    lengths_s: Real
    after_errors: tuple[int, ...]
    """The frames that follow a packet which could not be decoded."""
    tick_s: float
    codec: str
    stated_s: float
    """Its length by the header."""
    length_stated: bool
    """False where that is an estimate, as for most lossy formats."""
    padding_s: float
    """The most by which the codec's last frame runs past that length and is to be cut."""
    losses: Losses | None
    """For a format without timestamps."""


@dataclass(frozen=True)
class Decoded:
    streams: tuple[Stream, ...]
    picture_s: float | None
    """The timestamp of a video's first picture."""
    time_reference: int
    """In samples from midnight, or 0."""


def on_time_axis(decoded: Decoded) -> Recording:
    """All the sound tracks side by side."""
    clocks = [Timestamps(stream.times_s, stream.lengths_s, stream.tick_s) for stream in decoded.streams]
    tracks = [_in_time(stream, clock) for stream, clock in zip(decoded.streams, clocks, strict=True)]
    first_s = min(clock.start_s for clock in clocks)
    recording = together(tracks, [clock.in_packets(clock.start_s - first_s) for clock in clocks])
    late_s = 0.0 if decoded.picture_s is None else first_s - decoded.picture_s
    # Timestamps that far apart come from two clocks.
    if not decoded.streams[0].tick_s < abs(late_s) or not -recording.duration_s < late_s < 3600:
        return recording
    video = Spliced([Stretch(round(late_s * recording.sample_rate), recording, 0, recording.n_samples)])
    video.repairs, video.with_lead_in = recording.repairs, recording if late_s < 0 else None
    if abs(late_s) > TOO_SHORT_FOR_A_WORD_S:
        video.notes = (
            f"The sound of {video.name} starts {abs(late_s):,.2f} s {'after' if late_s > 0 else 'before'} its picture. "
            "Tracks and times count from the first picture.",
        )
    return video


def together(tracks: Sequence[Recording], starts_s: Sequence[float]) -> Recording:
    if len(tracks) == 1:
        return tracks[0]
    recording = Multitrack(tracks, [Timing(start_s) for start_s in starts_s])
    recording.repairs += (
        f"{recording.name} has {len(tracks)} sound tracks; their channels are numbered in that order.",
    )
    return recording


def mended(stream: Stream, slips: Sequence[Slip], padding_s: float) -> Recording:
    """With each slip put right, and without the codec's padding."""
    sound, rate = stream.sound, stream.sound.sample_rate
    stretches, position, start = [], 0, 0
    for slip in slips:
        stop = max(start, min(round(slip.start_s * rate), sound.n_samples))
        stretches.append(Stretch(position, sound, start, stop))
        position = stretches[-1].end + round(slip.lost_s * rate)
        start = min(stop + round((slip.stop_s - slip.start_s) * rate), sound.n_samples)
    track = Spliced([*stretches, Stretch(position, sound, start, sound.n_samples)])
    if 0 < track.duration_s - stream.stated_s < padding_s:
        track.n_samples = round(stream.stated_s * rate)
    return track


def _in_time(stream: Stream, clock: Timestamps) -> Recording:
    slips, exact, counted = stream.losses or (clock.slips(), True, False)
    # FFmpeg finds an MP3 file's padding by counting frames, and so misses it after a loss.
    padding_s = 2 * float(stream.lengths_s.max()) if counted and slips else stream.padding_s
    track, repairs = mended(stream, slips, padding_s), []
    if lost_s := sum(slip.lost_s for slip in slips):
        amount = f"{lost_s:,.{2 if lost_s > 0.01 else 3}f} s of it are read as silence."
        doubt = " The file does not tell exactly how much was lost there, so what follows may be early or late."
        repairs.append(f"{track.name} has gaps or damage; {amount if exact else f'about {amount}{doubt}'}")
    if not stream.losses and (twice_s := sum(slip.stop_s - slip.start_s for slip in slips)):
        repairs.append(f"{track.name} has packets that overlap; {twice_s:,.3f} s of them are left out to keep time.")
    if (counted or stream.length_stated) and stream.stated_s > track.duration_s + _CUT_OFF_S:
        repairs.append(f"{track.name} is cut off: {track.duration_s:,.1f} of {stream.stated_s:,.1f} s are there.")
    track.repairs = tuple(repairs)
    return track
