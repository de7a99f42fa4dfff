import numpy as np
import pytest
import soundfile

from bssgui.audio import writing
from bssgui.audio.writing import audio_files
from bssgui.errors import InputError, OutputError
from tests.disk import files_up_to

SAMPLES = np.random.default_rng(0).integers(-(2**15), 2**15, (2, 5000)) / 2**15


def written(path, samples, subtype):
    with audio_files([path], 8000, *samples.shape, subtype) as write:
        write(samples[None])
    return path


@pytest.mark.parametrize(
    ("name", "subtype"), [("a.wav", "FLOAT"), ("a.wav", "PCM_16"), ("a.wav", "PCM_24"), ("é.FLAC", "PCM_24")]
)
def test_samples_come_back_exactly(tmp_path, name, subtype):
    path = written(tmp_path / name, SAMPLES, subtype)
    np.testing.assert_array_equal(soundfile.read(path)[0].T, SAMPLES)
    assert b"PEAK" not in path.read_bytes()[:200]  # which would hold the time of day


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    with pytest.raises(OutputError, match="not numbers"):
        written(tmp_path / "a.wav", SAMPLES * np.nan, "FLOAT")


@pytest.mark.parametrize("rate", [65_535, 70_010, 352_800, 384_000])
def test_flac_takes_odd_rates_up_to_its_limit(tmp_path, rate):
    with audio_files([tmp_path / "a.flac"], rate, *SAMPLES.shape, "PCM_24") as write:
        write(SAMPLES[None])
    assert soundfile.info(tmp_path / "a.flac").samplerate == rate


@pytest.mark.parametrize(
    ("name", "rate", "n_channels", "cause"),
    [("a.flac", 70_001, 2, "70,001 Hz"), ("a.flac", 8000, 9, "8 channels"), ("a.wav", 8000, 2000, "2,000 channels")],
)
def test_what_a_format_cannot_hold_is_not_blamed_on_the_disk(tmp_path, name, rate, n_channels, cause):
    with (
        pytest.raises((InputError, OutputError), match=cause),
        audio_files([tmp_path / name], rate, n_channels, 9, "PCM_24"),
    ):
        pass


def test_a_file_too_large_for_wav_is_rf64(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_WAV_MOST_BYTES", 1000)
    path = written(tmp_path / "a.wav", SAMPLES, "FLOAT")
    assert soundfile.info(path).format == "RF64"
    assert b"PEAK" not in path.read_bytes()[:200]


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_write_that_fails_anywhere_is_an_error(tmp_path, suffix):
    size = written(tmp_path / f"whole.{suffix}", SAMPLES, "PCM_24").stat().st_size
    for limit in 10, size // 2, size - 5:
        with pytest.raises(OSError, match="disk"), files_up_to(limit):
            written(tmp_path / f"{limit}.{suffix}", SAMPLES, "PCM_24")
