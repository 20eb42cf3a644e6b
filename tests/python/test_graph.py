"""Random expressions agree with NumPy in value, and with differences in gradient."""

import numpy as np
import pytest
import scipy.special as sp
from graphs import assert_same_function, traced

import tercet

SIZE, ROWS = 5, 37
UNARY = [
    np.sin, np.cos, np.tanh, np.arctan, np.arcsinh, np.negative, np.square, sp.erf, sp.expit, sp.j0,
    lambda a: np.exp(np.tanh(a)),
    lambda a: np.log(1 + a * a),
    lambda a: np.sqrt(2 + np.sin(a)),
    lambda a: sp.gammaln(3 + np.cos(a)),
    lambda a: sp.log_ndtr(3 * np.sin(a)),
    lambda a: np.abs(a) ** 2.5 / (1 + a * a),
    lambda a: np.where(a > 0.1, np.log(a), a),
    lambda a: np.cumsum(a) / 10,
    lambda a: a - np.mean(a),
    lambda a: a[::-1],
    lambda a: a[np.arange(ROWS) ** 2 % ROWS],
    lambda a: np.concatenate([a[:1], a[1:] - a[:-1]]),
    lambda a: np.sin(np.outer(np.arange(ROWS), np.arange(ROWS))) @ a / 5,
    lambda a: np.outer(a, np.cos(a)).sum(axis=0) / 10,
    lambda a: np.interp(a, np.linspace(-2, 2, 9), np.sin(np.arange(9))),
    lambda a: np.exp(1j * a).imag,
]  # fmt: skip
BINARY = [
    np.add, np.subtract, np.multiply, np.maximum, np.logaddexp,
    lambda a, b: a / (2 + np.sin(b)),
    lambda a, b: (2 + np.sin(a)) ** np.cos(b),
    lambda a, b: a * np.tanh(a @ b),
    lambda a, b: np.where(a < b, a * b, b),
    lambda a, b: np.arctan2(a, 2 + np.cos(b)),
]  # fmt: skip


def random_function(seed):
    random = np.random.default_rng(seed)
    data = random.normal(size=(SIZE, ROWS))
    steps = random.integers(1000, size=(random.integers(3, 14), 4))

    def function(x):
        values = [x[k] * data[k] + x[k - 1] for k in range(SIZE)]
        for kind, which, first, second in steps:
            a, b = values[-1 - first % 3], values[second % len(values)]
            values.append(
                BINARY[which % len(BINARY)](a, b) if kind % 2 else UNARY[which % len(UNARY)](a)
            )
        return np.sum(np.sin(values[-1])) - np.sum(values[-2] ** 2) / ROWS

    return function


@pytest.mark.parametrize("seed", range(150))
def test_in_the_interpreter(seed):
    assert_same_function(random_function(seed), SIZE, seed=seed)


def run_briefly_on_a_gpu(function, size):
    """Before a run, the generated kernels must give the interpreter's values and gradients."""
    options = dict(
        sampler="nuts", classic=True, chains=2, warmup=30, max_depth=2, draws=10, seed=1, trace=True
    )
    with pytest.warns(tercet.UnreliableWarning):
        result = tercet.sample(function, ["normal(0,1)"] * size, device="simulated", **options)
    assert result.summary["device"] == "simulated"
    true = [function(point) for point in result.samples]
    np.testing.assert_allclose(result.sample_stats["log_like"].ravel(), true, 1e-10)


def test_in_generated_kernels():
    parts = [random_function(seed) for seed in range(1000, 1012)]
    run_briefly_on_a_gpu(lambda x: sum(part(x) for part in parts), SIZE)


def test_large_products_and_factors_in_generated_kernels():
    random = np.random.default_rng(1)
    matrix, t = random.normal(size=(2100, 8)), np.arange(12.0)

    def function(x):
        factor = np.linalg.cholesky(np.exp(-np.abs(t - t[:, None]) / (1 + x[0] ** 2)) + np.eye(12))
        return -np.logaddexp(0, matrix @ x).sum() / 100 - np.sum(np.log(np.diag(factor)))

    run_briefly_on_a_gpu(function, 8)


def test_a_loop_over_rows_is_rolled_like_array_code():
    x, y = np.random.default_rng(2).normal(size=(2, 500))

    def looped(p):
        total = 0.0
        for a, b in zip(x, y, strict=True):
            total -= 0.5 * (b - p[0] * a - p[1]) ** 2
        return total

    for function in (looped, lambda p: -0.5 * np.sum((y - p[0] * x - p[1]) ** 2)):
        loops = traced(function, 2).loops()
        assert max(rows for rows, _ in loops) > 470 and sum(size for _, size in loops) < 100


def test_no_value_depends_on_the_other_points():
    likelihood = traced(random_function(7), SIZE)
    points = np.random.default_rng(3).normal(size=(61, SIZE))
    for answer in (likelihood.values, likelihood.gradients):
        singly = np.vstack([answer(point[None]) for point in points])
        np.testing.assert_array_equal(answer(points), singly)
