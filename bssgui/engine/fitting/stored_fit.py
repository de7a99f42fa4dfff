"""A fit as named arrays. `header` is UTF-8 JSON that describes the rest."""

import json
from collections.abc import Iterator, Mapping

import numpy as np

from bssgui.audio.recording import Recording
from bssgui.engine.checking.lone_sounds import Fault
from bssgui.engine.fitting.blocks import Span
from bssgui.engine.fitting.cache import Cache
from bssgui.engine.fitting.fit import Fit
from bssgui.engine.fitting.packing import Packer, unpack
from bssgui.engine.fitting.steps import Step
from bssgui.engine.settings import Settings


def to_arrays(fit: Fit) -> Iterator[tuple[str, np.ndarray]]:
    span, packer = fit.span, Packer("step_")
    header = {
        "settings": fit.settings.to_json(),
        "channels": span.channels,
        "start": span.start,
        "stop": span.stop,
        "faults": [fault.to_json() for fault in span.faults],
        "n_blocks": len(span.blocks),
        "level": fit.level,
        "ranking": fit.ranking,
        "own_mics": fit.own_mics,
        "prepared": sorted(fit.prepared),
        "rtfs": packer.describe(fit.rtfs),
        "steps": [packer.describe(step)["fields"] for step in fit.steps],
    }
    yield from packer.arrays.items()
    yield "levels", fit.levels
    blocks = {}
    if span.is_long:
        yield "overview", fit.overview.values
        for number in fit.shelf.numbers():
            packer = Packer(f"block_{number}_")
            blocks[number] = packer.describe(fit.shelf.get(number))
            yield from packer.arrays.items()
    yield "header", np.frombuffer(json.dumps({**header, "blocks": blocks}).encode(), np.uint8)


def from_arrays(recording: Recording, arrays: Mapping[str, np.ndarray]) -> Fit:
    header = json.loads(arrays["header"].tobytes())
    faults = tuple(Fault.from_json(fault) for fault in header.get("faults", ()))
    span = Span(recording, tuple(header["channels"]), header["start"], header["stop"], faults)
    shared = {name: arrays[name] for name in arrays if name.startswith("step_")}
    steps = tuple(Step(**{name: unpack(value, shared) for name, value in step.items()}) for step in header["steps"])
    ranking, own_mics = tuple(header["ranking"]), tuple(header["own_mics"])
    if not (
        0 <= span.start < span.stop <= recording.n_samples
        and {*span.channels, *own_mics} <= set(range(recording.n_channels))
        and all(fault.channel in span.channels and fault.start < fault.stop for fault in faults)
        and sorted(ranking) == list(range(len(own_mics)))
        and len(span.blocks) == header["n_blocks"]
        and steps
        and steps[-1].model is not None
    ):
        raise ValueError("the run does not fit the recording")
    settings = Settings.from_json(header["settings"])
    fit = Fit(span, settings, len(ranking), header["level"], steps, ranking, own_mics, Cache(2))
    fit.rtfs = unpack(header["rtfs"], shared)
    fit.levels[:] = arrays["levels"]
    fit.prepared.update(header["prepared"])
    if span.is_long:
        fit.overview.values[:] = arrays["overview"]
        for number, description in header["blocks"].items():
            fit.shelf.put(int(number), unpack(description, arrays))
    return fit
