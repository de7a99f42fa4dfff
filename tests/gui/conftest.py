import threading

import pytest
from PySide6.QtCore import QSettings, QStandardPaths

from bssgui.gui.features import build_window
from tests import scenes
from tests.gui.driver import Driver


def stop_asking(window):
    for guards in (window.workspace.guards, window.workspace.run_guards, window.workspace.quit_guards):
        guards.clear()


@pytest.fixture
def asks_to_save():
    """A test of the question about unsaved work overrides this; any other would wait for an answer for ever."""
    return False


@pytest.fixture
def window(qtbot, tmp_path, monkeypatch, asks_to_save):
    """The whole window, shown at 1280×720, with its settings and data in a folder of the test's own."""
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda place: str(tmp_path / "home" / place.name))
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "home" / "settings"))
    window = build_window()
    if not asks_to_save:
        stop_asking(window)
    qtbot.addWidget(window, before_close_func=stop_asking)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield window
    assert not [thread for thread in threading.enumerate() if thread.name in ("bssgui-task", "bssgui-playback")]


@pytest.fixture
def workspace(window):
    return window.workspace


@pytest.fixture
def user(qtbot, window):
    return Driver(qtbot, window)


@pytest.fixture
def opened(user):
    """The window with a short simulated recording of two talkers open, with its geometry and references."""
    user.open_rendering(scenes.tiny())
    return user.window


@pytest.fixture
def separated(user, opened):
    """The same, separated."""
    user.separate(n_sources=2)
    return opened
