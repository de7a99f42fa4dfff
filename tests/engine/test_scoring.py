import csv
import io
import json

import mir_eval.separation
import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import bssgui
from bssgui import InputError
from bssgui.__main__ import main
from bssgui.audio.recording import ArrayRecording
from bssgui.engine.evaluation.references import load_references
from bssgui.engine.evaluation.scores import Row, Scores, as_csv
from bssgui.engine.evaluation.scoring import Scorer
from tests import scenes
from tests.measures import matched, snr_db

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
RATE = 16_000


@pytest.fixture(scope="module")
def images():
    return scenes.pair(duration_s=3.0).images


@pytest.fixture(scope="module")
def true(images):
    return images[:, 0]


@pytest.fixture(scope="module")
def estimates(true):
    noise = np.random.default_rng(0).standard_normal(true.shape, np.float32)
    return true + 0.2 * true[::-1] + 0.05 * true.std() * noise


@pytest.fixture(scope="module")
def clean(true, estimates):
    return bssgui.score(true, estimates, RATE)


def delayed(samples, lag):
    return np.pad(samples, [(0, 0)] * (samples.ndim - 1) + [(max(lag, 0), 0)])[..., max(-lag, 0) :]


def test_estimates_in_any_order_get_mir_evals_figures(true, estimates):
    scores = bssgui.score(true, estimates[::-1], RATE)
    sdr, sir, sar, order = mir_eval.separation.bss_eval_sources(true.astype(float), estimates[::-1].astype(float))
    assert [row.estimate_index for row in scores.rows] == list(order) == [1, 0]
    assert [scores.means[key] for key in ("sdr", "sir", "sar")] == pytest.approx(np.mean([sdr, sir, sar], 1), abs=1e-3)
    assert scores.notes == ()


@pytest.mark.parametrize("lag", [1, -1, -40, 1105, -2000, 40_000])
def test_an_offset_is_removed_and_told(true, estimates, lag):
    scores = bssgui.score(true, delayed(estimates, lag), RATE)
    kept = slice(max(-lag, 0), None)
    assert scores.means == pytest.approx(bssgui.score(true[:, kept], estimates[:, kept], RATE).means)
    assert f"moved {abs(lag):,} sample" in scores.notes[0]


def test_each_estimate_may_have_an_offset_of_its_own(true, estimates, clean):
    scores = bssgui.score(true, [delayed(estimates[0], 5000), estimates[1]], RATE)
    assert scores.means == pytest.approx(clean.means, abs=1e-6)


@pytest.mark.parametrize("common", [0, -700])
def test_small_unequal_lags_are_left_to_the_filter(true, estimates, clean, common):
    scores = bssgui.score(true, [delayed(estimates[0], common + 40), delayed(estimates[1], common + 95)], RATE)
    assert scores.measures == ["sdr", "sir", "sar"]
    assert scores.means["sdr"] == pytest.approx(clean.means["sdr"], abs=0.7)
    assert "different amounts" in str(scores)


def test_another_length_is_scored_where_both_have_sound(true, estimates):
    scores = bssgui.score(true, estimates[:, :RATE], RATE)
    assert scores.means == pytest.approx(bssgui.score(true[:, :RATE], estimates[:, :RATE], RATE).means)
    assert "0.000 to 1.000 s" in scores.notes[0]


def test_another_rate_is_converted(true, estimates, clean):
    faster = [ArrayRecording(resample_poly(each, 3, 1)[None], 3 * RATE) for each in estimates]
    scores = bssgui.score(true, faster, RATE)
    assert scores.means["sdr"] == pytest.approx(clean.means["sdr"], abs=0.5)
    assert "converted from 48000 to 16000 Hz" in scores.notes[0]


def test_a_mono_estimate_is_scored_at_the_channel_that_it_came_from(images):
    own = np.stack([images[0, 1] + 0.1 * images[1, 1], images[1, 0] + 0.1 * images[0, 0]])
    scores = bssgui.score(images.swapaxes(1, 2), own, RATE)
    assert [row.figures["snr"] for row in scores.rows] == pytest.approx(snr_db(images[[0, 1], [1, 0]], own), abs=1e-3)
    assert "estimate 1 was scored at channel 2." in scores.notes


def test_multichannel_files_are_scored_as_images(images):
    spoiled = images + 0.1 * images[::-1]
    whole = bssgui.score(images.swapaxes(1, 2), spoiled.swapaxes(1, 2), RATE)
    assert whole.means["sdr"] == pytest.approx(snr_db(images.reshape(2, -1), spoiled.reshape(2, -1)).mean(), abs=1e-3)
    one = bssgui.score(images.swapaxes(1, 2), spoiled.swapaxes(1, 2), RATE, mic=1)
    assert one.means == pytest.approx(bssgui.score(images[:, 1], spoiled[:, 1], RATE).means)


def test_spare_missing_and_silent_tracks_are_named(true, estimates, clean):
    residual, silence = true.sum(axis=0) - estimates.sum(axis=0), np.zeros_like(true[0])
    spare = bssgui.score(true, [residual, *estimates, silence], RATE)
    assert spare.means == pytest.approx(clean.means)
    assert spare.notes[-2:] == (
        "estimate 1 is left over, and was not scored.",
        "estimate 4 is silent, and was not scored.",
    )
    fewer = bssgui.score([*true, silence], estimates[1:], RATE)
    assert [bool(row.figures) for row in fewer.rows] == [False, True, False]
    assert fewer.means == pytest.approx(clean.rows[1].figures)
    assert "reference 1 has no estimate" in fewer.notes[0]
    assert "reference 3 is silent" in fewer.notes[1]
    assert "sir" not in bssgui.score(true[:1], estimates[:1], RATE).measures


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (lambda true: (true, true[:, ::-1]), "no sound in common"),
        (lambda true: (true[:1], true[1:]), "no sound in common"),
        (lambda true: (true, 0 * true), "Every estimate is silent"),
        (lambda true: (0 * true, true), "Every reference is silent"),
        (lambda true: (true[[0, 0]], true), "the same reference"),
        (lambda true: (true, true[:, 8000:12_000]), "less than 0.5 s"),
        (lambda true: (true, []), "Give 1 to"),
        (lambda true: ([], true), "Give 1 to"),
        (lambda true: ([true.T], [np.tile(true.T, 2)]), "2 channels but the estimates have 4"),
        (lambda true: ([true.T, true[0]], true), "same number of channels"),
        (lambda true: ([np.tile(true.T, 9)], [np.tile(true.T, 9)]), "choose one microphone"),
    ],
)
def test_what_cannot_be_scored_is_refused(true, arguments, cause):
    with pytest.raises(InputError, match=cause):
        bssgui.score(*arguments(true), RATE)


def test_references_are_placed_on_the_recordings_time_axis(images):
    recording = ArrayRecording(images.sum(axis=0), RATE)
    late = [ArrayRecording(delayed(image, lag), RATE) for image, lag in zip(images, (777, 780), strict=True)]
    placed, notes = load_references(late, recording)
    np.testing.assert_array_equal(placed, images)
    assert "777 samples" in notes[0]
    with pytest.raises(InputError, match="cannot be heard"):
        load_references([ArrayRecording(images[0, :, ::-1], RATE)], recording)


@pytest.fixture(scope="module")
def noisy():
    scene = scenes.array(duration_s=4.0)
    return scene, bssgui.separate(scene.mixture.T, RATE, n_sources=2, method="embfp", iterations=2, refit_iterations=2)


def test_a_result_is_scored_as_it_sounds_and_through_its_filter(noisy):
    scene, result = noisy
    true = scene.images[:, 0]
    means = bssgui.score(scene.images.swapaxes(1, 2), result).means
    assert means["snr"] == pytest.approx(snr_db(true, matched(true, result.audio(0))).mean(), abs=1e-3)
    assert means["snr"] == pytest.approx(bssgui.score(true, result).means["snr"], abs=1e-6)
    assert means["snr"] - 2 < means["ser"] < means["snr"]  # resynthesis removes a part of the error
    assert means["filter_sir"] > 10
    assert means["rsnr"] > scene.scene.snr_db
    assert 0 < means["wdo"] < 1


def test_scores_follow_the_iterations(noisy):
    scene, result = noisy
    scorer = Scorer(scene.images, RATE)
    first, last = (scorer.of_result(result.at(step), filters=False) for step in (0, -1))
    assert first.means["sdr"] < last.means["sdr"] == scorer.of_result(result).means["sdr"]


def test_a_time_range_is_scored_against_the_same_part_of_the_references(noisy):
    scene, _ = noisy
    result = bssgui.separate(scene.mixture.T, RATE, n_sources=2, method="gembfp", span_s=(1, 3.5))
    true = scene.images[:, 0, result.start : result.stop]
    expected = snr_db(true, matched(true, result.audio(0, result.start, result.stop))).mean()
    for references in (scene.images.swapaxes(1, 2), scene.images[:, 0]):
        assert bssgui.score(references, result).means["snr"] == pytest.approx(expected, abs=1e-3)


def test_names_stay_text_in_csv():
    scores = Scores((Row("=1+1", '@a,"b"\nc', 0, {"sdr": -1.5}),))
    rows = list(csv.reader(io.StringIO(as_csv([("-run", scores)]))))
    assert rows[1] == ["'-run", "'=1+1", '\'@a,"b" c', "-1.5000", ""]


def test_the_command_prints_a_table_json_or_a_sentence(tmp_path, capsys, true, estimates, clean):
    paths = [str(tmp_path / f"{name}.wav") for name in ("anna", "bo", "second", "first")]
    for path, samples in zip(paths, [*true, *estimates[::-1]], strict=True):
        soundfile.write(path, samples, RATE, "FLOAT")
    command = ["score", "--references", *paths[:2], "--estimates", *paths[2:]]
    assert main([*command, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["mean"] == pytest.approx(clean.means)
    assert [(row["reference"], row["estimate"]) for row in printed["sources"]] == [("anna", "first"), ("bo", "second")]
    assert main(command) == 0
    assert capsys.readouterr().out.splitlines()[-1].split()[:2] == ["Mean", f"{clean.means['sdr']:.2f}"]
    assert main([*command, "--mic", "2"]) == 1
    assert "no channel 2" in capsys.readouterr().err
