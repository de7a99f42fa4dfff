"""The flags that commands share, and the settings that they stand for."""

import json
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bssgui.engine.exporting.export_options import ARRAY_FORMATS, FORMATS, TURN_FORMATS, ExportOptions
from bssgui.errors import InputError
from bssgui.methods.catalogue import DEFAULT_METHOD, METHODS, method_named
from bssgui.methods.options import Option, flag

if TYPE_CHECKING:
    from bssgui.engine.result import Result
    from bssgui.project.recipe import Recipe

HOW_TO_OVERRULE = "name the channels, as in --channels 1,2"

_MOST_CHANNELS = 1024
# A list with commas, which unlike one with spaces cannot swallow the files that follow it.
_SEVERAL: dict[str, Any] = {"type": lambda text: text.lower().split(","), "action": "extend", "default": []}


def add_checkup(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("overruling the check-up").add_argument
    add(
        "--channels",
        type=channel_list,
        metavar="LIST",
        help="such as 1,2,5-8, used whatever the check-up says (default: those that are of use)",
    )
    add("--no-mend", dest="mend", action="store_false", help="use a microphone as recorded while it thumps or crackles")
    add(
        "--offset",
        type=_offset,
        action="append",
        default=[],
        metavar="FILE=TIME",
        help="that file, by its name or number, starts so much late, or early if negative (default: measured)",
    )
    add(
        "--geometry",
        type=Path,
        metavar="FILE",
        help="the microphones' positions; a channel that has none is left out by default",
    )


def add_separation(parser: ArgumentParser) -> None:
    add_checkup(parser)
    add = parser.add_argument_group("separation").add_argument
    add("-n", "--sources", type=int, metavar="N", help="the number of talkers (default: estimated)")
    add("-m", "--method", default=DEFAULT_METHOD, help=f"{', '.join(METHODS)} (default: %(default)s)")
    add(
        "--from",
        dest="start",
        type=time_s,
        metavar="TIME",
        help="separate from here, in seconds or as M:SS or H:MM:SS",
    )
    add(
        "--to",
        dest="end",
        type=time_s,
        metavar="TIME",
        help="separate up to here; the files keep the recording's length",
    )
    add("--seed", type=int, default=0, help="for the random start (default: 0)")
    add("--mark", type=_mark, action="append", default=[], metavar="K=FROM-TO", help="source K speaks alone then")
    add("--name", action="append", default=[], help="a talker's name: once for each source, in order")
    add("--strength", type=float, default=0.0, metavar="S", help="from -1 (fewest artefacts) to 1 (least crosstalk)")
    add("--edit", action="append", default=[], metavar="JSON", help='an edit, as "Copy as command" writes it')
    add = parser.add_argument_group("options of the methods").add_argument
    for name, by_method in _method_options().items():
        add(flag(name), dest=f"option_{name}", **_declaration(by_method))


def add_export(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write to")
    add("--mic", type=_mic, default="own", metavar="K|own|all", help="where the voices are heard (default: own)")
    add("--format", type=str.lower, choices=FORMATS, default="wav", help="wav, the default, is floating point")
    add("--turns", metavar=",".join(TURN_FORMATS), help="also write who spoke when", **_SEVERAL)
    add("--arrays", metavar=",".join(ARRAY_FORMATS), help="also write posterior and RTFs", **_SEVERAL)
    add("--overwrite", action="store_true", help="replace files that exist")
    add("-q", "--quiet", action="store_true", help="print warnings and errors alone")


def add_step(parser: ArgumentParser) -> None:
    parser.add_argument("--iteration", type=int, metavar="K", help="write the sound as it was after iteration K")
    parser.add_argument("--unaligned", action="store_true", help="without the alignment of sources across frequency")


def export_options(arguments: Namespace) -> ExportOptions:
    return ExportOptions(arguments.mic, arguments.format, arguments.turns, arguments.arrays, arguments.overwrite)


def recipe(arguments: Namespace, iteration: int | None = None) -> Recipe:
    from bssgui.engine.settings import Settings
    from bssgui.engine.touches import Touches
    from bssgui.methods.base import Mark
    from bssgui.project.edit_records import edit_from_json
    from bssgui.project.recipe import Recipe

    method = method_named(arguments.method)
    options = {name: value for name in _method_options() if (value := getattr(arguments, f"option_{name}")) is not None}
    for name in options.keys() - method.options.declared().keys():
        raise InputError(f"{flag(name)} is an option of {', '.join(_method_options()[name])}, not of {method.name}.")
    whole = arguments.start is None and arguments.end is None
    span_s = None if whole else (arguments.start or 0.0, float("inf") if arguments.end is None else arguments.end)
    marks = tuple(Mark(*mark) for mark in arguments.mark)
    try:
        edits = tuple(edit_from_json(json.loads(text)) for text in arguments.edit)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = str(error).removesuffix(".")
        raise InputError(f"An --edit cannot be read ({cause}); copy it from the window again.") from error
    touches = Touches(strength=arguments.strength, edits=edits)
    for source, name in enumerate(arguments.name):
        touches = touches.named(source, name)
    settings = Settings(
        method.name, arguments.sources, arguments.channels, span_s, marks, arguments.seed, options, arguments.mend
    )
    recipe = Recipe(settings, touches, iteration, offsets_s(arguments), arguments.geometry, HOW_TO_OVERRULE)
    recipe.check()
    return recipe


def offsets_s(arguments: Namespace) -> dict[int | str, float]:
    if len(offsets := dict(arguments.offset)) < len(arguments.offset):
        raise InputError("--offset is given twice for the same file.")
    return offsets


def at_iteration(result: Result, iteration: int | None, aligned: bool = True) -> Result:
    if iteration is None:
        return result.at(-1, aligned)
    if not 1 <= iteration <= len(result.steps):
        raise InputError(f"There is no iteration {iteration}: the run has 1 to {len(result.steps)}.")
    chosen = result.at(iteration - 1, aligned)
    if chosen.step != iteration - 1:
        raise InputError(f"Iteration {iteration} was let go to save memory; the nearest kept is {chosen.step + 1}.")
    return chosen


def _method_options() -> dict[str, dict[str, Option]]:
    """By option and then by method: methods share a flag where they share a name."""
    options: dict[str, dict[str, Option]] = defaultdict(dict)
    for method in METHODS.values():
        for name, option in method.options.declared().items():
            options[name][method.name] = option
    return options


def _declaration(by_method: dict[str, Option]) -> dict[str, Any]:
    first = next(iter(by_method.values()))
    methods_by_default = defaultdict(list)
    for method, option in by_method.items():
        shown = ("on" if option.default else "off") if isinstance(option.default, bool) else option.default
        methods_by_default[shown].append(method)
    defaults = "; ".join(f"{', '.join(methods)}: {default}" for default, methods in methods_by_default.items())
    about = f"{first.help} ({defaults})".replace("%", "%%")
    if isinstance(first.default, bool):
        return {"action": BooleanOptionalAction, "help": about}
    if isinstance(first.default, str):
        choices = dict.fromkeys(choice for option in by_method.values() for choice in option.choices)
        return {"metavar": "|".join(choices), "help": about}
    return {"type": type(first.default), "metavar": "N" if isinstance(first.default, int) else "X", "help": about}


def _expecting(what: str) -> Callable[[Callable[[str], Any]], Callable[[str], Any]]:
    def decorate(parse: Callable[[str], Any]) -> Callable[[str], Any]:
        def checked(text: str) -> Any:
            try:
                return parse(text)
            except ValueError:
                raise ArgumentTypeError(f"expected {what}, not {text!r}") from None

        return checked

    return decorate


def _index(text: str) -> int:
    return range(1, _MOST_CHANNELS + 1).index(int(text))


@_expecting("a microphone's number from 1 up, own or all")
def _mic(text: str) -> int | str:
    return text.lower() if text.lower() in ("own", "all") else _index(text)


@_expecting("channels from 1 up, such as 1,2,5-8")
def channel_list(text: str) -> tuple[int, ...]:
    channels: list[int] = []
    for part in text.split(","):
        first, last = map(_index, part.split("-") if "-" in part else (part, part))
        channels += range(first, last + 1) if first <= last else range(first, last - 1, -1)
    return tuple(channels)


@_expecting("seconds, M:SS or H:MM:SS")
def time_s(text: str) -> float:
    *larger, seconds = text.split(":", 2)
    return float(seconds) + sum(int(part) * 60**power for power, part in enumerate(reversed(larger), 1))


@_expecting("a file's name or number from 1 up and its start, such as phone.m4a=2.5, 2=-0.04 or 2=1:02.5")
def _offset(text: str) -> tuple[int | str, float]:
    from bssgui.engine.checking.offsets import read_offset

    file, start = text.rsplit("=", 1)
    return _index(file) if file.isdecimal() or not file else file, read_offset(start)


@_expecting("a source and a stretch, such as 1=12.5-16")
def _mark(text: str) -> tuple[int, float, float]:
    source, stretch = text.split("=")
    start, stop = stretch.split("-")
    return _index(source), time_s(start), time_s(stop)
