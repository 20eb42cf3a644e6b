"""Several runs from Python: merged, on many data sets, and on MPI ranks."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from known import BOX, ROOT, assert_matches, assert_same_draws, one_point

import tercet

DATA_SETS = {
    "a/b": (np.array([1.0, 2.0]),),
    "..": (np.array([-3.0, 0.0, 1.0]),),
    "c": (np.zeros(5),),
}
PRIORS = {"mu": "uniform(-20,20)"}


def log_likelihood(point, y):
    return -0.5 * np.sum((y - point[0]) ** 2)


def test_traced_runs_merge_with_each_other_and_with_untraced_ones():
    runs = [tercet.sample(one_point, BOX, seed=seed, trace=seed < 3) for seed in (1, 2, 3)]
    merged = tercet.merge(*runs)
    assert_matches(merged)
    assert merged.log_z_err < min(run.log_z_err for run in runs)
    other = tercet.sample(lambda x: 2 * one_point(x), BOX, seed=4)
    assert tercet.merge(runs[0], other).verdict == "unreliable"


def test_many_data_sets(tmp_path):
    faulty = {"empty": (np.array([np.inf]),)}
    options = dict(data_sets=DATA_SETS | faulty, seed=5, out=tmp_path / "fits", resume=True)
    results = tercet.sample_many(log_likelihood, PRIORS, **options)
    assert isinstance(results.pop("empty"), tercet.InputError)
    again = tercet.sample_many(log_likelihood, PRIORS, **options, threads=1)
    for name, (y,) in DATA_SETS.items():
        assert results[name].summary["engine"] == "traced"
        assert_matches(results[name], {"mu": (y.mean(), len(y) ** -0.5)}, None)
        assert_same_draws(again[name], results[name])
    assert [path.name for path in tmp_path.iterdir()] == ["fits"]


ON_RANKS = """
from mpi4py import MPI
from test_many import *

assert_matches(tercet.sample_on_ranks(one_point, BOX, comm=MPI.COMM_WORLD, ess=8000, seed=6))
options = dict(data_sets=DATA_SETS, seed=7)
shared = tercet.sample_many(log_likelihood, PRIORS, comm=MPI.COMM_WORLD, **options)
for name, alone in tercet.sample_many(log_likelihood, PRIORS, **options).items():
    assert_same_draws(shared[name], alone)
"""


@pytest.mark.skipif(shutil.which("mpirun") is None, reason="there is no mpirun")
def test_on_two_ranks():
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    command = [*launcher, sys.executable, "-c", ON_RANKS]
    subprocess.run(command, cwd=ROOT / "tests/python", check=True, timeout=100)
