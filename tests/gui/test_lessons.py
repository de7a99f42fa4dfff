import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton

from bssgui.engine.settings import Settings
from bssgui.gui.lessons.banner import Banner
from bssgui.gui.lessons.lesson import FOLDER, lessons
from bssgui.gui.listening import MIXTURE
from tests import scenes
from tests.gui.lesson_figures import Figures


@pytest.fixture
def banner(window, speaker):
    return window.findChild(Banner)


def press(user, key):
    user.qtbot.keyClick(user.window, key)
    user.settle()


def present_on_a_projector(user):
    user.press("F5")
    user.window.showNormal()
    user.window.resize(1280, 720)


def begin(user, name):
    user.workspace.requested.emit(f"lesson {name}")
    user.settle()


def untrue(claim, figures):
    """Why a claim about the last of `figures` fails, if it does."""
    assert claim.keys() <= {"figure", "since", "above", "below"} and claim.keys() & {"above", "below"}
    value = figures[-1][claim["figure"]] - (figures[claim["since"] - 1][claim["figure"]] if "since" in claim else 0)
    print(f"step {len(figures)}: {value:.3g} for {claim}")
    holds = claim.get("above", -np.inf) < value < claim.get("below", np.inf)
    return [] if holds else [f"step {len(figures)}: {value:.3g} breaks {claim}"]


@pytest.mark.parametrize("name", lessons())
def test_a_lesson_fits_a_projector_and_all_that_it_claims_is_true(user, window, workspace, banner, name):
    present_on_a_projector(user)
    begin(user, name)
    figures, failures = [], []
    for step in lessons()[name].steps:
        if figures:
            press(user, Qt.Key.Key_PageDown)
        assert not window.notices.texts
        assert banner.text.text() == step.text
        assert banner.text.heightForWidth(banner.text.width()) <= banner.text.height()
        assert window.size().toTuple() == (1280, 720)
        assert window.panels.opened == [step.setup.panel] * bool(step.setup.panel)
        if step.setup.panel and step.setup.chart:
            canvases = window.panels.views[step.setup.panel].canvases
            assert [name for name, canvas in canvases.items() if canvas.isVisible()] == [step.setup.chart]
        assert workspace.project.scene == step.setup.room
        assert (workspace.result and workspace.result.settings) == step.setup.settings
        assert step.listen is not None or not workspace.listener.playing
        assert step.claims
        figures.append(Figures(workspace))
        failures += [failure for claim in step.claims for failure in untrue(claim, figures)]
    assert not failures


def test_every_equation_has_its_picture_and_no_picture_is_left_over():
    wanted = {step.equation_path for lesson in lessons().values() for step in lesson.steps if step.equation}
    assert wanted == set((FOLDER / "equations").iterdir())


def test_the_empty_window_leads_to_a_lesson_that_plays(user, window, banner, speaker):
    user.click(next(button for button in window.welcome.findChildren(QPushButton) if button.text() == "Lessons"))
    user.qtbot.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_Return)
    user.wait(lambda: speaker.heard().any())
    assert banner.isVisible()
    assert user.workspace.listener.heard == {MIXTURE}


def test_a_step_plays_the_talker_that_it_names(user, workspace, banner, speaker):
    begin(user, "em")
    (source,) = workspace.listener.heard
    likeness = workspace.project.references[:, 0] @ workspace.result.audio(mic=0)[source]
    assert likeness[0] > 2 * likeness[1]
    user.wait(lambda: speaker.heard().any())


def test_hurrying_through_steps_ends_on_the_right_one(user, window, workspace, banner):
    begin(user, "cues")
    for key in [Qt.Key.Key_PageDown] * 4 + [Qt.Key.Key_PageUp] * 4:
        user.qtbot.keyClick(window, key)
    user.settle()
    assert workspace.project.scene == lessons()["cues"].steps[0].setup.room
    assert (workspace.result, workspace.loading) == (None, "")


def test_going_back_separates_nothing_again(user, workspace, banner):
    begin(user, "em")
    user.click(banner.next)
    user.click(banner.back)
    user.settle()
    assert (len(workspace.project.runs), workspace.result.step) == (1, 0)


def test_a_lesson_leaves_nothing_behind_for_the_users_own_recording(user, workspace, banner):
    display = workspace.display
    begin(user, "order")
    user.open_rendering(scenes.tiny())
    assert not banner.isVisible()
    assert (workspace.display, workspace.settings) == (display, Settings())


def test_no_lesson_begins_if_the_user_keeps_their_work(user, opened, workspace, banner):
    project = workspace.project
    workspace.guards.append(lambda: False)
    begin(user, "em")
    assert workspace.project is project
    assert not banner.isVisible()


def test_the_projectors_sound_can_be_chosen_while_presenting(user, banner, speaker):
    speaker.plugged.append("Projector")
    speaker._initialize()
    present_on_a_projector(user)
    begin(user, "sparsity")
    user.press("F4")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Return):
        user.qtbot.keyClick(QApplication.activePopupWidget(), key)
    assert speaker.streams[-1].name == "Projector"
