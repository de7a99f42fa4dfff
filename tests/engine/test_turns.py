import re
from functools import cache

import numpy as np
import pytest

import bssgui
from bssgui.engine.exporting.turn_files import turns_text
from bssgui.engine.fitting.sketch import LEVEL_STEP_S
from bssgui.engine.regions import Rectangle
from bssgui.engine.touches import RESIDUAL, Move, Swap, Touches, merge
from bssgui.engine.turns import Turn, find_turns
from tests import scenes

TURNS = [Turn(0, 0.0, 1.5), Turn(2, 1.0, 4.0), Turn(0, 2.0, 2.5)]
NAMES = {0: 'Zoë\t"Z"', 2: "Source 3"}


def levels(n_sources, duration_s, *spoken, leak_db=-22, noise_db=-50):
    """From (source, start_s, stop_s, level_db), with syllables, crosstalk and noise."""
    rng = np.random.default_rng(0)
    power = np.zeros((n_sources, round(duration_s / LEVEL_STEP_S)))
    for source, start_s, stop_s, level_db in spoken:
        power[source, round(start_s / LEVEL_STEP_S) : round(stop_s / LEVEL_STEP_S)] = 10 ** (level_db / 10)
    power *= rng.uniform(0.1, 1, power.shape)
    return power + power.sum(axis=0) * 10 ** (leak_db / 10) + rng.uniform(0.5, 1, power.shape) * 10 ** (noise_db / 10)


def speaking(turns, n_sources=2, duration_s=10):
    times_s = np.arange(0.01, duration_s, LEVEL_STEP_S)
    flags = np.zeros((n_sources, len(times_s)), bool)
    for turn in turns:
        flags[turn.source] |= (turn.start_s < times_s) & (times_s < turn.stop_s)
    return flags


@cache
def podcast():
    rendering = scenes.podcast(sample_rate=8000)
    return bssgui.separate(rendering.mixture.T, 8000, n_sources=2)


@pytest.mark.parametrize("scale", [1, 1e-12])
def test_overlaps_quiet_replies_and_a_late_talker_are_found_and_crosstalk_is_not(scale):
    spoken = [(0, 0, 300, 0), (1, 20, 21, -6), (1, 301, 301.4, -18), (1, 310, 400, -6), (2, 590, 592, -10)]
    found = find_turns(scale * levels(4, 600, *spoken), 600)
    assert [turn.source for turn in found] == [0, 1, 1, 1, 2]
    np.testing.assert_allclose([(t.start_s, t.stop_s) for t in found], [turn[1:3] for turn in spoken], atol=0.07)


def test_short_pauses_do_not_end_a_turn_and_a_click_is_none():
    found = find_turns(levels(1, 10, (0, 1, 2, 0), (0, 2.3, 3, 0), (0, 4, 5, 0), (0, 8, 8.04, 0)), 10)
    np.testing.assert_allclose([(turn.start_s, turn.stop_s) for turn in found], [(1, 3), (4, 5)], atol=0.05)


def test_silence_has_no_turns():
    assert find_turns(np.zeros((2, 100), np.float32), 2) == []


def test_a_separated_conversation_gives_the_true_turns():
    images = scenes.podcast(sample_rate=8000).images[[0, 1], [0, 1]]
    power = np.square(images).reshape(2, -1, 160).mean(axis=2) / np.square(images).mean(axis=1, keepdims=True)
    nearby = np.array([np.convolve(row > 1e-2, np.ones(31), "same") > 0 for row in power])
    found = speaking(bssgui.turns(podcast()))
    assert found[power > 0.1].mean() > 0.97
    assert found[~nearby].mean() < 0.03


def test_turns_follow_the_edits():
    def after(*edits):
        return speaking(bssgui.turns(podcast().touched(Touches(strength=1, edits=edits))))

    before = speaking(bssgui.turns(podcast()))
    assert np.array_equal(after(), before)
    assert np.array_equal(after(Swap(Rectangle(), 0, 1)), before[::-1])
    merged = after(merge(0, 1))
    assert not merged[0].any() and merged[1, before.any(axis=0)].mean() > 0.97
    for talker in (0, 1):
        assert not after(Move(Rectangle(low_hz=0), talker, RESIDUAL))[talker].any()
    halved = after(Move(Rectangle(stop_s=5, low_hz=0), None, RESIDUAL))
    assert not halved[:, :245].any() and (halved == before)[:, 255:].mean() > 0.95


def test_audacity_labels():
    assert turns_text("audacity", TURNS[:2], NAMES, "talk", 4) == (
        '0.000000\t1.500000\tZoë "Z"\n1.000000\t4.000000\tSource 3\n'
    )


def test_rttm_has_ten_fields_and_keeps_namesakes_apart():
    assert turns_text("rttm", TURNS[:2], {0: "Ann B", 2: "Ann_B"}, "day 1", 4).splitlines() == [
        "SPEAKER day_1 1 0.000 1.500 <NA> <NA> Ann_B <NA> <NA>",
        "SPEAKER day_1 1 1.000 3.000 <NA> <NA> Ann_B_3 <NA> <NA>",
    ]


def test_a_textgrid_has_a_tier_for_each_talker_without_gaps():
    head, *tiers = re.split(r"item \[\d\]:", turns_text("textgrid", TURNS, NAMES | {3: "Mute"}, "talk", 4))
    assert "size = 3" in head
    intervals = [
        [
            (float(start), float(stop), text)
            for start, stop, text in re.findall(r"= (\S+)\s+xmax = (\S+)\s+text = (.*)", tier)
        ]
        for tier in tiers
    ]
    name = '"Zoë ""Z"""'
    assert intervals == [
        [(0, 1.5, name), (1.5, 2, '""'), (2, 2.5, name), (2.5, 4, '""')],
        [(0, 1, '""'), (1, 4, '"Source 3"')],
        [(0, 4, '""')],
    ]
    assert "intervals: size = 4" in tiers[0]
