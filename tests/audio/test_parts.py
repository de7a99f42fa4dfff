"""A recorder's parts are joined, and microphones with numbers in their names are not."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

import bssgui
from bssgui.audio import parts
from bssgui.audio.reading import in_natural_order
from bssgui.engine.exporting.export_options import ExportOptions
from bssgui.engine.settings import Settings
from bssgui.gui.tracks import gathered
from bssgui.project.batch import Batch
from bssgui.project.recipe import Recipe
from tests.audio.files import stamped

RATE, NOON = 16_000, 12 * 3600 * 16_000


def room(n_mics, seed=0, n_samples=48_000):
    """One rumbling source, heard a little later by each microphone."""
    rng = np.random.default_rng(seed)
    source = lfilter([0.002], [1, -1.8, 0.82], rng.normal(size=n_samples + 999))
    return np.array(
        [source[999 - 5 * mic :][:n_samples] + rng.normal(0, 1e-4, n_samples) for mic in range(n_mics)], "f4"
    )


def write(path, samples, stamp=0):
    return stamped(path, samples, RATE, stamp, subtype="FLOAT")


def split(folder, samples, names, cuts, stamp=0):
    pieces = zip(names, [0, *cuts], np.split(samples, cuts, axis=1), strict=True)
    return [write(folder / f"{name}.wav", piece, stamp and (stamp + at) % (2 * NOON)) for name, at, piece in pieces]


@pytest.mark.parametrize("stamp", [0, NOON, 2 * NOON - 30_000])
@pytest.mark.parametrize("cuts", [[20_000, 40_000], [16_000, 32_000]])
@pytest.mark.parametrize(
    "names",
    [["Tr{}", "Tr{}_01", "Tr{}_02"], ["Tr{}", "Tr{}-0001", "Tr{}-0002"], ["T7_Tr{}", "T7_0002_Tr{}", "T7_0003_Tr{}"],
     ["REC_0009S{}", "REC_0010S{}", "REC_0011S{}"]],
)  # fmt: skip
def test_parts_are_joined_in_whatever_order_they_are_given(tmp_path, names, cuts, stamp):
    sound = room(2)
    one, two = (split(tmp_path, sound[[n]], [name.format(n + 1) for name in names], cuts, stamp) for n in (0, 1))
    recording = bssgui.load([two[2], *one[::-1], *two[:2]])
    np.testing.assert_array_equal(recording.read(), sound[::-1])
    assert recording.paths == (*two, *one)
    assert all("joined end to end" in track.notes[0] for track in recording.tracks)


@pytest.mark.parametrize(
    ("names", "n_channels", "stamp"),
    [
        (["ZOOM1", "ZOOM1-0001"], 4, 0),
        (["Tr1", "Tr1_01"], 1, 0),
        (["120000", "120002"], 2, NOON),
        (["T1", "T1B"], 1, NOON),
    ],
)
def test_the_parts_of_one_track_are_joined(tmp_path, names, n_channels, stamp):
    recording = bssgui.load(split(tmp_path, room(n_channels), names, [30_000], stamp))
    np.testing.assert_array_equal(recording.read(), room(n_channels))
    assert recording.time_reference_s == (stamp / RATE or None)


@pytest.mark.parametrize("stamp", [0, NOON])
@pytest.mark.parametrize("late", [0, 7000])
@pytest.mark.parametrize("related", [True, False])
@pytest.mark.parametrize("names", [["mic", "mic_01", "mic_02"], ["take_01", "take_02"], ["a_1", "a_2", "b_1", "b_2"]])
def test_numbered_microphones_stay_microphones(tmp_path, names, related, late, stamp):
    sound = room(4) if related else np.vstack([room(1, seed) for seed in range(4)])
    starts = [late * (number % 2) for number in range(len(names))]
    paths = [
        write(tmp_path / f"{name}.wav", [mic[start:]], stamp and stamp + start)
        for name, mic, start in zip(names, sound, starts, strict=False)
    ]
    assert bssgui.load(paths).n_channels == len(names)


def test_stamps_that_count_from_the_start_of_the_take_join_its_parts(tmp_path):
    paths = [write(tmp_path / "a.wav", room(1)[:, :30_000]), write(tmp_path / "b.wav", room(1)[:, 30_000:], 30_000)]
    np.testing.assert_array_equal(bssgui.load(paths).read(), room(1))


def test_two_recorders_that_use_the_same_names_are_each_joined(tmp_path):
    paths = []
    for folder, mic, cut in zip((tmp_path / "a", tmp_path / "b"), room(2), (30_000, 40_000), strict=True):
        folder.mkdir()
        paths += split(folder, mic[None], ["Tr1", "Tr1_01"], [cut])
    np.testing.assert_array_equal(bssgui.load(paths).read(), room(2))


def test_two_stereo_recorders_that_start_and_end_in_silence_stay_two(tmp_path):
    sound = np.pad(room(4), [(0, 0), (9000, 9000)])
    paths = [write(tmp_path / "rec.wav", sound[:2]), write(tmp_path / "rec_01.wav", sound[2:, 7000:])]
    assert bssgui.load(paths).n_channels == 4


def test_full_files_are_parts_though_they_share_a_stamp_and_a_little_was_lost_between(tmp_path, monkeypatch):
    paths = [
        write(tmp_path / "STE-07.wav", room(2)[:, :30_000], NOON),
        write(tmp_path / "STE-08.wav", room(2)[:, 31_000:], NOON),
    ]
    assert bssgui.load(paths).n_channels == 4
    monkeypatch.setattr(parts, "_SIZE_LIMITS", (paths[0].stat().st_size,))
    assert bssgui.load(paths).n_samples == 47_000


def test_files_come_in_the_order_in_which_people_count(tmp_path):
    names = ["mic1.wav", "mic1b.wav", "Mic2.wav", "mic10.wav", "z².wav"]
    assert in_natural_order(map(Path, names[::-1])) == list(map(Path, names))
    for name in names:
        soundfile.write(tmp_path / name, room(1)[0], RATE)
    for dropped in ([tmp_path], sorted(tmp_path.iterdir())):
        assert [path.name for path in gathered(in_natural_order(dropped), [], print).paths] == names
    assert [path.name for path in bssgui.load([tmp_path / name for name in names[::-1]]).paths] == names[::-1]


def test_a_dropped_folder_of_parts_is_one_recording(tmp_path):
    split(tmp_path, room(4), ["take", "take_01"], [30_000])
    np.testing.assert_array_equal(gathered([tmp_path], [], print).read(), room(4))


def test_a_batch_joins_parts_and_keeps_takes_apart(tmp_path):
    (folder := tmp_path / "card").mkdir()
    first, second = split(folder, room(2), ["long", "long_01"], [30_000])
    split(folder, room(2, 1), ["T2", "T10"], [30_000], NOON)
    takes = split(folder, room(2, 2), ["take_01", "take_02"], [30_000], NOON)
    write(folder / "talk.wav", np.pad(room(2, 3), [(0, 0), (0, 600)]))
    write(folder / "talk_01.wav", np.pad(room(2, 4, 30_000), [(0, 0), (600, 0)]))
    batch = Batch([folder], tmp_path / "out", Recipe(Settings("mbuss", 2)), ExportOptions())
    assert [item.stem for item in batch.items] == ["long", "T2", "T10", *(t.stem for t in takes), "talk", "talk_01"]
    assert (batch.items[0].path, batch.items[0].later_parts) == (first, (second,))
    assert "joined end to end" in batch.process(batch.items[0], lambda *_: None).notes[0]
    assert soundfile.info(tmp_path / "out" / "long_source1.wav").frames == 48_000
    assert batch.process(batch.items[0], lambda *_: None).state == "skipped"
    write(second, room(2)[:, 30_000:47_000])
    assert "has changed" in batch.process(batch.items[0], lambda *_: None).text
