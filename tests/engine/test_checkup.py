import json

import numpy as np
import pytest
import soundfile

import bssgui
from bssgui.audio.reading import open_recording
from bssgui.audio.recording import ArrayRecording, Recording
from bssgui.engine.checking.checkup import Checkup, check
from bssgui.errors import InputError
from tests import scenes
from tests.audio.files import encode

RATE = 16_000


def checked(*channels):
    return check(ArrayRecording(np.array(channels, np.float32), RATE))


def hiss(like, level=1e-3, seed=0):
    return level * np.random.default_rng(seed).standard_normal(len(like))


def in_16_bits(samples):
    return np.round(samples * 2**15) / 2**15


@pytest.fixture
def pair():
    mixture = scenes.pair().mixture
    return mixture * 0.5 / np.abs(mixture).max()


@pytest.mark.parametrize("make", [scenes.pair, scenes.stereo, scenes.array, scenes.meeting, scenes.podcast])
def test_a_sound_recording_is_left_as_it_is(make):
    recording = ArrayRecording(make().mixture, make().sample_rate)
    assert check(recording) == Checkup(recording, tuple(range(recording.n_channels)))


@pytest.mark.parametrize("azimuths_deg", [[90], [70, 110]])
def test_microphones_2_cm_apart_are_not_taken_for_copies(azimuths_deg):
    rendering = scenes.rendered(scenes.scene(scenes.line(2, 0.02), azimuths_deg, t60_s=0.15, snr_db=60))
    assert checked(*rendering.mixture).channels == (0, 1)


def test_voices_panned_apart_are_not_mono():
    first, second = scenes.pair().images[:, 0]
    assert checked(first + 0.8 * second, 0.8 * first + second).refusal is None


@pytest.mark.parametrize(("gain", "offset"), [(1e-30, 0), (1e-4, 0), (1e15, 0), (0.1, 0.5)])
def test_level_and_dc_change_nothing(pair, gain, offset):
    checkup = checked(*(gain * pair + offset))
    assert (checkup.channels, checkup.findings) == ((0, 1), ())


def test_a_faint_or_noisy_microphone_is_still_a_microphone(pair):
    assert checked(pair[0], 1e-4 * pair[1]).channels == (0, 1)
    assert checked(pair[0], pair[1] + hiss(pair[1], 2 * pair.std())).channels == (0, 1)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda x: 0 * x, "is silent"),
        (lambda x: 0 * x + 0.01, "is silent"),
        (hiss, "is dead"),
        (lambda x: in_16_bits(hiss(x, 4e-6)), "is dead"),
        (lambda x: hiss(x) + 0.05 * np.sin(2 * np.pi * 50 * np.arange(len(x)) / RATE), "is dead"),
        (lambda x: hiss(x) + (np.arange(len(x)) == 9000), "is dead"),
        (lambda x: x, "a copy of channel 1"),
        (lambda x: in_16_bits(-0.1 * x), "an inverted copy of channel 1"),
    ],
)
def test_a_useless_channel_is_named_and_left_out(pair, fault, words):
    checkup = checked(pair[0], fault(pair[0]), pair[1])
    (finding,) = checkup.findings
    assert (checkup.channels, checkup.refusal, finding.channel) == ((0, 2), None, 1)
    assert finding.text.startswith("Channel 2 ") and words in finding.text


@pytest.mark.parametrize(
    ("others", "reason"),
    [
        (lambda x: [], "is mono"),
        (lambda x: [x, x], "really mono"),
        (lambda x: [in_16_bits(0.3 * x)], "really mono"),
        (lambda x: [x + hiss(x, 0.01 * x.std())], "really mono"),
        (lambda x: [hiss(x)], "silent or dead"),
    ],
)
def test_a_recording_with_no_spatial_information_is_refused_with_the_reason(pair, others, reason):
    with pytest.raises(InputError, match=reason):
        bssgui.separate(np.array([pair[0], *others(pair[0])]).T, RATE)


@pytest.mark.parametrize("n_samples", [1, 100, 7999])
def test_a_moment_is_refused(pair, n_samples):
    assert "too short" in checked(*pair[:, :n_samples]).refusal


def test_silence_is_refused():
    assert "silent" in checked(np.zeros(RATE), np.zeros(RATE)).refusal


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "libmp3lame"), ("m4a", "aac"), ("opus", "libopus")])
def test_a_codec_neither_hides_mono_nor_fakes_it(tmp_path, pair, suffix, codec):
    def refusal(samples):
        path = encode(tmp_path / f"talk.{suffix}", samples, RATE, codec, bit_rate=64_000)
        return check(open_recording([path])).refusal

    assert "really mono" in refusal([pair[0], 0.6 * pair[0]])
    assert refusal(pair) is None


@pytest.mark.parametrize(("suffix", "codec"), [("mp3", "libmp3lame"), ("m4a", "aac"), ("opus", "libopus")])
@pytest.mark.parametrize("gain", [0.6, 0.1, -0.5])
def test_panned_mono_is_mono_at_a_low_bit_rate(tmp_path, pair, suffix, codec, gain):
    path = encode(tmp_path / f"talk.{suffix}", [pair[0], gain * pair[0]], RATE, codec, bit_rate=24_000)
    assert "really mono" in check(open_recording([path])).refusal


def test_coded_mono_is_still_mono_when_saved_as_wav(tmp_path, pair):
    path = encode(tmp_path / "talk.m4a", [pair[0], 0.3 * pair[0]], RATE, "aac", bit_rate=32_000)
    assert "really mono" in checked(*open_recording([path]).read()).refusal


def test_a_brief_even_sound_is_not_dead_though_no_other_channel_shares_it(pair):
    speech = pair[0, RATE : 2 * RATE]
    swelling = hiss(speech, 0.05) * np.linspace(0.4, 1.2, RATE)
    assert checked(speech, swelling).channels == (0, 1)
    assert checked(speech, hiss(speech, 0.05)).channels == (0,)


def test_a_voice_under_loud_hiss_is_not_dead():
    first, second = scenes.pair(sample_rate=48_000, duration_s=12.0).images[:, 0]
    samples = np.array([first, second + hiss(second, second.std())], np.float32)
    assert check(ArrayRecording(samples, 48_000)).channels == (0, 1)


@pytest.mark.parametrize("gain", [1, 0.3])
def test_clipping_is_reported_at_any_level_and_the_channel_kept(pair, gain):
    clipped = (6 * pair[1]).clip(-1, 1)
    checkup = checked(pair[0], gain * clipped)
    (finding,) = checkup.findings
    assert checkup.channels == (0, 1) and "Channel 2 is clipped" in finding.text
    share = float(finding.text.split("%")[0].split()[-1])
    assert share == pytest.approx(100 * np.mean(np.abs(clipped) == 1), abs=0.15)


def test_samples_that_are_not_numbers_are_reported(pair):
    pair[1, 5000:5010] = np.nan
    checkup = checked(*pair)
    assert checkup.channels == (0, 1) and "not numbers" in checkup.findings[0].text


class Hour(Recording):
    """Three microphones, the last of which is plugged in for three minutes."""

    sample_rate, n_channels, n_samples, name = RATE, 3, 3600 * RATE, "hour"
    n_read = 0

    def _read(self, start, stop):
        self.n_read += stop - start
        times = np.arange(start, stop)
        samples = scenes.array().mixture[:3].take(times, axis=1, mode="wrap")
        samples[2] = np.where(np.abs(times / RATE - 3000) < 90, samples[2], hiss(times, 1e-4, start))
        return samples


def test_an_hour_is_sampled_and_a_channel_that_is_live_for_minutes_is_kept():
    recording = Hour()
    assert check(recording).channels == (0, 1, 2)
    assert recording.n_read < recording.n_samples / 10


def test_a_saved_check_up_gives_the_same_samples_again(tmp_path, pair):
    paths = [tmp_path / "near.wav", tmp_path / "unplugged.wav", tmp_path / "phone.flac"]
    for path, samples in zip(paths, (pair[0], hiss(pair[0]), pair[1, 8000:]), strict=True):
        soundfile.write(path, samples, RATE)
    checkup = check(open_recording(paths))
    dead, late = (finding.text for finding in checkup.findings)
    assert "Channel 2 (unplugged.wav) is dead" in dead and "phone.flac starts 0.500 s late" in late
    again = Checkup.from_json(open_recording(paths), json.loads(json.dumps(checkup.to_json())))
    assert (again.channels, again.findings) == ((0, 2), checkup.findings)
    np.testing.assert_array_equal(again.recording.read(), checkup.recording.read())


def test_it_can_be_cancelled(pair):
    def cancel(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(ArrayRecording(pair, RATE), cancel)
