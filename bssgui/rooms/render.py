"""A scene as its microphones hear it, with the truth that a real recording never has."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.rooms.scene import Scene

if TYPE_CHECKING:
    from bssgui.rooms.speech import VoiceReader

_PEAK = 0.7


@dataclass(frozen=True, eq=False)
class Rendering:
    scene: Scene
    mixture: Real
    """(mic, sample): the images and the noise."""
    images: Real
    """(talker, mic, sample): each talker alone."""

    @property
    def sample_rate(self) -> int:
        return self.scene.sample_rate

    @property
    def mics_m(self) -> Real:
        return np.array(self.scene.mics_m)

    @property
    def azimuths_deg(self) -> Real:
        return np.array(self.scene.azimuths_deg)


def render(scene: Scene, read_file: VoiceReader | None = None) -> Rendering:
    """Simulate the recording. `read_file` is needed only for voices that are the user's own files."""
    # These take over a second to import, which a window that renders nothing should not pay.
    from scipy.signal import oaconvolve

    from bssgui.rooms.acoustics import diffuse_noise, room_responses
    from bssgui.rooms.speech import dry_speech

    # A generator each, so that changing the room leaves the turns and the noise as they were.
    speech_rng, room_rng, noise_rng = np.random.default_rng(scene.seed).spawn(3)
    speech = dry_speech(scene, speech_rng, read_file)
    images = np.empty((len(scene.talkers), len(scene.mics_m), scene.n_samples), np.float32)
    for image, dry, responses in zip(images, speech, room_responses(scene, room_rng), strict=True):
        image[:] = oaconvolve(dry[None], responses, axes=1)[:, : scene.n_samples]

    talker_power = np.einsum("tms,tms->tm", images, images).max(axis=1).mean() / scene.n_samples
    noise_level = float(np.sqrt(talker_power)) * 10 ** (-scene.snr_db / 20)
    mixture = images.sum(axis=0) + noise_level * diffuse_noise(scene, noise_rng)
    gain = _PEAK / np.abs(mixture).max()
    images *= gain
    return Rendering(scene, gain * mixture, images)
