import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio.dropouts import Dropout, DropoutFinder

RATE = 48_000

inputs = st.fixed_dictionaries(
    {
        "size": st.sampled_from([256, 480, 1024, 4096]),
        "ppm": st.integers(-1100, 1100),
        "poll_s": st.sampled_from([0.001, 0.01, 0.1, 0.5]),
        "seed": st.integers(0, 1000),
    }
)


def arrivals(size, ppm, poll_s, seed, seconds=30):
    """When each block comes: bunched by polling, a little late, and now and then held up for as much as 3 s."""
    random = np.random.default_rng(seed)
    recorded_s = np.arange(1, seconds * RATE // size) * size / RATE * (1 + ppm / 1e6)
    came_s = np.ceil(recorded_s / poll_s) * poll_s + random.exponential(0.001, len(recorded_s))
    for block in random.integers(0, len(came_s) // 3, 3):
        came_s[block] += random.uniform(0, 3)
    return np.maximum.accumulate(came_s)


def found_in(came_s, size, overflowed=()):
    finder = DropoutFinder(RATE)
    found = [each for n, time_s in enumerate(came_s) for each in finder.add(size, 500 + time_s, n in overflowed)]
    return found + finder.finish(), finder.shortfall_s


@given(inputs, st.floats(0.05, 1))
def test_late_and_bunched_blocks_from_another_clock_are_no_loss_wherever_it_stops(device, share):
    came_s = arrivals(**device)
    assert found_in(came_s[: int(share * len(came_s))], device["size"]) == ([], 0)


@given(inputs, st.floats(0.2, 4))
def test_a_loss_is_placed_and_measured(device, lost_s):
    size, came_s = device["size"], arrivals(**device)
    first, n_blocks = 20 * RATE // size, round(lost_s * RATE / size)
    dropouts, shortfall_s = found_in(np.delete(came_s, np.s_[first : first + n_blocks]), size)
    assert not shortfall_s
    # Blocks that come in one bunch cannot be told apart by the clock.
    assert all(abs(each.sample - first * size) <= device["poll_s"] * RATE + size for each in dropouts)
    error_s = abs(sum(each.n_lost for each in dropouts) - n_blocks * size) / RATE
    assert error_s < 0.006 + min(device["poll_s"], size / RATE)


@pytest.mark.parametrize("speed", [1.05, 1.5, 4])
def test_a_backlog_that_is_worked_off_slowly_is_no_loss(speed):
    due_s = np.arange(3000) / 100
    came_s = np.where(due_s < 5, due_s, np.maximum(due_s, 6 + (due_s - 5) / speed))
    assert found_in(came_s, 480) == ([], 0)


def test_a_loss_shortly_before_the_end_is_found():
    assert found_in(np.delete(np.arange(100) / 100, np.s_[50:53]), 480) == ([Dropout(24_000, 1440)], 0)


def test_the_device_s_own_report_counts_however_short_the_loss():
    came_s = np.delete(np.arange(500) / 100, 100)
    assert found_in(came_s, 480, {100, 200, 498})[0] == [Dropout(48_000, 480), Dropout(96_000, 0), Dropout(239_040, 0)]


def test_many_losses_too_small_to_place_are_added_up():
    dropouts, shortfall_s = found_in(np.delete(np.arange(3000) / 100, np.s_[10::20]), 480)
    assert not dropouts and shortfall_s == pytest.approx(1.5, abs=0.15)
