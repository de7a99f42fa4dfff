"""Voices are rendered only at channels that hear them."""

import pytest

from bssgui.engine.run import Run
from tests.takes import QUICK_FLAGS, write_desk_take


@pytest.fixture
def desk(tmp_path):
    return write_desk_take(tmp_path / "desk.wav")


@pytest.mark.parametrize("name", ["separate", "batch"])
def test_timecode_is_refused_before_separating(command, desk, monkeypatch, name):
    monkeypatch.delattr(Run, "__iter__")
    ended = command(name, desk, "-o", "out", "--mic", 1)
    assert ended.status == 1 and "Channel 1 holds timecode" in ended.err and "--channels" in ended.err


def test_a_project_exports_at_unused_microphones_and_copies_but_not_at_timecode(command, desk):
    assert command("separate", desk, "-o", "out", *QUICK_FLAGS, "--mic", 4, "--save", "desk.bssgui").status == 0
    ended = {mic: command("export", "desk.bssgui", "-o", f"at {mic}", "--mic", mic) for mic in (1, 4, 5, "all")}
    assert [each.status for each in ended.values()] == [1, 0, 0, 0] and "timecode" in ended[1].err


def test_naming_the_channel_overrules_the_refusal(command, desk):
    flags = "--channels", "1-3", "--mic", 1, "--save", "desk.bssgui"
    assert command("separate", desk, "-o", "out", *QUICK_FLAGS, *flags).status == 0
    assert command("export", "desk.bssgui", "-o", "again", "--mic", 1).status == 0
