import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from bssgui.audio import devices
from bssgui.audio.playback import Player
from bssgui.audio.programme import FADE_S
from bssgui.errors import InputError, OutputError

RATE = 16_000
FADE = round(FADE_S * RATE)


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def clock(start, stop):
    """A sound whose value tells the position."""
    return (np.arange(start, stop) + 1) / 2**20


def positions(heard):
    return heard.astype(float) * 2**20 - 1


def tone(start, stop):
    return 0.5 * np.sin(2 * np.pi * 110 * np.arange(start, stop) / RATE)


@pytest.fixture
def player(speaker, monkeypatch):
    monkeypatch.setattr("bssgui.audio.performance._PATIENCE_S", 0.5)  # a busy test machine is no slow feed
    player = Player()
    yield player
    player.close()
    assert all(stream.closed for stream in speaker.streams)


def test_every_sample_is_played_once_and_play_then_starts_again(player, speaker):
    player.load(clock, RATE, 9000)
    player.play()
    until(lambda: not player.playing)
    left, right = speaker.heard()
    np.testing.assert_array_equal(left, right)
    np.testing.assert_array_equal(positions(left[FADE : 9000 - FADE]), np.arange(FADE, 9000 - FADE))
    assert len(left) > 9000 and not left[9000:].any()
    assert player.position == 9000
    player.play()
    assert player.playing and player.position < 9000


def test_a_change_of_feed_is_heard_soon_without_gap_click_or_lost_position(player, speaker):
    player.load(lambda start, stop: [clock(start, stop), np.full(stop - start, 0.5)], RATE, 10 * RATE)
    player.play()
    until(lambda: player.position > 3000)
    asked_at = []

    def other(start, stop):
        asked_at.append(speaker.heard().shape[1])
        return [clock(start, stop), np.full(stop - start, -0.5)]

    player.refresh(other)
    until(lambda: speaker.heard()[1, -1] == -0.5)
    left, right = speaker.heard()[:, FADE:]
    np.testing.assert_array_equal(positions(left), np.arange(len(left)) + FADE)
    assert np.abs(np.diff(right)).max() < 2 / FADE
    assert np.argmax(right < 0) - asked_at[0] < RATE  # long before the queue has played out


def test_the_old_sound_plays_on_while_a_slow_feed_gets_ready(player, speaker):
    ready, furthest = threading.Event(), []
    player.load(lambda start, stop: furthest.append(stop) or clock(start, stop), RATE, 10 * RATE)
    player.play()
    until(lambda: furthest and furthest[-1] > 2 * RATE)
    player.refresh(lambda start, stop: ready.wait() and [clock(start, stop), -clock(start, stop)])
    begun = player.position
    until(lambda: player.position > begun + RATE // 2)
    ready.set()
    until(lambda: speaker.heard()[1, -1] < 0)
    left = speaker.heard()[0, FADE:]
    np.testing.assert_array_equal(positions(left), np.arange(len(left)) + FADE)


def test_a_feed_that_stalls_gives_silence_without_a_click_and_skips_nothing(player, speaker, monkeypatch):
    monkeypatch.setattr("bssgui.audio.performance._PATIENCE_S", 0.001)
    ready = threading.Event()
    player.load(lambda start, stop: (start == 0 or ready.wait()) and np.full(stop - start, 0.5), RATE, 6000)
    player.play()
    until(lambda: speaker.heard().shape[1] > 5000)
    assert player.position < 4200
    ready.set()
    until(lambda: not player.playing)
    left = speaker.heard()[0]
    assert np.count_nonzero(left) == 6000
    assert np.abs(np.diff(left)).max() < 1 / FADE


@pytest.mark.parametrize("length", [700, 5003])
def test_a_loop_repeats_exactly(player, speaker, length):
    player.load(clock, RATE, RATE)
    player.set_span((2000, 2000 + length), loop=True)
    player.play()
    until(lambda: speaker.heard().shape[1] > 12_000)
    assert 2000 <= player.position < 2000 + length
    phase = np.arange(12_000) % length
    np.testing.assert_array_equal(positions(speaker.heard()[0, :12_000])[phase >= FADE], 2000 + phase[phase >= FADE])


def test_seeks_loops_and_pauses_never_click(player, speaker):
    player.load(tone, RATE, 10 * RATE)
    player.play()
    actions = [
        lambda: player.seek(50_036),
        lambda: player.set_span((1000, 1837), loop=True),
        lambda: player.set_span(None),
        player.pause,
        player.play,
        lambda: player.set_span((0, 20_036)),
        lambda: player.seek(19_000),
    ]
    for action in actions:
        length = speaker.heard().shape[1]
        until(lambda length=length: not player.playing or speaker.heard().shape[1] > length + 2000)
        action()
    until(lambda: not player.playing)
    assert player.position == 20_036
    assert np.abs(np.diff(speaker.heard()[0])).max() < 2 * np.abs(np.diff(tone(0, RATE))).max()


def test_pause_keeps_the_position(player, speaker):
    player.load(clock, RATE, 10 * RATE)
    player.seek(RATE)
    player.play()
    until(lambda: player.position > RATE + 1000)
    player.pause()
    position = player.position
    until(lambda: speaker.streams[0].closed)
    assert position == player.position == RATE + np.count_nonzero(speaker.heard()[0]) - FADE
    speaker.forget()
    player.play()
    until(lambda: speaker.heard().shape[1] > FADE)
    assert positions(speaker.heard()[0, FADE]) == position + FADE


def test_a_device_that_refuses_the_rate_gets_the_same_sound_at_its_own(player, speaker):
    speaker.rates = [44_100]
    player.load(tone, RATE, 8000)
    player.play()
    until(lambda: not player.playing)
    expected = 0.5 * np.sin(2 * np.pi * 110 * np.arange(22_050) / 44_100)
    np.testing.assert_allclose(speaker.heard()[0, 300:21_700], expected[300:21_700], atol=2e-4)
    assert player.position == 8000


def test_a_device_that_goes_is_reported_and_the_next_one_takes_over(player, speaker, monkeypatch):
    player.load(clock, RATE, 10 * RATE)
    player.set_device("Speakers")
    player.play()
    until(lambda: player.position > 1000)
    with monkeypatch.context() as patch:
        patch.setattr(devices, "SILENT_FOR_S", 0.1)
        speaker.unplug()
        until(lambda: not player.playing)
    assert "has gone" in player.take_problem()
    assert player.take_problem() is None
    position = player.position
    with pytest.raises(OutputError, match="connect speakers"):
        player.play()
    speaker.plugged = ["Projector"]
    player.play()
    assert speaker.streams[-1].name == "Projector"
    assert player.position >= position > 1000


def test_rescan_finds_a_new_device_and_playing_moves_to_it(player, speaker):
    player.load(clock, RATE, 10 * RATE)
    player.play()
    speaker.plugged.append("Projector")
    player.rescan()
    assert devices.names("output") == ["Speakers", "Projector"]
    player.set_device("Projector")
    assert player.playing and speaker.streams[-1].name == "Projector"


def test_a_feed_that_fails_stops_playing_with_its_reason(player):
    def broken(start, stop):
        raise InputError("The file has gone.")

    player.load(broken, RATE, RATE)
    player.play()
    until(lambda: not player.playing)
    assert player.take_problem() == "The file has gone."


def test_without_portaudio_the_error_says_how_to_get_sound(monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    player = Player()
    player.load(clock, RATE, RATE)
    with pytest.raises(OutputError, match=r"needs the PortAudio library: .*install"):
        player.play()


@pytest.mark.skipif(sys.platform != "linux", reason="uses ALSA's file plugin")
def test_the_samples_reach_a_real_portaudio_stream(tmp_path):
    (tmp_path / "alsa.conf").write_text(
        f'pcm.!default {{ type file; slave.pcm {{ type null }} file "{tmp_path}/out.raw"; format raw }}'
    )
    script = """
import time, numpy as np
from bssgui.audio import performance, playback
performance._PATIENCE_S = 5
player = playback.Player()
player.load(lambda start, stop: (np.arange(start, stop) + 1) / 2**20, 16_000, 100_000)
player.play()
while player.playing:
    time.sleep(0.01)
player.close()
"""
    environment = {**os.environ, "ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True, timeout=60)
    left = np.trim_zeros(np.fromfile(tmp_path / "out.raw", np.float32)[::2])
    np.testing.assert_array_equal(positions(left[FADE:-FADE]), np.arange(FADE, 100_000 - FADE))
