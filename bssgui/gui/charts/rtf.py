"""The magnitude and phase of each source's relative transfer function, for a pair of microphones."""

import numpy as np

from bssgui.dsp.arrays import Complex, Real
from bssgui.dsp.beampatterns import direct_paths
from bssgui.dsp.cues import DB_PER_NEPER, log_ratio
from bssgui.gui.charts.model import Axis, Chart, Curve, Dots, Plot
from bssgui.gui.charts.subject import (
    Subject,
    band_marks,
    frequency_axis,
    joined,
    ladder,
    phase_axis,
    remembered,
    spread,
)
from bssgui.gui.look.theme import SOURCE_COLOURS

_MOST_DOTS = 1200


def rtf_chart(subject: Subject) -> Chart:
    seen, (reference, mic) = subject.glance(), subject.pair
    bins = spread(slice(1, len(seen.hertz)), min(512, _MOST_DOTS // seen.rtfs.shape[2]))
    rtfs = seen.rtfs_at(subject.pair)
    direct = remembered(seen, ("direct", subject.pair), lambda: direct_paths(rtfs, seen.hertz))
    (level_db, phase_deg), (direct_db, direct_deg) = _cues(rtfs[bins]), _cues(direct[bins])
    direct_deg[:, 1:][np.abs(np.diff(direct_deg)) > 180] = np.nan  # no line across the wrap
    reach_db = ladder(1.2 * float(np.quantile(np.abs(level_db), 0.95)), (6, 12, 24, 48))
    kilohertz, plots = seen.hertz[bins] / 1000, []
    for row, (values, smooth, up) in enumerate(
        [
            (level_db, direct_db, Axis(-reach_db, reach_db, "Magnitude (dB)")),
            (phase_deg, direct_deg, phase_axis("Phase")),
        ]
    ):
        layers = (
            *(Dots(kilohertz, y, colour, 2.2, 0.45) for y, colour in zip(values, SOURCE_COLOURS, strict=False)),
            *(Curve(kilohertz, y, colour, 1.6) for y, colour in zip(smooth, SOURCE_COLOURS, strict=False)),
            *band_marks(seen.hertz[subject.bins(seen.hertz)], up, upright=True, colour="muted"),
        )
        plots.append(Plot(frequency_axis(seen.hertz, labelled=row == 1), up, layers, row))
    title = joined(f"RTFs of microphone {mic + 1} against microphone {reference + 1}", subject.block_text)
    return Chart(
        title,
        tuple(plots),
        (1.0, 1.0),
        gap=1.2,
        legend=subject.legend,
        remark="Dots: as estimated. Lines: the direct sound.",
    )


def _cues(pair: Complex) -> tuple[Real, Real]:
    """Decibels and degrees (source, bin) of the second microphone against the first."""
    level, phase = log_ratio(pair[:, 1].T, pair[:, 0].T)
    return DB_PER_NEPER * level, np.degrees(phase)
