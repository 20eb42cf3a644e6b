"""A finished run, in memory or in a folder."""

import csv
import json
import os
import shutil
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _display
from ._arrays import Array
from ._arviz import to_arviz
from ._core import InputError
from ._keywords import errors_with_keywords, reworded
from ._predict import CoreCall, Wish, predict, predicts_unasked
from ._prediction import Prediction
from ._progress import hears_ctrl_c
from ._simulators import Simulate, Simulator

if TYPE_CHECKING:
    from .figures import Report

# The names of its columns, and its values as [chain, draw, column].
Table = tuple[list[str], Array]

MOST_POINTWISE_VALUES = 1 << 28


class UnreliableWarning(UserWarning):
    """A run ended with the verdict `unreliable`. The message gives the reasons and some advice.

    `sample` still returns the result. To get an exception instead, call
    `warnings.simplefilter("error", tercet.UnreliableWarning)`.
    """


def _read_table(path: Path) -> Table:
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            names = next(csv.reader(file), [])
            rows = file.readlines()
        if not rows or not rows[-1].endswith("\n"):
            raise ValueError("it was cut short")
        values = np.loadtxt(rows, delimiter=",", ndmin=2)
        if values.shape[1] != len(names):
            raise ValueError("its header does not fit its rows")
        if names[:2] != ["chain", "draw"]:
            return names, values[np.newaxis]
        values = values.reshape(len(np.unique(values[:, 0])), -1, len(names))
        if (values[:, :, 0] != values[:, :1, 0]).any():
            raise ValueError("its chains are of unequal lengths, or out of order")
        return names[2:], values[:, :, 2:]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}. Restore it, or run again.") from None


class Result:
    """A finished run. Get one from `sample` or `load`, rather than constructing it.

    Print it, or show it in a notebook, for a table of the parameters and the verdict. It can be
    pickled, and the pickle holds all the files of the run but its checkpoints.

    Attributes:
        summary: All the figures of the run, with the keys of summary.json. For example,
            `summary["parameters"]["x"]["mean"]` is the posterior mean of x. Its messages name
            options as Python keywords, where the saved file has the command's flags.
    """

    def __init__(
        self, summary: str, source: _core.Sampling | Path, model: CoreCall | Simulator | None = None
    ) -> None:
        self.summary: dict[str, Any] = reworded(json.loads(summary))
        self._saved_summary = summary
        self._source = source
        self._model = model

    @property
    def verdict(self) -> str:
        """Either "ok" or "unreliable". `summary["reasons"]` lists the checks that failed."""
        return str(self.summary["verdict"])

    @property
    def log_z(self) -> float | None:
        """The natural log of the evidence, or None if the sampler gives none, as chains do not."""
        log_z: float | None = self.summary["log_z"]
        return log_z

    @property
    def log_z_err(self) -> float | None:
        """The standard error of `log_z`, or None if there is no evidence."""
        error: float | None = self.summary["log_z_err"]
        return error

    @cached_property
    def draws(self) -> dict[str, Array]:
        """The draws of each free parameter and derived quantity, by name.

        Each array has the shape (chain, draw). All draws have the same weight, and warm-up is
        already dropped. Each walker of an ensemble is a chain, and independent draws form one.
        """
        columns = self._columns("draws.csv")
        if set(columns) != set(self.summary["parameters"]):
            raise InputError(f"draws.csv in {self._source} is missing, or is of another run.")
        return columns

    @property
    def samples(self) -> Array:
        """All draws in one array, with a row for each, and columns in the order of `draws`.

        A function's derived quantities and blobs are left out, so that a row has only parameters.
        """
        others = set(self.summary.get("derived", []) if self.summary["model"] == "function" else [])
        return np.column_stack([x.ravel() for name, x in self.draws.items() if name not in others])

    @cached_property
    def sample_stats(self) -> dict[str, Array]:
        """What the sampler recorded at each draw, by name, in the shape (chain, draw).

        `lp` is the log posterior density, and `log_like` the log likelihood. NUTS and HMC add
        statistics under ArviZ's names, such as `diverging`, `step_size` and `n_steps`.
        """
        return self._columns("sample_stats.csv")

    @cached_property
    def dead_points(self) -> dict[str, Array]:
        """The points that nested sampling discarded, in that order, as columns by name.

        Besides the parameters there are `log_like`, `log_like_birth`, `log_weight`, `log_volume`
        and `live_points`. The dict is empty for other samplers, and with `frugal=True`.
        """
        return {name: values[0] for name, values in self._columns("dead_points.csv").items()}

    def predict(
        self,
        data: Any = None,
        *,
        prior: bool = False,
        draws: int | None = None,
        seed: int | None = None,
        simulate: Simulate | None = None,
        observed: Any = None,
        model: Any = None,
        fitted: Any = None,
        **options: Any,
    ) -> Prediction:
        """Simulates data from the model, to check its fit or to predict new rows.

        Args:
            data: New data, in any form that `sample` takes. They may lack the response. For an
                imported model, a dict that replaces arguments of NumPyro's function or PyMC's
                `Data`. By default, the fitted data.
            prior: Whether to draw the parameters from their prior, and not from the posterior.
            draws: How many data sets to simulate. By default one for each draw of the posterior, or
                1000 for the prior; but fewer if they would pass 256 MiB.
            seed: By default, that of the run.
            simulate: For a likelihood function: `simulate(point, rng)` returns an array, or a dict
                of arrays, that it draws with the NumPy generator `rng`. It takes one point, as the
                likelihood does. With new data it is called as `simulate(point, rng, data)`.
            observed: The values to set beside those of `simulate`, in the same form.
            model: For a loaded run: the imported model, or the path of a header that has moved.
            fitted: For a loaded run of a header or `linear`: the data that it fitted, if they were
                in memory or have moved.
            **options: `threads`, and the options of `tercet predict` for new data, such as
                `columns` and `covariance`.

        Raises:
            InputError: The model cannot simulate, the new data do not suit it, or `prior` is asked
                of an improper one.
        """
        options |= {"draws": draws, "seed": seed}
        return predict(self, Wish(data, prior, simulate, observed, model, fitted, options))

    def to_arviz(
        self,
        log_likelihood: bool = True,
        predictive: bool | None = None,
        predictions: Prediction | Sequence[Prediction] = (),
    ) -> Any:
        """Converts the draws, `sample_stats` and predictions to ArviZ's data. It needs `arviz`.

        Args:
            log_likelihood: Whether to include each observation's log likelihood, which
                `arviz.loo` needs. The model must have separate observations, and a loaded run
                must have been made with `pointwise=`. A fresh result leaves it out, with a
                warning, if it has over 2^28 values.
            predictive: Whether to simulate the groups `posterior_predictive`, `prior` and
                `prior_predictive`, and add `observed_data`. By default those are added that can be
                had, but a loaded run's header is not run. True raises InputError if the posterior's
                cannot be. A prior that cannot be drawn from is left out in either case.
            predictions: What `predict` returned, to take its group's place. Draws from the
                posterior for new data become the group `predictions`.
        """
        given = [predictions] if isinstance(predictions, Prediction) else list(predictions)
        if predictive or (predictive is None and predicts_unasked(self)):
            for is_prior in {False, True} - {each.is_prior for each in given if not each.is_new}:
                with nullcontext() if predictive and not is_prior else suppress(InputError):
                    given.append(self.predict(prior=is_prior))
        pointwise = self._pointwise() if log_likelihood else None
        return to_arviz(self.summary, self.draws, self.sample_stats, pointwise, given)

    def plot(
        self, parameters: Sequence[str] | None = None, prediction: Prediction | None = None
    ) -> "Report":
        """Draws the same figures as `tercet plot`. For a paper's corner plot, see `corner`.

        Args:
            parameters: Up to 16 parameters, or a vector, to show in the corner plot and the
                traces. By default they show all of up to 10 parameters, and otherwise 6.
            prediction: What `predict` returned, for the figure "predictive". By default the
                posterior's is made, if it can be without running a loaded run's header.

        Returns:
            Matplotlib figures by name, such as "corner". A notebook shows them all, and their
                `save(folder)` writes them as PNG files and one HTML page.
        """
        from .figures import draw

        names = [parameters] if isinstance(parameters, str) else list(parameters or [])
        remarks = []
        if prediction is None and predicts_unasked(self):
            try:
                prediction = predict(self, Wish(most_values=_core.MOST_PLOTTED_VALUES))
            except InputError as refusal:
                remarks.append(f"There is no predictive check: {refusal}")
        with self._folder() as folder, TemporaryDirectory() as bundle:
            with errors_with_keywords([str(folder), *names]):
                _core.gather_figures(folder, Path(bundle), names)
            Path(bundle, "summary.json").write_text(json.dumps(self.summary))
            return draw(
                bundle, prediction=prediction._for_figure() if prediction else None, remarks=remarks
            )

    def table(self, format: str = "latex", parameters: Sequence[str] | None = None) -> str:
        """A table for a paper, of each median and the distances to its 16 and 84% points.

        The smaller distance is rounded to two digits, and the other figures end where it does.
        `tercet.table` sets several results side by side.

        Args:
            format: "latex" or "markdown".
            parameters: The parameters or vectors to show, in order. By default, all.
        """
        from ._comparison import table

        return table(self, format=format, parameters=parameters)

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes the run's files, as `out=` would, for `load` or the tercet command to open.

        It writes no checkpoint, so the saved run cannot be extended.

        Args:
            folder: Where to write them. It is created if need be.
            overwrite: Whether to replace a run that is there already. A result that came from
                `load` or a pickle always needs a new or empty folder.

        Raises:
            InputError: The folder is already in use.
        """
        path = Path(folder)
        if isinstance(self._source, _core.Sampling):
            with errors_with_keywords([str(path)]):
                self._source.save(path, overwrite)
        elif path.exists() and any(path.iterdir()):
            raise InputError(f"{path} is not empty. Save a loaded result in a new folder.")
        else:
            _write_files(path, self._files())

    @contextmanager
    def _folder(self, is_whole: bool = False) -> Iterator[Path]:
        """Only a whole one need have the pointwise log likelihood, which is large."""
        if isinstance(self._source, Path):
            yield self._source
        else:
            with TemporaryDirectory() as saved:
                self._source.save(Path(saved), False, is_whole)
                yield Path(saved)

    def _files(self) -> dict[str, bytes]:
        with self._folder(is_whole=True) as folder:
            paths = [*folder.glob("*.csv"), *folder.glob("fitted_*.bin"), folder / "summary.json"]
            return {path.name: path.read_bytes() for path in paths}

    def _record(self, name: str, with_draws: bool = False) -> _core.Record:
        draws = [self.draws[each] for each in self.summary["parameters"]] if with_draws else []
        return _core.Record(self._saved_summary, name, draws)

    def _loo(self, name: str) -> _core.Loo:
        if isinstance(self._source, _core.Sampling):
            return self._source.loo(name, hears_ctrl_c())
        return _core.saved_loo(self._record(name), self._source, hears_ctrl_c())

    def _table(self, file_name: str) -> Table | None:
        if isinstance(self._source, _core.Sampling):
            return self._source.table(file_name)
        if not (self._source / file_name).exists():
            return None
        return _read_table(self._source / file_name)

    def _columns(self, file_name: str) -> dict[str, Array]:
        if (table := self._table(file_name)) is None:
            return {}
        return dict(zip(table[0], np.moveaxis(table[1], -1, 0).copy(), strict=True))

    def _pointwise(self) -> Array | None:
        if isinstance(self._source, _core.Sampling):
            count = self._source.observations() * next(iter(self.draws.values())).size
            if count > MOST_POINTWISE_VALUES:
                warnings.warn(
                    f"Left out the pointwise log likelihood, which has {count:,} values. Lower "
                    "ess= to have it.",
                    stacklevel=3,
                )
            if not 0 < count <= MOST_POINTWISE_VALUES:
                return None
        table = self._table("log_likelihood.csv")
        return None if table is None else table[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_files, (self._files(),)

    def __repr__(self) -> str:
        return _display.as_text(self.summary)

    def _repr_html_(self) -> str:
        return _display.as_html(self.summary)


def load(folder: str | os.PathLike[str]) -> Result:
    """Opens a saved run. It needs neither the model nor the data.

    Args:
        folder: One that was written by `out=`, `Result.save` or `tercet run --out`.

    Raises:
        InputError: The folder holds no run, or its files are damaged.
    """
    with errors_with_keywords([str(Path(folder))]):
        result = Result(_core.load_summary(Path(folder)), Path(folder).absolute())
    # Read now, since another run may take the folder.
    if len({values.shape for values in (result.draws | result.sample_stats).values()}) > 1:
        raise InputError(f"draws.csv and sample_stats.csv in {folder} differ in length.")
    return result


def merge(*results: Result) -> Result:
    """Combines independent runs on one posterior, and checks that they agree.

    Args:
        *results: Two or more, with different seeds.

    Raises:
        InputError: They share a seed, or differ in their model, data or priors. Functions are told
            apart only if both runs had `out=`. Otherwise their disagreement shows in the verdict.
    """
    if len(results) < 2:
        raise InputError("give two or more results to merge.")
    with ExitStack() as stack:
        folders = [stack.enter_context(each._folder(is_whole=True)) for each in results]
        merged = Path(stack.enter_context(TemporaryDirectory()))
        with errors_with_keywords([]):
            _core.merge(folders, merged)
        return _from_files(load(merged)._files())


def _write_files(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _from_files(files: dict[str, bytes]) -> Result:
    folder = Path(mkdtemp(prefix="tercet-"))
    _write_files(folder, files)
    result = load(folder)
    owner = os.getpid()  # A forked worker must leave the folder to its parent.
    weakref.finalize(result, lambda: shutil.rmtree(folder, True) if os.getpid() == owner else None)
    return result
