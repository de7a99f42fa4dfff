"""The examples in the manual's pages on the command line, Python and file formats are run as they stand."""

import json
import re
import shlex
from pathlib import Path

import pytest
import soundfile

from bssgui.__main__ import main
from bssgui.cli.commands import NAMES
from bssgui.project.archive import Archive
from bssgui.project.edit_records import edit_from_json, edit_to_json
from tests import scenes
from tests.takes import QUICK_FLAGS, RATE, write_take

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def examples(name, language):
    found = re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)
    assert found
    return "".join(found)


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_take(tmp_path / "talk.wav")
    write_take(tmp_path / "recordings" / "monday" / "take1.wav")
    write_take(tmp_path / "scenes" / "one" / "mixture.wav")
    for number, name in enumerate(["ann", "bob"]):
        soundfile.write(f"{name}.wav", scenes.tiny().mixture[number], RATE)
        for path in (f"true{number + 1}.wav", f"scenes/one/talker{number + 1}.wav"):
            soundfile.write(path, scenes.tiny().images[number].T, RATE, "FLOAT")


def test_the_commands_run():
    for line in examples("command-line", "sh").splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    assert list(Path("podcast").glob("*_Bob.flac"))
    assert Path("results/monday/take1_source2.wav").exists()


def test_the_page_has_every_command_and_only_flags_that_exist(capsys):
    assert all(f"`bssgui {name}`" in page("command-line") for name in NAMES)
    for name in NAMES:
        main([name, "--help"])
    assert set(re.findall(r"--[a-z][a-z-]+", page("command-line"))) <= set(
        re.findall(r"--[a-z-]+", capsys.readouterr().out)
    )


def test_the_python_runs():
    main(["separate", "talk.wav", "-o", "first", *QUICK_FLAGS, "--save", "talk.bssgui"])
    names = {}
    exec(examples("python", "python"), names)
    assert names["paths"][0] == Path("tracks/talk_Ann.flac")
    assert names["scores"].means["sdr"] > 5


def test_the_formats_are_as_described():
    for line in examples("file-formats", "json").splitlines():
        assert edit_to_json(edit_from_json(json.loads(line))) == json.loads(line)
    main(["separate", "talk.wav", "-o", ".", *QUICK_FLAGS, "--save", "talk.bssgui", "--arrays", "npz"])
    with Archive("talk.bssgui") as project, Archive("talk_arrays.npz") as arrays:
        document = project.document()
        names = [*document, *document["recording"], *document["runs"][0], *(Path(n).stem for n in arrays.namelist())]
    assert [name for name in names if f"`{name}`" not in page("file-formats")] == []
