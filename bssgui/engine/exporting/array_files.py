"""A separation's arrays, for NumPy and MATLAB."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.engine.result import Result

LONGEST_S = 600.0
"""The posterior is held in memory whole, and takes about half a megabyte a second."""


def write_arrays(kind: str, result: Result, path: Path) -> None:
    """Write one of `ARRAY_FORMATS`. The arrays are the method's own: edits and strength do not change them."""
    arrays: dict[str, Any] = {
        "posterior": result.posterior,
        "rtfs": result.rtfs,
        "hertz": result.hertz,
        "times_s": result.times_s,
        "mic_numbers": np.add(result.channels, 1),
        "own_mic_numbers": np.add(result.own_mics, 1),
        "sample_rate": float(result.sample_rate),
        "log_likelihood": np.array([step.log_likelihood for step in result.steps], float),
        "stages": [step.stage for step in result.steps],
        # A name that was typed in another encoding is written as in the files of turns.
        "names": [result.touches.name(source).encode(errors="replace").decode() for source in range(result.n_sources)],
        "settings": json.dumps(result.settings.to_json()),
    }
    with path.open("wb") as file:
        if kind == "npz":
            np.savez(file, **arrays)
        else:
            from scipy.io import savemat

            savemat(file, arrays | {name: np.array(arrays[name], object) for name in ("stages", "names")})
