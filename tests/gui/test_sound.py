import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtWidgets import QMenu, QPushButton

from bssgui.gui.sound.checkup import CheckupDialog
from bssgui.gui.sound.record import RecordDialog
from tests import scenes


def press(user, parent, text):
    user.wait(lambda: any(each.text() == text and each.isVisible() for each in parent.findChildren(QPushButton)))
    user.click(next(each for each in parent.findChildren(QPushButton) if each.text() == text and each.isVisible()))


def test_a_dead_channel_is_told_on_opening_and_the_user_can_choose_channels_and_time(user, window, qtbot, tmp_path):
    samples = scenes.array().mixture[:, :48_000].copy()
    samples[1] = 0
    soundfile.write(tmp_path / "talk.wav", samples.T, 16_000)
    window.workspace.open([tmp_path / "talk.wav"])
    user.settle()
    assert window.notices.texts == ["Channel 2 is silent, so it is left out."]
    press(user, window.notices, "Check-up…")
    dialog = window.findChild(CheckupDialog)
    assert [tick.isChecked() for tick in dialog.channels.ticks] == [True, False, True, True]
    for channel, usable in ((0, True), (2, False), (0, True)):
        qtbot.mouseClick(dialog.channels.ticks[channel], Qt.MouseButton.LeftButton, pos=QPoint(8, 8))
        assert dialog.use.isEnabled() == usable
    dialog.start.selectAll()
    qtbot.keyClicks(dialog.start, "1")
    user.click(dialog.use)
    user.separate(n_sources=2, method="embfp")
    result = window.workspace.result
    assert (result.channels, result.start, result.stop) == ((0, 3), 16_000, 48_000)


def test_mono_is_refused_on_opening_with_the_reason(user, window, tmp_path):
    soundfile.write(tmp_path / "talk.wav", scenes.tiny().mixture[[0, 0]].T, 8000)
    window.workspace.open([tmp_path / "talk.wav"])
    user.settle()
    assert "really mono" in window.notices.texts[0]
    assert not window.run_controls.go.isEnabled()


@pytest.mark.parametrize("ending", ["button", "escape"])
def test_recording_shows_levels_and_opens_what_was_recorded(user, window, speaker, qtbot, tmp_path, ending):
    QSettings().setValue("record/folder", str(tmp_path / "takes"))
    speaker.n_inputs = 2
    speaker.sound = lambda start, stop: np.outer([0.1, 1], np.sign(np.sin(np.arange(start, stop) / 9)))
    press(user, window.welcome, "Record…")
    dialog = window.findChild(RecordDialog)
    user.wait(lambda: "Channel 2 is clipping" in dialog.status.text())
    np.testing.assert_allclose(dialog.meters.levels_db, [-20, 0], atol=3)
    assert not (tmp_path / "takes").exists()
    user.click(dialog.go)
    user.wait(lambda: dialog.elapsed.text() >= "0:00.3")
    if ending == "button":
        user.click(dialog.go)
    else:
        qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    user.settle()
    recording = window.workspace.project.recording
    assert list(recording.paths) == list((tmp_path / "takes").iterdir())
    assert recording.n_channels == 2 and recording.duration_s > 0.25
    assert any(str(recording.paths[0]) in text for text in window.notices.texts)
    assert all(stream.closed for stream in speaker.streams)


def test_with_no_input_the_dialog_says_so_and_finds_one_that_is_plugged_in(user, window, speaker):
    speaker.unplug()
    press(user, window.welcome, "Record…")
    dialog = window.findChild(RecordDialog)
    assert "connect a microphone" in dialog.status.text() and not dialog.go.isEnabled()
    speaker.plugged = ["Array"]
    user.click(dialog.rescan)
    assert dialog.go.isEnabled() and len(dialog.meters.levels_db) == 4
    user.click(dialog.dismiss)
    assert window.workspace.project is None and all(stream.closed for stream in speaker.streams)


def test_a_new_output_is_found_played_through_and_remembered(user, opened, speaker, qtbot):
    menu = next(each for each in opened.findChildren(QMenu) if each.title() == "Sound output")

    def choose(text):
        menu.popup(QPoint(0, 0))
        action = next(each for each in menu.actions() if each.text() == text)
        qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())

    opened.workspace.listener.loop = True
    opened.workspace.listener.play()
    speaker.plugged.append("Hall & projector")
    choose("Look for devices again")
    choose("Hall && projector")
    assert opened.workspace.listener.playing and speaker.streams[-1].name == "Hall & projector"
    assert QSettings().value("output") == "Hall & projector"
