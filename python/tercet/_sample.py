"""Turns the arguments of `sample` into a sampling for the core, and runs it."""

import atexit
import json
import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _core
from ._call import Call, Function
from ._core import InputError
from ._data import data_for
from ._function import Evaluator, Pool
from ._keywords import (
    OptionValues,
    errors_with_keywords,
    option_values,
    require_keywords,
    with_keywords,
)
from ._linear import linear_data, with_column_lists
from ._predict import CoreCall
from ._priors import Priors, Space, Transform, from_priors, from_starts, from_transform, prior_text
from ._progress import hears_ctrl_c, is_watched, showing_progress
from ._quantities import Quantities, Wanted
from ._result import Result, UnreliableWarning
from ._simulators import FunctionSimulator, Simulate, Simulator

if TYPE_CHECKING:
    from ._tracing.imported import ImportedModel

# A graph whose steps prove too coarse for the posterior is traced again.
MOST_TRACES = 3
# For a run to write its checkpoint after Ctrl-C. It goes on doing so if it needs longer.
SECONDS_TO_STOP = 0.7
# The core's largest. A slow function may well need hours.
NO_TIME_LIMIT = 1e9


def _options(model: str, keywords: Mapping[str, Any]) -> OptionValues:
    return {"MODEL": [model], **option_values(keywords)}


def _texts(value: Any) -> list[str]:
    """Those of the user's own among these arguments, which a message may repeat."""
    if isinstance(value, Mapping):
        return [text for pair in value.items() for text in _texts(pair)]
    if isinstance(value, list | tuple):
        return [text for each in value for text in _texts(each)]
    return [str(os.fspath(value))] if isinstance(value, str | os.PathLike) else []


def _space(priors: Any, transform: Any, start: Any, names: Any, ndim: int | None) -> Space:
    if sum(given is not None for given in (priors, transform, start)) != 1:
        raise InputError(
            "a function needs just one of: priors, prior_transform= or, if it is the log "
            "posterior, start=."
        )
    if start is not None:
        return from_starts(start, names, ndim)
    if transform is not None or callable(priors):
        return from_transform(transform or priors, names, ndim)
    return from_priors(priors, names, ndim)


def _core_call(model: str, priors: Any, data: Any, options: dict[str, Any]) -> CoreCall:
    if priors is not None and not isinstance(priors, Mapping):
        raise InputError(f"give the priors of {model} as a dict by name.")
    texts = []
    for name, prior in (priors or {}).items():
        if not (text := prior_text(name, prior)):
            raise InputError(f"the prior of {name} works only with a function. Give it as text.")
        texts.append(f"{name}={text}")
    in_memory = None
    if data is None or isinstance(data, str | os.PathLike):
        options = (with_column_lists(options) if model == "linear" else options) | {"data": data}
    elif model == "linear":
        in_memory, options = linear_data(data, options)
    else:
        in_memory = data_for(model, data, options)
    values = _options(model, options | {"prior": [options.get("prior"), texts]})
    return CoreCall(values, in_memory, Path.cwd())


def _run_here(sampling: _core.Sampling) -> None:
    """A function may need the state of the caller's thread."""
    sampling.run(hears_ctrl_c())


def _run_in_thread(sampling: _core.Sampling) -> None:
    """Python handles signals only between its own steps, so this thread stays in Python."""
    running: Future[None] = Future()

    def run() -> None:
        try:
            sampling.run()
        except BaseException as error:
            running.set_exception(error)
        else:
            running.set_result(None)

    def await_end() -> None:
        while not wait([running], timeout=0.1).done and not sampling.hang():
            pass

    # A daemon, since a model that hangs cannot be stopped and must not hold up the exit.
    threading.Thread(target=run, daemon=True).start()
    try:
        await_end()
    except BaseException:
        sampling.interrupt()
        if not wait([running], timeout=SECONDS_TO_STOP).done:
            atexit.register(await_end)  # It may be writing a checkpoint.
        raise
    if not running.done():
        raise RuntimeError(sampling.hang())
    running.result()


@dataclass(frozen=True)
class _Runner:
    shows_progress: bool

    def run(
        self,
        sampling: _core.Sampling,
        how: Callable[[_core.Sampling], None],
        evaluator: Evaluator | None = None,
    ) -> _core.Sampling:
        def status() -> tuple[str, float, int | None]:
            return *sampling.progress(), evaluator.calls if evaluator else None

        with showing_progress(status) if self.shows_progress else nullcontext():
            how(sampling)
        return sampling


def _resumed_quantities(options: Mapping[str, Any]) -> list[str]:
    """The names of the derived quantities in the result that a run resumes."""
    if options.get("resume") and "out" in options:
        with suppress(InputError):
            return list(json.loads(_core.load_summary(options["out"])).get("derived", []))
    return []


def _sample_function(
    evaluator: Evaluator,
    space: Space,
    wanted: Wanted,
    trace: bool | str,
    options: dict[str, Any],
    runner: _Runner,
) -> _core.Sampling:
    """As a graph if it can be traced, and otherwise as it is."""
    function = _core.Function(
        space.names,
        space.priors,
        space.starts,
        evaluator,
        bool(evaluator.call.gradient),
        space.transform,
        space.exact_transform,
    )
    quantities = cache(lambda: Quantities(evaluator, space, wanted, bool(trace)))

    def run(is_frugal: bool) -> _core.Sampling:
        defaults = {"frugal": is_frugal, "max_seconds": NO_TIME_LIMIT}
        is_traced = function.traced is not None
        saves_calls = options.get("frugal", is_frugal) in (True, "on")
        function.find_quantities_with(lambda: quantities().begin(is_traced, saves_calls))
        sampling = _core.Sampling(_options("function", defaults | options), None, function)
        return runner.run(sampling, _run_here, None if function.traced else evaluator)

    # A saved run goes on as it began.
    saved = _core.saved_facts(options["out"]) if options.get("resume") and "out" in options else {}
    began_untraced = bool(saved) and "the engine" not in saved
    was_frugal = saved["--frugal"].strip() == "true" if "--frugal" in saved else None
    if trace is True or (trace and not evaluator.has_pool and not began_untraced):
        from ._tracing.function import Tracer
        from ._tracing.trace import Untraceable

        tracer = Tracer(evaluator.call, space, evaluator.vectorized, evaluator.batch_size)
        for _ in range(MOST_TRACES):
            try:
                function.traced = tracer.likelihood()
                return run(bool(was_frugal))
            except Untraceable as refusal:
                reason = str(refusal)
                break
            except _core.TraceFailure as failure:
                reason = str(failure).partition(". ")[0].replace("the log-likelihood", "its graph")
                # All that the folder holds is of this failed attempt.
                options |= {"overwrite": True, "resume": False} if "out" in options else {}
                was_frugal = None
                if tracer.lessons is None:
                    break
        if trace is True:
            raise InputError(f"the function cannot be traced: {reason}.")
        function.traced = None
        function.note = f"The function was not traced, because {reason}."
    return run(not evaluator.vectorized if was_frugal is None else was_frugal)


def sample(
    model: "Function | str | os.PathLike[str] | ImportedModel",
    priors: Priors | Transform | None = None,
    *,
    data: Any = None,
    vectorized: bool = False,
    gradient: Function | bool = False,
    prior_transform: Transform | None = None,
    start: Any = None,
    names: Sequence[str] | None = None,
    ndim: int | None = None,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    derived: Mapping[str, Function] | None = None,
    blobs: Sequence[str | None] | None = None,
    pointwise: Function | bool = False,
    simulate: Simulate | None = None,
    observed: Any = None,
    labels: Mapping[str, str] | None = None,
    pool: Pool | None = None,
    batch_size: int = 1024,
    trace: bool | Literal["auto"] = "auto",
    progress: bool | None = None,
    **options: Any,
) -> Result:
    """Draws from a posterior until the sample is large enough, and judges whether it is sound.

    A function needs exactly one of `priors`, `prior_transform` and `start`. A built-in model or a
    header takes only `priors`, `data`, `labels`, `pointwise`, `progress` and the options.

    Args:
        model: A log-likelihood function; the name of a built-in model ("lcdm", "wcdm", "sinusoid"
            or "linear"); the path of a model's C++ header; or what `from_numpyro` or `from_pymc`
            returns. A function takes one point of shape (d,), and returns its log likelihood, or
            -inf if the point is impossible.
        priors: A dict from each parameter's name to its prior, in the order in which the function
            takes them. A prior is text such as "uniform(0,1)", a number that fixes the parameter,
            or a frozen scipy.stats distribution. A function may instead have a list of priors, or
            a prior transform. For other models, give only the priors that you want to change.
        data: The data of a built-in model or a header: a path, a data frame, a table, an array or
            a dict of arrays. To pass data to a function, use `args`.
        vectorized: Whether the function takes many points, of shape (n, d), and returns n values.
        gradient: A function that takes the same points and returns the gradient in their shape,
            or True if `model` returns (value, gradient). A traced function needs none. Without
            one, the gradient samplers take finite differences.
        prior_transform: A function that maps the unit cube to the parameters, as in dynesty. It
            needs `names` or `ndim`.
        start: Starting points, of shape (n, d) or (d,), as in emcee. `model` is then the whole log
            posterior, and there is no evidence, and modes are sought only near those points.
        names: The parameters' names, if there is no dict of priors. By default x0, x1 and so on.
        ndim: The number of parameters, for a prior transform without names.
        args: Further positional arguments for the function and its gradient.
        kwargs: Further keyword arguments for both.
        derived: Functions of one point, by name, each of which returns a number or an array. They
            are summarised and saved as the parameters are.
        blobs: A name for each value that the function returns after the log likelihood, or None
            for one to leave out. By default they are blob0, blob1 and so on, or the keys of a
            dict. An empty list keeps none.
        pointwise: For `loo`, a function that is called as `model` is, and returns the log
            likelihood of each observation. For other models, True saves those with the result.
        simulate: For a function, how to simulate its data, as in `Result.predict`. Given here, it
            also serves the figures and ArviZ.
        observed: The values to set beside those of `simulate`.
        labels: By name, what figures, tables and exports show in its place. LaTeX goes between
            dollar signs.
        pool: Anything with a `map` method, such as a multiprocessing.Pool, over which to spread
            the function's calls.
        batch_size: The most points in one vectorised call. Lower it if memory runs out.
        trace: Whether to compile the function, by tracing it into a graph. "auto" tries that unless
            there is a pool, and otherwise runs it as it is, with a note on why. True raises
            InputError if it cannot be traced.
        progress: Whether to show a line of progress. By default it shows in a terminal or a
            notebook.
        **options: Any option of `tercet run` for one data set, with `_` in place of `-`. The usual
            ones are `seed=1`; `ess=2000`, the effective sample size to reach; `sampler="nuts"`, to
            override the automatic choice; and `out="fit"`, to save the run and its checkpoints.

    Returns:
        The draws, their summary, the evidence if the sampler gives one, and the verdict.

    Raises:
        InputError: The data, priors or options are at fault.

    Warns:
        UnreliableWarning: The run failed a check. Its result is still returned.
    """
    require_keywords(name for name, value in options.items() if value is not None)
    if labels is not None:
        if not isinstance(labels, Mapping) or not all(isinstance(x, str) for x in labels.values()):
            raise InputError("give the labels as a dict of texts, by the parameters' names.")
        options["label"] = [f"{name}={label}" for name, label in labels.items()]
    if pointwise:
        options["pointwise"] = callable(pointwise) or pointwise
    path = data if isinstance(data, str | os.PathLike) else None
    own = _texts([model, path, priors, names, *options.values()])
    given = {name: value for name, value in options.items() if value is not None}
    runner = _Runner(is_watched() if progress is None else progress)
    kept: CoreCall | Simulator
    earlier = _resumed_quantities(given)
    with errors_with_keywords(own):
        if trace not in ("auto", True, False):
            raise InputError(f'trace is {trace!r}. Give "auto", True or False.')
        if callable(model):
            if data is not None:
                raise InputError(
                    "data= is for a built-in model or a header. Give a function args=."
                )
            if not isinstance(batch_size, int) or batch_size < 1:
                raise InputError(f"batch_size is {batch_size!r}. Give a whole number from 1.")
            space = _space(priors, prior_transform, start, names, ndim)
            call = Call(model, gradient, tuple(args), kwargs or {}, space.names)
            evaluator = Evaluator(call, vectorized, batch_size, pool)
            wanted = Wanted(derived or {}, blobs, pointwise if callable(pointwise) else None)
            sampling = _sample_function(evaluator, space, wanted, trace, given, runner)
            kept = FunctionSimulator(space, simulate, observed)
        else:
            if simulate is not None or observed is not None:
                raise InputError(
                    f"{model} simulates its own data. Leave out simulate= and observed=."
                )
            if derived or blobs or callable(pointwise):
                raise InputError(
                    f"derived=, blobs= and a function for pointwise= do not apply to {model}. "
                    "Define such quantities in the model, or compute them from the draws."
                )
            unused = (prior_transform, start, names, ndim, kwargs, pool)
            if vectorized or gradient or args or any(each is not None for each in unused):
                raise InputError(f"{model} takes only priors, data= and the options of tercet run.")
            if isinstance(model, str | os.PathLike):
                kept = _core_call(os.fspath(model), priors, data, options)
                sampling = _core.Sampling(kept.options, kept.data, None)
            elif priors is not None or data is not None:
                raise InputError(f"{model} has its own priors and data. Leave them out.")
            else:
                sampling = _core.Sampling(_options(model.language, given), None, None, model.core())
                kept = model.simulator
            runner.run(
                sampling, _run_in_thread if isinstance(model, str | os.PathLike) else _run_here
            )
    result = Result(sampling.summary(), sampling, kept)
    for notice in sampling.notices:
        warnings.warn(with_keywords(notice, own), stacklevel=2)
    # A folder cannot hold the functions that made them.
    if lost := [name for name in earlier if name not in result.summary["parameters"]]:
        warnings.warn(
            f"The saved run also had {', '.join(lost[:5])}. To have those back, resume it with the "
            "same derived= and blobs=, which needs no new draws.",
            stacklevel=2,
        )
    if result.verdict != "ok":
        reasons = " ".join(result.summary["reasons"] + result.summary["advice"])
        warnings.warn(f"The run is unreliable. {reasons}", UnreliableWarning, stacklevel=2)
    return result
