"""Touches as JSON, for project files and the command line."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from bssgui.engine.regions import NO_EDGES, Brush, Lasso, Rectangle, Region
from bssgui.engine.touches import Edit, Move, Swap, Touches


def touches_to_json(touches: Touches) -> dict[str, Any]:
    return {"names": list(touches.names), "strength": touches.strength, "edits": list(map(edit_to_json, touches.edits))}


def touches_from_json(data: Mapping[str, Any]) -> Touches:
    return Touches(tuple(map(str, data["names"])), float(data["strength"]), tuple(map(edit_from_json, data["edits"])))


def edit_to_json(edit: Edit) -> dict[str, Any]:
    region = edit.region
    if isinstance(region, Rectangle):
        shape: dict[str, Any] = {side: float(at) for side, at in vars(region).items() if isfinite(at)}
    else:
        shape = {"points": list(map(list, region.points))}
        if isinstance(region, Brush):
            shape["radius_s"] = float(region.radius_s)
        if region.edges != NO_EDGES:
            shape["edges"] = list(region.edges)
    tracks = [None if edit.source is None else int(edit.source), int(edit.target)]
    return {type(edit).__name__.lower(): tracks, type(region).__name__.lower(): shape}


def edit_from_json(data: Any) -> Edit:
    """Nonsense raises TypeError or ValueError."""
    match data:
        case {"move": [source, target]}:
            return Move(_region(data), source, target)
        case {"swap": [source, target]}:
            return Swap(_region(data), source, target)
    raise ValueError("an edit is a move or a swap between two tracks")


def _region(data: Any) -> Region:
    match data:
        case {"rectangle": dict()}:
            return Rectangle(**data["rectangle"])
        case {"lasso": {"points": points} as shape}:
            return Lasso(points, edges=shape.get("edges", NO_EDGES))
        case {"brush": {"points": points, "radius_s": radius_s} as shape}:
            return Brush(points, radius_s, edges=shape.get("edges", NO_EDGES))
    raise ValueError("a region is a rectangle, a lasso or a brush")
