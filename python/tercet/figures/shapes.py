"""Fits the logarithm of a density on a grid by a few smooth terms (Barron & Sheu 1991).

So a normal posterior comes out as one, whole or cut by an edge. A term must earn its place.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from .bundle import Array

DEGREES = (0, 1, 2, 3, 4, 6)
POWERS = DEGREES[-1] + 1
# In nats for each draw. A gain below this moves no contour by the width of its line.
LEAST_GAIN = 2e-4
TERMS_OF_MARGINALS = 6  # What a start from them counts as.

Fit = tuple[float, Array]  # The score less the penalty for its terms, and the density.


def shape_of_curve(shares: Array, ess: float) -> Array:
    """A polynomial, perhaps with a power law at an end, or with tails like Student's."""
    cells = np.arange(len(shares)) + 0.5
    low, middle, high = np.interp([0.25, 0.5, 0.75], np.cumsum(shares), cells + 0.5)
    squares = (2 * (cells - middle) / (high - low + 1)) ** 2
    others = np.log([cells, cells[::-1], 1 + squares, 9 + squares]).T
    left, right, *tails = range(POWERS, POWERS + 4)
    choices = [[*range(1, degree + 1)] for degree in DEGREES]
    ends = [[left], [right], [left, right]]
    choices += [[*powers, *logs] for logs in ends for powers in ([1], [1, 2])]
    choices += [[1, 2, tail] for tail in tails]
    bases = np.hstack([_powers(shares), others]), np.ones((1, 1))
    terms = (np.array([each, [0] * len(each)], dtype=int) for each in choices)
    fits = _fits(shares[:, None], np.ones((len(shares), 1)), bases, terms, ess)
    return max(fits, key=lambda fit: fit[0])[1]


def shape_of_plane(shares: Array, cover: Array, marginals: Array, ess: float) -> Array:
    """A polynomial, alone or on top of the product of the marginal densities.

    `cover` is the allowed part of each cell.
    """
    bases = _powers(shares.sum(axis=1)), _powers(shares.sum(axis=0))
    orders = np.indices((POWERS, POWERS))
    total = orders.sum(axis=0)
    terms = [orders[:, (total > 0) & (total <= degree)] for degree in DEGREES]
    fits = list(_fits(shares, cover, bases, terms, ess))
    gain = np.vdot(shares, np.log(marginals)) - _penalty(TERMS_OF_MARGINALS, ess)
    for score, density in _fits(shares, cover * marginals, bases, terms[:-1], ess):
        fits.append((score + float(gain), density * marginals))
    return max(fits, key=lambda fit: fit[0])[1]


def _powers(shares: Array) -> Array:
    offsets = np.arange(len(shares)) - shares @ np.arange(len(shares))
    return np.vander(offsets / np.sqrt(shares @ offsets**2 + 1), POWERS, increasing=True)


def _penalty(terms: int, ess: float) -> float:
    """Twice that of BIC, since a false feature is worse than a missed one."""
    return float(terms * np.log(ess) / ess + LEAST_GAIN * np.sqrt(terms) / 2)


def _fits(
    shares: Array,
    cover: Array,
    bases: tuple[Array, Array],
    choices: Iterable[np.ndarray],
    ess: float,
) -> Iterator[Fit]:
    """Maximises each choice's likelihood by Newton's method, damped as by Levenberg and Marquardt.

    A term is a column of the basis along x times one along y. A choice has the two rows of their
    indices. The first column of each basis is 1.
    """
    xs, ys = bases
    x_pairs, y_pairs = (np.einsum("ca,cb->cab", it, it).reshape(len(it), -1) for it in bases)
    allowed = cover > 0

    def evaluate(trial: Array) -> Fit:
        logs = xs @ trial @ ys.T
        logs -= logs[allowed].max()
        density = np.exp(logs.clip(-60, 5))
        total = np.vdot(density, cover)
        return float(np.vdot(shares, logs) - np.log(total)), density / total

    def moments(masses: Array, i: np.ndarray, j: np.ndarray) -> tuple[Array, Array]:
        raw = x_pairs.T @ masses @ y_pairs
        products = raw[i + i[:, None] * xs.shape[1], j + j[:, None] * ys.shape[1]]
        return raw[i, j], products - np.outer(raw[i, j], raw[i, j])

    coefficients = np.zeros((xs.shape[1], ys.shape[1]))
    for i, j in choices:
        # It goes on from the last fit, if it has all of that one's terms.
        if np.count_nonzero(coefficients[i, j]) < np.count_nonzero(coefficients):
            coefficients = np.zeros_like(coefficients)
        wanted, _ = moments(shares, i, j)
        # Damping by this metric holds the terms still where no draws are.
        _, metric = moments(allowed / allowed.sum(), i, j)
        score, density = evaluate(coefficients)
        damping = 1e-5
        for _ in range(60 if i.size else 0):
            means, covariance = moments(density * cover, i, j)
            curvature = covariance + damping * metric + 1e-9 * np.eye(i.size)
            step = np.linalg.solve(curvature, wanted - means)
            if step @ (wanted - means) < 1e-6:
                break
            trial = coefficients.copy()
            trial[i, j] += step
            if (tried := evaluate(trial))[0] > score:
                coefficients, (score, density), damping = trial, tried, damping / 4
            else:
                damping *= 8
        yield score - _penalty(i.size, ess), density
