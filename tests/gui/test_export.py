import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from bssgui.__main__ import main
from bssgui.engine.result import Result
from bssgui.gui.files.export_dialog import ExportDialog
from bssgui.gui.files.queue import QueueDialog
from tests.gui.dialogs import answering
from tests.shell import words_of
from tests.takes import EDITS, listing, read_tracks, write_take


@pytest.fixture
def export(qtbot, user, separated, tmp_path):
    """Opens the dialog, aimed at the folder out."""

    def show():
        separated.commands.actions["export"].trigger()
        dialog = next(each for each in separated.findChildren(ExportDialog) if each.isVisible())
        dialog.form.folder_field.setText(str(tmp_path / "out"))
        return dialog

    return show


@pytest.fixture
def queue(window, tmp_path):
    window.commands.actions["queue"].trigger()
    dialog = window.findChild(QueueDialog)
    dialog.form.folder_field.setText(str(tmp_path / "out"))
    dialog.method.show_value("mbuss")
    dialog.count.show_value(2)
    return dialog


def states(queue):
    return [queue.rows.topLevelItem(row).text(1) for row in range(queue.rows.topLevelItemCount())]


def test_what_is_heard_is_written(qtbot, user, workspace, export, tmp_path):
    workspace.project.edit("Repair", EDITS[1])
    workspace.project.rename(1, "<b>Bob & co")
    workspace.selection.step = 1
    dialog = export()
    qtbot.keyClick(dialog.form.ticks["rttm"], Qt.Key.Key_Space)
    promised = sorted(dialog.files.item(row).text() for row in range(dialog.files.count()))
    user.click(dialog.go)
    assert listing(tmp_path / "out") == promised and "talk_turns.rttm" in promised
    tracks = read_tracks(tmp_path / "out", labels=("source1", "_b_Bob & co", "residual"))
    assert np.array_equal(tracks, workspace.result.tracks())
    assert not np.array_equal(tracks, workspace.latest.tracks())
    assert export().form.ticks["rttm"].isChecked()


def test_files_are_replaced_only_after_a_question(user, workspace, export, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "talk_source2.wav").write_text("mine")
    dialog = export()
    with answering("Cancel") as asked:
        user.click(dialog.go)
    assert "talk_source2.wav" in asked[0] and listing(tmp_path / "out") == ["talk_source2.wav"]
    with answering("Replace"):
        user.click(dialog.go)
    assert np.array_equal(read_tracks(tmp_path / "out"), workspace.result.tracks())


def test_a_place_that_cannot_be_written_is_refused_at_once(export, tmp_path):
    (tmp_path / "out").touch()
    dialog = export()
    assert "not a folder" in dialog.message.text() and not dialog.go.isEnabled()


def test_a_long_export_can_be_cancelled(user, export, tmp_path, monkeypatch):
    dialog, cancelled, tracks = export(), threading.Event(), Result.tracks
    user.settle()
    monkeypatch.setattr(Result, "tracks", lambda *arguments: cancelled.wait(30) and tracks(*arguments))

    def cancel():
        if (waiting := QApplication.activeModalWidget()) is not dialog and not cancelled.is_set():
            user.click(waiting.cancel)
            cancelled.set()

    timer = QTimer(dialog, interval=20)
    timer.timeout.connect(cancel)
    timer.start()
    user.click(dialog.go)
    assert "Cancelled" in dialog.message.text() and not (tmp_path / "out").exists()


def test_the_copied_command_gives_the_window_s_samples(separated, workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with answering("Save", tmp_path / "p"):
        separated.commands.actions["copy command"].trigger()
    assert main(words_of(QGuiApplication.clipboard().text())) == 0
    assert np.array_equal(read_tracks(tmp_path / "separated"), workspace.result.tracks())


def test_the_queue_and_the_command_line_share_their_work(user, queue, tmp_path, capsys):
    write_take(tmp_path / "in" / "b.wav")
    (tmp_path / "in" / "a.wav").write_text("not sound")
    with answering(tmp_path / "in"):
        user.click(next(each for each in queue.findChildren(type(queue.go)) if each.text() == "Add a folder…"))
    user.click(queue.go)
    user.settle()
    assert "a.wav" in states(queue)[0] and states(queue)[1] == "Done: 2 sources."
    assert queue.message.text() == "1 done, 0 skipped, 1 failed."
    main(["batch", str(tmp_path / "in"), "-o", str(tmp_path / "out"), "-m", "mbuss", "-n", "2"])
    assert "0 done, 1 skipped" in capsys.readouterr().out


def test_a_stopped_queue_carries_on(user, queue, tmp_path):
    queue.add([write_take(tmp_path / "a.wav"), write_take(tmp_path / "b.wav")])
    user.click(queue.go)
    user.click(queue.go)
    user.settle()
    assert states(queue) == ["Stopped", "Waiting"]
    user.click(queue.go)
    user.settle()
    assert states(queue) == ["Done: 2 sources."] * 2
