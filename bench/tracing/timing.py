import time
from collections.abc import Callable
from typing import Any

import numpy as np
from tercet._call import Call
from tercet._sample import _space
from tercet._tracing.function import Tracer

Row = list[str | float]


def seconds_of(work: Callable[[], Any], at_least: float = 0.05) -> float:
    """The mean over as many repeats as fill the time."""
    start, count = time.perf_counter(), 0
    while count == 0 or time.perf_counter() - start < at_least:
        work()
        count += 1
    return (time.perf_counter() - start) / count


def traced(function: Any, arguments: dict[str, Any]) -> Any:
    get = arguments.get
    space = _space(get("priors"), get("prior_transform"), get("start"), None, get("ndim"))
    call = Call(function, False, get("args", ()), get("kwargs", {}), space.names)
    return Tracer(call, space, get("vectorized", False), 1024).likelihood()


def geometric_means(rows: list[Row], *columns: int) -> Row:
    means: dict[int, float] = {
        k: np.exp(np.mean(np.log([float(row[k]) for row in rows]))) for k in columns
    }
    return ["Geometric mean", *(means.get(k, "") for k in range(1, len(rows[0])))]
