"""Clocks that change their rate, echoes that are no offset, late channels and time stamps."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, signal

from bssgui.audio.multitrack import Multitrack, Timing, on_one_clock, outside, side_by_side
from bssgui.audio.recording import ArrayRecording
from bssgui.engine.checking.checkup import Checkup, check
from bssgui.engine.checking.in_step import channels_in_step
from tests import scenes

RATE = 16_000
TIMES_S = np.arange(23 * RATE) / RATE


def opened(*sounds, stamps_s=()):
    files = [ArrayRecording(np.atleast_2d(sound).astype(np.float32), RATE) for sound in sounds]
    for number, file in enumerate(files):
        file.paths, file.time_reference_s = (Path(f"{number}.wav"),), stamps_s[number] if stamps_s else None
    return Multitrack(files) if len(files) > 1 else files[0]


def read_at(samples, times_s):
    return ndimage.map_coordinates(signal.resample_poly(samples, 4, 1), [4 * RATE * times_s])


def clock_s(ppm):
    return np.cumsum(1 + 1e-6 * (ppm + 0 * TIMES_S)) / RATE


def later(samples, by_s):
    return ndimage.shift(samples, round(by_s * RATE), order=0)


def errors_s(timing, true_s):
    """How far out each tenth of a second of a track is placed, apart from a constant."""
    own_s, true_s = TIMES_S[: len(true_s) : RATE // 10], true_s[:: RATE // 10]
    parts = [(part, (start_s <= true_s) & (true_s < stop_s)) for part, start_s, stop_s in timing.parts(0, 24)]
    errors = np.concatenate([part.own_s(true_s[inside]) - own_s[inside] for part, inside in parts])
    return np.abs(errors - np.median(errors))


def call(rng, leaks_db, host=1.0, guest=1.0):
    images = scenes.podcast(duration_s=24).images
    voices = images[0, 0] * host, images[1, 1] * guest
    leaks = [
        10 ** (level / 20) * later(voice, rng.uniform(0.15, 0.35))
        for level, voice in zip(leaks_db, voices, strict=True)
    ]
    return np.array([voices[0] + leaks[1], voices[1] + leaks[0]]) + rng.normal(0, 1e-5, (2, len(voices[0])))


CLOCKS_S = {
    "film against video": clock_s(1001),
    "the slowest": clock_s(-1100),
    "a step": clock_s(np.where(TIMES_S < 11, 80, -60)),
    "a large step": clock_s(np.where(TIMES_S < 14, 0, 1000)),
    "a ramp": clock_s(np.interp(TIMES_S, [0, 23], [-500, 500])),
    "wander": clock_s(30 + 50 * np.sin(TIMES_S / 3)),
    "small losses": clock_s(20) + 0.004 * (TIMES_S > 7) + 0.02 * (TIMES_S > 15),
    "a small loss in the other": clock_s(0) - 0.01 * (TIMES_S > 12),
}


@pytest.mark.parametrize("make", [scenes.podcast, scenes.meeting])
@pytest.mark.parametrize("name", CLOCKS_S)
def test_a_clock_is_followed_to_half_a_sample(make, name):
    mixture, true_s = make(duration_s=24).mixture, 0.3 + CLOCKS_S[name]
    recording = opened(mixture[0], read_at(mixture[1], true_s))
    checkup = check(recording)
    timing = checkup.recording.timings[1]
    assert np.quantile(errors_s(timing, true_s), 0.9) < 0.5 / RATE
    assert (timing.start_s, timing.doubt) == (pytest.approx(0.3, abs=0.002), "")
    again = Checkup.from_json(recording, json.loads(json.dumps(checkup.to_json())))
    np.testing.assert_array_equal(again.recording.read(), checkup.recording.read())


def test_a_followed_track_is_the_one_that_a_shared_clock_would_have_given_even_if_of_the_same_length():
    mixture = scenes.podcast(duration_s=24).mixture[:, : len(TIMES_S)]
    checkup = check(opened(mixture[0], read_at(mixture[1], CLOCKS_S["a step"] - 1 / RATE)))
    assert "a rate that changes" in checkup.findings[0].text
    assert np.sum((checkup.recording.read()[1] - mixture[1]) ** 2) < 0.02 * np.sum(mixture[1] ** 2)


@pytest.mark.parametrize("lost_s", [0.01, 1.5])
def test_a_file_that_lost_sound_and_was_padded_to_the_length_of_the_other_is_brought_into_step(lost_s):
    mixture = scenes.podcast(duration_s=24).mixture
    padded = np.append(mixture[1, : 15 * RATE], later(mixture[1, 15 * RATE :], -lost_s))
    (cut,) = check(opened(mixture[0], padded)).recording.timings[1].cuts
    assert (cut.stop_s, cut.timing.start_s) == (pytest.approx(15, abs=0.6), pytest.approx(lost_s, abs=1e-4))


def test_the_files_of_a_recorder_whose_rate_changes_keep_one_timing():
    mixture = scenes.meeting(duration_s=24).mixture
    others = (read_at(channel, 0.3 + CLOCKS_S["a ramp"]) for channel in mixture[2:])
    recording = check(opened(mixture[:2], *others)).recording
    assert recording.timings[1].bends and on_one_clock(recording, [2, 3])


def test_a_clock_that_is_too_unsteady_to_follow_is_not_said_to_be_in_step():
    mixture = scenes.meeting(duration_s=24).mixture
    ppm = np.repeat(np.random.default_rng(0).uniform(-900, 900, 46), RATE // 2)
    texts = " ".join(f.text for f in check(opened(mixture[0], read_at(mixture[1], 0.3 + clock_s(ppm)))).findings)
    assert "only roughly" in texts and "brought into step" not in texts


def test_a_track_that_can_be_timed_only_in_part_is_not_said_to_be_in_step():
    mixture = scenes.podcast(duration_s=24).mixture
    findings = check(opened(mixture[0], np.append(mixture[1, RATE : 10 * RATE], mixture[1, : 10 * RATE : -1]))).findings
    texts = " ".join(finding.text for finding in findings)
    assert "only in part" in texts and "brought into step" not in texts


@pytest.mark.parametrize(("late_s", "length_s"), [(0, 6), (0.5, 12)])
def test_a_slow_walker_does_not_bend_the_clock(late_s, length_s):
    places = [scenes.rendered(scenes.scene(scenes.line(2, 0.5), [d], duration_s=12)) for d in range(60, 96, 3)]
    mixture = np.hstack([places[n].mixture[:, n * RATE : (n + 1) * RATE] for n in range(length_s)])
    timing = check(opened(mixture[0], mixture[1, round(late_s * RATE) :])).recording.timings[1]
    assert (timing.drift_ppm, timing.bends, timing.cuts) == (0, (), ())


def test_a_talker_who_moves_in_the_open_air_is_not_taken_for_drift():
    voice = scenes.podcast(duration_s=24).mixture[0, : len(TIMES_S)]
    pair = np.array([voice, read_at(voice, clock_s(25))]) + np.random.default_rng(0).normal(0, 1e-4, (2, len(voice)))
    assert check(opened(*pair)).recording.timings == (Timing(), Timing())


@pytest.mark.parametrize("leaks_db", [(-35, -200), (-200, -20), (-35, -30)])
def test_a_leak_through_headphones_moves_neither_a_file_nor_a_channel(leaks_db):
    sound = call(np.random.default_rng(0), leaks_db).astype(np.float32)
    for recording in (opened(*sound), opened(sound)):
        checkup = check(recording)
        np.testing.assert_array_equal(checkup.recording.read(), sound)
        assert not any("into step" in finding.text for finding in checkup.findings)


def test_a_leak_does_not_move_a_guest_who_says_little_in_a_long_call():
    rng = np.random.default_rng(0)
    sound = np.hstack([call(np.random.default_rng(1), (-35, -200), guest=0) for _ in range(12)])
    words = scenes.pair().images[1, 0, : 3 * RATE]
    sound[1, 99 * RATE : 102 * RATE] += words * sound[0].std() / words.std()
    assert check(opened(*sound + rng.normal(0, 1e-5, sound.shape))).recording.timings == (Timing(), Timing())


@pytest.mark.parametrize("by_s", [0.25, -0.25])
@pytest.mark.parametrize("talkers", [[0], [0, 1]])
def test_files_of_one_length_that_are_offset_by_as_much_as_an_echo_are_aligned(talkers, by_s):
    mixture = scenes.podcast(duration_s=24).images[talkers].sum(axis=0)
    timing = check(opened(mixture[0], later(mixture[1], by_s))).recording.timings[1]
    assert (timing.start_s, timing.doubt) == (pytest.approx(-by_s, abs=0.004), "")


def test_a_noisy_camera_is_timed_too():
    mixture = scenes.podcast(duration_s=24).mixture
    camera = mixture[1] + np.random.default_rng(0).normal(0, 1.5 * mixture[1].std(), mixture.shape[1])
    checkup = check(opened(mixture[0], camera[2 * RATE :]))
    assert checkup.recording.timings[1].start_s == pytest.approx(2, abs=0.004)


@pytest.mark.parametrize(
    ("make", "late_s"),
    [(scenes.podcast, {0: 0.5}), (scenes.meeting, {2: -0.5}), (scenes.meeting, {0: 0.2, 3: 0.2}), (scenes.meeting, {})],
)
def test_a_channel_that_lags_inside_its_file_is_brought_into_step_unless_the_user_says_not(make, late_s):
    mixture = make(duration_s=24).mixture
    recording = opened([later(channel, late_s.get(number, 0)) for number, channel in enumerate(mixture)])
    checkup, channels = check(recording), range(len(mixture))
    assert side_by_side(checkup.recording).late_s == pytest.approx(late_s, abs=0.0005)
    assert [finding.channel for finding in checkup.findings] == list(late_s)
    assert on_one_clock(checkup.recording, channels) == (not late_s) == (not outside(checkup.recording))
    again = Checkup.from_json(recording, json.loads(json.dumps(checkup.to_json())))
    np.testing.assert_array_equal(again.recording.read(), checkup.recording.read())
    assert channels_in_step(recording, channels, [], lambda: None, {0: 0}) is recording


@pytest.mark.parametrize(
    ("stamps_s", "start_s", "doubt"),
    [
        ((36_000, 36_003.5), 3.5, "stamp"),
        ((86_399, 1), 2, "stamp"),
        ((0.5, 86_398), -2.5, "stamp"),
        ((0, 50_000), 0, "untimed"),
    ],
)
def test_time_stamps_place_a_file_that_the_sound_cannot_unless_they_are_unrelated(stamps_s, start_s, doubt):
    sound = call(np.random.default_rng(0), (-200, -200))
    timing = check(opened(*sound, stamps_s=stamps_s)).recording.timings[1]
    assert (timing.start_s, timing.doubt) == (pytest.approx(start_s), doubt)


def test_the_sound_overrules_time_stamps_but_an_echo_does_not():
    mixture = scenes.podcast(duration_s=24).mixture
    timing = check(opened(mixture[0], mixture[1, RATE:], stamps_s=(100, 104))).recording.timings[1]
    assert timing.start_s == pytest.approx(1, abs=0.002)
    host, guest = call(np.random.default_rng(0), (-35, -200))
    assert check(opened(host, guest[2 * RATE :], stamps_s=(100, 102))).recording.timings[1] == Timing(2)
