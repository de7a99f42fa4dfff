"""The time that edits, saving, reopening and export take, on the four-channel conversation of long.py at 48 kHz.

python benchmarks/projects.py --minutes 1 60
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from long import N_TALKERS, Conversation

import bssgui
from bssgui.engine.checking.checkup import check
from bssgui.engine.regions import Brush
from bssgui.engine.run import Run
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Move
from bssgui.project import storage
from bssgui.project.autosave import Autosave
from bssgui.project.project import Project

RATE = 48_000
N_STROKES, STROKES_S = 300, 30


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"  {what:44}{time.perf_counter() - wall:9.3f} s{time.process_time() - cpu:9.3f} s of CPU", flush=True)


def stroke(rng: np.random.Generator) -> Move:
    """Of 100 points, about a second long."""
    path = rng.uniform([0, 300], [STROKES_S, 4000]) + np.cumsum(rng.normal([0.01, 0], [0.005, 30], (100, 2)), axis=0)
    return Move(
        Brush(tuple((time_s, hertz, 150.0) for time_s, hertz in path.tolist()), 0.05), None, int(rng.integers(2))
    )


def measure(minutes: int, folder: Path) -> None:
    talk, rng = Conversation(minutes, "close", RATE, 0), np.random.default_rng(0)
    talk.write(folder / "talk.wav")
    project, autosave = Project(check(bssgui.load(folder / "talk.wav"))), Autosave.new(folder)
    with timed("separate"):
        result = project.add_run(Run(project.checkup, Settings(n_sources=N_TALKERS), prepare=True).finish()).result
    with timed("first autosave"):
        autosave.write(project.snapshot())
    with timed("who spoke when"):
        bssgui.turns(result)
    result.tracks("own", 10 * RATE, 11 * RATE)
    for _ in range(N_STROKES):
        project.edit("Brush", stroke(rng))
    with timed(f"0.25 s of sound, {N_STROKES} strokes in {STROKES_S} s"):
        project.result.tracks("own", 10 * RATE, 10 * RATE + RATE // 4)
    with timed("who spoke when, with those strokes"):
        bssgui.turns(project.result)
    with timed("autosave after an edit"):
        autosave.write(project.snapshot())
    with timed("save"):
        storage.save(project, folder / "talk.bssgui")
    print(f"  the project takes {(folder / 'talk.bssgui').stat().st_size / 1e6:.0f} MB")
    with timed("reopen"):
        project = bssgui.open_project(folder / "talk.bssgui")
    with timed("export"):
        bssgui.export(project.result, folder)
    project.set_strength(0.5)
    with timed("export with strength 0.5"):
        bssgui.export(project.result, folder, overwrite=True)
    autosave.discard()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=int, nargs="+", default=[1, 60])
    for minutes in parser.parse_args().minutes:
        print(f"{minutes} minutes")
        with tempfile.TemporaryDirectory() as folder:
            measure(minutes, Path(folder))


if __name__ == "__main__":
    main()
