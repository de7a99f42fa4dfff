import json
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio.multitrack import (
    Cut,
    Multitrack,
    Timing,
    gaps,
    on_one_clock,
    outside,
    timed_from_json,
    timing_to_json,
)
from bssgui.audio.recording import ArrayRecording

RATE = 100


def counting(n_channels, seconds=10):
    """Each sample is its own number, from 1."""
    file = ArrayRecording(np.tile(np.arange(1, seconds * RATE + 1, dtype=np.float32), (n_channels, 1)), RATE)
    file.paths = (Path("counting.wav"),)
    return file


@given(st.integers(-12, 12), st.integers(-3, 3), st.sampled_from([-1, 0, 0.5]))
def test_every_sample_is_either_on_the_time_axis_or_listed_as_outside_it(start_s, pause_s, late_s):
    cut = Cut(4, 4 + max(0, pause_s), Timing(start_s + pause_s))
    recording = Multitrack([counting(1), counting(2)], [Timing(), Timing(start_s, 0, (cut,))], {2: late_s})
    for channel in (0, 1):
        listed = [(o.file, *r) for o in outside(recording) if channel in o.channels for r in o.ranges]
        kept = [recording.read()[1 + channel], *(file.read(start, stop)[channel] for file, start, stop in listed)]
        assert set(np.concatenate(kept)) - {0} == set(range(1, 10 * RATE + 1))
    assert not outside(recording) or start_s < 0 or pause_s < 0 or late_s
    again = timed_from_json(Multitrack(recording.tracks), json.loads(json.dumps(timing_to_json(recording))))
    np.testing.assert_array_equal(again.read(), recording.read())


def test_the_gaps_are_just_where_a_channel_has_no_samples():
    timing = Timing(1, 0, (Cut(4, 4.5, Timing(1.5)),))
    recording = Multitrack([counting(2, 12), counting(1)], [Timing(), timing], {1: 0.2})
    silent = np.zeros((3, recording.n_samples), bool)
    for channel, start, stop in gaps(recording):
        silent[channel, start:stop] = True
    np.testing.assert_array_equal(silent, recording.read() == 0)
    assert silent.any(axis=1).tolist() == [False, True, True]


def test_only_channels_that_were_not_moved_against_each_other_are_on_one_clock():
    timings = [Timing(), Timing(), Timing(2), Timing(2), Timing(doubt="untimed")]
    recording = Multitrack([counting(2) for _ in timings], timings, {3: 0.5})
    assert all(on_one_clock(recording, channels) for channels in ([0, 1, 2], [4, 7], [8, 9]))
    assert not any(on_one_clock(recording, channels) for channels in ([0, 4], [0, 8], [2, 3]))
    video = Multitrack([counting(1), counting(2)], [Timing(), Timing(0.02)])
    assert on_one_clock(Multitrack([video]), [1, 2]) and not on_one_clock(Multitrack([video]), [0, 1])
