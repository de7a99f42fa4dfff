"""How long work still has to go, at its pace so far."""

import time

_STEADY_S = 3.0  # the pace over less time than this says little


class Pace:
    """Timed from now, when `fraction` of the work is done."""

    def __init__(self, fraction: float = 0.0) -> None:
        self._since_s, self._from = time.monotonic(), fraction

    def words(self, fraction: float) -> str:
        """Empty until it can be told."""
        taken_s, done = time.monotonic() - self._since_s, fraction - self._from
        return time_left((1 - fraction) * taken_s / done) if taken_s > _STEADY_S and done > 0 and fraction < 1 else ""


def time_left(left_s: float) -> str:
    """Rounded up, and coarsely enough not to flicker."""
    return f"{left_s // 60 + 1:.0f} min left" if left_s > 90 else f"{left_s // 5 * 5 + 5:.0f} s left"
