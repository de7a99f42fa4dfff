"""Time never slips: what follows a loss lies where it lay in the whole file, to the sample."""

import re

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate

from bssgui.audio.multitrack import outside
from bssgui.audio.reading import open_recording
from bssgui.audio.timestamps import Timestamps
from tests.audio.files import stream_to

FORMATS = [
    ("a.mkv", "aac", 44_100, {}),
    ("a.mkv", "libmp3lame", 32_000, {}),
    ("a.mkv", "flac", 44_100, {}),
    ("a.mkv", "pcm_s16le", 44_100, {"packet": 150}),
    ("a.webm", "libopus", 48_000, {}),
    ("a.webm", "libopus", 48_000, {"options": {"frame_duration": "2.5"}}),
    ("a.webm", "libopus", 16_000, {}),
    ("a.webm", "vorbis", 44_100, {}),
    ("a.m4a", "aac", 44_100, {}),
    ("a.opus", "libopus", 48_000, {}),
    ("a.ts", "mp2", 44_100, {}),
]


def noise(rate, seconds=3):
    """Its level changes, and so does the size of its packets."""
    rng = np.random.default_rng(0)
    return rng.normal(0, 0.1, (2, seconds * rate)) * np.repeat(rng.uniform(0, 1, 10 * seconds) ** 2, rate // 10)


def slip(read, truth, start, stop):
    """The samples by which that stretch of the truth is late in what was read."""
    return int(np.argmax(correlate(read[0], truth[0, start:stop], "valid"))) - start


def lost_s(recording):
    return float(re.search(r"([\d.]+) s of it are read as silence", recording.repairs[0])[1])


def delayed(packets, delays_s):
    for packet, delay_s in zip(packets, delays_s, strict=False):
        packet.pts = packet.dts = packet.pts + round(delay_s / packet.time_base)
    return packets


@pytest.mark.parametrize(("name", "codec", "rate", "more"), FORMATS)
def test_every_lost_packet_keeps_time(tmp_path, name, codec, rate, more):
    def lose(packets):
        return [
            packet
            for number, packet in enumerate(packets)
            if number not in (len(packets) // 2 + np.array([0, 2, 3, -5]))
        ]

    whole = open_recording([stream_to(tmp_path / name, noise(rate), rate, codec, **more)])
    lossy = open_recording([stream_to(tmp_path / f"b{name}", noise(rate), rate, codec, change=lose, **more)])
    assert not whole.repairs and lost_s(lossy) > 0
    assert lossy.n_samples == whole.n_samples
    assert slip(lossy.read(), whole.read(), 5 * rate // 2, whole.n_samples - 2000) == 0


@pytest.mark.parametrize(("name", "codec", "rate"), [("a.webm", "libopus", 48_000), ("a.m4a", "aac", 44_100)])
@pytest.mark.parametrize("lost", [(), (70,)])
def test_timestamps_that_jitter_add_no_silence_and_hide_no_loss(tmp_path, name, codec, rate, lost):
    def jitter(packets):
        delays_s = [0, 0, *np.random.default_rng(1).uniform(-0.006, 0.006, len(packets) - 3), 0]
        return [packet for number, packet in enumerate(delayed(packets, delays_s)) if number not in lost]

    whole = open_recording([stream_to(tmp_path / name, noise(rate), rate, codec)])
    phone = open_recording([stream_to(tmp_path / f"b{name}", noise(rate), rate, codec, change=jitter)])
    assert (phone.n_samples, len(phone.repairs)) == (whole.n_samples, len(lost))
    np.testing.assert_array_equal(phone.read(0, rate), whole.read(0, rate))
    assert slip(phone.read(), whole.read(), 2 * rate, 3 * rate - 2000) == 0


def test_a_packet_that_came_twice_is_read_once(tmp_path):
    def repeat(packets):
        twin = av.Packet(bytes(packets[50]))
        twin.stream, twin.time_base = packets[50].stream, packets[50].time_base
        twin.pts = twin.dts = packets[50].pts
        return [*packets, twin]

    recording = open_recording(
        [stream_to(tmp_path / "a.mkv", noise(44_100), 44_100, "pcm_f32le", change=repeat, packet=1000)]
    )
    np.testing.assert_array_equal(recording.read(), noise(44_100).astype(np.float32))
    assert "overlap" in recording.repairs[0]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from([0.02, 1024 / 44_100, 1024 / 48_000, 1152 / 44_100, 0.064]),
    st.sampled_from([0.001, 1 / 90_000]),
    st.sampled_from([0, 0.0003, 0.002, 0.004]),
    st.floats(-200e-6, 200e-6),
    st.sets(st.integers(60, 1440), max_size=30),
    st.integers(0, 99),
)
def test_losses_are_counted_exactly_whatever_the_clock(packet_s, tick_s, jitter_s, drift, lost, seed):
    numbers = np.setdiff1d(np.arange(1500), list(lost))
    times_s = 7 + numbers * packet_s * (1 + drift) + np.random.default_rng(seed).uniform(-1, 1, len(numbers)) * jitter_s
    slips = Timestamps(np.round(times_s / tick_s) * tick_s, np.full(len(numbers), packet_s), tick_s).slips()
    placed_s = np.arange(len(numbers)) * packet_s
    placed_s += sum(each.lost_s * (placed_s > each.start_s - 1e-6) for each in slips)
    np.testing.assert_allclose(placed_s, numbers * packet_s, atol=1e-6)


@pytest.mark.parametrize("burst", [2, 3, 5, 8])
def test_packets_that_were_stamped_as_they_arrived_in_bursts_lose_nothing(burst):
    times_s = np.ceil(np.arange(1, 3000) / burst) * burst * 0.02 + np.random.default_rng(0).exponential(0.002, 2999)
    assert Timestamps(times_s.round(3), np.full(2999, 0.02), 0.001).slips() == []


def damaged(path, places, n_bytes, filling):
    data = bytearray(path.read_bytes())
    for place in sorted((round(share * len(data)) for share in places), reverse=True):
        fillings = {"zeros": bytes(n_bytes), "noise": np.random.default_rng(place).bytes(n_bytes), "nothing": b""}
        data[place : place + n_bytes] = fillings[filling]
    path.with_stem("damaged").write_bytes(data)
    return open_recording([path.with_stem("damaged")])


@pytest.mark.parametrize("filling", ["zeros", "noise", "nothing"])
@pytest.mark.parametrize("n_bytes", [700, 17_000])
@pytest.mark.parametrize("mode", ["CONSTANT", "VARIABLE"])
def test_a_damaged_mp3_keeps_time_and_reports_its_true_loss(tmp_path, mode, n_bytes, filling):
    soundfile.write(path := tmp_path / "a.mp3", noise(44_100, 5).T, 44_100, bitrate_mode=mode, compression_level=0.6)
    whole, recording = open_recording([path]).read(), damaged(path, [0.4], n_bytes, filling)
    assert recording.n_samples == whole.shape[1] and "about" not in recording.repairs[0]
    differs = np.flatnonzero(np.abs(recording.read() - whole).max(axis=0) > 1e-4)
    assert np.ptp(differs) / 44_100 == pytest.approx(lost_s(recording), abs=0.15)
    assert np.abs(recording.read()).max() < 1


@pytest.mark.parametrize("filling", ["zeros", "noise"])
@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.ac3", "ac3")])
def test_a_steady_bit_rate_keeps_time_through_several_holes_with_no_count_of_frames(tmp_path, name, codec, filling):
    path = stream_to(tmp_path / name, noise(48_000, 5), 48_000, codec, options={"b": "128k"})
    path.write_bytes(path.read_bytes().replace(b"Info", bytes(4), 1))
    whole, recording = open_recording([path]).read(), damaged(path, [0.2, 0.6], 5000, filling)
    assert [slip(recording.read(), whole, start, start + 24_000) for start in (96_000, 192_000)] == [0, 0]


@pytest.mark.parametrize("filling", ["zeros", "noise"])
def test_a_loss_that_can_only_be_estimated_is_said_to_be(tmp_path, filling):
    path = stream_to(tmp_path / "a.aac", noise(44_100, 5), 44_100, "aac")
    recording = damaged(path, [0.5], 16_000, filling)
    assert recording.duration_s == pytest.approx(open_recording([path]).duration_s, abs=0.1)
    assert "about" in recording.repairs[0] and lost_s(recording) == pytest.approx(1, abs=0.25)


def test_tags_between_joined_mp3_files_are_no_loss_and_a_cut_off_one_says_so(tmp_path):
    data = stream_to(tmp_path / "a.mp3", noise(48_000), 48_000, "libmp3lame").read_bytes()
    tag = b"ID3\4\0\0\0\1\0\0" + np.random.default_rng(0).bytes(1 << 14)
    (tmp_path / "two.mp3").write_bytes(data + tag + data)
    two = open_recording([tmp_path / "two.mp3"])
    assert not two.repairs and two.duration_s == pytest.approx(6, abs=0.1)
    (tmp_path / "cut.mp3").write_bytes(data[: len(data) // 2])
    assert "cut off" in open_recording([tmp_path / "cut.mp3"]).repairs[0]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "aac"), ("a.mov", "pcm_s16le"), ("a.mkv", "aac"), ("a.mkv", "libopus"), ("a.ts", "aac")],
)
@pytest.mark.parametrize(("start_s", "picture_s"), [(0, 0), (0.48, 0), (0, 0.48), (2.48, 2)])
def test_a_video_is_read_on_the_time_axis_of_its_picture(tmp_path, name, codec, start_s, picture_s):
    sound, late = noise(48_000, 2), round(48_000 * (start_s - picture_s))
    video = open_recording([stream_to(tmp_path / name, sound, 48_000, codec, start_s=start_s, picture_s=picture_s)])
    # Matroska's timestamps are whole milliseconds.
    assert slip(video.read(), sound, 48_000, 72_000) == pytest.approx(late, abs=48 * name.endswith("mkv"))
    assert not video.repairs and bool(video.notes) == bool(late)
    everything = (video.with_lead_in or video).read(-100, 130_000)
    assert slip(everything, sound, 0, 96_000) - 100 == pytest.approx(max(0, late), abs=1100)
    assert sum(stop - start for each in outside(video) for start, stop in each.ranges) == pytest.approx(
        max(0, -late), abs=1100
    )
    assert video.n_samples >= 96_000 + late - 48


@pytest.mark.parametrize("start_s", [0, 2])
def test_a_cut_off_matroska_file_says_so(tmp_path, start_s):
    path = stream_to(tmp_path / "a.webm", noise(48_000), 48_000, "libopus", start_s=start_s)
    assert not open_recording([path]).repairs
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "of 3.0 s are there" in open_recording([path]).repairs[0]
