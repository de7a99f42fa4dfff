import soundfile

from tests import scenes
from tests.takes import QUICK


def test_crackle_turns_playback_down_only_while_its_channel_is_heard(user, workspace, tmp_path):
    samples = scenes.array().mixture.copy()
    samples *= 0.5 / abs(samples).max()
    samples[2, 20_000:24_000:400] = 8
    soundfile.write(tmp_path / "talk.wav", samples.T, 16_000, "FLOAT")
    user.drop(tmp_path / "talk.wav")
    assert workspace.listener.gain_db == 0
    user.separate(**QUICK)
    user.press("Ctrl+Up")
    assert workspace.listener.gain_db == 3
    workspace.listener.mic = 2
    assert workspace.listener.gain_db == -27
    workspace.listener.mic = 1
    assert workspace.listener.gain_db == 3
