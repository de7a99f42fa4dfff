"""A short scene on two recorders, for tests of offsets."""

import soundfile

from tests import scenes
from tests.takes import RATE


def write_two_recorders(folder):
    """The second starts 0.5 s late."""
    desk, phone = scenes.tiny(duration_s=6.0).mixture
    paths = [folder / "desk.wav", folder / "phone.wav"]
    for path, samples in zip(paths, (desk, phone[RATE // 2 :]), strict=True):
        soundfile.write(path, samples, RATE, "FLOAT")
    return paths
