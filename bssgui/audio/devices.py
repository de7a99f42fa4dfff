"""The machine's sound devices, through PortAudio."""

import ctypes
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.errors import OutputError

Kind = Literal["input", "output"]

SILENT_FOR_S = 3.0
"""A stream whose callback has not run for so long has lost its device. Waking one can take two seconds."""

_STALE_S = 10.0
_COINIT_MULTITHREADED = 0
_lock = threading.RLock()
_streams: set[Any] = set()
_scanned_at: float | None = None


def portaudio() -> Any:
    """The sounddevice module, loaded on first use so that all else works without it."""
    try:
        import sounddevice
    except OSError as error:
        cure = (
            "install it (on Debian or Ubuntu: sudo apt install libportaudio2)"
            if sys.platform == "linux"
            else "reinstall the sounddevice package"
        )
        raise OutputError(f"Sound needs the PortAudio library: {cure}, then try again.") from error
    return sounddevice


def rescan() -> None:
    """Notice devices that were plugged in or out. It does nothing while a stream is open, as it would end it."""
    global _scanned_at
    with _lock:
        library = portaudio()
        if _scanned_at is not None and not _streams:  # loading the library is the first scan
            library._terminate()
            library._initialize()
        _scanned_at = time.monotonic()


def _devices(kind: Kind) -> dict[str, dict[str, Any]]:
    library = portaudio()
    if _scanned_at is None or time.monotonic() - _scanned_at > _STALE_S:
        rescan()
    usable = [device for device in library.query_devices() if device[f"max_{kind}_channels"]]
    labels = [device["name"] for device in usable]
    if len({device["hostapi"] for device in usable}) > 1:
        labels = [f"{device['name']} ({library.query_hostapis(device['hostapi'])['name']})" for device in usable]
    # Twins all carry their count, so that when one is unplugged the other does not answer to its name.
    totals, seen, found = Counter(labels), Counter[str](), {}
    for label, device in zip(labels, usable, strict=True):
        seen[label] += 1
        unique = label if totals[label] == 1 else f"{label}, {seen[label]} of {totals[label]}"
        found[unique] = {**device, "name": unique}
    return found


def names(kind: Kind) -> list[str]:
    with _lock:
        return list(_devices(kind))


def describe(kind: Kind, name: str | None) -> dict[str, Any]:
    """PortAudio's entry for the device of that name, or for the system's default. Its name is one of `names`.

    The default stands in for an output that has gone, but never for an input: the wrong room would be recorded.
    """
    with _lock:
        library, found = portaudio(), _devices(kind)
        if name is not None and name in found:
            return found[name]
        if name is not None and kind == "input":
            raise OutputError(f"The input “{name}” is not connected: plug it in and look again, or choose another.")
        default = None
        with suppress(library.PortAudioError, ValueError):
            default = library.query_devices(kind=kind)["index"]
        if found:
            return min(found.values(), key=lambda device: device["index"] != default)
    wanted = "speakers or headphones" if kind == "output" else "a microphone or an audio interface"
    raise OutputError(f"No sound {kind} was found: connect {wanted}, then try again.")


def open_stream(
    kind: Kind,
    name: str | None,
    sample_rate: int,
    n_channels: int,
    callback: Callable[[Real, Any], None],
    **options: Any,
) -> Any:
    """A stream of float32 that has not been started, with up to `n_channels`.

    It runs at `sample_rate` if the device takes that, and otherwise at a rate of the device's own. `callback` is
    given each block, (sample, channel), to read or to fill, and PortAudio's status.
    """

    def hand_over(buffer: Any, n_frames: int, times: Any, status: Any) -> None:
        callback(np.frombuffer(buffer, np.float32).reshape(n_frames, channels), status)

    with _lock:
        library = portaudio()
        # sounddevice's own array streams reshape each block in a way that NumPy has deprecated.
        make = library.RawOutputStream if kind == "output" else library.RawInputStream
        options |= {"dtype": "float32", "callback": hand_over}
        for fresh in (False, True):
            if fresh:
                rescan()
            try:
                device = describe(kind, name)
            except OutputError:
                if fresh:
                    raise
                continue
            channels = min(n_channels, device[f"max_{kind}_channels"])
            for rate in dict.fromkeys((sample_rate, int(device["default_samplerate"]), 48_000, 44_100)):
                with suppress(library.PortAudioError):
                    stream = make(rate, device=device["index"], channels=channels, **options)
                    _streams.add(stream)
                    return stream
    raise OutputError(
        f"The sound {kind} “{device['name']}” cannot be opened: close any program that holds it, or choose another."
    )


def stream_thread(name: str, work: Callable[[], None]) -> threading.Thread:
    """A thread, not yet started, that may start and close streams. WASAPI refuses to on one without COM."""

    def run() -> None:
        if sys.platform == "win32":
            ctypes.windll.ole32.CoInitializeEx(None, _COINIT_MULTITHREADED)
        try:
            work()
        finally:
            if sys.platform == "win32":
                ctypes.windll.ole32.CoUninitialize()

    return threading.Thread(target=run, name=name, daemon=True)


def start_stream(stream: Any) -> None:
    try:
        stream.start()
    except portaudio().PortAudioError as error:
        raise OutputError("The sound device would not start: plug it in again, or choose another.") from error


def close_stream(stream: Any) -> None:
    """Any thread may call it, and more than once."""
    with _lock:
        if stream in _streams:
            _streams.remove(stream)
            stream.close(ignore_errors=True)
