import csv
import json

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

import bssgui
from bssgui.__main__ import main
from bssgui.engine.regions import EVERYWHERE
from bssgui.engine.touches import Swap
from bssgui.gui.look.theme import rgb
from bssgui.project.project import Estimates
from tests import scenes
from tests.gui.dialogs import answering
from tests.takes import QUICK, RATE, write_take


@pytest.fixture
def runs(user, opened):
    """The panel, with a run of mbuss whose sources are swapped, and then one of embfp."""
    user.separate(**QUICK, options={"iterations": 4})
    opened.workspace.project.edit("Swap", Swap(EVERYWHERE, 0, 1))
    user.separate(method="embfp", options={})
    panel = opened.panels.open_panel("runs")
    user.settle()
    return panel


def rows(tree):
    items = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    return [[item.text(column) for column in range(tree.columnCount())] for item in items]


def click_row(qtbot, tree, row):
    place = tree.visualItemRect(tree.topLevelItem(row)).center()
    qtbot.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, pos=place)


def as_quoted(paths):
    return " ".join(f'"{path}"' for path in paths)


def test_runs_are_listed_chosen_renamed_and_removed(qtbot, user, workspace, runs):
    project, tree = workspace.project, runs.runs
    assert rows(tree) == [["MBUSS, 2 sources", "iterations 4, 1 edit"], ["EMBFP, 2 sources", "defaults"]]
    click_row(qtbot, tree, 0)
    assert workspace.result.settings.method == "mbuss"
    qtbot.keyClick(tree, Qt.Key.Key_F2)
    qtbot.keyClicks(tree.findChild(QLineEdit), "<i>first")
    tree.refresh()  # as when a run ends meanwhile
    qtbot.keyClick(tree.findChild(QLineEdit), Qt.Key.Key_Return)
    user.settle()
    assert project.runs[0].title == "<i>first"
    qtbot.keyClick(tree, Qt.Key.Key_Delete)
    user.settle()
    assert len(rows(tree)) == 1 and not runs.hear_b.isEnabled()
    project.undo()
    user.settle()
    assert [row[0] for row in rows(tree)] == ["<i>first", "EMBFP, 2 sources"]


def test_removing_twice_in_a_hurry_removes_two_runs(qtbot, workspace, runs):
    for left in (1, 0):
        qtbot.keyClick(runs.runs, Qt.Key.Key_Delete)
        assert len(workspace.project.runs) == len(rows(runs.runs)) == left


def test_both_masks_give_a_talker_the_same_colour(user, workspace, runs):
    def colours():
        images = [shown.picture.image for shown in runs.masks.shown]
        pixels = [np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4).astype(float) for image in images]
        return [each[:, 0] - each[:, 2] for each in pixels]

    assert np.corrcoef(*colours())[0, 1] > 0.5
    before = colours()[1]
    workspace.project.edit("Swap", Swap(EVERYWHERE, 0, 1))
    user.settle()
    assert np.corrcoef(*colours())[0, 1] > 0.5 > -0.5 > np.corrcoef(before, colours()[1])[0, 1]


def test_a_talker_keeps_their_colour_in_a_run_that_lacks_another(user, window, workspace):
    user.open_rendering(scenes.podcast(3, sample_rate=8_000))
    user.separate(n_sources=2, channels=(1, 2))
    user.separate(n_sources=3, channels=None)
    runs = window.panels.open_panel("runs")
    user.settle()
    third = np.array(rgb(workspace.theme.source_colour(2)))[::-1]
    first, second = (
        np.abs(np.frombuffer(shown.picture.image.constBits(), np.uint8).reshape(-1, 4)[:, :3] - third).max(axis=1) < 60
        for shown in runs.masks.shown
    )
    assert np.corrcoef(first, second)[0, 1] > 0.7


def test_asking_for_the_open_scores_again_does_not_narrow_them(user, separated):
    narrow = separated.panels.open_panel("rtf").width()
    scores = separated.panels.open_panel("scores")
    user.settle()
    wide = scores.width()
    separated.workspace.requested.emit("scores")
    user.settle()
    assert scores.width() == wide > narrow


@pytest.mark.parametrize("other", ["run", "tool"])
def test_b_is_the_same_talker_as_loud_and_x_switches_without_stopping(qtbot, user, workspace, speaker, runs, other):
    if other == "tool":
        loud = np.pad(300 * scenes.tiny().images[::-1, :1], ((0, 0), (0, 0), (3000, 0)))
        workspace.project.change("Load", estimates=(Estimates("Theirs", loud, ("a", "b"), (3000, 3000)),))
        user.settle()
        runs.other.setCurrentIndex(0)
        runs.other.activated.emit(0)
    workspace.listener.loop = True
    user.click(runs.hear_b)
    user.wait(lambda: np.count_nonzero(speaker.heard()[0]) > 2 * RATE)
    a, b = workspace.result.audio()[0], np.trim_zeros(speaker.heard()[0], "f")[: 2 * RATE]
    lag = np.argmax(np.correlate(a[:2000], b[500:1500])) - 500
    assert 0.7 < np.corrcoef(np.roll(a, -lag), b)[0, 1] < 0.9999
    assert abs(20 * np.log10(a.std() / b.std())) < 0.3
    assert runs.hear_b.isChecked() and not runs.hear_a.isChecked()
    qtbot.keyClick(user.window, Qt.Key.Key_X)
    assert workspace.listener.playing and workspace.listener.heard == {0} and runs.hear_a.isChecked()


def test_the_table_has_the_command_line_s_figures(user, window, workspace, tmp_path, capsys):
    workspace.open([write_take(tmp_path / "talk.wav")])
    user.settle()
    user.separate(**QUICK)
    references = [tmp_path / "ann.wav", tmp_path / "=bob.wav"]
    for path, image in zip(references, scenes.tiny().images, strict=True):
        soundfile.write(path, image.T, RATE, "FLOAT")
    panel = window.panels.open_panel("scores")
    user.settle()
    with answering(as_quoted(references)):
        user.click(panel.placeholder.button)
    main(["separate", str(tmp_path / "talk.wav"), "-o", str(tmp_path / "tool"), "-m", "mbuss", "-n", "2"])
    estimates = sorted((tmp_path / "tool").glob("*source*"))
    for path in estimates:  # late and short, as other tools leave them
        soundfile.write(path, np.pad(soundfile.read(path)[0], (300, 0))[:-3000], RATE, "FLOAT")
    with answering(as_quoted(estimates)):
        workspace.requested.emit("estimates")
    panel.measure.setCurrentIndex(1)
    panel.measure.activated.emit(1)
    user.settle()
    capsys.readouterr()
    main(["score", "--json", "--references", *map(str, references), "--estimates", *map(str, estimates)])
    theirs = json.loads(capsys.readouterr().out)["mean"]["sdr"]
    sdr = bssgui.score(references, workspace.result).means["sdr"]
    assert workspace.project.estimates[0].lags == (300, 300)
    assert [row[:2] for row in rows(panel.table)[:2]] == [["MBUSS, 2 sources", f"{sdr:.1f}"], ["tool", f"{theirs:.1f}"]]
    curves = panel.chart.chart.plots[0].layers[1::2]
    assert np.mean([curve.y[-1] for curve in curves]) == pytest.approx(sdr, abs=0.01)
    assert len(curves[0].y) == len(workspace.result.steps)

    with answering(tmp_path / "scores.csv"):
        user.click(panel.save)
    table = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert "'=bob" in {row["reference"] for row in table}
    means = [float(row["sdr"]) for row in table if row["reference"] == "Mean"]
    assert means[:2] == pytest.approx([sdr, theirs], abs=0.01) and len(means) == 3 + len(curves[0].y)


@pytest.mark.parametrize("gone", ["project", "references", "run"])
def test_scores_that_have_gone_cannot_be_saved(user, separated, workspace, gone):
    scores, project = separated.panels.open_panel("scores"), workspace.project
    user.wait(lambda: scores.table.topLevelItemCount() and scores.save.isEnabled())
    if gone == "project":
        workspace.set_project(None)
    elif gone == "references":
        project.change("References", references=None)
    else:
        project.remove_run(project.current)
    user.settle()
    assert not scores.save.isEnabled()


def test_scores_follow_an_edit(user, workspace, runs):
    panel = user.window.panels.open_panel("scores")
    user.settle()
    before = rows(panel.table)
    workspace.project.set_strength(-1)
    user.settle()
    after = rows(panel.table)
    assert after[0][:5] == before[0][:5] and float(after[1][3]) < float(before[1][3])


def test_files_that_do_not_belong_are_refused(user, separated, workspace, tmp_path):
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).uniform(-1, 1, 2 * RATE), RATE)
    with answering(tmp_path / "noise.wav"):
        workspace.requested.emit("estimates")
    assert "cannot be heard" in separated.notices.texts[-1] and not workspace.project.estimates
