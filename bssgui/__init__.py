"""Blind separation of speech from multichannel recordings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bssgui.errors import BssguiError, InputError, OutputError

if TYPE_CHECKING:
    from bssgui.engine.api import load, score, separate
    from bssgui.engine.exporting.export import export
    from bssgui.engine.result import Result
    from bssgui.engine.turns import turns
    from bssgui.project.storage import open_project

__version__ = "0.1.0"
__all__ = [
    "BssguiError",
    "InputError",
    "OutputError",
    "Result",
    "export",
    "load",
    "open_project",
    "score",
    "separate",
    "turns",
]

# NumPy and SciPy load on first use, so that `bssgui --help` answers at once.
_HOMES = {
    "load": "bssgui.engine.api",
    "score": "bssgui.engine.api",
    "separate": "bssgui.engine.api",
    "Result": "bssgui.engine.result",
    "export": "bssgui.engine.exporting.export",
    "open_project": "bssgui.project.storage",
    "turns": "bssgui.engine.turns",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bssgui' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
