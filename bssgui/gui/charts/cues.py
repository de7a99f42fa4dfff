"""ILD against IPD with the fitted model, and IPD against frequency."""

from dataclasses import replace

import contourpy
import numpy as np

from bssgui.dsp.arrays import TINY, Flags, Index, Real
from bssgui.dsp.cues import DB_PER_NEPER, CueLaw, LaplaceLaw, RatioLaw, level_enclosing
from bssgui.gui.charts.cloud import Cloud, cloud_of
from bssgui.gui.charts.model import Axis, Chart, Curve, Dots, Layer, Picture, Plot
from bssgui.gui.charts.subject import (
    Subject,
    band_marks,
    band_text,
    frequency_axis,
    joined,
    ladder,
    phase_axis,
    remembered,
    spread,
)
from bssgui.gui.look.theme import LIGHT, SOURCE_COLOURS, blend, rgb

ILD = "ILD (dB)"

_GREY = LIGHT.residual
_MOST_DOTS = 2000
_BAND_BINS = 32
_GRID = 72
_BARS = 48
_CONTOURS = ((0.5, 1.6), (0.75, 0.9))  # the share of a source's points that each holds, and its weight
_SURE = 0.7
_PHASE_ROWS, _PHASE_COLUMNS = 60, 128


def scatter_chart(subject: Subject) -> Chart:
    cloud = cloud_of(subject)
    band = cloud.bins(subject)
    bins = spread(band, _BAND_BINS)
    x, y = (cue[bins] for cue in cloud.cues)
    loudness, lit = cloud.loudness[bins], cloud.lit(subject)
    ild_db, ipd_deg = DB_PER_NEPER * x, np.degrees(y)
    across, up = _axes(cloud, band)
    classes, colours = _classes(subject, cloud)
    posterior: Real = classes[bins] / np.float32(255)

    points: list[Layer] = _dots(ild_db, ipd_deg, posterior, colours, loudness, None if lit is None else lit[bins])
    shares = posterior[:, : len(subject.legend) or 1] * (loudness > 0)[:, None]  # the noise class is left out
    above, beside = [_histogram(ild_db, shares.sum(axis=1), across)], [_histogram(ipd_deg, shares.sum(axis=1), up)]
    if subject.result:
        law, weights = _law(subject, bins, x, y, shares), shares.sum(axis=2) / (shares.sum() + TINY)
        points += _contours(law, weights, across, up)
        fine_x, fine_y = (np.linspace(axis.low, axis.high, 4 * _BARS) for axis in (across, up))
        of_x, of_y = law.marginals(fine_x / DB_PER_NEPER, np.radians(fine_y))
        for curves, at, density in ((above, fine_x, of_x / DB_PER_NEPER), (beside, fine_y, np.radians(of_y))):
            heights = np.einsum("bs,bsp->sp", weights, density)
            curves += [Curve(at, height, colour, 1.3) for height, colour in zip(heights, SOURCE_COLOURS, strict=False)]
    plots = (
        Plot(replace(across, label=""), _height_axis(above), tuple(above), framed=False),
        Plot(across, up, tuple(points), row=1),
        Plot(_height_axis(beside), replace(up, label=""), tuple(replace(c, x=c.y, y=c.x) for c in beside), 1, 1, False),
    )
    where = band_text(cloud.hertz[band])
    return Chart(
        joined(f"ILD and IPD of {subject.pair_text} at {where}", subject.block_text),
        plots,
        (1, 5.5),
        (6.5, 1),
        gap=0.2,
        legend=_legend(subject, colours),
        remark=f"Chosen points, {where}" if lit is not None else "",
    )


def phase_chart(subject: Subject) -> Chart:
    cloud, up = cloud_of(subject), phase_axis("IPD")
    owner = subject.glance() if subject.result else cloud
    key = subject.pair, subject.points, subject.region
    picture = remembered(owner, key, lambda: _phase_picture(subject, cloud))
    marks = band_marks(cloud.hertz[cloud.bins(subject)], up, upright=True, colour="muted")
    return Chart(
        joined(f"IPD of {subject.pair_text} by frequency", subject.block_text),
        (Plot(frequency_axis(cloud.hertz), up, (picture, *marks)),),
        legend=_legend(subject, _classes(subject, cloud)[1]),
    )


def _phase_picture(subject: Subject, cloud: Cloud) -> Picture:
    """How many points have each IPD at each frequency, in the colours of their sources."""
    bins, frames = cloud.loud
    n_columns = min(_PHASE_COLUMNS, len(cloud.hertz))

    def cells() -> Index:
        rows = ((cloud.cues[1][bins, frames] / (2 * np.pi) + 0.5) * _PHASE_ROWS).astype(int).clip(0, _PHASE_ROWS - 1)
        return rows * n_columns + bins * n_columns // len(cloud.hertz)

    def counted(weights: Index | Flags) -> Real:
        counts = np.bincount(remembered(cloud, "cells", cells), weights[bins, frames], _PHASE_ROWS * n_columns)
        return counts.reshape(_PHASE_ROWS, n_columns).astype(float)

    posterior, colours = _classes(subject, cloud)
    lit = cloud.lit(subject)
    counts = np.stack([counted(posterior[:, each]) for each in range(len(colours))], axis=-1)
    total = counts.sum(axis=-1)
    # Squared, so that a cell takes the colour of whoever has most of it and not a muddy mean.
    shade = (counts**2 / (np.sum(counts**2, axis=-1, keepdims=True) + TINY)) @ np.array(
        [rgb(colour) for colour in colours]
    )
    opacity = (total / (total.max(axis=0) + TINY)) ** 0.9
    if lit is not None:
        opacity = np.maximum(0.2 * opacity, (255 * counted(lit) / (total.max(axis=0) + TINY)) ** 0.4)
    return Picture(np.dstack([shade, 255 * opacity]).astype(np.uint8))


def _classes(subject: Subject, cloud: Cloud) -> tuple[Index, list[str]]:
    """The posterior (bin, class, frame) out of 255, and each class's colour. Before a separation there is one class."""
    if subject.result is None:
        return np.broadcast_to(np.uint8(255), cloud.loudness[:, None].shape), [LIGHT.accent]
    posterior = subject.glance().shares
    return posterior, [LIGHT.source_colour(each, subject.result.n_sources) for each in range(posterior.shape[1])]


def _legend(subject: Subject, colours: list[str]) -> tuple[tuple[str, str], ...]:
    return (*subject.legend, *([("Noise", _GREY)] if _GREY in colours else []))


def _law(subject: Subject, bins: Index, x: Real, y: Real, shares: Real) -> CueLaw:
    """MBUSS has a law of its own for these cues. Other models have none, so (5) is fitted to their posterior."""
    seen = subject.glance()
    if seen.laplace is None:
        return RatioLaw.fitted(x, y, shares)
    sign = 1 if subject.pair == seen.channels else -1
    level, phase, alpha, kappa = seen.laplace[:, bins, :, None]
    return LaplaceLaw(sign * level, sign * phase, alpha, kappa)


def _axes(cloud: Cloud, band: slice) -> tuple[Axis, Axis]:
    """Wide enough for most of the louder points round about these frequencies, so that they stay put in a sweep."""
    bins = spread(slice(int(band.start / 1.3), min(int(band.stop * 1.3) + 1, len(cloud.hertz))), 2 * _BAND_BINS)
    loud = cloud.loudness[bins] >= min(0.5, float(cloud.loudness[bins].max()))
    level, phase = (1.15 * float(np.quantile(np.abs(cue[bins][loud]), 0.93)) for cue in cloud.cues)
    reach_db = ladder(DB_PER_NEPER * level, (3, 6, 12, 16, 24, 48))
    return Axis(-reach_db, reach_db, ILD), phase_axis("IPD", ladder(np.degrees(phase), (20, 40, 90, 180)))


def _dots(x: Real, y: Real, posterior: Real, colours: list[str], loudness: Real, lit: Flags | None) -> list[Layer]:
    """Loud points lie on top, and those whose source is in doubt are greyer. Lit points outshine all."""
    owner, sure = posterior.argmax(axis=1), posterior.max(axis=1) > _SURE
    sounding = loudness > 0
    if lit is None:
        tiers = [(sounding & (loudness < 0.5), 2.4, 0.3), (loudness >= 0.5, 3.4, 0.75)]
    else:
        tiers = [(sounding & ~lit, 2.4, 0.14), (sounding & lit, 4.0, 0.9)]
    layers: list[Layer] = []
    for members, size, opacity in tiers:
        chosen = np.flatnonzero(members)
        chosen = chosen[spread(slice(0, len(chosen)), _MOST_DOTS // 2)]
        for is_sure in (False, True):
            for each, colour in reversed(list(enumerate(colours))):
                group = chosen[(owner.flat[chosen] == each) & (sure.flat[chosen] == is_sure)]
                shade = colour if is_sure else blend(colour, _GREY, 0.55)
                layers.append(Dots(x.flat[group], y.flat[group], shade, size, opacity))
    return layers


def _contours(law: CueLaw, weights: Real, across: Axis, up: Axis) -> list[Layer]:
    """Over a band, the density is the mean of its frequencies' own."""
    ild_db, ipd_deg = (np.linspace(axis.low, axis.high, _GRID) for axis in (across, up))
    x, y = ild_db / DB_PER_NEPER, np.radians(ipd_deg)
    shares = (weights / (weights.sum(axis=0) + TINY)).astype(np.float32)
    layers: list[Layer] = []
    for density, colour in zip(np.einsum("bs,bsyx->syx", shares, law.joint(x, y)), SOURCE_COLOURS, strict=False):
        # The logarithm is nearly straight between grid points, so that narrow peaks get smooth contours too.
        tracer = contourpy.contour_generator(ild_db, ipd_deg, np.log(density + TINY), line_type="ChunkCombinedNan")
        for share, weight in _CONTOURS:
            height = level_enclosing(density, (x[1] - x[0]) * (y[1] - y[0]), share)
            if height and (line := tracer.lines(np.log(height))[0][0]) is not None:
                across_db, up_deg = np.asarray(line).T
                layers += [Curve(across_db, up_deg, "panel", weight + 1.4), Curve(across_db, up_deg, colour, weight)]
    return sorted(layers, key=lambda layer: isinstance(layer, Curve) and layer.colour != "panel")


def _histogram(values: Real, weights: Real, axis: Axis) -> Curve:
    """As a density, on the scale of the model's marginals."""
    counts, edges = np.histogram(values, _BARS, (axis.low, axis.high), weights=weights)
    heights = counts / ((weights.sum() + TINY) * (edges[1] - edges[0]))
    return Curve(edges.repeat(2), np.pad(heights.repeat(2), 1), "muted", 0, fill=0.28)


def _height_axis(curves: list[Curve]) -> Axis:
    """Tall enough for the histogram, and for any marginal that is not a spike."""
    tallest = [float(np.asarray(curve.y, float).max()) for curve in curves]
    return Axis(0, 1.06 * min(max(tallest), 2 * tallest[0]) + TINY)
