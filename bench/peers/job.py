"""One timed run of a peer. Each has its own process, so that no peer's threads outlive it."""

import importlib
import json
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from settings import Setting

from problems import Array, Problem


@dataclass(frozen=True)
class Job:
    peer: str
    problem: Problem
    setting: Setting
    seed: int
    cores: int
    work: Path

    def data(self) -> dict[str, Any]:
        items = json.loads(self.problem.data.read_text()).items()
        return {key: np.array(value) if isinstance(value, list) else value for key, value in items}

    def gather(self, variables: Mapping[str, Any]) -> Array:
        """Turns arrays of (chain, draw[, element]) into one of (chain, draw, parameter)."""
        columns = []
        for parameter in self.problem.parameters:
            name, _, index = parameter.rstrip("]").partition("[")
            values = np.asarray(variables[name])
            if values.dtype != np.float64:
                raise TypeError(f"{name} was sampled in {values.dtype}")
            columns.append(values[:, :, int(index) - 1] if index else values)
        return np.stack(columns, axis=-1)


@dataclass(frozen=True)
class Sample:
    draws: Array  # (chain, draw, parameter)
    seconds: float
    version: str
    compile_seconds: float = 0
    calls: float | None = None  # Gradients after warm-up.
    check_seconds: float | None = None
    note: str = ""


if __name__ == "__main__":
    job: Job = pickle.load(sys.stdin.buffer)
    module = "bugs" if job.peer in ("jags", "nimble") else job.peer
    sample = importlib.import_module(f"peer_{module}").sample(job)
    Path(sys.argv[1]).write_bytes(pickle.dumps(sample))
