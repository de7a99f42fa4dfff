"""A podcast from the dropped files to the exported tracks, and back to it a week later."""

import numpy as np
import soundfile
from PySide6.QtWidgets import QApplication

from bssgui.gui.files.export_dialog import ExportDialog
from bssgui.gui.listening import MIXTURE
from tests import scenes
from tests.audio.files import encode
from tests.gui.dialogs import answering
from tests.takes import listing, read

LATE_S = 1.5


def write_tracks(folder, rendering):
    """A recorder with one input unplugged, and a phone that was started late."""
    folder.mkdir()
    mixture, rate = rendering.mixture, rendering.sample_rate
    hiss = 1e-4 * np.random.default_rng(0).standard_normal(mixture.shape[1])
    for name, samples in (("1 Zoë", mixture[0]), ("2 Bob", mixture[1]), ("3 spare", hiss)):
        soundfile.write(folder / f"{name}.wav", samples, rate, "PCM_24")
    encode(folder / "4 phone.m4a", mixture[2:, round(LATE_S * rate) :], rate, "aac")
    return sorted(folder.iterdir())


def name_voice(user, source, text):
    field = user.window.lanes.row(source).header.name
    user.click(field)
    field.selectAll()
    user.qtbot.keyClicks(field, text)
    user.press("Return")


def test_from_the_files_to_the_tracks_and_back(user, window, workspace, speaker, tmp_path):
    rendering, folder = scenes.podcast(3, duration_s=16.0), tmp_path / "Émission nº 1"
    user.drop(*write_tracks(folder, rendering))
    said = " ".join(window.notices.texts)
    assert "3 spare.wav" in said and "4 phone.m4a" in said

    user.drag(MIXTURE, (2, 1000), (14, 1000))
    user.press("Ctrl+Shift+Return")
    user.settle()
    for keys in ("L", "1", "Space"):
        user.press(keys)
    user.wait(lambda: speaker.heard().any())
    user.press("Space")
    for source, name in enumerate(["Zoe", "Bob", "Cy"]):
        name_voice(user, source, name)

    user.press("Esc")
    user.separate()
    assert workspace.result.stop - workspace.result.start == rendering.mixture.shape[1]
    user.press("N")
    user.drag(0, (5, 3000), (6, 6000))
    user.press("Ctrl+E")
    dialog = window.findChild(ExportDialog)
    dialog.form.ticks["audacity"].setChecked(True)
    user.click(dialog.go)
    out, stem = folder / "separated", workspace.project.recording.name
    names = [f"{stem}_{name}.wav" for name in ("Zoe", "Bob", "Cy", "residual")]
    assert listing(out) == sorted([*names, f"{stem}_turns.txt"])
    tracks = read(*(out / name for name in names))
    for talker in (0, 1):
        truth, raw = rendering.images[talker, talker], rendering.mixture[talker]
        assert np.sum((tracks[talker] - truth) ** 2) < np.sum((raw - truth) ** 2) / 2
    assert {line.split("\t")[2] for line in (out / f"{stem}_turns.txt").read_text().splitlines()} == {
        "Zoe",
        "Bob",
        "Cy",
    }

    window.activateWindow()
    user.wait(window.isActiveWindow)
    with answering(folder / "show"):
        user.press("Ctrl+S")
    workspace.set_project(None)
    user.drop(folder.rename(tmp_path / "archive") / "show.bssgui")
    assert np.array_equal(workspace.result.tracks(), tracks)
    assert len(workspace.project.runs) == 2 and len(workspace.result.touches.edits) == 1
    workspace.requested.emit("export")
    dialog = QApplication.activeModalWidget()
    assert dialog.form.folder == tmp_path / "archive" / "separated"
    dialog.reject()
