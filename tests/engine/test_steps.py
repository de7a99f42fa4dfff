import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bssgui
from bssgui.audio.recording import ArrayRecording
from bssgui.engine.checking.checkup import check
from bssgui.engine.fitting import steps
from bssgui.engine.fitting.cache import Cache
from bssgui.engine.fitting.packing import arrays_in, unpack
from bssgui.engine.fitting.sketch import LEVEL_STEP_S
from bssgui.engine.result import Result
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.methods.catalogue import METHODS
from tests import scenes


def separated(scene, **settings):
    references = [image.T for image in scene.images]
    return bssgui.separate(scene.mixture.T, scene.sample_rate, n_sources=2, references=references, **settings)


@pytest.mark.parametrize("method", METHODS)
def test_progress_rises_and_every_step_survives_storing(method):
    seen = []
    result = separated(scenes.tiny(), method=method, progress=seen.append)
    fractions = [progress.fraction for progress in seen]
    assert fractions == sorted(fractions) and fractions[-1] == 1
    assert sum(progress.result is not None for progress in seen) > len(result.steps)
    stored = {name: array.copy() for name, array in result.to_arrays()}
    again = Result.from_arrays(check(result.recording), stored)
    assert again.settings == result.settings
    for index in (0, len(result.steps) // 2, -1):
        np.testing.assert_array_equal(again.at(index).audio(), result.at(index).audio())
        np.testing.assert_array_equal(again.at(index).posterior, result.at(index).posterior)


def test_earlier_iterations_take_the_final_order_of_sources():
    result = separated(scenes.pair(), method="mbuss")
    aligning = max(index for index, step in enumerate(result.steps) if step.reorder is not None)
    before, after = result.at(aligning - 1), result.at(aligning)
    np.testing.assert_allclose(before.posterior, after.posterior, atol=1e-5)
    unaligned = result.at(aligning - 1, aligned=False).posterior
    assert np.abs(unaligned - after.posterior).mean() > 0.1
    np.testing.assert_allclose(result.at(aligning, aligned=False).posterior, unaligned, atol=1e-5)


def test_history_keeps_within_its_memory(monkeypatch):
    whole = separated(scenes.tiny(), method="cacgmm")
    cap = 4 * sum(array.nbytes for array in arrays_in(whole.steps[-1].model))
    monkeypatch.setattr(steps, "HISTORY_BYTES", cap)
    thinned = separated(scenes.tiny(), method="cacgmm")
    kept = steps.kept_steps(thinned.steps)
    assert sum({id(a): a.nbytes for step in thinned.steps for a in arrays_in(step.model)}.values()) <= cap
    assert (kept[0], kept[-1]) == (0, len(whole.steps) - 1) and len(kept) < len(whole.steps)
    assert {thinned.at(index).step for index in range(len(whole.steps))} == set(kept)
    np.testing.assert_array_equal(thinned.audio(), whole.audio())


def test_the_sketch_and_the_levels_follow_the_sound():
    scene = scenes.podcast()
    result = separated(scene)
    step = round(LEVEL_STEP_S * scene.sample_rate)
    np.testing.assert_allclose(result.levels(), np.square(result.audio()).reshape(2, -1, step).mean(2), rtol=1e-3)
    sketch = result.sketch()
    for source, (own, other) in enumerate([result.levels(), result.levels()[::-1]]):
        alone_s = np.flatnonzero((own > 1000 * other) & (own > own.mean())) * LEVEL_STEP_S
        columns = ((alone_s - sketch.start_s) / sketch.step_s).astype(int)
        assert sketch.values[:128, source, columns].mean() > 0.7 * 255


@pytest.mark.parametrize("kind", ["os.system", "base.np", "base.principal_vectors", "nothing.Model"])
def test_a_stored_model_can_name_only_the_methods_dataclasses(kind):
    with pytest.raises(ValueError, match="unknown model"):
        unpack({"kind": kind, "fields": {}}, {})


def test_the_cache_computes_once_for_many_threads_and_drops_the_oldest():
    cache, calls, together = Cache(2), [], threading.Barrier(4)

    def ask(_):
        together.wait()
        return cache.get("a", lambda: calls.append("a") or threading.Event().wait(0.02) or 1)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == [1] * 4
    for key in "bacab":
        cache.get(key, lambda key=key: calls.append(key))
    assert calls == ["a", "b", "c", "b"]


@pytest.mark.parametrize(
    ("method", "n_sources", "options"),
    [
        *((name, 2, {}) for name in METHODS),
        ("auto", 3, {}),
        ("mnmf", 3, {"iterations": 2}),
        ("embfp", 1, {}),
        ("embfp", 2, {"start": "clustering"}),
        ("mbuss", 2, {"alignment": False}),
        ("mbuss", 2, {"refit_iterations": 0}),
    ],
)
def test_the_number_of_steps_is_known_beforehand(method, n_sources, options):
    scene = scenes.tiny()
    checkup = check(ArrayRecording(scene.mixture, scene.sample_rate))
    run = Run(checkup, Settings(method, n_sources, options=options), scene.images)
    assert run.most_steps == len(run.finish().steps)
