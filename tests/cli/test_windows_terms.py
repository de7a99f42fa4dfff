"""The command line with what Windows hands it: bare wildcards, old code pages, and no console at all."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bssgui.cli.commands import expanded, window_paths
from tests.takes import write_take


def test_wildcards_give_visible_files_in_counting_order(tmp_path):
    folder = tmp_path / "[2] takes"
    folder.mkdir()
    for name in ("mic10.wav", "mic2.wav", "mic1.wav", "._mic1.wav", "notes.txt"):
        (folder / name).touch()
    assert [path.name for path in expanded([folder / "*.wav"])] == ["mic1.wav", "mic2.wav", "mic10.wav"]
    assert window_paths([str(folder / "mic?.*"), "gone.wav"]) == [
        folder / "mic1.wav",
        folder / "mic2.wav",
        Path("gone.wav"),
    ]
    assert len(window_paths([str(folder / "mic*")])) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such name")
def test_a_file_with_a_wildcard_in_its_name_is_only_itself(tmp_path):
    for name in ("why?.wav", "whys.wav"):
        (tmp_path / name).touch()
    assert expanded([tmp_path / "why?.wav"]) == [tmp_path / "why?.wav"]


def test_commands_take_wildcards_wherever_they_read(command, talk):
    assert command("separate", "*.wav", "-n", 2, "-m", "mbuss", "-o", "a", "--save", "one.bssgui").status == 0
    assert command("export", "*.bssgui", "-o", "b").status == 0
    scored = command("score", "--references", "a/*source?.wav", "--estimates", "b/*source?.wav")
    assert scored.status == 0 and "talk_source2" in scored.out
    Path("two.bssgui").touch()
    assert "matches 2 files" in command("export", "*.bssgui", "-o", "c").err
    assert "No file matches *.flac" in command("batch", "*.flac", "-o", "c").err


def test_a_terminal_that_cannot_show_a_name_is_no_failure(tmp_path):
    write_take(tmp_path / "会議.wav")
    environment = {**os.environ, "PYTHONIOENCODING": "cp437"}
    words = [sys.executable, "-m", "bssgui", "check", tmp_path / "会議.wav"]
    done = subprocess.run(words, env=environment, capture_output=True)
    assert done.returncode == 0 and done.stdout and not done.stderr


def test_a_program_without_a_console_still_does_its_work(command, talk, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        status = command("separate", talk, "-n", 2, "-m", "mbuss", "-o", "out").status
        sys.stdout.close()
        sys.stderr.close()
    assert status == 0 and len(list(Path("out").iterdir())) == 3


def test_a_progress_bar_starts_no_process():
    script = """
import sys
from bssgui.cli.terminal import progress_bar
with progress_bar(False):
    sys.exit("multiprocessing.resource_tracker" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
