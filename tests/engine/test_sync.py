import json

import numpy as np
import pytest
import soundfile
from scipy import ndimage, signal

from bssgui.audio.multitrack import Timing
from bssgui.audio.reading import open_recording
from bssgui.engine.checking.checkup import Checkup, check
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from tests import scenes
from tests.measures import mean_snr_db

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
    mixture[1] = np.pad(mixture[1, :-300], (300, 0))  # six metres further away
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


def test_a_distant_microphone_in_the_same_file_is_not_shifted(checked):
    mixture = scenes.podcast().mixture.astype(np.float32)
    mixture[1] = np.roll(mixture[1], 1200)  # 26 m further away
    np.testing.assert_array_equal(checked(mixture.T).recording.read(), mixture)


def test_tracks_of_different_events_are_not_shifted_and_the_user_is_told(checked):
    checkup = checked(scenes.podcast().mixture[0], scenes.podcast().mixture[1, ::-1])
    assert checkup.recording.timings == (Timing(), Timing())
    assert "no sound in common" in checkup.findings[0].text


def test_a_copy_that_starts_late_is_still_a_copy(checked):
    channel = scenes.podcast().mixture[0]
    assert "really mono" in checked(channel, channel[RATE:]).refusal


def without(samples, *stretches_s):
    """What a recorder keeps if it is paused for these stretches."""
    times_s = np.arange(len(samples)) / RATE
    return samples[~np.any([(start_s <= times_s) & (times_s < stop_s) for start_s, stop_s in stretches_s], axis=0)]


@pytest.mark.parametrize("make", [scenes.podcast, scenes.meeting])
@pytest.mark.parametrize("pauses_s", [[(8, 11.3)], [(17, 17.08)], [(6, 7), (15, 17.5)]])
def test_every_part_of_a_paused_recorder_is_brought_into_step(checked, make, pauses_s):
    mixture = make(duration_s=24).mixture
    checkup = checked(mixture[0], without(mixture[1], *pauses_s))
    cuts = checkup.recording.timings[1].cuts
    assert [cut.stop_s for cut in cuts] == pytest.approx([start_s for start_s, _ in pauses_s], abs=0.2)
    assert sum("1.wav was paused" in finding.text for finding in checkup.findings) == len(pauses_s)
    wrong = without(checkup.recording.read(0, 24 * RATE)[1] - mixture[1], *((a - 0.4, b + 0.4) for a, b in pauses_s))
    assert np.sum(wrong**2) < 0.01 * np.sum(mixture[1] ** 2)
    again = Checkup.from_json(open_recording(checkup.recording.paths), json.loads(json.dumps(checkup.to_json())))
    np.testing.assert_array_equal(again.recording.read(), checkup.recording.read())


def test_a_pause_of_the_recorder_that_sets_the_time_is_cut_from_the_other_and_told(checked):
    mixture = scenes.podcast(duration_s=24).mixture
    checkup = checked(without(mixture[0], (10, 14)), mixture[1])
    (finding,) = checkup.findings
    assert "0.wav was paused, or lost sound, for 4.000 s" in finding.text and "a file of its own" in finding.text
    wrong = without(checkup.recording.read()[1] - without(mixture[1], (10, 14)), (9.6, 10.4))
    assert np.sum(wrong**2) < 0.01 * np.sum(mixture[1] ** 2)


def test_a_late_drifting_recorder_that_was_paused_separates_as_well_as_one_that_was_not(checked):
    scene = scenes.meeting(2, duration_s=24)
    phone, _ = recorded(scene.mixture[1], 0.5, 90)
    scores_db = []
    for track in (phone, without(phone, (11, 12.2345))):
        audio = Run(checked(scene.mixture[0], track), Settings(n_sources=2)).finish().audio(0, 0, 24 * RATE)
        heard = (np.array([without(each, (11, 13.2)) for each in sound]) for sound in (scene.images[:, 0], audio))
        scores_db.append(mean_snr_db(*heard))
    assert scores_db[1] > scores_db[0] - 2


def test_hum_before_anyone_speaks_is_not_taken_for_a_pause(checked):
    mixture = np.pad(scenes.podcast(duration_s=24).mixture, ((0, 0), (10 * RATE, 10 * RATE)))
    buzz = 0.003 * signal.sawtooth(2 * np.pi * 50 * np.arange(mixture.shape[1]) / RATE)
    noisy = mixture + buzz + np.random.default_rng(0).normal(0, 1e-4, mixture.shape)
    assert checked(noisy[0], noisy[1, RATE:]).recording.timings[1].cuts == ()


@pytest.mark.parametrize("paused", [(0,), (2, 3)])
def test_the_files_of_a_paused_recorder_keep_one_timing_whichever_comes_first(checked, paused):
    mixture = scenes.meeting(duration_s=24).mixture
    checkup = checked(*(without(each, (11, 13)) if mic in paused else each for mic, each in enumerate(mixture)))
    timings = checkup.recording.timings
    assert len({timings[mic] for mic in paused}) == 1 and len(timings[paused[0]].cuts) == 1
    assert {timing for mic, timing in enumerate(timings) if mic not in paused} == {Timing()}
