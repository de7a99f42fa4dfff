"""Telling exported tracks from recordings, where no receipt says which is which."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from bssgui.audio.in_place import open_in_place
from bssgui.errors import BssguiError

_RESIDUAL = "_residual"


def exported_among(paths: Collection[Path]) -> set[Path]:
    """Of one folder's sound files: each STEM_residual with its voices, its leftover and what lay outside them.

    A recording may be called STEM_2, so a voice must also have the residual's rate, channels and length.
    """
    found: set[Path] = set()
    for residual in paths:
        if residual.stem.endswith(_RESIDUAL) and (shape := _shape(residual)):
            stem = residual.stem.removesuffix(_RESIDUAL)
            named = [path for path in paths if path != residual and path.name.startswith(f"{stem}_")]
            if voices := [path for path in named if path.suffix == residual.suffix and _shape(path) == shape]:
                extras = [path for path in named if path.name.startswith((f"{stem}_leftover.", f"{stem}_outside_"))]
                found.update([residual, *voices, *extras])
    return found


def _shape(path: Path) -> tuple[int, int, int] | None:
    with suppress(BssguiError, OSError):
        if track := open_in_place(path):
            return track.sample_rate, track.n_channels, track.n_samples
    return None
