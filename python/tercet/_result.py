"""A finished run, in memory or in a folder."""

import csv
import json
import os
import shutil
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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

if TYPE_CHECKING:
    from .figures import Report

# The names of its columns, and its values as [chain, draw, column].
Table = tuple[list[str], Array]

MOST_POINTWISE_VALUES = 1 << 28


class UnreliableWarning(UserWarning):
    """A run ended with the verdict `unreliable`."""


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
    """What `sample` and `load` return. It pickles, as the files of its run.

    `summary` is the dict of summary.json, with keywords where its sentences name options.
    """

    def __init__(self, summary: str, source: _core.Sampling | Path) -> None:
        self.summary: dict[str, Any] = reworded(json.loads(summary))
        self._source = source

    @property
    def verdict(self) -> str:
        """'ok' or 'unreliable'. The summary has the reasons."""
        return str(self.summary["verdict"])

    @property
    def log_z(self) -> float | None:
        """The log of the evidence, if the sampler gives one."""
        log_z: float | None = self.summary["log_z"]
        return log_z

    @property
    def log_z_err(self) -> float | None:
        error: float | None = self.summary["log_z_err"]
        return error

    @cached_property
    def draws(self) -> dict[str, Array]:
        """Equal-weight draws of each parameter, of the shape (chain, draw)."""
        columns = self._columns("draws.csv")
        if set(columns) != set(self.summary["parameters"]):
            raise InputError(f"draws.csv in {self._source} is missing, or is of another run.")
        return columns

    @property
    def samples(self) -> Array:
        """The same as one array, with a row for each draw and a column for each parameter."""
        return np.column_stack([values.ravel() for values in self.draws.values()])

    @cached_property
    def sample_stats(self) -> dict[str, Array]:
        """For each draw `lp` and `log_like` and, from NUTS, ArviZ's usual statistics."""
        return self._columns("sample_stats.csv")

    @cached_property
    def dead_points(self) -> dict[str, Array]:
        """Of a nested run, in order of death. Empty for other runs."""
        return {name: values[0] for name, values in self._columns("dead_points.csv").items()}

    def to_arviz(self, log_likelihood: bool = True) -> Any:
        """With each observation's log likelihood, if that is wanted and the model has one."""
        pointwise = self._pointwise() if log_likelihood else None
        return to_arviz(self.summary, self.draws, self.sample_stats, pointwise)

    def plot(self, parameters: Sequence[str] | None = None) -> "Report":
        """The run's figures, as a mapping of names to matplotlib figures."""
        from .figures import draw

        names = [parameters] if isinstance(parameters, str) else list(parameters or [])
        with self._folder() as folder, TemporaryDirectory() as bundle:
            with errors_with_keywords([str(folder), *names]):
                _core.gather_figures(folder, Path(bundle), names)
            Path(bundle, "summary.json").write_text(json.dumps(self.summary))
            return draw(bundle)

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes the files that `out=` would, but no checkpoint."""
        path = Path(folder)
        if isinstance(self._source, _core.Sampling):
            with errors_with_keywords([str(path)]):
                self._source.save(path, overwrite)
        elif path.exists() and any(path.iterdir()):
            raise InputError(f"{path} is not empty. Save a loaded result in a new folder.")
        else:
            _write_files(path, self._files())

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        if isinstance(self._source, Path):
            yield self._source
        else:
            with TemporaryDirectory() as saved:
                self._source.save(Path(saved), False)
                yield Path(saved)

    def _files(self) -> dict[str, bytes]:
        with self._folder() as folder:
            paths = [*folder.glob("*.csv"), *folder.glob("fitted_*.bin"), folder / "summary.json"]
            return {path.name: path.read_bytes() for path in paths}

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
    """The run that `out=`, `Result.save` or `tercet run --out` saved in this folder."""
    with errors_with_keywords([str(Path(folder))]):
        result = Result(_core.load_summary(Path(folder)), Path(folder).absolute())
    # Read now, since another run may take the folder.
    if len({values.shape for values in (result.draws | result.sample_stats).values()}) > 1:
        raise InputError(f"draws.csv and sample_stats.csv in {folder} differ in length.")
    return result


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
