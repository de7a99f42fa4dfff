"""Hermitian matrices packed as real vectors.

An n×n Hermitian matrix is n² real numbers: its diagonal, then √2 times the real and the imaginary parts above it. The
dot product of two such vectors is the trace of the matrices' product. With each `z zᴴ` packed once, every quadratic
form `zᴴ A z` and every weighted covariance is one real matrix product.
"""

from functools import cache
from math import isqrt

import numpy as np

from bssgui.dsp.arrays import TINY, Complex, Index, Real, power_of

_ROOT_2 = 2**0.5


@cache
def _above_diagonal(size: int) -> tuple[Index, Index]:
    rows, columns = np.triu_indices(size, 1)
    return rows, columns


def outer_products(spectra: Complex) -> Real:
    """Each `z zᴴ` of (bin, mic, frame), packed: (bin, mic², frame)."""
    n_bins, size, n_frames = spectra.shape
    n_pairs = size * (size - 1) // 2
    products = np.empty((n_bins, size * size, n_frames), np.float32)
    products[:, :size] = power_of(spectra)
    conjugate = spectra.conj() * _ROOT_2
    start = size
    for row in range(size - 1):
        cross = spectra[:, row, None] * conjugate[:, row + 1 :]
        stop = start + size - row - 1
        products[:, start:stop] = cross.real
        products[:, start + n_pairs : stop + n_pairs] = cross.imag
        start = stop
    return products


def packed(matrices: Complex) -> Real:
    """Hermitian (..., n, n) as (..., n²), in single precision."""
    size = matrices.shape[-1]
    rows, columns = _above_diagonal(size)
    entries = _entries_first(matrices)
    above = entries[rows, columns] * _ROOT_2
    vectors = np.concatenate([entries[range(size), range(size)].real, above.real, above.imag], dtype=np.float32)
    return np.ascontiguousarray(np.moveaxis(vectors, 0, -1))


def unpacked(vectors: Real, loading: float = 0.0) -> Complex:
    """(..., n²) as Hermitian (..., n, n) in double precision, with `loading` times the mean eigenvalue added."""
    size = isqrt(vectors.shape[-1])
    rows, columns = _above_diagonal(size)
    numbers = np.array(np.moveaxis(vectors, -1, 0), np.float64, order="C")
    above = np.empty((len(rows), *vectors.shape[:-1]), np.complex128)
    above.real, above.imag = np.split(numbers[size:] / _ROOT_2, 2)
    entries = np.empty((size, size, *vectors.shape[:-1]), np.complex128)
    entries[rows, columns] = above
    entries[columns, rows] = above.conj()
    entries[range(size), range(size)] = numbers[:size] + (loading * numbers[:size].mean(axis=0) + TINY)
    return _entries_last(entries)


def inverted(matrices: Complex) -> tuple[Complex, Real]:
    """The inverse and the log-determinant of each positive definite (..., n, n).

    Gauss-Jordan elimination on all of them at once is several times faster than a LAPACK call for each.
    """
    entries = np.array(_entries_first(matrices), np.complex128, order="C")
    log_determinant = np.zeros(entries.shape[2:])
    for step in range(len(entries)):
        pivot = entries[step, step].real.copy()
        log_determinant += np.log(pivot)
        entries[step, step] = 1
        entries[step] *= 1 / pivot
        for row in range(len(entries)):
            if row != step:
                multiple = entries[row, step] * entries[step]
                entries[row, step] = 0
                entries[row] -= multiple
    return _entries_last(entries), log_determinant


def unit_precisions(shapes: Real, loading: float) -> tuple[Real, Real]:
    """The inverses of packed (..., n²) scaled to determinant 1, packed too, and the scales (..., 1) taken out."""
    inverses, log_determinants = inverted(unpacked(shapes, loading))
    scales = np.exp(log_determinants / inverses.shape[-1])[..., None]
    return packed(inverses * scales[..., None]), scales.astype(np.float32)


def _entries_first(matrices: Complex) -> Complex:
    return np.moveaxis(matrices, (-2, -1), (0, 1))


def _entries_last(entries: Complex) -> Complex:
    return np.moveaxis(entries, (0, 1), (-2, -1))
