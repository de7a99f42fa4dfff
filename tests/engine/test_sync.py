import numpy as np
import pytest
import soundfile
from scipy import ndimage, signal

from bssgui.audio.multitrack import Timing
from bssgui.audio.reading import open_recording
from bssgui.engine.checking.checkup import check
from tests import scenes

RATE = 16_000


def recorded(samples, start_s=0.0, drift_ppm=0.0, rate=RATE):
    """What another recorder would have made of the sound, by another method than the one under test."""
    times_s = start_s + np.arange(int((len(samples) / RATE - start_s) * rate)) / rate / (1 + drift_ppm * 1e-6)
    return ndimage.map_coordinates(signal.resample_poly(samples, 4, 1), [4 * RATE * times_s]), rate


@pytest.fixture
def checked(tmp_path):
    def run(*tracks):
        paths = [tmp_path / f"{number}.wav" for number in range(len(tracks))]
        for path, track in zip(paths, tracks, strict=True):
            soundfile.write(path, *(track if isinstance(track, tuple) else (track, RATE)), "FLOAT")
        return check(open_recording(paths))

    return run


@pytest.mark.parametrize("make", [scenes.podcast, scenes.meeting])
@pytest.mark.parametrize(("start_s", "drift_ppm", "rate"), [(2.3456, 200, RATE), (-4.01, -137, 44_100), (0, 15, RATE)])
def test_offset_and_drift_are_found(checked, make, start_s, drift_ppm, rate):
    mixture = make(duration_s=24).mixture
    checkup = checked(mixture[0], recorded(mixture[1], start_s, drift_ppm, rate))
    first, second = checkup.recording.timings
    assert first == Timing()
    assert second.start_s == pytest.approx(start_s, abs=0.002)
    assert abs(second.drift_ppm - drift_ppm) * 1e-6 * 24 * RATE < 0.25  # samples of slip from end to end
    assert "drifts" in checkup.findings[0].text
    assert checkup.recording.duration_s == 24


def test_a_corrected_track_is_the_one_that_a_shared_clock_would_have_given(checked):
    mixture = scenes.podcast(duration_s=24).mixture
    corrected = checked(mixture[0], recorded(mixture[1], 0, -180)).recording.read()[1]
    assert np.sum((corrected - mixture[1]) ** 2) < 0.01 * np.sum(mixture[1] ** 2)


def test_a_start_minutes_late_is_found(checked):
    mixture = scenes.podcast(duration_s=24).mixture
    before = np.resize(scenes.pair().mixture[0, ::-1], 200 * RATE)
    timing = checked(np.append(before, mixture[0]), mixture[1]).recording.timings[1]
    assert (timing.start_s, timing.drift_ppm) == (pytest.approx(200, abs=0.002), 0)


@pytest.mark.parametrize("make", [scenes.podcast, scenes.meeting, scenes.stereo])
def test_tracks_in_step_keep_every_sample(checked, make):
    mixture = make().mixture.astype(np.float32)
    mixture[1] = np.roll(mixture[1], 300)  # six metres further away
    checkup = checked(*mixture)
    assert checkup.findings == ()
    np.testing.assert_array_equal(checkup.recording.read(), mixture)


def test_a_talker_who_moves_is_not_taken_for_drift(checked):
    places = [
        scenes.rendered(scenes.scene(scenes.line(2, 0.5), [degrees], duration_s=12)) for degrees in range(60, 96, 3)
    ]
    mixture = np.hstack([place.mixture[:, n * RATE : (n + 1) * RATE] for n, place in enumerate(places)])
    assert checked(*mixture).recording.timings == (Timing(), Timing())


def test_the_tracks_of_one_recorder_move_together_and_the_larger_recorder_sets_the_time(checked):
    mixture = scenes.meeting(duration_s=24).mixture
    phone = recorded(mixture[0], 3, 80)
    timings = checked(phone, mixture[1], mixture[2]).recording.timings
    assert timings[1] == timings[2] == Timing()
    assert (timings[0].start_s, timings[0].drift_ppm) == (pytest.approx(3, abs=1e-3), pytest.approx(80, abs=0.5))
    timings = checked(mixture[:2].T, *(recorded(channel, 3, 80) for channel in mixture[2:])).recording.timings
    assert timings[0] == Timing() != timings[1] == timings[2]


def test_the_channels_of_one_file_are_never_shifted(checked):
    mixture = scenes.podcast().mixture.astype(np.float32)
    mixture[1] = np.roll(mixture[1], 8000)
    np.testing.assert_array_equal(checked(mixture.T).recording.read(), mixture)


def test_tracks_of_different_events_are_not_shifted_and_the_user_is_told(checked):
    checkup = checked(scenes.podcast().mixture[0], scenes.podcast().mixture[1, ::-1])
    assert checkup.recording.timings == (Timing(), Timing())
    assert "no sound in common" in checkup.findings[0].text


def test_a_copy_that_starts_late_is_still_a_copy(checked):
    channel = scenes.podcast().mixture[0]
    assert "really mono" in checked(channel, channel[RATE:]).refusal
