import av
import numpy as np
import pytest

from bssgui.audio.reading import open_recording
from tests.audio.files import stamped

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
