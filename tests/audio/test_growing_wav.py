import wave

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio import growing_wav
from bssgui.audio.growing_wav import GrowingWav
from bssgui.audio.reading import open_recording
from tests.disk import files_up_to


def noise(n_samples, n_channels):
    return (np.random.default_rng(n_samples).integers(-(2**23), 2**23, (n_samples, n_channels)) / 2**23).astype("f4")


@given(st.integers(1, 5), st.lists(st.tuples(st.integers(1, 99), st.integers(0, 9)), min_size=1, max_size=4))
def test_it_is_whole_after_every_write_for_a_reader_that_believes_the_header(tmp_path_factory, n_channels, writes):
    path = tmp_path_factory.mktemp("take") / "take.wav"
    file, expected = GrowingWav(path, 48_000, n_channels), np.zeros((0, n_channels))
    for n_samples, n_silent in writes:
        file.append(noise(n_samples, n_channels))
        file.insert_silence(file.n_samples // 2, n_silent)
        expected = np.concatenate([expected, noise(n_samples, n_channels)])
        expected = np.insert(expected, [len(expected) // 2] * n_silent, 0, axis=0)
        with wave.open(str(path)) as strict:
            assert strict.getnframes() == len(expected)
        assert int.from_bytes(path.read_bytes()[4:8], "little") == path.stat().st_size - 8
        np.testing.assert_array_equal(soundfile.read(path, always_2d=True)[0], expected)
    file.close()


def test_it_becomes_rf64_when_riff_cannot_hold_it(tmp_path, monkeypatch):
    monkeypatch.setattr(growing_wav, "_RIFF_MOST_BYTES", 10_000)
    file, samples = GrowingWav(tmp_path / "take.wav", 48_000, 3), noise(2001, 3)
    for block, container in ((samples[:1000], "WAV"), (samples[1000:], "RF64")):
        file.append(block)
        info = soundfile.info(tmp_path / "take.wav")
        assert (info.format, info.frames) == (container, file.n_samples)
    file.close()
    np.testing.assert_array_equal(open_recording([tmp_path / "take.wav"]).read(), samples.T)


def test_overloads_clip_and_a_full_disk_leaves_what_came_before(tmp_path):
    pytest.importorskip("resource")
    file = GrowingWav(tmp_path / "take.wav", 48_000, 2)
    file.append(np.array([[1.5, -1.5], [np.nan, 0.5]], np.float32))
    for write in (lambda: file.append(noise(1000, 2)), lambda: file.insert_silence(1, 1000)):
        with pytest.raises(OSError), files_up_to(1000):
            write()
    file.close()
    np.testing.assert_array_equal(open_recording([tmp_path / "take.wav"]).read().T, [[1 - 2**-23, -1], [0, 0.5]])
