"""Whatever a usable microphone clearly heard is in some exported file."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import bssgui
from bssgui.errors import OutputError
from tests import accidents
from tests.accidents import RATE
from tests.takes import listing, read


def exported(recording, folder, rate=RATE, n_sources=None, method="auto", **options):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return bssgui.export(bssgui.separate(recording, rate, n_sources=n_sources, method=method), folder, **options)


@settings(max_examples=15, phases=[Phase.generate])
@given(
    n_talkers=st.integers(2, 3),
    guest_s=st.floats(0.8, 6),
    gain_db=st.floats(-20, 3),
    order=st.permutations(range(3)),
    n_sources=st.sampled_from([None, 1, 2]),
    mic=st.sampled_from(["own", 0, 1]),
    method=st.sampled_from(["auto", "cacgmm"]),
)
def test_everyone_on_a_call_is_in_the_files_whatever_the_count(
    n_talkers, guest_s, gain_db, order, n_sources, mic, method
):
    samples, voices = accidents.call(guest_s, length_s=10, gain=10 ** (gain_db / 20), n_talkers=n_talkers)
    samples = samples[[channel for channel in order if channel < n_talkers]]
    with tempfile.TemporaryDirectory() as folder:
        files = read(*exported(samples.T, folder, n_sources=n_sources, method=method, mic=mic)).astype(float)
    # The share of each voice that the files hold between them: 1 where it is there once, and whole. A method may take a
    # little of a voice for noise, but one that is lost has a share near 0.
    held = voices @ files.sum(axis=0) / np.sum(np.square(voices), axis=1)
    assert held.min() > 0.75


def test_a_close_talker_who_is_not_counted_is_kept_at_their_own_level(tmp_path):
    mics, images = accidents.close(3)
    voices, files = images[range(3), range(3)], read(*exported(mics.T, tmp_path, n_sources=1))
    assert listing(tmp_path) == ["recording_leftover.wav", "recording_residual.wav", "recording_source1.wav"]
    assert np.min((voices @ files.T).max(axis=1) / np.sum(np.square(voices), axis=1)) > 0.8


@pytest.mark.parametrize("mic", ["own", 0, "all"])
@pytest.mark.parametrize("room", [accidents.table, accidents.close, lambda: accidents.close(3)])
def test_there_is_no_leftover_where_the_tracks_hold_everything(tmp_path, room, mic):
    mics, images = room()
    assert len(exported(mics.T, tmp_path, mic=mic, format="wav24")) == len(images) + 1 == len(listing(tmp_path))


def test_a_thump_is_no_leftover(tmp_path):
    knocked = accidents.with_added(accidents.table()[0], 2, 5.0, accidents.thump(np.random.default_rng(0)))
    assert len(exported(knocked.T, tmp_path)) == 3


def test_a_leftover_is_told_of_and_is_replaced_only_when_asked(tmp_path):
    samples = accidents.call(3.0, length_s=10)[0].T
    with pytest.warns(UserWarning, match="recording_leftover.wav holds what channel . heard and no track has, from"):
        paths = bssgui.export(bssgui.separate(samples, RATE, n_sources=1), tmp_path)
    for path in paths[:-1]:
        path.unlink()
    with pytest.raises(OutputError, match="recording_leftover"):
        exported(samples, tmp_path, n_sources=1)
    with pytest.warns(UserWarning, match="recording_leftover.wav is removed"):
        bssgui.export(bssgui.separate(samples, RATE, n_sources=2), tmp_path, overwrite=True)
    assert "recording_leftover.wav" not in listing(tmp_path)


def test_what_a_recorder_caught_before_the_main_one_started_has_a_file_of_its_own(tmp_path):
    mics = accidents.table()[0].astype(np.float32)
    paths = [tmp_path / "main.wav", tmp_path / "phone.wav"]
    soundfile.write(paths[0], mics[:3, 3 * RATE :].T, RATE, "FLOAT")
    soundfile.write(paths[1], mics[3], RATE, "FLOAT")
    *tracks, early = exported(paths, tmp_path / "out", None)
    assert early == Path(tmp_path, "out", "main_outside_phone.wav")
    assert read(*tracks).shape[1] == mics.shape[1] - 3 * RATE
    (samples,) = read(early)
    assert len(samples) == pytest.approx(3 * RATE, abs=16)
    np.testing.assert_array_equal(samples, mics[3, : len(samples)])
