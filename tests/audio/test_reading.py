import os
import shutil
import struct
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from bssgui.audio.reading import open_recording
from bssgui.errors import InputError, OutputError
from tests.audio.files import encode

RATE = 16_000


def tones(n_channels=2, rate=RATE, seconds=2.0):
    """A glide in each channel, so that any shift or swap shows."""
    time_s = np.arange(round(seconds * rate)) / rate
    hertz = 40 + 13 * np.arange(n_channels)[:, None]
    return (0.4 * np.sin(2 * np.pi * hertz * time_s * (1 + time_s / 9))).astype(np.float32)


def error_db(read, truth):
    return 10 * np.log10(np.mean((read - truth) ** 2) / np.mean(truth**2) + 1e-30)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *[("WAV", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW")],
        *[(container, "PCM_24") for container in ("WAVEX", "RF64", "W64", "AIFF", "CAF", "FLAC", "AU", "NIST")],
        ("CAF", "ALAC_16"),
        ("OGG", "VORBIS"),
        ("OGG", "OPUS"),
        ("MP3", "MPEG_LAYER_III"),
    ],
)
def test_what_soundfile_writes_opens_whole_whatever_its_name(tmp_path, container, subtype):
    path, samples = tmp_path / "entrevue à l'été: 1.audio", tones(seconds=6)[:, :-1]
    soundfile.write(path, samples.T, RATE, subtype, format=container)
    recording = open_recording([path])
    assert (recording.sample_rate, recording.n_channels, recording.n_samples) == (RATE, *samples.shape)
    assert (recording.name, recording.paths, recording.repairs) == (path.stem, (path,), ())
    assert error_db(recording.read(), samples) < -20
    np.testing.assert_array_equal(recording.read(12_345, 23_456), recording.read()[:, 12_345:23_456])


@pytest.mark.parametrize(
    ("name", "codec", "n_channels", "options"),
    [
        ("phone.m4a", "aac", 1, {}),
        ("surround.mp4", "aac", 6, {"video": True}),
        ("eight.m4a", "aac", 8, {}),
        ("camera.mov", "pcm_s16le", 4, {"video": True, "tracks": 4}),
        ("call.webm", "libopus", 2, {}),
        ("packed.wv", "wavpack", 2, {}),
    ],
)
def test_phones_and_videos_open_with_their_true_shape(tmp_path, name, codec, n_channels, options):
    samples = tones(n_channels, 48_000)
    recording = open_recording([encode(tmp_path / name, samples, 48_000, codec, **options)])
    assert (recording.sample_rate, recording.n_channels, recording.n_samples) == (48_000, *samples.shape)
    assert recording.lossy == (codec in ("aac", "libopus"))
    assert error_db(recording.read(), samples) < -15


@pytest.mark.parametrize(("name", "codec"), [("talk.m4a", "aac"), ("talk.mp3", "libmp3lame")])
def test_a_tag_that_is_not_utf_8_does_not_keep_a_file_from_opening(tmp_path, name, codec):
    path = encode(tmp_path / name, np.zeros((2, 16_000)), 16_000, codec, title="Entrevue d'XtX")
    assert b"XtX" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"XtX", "été".encode("latin-1")))
    assert open_recording([path]).duration_s == pytest.approx(1, abs=0.1)


def test_variable_rate_mp3_without_a_length_is_read_to_its_end(tmp_path):
    samples = tones(seconds=4)
    samples[:, :RATE] = np.random.default_rng(0).uniform(-0.5, 0.5, (2, RATE))
    path = tmp_path / "talk.mp3"
    soundfile.write(path, samples.T, RATE, bitrate_mode="VARIABLE", compression_level=0)
    path.write_bytes(path.read_bytes().replace(b"Xing", b"\0\0\0\0", 1))
    assert soundfile.info(path).duration < 3.9
    assert 4 <= open_recording([path]).duration_s < 4.2


@pytest.mark.parametrize("container", ["WAV", "RF64", "W64", "AIFF", "CAF", "AU"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_the_file_of_a_killed_writer_is_read_whole(tmp_path, container, subtype):
    samples = tones()
    samples[:, :500] = 0
    with soundfile.SoundFile(tmp_path / "open", "w", RATE, 2, subtype, format=container) as file:
        file.write(samples.T)
        shutil.copy(tmp_path / "open", tmp_path / "killed")
    np.testing.assert_allclose(open_recording([tmp_path / "killed"]).read(), samples, atol=1e-4)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24"])
@pytest.mark.parametrize("stated", [0, 6000, 2**32 - 1])
def test_a_wav_header_with_the_wrong_size_loses_nothing(tmp_path, stated, subtype):
    path = tmp_path / "flat battery.wav"
    soundfile.write(path, tones().T, RATE, subtype)
    truth, data = soundfile.read(path, dtype="float32")[0].T, bytearray(path.read_bytes())
    data[4:8], data[40:44] = struct.pack("<I", min(stated + 36, 2**32 - 1)), struct.pack("<I", stated)
    path.write_bytes(data + b"\x01")
    recording = open_recording([path])
    np.testing.assert_array_equal(recording.read(), truth)
    assert stated > 6000 or "unfinished" in recording.repairs[0]


@pytest.mark.parametrize(
    "tail", [b"abcd\x03\0\0\0xyz\0efgh\x02\0\0\0xy", b"iXML\xff\xff\0\0<BWFXML>", b"TAG" + b"a" * 125, bytes(5000)]
)
def test_metadata_after_the_samples_is_not_taken_for_sound(tmp_path, tail):
    path = tmp_path / "tagged.wav"
    soundfile.write(path, tones(1)[0, :1001], RATE, "PCM_24")
    path.write_bytes(path.read_bytes() + tail)
    recording = open_recording([path])
    assert (recording.n_samples, recording.repairs) == (1001, ())


def sparse_wav(path, n_samples, rate):
    """Four channels of 16 bits that take no room on disk, with the sizes in the header wrapped as writers wrap them."""
    soundfile.write(path, np.zeros((0, 4)), rate, "PCM_16")
    with path.open("rb+") as file:
        file.seek(4)
        file.write(struct.pack("<I", (8 * n_samples + 36) % 2**32))
        file.seek(40)
        file.write(struct.pack("<I", 8 * n_samples % 2**32))
        for position in (8 * n_samples % 2**32, 8 * (n_samples - 1)):
            file.seek(44 + position)
            file.write(struct.pack("<4h", 1, 2, 3, 2**14))
    return path


def test_a_wav_of_over_4_gib_is_read_to_its_end_in_little_memory(tmp_path):
    n_samples = 4 * 3600 * 48_000
    tracemalloc.start()
    recording = open_recording([sparse_wav(tmp_path / "long.wav", n_samples, 48_000)])
    last = recording.read(n_samples - 1, n_samples + 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert recording.n_samples == n_samples
    assert list(last[3]) == [0.5, 0]
    assert peak < 10e6


def test_flac_of_unknown_length_or_cut_off_gives_all_that_is_there(tmp_path):
    path, samples = tmp_path / "stream.flac", tones(seconds=4)
    soundfile.write(path, samples.T, RATE)
    data = path.read_bytes()
    path.write_bytes(data[:22] + bytes(4) + data[26:])
    np.testing.assert_allclose(open_recording([path]).read(), samples, atol=1e-4)
    path.write_bytes(data[: len(data) // 2])
    recording = open_recording([path])
    assert 1.5 < recording.duration_s < 2.5 and "cut off" in recording.repairs[0]
    np.testing.assert_allclose(recording.read(), samples[:, : recording.n_samples], atol=1e-4)


def test_damage_in_the_middle_of_a_flac_file_is_never_read_as_sound(tmp_path):
    path = tmp_path / "scratched.flac"
    soundfile.write(path, tones(seconds=8).T, RATE)
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 100] = b"\x55" * 100
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        open_recording([path]).read()


def test_lost_packets_leave_silence_and_shift_nothing(tmp_path):
    samples = tones(2, 48_000)
    recording = open_recording([encode(tmp_path / "call.webm", samples, 48_000, "libopus", skip=range(20, 30))])
    assert recording.n_samples == samples.shape[1]
    assert error_db(recording.read(48_000), samples[:, 48_000:]) < -15
    assert "0.20 s" in recording.repairs[0]


def test_chained_ogg_is_read_past_its_first_part(tmp_path):
    for name in "ab":
        soundfile.write(tmp_path / f"{name}.ogg", tones().T, RATE)
    (tmp_path / "both.ogg").write_bytes((tmp_path / "a.ogg").read_bytes() + (tmp_path / "b.ogg").read_bytes())
    assert open_recording([tmp_path / "both.ogg"]).duration_s == pytest.approx(4, abs=0.1)


def test_a_file_per_microphone_at_any_rate_and_length_reads_the_same_in_pieces(tmp_path):
    paths = [tmp_path / f"{number}.wav" for number in range(3)]
    for path, rate, seconds in zip(paths, (44_100, 48_000, 16_000), (1.0, 1.5, 2.0), strict=True):
        soundfile.write(path, tones(1, rate, seconds)[0], rate, "FLOAT")
    recording = open_recording(paths)
    assert (recording.sample_rate, recording.n_channels, recording.n_samples) == (48_000, 3, 96_000)
    whole, truth = recording.read(), tones(1, 48_000)[0]
    np.testing.assert_array_equal(whole[1, :72_000], truth[:72_000])
    assert error_db(whole[:, 200:47_000], truth[200:47_000]) < -70
    assert not whole[0, 48_100:].any()
    with ThreadPoolExecutor(4) as pool:
        pieces = pool.map(lambda start: recording.read(start, start + 1237), range(0, 96_000, 1237))
    np.testing.assert_array_equal(np.hstack(list(pieces))[:, :96_000], whole)


def test_samples_that_are_not_numbers_read_as_zero_and_spoil_no_others(tmp_path):
    samples = tones(1)[0]
    samples[[100, 200]] = np.nan, np.inf
    soundfile.write(tmp_path / "a.wav", samples, RATE, "FLOAT")
    soundfile.write(tmp_path / "b.wav", samples, 3 * RATE, "FLOAT")
    read = open_recording([tmp_path / "a.wav", tmp_path / "b.wav"]).read()
    assert list(read[1, 99:102]) == [samples[99], 0, samples[101]]
    assert np.abs(read[0]).max() < 1 and read[0, 290:310].all()


def test_decoding_reports_progress_and_can_be_cancelled(tmp_path):
    path, shares = encode(tmp_path / "talk.mp3", tones(1, 8000, 90), 8000, "libmp3lame", bit_rate=16_000), []
    open_recording([path], shares.append)
    assert shares == sorted(shares) and len(shares) > 3 and 0.5 < shares[-1] <= 1

    def cancel(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        open_recording([path], cancel)


def test_decoding_is_refused_at_once_without_room_on_disk(tmp_path, monkeypatch):
    path = encode(tmp_path / "talk.m4a", tones(), RATE, "aac")
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    with pytest.raises(OutputError, match="too full"):
        open_recording([path], pytest.fail)


def test_a_playlist_does_not_lead_to_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("other.wav", tones().T, RATE)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError):
        open_recording([tmp_path / "list.wav"])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no file"),
        (lambda path: path.mkdir(), "a folder"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("Minutes of the meeting\n" * 50), "not an audio file"),
        (lambda path: path.write_bytes(b"RIFF\x24\0\0\0WAVEf"), "header is damaged"),
        (lambda path: soundfile.write(path, np.zeros((0, 2)), RATE), "empty"),
        (lambda path: soundfile.write(path, np.zeros((9, 65)), RATE), "65 channels"),
        (lambda path: soundfile.write(path, np.zeros((9, 2)), 1000), "1,000 Hz"),
        (lambda path: sparse_wav(path, 13 * 3600 * 8000, 8000), "12 hours"),
    ],
)
def test_what_cannot_be_opened_is_refused_with_its_name_and_the_cause(tmp_path, make, cause):
    make(tmp_path / "talk.wav")
    with pytest.raises(InputError, match=cause) as refusal:
        open_recording([tmp_path / "talk.wav"])
    assert "talk.wav" in str(refusal.value)


def test_a_file_that_shrinks_while_open_is_an_error_and_not_silence(tmp_path):
    soundfile.write(tmp_path / "talk.wav", tones().T, RATE)
    recording = open_recording([tmp_path / "talk.wav"])
    os.truncate(tmp_path / "talk.wav", 1000)
    with pytest.raises(InputError, match="changed"):
        recording.read()


@pytest.mark.parametrize("endian", ["LITTLE", "BIG"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_wav_samples_are_exactly_those_of_libsndfile(tmp_path, subtype, endian):
    path = tmp_path / "talk.wav"
    with soundfile.SoundFile(path, "w", 8000, 3, subtype, endian) as file:
        file.write(np.random.default_rng(0).uniform(-1, 1, (1001, 3)))
        file.title = "A tag after the samples"
    np.testing.assert_array_equal(open_recording([path]).read(7), soundfile.read(path, dtype="float32")[0][7:].T)
