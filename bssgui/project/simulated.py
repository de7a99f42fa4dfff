"""A project made from a simulated room, so that its truth is known."""

from pathlib import Path

from bssgui.audio.reading import open_recording
from bssgui.audio.recording import ArrayRecording
from bssgui.dsp.arrays import Real
from bssgui.engine.checking.checkup import check
from bssgui.engine.geometry import Geometry
from bssgui.project.project import Project
from bssgui.rooms.render import render
from bssgui.rooms.scene import Scene


def simulate(scene: Scene) -> Project:
    """Render `scene`. The project has its geometry, the true directions and the true images."""
    rendering = render(scene, read_voice_file)
    return Project(
        check(ArrayRecording(rendering.mixture, scene.sample_rate, scene.name)),
        geometry=Geometry.of(scene.mics_m, scene.azimuths_deg),
        references=rendering.images,
        scene=scene,
    )


def read_voice_file(path: Path, seconds: float) -> tuple[Real, int]:
    """The start of the file's strongest channel, and its rate. A sum of channels could cancel the voice."""
    recording = open_recording([path])
    samples = recording.read(0, min(recording.n_samples, round(seconds * recording.sample_rate)))
    return samples[samples.std(axis=1).argmax()], recording.sample_rate
