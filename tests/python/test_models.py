"""Built-in models and headers, on data in memory."""

import json
import os
import subprocess
import sys
import threading

import numpy as np
import pandas
import pytest
from known import EXACT, ROOT, assert_matches, assert_same_draws
from scipy import stats

import tercet

SUPERNOVAE = ROOT / "problems/supernovae/reference.csv"


def read(path):
    return pandas.read_csv(path, float_precision="round_trip")


def test_a_built_in_model_gives_the_exact_answer_as_the_command_does():
    result = tercet.sample("lcdm", sampler="nested", seed=1)
    exact = EXACT["lcdm"]
    moments = {name: (each["mean"], each["sd"]) for name, each in exact["parameters"].items()}
    assert_matches(result, moments, exact["log_z"])
    command = [
        sys.executable,
        "-m",
        "tercet",
        "run",
        "lcdm",
        "--sampler=nested",
        "--seed=1",
        "--json",
    ]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert printed["parameters"] == result.summary["parameters"]


def test_the_command_keeps_its_exit_status():
    ended = subprocess.run([sys.executable, "-m", "tercet", "run", "lcmd"], capture_output=True)
    assert ended.returncode == 2 and b"no model" in ended.stderr


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame,
        lambda frame: frame.assign(name='SN, "1a"')[["name", "mu_err", "mu", "z"]],
        lambda frame: {name: list(frame[name]) for name in frame},
        lambda frame: frame.to_records(index=False),
        lambda frame: frame.to_numpy(),
        lambda frame: pandas.DataFrame(frame.to_numpy()),
    ],
)
def test_data_in_memory_give_the_draws_that_their_file_does(form):
    assert_same_draws(
        tercet.sample("lcdm", data=form(read(SUPERNOVAE)), seed=2),
        tercet.sample("lcdm", data=SUPERNOVAE, seed=2),
    )


def test_priors_columns_and_rows_are_chosen_by_keyword():
    frame = read(SUPERNOVAE).rename(columns={"mu": "m b"})
    result = tercet.sample(
        "lcdm",
        {"H0": 70, "Om": stats.uniform(0.1, 0.4)},
        data=frame,
        columns={"mu": "m b"},
        where=["z>0.1", "z<1"],
        seed=3,
    )
    assert list(result.draws) == ["Om"]
    assert result.summary["priors"]["Om"] == "uniform(0.1, 0.5)"
    assert result.summary["data"]["rows"] == len(frame.query("0.1 < z < 1"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"z": [0.1, 0.2], "mu": [38], "mu_err": [0.1, 0.1]}, "one length"),
        ({"z": [0.1, 0.2], "mu": [38, np.nan], "mu_err": [0.1, 0.1]}, "mu"),
        ({"z": [0.1, 0.2], "mu": np.ma.array([38, 39], mask=[0, 1]), "mu_err": [1, 1]}, "mu"),
        (np.zeros(3), "2-d array"),
        ({}, "one length"),
    ],
)
def test_bad_data_are_named(data, message):
    with pytest.raises(tercet.InputError, match=message):
        tercet.sample("lcdm", data=data)


def test_a_header_takes_a_frame_or_arrays():
    header, file = ROOT / "examples/line.hpp", ROOT / "examples/line.csv"
    from_file = tercet.sample(header, data=file, seed=4)
    frame = read(file)
    for data in (frame, {name: frame[name].to_numpy() for name in frame}):
        assert_same_draws(tercet.sample(header, data=data, seed=4), from_file)


def test_other_threads_run_meanwhile(tmp_path):
    """The run reads a pipe that only another Python thread can fill, and so must free the GIL."""
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Timer(0.2, pipe.write_bytes, [SUPERNOVAE.read_bytes()])
    writer.start()
    assert tercet.sample("lcdm", data=pipe, seed=5).summary["data"]["rows"] == 40
    writer.join()
