import json
import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

import bssgui
from bssgui import InputError, OutputError
from bssgui.engine.exporting import export as exporting
from bssgui.engine.exporting.export import Export
from bssgui.engine.exporting.export_options import ExportOptions, folded
from bssgui.engine.regions import Rectangle
from bssgui.engine.touches import Move, Touches, merge
from tests import scenes
from tests.takes import QUICK, RATE, listing, read, separation, write_take

NAMES = ["recording_residual.wav", "recording_source1.wav", "recording_source2.wav"]


@pytest.mark.parametrize("mic", ["own", 1])
def test_the_files_hold_exactly_what_is_played(tmp_path, monkeypatch, mic):
    monkeypatch.setattr(exporting, "_CHUNK_SAMPLES", 9001)
    paths = bssgui.export(separation(), tmp_path / "new" / "folder", mic=mic)
    assert listing(tmp_path / "new" / "folder") == NAMES
    assert np.array_equal(read(*paths), separation().tracks(mic))
    assert soundfile.info(paths[0]).samplerate == RATE


def test_edited_tracks_at_all_microphones_sum_to_the_recording(tmp_path):
    result = separation().touched(Touches(strength=0.5, edits=(Move(Rectangle(0.5, 1), 0, 1),)))
    tracks = read(*bssgui.export(result, tmp_path, mic="all"))
    np.testing.assert_allclose(tracks.sum(axis=0), scenes.tiny().mixture, atol=1e-6)
    np.testing.assert_allclose(tracks[:, 1], result.tracks(1), atol=1e-7)
    assert np.abs(tracks[0, :, round(0.6 * RATE) : round(0.9 * RATE)]).max() < 1e-6


def test_a_time_range_keeps_its_place_in_the_files(tmp_path):
    mixture = scenes.tiny().mixture
    tracks = read(*bssgui.export(bssgui.separate(mixture.T, RATE, span_s=(1, 2), **QUICK), tmp_path, mic=0))
    assert not tracks[:2, :RATE].any()
    assert tracks[:2, RATE:].any(axis=1).all()
    np.testing.assert_allclose(tracks.sum(axis=0), mixture[0], atol=1e-6)


def test_a_merged_source_gets_no_file(tmp_path):
    paths = bssgui.export(separation().touched(Touches(edits=(merge(0, 1),))), tmp_path)
    assert [path.name for path in paths] == ["recording_source2.wav", "recording_residual.wav"]


@pytest.mark.parametrize(("form", "step"), [("flac", 2**-23), ("wav24", 2**-23), ("wav16", 2**-15)])
def test_whole_number_formats_keep_the_level(tmp_path, form, step):
    tracks = read(*bssgui.export(separation(), tmp_path, format=form))
    np.testing.assert_allclose(tracks, separation().tracks(), atol=step)


def test_loud_tracks_are_kept_as_floats_or_turned_down_together_and_said_to_be(tmp_path):
    loud = separation(gain=8.0)
    assert np.array_equal(read(*bssgui.export(loud, tmp_path)), loud.tracks())
    exported = Export(loud.recording, tmp_path, ExportOptions(format="flac")).write(loud)
    tracks = read(*exported.paths)
    assert 0.95 < np.abs(tracks).max() < 1
    np.testing.assert_allclose(tracks, loud.tracks() * 10 ** (exported.gain_db / 20), atol=1e-6)
    assert f"turned down by {-exported.gain_db:.1f} dB" in exported.notes[0]
    with pytest.warns(UserWarning, match="turned down"):
        bssgui.export(loud, tmp_path, format="wav16", stem="other")


@given(st.text(), st.lists(st.text() | st.sampled_from(["Ann", "ANN", "residual", "source2", "..", "../x", "é" * 300])))
def test_file_names_are_plain_and_all_different(stem, names):
    files = ExportOptions().track_names(stem, names[:8])
    assert len(set(map(folded, files))) == len(names[:8]) + 1
    assert all(len(file.encode()) <= 255 and not set(file) & set("/\\\0") for file in files)


def test_files_take_the_talkers_names():
    assert ExportOptions(format="flac").track_names("día 1", ["Zoë", "zoë", "", "../a:b", "Residual"]) == [
        f"día 1_{label}.flac" for label in ("Zoë", "zoë_2", "source3", "_a_b", "Residual_5", "residual")
    ]


def test_nothing_is_replaced_unless_asked(tmp_path):
    (tmp_path / NAMES[2]).write_text("mine")
    with pytest.raises(OutputError, match=r"source2\.wav exists already"):
        bssgui.export(separation(), tmp_path)
    assert listing(tmp_path) == [NAMES[2]]
    (tmp_path / "recording_source3.wav").write_text("older")
    with pytest.warns(UserWarning, match="not part of this set: recording_source3.wav"):
        paths = bssgui.export(separation(), tmp_path, overwrite=True)
    assert np.array_equal(read(*paths), separation().tracks())


def test_the_recording_is_never_replaced(tmp_path):
    path = write_take(tmp_path / "talk_source1.wav")
    before = path.read_bytes()
    with pytest.raises(OutputError, match="one of the inputs"):
        bssgui.export(bssgui.separate(path, **QUICK), tmp_path, stem="talk", overwrite=True)
    assert path.read_bytes() == before


@pytest.mark.parametrize("stage", ["Writing", "Finishing"])
def test_cancelling_leaves_the_earlier_set(tmp_path, stage):
    paths = bssgui.export(separation(), tmp_path)

    def cancel(now, fraction):
        if now == stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Export(separation().recording, tmp_path, ExportOptions(1, overwrite=True)).write(separation(), cancel)
    assert listing(tmp_path) == NAMES
    assert np.array_equal(read(*paths), separation().tracks())


def test_a_full_disk_is_refused_before_anything_is_made(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(OutputError, match="too full"):
        bssgui.export(separation(), tmp_path / "out")
    assert not listing(tmp_path)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"mic": 2}, "no microphone 3"), ({"mic": "left"}, "must be a number"), ({"turns": "srt"}, "no format called")],
)
def test_bad_options_are_refused(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        bssgui.export(separation(), tmp_path, **options)


def test_memory_does_not_grow_with_the_length(tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "_CHUNK_SAMPLES", 1 << 16)
    padded = np.pad(scenes.tiny().mixture, ((0, 0), (0, 300 * RATE)))
    result = bssgui.separate(padded.T, RATE, span_s=(0, 2), **QUICK)
    result.tracks(stop=RATE)
    tracemalloc.start()
    paths = bssgui.export(result, tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < paths[0].stat().st_size / 2


def test_arrays_open_in_numpy_and_matlab(tmp_path):
    result = replace(separation().at(1), touches=Touches(names=("Zoë",)))
    *_, npz, mat = bssgui.export(result, tmp_path, arrays=["mat", "npz"])
    for arrays in (np.load(npz, allow_pickle=False), loadmat(mat, simplify_cells=True)):
        assert np.array_equal(arrays["posterior"], result.posterior)
        assert np.array_equal(arrays["rtfs"], result.rtfs)
        assert arrays["posterior"].shape[::2] == (len(arrays["hertz"]), len(arrays["times_s"]))
        assert list(arrays["names"]) == ["Zoë", "Source 2"]
        assert json.loads(str(arrays["settings"]))["method"] == "mbuss"
    assert not np.array_equal(result.posterior, separation().posterior)


def test_any_name_leaves_the_turns_readable(tmp_path):
    result = separation().touched(Touches(names=("  ", "A\0n\nn\ud800")))
    *_, grid, rttm = bssgui.export(result, tmp_path, turns=["textgrid", "rttm"])
    assert {line.split(" ")[7] for line in rttm.read_text().splitlines()} == {"Source_1", "A_n_n?"}
    assert 'name = "A n n?"' in grid.read_text()
