"""Which microphone is each source's own."""

import numpy as np
import scipy.fft

from bssgui.dsp.arrays import TINY, Index, Real, power_of
from bssgui.dsp.parallel import one_blas_thread
from bssgui.engine.fitting.look import Look

_CLEARLY_STRONGER_DB = 6.0  # than at the microphone where it is weakest
_WORTH_MOVING_DB = 2.0  # over the first, which lies half-way if its own talker is silent
_UNHEARD = 1e-4  # A microphone with less of a source's power than this, as a dead one has, is never its own.
_BINS = slice(None, None, 8)  # a level needs few of them
_DELAY_TOP_HZ = 3000
_CLEARLY_EARLIER_S = 0.001  # Sound crosses no array or head in this time.
_CLEAR_DELAY = 0.12  # The height of a phase-only correlation, of which 1 is the most.


@one_blas_thread()
def own_mics(look: Look) -> Index:
    """For each source, the first of `look.channels` unless the source is clearly nearer to another.

    Nearer is far stronger. Where each source is strongest at another microphone, stronger and earlier will do, as for a
    guest whose microphone a loud host fills.
    """
    sure = look.posterior[_BINS, : look.n_sources] ** 4
    power = (sure @ power_of(look.spectra[_BINS]).swapaxes(1, 2)).sum(axis=0)
    level_db = 10 * np.log10(power + TINY)
    if look.n_sources > 1:
        level_db -= level_db.mean(axis=0)  # a microphone that is merely turned up is nobody's own
    unheard = power < _UNHEARD * power.max(axis=1, keepdims=True)
    level_db = np.where(unheard, level_db.min(axis=1, keepdims=True), level_db)
    strongest, gain_db = level_db.argmax(axis=1), level_db.max(axis=1) - level_db[:, 0]
    clear = (np.ptp(level_db, axis=1) > _CLEARLY_STRONGER_DB) & (gain_db > _WORTH_MOVING_DB)
    doubtful = ~clear & (strongest > 0) & (gain_db > _WORTH_MOVING_DB / 2) & (len(set(strongest)) == len(strongest))
    for source in np.flatnonzero(doubtful).tolist():
        clear[source] = _lead_s(look, source, int(strongest[source])) > _CLEARLY_EARLIER_S
    return np.array(look.channels)[np.where(clear, strongest, 0)]


def _lead_s(look: Look, source: int, mic: int) -> float:
    """How much earlier a source reaches a microphone than the first, or 0 if its phases do not say."""
    bins = slice(int(np.searchsorted(look.hertz, _DELAY_TOP_HZ)))
    cross = np.sum(look.posterior[bins, source] ** 4 * look.spectra[bins, mic] * look.spectra[bins, 0].conj(), axis=1)
    size = 8 * len(cross)
    correlation: Real = np.abs(scipy.fft.fft(cross / (np.abs(cross) + TINY), size).real) / len(cross)
    lead_s = float(scipy.fft.fftfreq(size, look.framing.bin_hz)[correlation.argmax()])
    return lead_s if correlation.max() > _CLEAR_DELAY else 0.0
