import io
import json
import os
import shutil
import zipfile

import numpy as np
import pytest
import soundfile

import bssgui
from bssgui import InputError, OutputError
from bssgui.engine.checking.checkup import check
from bssgui.engine.geometry import line
from bssgui.engine.regions import Rectangle
from bssgui.engine.result import Result
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Swap
from bssgui.methods.base import Mark
from bssgui.project.project import Estimates, Project
from bssgui.project.simulated import simulate
from bssgui.project.sources import AudioChangedError, AudioMissingError, Search
from bssgui.project.storage import VERSION, load, save
from tests import scenes
from tests.disk import moves_an_open_file
from tests.takes import EDITS, QUICK, RATE, listing, read, write_take


@pytest.fixture
def saved(project, tmp_path):
    save(project, tmp_path / "work" / "p.bssgui")
    return tmp_path / "work" / "p.bssgui"


def rewrite(path, changes, compression=zipfile.ZIP_STORED):
    """`changes` are functions of a member's bytes, by its name."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, changes.get(name, bytes)(data))


def with_document(**values):
    return {"project.json": lambda data: json.dumps(json.loads(data) | values)}


def npy(array=None, shape=None):
    data = io.BytesIO()
    if shape:
        np.lib.format.write_array_header_1_0(data, {"descr": "<f4", "fortran_order": False, "shape": shape})
    else:
        np.save(data, array)
    return {"run1/levels.npy": lambda _: data.getvalue()}


def test_everything_comes_back(project, tmp_path):
    first = project.current
    for edit in EDITS:
        project.edit("Repair", edit)
    project.rename(1, 'Zoë "Z"')
    project.set_strength(0.3)
    project.add_run(Run(project.checkup, Settings("embfp", 2, span_s=(0.5, 2), options={"xi_min": 0.5})).finish())
    project.select(first)
    images = scenes.tiny().images
    values = {"geometry": line(2, 0.1), "marks": (Mark(1, 0.25, 1.0),), "mark_names": ("", "Ann"), "view": {"a": [1]}}
    values |= {"reference_names": ("x", "y"), "reference_notes": ("Moved.",)}
    project.change(
        "All", references=images, estimates=(Estimates("Theirs", images[:, :1], ("a", "b"), (3, -2)),), **values
    )
    save(project, tmp_path / "p.bssgui")

    loaded = load(tmp_path / "p.bssgui")
    assert {name: getattr(loaded, name) for name in values} == values
    assert loaded.current is loaded.runs[0] and not loaded.modified
    assert np.array_equal(loaded.references, images)
    assert loaded.estimates[0].lags == (3, -2) and np.array_equal(loaded.estimates[0].samples, images[:, :1])
    for before, after in zip(project.runs, loaded.runs, strict=True):
        assert (after.title, after.result.settings) == (before.title, before.result.settings)
        assert after.result.touches == before.result.touches
        assert np.array_equal(after.result.tracks(1), before.result.tracks(1))
        assert np.array_equal(after.result.at(1).tracks(), before.result.at(1).tracks())


def test_a_simulated_recording_is_kept_in_the_file(tmp_path):
    project = simulate(scenes.tiny().scene)
    project.add_run(Run(project.checkup, Settings(**QUICK)).finish())
    save(project, tmp_path / "p.bssgui")
    loaded = load(tmp_path / "p.bssgui")
    assert (loaded.scene, loaded.recording.name) == (project.scene, project.recording.name)
    assert np.array_equal(loaded.result.tracks(), project.result.tracks())


@moves_an_open_file
def test_tracks_that_were_brought_into_step_stay_so(tmp_path):
    rendering = scenes.podcast()
    paths = [tmp_path / "ann.wav", tmp_path / "bob.wav"]
    for path, samples in zip(paths, (rendering.mixture[0], rendering.mixture[1, 20_000:]), strict=True):
        soundfile.write(path, samples, rendering.sample_rate, "FLOAT")
    project = Project(check(bssgui.load(paths)))
    assert not np.array_equal(project.recording.read(0, 9999), bssgui.load(paths).read(0, 9999))
    save(project, tmp_path / "p.bssgui")
    (tmp_path / "moved").mkdir()
    for path in paths:
        path.rename(tmp_path / "moved" / path.name)
    loaded = load(tmp_path / "p.bssgui", Search([tmp_path / "moved" / "bob.wav"]))
    assert np.array_equal(loaded.recording.read(), project.recording.read())


def test_audio_is_found_when_it_moves_with_the_project_or_stays_behind(project, saved, tmp_path):
    tracks = project.result.tracks()
    assert np.array_equal(load(shutil.copy(saved, tmp_path / "alone.bssgui")).result.tracks(), tracks)
    shutil.copytree(tmp_path / "work", tmp_path / "copy", copy_function=shutil.copyfile)
    assert load(tmp_path / "copy" / "p.bssgui").recording.paths == (tmp_path / "copy" / "talk.wav",)


@moves_an_open_file
def test_moved_audio_is_asked_for_and_known_by_its_contents(saved, tmp_path):
    moved = (tmp_path / "work" / "talk.wav").rename(tmp_path / "renamed.wav")
    with pytest.raises(AudioMissingError, match=r"talk\.wav is no longer there"):
        load(saved)
    with pytest.raises(AudioChangedError):
        load(saved, Search([write_take(tmp_path / "other.wav", seed=1)]))
    assert bssgui.open_project(saved, audio=moved).recording.name == "talk"


def test_changed_audio_is_noticed_though_its_size_and_date_are_the_same(saved):
    path = saved.with_name("talk.wav")
    status = path.stat()
    write_take(path, gain=0.5)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(AudioChangedError):
        load(saved)
    soundfile.write(path, np.ones((100, 2)), RATE)
    with pytest.raises(InputError, match="no longer has the length"):
        load(saved, Search(accept_changed=True))


def test_audio_that_changed_before_saving_is_noticed(project, tmp_path):
    os.utime(write_take(project.recording.paths[0], gain=0.5), (0, 0))
    save(project, tmp_path / "p.bssgui")
    with pytest.raises(AudioChangedError):
        load(tmp_path / "p.bssgui")


def test_a_failed_save_keeps_the_earlier_file(project, saved, monkeypatch):
    def full_disk(result):
        yield "levels", np.zeros(9)
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(Result, "to_arrays", full_disk)
    with pytest.raises(OutputError, match="disk is full"):
        save(project, saved)
    assert saved.read_bytes() == before
    assert listing(saved.parent) == ["p.bssgui", "talk.wav"]


def test_a_file_that_was_packed_again_opens(project, saved):
    rewrite(saved, {}, zipfile.ZIP_DEFLATED)
    assert np.array_equal(load(saved).result.tracks(), project.result.tracks())


def test_a_newer_file_is_refused(saved):
    rewrite(saved, with_document(version=VERSION + 1, runs="of another shape"))
    with pytest.raises(InputError, match="newer version"):
        load(saved)


@pytest.mark.parametrize(
    "changes",
    [
        with_document(format="other"),
        with_document(current=5),
        with_document(runs=[{"title": "", "names": [], "strength": 7, "edits": []}]),
        with_document(runs=[{"title": "", "names": [], "strength": 0, "edits": [{"move": [0, 5], "rectangle": {}}]}]),
        {"project.json": lambda data: "[" * 100_000},
        {"project.json": lambda data: data + b" " * 60_000_000},
        {"run1/header.npy": lambda data: data.replace(b'"hop": 256', b'"hop": -56')},
        npy(shape=(10**12,)),
        npy(np.array([print], object)),
    ],
)
def test_nonsense_is_called_damage(saved, changes):
    rewrite(saved, changes, zipfile.ZIP_DEFLATED)
    with pytest.raises(InputError, match=r"p\.bssgui is damaged"):
        load(saved)


@pytest.mark.parametrize("cut", [False, True])
def test_a_flipped_byte_or_a_cut_is_never_silently_wrong(project, saved, cut):
    whole, hurt = saved.read_bytes(), saved.with_name("hurt.bssgui")
    # Densest at both ends, where the ZIP's own records are.
    places = np.geomspace(1, len(whole) / 2, 40).astype(int)
    for at in (*places, *-places):
        data = bytearray(whole)
        data[at] ^= 0x55
        hurt.write_bytes(data[:at] if cut else data)
        try:
            loaded = load(hurt)
        except InputError as error:
            assert "hurt.bssgui" in str(error)
        else:
            assert np.array_equal(loaded.result.tracks(), project.result.tracks())


def test_a_long_recording_is_exported_and_reopened_with_the_same_samples(tmp_path):
    samples = np.tile(scenes.tiny().mixture, 48)
    soundfile.write(tmp_path / "long.wav", samples.T, RATE, "FLOAT")
    project = Project(check(bssgui.load(tmp_path / "long.wav")))
    project.add_run(Run(project.checkup, Settings(**QUICK, options={"iterations": 2, "refit_iterations": 0})).finish())
    join_s = project.result.fit.span.blocks[1].start / RATE
    project.edit("Swap", Swap(Rectangle(join_s - 1, join_s + 1, 500), 0, 1))
    tracks = read(*bssgui.export(project.result, tmp_path, turns="rttm")[:3])
    save(project, tmp_path / "p.bssgui")
    loaded = load(tmp_path / "p.bssgui").result
    assert loaded.levels(wait=False)[:, -50:].any()
    np.testing.assert_allclose(tracks.sum(axis=0), samples[0], atol=1e-6)
    assert np.array_equal(loaded.tracks(), tracks)
