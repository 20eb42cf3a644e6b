"""Priors of several parameters at once, for a function's dict of priors. They need SciPy.

Each is a normalised map from independent quantiles, so every sampler takes it and the evidence is
right. A frozen `scipy.stats.dirichlet` or `scipy.stats.multivariate_normal` serves in the same way.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ._arrays import Array
from ._core import InputError
from ._quantiles import is_discrete

__all__ = ["LKJ", "Ordered"]

# In all the tables of an ordered prior, whose density is then right to about 0.1%.
KNOTS = 2**15
LEAST_CHANCE_OF_ORDER = 1e-12  # Over that of equal priors. Less would lie beyond the tables.


class JointPrior(ABC):
    indices: list[str]  # What stands in the brackets of each element's name.

    @abstractmethod
    def _elements(self, quantiles: Any) -> list[Any]:
        """From an array whose last axis has a quantile for each."""

    def __call__(self, quantiles: Any) -> Any:
        return np.stack(self._elements(quantiles), axis=-1)


def _counted(size: int) -> list[str]:
    return [str(k) for k in range(size)]


def _inside(share: Any) -> Any:
    """Neither it nor the rest is 0, whose logarithm or normal quantile would be infinite."""
    return np.clip(share, 1e-300, 1 - 2**-53)


def _beta_share(a: float, b: float, quantile: Any) -> Any:
    from scipy.special import betaincinv

    return _inside(betaincinv(a, b, quantile))


class _Dirichlet(JointPrior):
    """By breaking a stick. The last share is what is left, so its quantile has no effect."""

    def __init__(self, alpha: Array) -> None:
        self.indices = _counted(len(alpha))
        self._alpha = [float(each) for each in alpha]

    def _elements(self, quantiles: Any) -> list[Any]:
        shares, left = [], np.ones(np.shape(quantiles)[:-1])
        for k, alpha in enumerate(self._alpha[:-1]):
            share = _beta_share(alpha, sum(self._alpha[k + 1 :]), quantiles[..., k])
            shares.append(left * share)
            left = left * (1 - share)
        return [*shares, left]


class _MultivariateNormal(JointPrior):
    def __init__(self, mean: Array, covariance: Array) -> None:
        self.indices = _counted(len(mean))
        self._mean = np.array(mean, float)
        try:
            self._factor = np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            raise InputError("the covariance of a prior must be positive definite.") from None

    def _elements(self, quantiles: Any) -> list[Any]:
        from scipy.special import ndtri

        standard = ndtri(_inside(quantiles))
        # A matrix product may round differently in batches of different sizes.
        return [
            mean + np.sum(row * standard, axis=-1)
            for mean, row in zip(self._mean, self._factor, strict=True)
        ]


class LKJ(JointPrior):
    """A correlation matrix, whose density is in proportion to its determinant to the power eta - 1.

    The parameters are the elements above the diagonal, row by row.

    Args:
        size: The number of rows, from 2.
        eta: With 1 all matrices are equally likely. More favours weak correlations.
    """

    def __init__(self, size: int, eta: float = 1) -> None:
        if not isinstance(size, int | np.integer) or size < 2 or not 0 < eta < np.inf:
            raise InputError("LKJ takes a number of rows from 2, and then a positive eta.")
        self._size, self._eta = int(size), float(eta)
        self._pairs = [(i, j) for i in range(size) for j in range(i + 1, size)]
        self.indices = [f"{i},{j}" for i, j in self._pairs]

    def matrix(self, elements: Any) -> Any:
        """The whole matrix, from the parameters along the last axis of `elements`."""
        if np.shape(elements)[-1:] != (len(self._pairs),):
            raise InputError(f"give the matrix its {len(self._pairs)} elements, as the last axis.")
        places = np.full((self._size, self._size), len(self._pairs))
        for k, (i, j) in enumerate(self._pairs):
            places[i, j] = places[j, i] = k
        diagonal = np.ones((*np.shape(elements)[:-1], 1))
        return np.concatenate([elements, diagonal], axis=-1)[..., places]

    def _elements(self, quantiles: Any) -> list[Any]:
        # The partial correlations of a C-vine are independent, and those of row i are
        # 2 Beta(b, b) - 1 with b = eta + (size - 2 - i) / 2 (Lewandowski, Kurowicka and Joe 2009).
        factor: list[list[Any]] = [[] for _ in range(self._size)]
        lengths: list[Any] = [1.0] * self._size  # Of the rest of each row of the Cholesky factor.
        elements = []
        for k, (i, j) in enumerate(self._pairs):
            shape = self._eta + (self._size - 2 - i) / 2
            share = _beta_share(shape, shape, quantiles[..., k])
            factor[j].append(lengths[j] * (2 * share - 1))
            lengths[j] = lengths[j] * 2 * np.sqrt(share * (1 - share))
            elements.append(
                sum(a * b for a, b in zip([*factor[i], lengths[i]], factor[j], strict=True))
            )
        return elements


class Ordered(JointPrior):
    """Independent draws from these priors, given that they fall in rising order.

    Args:
        *priors: A frozen continuous SciPy distribution for each parameter. They may differ.

    Raises:
        InputError: The priors leave almost no chance of that order.
    """

    def __init__(self, *priors: Any) -> None:
        if len(priors) < 2 or not all(map(_is_frozen_and_continuous, priors)):
            raise InputError(
                "Ordered takes two or more frozen continuous SciPy distributions, as in "
                "Ordered(norm(0, 1), norm(2, 1))."
            )
        self.indices = _counted(len(priors))
        logits = 2 * np.sinh(np.linspace(-3.55, 3.55, max(KNOTS // len(priors), 2048)))
        knots = np.unique([prior.ppf(1 / (1 + np.exp(-logits))) for prior in priors])
        self._knots = knots[np.isfinite(knots)]
        # For each parameter and knot, the chance that it and the later ones rise from above there.
        self._chances: list[Array] = []
        later, relative = np.ones(len(self._knots)), 1.0
        for count, prior in enumerate(reversed(priors), 1):
            below, above = prior.cdf(self._knots), prior.sf(self._knots)
            masses = np.where(below[1:] < 0.5, np.diff(below), -np.diff(above)).clip(0)
            chances = np.append(np.cumsum((masses * (later[1:] + later[:-1]) / 2)[::-1])[::-1], 0)
            if not (relative := relative * count * chances[0]) > LEAST_CHANCE_OF_ORDER:
                raise InputError("the priors of Ordered leave no room for values in rising order.")
            later = chances / chances[0]
            self._chances.insert(0, later)
        self._inverses = [_inverse_table(self._knots, each) for each in self._chances]

    def _elements(self, quantiles: Any) -> list[Any]:
        # Each comes from its distribution given the one before, so none needs a weight.
        values = [self._knots[0]]
        for k, (chances, inverse) in enumerate(zip(self._chances, self._inverses, strict=True)):
            level = (1 - quantiles[..., k]) * np.interp(values[-1], self._knots, chances)
            values.append(np.maximum(np.interp(level, *inverse), values[-1]))
        return values[1:]


def _is_frozen_and_continuous(prior: Any) -> bool:
    if not hasattr(prior, "dist") or is_discrete(prior):
        return False
    median = prior.ppf(0.5)
    return np.ndim(median) == 0 and bool(np.isfinite(median))


def _inverse_table(knots: Array, chances: Array) -> tuple[Array, Array]:
    """The chances in strictly rising order, and their knots within the parameter's range."""
    first = np.count_nonzero(chances == 1) - 1
    levels, places = np.unique(chances[first:], return_index=True)
    return levels, knots[first:][places]


def as_joint(prior: Any) -> JointPrior | None:
    """None for a prior of one parameter."""
    match type(prior).__name__:
        case "dirichlet_frozen":
            return _Dirichlet(prior.alpha)
        case "multivariate_normal_frozen":
            return _MultivariateNormal(prior.mean, prior.cov)
    return prior if isinstance(prior, JointPrior) else None
