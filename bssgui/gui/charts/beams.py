"""Beampatterns: against direction when the microphones' positions are known, and against delay when they are not."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bssgui.dsp import beampatterns, directions
from bssgui.dsp.arrays import TINY, Complex, Index, Real
from bssgui.gui.charts.model import Axis, Chart, ColourBar, Curve, Dots, Layer, Note, Picture, Plot
from bssgui.gui.charts.subject import (
    Subject,
    band_marks,
    band_text,
    frequency_axis,
    joined,
    ladder,
    remembered,
    spread,
)
from bssgui.gui.look.theme import SOURCE_COLOURS, colour_map
from bssgui.gui.numerals import signed, typeset

_RANGE_DB = 30
_GAIN = Axis(-_RANGE_DB, 0, "Gain (dB)", tuple((-depth, signed(-depth)) for depth in (0, 30, 10, 20)))
_MAP_ROWS = 192
_BAND_BINS = 96
_DELAY_REACHES_MS = (0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 10, 20)
_MOST_LOBES = 14
_MAP_TOPS_HZ = (500, 1000, 2000, 4000, 8000)


@dataclass(frozen=True, eq=False)
class Beams:
    """Each source's beam, and the places that it is drawn over: directions in degrees, or delays in milliseconds."""

    channels: tuple[int, ...]
    hertz: Real
    paths: Complex
    """(bin, mic, source)."""
    places: Real
    sources: Real
    """The place of each source."""
    mics_m: Real | None = None
    elevation_deg: float = 0.0
    distance_m: float = directions.FAR_M
    truths: tuple[float, ...] = ()

    def arrivals_s(self, places: Real) -> Real:
        """(place, mic)."""
        if self.mics_m is None:
            return np.outer(places / 1000, [0, 1])
        return directions.arrivals_s(self.mics_m, places, self.elevation_deg, self.distance_m)

    def gains(self, bins: Index) -> Real:
        """Power (bin, source, place), as a share of that beam's peak at that frequency."""
        waves = beampatterns.plane_waves(self.hertz[bins], self.arrivals_s(self.places))
        return _below_peak(beampatterns.power_gains(beampatterns.null_steering_weights(self.paths[bins]), waves))

    def band_gains_db(self, bins: slice) -> Real:
        """(source, place)."""
        return beampatterns.decibels(_below_peak(self.gains(spread(bins, _BAND_BINS)).mean(axis=0)))

    @cached_property
    def map_hertz(self) -> Real:
        """Up to where the lobes of widely spaced microphones grow too fine to draw."""
        spread_s = float(np.ptp(self.arrivals_s(self.places), axis=1).max())
        return self.hertz[self.hertz <= ladder(_MOST_LOBES / (4 * spread_s + TINY), _MAP_TOPS_HZ)]

    @cached_property
    def map_db(self) -> Real:
        """(row, source, place), with rows evenly over `map_hertz`."""
        return beampatterns.decibels(self.gains(spread(slice(1, len(self.map_hertz)), _MAP_ROWS)))

    def text(self, place: float) -> str:
        return f"{signed(place, 2)} ms" if self.mics_m is None else f"{round(place) % 360}°"

    def axis(self, labelled: bool = True) -> Axis:
        low, high = float(self.places[0]), float(self.places[-1])
        if self.mics_m is None:
            label = "Delay at mic {1} after mic {0} (ms)".format(*(channel + 1 for channel in self.channels))
            return Axis(low, high, label * labelled)
        ticks = sorted(range(-90, 361, 90), key=lambda angle: angle != (low + high) / 2)
        return Axis(
            low, high, "Direction" * labelled, tuple((float(angle), f"{angle + 360 * (angle < 0)}°") for angle in ticks)
        )


def beams_of(subject: Subject) -> Beams:
    seen, geometry, placed = subject.glance(), subject.geometry, subject.placed

    def by_delay() -> Beams:
        rtfs = seen.rtfs_at(subject.pair)
        delays_ms = 1000 * directions.delays_s(rtfs, seen.hertz)[1]
        places = np.linspace(-1, 1, 241) * ladder(1.2 * np.abs(delays_ms).max(), _DELAY_REACHES_MS)
        return Beams(subject.pair, seen.hertz, beampatterns.direct_paths(rtfs, seen.hertz), places, delays_ms)

    def by_direction() -> Beams:
        assert geometry is not None
        rtfs, mics_m = seen.rtfs_at(placed), geometry.positions_m(placed)
        azimuths, elevations, distances = directions.positions(rtfs, seen.hertz, mics_m)
        axis_deg = directions.line_axis_deg(mics_m)
        places = np.arange(361.0) if axis_deg is None else axis_deg + np.arange(181.0)
        truths = directions.folded_deg(np.array(geometry.azimuths_deg), mics_m)
        return Beams(
            placed,
            seen.hertz,
            beampatterns.direct_paths(rtfs, seen.hertz),
            places,
            _within(places, azimuths),
            mics_m,
            float(np.median(elevations)),
            float(1 / np.median(1 / distances)),
            tuple(_within(places, truths)),
        )

    return remembered(seen, geometry, by_direction) if placed else remembered(seen, subject.pair, by_delay)


def pattern_chart(subject: Subject) -> Chart:
    """Every beam at one frequency, or averaged over a band. Those of the sources that are heard stand out."""
    beams = beams_of(subject)
    bins = subject.bins(beams.hertz)
    gains_db = beams.band_gains_db(bins).clip(-_RANGE_DB)
    everyone = set(range(len(gains_db)))
    bold = everyone & subject.heard or everyone
    # Over a band the nulls can be shallow. At one frequency the axis stays put, as the cursor sweeps it.
    depth_db = ladder(-float(gains_db.min()), (6, 15, _RANGE_DB)) if subject.band_hz else _RANGE_DB
    plot = _against_delay(beams, gains_db, bold, depth_db) if beams.mics_m is None else _polar(beams, gains_db, bold)
    if (aim := subject.aim) is not None:
        line = _xy(aim, [0, 1]) if plot.square_pad else ([aim, aim], [plot.y.low, plot.y.high])
        plot = replace(plot, layers=(*plot.layers, Curve(line[0], line[1], "accent", 2.5)))
    elevation = f"elevation {beams.elevation_deg:.0f}°" if beams.elevation_deg else ""
    found = ", ".join(map(beams.text, beams.sources))
    return Chart(
        joined(f"Beampatterns at {band_text(beams.hertz[bins])}", subject.block_text),
        (plot,),
        legend=subject.legend,
        remark="\n".join(filter(None, [subject.direction_remark, "▲ true direction" * bool(beams.truths), elevation])),
        description=f"Sources found at {found}.",
    )


def map_chart(subject: Subject) -> Chart:
    """Each beam at every frequency."""
    beams, colours = beams_of(subject), colour_map(subject.display.colour_map)
    count = len(beams.sources)
    n_rows = 1 if count <= 3 else 2
    n_columns = -(-count // n_rows)
    shades = (255 * (1 + beams.map_db / _RANGE_DB)).clip(0, 255).astype(np.uint8)
    plots = []
    for source in range(count):
        row, column = divmod(source, n_columns)
        across, up = beams.axis(row == n_rows - 1), frequency_axis(beams.map_hertz, column == 0)
        if n_columns > 1:  # a number at the join could be either map's
            ticks = across.ticks or tuple((at, typeset(f"{at:g}")) for at in (0, 0.6 * across.low, 0.6 * across.high))
            across = replace(across, ticks=tuple(tick for tick in ticks if tick[0] < across.high))
        layers: list[Layer] = [Picture(shades[:, source], colours)]
        for place, colour in zip(beams.sources, SOURCE_COLOURS, strict=False):
            layers += [Dots([place], [up.high], "#000000", 9), Dots([place], [up.high], colour, 7)]
            layers += [Dots([place], [up.low], "#000000", 9), Dots([place], [up.low], colour, 7)]
        layers += band_marks(beams.hertz[subject.bins(beams.hertz)], across, upright=False, colour="#808080")
        layers.append(
            Note((across.low + across.high) / 2, up.high, f"{source + 1}", SOURCE_COLOURS[source], (0, 1.4), badge=True)
        )
        plots.append(Plot(across, up, tuple(layers), row, column))
    return Chart(
        joined("Beampatterns by frequency", subject.block_text),
        tuple(plots),
        (1.0,) * n_rows,
        (1.0,) * n_columns,
        ColourBar(_GAIN, colours),
        gap=0.5 if n_rows == 1 else 1.4,
        remark=subject.direction_remark.replace("\n", " "),
        legend=subject.legend,
    )


def _against_delay(beams: Beams, gains_db: Real, bold: set[int], depth_db: float) -> Plot:
    up = Axis(-depth_db, depth_db / 30, _GAIN.label)
    layers: list[Layer] = []
    for source in np.argsort(beams.sources):  # so that crowded labels keep their order
        place, colour = beams.sources[source], SOURCE_COLOURS[source]
        layers += [
            Curve(beams.places, gains_db[source], colour, 1.5 if source in bold else 0.9),
            Curve([place, place], [up.low, up.high], colour, dashed=True),
            Note(place, up.high, beams.text(place).removesuffix(" ms"), colour, (0, 1.2), badge=True),
        ]
    return Plot(beams.axis(), up, tuple(layers))


def _polar(beams: Beams, gains_db: Real, bold: set[int]) -> Plot:
    """On the unit circle, with 0 dB at the rim. A line of microphones has half of it."""
    angles = beams.places
    spokes = [angle for angle in range(-90, 360, 30) if angles[0] <= angle <= angles[-1]]
    layers: list[Layer] = [
        *(Curve(*_xy(angles, radius), "grid", 0.75) for radius in (1 / 3, 2 / 3)),
        *(Curve(*_xy(angle, [0, 1]), "grid", 0.75) for angle in spokes),
        Curve(*_xy([*angles, angles[0]], 1), "border", 0.75),
    ]
    for source in sorted(range(len(gains_db)), key=bold.__contains__):
        place, colour = beams.sources[source], SOURCE_COLOURS[source]
        weight, fill = (1.6, 0.24 / len(bold) * (len(bold) <= 3)) if source in bold else (0.9, 0.0)
        layers += [
            Curve(*_xy(angles, 1 + gains_db[source] / _RANGE_DB), colour, weight, fill),
            Curve(*_xy(place, [0, 1]), colour, dashed=True),
            _beside(place, 1.03, place, beams.text(place), colour),
        ]
    for truth in beams.truths:
        layers.append(Curve(*_xy([truth, truth + 2.4, truth - 2.4], [0.97, 0.89, 0.89]), "text", 0, fill=1))
    layers += [_beside(angle, 1.03, angle, f"{angle % 360}°") for angle in sorted(spokes, key=lambda a: a % 90)]
    # The rings are numbered under a half circle's edge, or else where fewest beams reach.
    along = angles[0] if len(angles) <= 181 else min((90, 270), key=lambda angle: gains_db[:, angle].max())
    layers += [_beside(along, 2 / 3, along - 90, "−10 dB"), _beside(along, 1 / 3, along - 90, "−20")]
    across, up = (Axis(float(part.min(initial=0)), float(part.max(initial=0))) for part in _xy(angles, 1))
    return Plot(across, up, tuple(layers), framed=False, square_pad=(2.9, 1.5, 2.9, 1.5))


def _beside(angle_deg: float, radius: float, towards_deg: float, text: str, badge_colour: str = "") -> Note:
    x, y = _xy(angle_deg, radius)
    right, up = np.clip(_xy(towards_deg, 1.5), -1, 1)
    return Note(float(x), float(y), text, badge_colour or "muted", (right, up), badge=bool(badge_colour))


def _xy(angle_deg: ArrayLike, radius: ArrayLike) -> tuple[Real, Real]:
    angle, length = np.radians(np.asarray(angle_deg, float)), np.asarray(radius, float)
    return length * np.cos(angle), length * np.sin(angle)


def _within(places: Real, azimuths_deg: Real) -> Real:
    """Directions as the axis counts them: it may start below 0."""
    start = places[0] - 1e-6
    return start + (azimuths_deg - start) % 360


def _below_peak(power: Real) -> Real:
    return power / (power.max(axis=-1, keepdims=True) + TINY)
