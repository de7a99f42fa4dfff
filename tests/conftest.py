import os
import sys

import pytest
from hypothesis import settings

from tests.soundcard import SoundCard

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # the offscreen platform finds no fonts there by itself
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def speaker(monkeypatch):
    """A `SoundCard` in place of the machine's: `speaker.heard()` is what has been played."""
    card = SoundCard()
    monkeypatch.setattr("bssgui.audio.devices.portaudio", lambda: card)
    return card
