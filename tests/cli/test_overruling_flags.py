import json
import shutil

import numpy as np
import pytest
import soundfile

import bssgui
from bssgui.project.reproduce import as_command, as_python
from tests import scenes
from tests.recorders import write_two_recorders
from tests.shell import words_of
from tests.takes import QUICK_FLAGS, RATE, read_tracks


@pytest.mark.parametrize(
    "words", [["check"], ["separate", "-o", "out", *QUICK_FLAGS], ["batch", "-o", "out", *QUICK_FLAGS]]
)
def test_a_refusal_names_the_flag_that_overrules_it(command, words):
    soundfile.write("talk.wav", scenes.tiny().mixture[[0, 0]].T, RATE)
    refused = command(*words, "talk.wav")
    assert refused.status == 1 and "--channels 1,2" in refused.err
    done = command(*words, "talk.wav", "--channels", "1,2")
    assert done.status == 0 and "really mono" in done.out + done.err and "left out" not in done.out + done.err


@pytest.fixture
def positions(tmp_path):
    """Of a recording talk.wav, whose first channel has none."""
    soundfile.write(tmp_path / "talk.wav", scenes.array(duration_s=2.0).mixture[:3].T, 16_000, "FLOAT")
    (tmp_path / "mics.json").write_text(json.dumps({"mics_m": [None, [0, 0, 0], [0.04, 0, 0]]}))
    return "--geometry", "mics.json"


def test_check_and_batch_leave_out_a_channel_with_no_position(command, positions):
    assert json.loads(command("check", "talk.wav", "--json", *positions).out)["channels"] == [1, 2]
    assert "no microphone 9" in command("check", "talk.wav", "--channels", "1,9").err
    assert command("batch", "talk.wav", "-o", "out", *QUICK_FLAGS).status == 0
    again = command("batch", "talk.wav", "-o", "out", *QUICK_FLAGS, *positions)
    assert "settings have changed" in again.out and "Channel 1 has no position" in again.err


def assert_copies_give_the_same(command, tmp_path, stem):
    project, first = bssgui.open_project("saved.bssgui"), read_tracks(tmp_path / "out", stem)
    assert np.array_equal(project.result.tracks(), first)
    assert command(*words_of(as_command(project, project.result))).status == 0
    assert np.array_equal(read_tracks(tmp_path / "separated", stem), first)
    shutil.rmtree("separated")
    exec(as_python(project, project.result), {})
    assert np.array_equal(read_tracks(tmp_path / "separated", stem), first)
    return project


def test_positions_choose_the_channels_in_the_project_and_in_what_is_copied(command, positions, tmp_path):
    assert command("separate", "talk.wav", "-o", "out", "--save", "saved.bssgui", *QUICK_FLAGS, *positions).status == 0
    project = assert_copies_give_the_same(command, tmp_path, "talk")
    assert project.result.channels == project.checkup.channels == (1, 2)
    project.change("Positions", geometry=None)
    assert project.checkup.channels == (0, 1, 2)


@pytest.mark.filterwarnings("ignore:desk_leftover.wav holds")  # The offset is far from the true one.
@pytest.mark.filterwarnings("ignore:The offset that you gave")
def test_an_offset_and_no_mend_are_kept_in_the_project_and_in_what_is_copied(command, tmp_path):
    flags = "--offset", "phone.wav=-0,05", "--no-mend", "--save", "saved.bssgui"
    assert command("separate", *write_two_recorders(tmp_path), "-o", "out", *QUICK_FLAGS, *flags).status == 0
    project = assert_copies_give_the_same(command, tmp_path, "desk")
    assert project.checkup.typed_s == {1: -0.05} and "--no-mend" in as_command(project, project.result)
    timings = json.loads(command("check", "saved.bssgui", "--json", "--offset", "2=0.5").out)["timings"]
    assert timings[1]["start_s"] == 0.5


@pytest.mark.parametrize(
    ("offset", "status", "reason"),
    [("0.5", 2, "phone.m4a=2.5"), ("2=soon", 2, "expected"), ("0=1", 2, "from 1 up"), ("1=0.5", 1, "only 0")],
)
def test_a_bad_offset_is_refused_with_its_cause(command, talk, offset, status, reason):
    ended = command("check", talk, "--offset", offset)
    assert ended.status == status and reason in ended.err
