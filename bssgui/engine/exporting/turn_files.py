"""Who spoke when, in the forms that other programs read."""

import re
from collections.abc import Mapping, Sequence

from bssgui.engine.turns import Turn


def turns_text(kind: str, turns: Sequence[Turn], names: Mapping[int, str], title: str, duration_s: float) -> str:
    """The contents of a file in one of `TURN_FORMATS`. `names` has each source that is to appear."""
    words = _distinct({source: _one_line(name, "_" if kind == "rttm" else " ") for source, name in names.items()})
    if kind == "textgrid":
        lines = _textgrid(turns, words, duration_s)
    elif kind == "audacity":
        lines = [f"{turn.start_s:.6f}\t{turn.stop_s:.6f}\t{words[turn.source]}" for turn in turns]
    else:
        lines = [
            f"SPEAKER {_one_line(title, '_')} 1 {turn.start_s:.3f} {turn.stop_s - turn.start_s:.3f} "
            f"<NA> <NA> {words[turn.source]} <NA> <NA>"
            for turn in turns
        ]
    return "".join(f"{line}\n" for line in lines)


def _one_line(text: str, space: str) -> str:
    """Never empty, and with no control characters: Praat complains of a null."""
    return space.join(re.findall(r"[^\s\x00-\x1f]+", text)) or "_"


def _distinct(names: Mapping[int, str]) -> dict[int, str]:
    """Two talkers of one name must not be read as one talker."""
    result: dict[int, str] = {}
    for source, name in names.items():
        while name in result.values():
            name += f"_{source + 1}"
        result[source] = name
    return result


def _textgrid(turns: Sequence[Turn], names: Mapping[int, str], duration_s: float) -> list[str]:
    """Praat's long text form: a tier for each talker, whose intervals cover the recording without gaps."""
    extent = ["xmin = 0", f"xmax = {duration_s:.6f}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent]
    lines += ["tiers? <exists>", f"size = {len(names)}", "item []:"]
    for tier, (source, name) in enumerate(names.items(), 1):
        quoted = '"' + name.replace('"', '""') + '"'
        edges_s = [edge_s for turn in turns if turn.source == source for edge_s in (turn.start_s, turn.stop_s)]
        edges = [f"{edge_s:.6f}" for edge_s in (0, *edges_s, duration_s)]
        intervals = [
            (edges[at], edges[at + 1], quoted if at % 2 else '""')
            for at in range(len(edges) - 1)
            if edges[at] != edges[at + 1]
        ]
        head = ['class = "IntervalTier"', f"name = {quoted}", *extent, f"intervals: size = {len(intervals)}"]
        lines += [f"    item [{tier}]:", *(" " * 8 + line for line in head)]
        for number, (start, stop, text) in enumerate(intervals, 1):
            lines.append(f"        intervals [{number}]:")
            lines += [" " * 12 + line for line in (f"xmin = {start}", f"xmax = {stop}", f"text = {text}")]
    return lines
