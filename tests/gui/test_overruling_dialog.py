import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel, QPushButton

import bssgui
from bssgui.engine.geometry import Geometry
from bssgui.gui.charts.beams import beams_of, map_chart, pattern_chart
from bssgui.gui.charts.subject import subject_of
from bssgui.gui.files.export_dialog import ExportDialog
from bssgui.gui.listening import MIXTURE
from bssgui.gui.sound.checkup import CheckupDialog
from bssgui.methods.base import Mark
from tests import scenes
from tests.gui.dialogs import answering
from tests.recorders import write_two_recorders
from tests.takes import QUICK, RATE, write_desk_take


@pytest.fixture
def asks_to_save():
    return True


def checkup_dialog(user):
    user.workspace.requested.emit("checkup")
    return next(each for each in user.window.findChildren(CheckupDialog) if each.isVisible())


def toggle(user, box):
    user.qtbot.mouseClick(box, Qt.MouseButton.LeftButton, pos=QPoint(8, 8))


def type_offset(user, dialog, text):
    dialog.offsets.fields[1].selectAll()
    user.qtbot.keyClicks(dialog.offsets.fields[1], text)


def test_ticks_overrule_a_refusal_and_the_project_keeps_them(user, window, workspace, tmp_path):
    soundfile.write(tmp_path / "talk.wav", scenes.tiny().mixture[[0, 0]].T, RATE)
    user.drop(tmp_path / "talk.wav")
    assert "tick the channels" in window.notices.texts[0] and not window.run_controls.go.isEnabled()
    dialog = checkup_dialog(user)
    assert dialog.channels.reasons == ["", "is a copy of channel 1"] and not dialog.use.isEnabled()
    toggle(user, dialog.channels.ticks[1])
    toggle(user, dialog.mend)
    user.click(dialog.use)
    (notice,) = window.notices.texts
    assert "really mono" in notice and "left out" not in notice + window.transport.mic.itemText(2)
    user.separate(**QUICK)
    with answering(tmp_path / "talk.bssgui"):
        workspace.requested.emit("save")
    user.drop(tmp_path / "talk.bssgui")
    assert (workspace.settings.channels, workspace.settings.mend) == ((0, 1), False)
    assert window.run_controls.go.isEnabled() and not window.notices.texts


def test_a_channel_with_no_position_is_not_heard_drawn_or_separated(user, window, workspace, tmp_path):
    rendering = scenes.array(duration_s=2.0)
    soundfile.write(tmp_path / "talk.wav", rendering.mixture.T, 16_000)
    user.drop(tmp_path / "talk.wav")
    workspace.project.change("Positions", geometry=Geometry.of([None, *rendering.mics_m[1:]]))
    user.settle()
    caption = window.lanes.row(MIXTURE).header.caption
    assert window.notices.texts == ["Channel 1 has no position, so it is left out."]
    assert caption.text() == "Mic 2" and 0 not in subject_of(workspace).pair
    workspace.project.undo()
    assert not window.notices.texts and caption.text() == "Mic 1"
    workspace.project.redo()
    dialog = checkup_dialog(user)
    assert dialog.channels.reasons[0] == "has no position" and dialog.channels.chosen == (1, 2, 3)
    toggle(user, dialog.channels.ticks[1])
    user.click(dialog.use)
    user.settle()
    assert caption.text() == "Mic 3" and window.lanes.studio.request.checkup.channels == (2, 3)
    user.separate(**QUICK)
    assert workspace.result.channels == (2, 3)


def test_an_offset_keeps_marks_and_references_and_can_go_back(user, workspace, tmp_path):
    user.drop(*write_two_recorders(tmp_path))
    marks, images = (Mark(0, 1.0, 2.0),), scenes.tiny(duration_s=6.0).images[:, :1]
    workspace.project.change("Work", marks=marks, references=images)
    measured_s, dialog = workspace.project.checkup.measured_s, checkup_dialog(user)
    type_offset(user, dialog, "soon")
    assert "such as 2.5" in dialog.hint.text() and not dialog.use.isEnabled()
    type_offset(user, dialog, "500")
    user.click(dialog.use)
    assert "share no time" in dialog.hint.text() and dialog.isVisible()
    type_offset(user, dialog, "1,5")
    user.click(dialog.use)
    project = workspace.project
    assert project.checkup.typed_s == {1: 1.5} and project.checkup.measured_s == measured_s
    assert project.marks == marks and project.holds_unsaved_work
    assert project.references.shape[2] == project.recording.n_samples > images.shape[2]
    dialog = checkup_dialog(user)
    user.click(next(each for each in dialog.offsets.findChildren(QPushButton) if each.isVisible()))
    user.click(dialog.use)
    assert not workspace.project.checkup.typed_s and workspace.project.checkup.measured_s == measured_s
    assert np.array_equal(workspace.project.references, images)


def test_runs_stay_in_their_own_project_when_an_offset_changes(user, workspace, tmp_path):
    user.drop(*write_two_recorders(tmp_path))
    user.separate(**QUICK)
    old, dialog = workspace.project, checkup_dialog(user)
    type_offset(user, dialog, "0.25")
    assert "runs" in dialog.hint.text()
    with answering("Cancel"):
        user.click(dialog.use)
    assert workspace.project is old and dialog.isVisible()
    with answering("Save", tmp_path / "old.bssgui"):
        user.click(dialog.use)
    assert not workspace.project.runs and workspace.project.path is None and workspace.settings.method == "mbuss"
    assert np.array_equal(bssgui.open_project(tmp_path / "old.bssgui").result.tracks(), old.result.tracks())


def test_separate_recorders_show_delays_and_say_why(user, workspace, tmp_path):
    user.drop(*write_two_recorders(tmp_path))
    workspace.project.change("Positions", geometry=Geometry.of(scenes.tiny().mics_m))
    user.separate(**QUICK)
    subject = subject_of(workspace)
    assert beams_of(subject).mics_m is None and "°" not in pattern_chart(subject).description
    assert all("share a clock" in chart(subject).remark for chart in (pattern_chart, map_chart))


def test_many_channels_with_one_fault_are_told_of_once(user, tmp_path):
    samples = np.pad(scenes.tiny().mixture, ((0, 62), (0, 0)))
    soundfile.write(tmp_path / "desk.wav", samples.T, RATE)
    user.drop(tmp_path / "desk.wav")
    dialog = checkup_dialog(user)
    assert [each.text() for each in dialog.findChildren(QLabel) if "silent" in each.text()] == [
        "each of 3–64 is silent"
    ]
    user.click(next(each for each in dialog.findChildren(QPushButton) if each.text() == "All"))
    assert len(dialog.channels.chosen) == 64 and dialog.height() < 700


@pytest.mark.parametrize(("channels", "offered"), [(None, [2, 3, 4, 5]), ((0, 1, 2), [1, 2, 3, 4, 5])])
def test_export_offers_timecode_only_if_it_was_chosen(user, window, tmp_path, channels, offered):
    user.drop(write_desk_take(tmp_path / "desk.wav"))
    user.separate(**QUICK, channels=channels)
    mic = ExportDialog(window).form.mic
    assert [mic.itemText(n) for n in range(1, mic.count() - 1)] == [f"Microphone {n}" for n in offered]


def test_an_overruled_refusal_is_a_warning_even_after_its_notice_has_gone(user, window, tmp_path):
    soundfile.write(tmp_path / "talk.wav", scenes.tiny().mixture[[0, 0]].T, RATE)
    user.drop(tmp_path / "talk.wav")
    user.click(next(each for each in window.notices.findChildren(QPushButton) if each.text() == "Check-up…"))
    assert not window.notices.texts
    dialog = window.findChild(CheckupDialog)
    toggle(user, dialog.channels.ticks[1])
    user.click(dialog.use)
    (notice,) = window.notices.texts
    assert "really mono" in notice and "separated all the same" in notice


def test_files_keep_the_order_that_is_given_unless_they_are_dropped(user, workspace, tmp_path):
    desk, phone = write_two_recorders(tmp_path)
    workspace.open([phone, desk])
    user.settle()
    assert workspace.project.recording.paths == (phone, desk)
    user.drop(phone, desk)
    assert workspace.project.recording.paths == (desk, phone)
