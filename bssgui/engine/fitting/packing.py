"""Models as JSON and named arrays, for project files and for the temporary file of a long recording."""

import io
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from bssgui.dsp.stft import Framing
from bssgui.errors import OutputError, cause_of
from bssgui.files import scratch_folder
from bssgui.methods.base import Model


class Packer:
    """Describes models as JSON and gathers their arrays. An array that models share is stored once."""

    def __init__(self, prefix: str = "") -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self._prefix = prefix
        self._names: dict[int, str] = {}

    def describe(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name = self._names.setdefault(id(value), f"{self._prefix}{len(self._names)}")
            self.arrays[name] = value
            return {"array": name}
        if is_dataclass(value):
            kind = f"{type(value).__module__.rpartition('.')[2]}.{type(value).__name__}"
            return {"kind": kind, "fields": {f.name: self.describe(getattr(value, f.name)) for f in fields(value)}}
        if isinstance(value, tuple):
            return [self.describe(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value


def unpack(description: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """The value that `Packer.describe` described. Only framings and the methods' own dataclasses can be named."""
    if isinstance(description, list):
        return tuple(unpack(item, arrays) for item in description)
    if not isinstance(description, dict):
        return description
    if "array" in description:
        return arrays[description["array"]]
    values = {name: unpack(item, arrays) for name, item in description["fields"].items()}
    return _kind(description["kind"])(**values)


def _kind(name: str) -> Any:
    if name == "stft.Framing":
        return Framing
    module, _, kind = name.partition(".")
    try:
        found = getattr(import_module(f"bssgui.methods.{module}"), kind)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"unknown model {name}") from error
    if not is_dataclass(found):
        raise ValueError(f"unknown model {name}")
    return found


def arrays_in(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    elif is_dataclass(value):
        for item in fields(value):
            yield from arrays_in(getattr(value, item.name))
    elif isinstance(value, tuple):
        for item in value:
            yield from arrays_in(item)


def canonical[T](value: T) -> T:
    """The model as it is after saving and loading. Rounding depends on memory layout, and the sound must not."""
    result: Any = value
    if isinstance(value, np.ndarray):
        result = np.asarray(value, order="C")
    elif isinstance(value, np.generic):
        result = value.item()
    elif isinstance(value, tuple):
        result = tuple(map(canonical, value))
    elif is_dataclass(value) and not isinstance(value, type):
        result = replace(value, **{f.name: canonical(getattr(value, f.name)) for f in fields(value)})
    return result


class Shelf:
    """Numbered models in a temporary file, so that memory does not grow with a recording's length."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(dir=scratch_folder())  # noqa: SIM115 - it lives as long as the shelf
        weakref.finalize(self, self._file.close)
        self._places: dict[int, tuple[Any, int, int]] = {}
        self._lock = threading.Lock()

    def numbers(self) -> list[int]:
        with self._lock:
            return sorted(self._places)

    def put(self, number: int, model: Model) -> None:
        packer, data = Packer(), io.BytesIO()
        description = packer.describe(model)
        np.savez(data, allow_pickle=False, **packer.arrays)
        with self._lock:
            try:
                offset = self._file.seek(0, io.SEEK_END)
                self._places[number] = description, offset, self._file.write(data.getbuffer())
                self._file.flush()
            except OSError as error:
                self._places.pop(number, None)
                raise OutputError(
                    f"Cannot keep working data in {scratch_folder()} ({cause_of(error)}); free some space there."
                ) from error

    def get(self, number: int) -> Model | None:
        with self._lock:
            if number not in self._places:
                return None
            description, offset, size = self._places[number]
            self._file.seek(offset)
            data = self._file.read(size)
        return unpack(description, dict(np.load(io.BytesIO(data))))
