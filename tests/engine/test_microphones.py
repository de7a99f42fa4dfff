"""Which channels are microphones, and what is done while one is faulty."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import bssgui
from bssgui.audio.recording import ArrayRecording, Recording
from bssgui.engine.checking.checkup import check
from bssgui.engine.result import Result
from tests import accidents, scenes
from tests.accidents import RATE, close, compressed, crackle, envelope, table, thump, timecode, with_added
from tests.measures import matched, mean_snr_db, snr_db


def checked(samples, rate=RATE):
    return check(ArrayRecording(np.array(samples, np.float32), rate))


def fader_move(mics, rng):
    faders = np.ones_like(mics)
    faders[0, mics.shape[1] // 2 :] = 0.4
    return np.sum(faders * mics, axis=0)


def automix(mics, rng):
    shares = envelope(mics, 0.1)
    return np.sum(mics * shares / shares.sum(axis=0), axis=0)


def denoised_beam(mics, rng):
    spectra = signal.stft(mics, nperseg=512)[2]
    beam = np.sum(spectra * np.exp(2j * np.pi * np.arange(257)[:, None] / 512 * rng.uniform(-2, 2, (4, 1, 1))), axis=0)
    power = np.abs(beam) ** 2
    beam *= np.maximum(0.1, 1 - 3 * np.quantile(power, 0.3, axis=1, keepdims=True) / power)
    return np.roll(compressed(signal.istft(beam)[1][: mics.shape[1]]), 700)


def static(mics, rng):
    bursts = np.repeat(rng.random(mics.shape[1] // 800 + 1) < 0.2, 800)[: mics.shape[1]]
    return (1e-4 + 0.2 * bursts) * rng.standard_normal(mics.shape[1])


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("room", "make", "words"),
    [
        (close, fader_move, "is a mix of channels"),
        (close, automix, "is a mix of channels"),
        (close, lambda mics, rng: np.roll(compressed(mics.sum(axis=0)), 30), "made from channels"),
        (table, lambda mics, rng: compressed(mics.sum(axis=0)), "is a mix of channels"),
        (table, denoised_beam, "is processed sound"),
        (table, lambda mics, rng: 0.2 * crackle(mics.shape[1], rng), "only crackle"),
        (close, lambda mics, rng: 0.2 * crackle(mics.shape[1], rng, 0.001), "only crackle"),
        (table, lambda mics, rng: np.roll(mics[0], 2) + 0.3 * crackle(mics.shape[1], rng), "crackle"),
        (table, static, "a noise of its own"),
        (table, lambda mics, rng: 0.1 * np.sin(2 * np.pi * 1000 * np.arange(mics.shape[1]) / RATE), "test tone"),
    ],
)
def test_what_is_no_microphone_is_left_out_with_the_reason(room, make, words, first):
    mics = room()[0]
    place = 0 if first else len(mics)
    checkup = checked(np.insert(mics, place, make(mics, np.random.default_rng(place)), axis=0))
    (finding,) = checkup.findings
    assert finding.channel == place and words in finding.text
    assert checkup.channels == tuple(n for n in range(len(mics) + 1) if n != place)


@pytest.mark.parametrize("rate", [16_000, 44_100])
@pytest.mark.parametrize("leak_db", [-65, -35])
def test_timecode_is_no_microphone_though_it_leaks_into_them(leak_db, rate):
    mics = close()[0]
    code = timecode(mics.shape[1], np.random.default_rng(1))
    samples = signal.resample_poly(np.vstack([code, mics + 10 ** (leak_db / 20) * code]), rate, RATE, axis=1)
    checkup = checked(samples, rate)
    assert checkup.channels == (1, 2) and "timecode" in checkup.findings[0].text


def test_a_stereo_mix_is_told_by_the_tracks_that_it_is_made_from():
    mics = close(3)[0]
    checkup = checked(np.vstack([np.array([[0.9, 0.7, 0.3], [0.3, 0.7, 0.9]]) @ mics, mics]))
    assert checkup.channels == (2, 3, 4)
    assert all("is a mix of channels 3, 4 and 5" in finding.text for finding in checkup.findings)


@pytest.mark.parametrize(
    "change",
    [
        compressed,
        lambda mic: np.roll(mic, 1600),
        lambda mic: mic * np.where(np.arange(len(mic)) < len(mic) // 2, 1, 2),
        lambda mic: np.concatenate([0.2 * np.sin(2 * np.pi * np.arange(8 * RATE) / 16), mic[8 * RATE :]]),
    ],
    ids=["automatic gain", "late", "knob", "line-up tone"],
)
def test_a_microphone_with_one_oddity_is_still_a_microphone(change):
    mics = table()[0].copy()
    mics[2] = change(mics[2])
    assert checked(mics).channels == (0, 1, 2, 3)


@pytest.mark.parametrize(("n_mics", "spacing_m"), [(3, 0.01), (8, 0.01), (16, 0.02)])
def test_the_middle_of_a_dense_array_is_no_mix(n_mics, spacing_m):
    mics = scenes.rendered(scenes.scene(scenes.line(n_mics, spacing_m), [40, 110], snr_db=50.0, duration_s=4.0)).mixture
    assert checked(mics).channels == tuple(range(n_mics))


class LongTake(Recording):
    """Twenty minutes of a host, and a second channel on which a guest speaks once."""

    sample_rate, n_channels, n_samples, name = RATE, 2, 1200 * RATE, "long"

    def __init__(self, at_s, hiss):
        self.host, guest = accidents.call(1.5, length_s=10)[1]
        self.guest, self.at, self.hiss = np.trim_zeros(guest), round(at_s * RATE), hiss

    def _read(self, start, stop):
        times = np.arange(start, stop)
        guest = self.guest.take(times - self.at, mode="clip") * (times >= self.at) * (times < self.at + len(self.guest))
        noise = self.hiss * np.random.default_rng(start).standard_normal(stop - start)
        return np.stack([self.host.take(times, mode="wrap"), guest + noise])


@pytest.mark.parametrize(("at_s", "hiss"), [(500.6, 1e-4), (977.2, 0)])
def test_a_channel_that_is_live_for_a_moment_is_kept(at_s, hiss):
    assert check(LongTake(at_s, hiss)).channels == (0, 1)


@pytest.mark.filterwarnings("ignore:Channel 2 thumps")
@pytest.mark.parametrize("room", [table, close])
def test_a_thump_stays_out_of_the_voices_heard_at_another_microphone(room):
    mics, images = room()
    knocked = with_added(mics, 1, 5.0, 0.9 * thump(np.random.default_rng(2)))
    (finding,) = checked(knocked).findings
    assert finding.channel == 1 and "thumps or rumbles at " in finding.text
    clean, mended, raw = (
        bssgui.separate(x.T, RATE, n_sources=2, mend=mend)
        for x, mend in ((mics, True), (knocked, True), (knocked, False))
    )
    at_first = np.equal(clean.own_mics, 0)
    scores = [
        snr_db(images[:, 0], matched(images[:, 0], r.audio(mic=0)))[at_first].mean() for r in (clean, mended, raw)
    ]
    assert scores[1] > min(scores[0] - 3, 30) and scores[1] > scores[2] + 1
    np.testing.assert_allclose(mended.tracks(1).sum(axis=0), knocked[1], atol=1e-5)
    again = Result.from_arrays(checked(knocked), dict(mended.to_arrays()))
    np.testing.assert_allclose(again.audio(), mended.audio(), atol=1e-5)


def test_voices_are_not_heard_at_a_microphone_that_crackles_for_a_while():
    mics, images = table()
    with pytest.warns(UserWarning, match="Channel 1 crackles from [34].. s to [56].. s"):
        result = bssgui.separate(with_added(mics, 0, 4.0, 0.2 * crackle(2 * RATE, np.random.default_rng(3))).T, RATE)
    assert result.own_mics == (1, 1) and sorted(result.channels) == [0, 1, 2, 3]
    assert mean_snr_db(images[:, 1], result.audio()) > 12


@given(st.integers(0, 3), st.floats(0.0, 11.6), st.floats(0.4, 0.9), st.integers(0, 99))
def test_a_thump_is_found_wherever_it_is(channel, start_s, height, seed):
    (finding,) = checked(with_added(table()[0], channel, start_s, height * thump(np.random.default_rng(seed)))).findings
    assert finding.channel == channel and finding.text.endswith("left out while it does.")


@pytest.mark.parametrize("length_s", [20, 120])
def test_a_guest_who_says_little_on_a_call_has_a_track(length_s):
    samples, voices = accidents.call(2.0, length_s=length_s)
    result = bssgui.separate(samples.T, RATE)
    assert result.own_mics == (0, 1)
    assert snr_db(voices, result.audio()).min() > 15


def test_a_guest_is_heard_at_their_own_microphone_though_the_host_is_loud_in_it():
    images = close()[1].copy()
    images[0, 1] *= 0.9 * images[0, 0].std() / images[0, 1].std()
    images[1, 0] *= 0.6 * images[1, 1].std() / images[1, 0].std()
    result, own = bssgui.separate(images.sum(axis=0).T, RATE, n_sources=2), images[[0, 1], [0, 1]]
    assert result.own_mics == (0, 1) and snr_db(own, matched(own, result.audio())).min() > 12


@pytest.mark.filterwarnings("ignore:Channel 2")
def test_a_thump_starts_no_turn():
    mics = accidents.at_half_scale(scenes.meeting(duration_s=20.0))[0]
    clean = bssgui.turns(bssgui.separate(mics.T, RATE, n_sources=3))
    longest = max(clean, key=lambda turn: turn.stop_s - turn.start_s)
    knocked = with_added(mics, 1, (longest.start_s + longest.stop_s) / 2, thump(np.random.default_rng(4)))
    assert len(bssgui.turns(bssgui.separate(knocked.T, RATE, n_sources=3))) == len(clean)


def test_a_packet_that_some_microphones_lose_does_not_spoil_the_voices():
    mics, images = accidents.at_half_scale(scenes.meeting(duration_s=20.0))
    lossy = mics.copy()
    for start in np.argsort(-np.abs(mics[0, ::RATE]))[:4] * RATE:
        lossy[2:, start : start + 320] = 0
    mended, raw = (
        mean_snr_db(images[:, 0], bssgui.separate(lossy.T, RATE, n_sources=3, mend=mend).audio(0))
        for mend in (True, False)
    )
    assert mended > max(18, raw + 1)


@pytest.mark.parametrize("late_s", [0.1, 0.25, 0.5])
def test_speech_from_before_the_other_microphone_starts_is_no_fault(late_s):
    mics = scenes.pair().mixture[:, RATE:].copy()
    mics[1, : round(late_s * RATE)] = 0
    assert checked(mics).findings == ()


def test_a_popping_p_on_a_call_is_left_as_recorded():
    samples, voices = accidents.call(2.0)
    start_s = np.flatnonzero(voices[1])[0] / RATE
    popped = with_added(samples, 1, start_s + 0.5, 0.5 * thump(np.random.default_rng(5)))
    assert checked(popped).findings == ()
