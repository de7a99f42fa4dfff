"""Projects of version 2 whose recordings are now read otherwise must open, and sound the same.

`make` wrote them, run against the last release that saved version 2. Never make them again with a later one.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bssgui
from bssgui.engine.checking.checkup import check
from bssgui.engine.result import Result
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.project import storage
from bssgui.project.archive import Archive, write_archive
from bssgui.project.project import Project
from tests.audio.files import chunk, stamped, stream_to
from tests.takes import EDITS

FOLDER = Path(__file__).parent / "saved" / "read_otherwise"
RECORDINGS = {
    "late": ["late.mp4"],
    "lost": ["lost.webm"],
    "damaged": ["damaged.mp3"],
    "cue": ["cue.wav"],
    "parts": ["Tr1.wav", "Tr1_01.wav", "Tr2.wav", "Tr2_01.wav"],
}


def sound_of(project):
    return np.vstack([project.recording.read(), project.result.tracks(1)])[:, 250::250]


@pytest.mark.parametrize("name", RECORDINGS)
def test_it_sounds_as_it_did_and_still_does_when_saved_again(tmp_path, name):
    project, sound = bssgui.open_project(FOLDER / f"{name}.bssgui"), json.loads((FOLDER / "sounds.json").read_text())
    assert bssgui.load([FOLDER / file for file in RECORDINGS[name]]).n_samples != project.recording.n_samples
    storage.save(project, tmp_path / "again.bssgui")
    for each in (project, bssgui.open_project(tmp_path / "again.bssgui")):
        np.testing.assert_allclose(sound_of(each), sound[name], atol=1e-3)
        assert sum("earlier version" in finding.text for finding in each.checkup.findings) == 1


def test_a_recording_that_reads_as_before_is_not_held_to_the_old_way(tmp_path):
    storage.save(bssgui.open_project(FOLDER.parent / "version2.bssgui"), tmp_path / "again.bssgui")
    with Archive(tmp_path / "again.bssgui") as archive:
        assert archive.document()["recording"]["read_as_version_2"] is False


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_new_project_keeps_the_new_reading_though_its_files_are_renamed(tmp_path, name):
    paths = [Path(shutil.copy(FOLDER / file, tmp_path)) for file in RECORDINGS[name]]
    project = Project(check(bssgui.load(paths)))
    storage.save(project, tmp_path / "new.bssgui")
    samples = project.recording.read()
    copies = [
        shutil.copy(path, tmp_path / f"{letter}{path.suffix}") for letter, path in zip("dcba", paths, strict=False)
    ]
    (tmp_path / "moved").mkdir()
    opened = bssgui.open_project(shutil.copy(tmp_path / "new.bssgui", tmp_path / "moved"), copies)
    np.testing.assert_array_equal(opened.recording.read(), samples)


def make():
    assert storage.VERSION == 2
    sound, rate = soundfile.read(FOLDER.parent / "talk.flac", dtype="float32")
    sound = sound.T[:, : 2 * rate]
    stream_to(FOLDER / "late.mp4", sound, rate, "aac", start_s=0.48, picture_s=0)
    stream_to(FOLDER / "lost.webm", sound, rate, "libopus", change=lambda all: all[:20] + all[21:50] + all[55:])
    data = bytearray(stream_to(FOLDER / "damaged.mp3", sound, rate, "libmp3lame").read_bytes())
    (FOLDER / "damaged.mp3").write_bytes(data[:2000] + bytes(900) + data[2900:])
    soundfile.write(FOLDER / "cue.wav", sound.T, rate, "PCM_U8")
    with (FOLDER / "cue.wav").open("ab") as file:
        file.write(chunk("WAV", b"cue ", bytes(28)) + bytes(600))
    for number, name in enumerate(RECORDINGS["parts"]):
        part = np.split(sound[number // 2], [rate + 999])[number % 2]
        stamped(FOLDER / name, part, rate, rate + number % 2 * (rate + 999), subtype="PCM_U8")
    sounds = {}
    for name, files in RECORDINGS.items():
        project = Project(check(bssgui.load([FOLDER / file for file in files])))
        fit = Run(project.checkup, Settings("mbuss", 2)).finish().fit
        steps = (*(replace(step, model=None, reorder=None) for step in fit.steps[:-1]), fit.steps[-1])
        project.add_run(Result(replace(fit, steps=steps)))
        project.touch("Edits", replace(project.result.touches, edits=EDITS))
        document = storage.described(project, FOLDER)
        for file in document["recording"]["files"]:
            file["path"] = f"/recordings/{file['relative']}"
        write_archive(
            FOLDER / f"{name}.bssgui", document, {n: p.arrays() for n, p in storage.parts_of(project).items()}
        )
        sounds[name] = sound_of(project).astype(float).round(4).tolist()
    (FOLDER / "sounds.json").write_text(json.dumps(sounds) + "\n")
