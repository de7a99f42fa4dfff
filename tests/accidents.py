"""Ordinary accidents of recording, as signals at 16 kHz, and the recordings that they are done to."""

import numpy as np
from scipy import signal

from tests import scenes

RATE = 16_000


def at_half_scale(rendering):
    """The mixture and the images."""
    gain = 0.5 / np.abs(rendering.mixture).max()
    return gain * rendering.mixture, gain * rendering.images


def table():
    return at_half_scale(scenes.meeting(n_talkers=2))


def close(n_talkers=2):
    return at_half_scale(scenes.podcast(n_talkers, snr_db=45.0))


def call(guest_s, *, length_s=20, gain=1.0, n_talkers=2, seed=0):
    """Talkers who share no room. The last speaks only in their loudest `guest_s`. Also returns each voice."""
    images = close(n_talkers)[1]
    voices = np.tile(images[range(n_talkers), range(n_talkers)], -(-length_s // 10))[:, : length_s * RATE]
    size, energy = round(guest_s * RATE), np.cumsum(np.square(voices[-1], dtype=float))
    start = int(np.argmax(energy[size:] - energy[:-size]))
    voices[-1] *= gain * np.pad(signal.windows.tukey(size, 0.1), (start, voices.shape[1] - start - size))
    return voices + 1e-4 * np.random.default_rng(seed).standard_normal(voices.shape), voices


def timecode(length, rng):
    flips = np.stack([np.ones(length // 8 + 1, int), rng.integers(0, 2, length // 8 + 1)], axis=1)
    return 0.25 * np.repeat(np.cumsum(flips) % 2 * 2.0 - 1, 4)[:length]


def crackle(length, rng, density=0.005):
    clicks = signal.lfilter([1], [1, -0.8], rng.standard_normal(length) * (rng.random(length) < density))
    return clicks / clicks.std()


def thump(rng):
    sound = signal.sosfilt(signal.butter(2, 150, fs=RATE, output="sos"), rng.standard_normal(RATE // 3))
    sound *= np.exp(-12 * np.arange(len(sound)) / RATE)
    return sound / np.abs(sound).max()


def envelope(sound, seconds):
    return np.sqrt(signal.lfilter([1 / (seconds * RATE)], [1, 1 / (seconds * RATE) - 1], sound**2) + 1e-14)


def compressed(sound):
    level = envelope(sound, 0.2)
    return sound * np.minimum(np.quantile(level, 0.8) / level, 6) / 3


def with_added(samples, channel, start_s, sound):
    samples, start = samples.copy(), round(start_s * RATE)
    samples[channel, start : start + len(sound)] += sound
    return samples
