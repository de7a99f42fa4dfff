import subprocess
import sys
import wave

import numpy as np
import pytest
import soundfile

from bssgui.audio import devices
from bssgui.audio.capture import Recorder
from bssgui.audio.reading import open_recording
from bssgui.errors import OutputError
from tests.audio.test_playback import until


def test_what_was_heard_is_kept_without_a_gap_when_the_device_goes(speaker, tmp_path, monkeypatch):
    speaker.sound = lambda start, stop: np.outer([1, 2, 0, 0], np.arange(start, stop)) / 2**23
    speaker.rates = [44_100]
    recorder = Recorder(None, 3)
    until(lambda: recorder.take_peaks().any())
    recorder.start(tmp_path / "take.wav")
    until(lambda: recorder.n_samples > 2000)
    monkeypatch.setattr(devices, "SILENT_FOR_S", 0.3)
    until(lambda: recorder.n_samples > 4000)
    speaker.unplug()
    until(lambda: recorder.problem)
    recorder.close()
    recording = open_recording([tmp_path / "take.wav"])
    assert (recording.sample_rate, recording.n_channels, recording.n_samples) == (44_100, 3, recorder.n_samples)
    assert (np.diff(recording.read() * 2**23).T == [1, 2, 0]).all()


def test_an_existing_file_is_never_recorded_over(speaker, tmp_path):
    (tmp_path / "take.wav").write_text("earlier")
    recorder = Recorder(None, 2)
    with pytest.raises(OutputError, match="exists"):
        recorder.start(tmp_path / "take.wav")
    recorder.close()
    assert (tmp_path / "take.wav").read_text() == "earlier"


def test_a_recording_survives_a_kill_for_a_reader_that_believes_the_header(tmp_path):
    script = """
import sys, time, pathlib, numpy as np
from bssgui.audio import capture, devices
from tests.soundcard import SoundCard
card = SoundCard()
card.sound = lambda start, stop: np.full((2, stop - start), 0.25)
devices.portaudio = lambda: card
recorder = capture.Recorder(None, 2)
recorder.start(pathlib.Path(sys.argv[1]))
while recorder.n_samples < 5000:
    time.sleep(0.01)
print(recorder.n_samples, flush=True)
time.sleep(60)
"""
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "take.wav"], stdout=subprocess.PIPE) as process:
        n_samples = int(process.stdout.readline())
        process.kill()
    with wave.open(str(tmp_path / "take.wav")) as strict:
        assert strict.getnframes() >= n_samples
    samples = open_recording([tmp_path / "take.wav"]).read()
    assert samples.shape[1] >= n_samples and (samples == 0.25).all()


def test_a_loss_that_the_device_does_not_report_is_told_and_what_follows_stays_on_time(speaker, tmp_path):
    speaker.sound = lambda start, stop: np.outer([1, 1], np.arange(start, stop) + 1) / 2**23
    recorder = Recorder(None, 2)
    recorder.start(tmp_path / "take.wav")
    until(lambda: recorder.n_samples > 24_000)
    resumed = recorder.n_samples + 48_000
    speaker.loses = lambda start: resumed - 24_000 <= start < resumed
    until(lambda: recorder.n_samples > resumed + 24_000)
    recorder.close()
    counts = soundfile.read(tmp_path / "take.wav")[0][:, 0] * 2**23
    ((at_s, lost_s),) = recorder.dropouts
    assert lost_s == pytest.approx(0.5, abs=0.01)
    assert np.flatnonzero(counts == 0)[0] == round(at_s * 48_000)
    assert counts[-1] - counts[0] == pytest.approx(len(counts), abs=480)
    assert np.count_nonzero(counts) == counts[-1] - counts[0] + 1 - 24_000


def test_an_input_that_has_gone_is_never_replaced(speaker):
    speaker.plugged = ["Laptop", "Array"]
    speaker._initialize()
    speaker.plugged = ["Laptop"]
    with pytest.raises(OutputError, match="“Array” is not connected"):
        Recorder("Array", 2)
    assert not speaker.streams


@pytest.mark.parametrize("kind", ["input", "output"])
def test_two_devices_of_one_name_stay_two(speaker, kind):
    speaker.plugged = ["USB", "Laptop", "USB"]
    speaker._initialize()
    assert devices.names(kind) == ["USB, 1 of 2", "Laptop", "USB, 2 of 2"]
    for name in devices.names(kind):
        devices.close_stream(devices.open_stream(kind, name, 48_000, 2, print))
    assert [stream.device for stream in speaker.streams] == [0, 1, 2]


def test_a_twin_does_not_answer_for_the_one_that_was_unplugged(speaker):
    speaker.plugged = ["USB", "USB"]
    speaker._initialize()
    first, _ = devices.names("input")
    speaker.plugged = ["USB"]
    speaker._initialize()
    with pytest.raises(OutputError, match="not connected"):
        Recorder(first, 2)


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has COM")
def test_a_stream_s_thread_has_com():
    import ctypes

    answers = []
    thread = devices.stream_thread("trial", lambda: answers.append(ctypes.windll.ole32.CoInitializeEx(None, 0)))
    thread.start()
    thread.join()
    assert answers == [1]  # S_FALSE, which means that it had it already
