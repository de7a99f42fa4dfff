"""The figures that lessons make claims about, measured on what the window shows and plays."""

from functools import cached_property

import numpy as np

from bssgui.dsp.cues import DB_PER_NEPER, log_ratio
from bssgui.dsp.stft import Framing
from bssgui.engine.evaluation.scores import MEASURES
from bssgui.engine.evaluation.scoring import Scorer
from bssgui.gui.charts.beams import beams_of
from bssgui.gui.charts.subject import subject_of


class Figures:
    """A still of the workspace. A figure is a key of `MEASURES`, averaged over talkers, or a method below."""

    def __init__(self, workspace):
        self._project, self._result, self._subject = workspace.project, workspace.result, subject_of(workspace)
        self._mixture, self._images = self._project.recording.read(), self._project.references
        self._rate = self._project.recording.sample_rate

    def __getitem__(self, name):
        return self._scores.means[name] if name in MEASURES else getattr(self, name)()

    def mixture_sdr(self):
        images = self._images[:, 0]
        return np.mean(10 * np.log10(images.var(axis=1) / (self._mixture[0] - images).var(axis=1)))

    def energy_in_brightest_twentieth(self):
        power = np.sort(self._in_view(np.abs(self._framing.analyse(self._mixture[:1])) ** 2), axis=None)
        return power[-len(power) // 20 :].sum() / power.sum()

    def points_dominated(self):
        first, second = self._in_view(self._true_power).swapaxes(0, 1)
        return np.mean((first > 10 * second) | (second > 10 * first))

    def ipd_spread_deg(self):
        """The widest cluster's median distance from its middle."""
        return max(np.degrees(np.median(np.abs(np.angle(ipd / ipd.mean())))) for _, ipd in self._clusters)

    def ipd_gap_deg(self):
        (_, first), (_, second) = self._clusters
        return abs(np.degrees(np.angle(first.mean() / second.mean())))

    def ild_gap_db(self):
        (first, _), (second, _) = self._clusters
        return abs(np.median(first) - np.median(second))

    def direction_error_deg(self):
        found_deg = self._result.azimuths_deg(self._project.scene.mics_m)[self._sources]
        return np.abs(found_deg - self._project.scene.azimuths_deg).max()

    def log_likelihood(self):
        return self._result.steps[self._result.step].log_likelihood

    def least_likelihood_rise(self):
        return self._rises.min()

    def last_rise_over_first(self):
        return self._rises[-1] / self._rises[0]

    def bins_in_order(self):
        return np.mean(self._agreement > 0.5)

    def agreement_within_bins(self):
        """At the chosen frequency, whichever way round its sources are."""
        agreement = self._agreement[self._subject.bins(self._result.hertz)]
        return np.maximum(agreement, 1 - agreement).mean()

    def null_depth_db(self):
        """The least by which a drawn beam favours its own talker's true direction over the other's."""
        beams = beams_of(self._subject)
        gains_db = beams.band_gains_db(self._subject.bins(beams.hertz))[self._sources]
        towards = np.array([np.interp(beams.truths, beams.places, gain_db) for gain_db in gains_db])
        return min(towards[0, 0] - towards[0, 1], towards[1, 1] - towards[1, 0])

    def beam_width_4_khz_over_1_khz(self):
        beams = beams_of(self._subject)
        high, low = beams.gains(np.searchsorted(beams.hertz, [4000, 1000]))
        return np.sum(high > 0.5) / np.sum(low > 0.5)

    @cached_property
    def _scores(self):
        return Scorer(self._images, self._rate).of_result(self._result)

    @property
    def _sources(self):
        return [row.estimate_index for row in self._scores.rows]

    @property
    def _framing(self):
        return Framing.lasting(0.064, self._rate)

    @property
    def _true_power(self):
        return np.abs(self._framing.analyse(self._images[:, 0])) ** 2

    def _in_view(self, values):
        return values[self._framing.hertz <= self._subject.display.top_hz]

    @cached_property
    def _clusters(self):
        """For each talker, the ILD in dB and the IPD as a phasor of the louder points where they are the stronger."""
        bins = self._subject.bins(self._framing.hertz)
        spectra, owner = self._framing.analyse(self._mixture)[bins], self._true_power[bins].argmax(axis=1)
        level, phase = log_ratio(spectra[:, 0], spectra[:, 1])
        loud = np.abs(spectra[:, 0]) > np.median(np.abs(spectra[:, 0]))
        points = [loud & (owner == talker) for talker in range(len(self._images))]
        return [(DB_PER_NEPER * level[own], np.exp(1j * phase[own])) for own in points]

    @property
    def _rises(self):
        return np.diff([step.log_likelihood for step in self._result.steps[: self._result.step + 1]])

    @cached_property
    def _agreement(self):
        """For each bin, the share of the talkers' power that the posterior gives to their own sources."""
        look = self._result.look()
        power = np.abs(look.framing.analyse(self._images[:, 0])) ** 2
        return np.sum(power * look.posterior[:, self._sources], axis=(1, 2)) / power.sum(axis=(1, 2))
