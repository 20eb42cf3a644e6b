"""Runs of one model on many data sets, or on the ranks of an MPI job."""

import hashlib
import math
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ._core import InputError
from ._result import Result, merge
from ._sample import sample

# As for `tercet run` on many data sets.
MANY_ESS = 2000


def _options_of_part(name: str, seed: int | None, options: dict[str, Any]) -> dict[str, Any]:
    """Without a seed, each part draws its own, which a resumed run then keeps."""
    own = dict(options)
    if seed is not None:
        own["seed"] = int(hashlib.sha256(f"{seed} {name}".encode()).hexdigest()[:12], 16)
    if options.get("out") is not None:
        own["out"] = Path(options["out"], "run-" + quote(name, safe=""))
    return own


def _from_all_ranks(comm: Any, work: Callable[[], Any]) -> list[Any]:
    """An error on one rank is raised on all, so that none waits for ever."""
    if comm is None:
        return [work()]
    try:
        own = work()
    except Exception as error:
        comm.allgather(RuntimeError(f"rank {comm.Get_rank()} raised {error!r}"))
        raise
    answers: list[Any] = comm.allgather(own)
    for answer in answers:
        if isinstance(answer, RuntimeError):
            raise answer
    return answers


def sample_many(
    model: Callable[..., Any],
    priors: Any = None,
    *,
    data_sets: Mapping[str, tuple[Any, ...]],
    comm: Any = None,
    seed: int | None = None,
    threads: int | None = None,
    **options: Any,
) -> dict[str, Result | InputError]:
    """Fits a function to each of many data sets, on all cores.

    Args:
        model: A log-likelihood function, as for `sample`.
        priors: As for `sample`, and the same for all data sets.
        data_sets: By each one's name, a tuple of what the function takes after the point.
        comm: An mpi4py communicator, whose ranks then share the data sets. All must make this call.
        seed: Each data set's own seed comes from this and its name.
        threads: How many data sets each process fits at a time. By default, one for each core.
            Give 1 if the function cannot be traced, and is not safe in threads.
        **options: As for `sample`. The default `ess` is 2,000. With `out=`, each data set has a
            folder in that one, and `resume=True` goes on from them.

    Returns:
        By name, each data set's result, or the error in its input. Every rank gets them all.
    """
    if not all(isinstance(each, tuple) for each in data_sets.values()):
        raise InputError("give each data set as a tuple of the function's further arguments.")
    options = {"ess": MANY_ESS, "progress": False, "threads": 1} | options
    rank, ranks = (0, 1) if comm is None else (comm.Get_rank(), comm.Get_size())

    def fit(name: str) -> Result | InputError:
        own = _options_of_part(str(name), seed, options)
        try:
            return sample(model, priors, args=data_sets[name], **own)
        except InputError as error:
            return error

    def fit_own() -> dict[str, Result | InputError]:
        names = list(data_sets)[rank::ranks]
        pool = ThreadPoolExecutor(threads or len(os.sched_getaffinity(0)))
        try:
            return dict(zip(names, pool.map(fit, names), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)

    found = {name: x for part in _from_all_ranks(comm, fit_own) for name, x in part.items()}
    if found and all(isinstance(each, InputError) for each in found.values()):
        raise next(iter(found.values()))
    return {name: found[name] for name in data_sets}


def sample_on_ranks(
    model: Any, priors: Any = None, *, comm: Any, seed: int | None = None, **options: Any
) -> Result:
    """Makes an independent run on each rank of an MPI job, and merges them.

    Args:
        model: As for `sample`.
        priors: As for `sample`.
        comm: An mpi4py communicator. All its ranks must make this call.
        seed: Each rank's own seed comes from this and its number.
        **options: As for `sample`. The ranks share `ess`. With `out=`, each rank has a folder in
            that one, and `resume=True` goes on from them.

    Returns:
        The merged result, on every rank.
    """
    own = _options_of_part(str(comm.Get_rank()), seed, options)
    if options.get("ess") is not None:
        own["ess"] = math.ceil(options["ess"] / comm.Get_size())
    results = _from_all_ranks(comm, lambda: sample(model, priors, **own))
    return merge(*results) if len(results) > 1 else results[0]
