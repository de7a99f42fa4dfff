import subprocess
import sys

import pytest

from bssgui import OutputError
from bssgui.engine.exporting.staging import clear_abandoned, staged

KILLED_WRITER = """
import os, sys
from pathlib import Path
from bssgui.engine.exporting.staging import staged

folder, renames_left = Path(sys.argv[1]), [int(sys.argv[2])]
rename = Path.rename
def rename_or_die(path, target):
    renames_left[0] -= 1
    return os._exit(9) if renames_left[0] < 0 else rename(path, target)
Path.rename = rename_or_die
with staged(folder, [folder / "a", folder / "b"]) as stage:
    for name in "ab":
        (stage / name).write_text("new")
"""


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


def test_files_appear_only_at_the_end(tmp_path):
    (tmp_path / "a").write_text("old")
    with staged(tmp_path, [tmp_path / "a"]) as stage:
        (stage / "a").write_text("new")
        (stage / "b").write_text("new")
        clear_abandoned(tmp_path)  # as another export to this folder would
        assert (tmp_path / "a").read_text() == "old"
        assert not (tmp_path / "b").exists()
    assert contents(tmp_path) == {"a": "new", "b": "new"}


def test_an_interruption_leaves_the_folder_as_it_was(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), staged(tmp_path, [tmp_path / "a"]) as stage:
        (stage / "a").write_text("new")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a": "old"}


def test_a_file_that_appears_meanwhile_is_not_written_over(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OutputError, match="appeared"), staged(tmp_path, [tmp_path / "a"]) as stage:
        (stage / "a").write_text("new")
        (stage / "b").write_text("new")
        (tmp_path / "b").write_text("theirs")
    assert contents(tmp_path) == {"a": "old", "b": "theirs"}


@pytest.mark.parametrize(("renames", "outcome"), [(0, "old"), (1, "old"), (3, "new"), (4, "new")])
def test_a_kill_between_renames_ends_in_one_whole_set(tmp_path, renames, outcome):
    for name in "ab":
        (tmp_path / name).write_text("old")
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path, str(renames)]).returncode == 9
    assert set(contents(tmp_path).values()) <= {outcome, False}
    clear_abandoned(tmp_path)
    assert contents(tmp_path) == {"a": outcome, "b": outcome}
