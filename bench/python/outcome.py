"""What one run gives, and whether that is right."""

from dataclasses import dataclass

import numpy as np
from likelihoods import EXACT, Array, Problem

LOG_Z_ERR = 0.01
MOST_STANDARD_ERRORS = 4


@dataclass
class Outcome:
    seconds: float
    calls: float
    ess: float
    means: Array
    log_z: float = np.nan
    log_z_err: float = np.nan
    complaint: str = ""  # The sampler's own.

    def miss(self, problem: Problem) -> float:
        return self.log_z - float(EXACT[problem.name]["log_z"])

    def fault(self, problem: Problem) -> str:
        """By the errors that the sampler claims."""
        if abs(self.miss(problem)) > MOST_STANDARD_ERRORS * self.log_z_err:
            return "wrong ln Z"
        for name, exact in EXACT[problem.name]["parameters"].items():
            distance = abs(self.means[problem.names.index(name)] - exact["mean"]) / exact["sd"]
            if not distance * np.sqrt(self.ess) <= MOST_STANDARD_ERRORS:
                return f"wrong mean of {name}"
        return self.complaint


def weighted_means(points: Array, log_weights: Array) -> tuple[float, Array]:
    """Kish's ESS, and the means."""
    weights = np.exp(log_weights - np.max(log_weights))
    weights /= weights.sum()
    return float(1 / (weights @ weights)), weights @ points
