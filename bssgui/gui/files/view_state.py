"""How the window shows a project, as the JSON that is kept with it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from bssgui.audio.recording import Recording
from bssgui.engine.settings import Settings
from bssgui.engine.validation import check_mic
from bssgui.gui.display import SCALES, Display
from bssgui.gui.lanes.lane import KINDS
from bssgui.gui.look.theme import COLOUR_MAPS
from bssgui.gui.selection import Span
from bssgui.gui.window import MainWindow
from bssgui.methods.catalogue import method_named


def view_of(window: MainWindow) -> dict[str, Any]:
    workspace, selection = window.workspace, window.workspace.selection
    return {
        "view_s": _plain(selection.view_s),
        "span_s": _plain(selection.span_s),
        "band_hz": _plain(selection.band_hz),
        "hertz": float(selection.hertz),
        "source": int(selection.source),
        "step": None if selection.step is None else int(selection.step),
        "position_s": workspace.listener.position_s,
        "mic": workspace.listener.mic,
        "display": asdict(workspace.display),
        "panels": list(window.panels.opened),
        "settings": workspace.settings.to_json(),
    }


def show_view(window: MainWindow, view: dict[str, Any]) -> None:
    """What is missing or makes no sense is passed over: no project is refused for the sake of its view."""
    workspace, selection, listener = window.workspace, window.workspace.selection, window.workspace.listener
    assert workspace.project is not None
    recording, result = workspace.project.recording, workspace.project.result
    duration_s, top_hz = recording.duration_s, recording.sample_rate / 2

    def put(owner: object, name: str, read: Callable[[Any], object]) -> None:
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            setattr(owner, name, read(view[name]))

    put(selection, "view_s", lambda span: _span(span, duration_s))
    put(selection, "span_s", lambda span: _span(span, duration_s))
    put(selection, "band_hz", lambda band: _span(band, top_hz))
    put(selection, "hertz", lambda hertz: _within(hertz, 0, top_hz))
    put(selection, "source", lambda source: range(result.n_sources if result else 1)[source])
    put(selection, "step", lambda step: range(len(result.steps) if result else 0)[step])
    put(listener, "mic", lambda mic: check_mic(mic, recording))
    put(workspace, "display", _display)
    put(workspace, "settings", lambda data: _settings(data, recording))
    with suppress(LookupError, TypeError, ValueError):
        listener.seek(_within(view["position_s"], 0, duration_s))
    with suppress(LookupError, TypeError):
        window.panels.show_only(view["panels"])


def _plain(span: Span | None) -> list[float] | None:
    return list(map(float, span)) if span else None


def _within(value: Any, low: float, high: float) -> float:
    if not low <= value <= high:
        raise ValueError(value)
    return float(value)


def _span(span: Any, most: float) -> Span:
    start, stop = span
    return _within(start, 0, most), _within(min(stop, most), start + 1e-4, most)


def _display(data: Any) -> Display:
    display = Display(**data)
    if display.kind not in KINDS or display.scale not in SCALES or display.colour_map not in COLOUR_MAPS:
        raise ValueError(data)
    return replace(display, top_hz=_within(display.top_hz, 100, 1e6), range_db=_within(display.range_db, 1, 200))


def _settings(data: Any, recording: Recording) -> Settings:
    settings = Settings.from_json(data)
    method_named(settings.method).options.from_values(settings.options)
    for channel in settings.channels or ():
        check_mic(channel, recording)
    return settings
