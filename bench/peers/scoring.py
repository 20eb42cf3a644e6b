"""Whether a run is right, and the arithmetic of the scores. It needs only the standard library."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Goal = Literal["ess", "evidence"]
Moments = Mapping[str, tuple[float, float]]  # The mean and sd of each parameter.

LOG_Z_ERR = 0.05
LEAST_ESS = 100  # Below this, neither the ESS nor the moments can be judged.


@dataclass
class Answer:
    moments: Moments
    log_z: float = math.nan


@dataclass
class Run:
    sampler: str
    setting: str
    size: int  # Draws for each chain, or live points; for Tercet, the ESS that was asked for.
    seed: int
    fault: str = ""  # Why it gave nothing.
    seconds: float = math.inf
    cpu_seconds: float = math.inf  # For each core.
    warmup_share: float = 0  # Of the time.
    compile_seconds: float = 0
    ess: float = 0
    miss: float = math.inf  # Of the worst moment, over what is allowed.
    log_z_miss: float = math.nan
    log_z_err: float = math.nan
    overhead: float = math.nan  # Tercet's whole process, over its sampling and checks.
    version: str = ""
    note: str = ""

    def is_right(self, goal: Goal, log_z_err: float = LOG_Z_ERR) -> bool:
        if goal == "evidence":
            return abs(self.log_z_miss) <= 3 * log_z_err and not math.isnan(self.log_z_err)
        return self.ess >= LEAST_ESS and self.miss <= 1

    def speed(self, goal: Goal, clock: str = "wall") -> float:
        """ESS per second, or evidences per second. A wrong answer has none."""
        seconds = self.seconds if clock == "wall" else self.cpu_seconds
        return (self.ess if goal == "ess" else 1) / seconds if self.is_right(goal) else 0

    def growth(self, goal: Goal, ess: int) -> float:
        """The factor in size at which it would reach the goal."""
        return ess / self.ess if goal == "ess" else (self.log_z_err / LOG_Z_ERR) ** 2

    def forecast(self, goal: Goal, ess: int) -> float:
        """The CPU seconds for each core that the goal would take. Warm-up does not grow."""
        if not self.is_right(goal, max(LOG_Z_ERR, self.log_z_err)):
            return math.inf
        growing = (1 - self.warmup_share) * self.growth(goal, ess)
        return self.cpu_seconds * (self.warmup_share + growing)


def worst_miss(found: Moments, right: Moments, ess: float) -> float:
    """A mean may be off by 0.1 sd or 5 standard errors, whichever is more; an sd by twice that."""
    allowed = max(0.1, 5 / math.sqrt(ess))
    misses = [
        abs(difference) / sd / allowed
        for name, (mean, sd) in right.items()
        for difference in (found[name][0] - mean, (found[name][1] - sd) / 2)
    ]
    return max(misses) if all(map(math.isfinite, misses)) else math.inf


def median_speed(runs: Sequence[Run], goal: Goal, clock: str = "wall") -> float:
    return statistics.median(run.speed(goal, clock) for run in runs) if runs else 0


def geometric_mean(ratios: Sequence[float]) -> float:
    """One model that Tercet gets wrong makes it 0."""
    return statistics.geometric_mean(ratios) if all(ratios) else 0
