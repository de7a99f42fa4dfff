"""Figures and animations, from the window and from the command line."""

import errno
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import av
import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog

from bssgui.__main__ import main
from bssgui.project.figures import VIEWS
from tests import scenes
from tests.gui.dialogs import answering

NAME = "Zoë & <b>Al</b>"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, rendering = tmp_path_factory.mktemp("figures"), scenes.tiny()
    soundfile.write(folder / "talk.wav", rendering.mixture.T, rendering.sample_rate)
    flags = ["-m", "mbuss", "-n", "2", "--iterations", "2", "--refit-iterations", "2", "--name", NAME, "-q"]
    assert not main(
        ["separate", str(folder / "talk.wav"), "-o", str(folder), "--save", str(folder / "t.bssgui"), *flags]
    )
    return folder / "t.bssgui"


def figure(saved, path, *flags):
    return main(["figure", str(saved), "-o", str(path), *flags])


def texts(svg):
    return {element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")}


def test_a_pdf_is_drawn_with_no_display_and_has_real_type(saved, tmp_path):
    plain = {name: value for name, value in os.environ.items() if name != "DISPLAY" and not name.startswith("QT_")}
    command = [sys.executable, "-m", "bssgui", "figure", saved, "-o", tmp_path / "f.pdf", "--views", "scatter"]
    subprocess.run(command, env=plain, check=True)
    pdf = (tmp_path / "f.pdf").read_bytes()
    assert b"/ToUnicode" in pdf
    assert b"/Subtype /Image" not in pdf
    assert float(re.search(rb"/MediaBox \[0 0 ([\d.]+)", pdf)[1]) == pytest.approx(8.8 / 2.54 * 72, abs=1)


def test_every_view_is_drawn_as_asked_and_names_stay_text(qapp, saved, tmp_path):
    views = ",".join(view for view in VIEWS if view not in ("ideal", "error"))
    assert not figure(
        saved, tmp_path / "f.svg", "--views", views, "--hertz", "500-1000", "--pair", "2,1", "--iteration", "2"
    )
    found = texts(tmp_path / "f.svg")
    assert {NAME, "Mixture", "ILD (dB)", "Delay at mic 1 after mic 2 (ms)", "(b) Beampatterns at 500–1,000 Hz"} <= found
    assert any(text.startswith("EM, iteration 2") for text in found if text)


def test_a_png_is_on_white_at_the_width_asked_for(qapp, saved, tmp_path):
    (tmp_path / "mics.csv").write_text("x (cm),y (cm)\n0,0\n8,0\n")
    assert not figure(saved, tmp_path / "f.PNG", "--width-cm", "12.7", "--geometry", str(tmp_path / "mics.csv"))
    image = QImage(str(tmp_path / "f.PNG"))
    assert (image.width(), image.pixelColor(0, 0).name()) == (1500, "#ffffff")


@pytest.mark.parametrize(("suffix", "seconds"), [("mp4", 4 / 2 + 2), ("gif", 4 / 2 + 2)])
def test_an_animation_shows_each_iteration_in_turn(qapp, saved, tmp_path, suffix, seconds):
    assert not figure(saved, tmp_path / f"f.{suffix}")
    with av.open(tmp_path / f"f.{suffix}") as film:
        assert film.duration / 1e6 == pytest.approx(seconds, abs=0.1)
        tops = [frame.to_ndarray(format="gray")[2] for frame in film.decode(video=0)]
    assert list(dict.fromkeys(round(5 * np.mean(top < 200)) for top in tops)) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("f.jpg", [], "must end in"),
        ("f.pdf", ["--views", "beems"], "no view called"),
        ("f.pdf", ["--views", "ideal"], "without references"),
        ("f.pdf", ["--hertz", "9000"], "from 1 to 4000"),
        ("f.pdf", ["--hertz", "nan"], "expected hertz"),
        ("f.pdf", ["--pair", "1,3"], "microphones in use: 1, 2"),
        ("f.pdf", ["--pair", "1,1"], "two different"),
        ("f.pdf", ["--from", "99"], "recording's end"),
        ("f.pdf", ["--scale", "bark"], "linear, log, mel"),
        ("f.pdf", ["--width-cm", "1e9"], "from 6 to 60"),
        ("f.mp4", ["--iteration", "1"], "every iteration"),
    ],
)
def test_a_bad_request_gets_one_sentence_and_no_file(qapp, saved, tmp_path, capsys, name, flags, cause):
    assert figure(saved, tmp_path / name, *flags)
    [sentence] = capsys.readouterr().err.splitlines()
    assert cause in sentence
    assert not list(tmp_path.iterdir())


def test_a_file_is_replaced_only_on_request(qapp, saved, tmp_path):
    (tmp_path / "f.svg").write_text("mine")
    assert figure(saved, tmp_path / "f.svg", "--views", "rtf")
    assert (tmp_path / "f.svg").read_text() == "mine"
    assert not figure(saved, tmp_path / "f.svg", "--views", "rtf", "--overwrite")
    assert "Phase" in texts(tmp_path / "f.svg")


def test_a_panel_saves_its_own_charts_and_whatever_else_is_ticked(user, separated, qtbot, tmp_path):
    user.workspace.selection.hertz = 1250
    view = separated.panels.open_panel("beams")
    user.settle()
    user.click(view.save)
    dialog = QApplication.activeModalWidget()
    dialog.views.setCurrentRow(1)
    qtbot.keyClick(dialog.views, Qt.Key.Key_Space)
    qtbot.keyClick(dialog.format, Qt.Key.Key_Down)
    user.settle()
    assert dialog.chosen == ["mixture", "beams", "beam-map"]
    assert not dialog.preview.image.isNull()
    with answering(tmp_path / "mine"):
        user.click(dialog.save)
    assert {"Mixture", "(b) Beampatterns at 1,250 Hz"} <= texts(tmp_path / "mine.svg")


def test_an_animation_that_cannot_be_written_says_why_and_can_be_tried_again(user, separated, tmp_path, monkeypatch):
    user.workspace.requested.emit("animation")
    dialog = QApplication.activeModalWidget()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, answering(tmp_path / "f"):
        patch.setattr(os, "fsync", full)
        user.settle()
        user.click(dialog.save)
    assert "the disk is full" in dialog.message.text()
    assert not [path for path in tmp_path.iterdir() if path.is_file()]
    with answering(tmp_path / "f"):
        user.click(dialog.save)
    assert (tmp_path / "f.mp4").stat().st_size
    user.settle()


def test_an_animation_never_replaces_the_recording(user, window, tmp_path, monkeypatch):
    path = tmp_path / "talk.mp4"
    soundfile.write(path, scenes.tiny().mixture.T, 8000, format="WAV")
    before = path.read_bytes()
    user.drop(path)
    user.separate(n_sources=2)
    user.workspace.requested.emit("animation")
    dialog = QApplication.activeModalWidget()
    user.settle()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    user.click(dialog.save)
    assert "never written over" in dialog.message.text() and path.read_bytes() == before
    dialog.reject()
