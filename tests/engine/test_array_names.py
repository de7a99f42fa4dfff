import numpy as np
import pytest
from scipy.io import loadmat

import bssgui
from bssgui.engine.exporting.array_files import write_arrays
from bssgui.engine.touches import Touches


@pytest.mark.parametrize("kind", ["mat", "npz"])
def test_a_name_that_is_not_utf_8_is_written_with_a_mark_for_what_is_not(tmp_path, kind):
    result = bssgui.separate(np.random.default_rng(0).normal(size=(8000, 2)), 8000, method="mbuss", n_sources=2)
    write_arrays(kind, result.touched(Touches(names=("Zo\udceb", "Zoë"))), path := tmp_path / f"arrays.{kind}")
    with path.open("rb") as file:
        arrays = loadmat(file, squeeze_me=True) if kind == "mat" else np.load(file)
        assert list(arrays["names"]) == ["Zo?", "Zoë"]
