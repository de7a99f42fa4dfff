"""The Record dialog, when the input is not what it should be."""

import sys

import numpy as np
import pytest
from PySide6.QtCore import QSettings, Qt

from bssgui.gui.sound.record import RecordDialog


@pytest.fixture
def record(user, window, speaker, tmp_path):
    QSettings().setValue("record/folder", str(tmp_path / "takes"))
    speaker.plugged, speaker.n_inputs = ["Laptop", "Array"], 2
    speaker._initialize()

    def open_dialog():
        window.workspace.requested.emit("record")
        return window.findChild(RecordDialog)

    return open_dialog


def test_a_remembered_input_that_has_gone_stays_chosen_until_it_is_back(user, record, speaker):
    QSettings().setValue("record/input", "Interface")
    dialog = record()
    assert dialog.device.currentText() == "Interface (not connected)"
    assert "not connected" in dialog.status.text() and not dialog.go.isEnabled() and not speaker.streams
    speaker.plugged.append("Interface")
    user.click(dialog.rescan)
    assert dialog.go.isEnabled() and [stream.name for stream in speaker.streams] == ["Interface"]
    user.click(dialog.dismiss)


def test_looking_again_keeps_the_choice_and_names_the_default(user, record, speaker, qtbot):
    dialog = record()
    assert dialog.device.currentText() == "The system's default: Laptop"
    qtbot.keyClick(dialog.device, Qt.Key.Key_End)
    user.click(dialog.rescan)
    assert speaker.streams[-1].name == "Array"
    speaker.plugged = ["Laptop"]
    user.click(dialog.rescan)
    assert not dialog.go.isEnabled() and all(stream.closed for stream in speaker.streams)
    user.click(dialog.dismiss)


def test_an_input_of_zeros_is_told_with_the_permission_that_macos_wants(user, window, record, monkeypatch):
    dialog = record()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        user.wait(lambda: "only zeros" in dialog.status.text())
    assert "Privacy & Security" in dialog.status.text()
    user.click(dialog.go)
    user.wait(lambda: dialog.elapsed.text() >= "0:00.3")
    user.click(dialog.go)
    user.settle()
    assert any("gave only zeros. Check" in text for text in window.notices.texts)


def test_lost_sound_is_told_while_recording_and_afterwards(user, window, record, speaker):
    speaker.sound = lambda start, stop: np.random.default_rng(start).normal(0, 0.01, (2, stop - start))
    dialog = record()
    user.click(dialog.go)
    user.wait(lambda: dialog.elapsed.text() >= "0:00.3")
    blocks = iter([True] * 30)
    speaker.loses = lambda start: next(blocks, False)
    user.wait(lambda: "Sound was lost at 0:0" in dialog.status.text())
    user.click(dialog.go)
    user.settle()
    assert any("of silence stands in for it. The recording is kept" in text for text in window.notices.texts)
