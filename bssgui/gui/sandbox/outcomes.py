"""What a separation made of each talker of a scene: which source holds them, how well, and through what beam."""

import math
from dataclasses import replace
from itertools import combinations

from bssgui.dsp.arrays import Real
from bssgui.dsp.directions import SOUND_SPEED_M_S
from bssgui.engine.evaluation.scoring import Scorer
from bssgui.gui.charts.beams import beams_of
from bssgui.gui.charts.subject import Subject
from bssgui.gui.sandbox.drawing import BEAM_AZIMUTHS_DEG, Outcome
from bssgui.rooms.scene import Scene

_TOP_HZ = 4000.0


def outcomes_of(scene: Scene, subject: Subject, scorer: Scorer) -> dict[int, Outcome]:
    """By talker. One for whom there is no source is left out."""
    rows = scorer.of_result(subject.separated(), filters=False).rows
    gains_db = _beams_db(scene, subject) if subject.placed and _has_directions(scene) else None
    return {
        talker: Outcome(source, row.figures["sdr"], None if gains_db is None else gains_db[source])
        for talker, row in enumerate(rows[: len(scene.talkers)])
        if (source := row.estimate_index) is not None
    }


def _beams_db(scene: Scene, subject: Subject) -> Real:
    """Over two octaves that end where grating lobes would fill the pattern in."""
    gap_m = min(math.dist(*pair) for pair in combinations(scene.mics_m, 2))
    top_hz = SOUND_SPEED_M_S / max(gap_m, SOUND_SPEED_M_S / _TOP_HZ)
    beams = replace(beams_of(subject), places=BEAM_AZIMUTHS_DEG)
    return beams.band_gains_db(replace(subject, band_hz=(top_hz / 4, top_hz)).bins(beams.hertz))


def _has_directions(scene: Scene) -> bool:
    """A beam means little to a talker who sits among the microphones."""
    mics, talkers = ([math.dist(at, scene.centre_m) for at in points] for points in (scene.mics_m, scene.talkers_m))
    return min(talkers) > 2 * max(mics)
