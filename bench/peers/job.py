"""One sampler with one setting on one model: what it is given, and what it gives back."""

import math
import resource
import signal
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case
from data_sets import Array, Data
from entrants import Setting
from scoring import Answer, Goal


@dataclass
class Start:
    """Where every peer's chains begin."""

    mode: list[float]  # In NumPyro's unconstrained coordinates.
    widths: list[float]  # Along each coordinate, with the others held.
    values: dict[str, Any]  # A point near it, by name.

    def ball(self, seed: int, *shape: int) -> Array:
        return np.random.default_rng(seed).normal(self.mode, self.widths, (*shape, len(self.mode)))


@dataclass(frozen=True)
class Job:
    model: str
    case: Case
    data: Data
    answer: Answer
    start: Start
    setting: Setting
    size: int
    goal: Goal
    options: Namespace

    @property
    def cores(self) -> int:
        return len(self.options.cores)

    @property
    def work(self) -> Path:
        return Path(self.options.work)


@dataclass
class Sample:
    variables: Mapping[str, Any]  # By name, arrays of (chain, draw[, element]).
    warmup_share: float = 0
    log_weights: Array | None = None  # Of the draws of one chain.
    most_ess: float = math.inf  # If the draws were resampled.
    log_z: float = math.nan
    log_z_err: float = math.nan
    seconds: float | None = None  # In place of the stopwatch's.
    compile_seconds: float | None = None
    overhead: float = math.nan
    version: str = ""
    note: str = ""

    def column(self, parameter: str) -> Array:
        name, _, index = parameter.rstrip("]").partition("[")
        if parameter in self.variables:
            values = np.asarray(self.variables[parameter])
        else:
            values = np.asarray(self.variables[name])[:, :, int(index) - 1]
        if values.dtype != np.float64:
            raise TypeError(f"{name} was sampled in {values.dtype}")
        return values


def cpu_seconds() -> float:
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


@dataclass
class Stopwatch:
    cap: float  # CPU seconds, after which the system ends the process.
    seconds: float = 0
    cpu_seconds: float = 0

    @contextmanager
    def running(self) -> Iterator[None]:
        before = resource.getrlimit(resource.RLIMIT_CPU)
        limit = math.ceil(time.process_time() + self.cap)
        resource.setrlimit(resource.RLIMIT_CPU, (limit, before[1]))
        start, cpu_start = time.perf_counter(), cpu_seconds()
        try:
            yield
        except RuntimeError:
            if cpu_seconds() - cpu_start > self.cap:  # The system ended a program that it had run.
                signal.raise_signal(signal.SIGXCPU)
            raise
        self.seconds += time.perf_counter() - start
        self.cpu_seconds += cpu_seconds() - cpu_start
        resource.setrlimit(resource.RLIMIT_CPU, before)


# What a setting's `prepare` returns, once it has compiled. It takes the seed.
Sampler = Callable[[int, Stopwatch], Sample]
