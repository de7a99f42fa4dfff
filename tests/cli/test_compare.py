import csv
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bssgui
from bssgui.methods import mbuss
from tests import scenes
from tests.takes import RATE

PATTERNS = "--mixture", "mix", "--references", "talker*"


@pytest.fixture
def study(tmp_path):
    """Two scenes, one of them in a subfolder with other letter case, and another tool's tracks in both."""
    room = scenes.tiny()
    for folder, name, leak in (
        (tmp_path / "set" / "=a", "mix.wav", 0.1),
        (tmp_path / "set" / "b" / "c", "MIX.WAV", 0.2),
    ):
        (folder / "tool").mkdir(parents=True)
        soundfile.write(folder / name, room.mixture.T, RATE, "FLOAT")
        for number, (image, other) in enumerate(zip(room.images, room.images[::-1], strict=True)):
            soundfile.write(folder / f"talker{number}.wav", image.T, RATE, "FLOAT")
            soundfile.write(folder / "tool" / f"{number}.wav", image[0] + leak * other[0], RATE, "FLOAT")
    return tmp_path / "set"


def test_it_gives_the_figures_of_python_and_of_the_raw_microphones(command, study):
    ran = command("compare", "set", *PATTERNS, "-m", "mbuss,ideal", "--estimates", "tool/*", "--true-count", "--csv")
    rows = list(csv.DictReader(ran.out.splitlines()))
    means = {(row["scene"], row["run"]): row for row in rows if row["reference"] == "Mean"}
    assert ran.status == 0 and len(means) == 8
    first, second = str(Path("set/=a")), str(Path("set/b/c"))
    references, room = sorted(study.glob("=a/talker*")), scenes.tiny()
    expected = bssgui.score(references, bssgui.separate(study / "=a" / "mix.wav", method="mbuss", n_sources=2)).means
    assert {key: float(means[first, "mbuss"][key]) for key in expected} == pytest.approx(expected, abs=1e-3)
    raw_db = 10 * np.log10(np.sum(room.images**2, axis=2) / np.sum((room.mixture - room.images) ** 2, axis=2))
    assert float(means[first, "Unprocessed"]["snr"]) == pytest.approx(raw_db.max(axis=1).mean(), abs=0.01)
    assert float(means[first, "tool/*"]["snr"]) - float(means[second, "tool/*"]["snr"]) == pytest.approx(6, abs=0.1)


def test_a_blind_method_is_not_given_the_references(command, study, monkeypatch):
    seen, fit = [], mbuss.fit
    monkeypatch.setattr(mbuss, "fit", lambda problem, options: seen.append(problem.references) or fit(problem, options))
    assert command("compare", "set/b", *PATTERNS, "-m", "mbuss", "-n", 2).status == 0
    assert seen == [None]


def test_the_mean_leaves_out_a_scene_on_which_any_column_failed(command, study):
    for path in study.glob("b/c/tool/*"):
        path.unlink()
    ran = command("compare", "set", *PATTERNS, "-m", "ideal", "--estimates", "tool/*")
    _, first, second, mean = (line.split() for line in ran.out.splitlines())
    assert ran.status == 1 and "No sound file has a name like tool/*" in ran.err
    assert second[-1] == "-" and mean == ["Mean", "of", "1", "scene", *first[1:]]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--mixture", "absent", "--references", "t*"), "name like absent"),
        (("--mixture", "*", "--references", "t*"), "fits the mixture's pattern and another"),
        (("--mixture", "talker*", "--references", "mix"), "a scene has one mixture"),
        (("--mixture", "mix", "--references", "s*"), "name like s*"),
        ((*PATTERNS, "-m", "auto,magic"), "magic"),
        ((*PATTERNS, "-n", 9), "1 to 8"),
        ((*PATTERNS, "--mic", 0), "no channel 0"),
    ],
)
def test_what_cannot_be_scored_says_why(command, study, flags, cause):
    ran = command("compare", "set/=a", *flags)
    assert ran.status == 1 and cause in ran.err
