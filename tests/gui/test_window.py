import gc
import json
import sys
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPushButton,
    QScrollBar,
    QTabBar,
    QWidget,
)

import bssgui
from bssgui.engine.settings import Settings
from bssgui.gui import run_controls
from bssgui.gui.features import build_window
from bssgui.gui.listening import MIXTURE
from bssgui.gui.look.theme import DARK
from bssgui.gui.mishaps import Mishaps
from bssgui.gui.pace import Pace, time_left
from bssgui.methods.catalogue import METHODS
from tests import scenes
from tests.gui.dialogs import answering

CONTROLS = (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit)
COMPOSITES = (QAbstractSpinBox, QComboBox, QAbstractItemView, QTabBar)


@pytest.fixture
def wav(tmp_path):
    path = tmp_path / "<b>Café & co.wav"
    soundfile.write(path, scenes.tiny().mixture.T, scenes.tiny().sample_rate, "FLOAT")
    return path


def controls(root):
    for widget in root.findChildren(QWidget):
        inner = any(isinstance(parent, COMPOSITES) for parent in (widget.parent(), widget.parent().parent()))
        if isinstance(widget, CONTROLS) and widget.isVisible() and not inner and not isinstance(widget, QScrollBar):
            yield widget


def test_drop_and_one_button_give_the_samples_of_the_python_api(user, window, wav):
    user.drop(wav)
    assert wav.stem in window.windowTitle()
    user.separate()
    result = user.workspace.result
    np.testing.assert_array_equal(result.audio(), bssgui.separate(wav).audio())
    assert window.run_controls.sources.currentText() == f"Auto: {result.n_sources}"
    assert all(row.canvas.picture for row in window.lanes.rows.values())
    assert len(window.lanes.rows) == result.n_sources + 3


def test_the_menu_opens_a_file(user, window, wav):
    with answering(wav):
        user.press("Ctrl+O")
    user.settle()
    assert user.workspace.project.recording.paths == (wav,)


def test_an_example_opens_with_one_click(user, window):
    user.click(window.welcome.cards["two-talkers"])
    user.settle()
    assert window.lanes.isVisible() and len(user.workspace.project.references) == 2


def test_a_bad_file_gets_a_sentence_and_leaves_the_work_open(user, separated, tmp_path):
    user.workspace.guards.clear()
    result, bad = user.workspace.result, tmp_path / "notes.wav"
    bad.write_text("not sound")
    user.drop(bad)
    assert "notes.wav" in separated.notices.texts[0]
    assert user.workspace.result is result and not user.workspace.loading


def test_a_count_that_the_method_cannot_do_is_explained(user, opened):
    user.choose(opened.run_controls.sources, "5")
    user.choose(opened.run_controls.method, METHODS["embfp"].title)
    user.click(opened.run_controls.go)
    user.settle()
    assert user.workspace.result is None and "5" in opened.notices.texts[-1]
    assert opened.run_controls.go.text() == "Separate"


def test_options_reach_the_run(user, opened):
    user.choose(opened.run_controls.method, METHODS["mbuss"].title)
    user.press("Ctrl+,")
    form = opened.run_controls.form
    assert form.fields.keys() == {*METHODS["mbuss"].options.declared(), "seed"}
    form.fields["iterations"].selectAll()
    user.qtbot.keyClicks(form.fields["iterations"], "3")
    user.qtbot.keyClick(form.fields["iterations"], Qt.Key.Key_Return)
    user.settle()
    assert sum(step.stage == "EM" for step in user.workspace.result.steps) == 3


def test_cancel_brings_back_the_earlier_run(user, separated):
    earlier = user.workspace.result
    user.workspace.separate(paused=True)
    user.wait(lambda: user.workspace.result is not earlier)
    user.click(separated.run_controls.go)
    assert user.workspace.result is earlier and not user.workspace.runner.running
    user.settle()
    assert len(user.workspace.project.runs) == 1


def test_closing_during_a_run_leaves_no_thread(user, opened):
    user.workspace.separate(paused=True)
    user.wait(lambda: user.workspace.result)
    assert opened.close()
    assert not [thread for thread in threading.enumerate() if thread.name == "bssgui-task"]


@pytest.mark.parametrize(("asks_to_save", "keys"), [(True, "Ctrl+W"), (True, "Ctrl+.")])
def test_a_long_run_is_not_thrown_away_unasked(user, opened, monkeypatch, keys):
    monkeypatch.setattr(run_controls, "_WORTH_ASKING_S", 1e-3)
    user.workspace.separate(paused=True)
    user.wait(lambda: user.workspace.result)
    with answering("Let it run"):
        user.press(keys)
    assert user.workspace.runner.running


def test_a_double_click_on_separate_separates(user, opened):
    go = opened.run_controls.go
    QTest.mouseDClick(opened.windowHandle(), Qt.MouseButton.LeftButton, pos=go.mapTo(opened, go.rect().center()))
    user.settle()
    assert user.workspace.project.result


def test_a_trial_offers_the_way_back_and_the_toolbar_follows_the_run(user, separated, workspace):
    whole = workspace.project.current
    user.choose(separated.run_controls.method, "MBUSS")
    user.drag(MIXTURE, (0.1, 1000), (1.9, 1000))
    user.click(separated.run_controls.alone)
    user.settle()
    assert workspace.project.current.title == "Trial of 0:00–0:02"
    user.click(separated.notices.findChild(QPushButton))
    assert workspace.project.current is whole and separated.run_controls.method.currentText() == "Auto"


def test_an_oracle_is_not_carried_over_to_the_next_recording(user, opened, workspace):
    user.separate(method="ideal", n_sources=2)
    user.open_rendering(scenes.tiny())
    assert workspace.settings.method == "auto"


def test_tracks_open_one_by_one_or_as_their_folder_and_all_are_heard(user, workspace, speaker, tmp_path):
    (tmp_path / "tracks").mkdir()
    mixture, paths = scenes.array(duration_s=2.0, sample_rate=8_000).mixture / 3, []
    for mic in range(3):
        paths.append(tmp_path / "tracks" / f"{mic}.wav")
        soundfile.write(paths[-1], mixture[mic], 8000, "FLOAT")
        user.drop(paths[-1])
        assert workspace.project.recording.paths == tuple(paths)
    assert len(json.loads(QSettings().value("recent"))) == 1
    user.drop(paths[1])
    assert workspace.project.recording.paths == tuple(paths)
    workspace.set_project(None)
    user.drop(tmp_path / "tracks")
    assert workspace.project.recording.paths == tuple(paths)
    user.press("Space")
    user.wait(lambda: speaker.heard().shape[1] > 3000)
    np.testing.assert_allclose(speaker.heard()[0, 100:3000], mixture[:3, 100:3000].sum(axis=0), atol=1e-5)


def test_a_folder_of_several_recordings_is_not_taken_for_one(user, window, workspace, tmp_path):
    (tmp_path / "scene").mkdir()
    paths = [tmp_path / "scene" / name for name in ("mixture.wav", "talker.wav")]
    for path, samples in zip(paths, (scenes.tiny().mixture, scenes.tiny().images[0]), strict=True):
        soundfile.write(path, samples.T, 8000, "FLOAT")
    user.drop(tmp_path / "scene")
    assert workspace.project is None and "mixture.wav and talker.wav" in window.notices.texts[0]
    user.drop(*paths)
    assert workspace.project.recording.n_channels == 4


def test_a_count_of_one_comes_with_the_offer_of_two(user, window, workspace):
    user.open_rendering(scenes.rendered(scenes.scene(scenes.line(2, 0.1), [50], duration_s=4.0, sample_rate=8_000)))
    user.separate()
    assert workspace.result.n_sources == 1
    user.click(next(each for each in controls(window.notices) if each.accessibleName() == "Separate two"))
    user.settle()
    assert workspace.result.n_sources == 2 and not window.notices.texts


def test_the_focus_stays_by_the_button_that_began_a_trial(user, opened, workspace):
    workspace.selection.span_s = (0.5, 1.5)
    user.click(opened.run_controls.alone)
    user.settle()
    assert opened.focusWidget() is opened.run_controls.go


@pytest.mark.parametrize("look", ["light", "dark"])
def test_the_entry_under_the_hand_can_be_read(user, opened, look):
    user.workspace.requested.emit(look)
    choice = opened.run_controls.method
    choice.showPopup()
    view = choice.view()
    image = view.viewport().grab(view.visualRect(view.currentIndex()).adjusted(3, 3, -3, -3)).toImage()
    lightness = [image.pixelColor(x, y).lightness() for x in range(image.width()) for y in range(image.height())]
    assert max(lightness) - min(lightness) > 120
    choice.hidePopup()


def test_tab_goes_along_the_toolbar_and_then_down_the_lanes(user, separated):
    visited = []
    for _ in range(80):
        user.press("Tab")
        visited.append(separated.focusWidget().accessibleName().strip())
    visited = visited[visited.index("Open") :]
    wanted = ["Open", "Examples", "Record", "Sources", "Separate", "Steps", "Name of Source 1", "Solo Source 2"]
    assert list(dict.fromkeys(name for name in visited if name in wanted)) == wanted


def test_a_complaint_about_sound_goes_when_it_is_back_and_good_news_does_not_pile_up(user, opened, speaker):
    speaker.unplug()
    user.press("Space")
    assert len(opened.notices.texts) == 1
    speaker.plugged = ["Speakers"]
    user.press("Space")
    for text in ("Saved one.", "Saved another."):
        user.workspace.notify(text)
    assert opened.notices.texts == ["Saved another."]


def test_a_run_is_not_begun_again_by_a_stray_key_or_button(user, opened):
    runs = opened.panels.open_panel("runs")
    user.press("P")
    user.wait(lambda: user.workspace.result and not runs.placeholder.button.isVisible())
    user.drag(MIXTURE, (0.4, 1000), (1.7, 1000))
    for keys in ("Ctrl+Return", "Ctrl+Shift+Return"):
        user.press(keys)
        assert user.workspace.runner.paused


def test_a_selection_is_separated_alone(user, opened):
    user.drag(MIXTURE, (0.4, 1000), (1.7, 1000))
    user.click(opened.run_controls.alone)
    user.settle()
    result = user.workspace.result
    assert np.array([result.start, result.stop]) / result.sample_rate == pytest.approx([0.4, 1.7], abs=0.01)
    assert user.workspace.settings.span_s is None


def test_a_long_recording_fills_in_block_by_block(user, window, monkeypatch):
    monkeypatch.setattr("bssgui.engine.fitting.blocks._WHOLE_S", (3.0, 3.0))
    monkeypatch.setattr("bssgui.gui.lanes.grid._CLOSE_S", 2.0)
    user.open_rendering(scenes.tiny(duration_s=7.0))
    user.workspace.settings = Settings(n_sources=2)
    user.workspace.separate(paused=True)
    user.wait(lambda: user.workspace.result)
    user.wait(lambda: user.canvas(0).picture)
    assert user.canvas(0).waiting == ((0, 7), "Learning the voices from sample passages first")
    while not user.workspace.result.fit.prepared:
        user.press(".")
        user.qtbot.wait(20)
    user.wait(lambda: "Source 1" in user.canvas(0).picture.read(0.8, 1000))
    assert "Source 1" not in user.canvas(0).picture.read(6.5, 1000)
    shown, grey = user.canvas(1).grab().toImage(), user.workspace.theme.grid.lower()
    assert [shown.pixelColor(user.place(1, time_s, 1000)).name() == grey for time_s in (0.8, 6.5)] == [False, True]
    user.press("P")
    user.settle()
    assert "Source 1" in user.canvas(0).picture.read(6.5, 1000) and window.lanes.studio.turns.keys() == {0, 1}
    user.workspace.selection.step = 1
    user.settle()
    assert user.canvas(0).picture.hint.startswith("Zoom in")
    user.workspace.selection.view_s = (3.0, 4.5)
    user.settle()
    assert "Source 1" in user.canvas(0).picture.read(3.7, 1000)


def test_every_step_of_wideband_speech_can_be_drawn(user, window):
    user.open_rendering(scenes.tiny(sample_rate=22_050))
    user.separate(n_sources=2)
    for step in range(len(user.workspace.latest.steps)):
        user.workspace.selection.step = step
        user.wait(lambda: window.lanes.studio.request.result is user.workspace.result)
        assert "Source 1" in user.canvas(0).picture.read(1.0, 7000)


def test_a_closed_recording_is_freed(user, separated):
    user.workspace.guards.clear()
    fit = weakref.ref(user.workspace.result.fit)
    user.press("Ctrl+W")
    user.settle()
    gc.collect()
    assert separated.welcome.isVisible() and fit() is None


@pytest.mark.parametrize(("left_s", "words"), [(3, "5 s left"), (61, "65 s left"), (200, "4 min left")])
def test_time_left(left_s, words):
    assert time_left(left_s) == words


def test_the_pace_counts_only_the_work_since_it_was_taken(monkeypatch):
    now_s = 100.0
    monkeypatch.setattr("bssgui.gui.pace.time", SimpleNamespace(monotonic=lambda: now_s))
    pace = Pace(0.5)
    now_s += 1
    assert pace.words(0.6) == ""
    now_s += 10
    assert (pace.words(0.5), pace.words(0.6), pace.words(1)) == ("", "45 s left", "")


def test_enter_does_not_press_a_button_that_has_gone(user, window, monkeypatch):
    pressed = []
    window.workspace.notify("Done.", "notice", "Show", lambda: pressed.append(True))
    show = window.notices.findChild(QPushButton)
    monkeypatch.setattr(window, "focusWidget", lambda: show)  # as in a window that is not the active one
    user.wait(show.isVisible)
    for _ in range(2):
        user.qtbot.keyClick(window, Qt.Key.Key_Return)
    assert pressed == [True]


def test_the_options_cannot_start_a_run_over_one_that_is_going(user, opened, workspace):
    workspace.separate(paused=True)
    user.press("Ctrl+,")
    go = opened.run_controls.form.go
    assert not go.isEnabled()
    workspace.runner.cancel()
    assert go.isEnabled()


def test_every_control_has_a_name_and_a_tooltip_and_takes_the_keyboard(user, window):
    def faults():
        return {
            f"{type(control).__name__} {control.accessibleName() or getattr(control, 'text', str)()!r}"
            for control in controls(window)
            if not (control.accessibleName() and control.toolTip())
            or not (control.focusPolicy() & Qt.FocusPolicy.TabFocus or control.property("readOnly"))
        }

    found = faults()
    user.open_rendering(scenes.tiny())
    user.separate(method="embfp", n_sources=2)
    for key, action in window.commands.actions.items():
        if key.startswith("panel ") or key in ("steps", "closer", "repair", "marks", "options"):
            action.trigger()
            user.settle()
            found |= faults()
    assert len(list(controls(window))) > 50
    assert not found


def test_no_two_commands_share_a_key(window):
    keys = [key.toString() for action in window.commands.actions.values() for key in action.shortcuts()]
    assert sorted(keys) == sorted(set(keys))


def test_enter_presses_the_button_that_has_the_focus(user, separated):
    separated.lanes.row(1).header.mute.setFocus()
    user.press("Return")
    assert user.workspace.listener.muted == {1}


def test_presenting_fits_a_projector_and_escape_leaves_it(user, separated):
    for keys in ("F5", "I", "Ctrl+1"):
        user.press(keys)
    user.settle()
    assert separated.isFullScreen() and user.workspace.theme.font_px >= 18
    assert separated.minimumSizeHint().width() <= 1280 and separated.minimumSizeHint().height() <= 720
    user.press("Esc")
    assert not separated.isFullScreen() and not user.workspace.theme.is_large


def test_layout_and_recent_files_are_remembered(user, window, wav):
    user.drop(wav)
    user.press("Ctrl+3")
    window.commands.actions["dark"].trigger()
    panels = window.panels.opened
    window.close()
    again = build_window()
    user.qtbot.addWidget(again)
    again.show()
    assert again.workspace.theme == DARK and not again.panels.opened
    recent = next(control for control in controls(again.welcome) if control.accessibleName() == "Recent")
    assert recent.menu().actions()[0].text() == wav.name.replace("&", "&&")
    recent.menu().actions()[0].trigger()
    user.wait(lambda: again.workspace.project)
    assert again.panels.opened == panels != []


def test_an_unexpected_error_shows_its_details_and_loses_no_work(user, separated, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    mishaps, result = Mishaps(separated), user.workspace.result
    monkeypatch.setattr("bssgui.gui.workspace.Run", lambda *_, **__: 1 / 0)
    user.click(separated.run_controls.go)
    user.wait(lambda: mishaps.dialog)
    user.click(mishaps.dialog.copy)
    assert "ZeroDivisionError" in QGuiApplication.clipboard().text()
    assert user.workspace.result is result and not user.workspace.runner.running
