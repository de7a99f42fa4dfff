"""Draw the views of a saved project as a figure, or its iterations as an animation.

The name of the output decides: .pdf, .svg and .png are figures, and .mp4 and .gif are animations.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from bssgui.cli import flags, saved, terminal
from bssgui.errors import InputError
from bssgui.project.figures import FIGURE_FORMATS, FILM, FILM_FORMATS, PAPER_PAGE, VIEWS, WIDTHS_CM, Figure, suffix_of

_DISPLAY = ("scale", "colour_map", "range_db")


def add_arguments(parser: ArgumentParser) -> None:
    saved.add_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the file to write")
    add(
        "--views",
        type=_views,
        metavar="LIST",
        help=f"with commas, from {', '.join(VIEWS)} (default: a page of the main ones)",
    )
    add("--iteration", type=int, metavar="K", help="draw the run as it was after iteration K")
    add(
        "--hertz",
        type=_band,
        default=(1000.0, 1000.0),
        metavar="F|LOW-HIGH",
        help="for beams and scatter (default: 1000)",
    )
    add("--pair", type=flags.channel_list, metavar="A,B", help="the two microphones that are compared")
    add("--from", dest="start", type=flags.time_s, default=0.0, metavar="TIME", help="where the lanes begin")
    add("--to", dest="end", type=flags.time_s, default=float("inf"), metavar="TIME", help="where the lanes end")
    add("--geometry", type=Path, metavar="FILE", help="the microphones' positions (default: the project's)")
    add("--scale", type=str.lower, help="the lanes' frequency axis: linear, log or mel")
    add("--colour-map", type=str.lower, metavar="NAME", help="magma, viridis, cividis or grey")
    add("--range-db", type=float, metavar="DB", help="the range of the sonograms")
    add("--width-cm", type=float, metavar="CM", help="default: 8.8 for one chart, and 17.5 for more")
    add("--overwrite", action="store_true", help="replace the file if it exists")
    add("-q", "--quiet", action="store_true", help="print warnings and errors alone")


def run(arguments: Namespace) -> int:
    from bssgui.engine.geometry_file import read_geometry
    from bssgui.files import check_folder, check_target
    from bssgui.methods.mixture import SPEECH_BAND_HZ

    is_film = suffix_of(arguments.output, FIGURE_FORMATS + FILM_FORMATS) in FILM_FORMATS
    if is_film and (arguments.iteration is not None or arguments.width_cm is not None):
        raise InputError(
            "An animation has every iteration and a size of its own; leave out --iteration and --width-cm."
        )
    _check_range("--width-cm", arguments.width_cm, *WIDTHS_CM)
    _check_range("--range-db", arguments.range_db, 10, 120)
    if arguments.pair and len(set(arguments.pair)) != 2:
        raise InputError("--pair needs two different microphones, such as 1,2.")
    check_folder(arguments.output.parent)
    project, result = saved.chosen_run(arguments)
    recording = project.recording
    check_target(arguments.output, arguments.overwrite, [arguments.project, *recording.paths])
    _check_range("--hertz", arguments.hertz[1], 1, min(SPEECH_BAND_HZ, recording.sample_rate / 2))
    view_s = arguments.start, min(arguments.end, recording.duration_s)
    if view_s[0] >= view_s[1]:
        raise InputError(f"--from must come before --to and before the recording's end, at {recording.duration_s:g} s.")
    if arguments.geometry:
        project.geometry = read_geometry(arguments.geometry, recording.n_channels)
    result = flags.at_iteration(result, arguments.iteration)
    has_likelihood = any(step.log_likelihood is not None for step in result.steps)
    usual = tuple(view for view in (FILM if is_film else PAPER_PAGE) if has_likelihood or view != "convergence")
    display = {name: value for name in _DISPLAY if (value := getattr(arguments, name)) is not None}
    figure = Figure(arguments.views or usual, view_s, arguments.hertz, arguments.pair, arguments.width_cm, display)
    with terminal.progress_bar(arguments.quiet) as report:
        arguments.draw(project, result, figure, arguments.output, lambda fraction: report("Drawing", fraction))
    if not arguments.quiet:
        print(arguments.output)
    return 0


def _check_range(flag: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(f"{flag} must be from {low:g} to {high:g}, not {value:g}.")


def _views(text: str) -> tuple[str, ...]:
    views = tuple(dict.fromkeys(view.strip() for view in text.lower().split(",")))
    for view in (view for view in views if view not in VIEWS):
        raise ArgumentTypeError(f"there is no view called {view!r}; choose from {', '.join(VIEWS)}")
    return views


def _band(text: str) -> tuple[float, float]:
    low, _, high = text.partition("-")
    try:
        band = float(low), float(high or low)
    except ValueError:
        band = 1, 0
    if not band[0] <= band[1]:
        raise ArgumentTypeError(f"expected hertz such as 1000 or 500-4000, not {text!r}")
    return band
