import numpy as np
import soundfile

from tests import scenes


def test_dropped_parts_are_joined_in_natural_order_and_the_check_up_says_so(user, workspace, tmp_path):
    rendering = scenes.tiny()
    sound = rendering.images.sum(axis=0).astype(np.float32)
    for name, channel in zip(("Tr2", "Tr10"), sound, strict=True):
        for ending, part in zip(("", "_01"), np.split(channel, [10_000]), strict=True):
            soundfile.write(tmp_path / f"{name}{ending}.wav", part, 8000, "FLOAT")
    user.drop(*sorted(tmp_path.glob("*.wav")))
    user.wait(lambda: workspace.project is not None)
    user.settle()
    np.testing.assert_array_equal(workspace.project.recording.read(), sound)
    assert sum("joined end to end" in finding.text for finding in workspace.project.checkup.findings) == 2
