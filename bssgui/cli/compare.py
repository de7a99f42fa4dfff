"""Score several methods over folders of scenes whose true sound is known.

A scene is a folder with a mixture and a file for each talker alone. It prints a table of scenes by methods, and writes
no files. Put patterns in quotes, so that the shell leaves them alone.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from bssgui.cli import terminal
from bssgui.engine.evaluation.scores import MEASURES, Scores, as_csv, in_columns
from bssgui.errors import BssguiError, sentence_for
from bssgui.methods.catalogue import DEFAULT_METHOD, METHODS, method_named
from bssgui.wording import counted

if TYPE_CHECKING:
    from bssgui.project.study import Study


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", type=Path, nargs="+", metavar="FOLDER", help="scenes, or folders of them")
    add("--mixture", required=True, metavar="PATTERN", help="such as mixture.wav, or 'mic*' for a file per microphone")
    add("--references", required=True, metavar="PATTERN", help="each talker alone, such as 'talker_*'")
    add("-m", "--methods", default=DEFAULT_METHOD, metavar="LIST", help=f"of {','.join(METHODS)}; default %(default)s")
    add("--estimates", action="append", default=[], metavar="PATTERN", help="another tool's tracks; once for each tool")
    count = parser.add_mutually_exclusive_group()
    count.add_argument("-n", "--sources", type=int, metavar="N", help="the number of talkers (default: estimated)")
    count.add_argument("--true-count", action="store_true", help="tell the methods how many references there are")
    add("--seed", type=int, default=0, help="for the random start (default: 0)")
    add("--mic", type=int, metavar="K", help="score at this microphone (default: each voice at its own)")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--measure", type=str.lower, choices=MEASURES, default="sdr", help="for the table (default: sdr)")
    form.add_argument("--csv", action="store_true", help="print every measure of every talker as CSV")


def run(arguments: Namespace) -> int:
    study = _study(arguments)
    scenes = study.scenes(arguments.folders)
    found: dict[tuple[str, str], Scores] = {}
    for number, scene in enumerate(scenes, 1):
        with terminal.progress_bar(False, f"{number}/{len(scenes)} ") as report:
            try:
                outcomes = list(study.score(scene, report))
            except (BssguiError, OSError, MemoryError) as error:
                terminal.tell(f"failed  {scene}: {sentence_for(error)}")
                continue
        for title, outcome in outcomes:
            if isinstance(outcome, Scores):
                found[str(scene), title] = outcome
                if outcome.notes and not arguments.csv:
                    terminal.tell(f"note    {scene}, {title}: {' '.join(outcome.notes)}")
            else:
                terminal.tell(f"failed  {scene}, {title}: {outcome}")
    if arguments.csv:
        print(as_csv([(title, each) for (_, title), each in found.items()], [scene for scene, _ in found]), end="")
    else:
        print(_table(list(map(str, scenes)), study.titles, found, arguments.measure))
    return int(len(found) < len(scenes) * len(study.titles))


def _study(arguments: Namespace) -> Study:
    from bssgui.engine.settings import Settings
    from bssgui.engine.validation import check_settings
    from bssgui.project.study import Study

    methods = list(dict.fromkeys(method_named(name.strip()).name for name in arguments.methods.split(",")))
    for method in methods:
        check_settings(Settings(method, arguments.sources, seed=arguments.seed))
    mic = None if arguments.mic is None else arguments.mic - 1
    estimates = list(dict.fromkeys(arguments.estimates))
    count = arguments.sources, arguments.true_count
    return Study(arguments.mixture, arguments.references, methods, estimates, *count, arguments.seed, mic)


def _table(scenes: list[str], titles: list[str], found: dict[tuple[str, str], Scores], measure: str) -> str:
    """Means are of the scenes that every column has, so that none gains by failing on a hard one."""
    figures = {key: scores.means[measure] for key, scores in found.items() if measure in scores.means}
    titles = [title for title in titles if any((scene, title) in figures for scene in scenes)]
    whole = [scene for scene in scenes if all((scene, title) in figures for title in titles)]
    lines = [[MEASURES[measure].title, *titles]]
    lines += [[s, *(f"{figures[s, t]:.2f}" if (s, t) in figures else "-" for t in titles)] for s in scenes]
    if whole and titles:
        means = (f"{fmean(figures[scene, title] for scene in whole):.2f}" for title in titles)
        lines.append([f"Mean of {counted(len(whole), 'scene')}", *means])
    return in_columns(lines, n_left=1)
