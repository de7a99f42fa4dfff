"""What to export, and what the files are called. This imports no numerics, so that `--help` stays quick."""

import ntpath
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from bssgui.arguments import as_items, is_whole, refusal, shown
from bssgui.errors import InputError

_LONGEST_STEM_BYTES, _LONGEST_NAME_BYTES = 150, 60  # file systems allow 255 in all
_FORBIDDEN = r'<>:"/\\|?*\x00-\x1f'  # by Windows, and by its disks and shares on any system


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    subtype: str
    """As soundfile calls it."""


FORMATS = {
    "wav": Format("WAV, 32-bit float", ".wav", "FLOAT"),
    "wav24": Format("WAV, 24-bit", ".wav", "PCM_24"),
    "wav16": Format("WAV, 16-bit", ".wav", "PCM_16"),
    "flac": Format("FLAC, 24-bit", ".flac", "PCM_24"),
}
TURN_FORMATS = {"audacity": "Audacity labels", "textgrid": "Praat TextGrid", "rttm": "RTTM"}
ARRAY_FORMATS = {"npz": "NumPy (NPZ)", "mat": "MATLAB (MAT)"}
_ENDINGS = {
    "audacity": "_turns.txt",
    "textgrid": "_turns.TextGrid",
    "rttm": "_turns.rttm",
    "npz": "_arrays.npz",
    "mat": "_arrays.mat",
}


@dataclass(frozen=True)
class ExportOptions:
    mic: int | Literal["own", "all"] = "own"
    """Where the voices are heard: at one microphone, each at its own, or at all, as the channels of each file."""
    format: str = "wav"
    turns: Sequence[str] = ()
    """The forms in which to write who spoke when."""
    arrays: Sequence[str] = ()
    """The forms in which to write the posterior and the RTFs."""
    overwrite: bool = False

    def __post_init__(self) -> None:
        if not (self.mic in ("own", "all") if isinstance(self.mic, str) else is_whole(self.mic)):
            raise refusal(self.mic, "The microphone must be a number, 'own' or 'all'")
        if not isinstance(self.overwrite, Hashable) or self.overwrite not in (True, False, None):
            raise refusal(self.overwrite, "overwrite must be True or False")
        _chosen([self.format], FORMATS)
        object.__setattr__(self, "turns", _chosen(self.turns, TURN_FORMATS))
        object.__setattr__(self, "arrays", _chosen(self.arrays, ARRAY_FORMATS))

    def track_names(self, stem: str, names: Sequence[str]) -> list[str]:
        """A file name for each source and then the residual, all different even where letter case is ignored.

        A source whose name is empty goes by its number.
        """
        taken, labels = {"residual", "leftover"}, []
        for number, name in enumerate(names, 1):
            label = _cut(_plain(name), _LONGEST_NAME_BYTES) or f"source{number}"
            while folded(label) in taken:
                label += f"_{number}"
            taken.add(folded(label))
            labels.append(label)
        return [file_name(stem, f"_{label}{FORMATS[self.format].suffix}") for label in [*labels, "residual"]]

    def outside_names(self, stem: str, files: Sequence[str], taken: Iterable[str]) -> list[str]:
        """For each of those files of a recording, a name for its sound outside the time axis that is not `taken`."""
        names, used = [], set(map(folded, taken))
        for number, file in enumerate(files, 1):
            label = _cut(_plain(file), _LONGEST_NAME_BYTES)
            while folded(name := file_name(stem, f"_outside_{label}.wav")) in used:
                label += f"_{number}"
            used.add(folded(name))
            names.append(name)
        return names

    def other_names(self, stem: str) -> dict[str, str]:
        """By format: the file names for the turns and the arrays."""
        return {kind: file_name(stem, _ENDINGS[kind]) for kind in (*self.turns, *self.arrays)}


def folded(name: str) -> str:
    """The form in which two names are equal if Windows or macOS takes them for the same file."""
    return unicodedata.normalize("NFC", name).casefold()


def _chosen(names: str | Sequence[str], known: Iterable[str]) -> tuple[str, ...]:
    names = [names] if isinstance(names, str) else as_items(names, f"Give a list from {', '.join(known)}")
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise InputError(f"There is no format called {shown(name)}; choose from {', '.join(known)}.")
    return tuple(name for name in known if name in names)


def _plain(name: str) -> str:
    """Without the characters that some file system forbids or reads as a path."""
    return re.sub(rf"[{_FORBIDDEN}\ud800-\udfff]", "_", name).strip(" .")


def file_stem(stem: str) -> str:
    return _cut(re.sub(f"[{_FORBIDDEN}]", "_", stem), _LONGEST_STEM_BYTES) or "recording"


def file_name(stem: str, ending: str) -> str:
    """A name that every system takes for a plain file. To Windows, `aux.wav` and `con.2_a.wav` are devices."""
    name = file_stem(stem) + ending
    return f"_{name}" if ntpath.isreserved(name) else name


def _cut(text: str, n_bytes: int) -> str:
    text = text[:n_bytes]
    while len(text.encode(errors="replace")) > n_bytes:
        text = text[:-1]
    return text
