"""How long every feature takes through Python and through the command line.

    python benchmarks/interfaces.py [--inputs stereo array wide hour other] [--rate 16000] [--cpu]

Each cell is "Python / command", in seconds on the clock. Python is timed after its imports, from the file or from a
result whose sound has not been computed; a command is timed from start to exit. The rooms are simulated, with synthetic
voices. It takes about five minutes, and 3 GB of temporary space.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from long import N_TALKERS, Conversation

import bssgui
from bssgui.engine.checking.checkup import check
from bssgui.engine.exporting.export_options import FORMATS
from bssgui.engine.geometry import circle
from bssgui.engine.regions import Brush
from bssgui.engine.result import Result
from bssgui.engine.touches import Move, Touches
from bssgui.methods.catalogue import METHODS
from bssgui.project import storage
from bssgui.project.autosave import Autosave
from bssgui.project.simulated import simulate
from bssgui.rooms.examples import examples
from bssgui.rooms.render import render
from bssgui.rooms.scene import Scene, Talker
from bssgui.rooms.voices import voice_titles

# Microphones, talkers, seconds and rate.
ROOMS = {"stereo": (2, 2, 10, 44_100), "array": (8, 3, 60, 16_000), "wide": (16, 3, 15, 48_000)}
N_STROKES, N_BATCHED = 300, 50
STROKES = f"{N_STROKES} brush strokes"


class Table:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.column = ""
        self._clock = clock
        self._cells: dict[str, dict[str, str]] = defaultdict(dict)

    def time(self, row: str, call: Callable[[], Any] | None = None, command: str = "") -> Any:
        """Time a call, a command or both. Returns what the call did."""
        began = self._clock()
        returned = call() if call else None
        called = self._clock()
        if command:
            subprocess.run([sys.executable, *command.split()], check=True, capture_output=True)
        sides = (call, called - began), (command, self._clock() - called)
        self.put(row, " / ".join(f"{seconds:.2f}" if given else "–" for given, seconds in sides))
        return returned

    def put(self, row: str, text: str) -> None:
        self._cells[row][self.column] = text
        print(f"{self.column}: {row}: {text}", file=sys.stderr)

    def __str__(self) -> str:
        columns = list(dict.fromkeys(column for cells in self._cells.values() for column in cells))
        rows = [[row, *(cells.get(column, "") for column in columns)] for row, cells in self._cells.items()]
        return "\n".join(f"| {' | '.join(row)} |" for row in (["", *columns], ["---"] * (len(columns) + 1), *rows))


def room(n_mics: int, n_talkers: int, duration_s: float, rate: int, seed: int = 5) -> Scene:
    centre_m, angles = np.array([3.1, 2.2, 1.1]), np.radians(25 + 110 * np.arange(n_talkers))
    seats_m = centre_m + np.stack([1.3 * np.cos(angles), 1.3 * np.sin(angles), 0.2 + 0 * angles], axis=1)
    talkers = tuple(Talker(seat_m, voice) for seat_m, voice in zip(seats_m, reversed(voice_titles()), strict=False))
    mics_m = tuple(centre_m + circle(n_mics, 0.07).positions_m(range(n_mics)))
    return Scene(mics_m, talkers, t60_s=0.4, take_turns=True, duration_s=duration_s, sample_rate=rate, seed=seed)


def strokes(duration_s: float) -> tuple[Move, ...]:
    """Each of 100 points and about a second long, all in the first minute."""
    rng, edits = np.random.default_rng(0), []
    for _ in range(N_STROKES):
        start = rng.uniform([0, 300], [min(duration_s, 60) - 1, 4000])
        path = start + np.cumsum(rng.normal([0.01, 0], [0.005, 30], (100, 2)), axis=0)
        edits.append(Move(Brush(tuple((at_s, hertz, 150.0) for at_s, hertz in path), 0.05), None, int(rng.integers(2))))
    return tuple(edits)


def afresh(result: Result) -> Result:
    result.release()
    return result


def separating(table: Table, n_talkers: int, truths: list[str]) -> None:
    for name, method in METHODS.items():
        references = truths if method.needs_references else None
        table.time(
            f"Separate and write, `{name}`",
            lambda name=name, references=references: bssgui.export(
                bssgui.separate("talk.wav", n_sources=n_talkers, method=name, references=references), name
            ),
            f"-m bssgui separate talk.wav -o {name} --overwrite -m {name} -n {n_talkers}"
            + f" --references {' '.join(truths)}" * method.needs_references,
        )


def exporting(table: Table, row: str, result: Result, project: str, **options: str) -> None:
    flags = " ".join(f"--{name} {value}" for name, value in options.items())
    command = f"-m bssgui export {project} -o out --overwrite {flags}" if project else ""
    table.time(row, lambda: bssgui.export(afresh(result), "out", overwrite=True, **options), command)


def with_project(table: Table, n_talkers: int, is_long: bool) -> None:
    """A long recording leaves out what only repeats a pass over all of its sound."""
    table.time("Check", lambda: check(bssgui.load("talk.wav")), "-m bssgui check talk.wav")
    command = f"-m bssgui separate talk.wav -o out --save plain.bssgui {f'-n {n_talkers}' * is_long}"
    table.time("Separate, write and save a project", command=command)
    table.put("Size of the project, MB", f"{Path('plain.bssgui').stat().st_size / 1e6:.0f}")
    project = table.time("Open the project", lambda: bssgui.open_project("plain.bssgui"))
    plain, autosave = project.result, Autosave.new(Path("recovery"))
    table.time("Who spoke when", lambda: bssgui.turns(plain))
    table.time("First autosave", lambda: autosave.write(project.snapshot()))
    project.touch("Brush", Touches(edits=strokes(plain.recording.duration_s)))
    edited = project.result
    table.time(f"Autosave after {STROKES}", lambda: autosave.write(project.snapshot()))
    autosave.discard()
    table.time(f"Save, with {STROKES}", lambda: storage.save(project, Path("edited.bssgui")))
    table.time(f"Who spoke when, with {STROKES}", lambda: bssgui.turns(edited))
    table.time("Figure, PDF", command="-m bssgui figure edited.bssgui -o page.pdf")
    exporting(table, f"Export `wav`, with {STROKES}", edited, "" if is_long else "edited.bssgui")
    if is_long:
        return
    for name in FORMATS:
        exporting(table, f"Export `{name}`", plain, "plain.bssgui", format=name)
    exporting(table, f"Export `flac`, with {STROKES}", edited, "edited.bssgui", format="flac")
    exporting(table, "Export at strength 0.5", plain.touched(Touches(strength=0.5)), "")
    exporting(table, "Export at every microphone", plain, "plain.bssgui", mic="all")
    exporting(table, "Export with a TextGrid and MAT arrays", plain, "plain.bssgui", turns="textgrid", arrays="mat")
    table.time("Animation, MP4", command="-m bssgui figure plain.bssgui -o film.mp4")


def short(table: Table, n_mics: int, n_talkers: int, duration_s: float, rate: int) -> None:
    table.column = f"{duration_s} s, {n_mics} channels, {rate / 1000:g} kHz"
    rendering = render(room(n_mics, n_talkers, duration_s, rate))
    truths = [f"true{number}.wav" for number in range(n_talkers)]
    for name, samples in zip(["talk.wav", *truths], [rendering.mixture, *rendering.images], strict=True):
        soundfile.write(name, samples.T, rate, "PCM_24")
    separating(table, n_talkers, truths)
    with_project(table, n_talkers, is_long=False)
    tracks = sorted(map(str, Path("auto").glob("*_source*")))
    command = f"-m bssgui score --references {' '.join(truths)} --estimates {' '.join(tracks)}"
    table.time("Score files", lambda: bssgui.score(truths, tracks), command)
    result = bssgui.separate("talk.wav", n_sources=n_talkers)
    table.time("Score a result, with Schwartz's measures", lambda: bssgui.score(truths, result))


def hour(table: Table, rate: int) -> None:
    table.column = f"An hour, 4 channels, {rate / 1000:g} kHz"
    Conversation(60, "close", rate, 0).write(Path("talk.wav"))
    with_project(table, N_TALKERS, is_long=True)


def other(table: Table) -> None:
    table.column = "Other"
    Path("takes").mkdir()
    for seed in range(N_BATCHED):
        soundfile.write(f"takes/{seed}.flac", render(room(2, 2, 10, 16_000, seed)).mixture.T, 16_000)
    table.time(f"Batch of {N_BATCHED} files: 10 s, 2 channels, 16 kHz", command="-m bssgui batch takes -o out")
    table.time("The same batch again, all done", command="-m bssgui batch takes -o out")
    Path("example.py").write_text(
        "from bssgui.project.simulated import simulate\nfrom bssgui.rooms.examples import examples\n"
        "simulate(examples()['cocktail-party'].scene)"
    )
    scene = replace(examples()["cocktail-party"].scene, seed=1)
    table.time("Render the first example", lambda: simulate(scene), "example.py")
    table.time("Help", command="-m bssgui --help")


def main() -> None:
    inputs = [*ROOMS, "hour", "other"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--inputs", nargs="+", choices=inputs, default=inputs)
    parser.add_argument("--rate", type=int, default=16_000, help="of the hour; long.py times one at 48 kHz")
    parser.add_argument("--cpu", action="store_true", help="give processor time, for a machine that is busy")
    arguments = parser.parse_args()
    table, home = Table((lambda: sum(os.times()[:4])) if arguments.cpu else time.perf_counter), Path.cwd()
    warming = render(room(2, 2, 2, 16_000))
    bssgui.score(warming.images[:, 0], bssgui.separate(warming.mixture.T, 16_000, n_sources=2))
    for name in arguments.inputs:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            if name in ROOMS:
                short(table, *ROOMS[name])
            elif name == "hour":
                hour(table, arguments.rate)
            else:
                other(table)
            os.chdir(home)
    print(table)


if __name__ == "__main__":
    main()
