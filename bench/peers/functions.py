"""Two log likelihoods as a user would write them. `xp` is NumPy, or JAX or PyTensor for a peer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Function:
    log_likelihood: Callable[..., Any]
    low: list[float]  # Of the uniform priors.
    high: list[float]


def curve_fit(curve: Callable[..., Any], x: Any, truth: list[float], sd: float) -> Any:
    y = np.random.default_rng(1).normal(curve(truth, x, np), sd)
    constant = -len(x) * np.log(np.sqrt(2 * np.pi) * sd)

    def log_likelihood(point: Any, xp: Any = np) -> Any:
        return constant - 0.5 * xp.sum(((y - curve(point, x, xp)) / sd) ** 2)

    return log_likelihood


def transit(point: Any, t: Any, xp: Any) -> Any:
    middle, depth, duration, ingress, flux = (point[i] for i in range(5))
    phase = t - middle
    cover = xp.tanh((phase + duration / 2) / ingress) - xp.tanh((phase - duration / 2) / ingress)
    return flux * (1 - depth * cover / 2)


def emission_line(point: Any, x: Any, xp: Any) -> Any:
    center, height, width, level, slope = (point[i] for i in range(5))
    return level + slope * x + height * xp.exp(-0.5 * ((x - center) / width) ** 2)


TRANSIT = Function(
    curve_fit(transit, np.linspace(-0.2, 0.2, 300), [0.01, 0.01, 0.12, 0.01, 1], 0.002),
    [-0.05, 0, 0.05, 0.002, 0.99],
    [0.05, 0.03, 0.2, 0.03, 1.01],
)
EMISSION_LINE = Function(
    curve_fit(emission_line, np.linspace(-10, 10, 200), [0.5, 2, 1, 1, 0.02], 0.4),
    [-3, 0, 0.3, 0, -0.2],
    [3, 5, 3, 2, 0.2],
)
