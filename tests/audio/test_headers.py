import av
import numpy as np
import pytest
import soundfile

from bssgui.audio.reading import open_recording
from tests.audio.files import chunk, stamped

RATE = 48_000
SOUND = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 4801)).astype(np.float32)


@pytest.mark.parametrize("subtype", ["PCM_24", "ULAW"])
@pytest.mark.parametrize("container", ["WAV", "RF64", "W64"])
@pytest.mark.parametrize(("stamp", "time_s"), [(0, None), (86_399 * RATE + 12_000, 86_399.25), (2**64 - 1, None)])
def test_a_time_stamp_is_read(tmp_path, container, subtype, stamp, time_s):
    recording = open_recording([stamped(tmp_path / "take.wav", SOUND, RATE, stamp, container, subtype)])
    assert (recording.time_reference_s, recording.n_samples) == (time_s, SOUND.shape[1])


@pytest.mark.parametrize(("name", "codec"), [("take.flac", "flac"), ("take.wv", "wavpack"), ("take.mka", "flac")])
def test_a_time_stamp_that_was_kept_as_a_tag_is_read(tmp_path, name, codec):
    with av.open(tmp_path / name, "w") as container:
        container.metadata["time_reference"] = str(3600 * RATE)
        stream = container.add_stream(codec, RATE, layout="stereo")
        frame = av.AudioFrame.from_ndarray(SOUND, "fltp", "stereo")
        frame.rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode())
    assert open_recording([tmp_path / name]).time_reference_s == 3600


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "ULAW"])
@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "CAF", "AU", "NIST"])
@pytest.mark.parametrize("missing", [1, 3001])
def test_a_file_that_was_cut_off_says_so_and_gives_what_is_there(tmp_path, container, subtype, missing):
    path = tmp_path / "take.wav"
    soundfile.write(path, SOUND.T, RATE, subtype, format=container)
    whole = open_recording([path])
    truth = whole.read()
    assert not whole.repairs
    (cut := tmp_path / "cut.wav").write_bytes(path.read_bytes()[:-missing])
    recording = open_recording([cut])
    assert "cut off" in recording.repairs[0]
    assert recording.n_samples == 4801 + -missing // (2 * {"PCM_16": 2, "PCM_24": 3, "ULAW": 1}[subtype])
    np.testing.assert_array_equal(recording.read(), truth[:, : recording.n_samples])


@pytest.mark.parametrize("container", ["WAV", "RF64", "W64", "AIFF", "CAF"])
@pytest.mark.parametrize("names", [[b"cue "], [b"abcd"], [b"chan", b"wxyz"], [b"regn", b"info"]])
@pytest.mark.parametrize("rest", [b"", bytes(5), bytes(3000), b"TAG" + b"a" * 125])
@pytest.mark.parametrize("n_channels", [1, 2])
def test_chunks_after_the_samples_are_not_sound(tmp_path, container, names, rest, n_channels):
    path = tmp_path / "take.wav"
    soundfile.write(path, SOUND[:n_channels].T, RATE, "PCM_24", format=container)
    data = path.read_bytes()
    data += bytes(-len(data) % 8 * (container == "W64"))
    path.write_bytes(data + b"".join(chunk(container, name, bytes(range(201))) for name in names) + rest)
    recording = open_recording([path])
    assert (recording.n_samples, recording.repairs) == (4801, ())


@pytest.mark.parametrize("stated", [0, 600, 2**32 - 1])
def test_chunks_are_not_sound_even_where_the_header_does_not_lead_to_them(tmp_path, stated):
    path = tmp_path / "piped.wav"
    soundfile.write(path, SOUND.T, RATE, "PCM_16")
    data = path.read_bytes()
    path.write_bytes(data[:40] + stated.to_bytes(4, "little") + data[44:] + chunk("WAV", b"LIST", b"INFO" * 30))
    assert open_recording([path]).n_samples == 4801
