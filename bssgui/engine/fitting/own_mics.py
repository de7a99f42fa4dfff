"""Which microphone is each source's own."""

import numpy as np

from bssgui.dsp.arrays import TINY, Index, power_of
from bssgui.dsp.parallel import one_blas_thread
from bssgui.engine.fitting.look import Look

_CLEARLY_STRONGER_DB = 6.0  # than at the microphone where it is weakest
_WORTH_MOVING_DB = 2.0  # over the first, which lies half-way if its own talker is silent
_BINS = slice(None, None, 8)  # a level needs few of them


@one_blas_thread()
def own_mics(look: Look) -> Index:
    """For each source, the first of `look.channels` unless the source is clearly strongest at another."""
    sure = look.posterior[_BINS, : look.n_sources] ** 4
    power = (sure @ power_of(look.spectra[_BINS]).swapaxes(1, 2)).sum(axis=0)
    level_db = 10 * np.log10(power + TINY)
    if look.n_sources > 1:
        level_db -= level_db.mean(axis=0)  # a microphone that is merely turned up is nobody's own
    clear = np.ptp(level_db, axis=1) > _CLEARLY_STRONGER_DB
    clear &= level_db.max(axis=1) - level_db[:, 0] > _WORTH_MOVING_DB
    return np.array(look.channels)[np.where(clear, level_db.argmax(axis=1), 0)]
