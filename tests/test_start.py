"""packaging/start.py, with the .venv that an earlier version left."""

import runpy
import sys
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="a shell script stands in for the older Python")


@pytest.fixture
def start(tmp_path):
    (tmp_path / "packaging").mkdir()
    script = (Path(__file__).parents[1] / "packaging" / "start.py").copy_into(tmp_path / "packaging")
    venv.create(tmp_path / ".venv", symlinks=True)
    (tmp_path / ".venv" / "installed").touch()
    return runpy.run_path(str(script))


@pytest.mark.parametrize("python", ["old", "gone"])
def test_an_environment_whose_python_is_old_or_gone_is_made_afresh(start, python):
    start["PYTHON"].unlink()
    if python == "old":
        pretence = "import sys; sys.version_info = (3, 11)"
        start["PYTHON"].write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{pretence}; $3"\n')
        start["PYTHON"].chmod(0o755)
    else:
        start["PYTHON"].symlink_to("python3.11")
    start["make_environment"]()
    assert start["environment_works"]() and not (start["ENVIRONMENT"] / "installed").exists()


def test_one_that_works_is_kept(start):
    start["make_environment"]()
    assert (start["ENVIRONMENT"] / "installed").exists()
