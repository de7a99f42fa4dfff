"""The user's word against the check-up's: channels, offsets and positions."""

import warnings

import numpy as np
import pytest
import soundfile

import bssgui
from bssgui import InputError
from bssgui.audio.multitrack import Cut, Multitrack, Timing
from bssgui.audio.recording import ArrayRecording
from bssgui.engine.checking.checkup import Checkup, check
from bssgui.engine.checking.offsets import read_offset, time_text
from bssgui.engine.geometry import Geometry
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.methods.catalogue import METHODS
from tests import scenes
from tests.recorders import write_two_recorders
from tests.takes import QUICK, RATE


def told(*arguments, **keywords):
    """A separation, and its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = bssgui.separate(*arguments, **(QUICK | keywords))
    return result, [str(each.message) for each in caught]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, 0, -0.5)], ids=str)
def test_every_method_takes_copies_and_silence_and_loses_no_voice(method, gains):
    images = scenes.tiny().images[:, :1, :RATE] * np.float32(gains)[:, None]
    mixture, channels = images.sum(axis=0), tuple(range(len(gains)))
    checkup = check(ArrayRecording(mixture, RATE))
    assert checkup.refusal
    result = Run(checkup, Settings(method, 2, channels), images).finish()
    for mic in channels:
        np.testing.assert_allclose(result.tracks(mic).sum(axis=0), mixture[mic], atol=1e-5, equal_nan=False)
    assert all(gains[mic] for mic in result.own_mics)
    assert result.audio().sum(axis=0).std() > 0.3 * mixture.std(axis=1).max()


def test_a_refusal_says_how_to_overrule_it_and_is_then_a_true_warning():
    samples = scenes.tiny().mixture[[0, 0]].T
    with pytest.raises(InputError, match=r"really mono.*channels=\[0, 1\]"):
        bssgui.separate(samples, RATE)
    result, (refusal, verdict) = told(samples, RATE, channels=[0, 1], mend=False)
    assert result.channels == (0, 1) and not result.settings.mend
    assert "really mono" in refusal and "all the same" in refusal
    assert verdict == "Channel 2 is a copy of channel 1, but you chose to use it."


@pytest.mark.parametrize(
    ("spoil", "reason"), [(lambda x: x[:1], "mono"), (lambda x: 0 * x, "silent"), (lambda x: x[:, :900], "too short")]
)
@pytest.mark.parametrize("channels", [None, [0, 1]])
def test_the_impossible_stays_refused_and_promises_no_way_round(spoil, reason, channels):
    with pytest.raises(InputError, match=reason) as error:
        bssgui.separate(spoil(scenes.tiny().mixture).T, RATE, channels=channels)
    assert "all the same" not in str(error.value)


def test_a_thump_is_not_said_to_be_mended_when_it_is_not():
    samples = scenes.array().mixture.copy()
    samples[1, 40_000:42_400] += 30 * samples.std() * np.hanning(2400) * np.sin(np.arange(2400) / 40)
    checkup = check(ArrayRecording(samples, 16_000))
    (mended,), (as_recorded,) = checkup.warnings, checkup.with_channels(None, mend=False).warnings
    assert mended.startswith("Channel 2") and "you chose" not in mended
    assert as_recorded.endswith(", but you chose to use it as recorded.")
    assert "left out" not in as_recorded


def test_a_channel_with_no_position_is_left_out_unless_it_is_named():
    rendering = scenes.array(duration_s=2.0)
    mics_m = [None, *rendering.mics_m[1:]]
    result, (warning,) = told(rendering.mixture.T, 16_000, mics_m=mics_m, method="embfp")
    assert result.channels == (1, 2, 3) and warning == "Channel 1 has no position, so it is left out."
    result, (warning,) = told(rendering.mixture.T, 16_000, mics_m=mics_m, channels=range(4), method="embfp")
    assert result.channels == (1, 0, 2, 3) and "left out" not in warning
    np.testing.assert_allclose(np.sort(result.azimuths_deg(mics_m)), rendering.azimuths_deg, atol=8)
    with pytest.raises(InputError, match="no two microphones have positions"):
        told(rendering.mixture.T, 16_000, channels=[0, 1])[0].azimuths_deg(mics_m)


def test_a_microphone_comes_back_when_its_copy_has_no_position():
    checkup = check(ArrayRecording(scenes.tiny().mixture[[0, 0, 1]], RATE))
    placed = checkup.with_positions(Geometry.of([None, (0, 0), (0.1, 0)]))
    assert (checkup.channels, placed.channels) == ((0, 2), (1, 2))
    assert placed.warnings == ["Channel 1 has no position, so it is left out."]
    too_few = checkup.with_positions(Geometry.of([(0, 0), (0.1, 0), None]))
    assert too_few.refusal and not too_few.with_channels((0, 2)).refusal


def test_directions_come_from_the_microphones_on_one_clock_alone():
    rendering = scenes.array(duration_s=2.0)

    def separated(*recorders):
        tracks = [ArrayRecording(rendering.mixture[part], 16_000) for part in recorders]
        recording = Multitrack(tracks, [Timing(number / 2000) for number in range(len(tracks))])
        return Run(Checkup(recording, tuple(range(recording.n_channels))), Settings("embfp", 2)).finish()

    found = separated([0], [1, 2, 3]).azimuths_deg(rendering.mics_m)
    np.testing.assert_allclose(np.sort(found), rendering.azimuths_deg, atol=8)
    with pytest.raises(InputError, match="share a clock"):
        separated([0], [1]).azimuths_deg(rendering.mics_m[:2])


@pytest.mark.parametrize(
    "offsets_s", [{1: 0.25}, {"phone.wav": 0.25}, {"phone": 0.25}, [None, 0.25], np.array([0, 0.25])]
)
def test_a_typed_offset_is_used_to_the_sample_and_kept(tmp_path, offsets_s):
    paths = write_two_recorders(tmp_path)
    checkup = check(bssgui.load(paths), offsets_s=offsets_s)
    again = Checkup.from_json(bssgui.load(paths), checkup.to_json())
    phone = soundfile.read(paths[1], dtype="float32")[0]
    assert np.array_equal(again.recording.read()[1, RATE // 4 :][: len(phone)], phone)
    assert again.typed_s[1] == 0.25 and again.findings == checkup.findings
    (warning,) = again.warnings
    assert "phone.wav is kept" in warning and "0.250 s out of step with desk.wav" in warning


@pytest.mark.parametrize("start_s", [2.0, -0.25])
def test_files_that_are_timed_against_the_main_file_move_with_it(tmp_path, start_s):
    recording = bssgui.load(write_two_recorders(tmp_path))
    found, moved = check(recording), check(recording, offsets_s={"desk.wav": start_s})
    assert np.array_equal(moved.recording.read()[:, -5 * RATE :], found.recording.read()[:, -5 * RATE :])
    assert moved.recording.timings[0] == Timing(start_s) and found.warnings[0] in moved.warnings
    assert "out of step" not in " ".join(check(recording, offsets_s=[start_s, start_s + 0.52]).warnings)
    assert "out of step" in check(recording, offsets_s=[start_s, start_s]).warnings[0]
    with pytest.raises(InputError, match="2000 s of silence"):
        check(recording, offsets_s={0: 2000})


def test_a_file_that_shares_no_sound_stays_when_the_main_file_moves(tmp_path):
    paths = write_two_recorders(tmp_path)
    soundfile.write(paths[1], np.random.default_rng(0).normal(0, 0.01, 6 * RATE), RATE)
    assert check(bssgui.load(paths), offsets_s={0: 2.0}).recording.timings == (Timing(2.0), Timing())


def test_cuts_and_bends_move_with_their_track():
    track = ArrayRecording(scenes.tiny().mixture, RATE)
    timing = Timing(0.25, 50, (Cut(1.0, 1.25, Timing(0.5, 50)),), bends=((0.0, 0.0), (1.0, 0.001)))
    later = timing.later(3).read(track, RATE, 3 * RATE, 5 * RATE)
    np.testing.assert_allclose(later, timing.read(track, RATE, 0, 2 * RATE), atol=1e-4)


@pytest.mark.parametrize(
    ("offsets_s", "reason"),
    [
        (0.5, "offsets_s must"),
        ([0.5], "has 2 files"),
        ({2: 0.5}, "no file 3"),
        ({"tablet.wav": 1}, "None of .* is called tablet.wav"),
        ({1: 1, "phone": 2}, "same file"),
        ({1: "1"}, "number of seconds"),
        ({1: True}, "number of seconds"),
        ({1: np.nan}, "12 hours"),
        ({1: 10**400}, "12 hours"),
        ({1: 500}, "share no time"),
        ({1: -500}, "share no time"),
        ([-500, -500], "share no time"),
    ],
)
def test_a_bad_offset_is_refused_with_its_cause(tmp_path, offsets_s, reason):
    with pytest.raises(InputError, match=reason):
        bssgui.separate(write_two_recorders(tmp_path), offsets_s=offsets_s)


def test_offsets_are_read_as_people_type_them():
    texts = {"2.5": 2.5, " −0,04 s": -0.04, "+250ms": 0.25, "-1:02.5": -62.5, "1:00:00": 3600, ".5 S": 0.5}
    assert {text: read_offset(text) for text in texts} == texts
    rng = np.random.default_rng(0)
    for time_s in rng.normal(size=200) * 10.0 ** rng.uniform(-8, 4, 200):
        assert read_offset(time_text(time_s)) == time_s
    for text in ("", "soon", "nan", "1:75", "1,000.5", "1:02 ms", "--1"):
        with pytest.raises(InputError, match="An offset is a time"):
            read_offset(text)


def test_an_offset_of_0_leaves_a_late_channel_as_it_was_recorded():
    samples = scenes.array().mixture.copy()
    samples[1] = np.pad(samples[1], (8000, 0))[:-8000]
    timed = check(ArrayRecording(samples, 16_000))
    assert not np.array_equal(timed.recording.read(), samples)
    as_told = check(timed.recording, offsets_s=[0])
    assert np.array_equal(as_told.recording.read(), samples) and "as you asked" in as_told.findings[-1].text
