import numpy as np
import pytest
import soundfile

import bssgui
from bssgui.engine.run import Run
from bssgui.engine.touches import Touches
from tests import scenes
from tests.takes import QUICK, QUICK_FLAGS, RATE, listing, read_tracks, write_take


def test_it_writes_the_samples_that_python_gives(command, talk, tmp_path):
    done = command("separate", "talk.wav", "-o", "out", "-n", 2)
    assert done.status == 0
    assert listing(tmp_path / "out") == ["talk_residual.wav", "talk_source1.wav", "talk_source2.wav"]
    assert len(done.out.splitlines()) == 3
    assert np.array_equal(read_tracks(tmp_path / "out"), bssgui.separate(talk, n_sources=2).tracks())


def test_every_flag_reaches_the_engine(command, talk, tmp_path):
    flags = "--channels 2-1 --from 0.25 --to 0:01.75 --seed 4 --mark 2=0.3-0:00.9 --iterations 3 --no-alignment"
    more = "--mic 2 --strength=-0.5 --name Ann --iteration 2"
    assert command("separate", talk, "-o", "out", *QUICK_FLAGS, *flags.split(), *more.split()).status == 0
    settings = {"channels": (1, 0), "span_s": (0.25, 1.75), "seed": 4, "marks": [(1, 0.3, 0.9)]}
    expected = bssgui.separate(talk, **QUICK, **settings, iterations=3, alignment=False)
    expected = expected.at(1).touched(Touches(strength=-0.5)).tracks(1)
    assert np.array_equal(read_tracks(tmp_path / "out", labels=("Ann", "source2", "residual")), expected)


def test_an_oracle_takes_references(command, talk, tmp_path):
    images = scenes.tiny().images
    for name, image in zip("ab", images, strict=True):
        soundfile.write(f"{name}.wav", image.T, RATE, "FLOAT")
    done = command("separate", talk, "-o", "out", "-m", "ideal", "--mic", 1, "--references", "a.wav", "b.wav")
    assert done.status == 0
    assert np.sum((read_tracks(tmp_path / "out")[:2] - images[:, 0]) ** 2) < 0.1 * np.sum(images[:, 0] ** 2)


def test_a_terminal_gets_a_progress_bar(command, talk, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert "%|" in command("separate", talk, "-o", "out", *QUICK_FLAGS).err
    assert not command("separate", talk, "-o", "quiet", *QUICK_FLAGS, "-q").err


@pytest.mark.parametrize(
    ("words", "sentence"),
    [
        ("mono.wav", "mono"),
        ("empty.wav", "empty.wav"),
        ("text.wav", "text.wav"),
        ("absent.wav", "absent.wav"),
        ("talk.wav -m embfp -n 3", "microphone per source"),
        ("talk.wav -n 0", "not 0"),
        ("talk.wav -m magic", "no method called"),
        ("talk.wav -m ideal", "needs references"),
        ("talk.wav --mic 3", "no microphone 3"),
        ("talk.wav --mic 0", "from 1 up"),
        ("talk.wav --channels 1,x", "such as 1,2,5-8"),
        ("talk.wav --from 9", "time range"),
        ("talk.wav --to nan", "time range"),
        ("talk.wav --mark 1=2", "such as 1=12.5-16"),
        ("talk.wav --strength 2", "from -1 to 1"),
        ("talk.wav -n 1 --name a --name b", "for 2 sources"),
        ("talk.wav -m mbuss --xi-min 0.1", "--xi-min is an option of embfp"),
        ("talk.wav -m mbuss --iterations=-1", "whole number"),
        ("talk.wav --edit {}", "--edit"),
        ("talk.wav --turns srt", "no format called"),
        ("talk.wav -o talk.wav/out", "not a folder"),
        ("talk.wav -o taken", "exists already; choose another place, or ask to overwrite it (--overwrite)."),
        ("talk.wav --iteration 999", "no iteration 999"),
        ("talk.wav --iteration 0", "no iteration 0"),
        ("talk.wav -m mbuss --iteration 17", "give 1 to 16"),
        ("talk.wav --save out/talk_source2.wav", "one of the results"),
        ("absent.wav --seed=-1", "seed"),
        ("absent.wav --from 2 --to 1", "forwards"),
        ("absent.wav -o talk.wav/out", "not a folder"),
        ("absent.wav --save text.wav", "exists already"),
        ("talk.wav --save out", "the folder for the results"),
        ("talk.wav --save text.wav", "exists already"),
        ("talk.wav --save talk.wav --overwrite", "never written over"),
    ],
)
def test_a_refusal_is_one_sentence_and_comes_before_any_work(command, talk, tmp_path, monkeypatch, words, sentence):
    monkeypatch.setattr(Run, "__iter__", lambda run: pytest.fail("it began to separate"))
    soundfile.write("mono.wav", scenes.tiny().mixture[0], RATE)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not sound")
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "talk_residual.wav").touch()
    done = command("separate", "-o", "out", *words.split())
    assert done.status and sentence in done.err and done.err.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_project_under_any_name_stands_for_its_recording(command, talk):
    assert not command("separate", talk, "-o", "out", "--save", "work", *QUICK_FLAGS).status
    assert command("check", "work").out == command("check", talk).out
    assert not command("separate", "work", "-o", "again", *QUICK_FLAGS).status


def test_a_figure_never_replaces_the_recording(command, tmp_path):
    video = write_take(tmp_path / "talk.mp4")
    before = video.read_bytes()
    assert not command("separate", video, "-o", "out", "--save", "talk.bssgui", *QUICK_FLAGS).status
    assert "never written over" in command("figure", "talk.bssgui", "-o", video, "--overwrite").err
    assert video.read_bytes() == before
