"""Whatever is passed to a public function, it either works or is refused in a sentence."""

import io
import math

import numpy as np
import pytest

import bssgui
from bssgui.engine.regions import Brush, Lasso, Rectangle
from bssgui.engine.run import Run
from bssgui.engine.touches import Move, Swap, Touches, merge
from tests import scenes
from tests.takes import QUICK, RATE, separation, write_take

ODD = [
    *(None, True, 2.5, -3, math.nan, "two", "a\0b", b"talk.wav", {"a": 1}, {0, 1}, repr, io.BytesIO()),
    *((), (1, None), ("0", "1"), (0, 1, 2), [None], [[0.0, 1.0], [2.0]], [(0, 1)], [(0, "1", 2)], ["talk.wav", 2]),
    *(np.array(1.0), np.array([0.5, 1.5]), np.zeros((3, 0)), np.zeros((2, 2, 2)), np.array([True, False])),
]


def samples():
    return scenes.tiny().mixture.T


def truths():
    return list(scenes.tiny().images[:, 0])


def separating(**changes):
    return bssgui.separate(**{"recording": samples(), "sample_rate": RATE, **QUICK, **changes})


def exporting(**changes):
    return bssgui.export(**{"result": separation(), "folder": "out", "overwrite": True, **changes})


def touching(**touches):
    result = separation().touched(Touches(**touches))
    return result.tracks(0, 0, 100), result.touches.name(0), result.touches.remaining(2)


KEYWORDS = {
    separating: "recording sample_rate n_sources method channels span_s marks seed references progress "
    "iterations start alignment weighting",
    exporting: "result folder stem mic format turns arrays overwrite options",
    touching: "names strength edits",
}
CALLS = {
    f"{call.__name__} {name}": lambda odd, call=call, name=name: call(**{name: odd})
    for call, names in KEYWORDS.items()
    for name in names.split()
} | {
    "load": bssgui.load,
    "read": lambda odd: (separation().recording.read(odd), separation().recording.read(5, odd)),
    "turns": bssgui.turns,
    "open_project": bssgui.open_project,
    "open_project audio": lambda odd: bssgui.open_project("talk.bssgui", odd),
    "score references": lambda odd: bssgui.score(odd, separation()),
    "score a reference": lambda odd: bssgui.score([odd], truths(), RATE),
    "score estimates": lambda odd: bssgui.score(truths(), odd, RATE),
    "score sample_rate": lambda odd: bssgui.score(truths(), separation(), odd),
    "score mic": lambda odd: bssgui.score(truths(), separation(), mic=odd),
    **{
        f"{name} {keyword}": lambda odd, name=name, keyword=keyword: getattr(separation(), name)(**{keyword: odd})
        for name in ("audio", "residual", "tracks")
        for keyword in ("mic", "start", "stop")
    },
    "azimuths_deg": lambda odd: separation().azimuths_deg(odd),
    "at": lambda odd: separation().at(odd),
    "touched": lambda odd: separation().touched(odd),
    "region": lambda odd: touching(edits=[Move(odd, 0, 1)]),
    "source": lambda odd: touching(edits=[Swap(Rectangle(0, 1), odd, 1)]),
    "target": lambda odd: touching(edits=[Move(Rectangle(0, 1), None, odd)]),
    "rectangle": lambda odd: touching(edits=[Move(Rectangle(low_hz=odd), 0, 1)]),
    "lasso": lambda odd: touching(edits=[Move(Lasso(odd), 0, 1)]),
    "brush": lambda odd: touching(edits=[Move(Brush(odd, 0.1), 0, 1)]),
    "radius": lambda odd: touching(edits=[Move(Brush([(0, 500, 100)], odd), 0, 1)]),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", CALLS)
def test_nothing_raises_a_plain_python_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refused = 0
    for odd in ODD:
        try:
            CALLS[name](odd)
        except bssgui.BssguiError as error:
            assert str(error).endswith((".", "?")) and "\n" not in str(error) and len(str(error)) < 300
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("attempt", "sentence"),
    [
        (lambda: separating(recording=[[0.0, 1.0], [2.0]]), "different lengths"),
        (lambda: bssgui.separate(RATE, samples()), "rate comes after the samples"),
        (lambda: separating(recording=samples().astype(float) * 1e300), "impossibly large"),
        (lambda: separating(method=None), "no method called None"),
        (lambda: separating(span_s=(1, None)), "math.inf for the end"),
        (lambda: separating(channels=[True, False]), "must be a number"),
        (lambda: separating(marks=(0, 0.5, 1.0)), r"such as \[\("),
        (lambda: separating(marks=[("Ann", 0, 1)]), "number of its source"),
        (lambda: separating(progress=True), "must be a function"),
        (lambda: separating(method="ideal", references="true.wav"), "a list with one reference"),
        (lambda: bssgui.score(np.transpose(truths()), separation()), "transpose"),
        (lambda: exporting(overwrite="no"), "True or False"),
        (lambda: exporting(fmt="flac"), "no option fmt"),
        (lambda: Touches(names="Ann"), "must be a list"),
        (lambda: touching(edits=(merge(2, 0),)), "for 3 sources"),
        (lambda: separation().azimuths_deg(np.zeros((2, 3))), "must span"),
    ],
)
def test_a_slip_gets_its_own_sentence_before_any_work(attempt, sentence, tmp_path, monkeypatch):
    separation()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Run, "__iter__", lambda run: pytest.fail("it began to separate"))
    with pytest.raises(bssgui.InputError, match=sentence):
        attempt()


def test_arrays_and_iterators_serve_as_lists(tmp_path):
    write_take(tmp_path / "talk.wav")
    given = bssgui.separate(tmp_path.glob("*.wav"), channels=np.arange(2), span_s=np.array([0, 2]), **QUICK)
    np.testing.assert_array_equal(given.audio(), separation().audio())
    assert Lasso(np.array([[0, 1], [2, 3], [4, 1]])) == Lasso(((0, 1), (2, 3), (4, 1)))


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert exporting(folder="~/out")[0].parent == tmp_path / "out"
