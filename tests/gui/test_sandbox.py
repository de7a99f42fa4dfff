import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from bssgui.engine.evaluation.scoring import Scorer
from bssgui.gui.sandbox.drawing import BEAM_AZIMUTHS_DEG, Handle
from bssgui.gui.sandbox.panel import Sandbox
from bssgui.project import storage
from bssgui.project.simulated import simulate
from bssgui.rooms.examples import examples
from bssgui.rooms.voices import read_voice
from tests import scenes

SMALL = scenes.array(duration_s=4.0, sample_rate=8_000, t60_s=0.1).scene


@pytest.fixture
def sandbox(user, window, speaker):
    sandbox = window.panels.open_panel("sandbox")
    sandbox.draft.put(SMALL)
    user.settle()
    return sandbox


def drag(user, plan, start_m, stop_m):
    start, stop = (plan.drawing.pixel(point_m).toPoint() for point_m in (start_m, stop_m))
    user.qtbot.mousePress(plan, Qt.MouseButton.LeftButton, pos=start)
    user.qtbot.mouseMove(plan, stop)
    user.qtbot.mouseRelease(plan, Qt.MouseButton.LeftButton, pos=stop)


def type_in(user, box, text):
    box.setFocus()
    box.selectAll()
    user.qtbot.keyClicks(box, text)
    user.qtbot.keyClick(box, Qt.Key.Key_Return)


def choose(choice, text):
    choice.setCurrentText(text)
    choice.activated.emit(choice.currentIndex())


def render(user, sandbox):
    user.click(sandbox.go)
    user.wait(lambda: sandbox.plan.outcomes)
    user.settle()


def test_an_arranged_room_outlasts_an_example_and_the_window(user, workspace, sandbox):
    type_in(user, sandbox.forms.t60, "0.45")
    arranged = sandbox.draft.scene
    assert arranged == replace(SMALL, t60_s=0.45) == Sandbox(workspace).draft.scene
    workspace.set_project(simulate(scenes.tiny().scene))
    assert sandbox.draft.scene != arranged
    sandbox.own.trigger()
    assert sandbox.draft.scene == arranged


def test_one_click_renders_separates_plays_and_scores(user, workspace, sandbox, speaker):
    render(user, sandbox)
    assert workspace.project.scene == SMALL
    assert workspace.project.geometry.azimuths_deg == pytest.approx((45, 120))
    user.wait(lambda: speaker.heard().any())
    assert sandbox.status.text().startswith("Mean SDR")
    for talker, outcome in sandbox.plan.outcomes.items():
        own_db, other_db = np.interp(np.roll([45, 120], talker), BEAM_AZIMUTHS_DEG, outcome.beam_db)
        assert outcome.sdr_db > 5
        assert own_db > other_db + 10


def test_a_click_on_a_talker_plays_them_and_a_drag_takes_stale_scores_away(user, workspace, sandbox):
    render(user, sandbox)
    drag(user, sandbox.plan, SMALL.talkers_m[1], SMALL.talkers_m[1])
    assert workspace.listener.heard == {sandbox.plan.outcomes[1].source}
    drag(user, sandbox.plan, SMALL.talkers_m[1], (1.0, 4.0))
    assert sandbox.draft.scene.talkers_m[1] == pytest.approx((1, 4, 1.2), abs=0.04)
    assert not sandbox.plan.outcomes
    render(user, sandbox)
    assert ", after " in sandbox.status.text()


def test_undo_takes_back_a_whole_drag_and_leaves_the_run(user, workspace, sandbox):
    render(user, sandbox)
    plan, left = sandbox.plan, Qt.MouseButton.LeftButton
    user.qtbot.mousePress(plan, left, pos=plan.drawing.pixel(SMALL.talkers_m[0]).toPoint())
    for x_m in (4.0, 4.2, 4.4):
        user.qtbot.mouseMove(plan, plan.drawing.pixel((x_m, 3.0)).toPoint())
    user.qtbot.mouseRelease(plan, left)
    dragged = sandbox.draft.scene
    user.press("Up")
    assert SMALL != dragged != sandbox.draft.scene
    for keys, scene in (("Ctrl+Z", dragged), ("Ctrl+Z", SMALL), ("Ctrl+Shift+Z", dragged), ("Ctrl+Z", SMALL)):
        user.press(keys)
        assert sandbox.draft.scene == scene
    assert len(workspace.project.runs) == 1 and plan.outcomes


def test_a_compact_array_moves_as_one_and_wide_microphones_alone(user, sandbox):
    drag(user, sandbox.plan, SMALL.centre_m, (4.0, 1.0))
    assert sandbox.draft.scene.centre_m == pytest.approx((4, 1, 1.2), abs=0.04)
    type_in(user, sandbox.forms.spacing, "50")
    wide = sandbox.draft.scene
    drag(user, sandbox.plan, wide.mics_m[0], (1.0, 1.0))
    assert sandbox.draft.scene.mics_m[0] == pytest.approx((1, 1, 1.2), abs=0.04)
    assert sandbox.draft.scene.mics_m[1:] == wide.mics_m[1:]
    assert sandbox.forms.shape.value == "As placed"


def test_the_plan_works_by_keyboard_while_a_recording_is_open(user, workspace, opened, sandbox):
    sandbox.plan.setFocus(Qt.FocusReason.TabFocusReason)
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_Up):
        user.qtbot.keyClick(sandbox.plan, key)
    assert np.subtract(sandbox.draft.scene.talkers_m[1], SMALL.talkers_m[1]) == pytest.approx([-0.1, 0.2, 0], abs=1e-3)
    user.qtbot.keyClick(sandbox.plan, Qt.Key.Key_Return)
    user.wait(lambda: workspace.project.scene == sandbox.draft.scene)
    for _ in range(2):
        user.qtbot.keyClick(sandbox.plan, Qt.Key.Key_Tab)
    assert not sandbox.plan.hasFocus()


def test_the_forms_change_the_scene(user, sandbox):
    forms = sandbox.forms
    type_in(user, forms.t60, "0.8")
    type_in(user, forms.snr, "10")
    assert sandbox.draft.scene == replace(SMALL, t60_s=0.8, snr_db=10)
    choose(forms.shape, "Circle")
    type_in(user, forms.count_mics, "6")
    radii_m = np.linalg.norm(np.subtract(sandbox.draft.scene.mics_m, SMALL.centre_m), axis=1)
    assert radii_m == pytest.approx([0.04] * 6, abs=1e-4)
    choose(forms.shape, "miniDSP UMA-8")
    assert (len(sandbox.draft.scene.mics_m), forms.shape.value) == (7, "miniDSP UMA-8")
    forms.setCurrentIndex(2)
    user.click(forms.add)
    assert sandbox.draft.chosen == Handle("talker", 2)
    user.click(forms.remove)
    assert sandbox.draft.scene.talkers == SMALL.talkers


def test_an_impossible_setting_is_explained_and_taken_back(user, sandbox):
    type_in(user, sandbox.forms.spacing, "400")
    assert "do not fit" in sandbox.status.text()
    assert (sandbox.draft.scene, sandbox.forms.spacing.value()) == (SMALL, 4)


def test_in_a_low_window_the_forms_give_way_to_the_plan_until_a_tab_is_clicked(user, window, sandbox):
    window.resize(1280, 430)
    user.settle()
    folded_px = sandbox.plan.height()
    user.click(sandbox.forms.tabBar())
    user.settle()
    assert sandbox.plan.height() < folded_px - 40


def test_presets_bring_their_room_and_method(workspace, sandbox):
    for action, example in zip(sandbox.presets.menu().actions()[:-2], examples().values(), strict=True):
        action.trigger()
        assert (sandbox.draft.scene, workspace.settings.method) == (example.scene, example.method)
        assert sandbox.forms.shape.value != "As placed"


def test_a_scene_with_the_users_voice_is_saved_and_outlives_the_file(user, workspace, sandbox, tmp_path, monkeypatch):
    path = tmp_path / ("Zoé & co.wav" if sys.platform == "win32" else "<b>Zoé & co.wav")
    samples, rate = read_voice("garden")
    soundfile.write(path, np.stack([0 * samples, samples], axis=1), rate)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    choose(sandbox.forms.voice, "Your own file…")
    render(user, sandbox)
    assert sandbox.forms.voice.currentText() == path.name
    project = workspace.project
    storage.save(project, tmp_path / "room.bssgui")
    path.unlink()
    user.click(sandbox.go)
    user.wait(lambda: user.window.notices.texts)
    assert workspace.project is project
    sandbox.draft.put(SMALL)
    workspace.open([tmp_path / "room.bssgui"])
    user.wait(lambda: workspace.project is not project and sandbox.plan.outcomes)
    assert sandbox.draft.scene == project.scene
    assert np.array_equal(workspace.project.recording.read(), project.recording.read())


@pytest.mark.parametrize("name", examples())
def test_an_example_opens_with_its_truth_and_separates_well(user, window, workspace, speaker, name):
    example = examples()[name]
    user.click(window.welcome.cards[name])
    user.wait(lambda: speaker.heard().any())
    workspace.listener.pause()
    project = workspace.project
    assert project.geometry.mics_m == example.scene.mics_m
    assert project.geometry.azimuths_deg == example.scene.azimuths_deg
    assert not project.checkup.findings
    for method in dict.fromkeys([example.method, "auto"]):
        user.separate(method=method)
        assert workspace.result.n_sources == example.n_sources
        scores = Scorer(project.references, example.scene.sample_rate).of_result(workspace.result, filters=False)
        assert min(row.figures["sdr"] for row in scores.rows) > (3 if name == "el-chami" else 10)
