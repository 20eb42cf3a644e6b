"""Tables in memory keep their types, masks and indexes."""

import datetime
import os
import subprocess
import sys

import astropy.units as u
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from astropy.table import MaskedColumn, QTable, Table
from astropy.time import Time
from astropy.utils.masked import Masked

import tercet

RNG = np.random.default_rng(1)
X = RNG.uniform(0, 10, 60)
GROUP = np.arange(60) % 3
Y = 1 + 2 * X + np.array([0, 5, -3])[GROUP] + RNG.normal(0, 0.5, 60)
FRAMES = [dict, pd.DataFrame, pl.DataFrame, pa.table, Table, QTable]


def fit(data, model="linear", **options):
    return tercet.sample(model, data=data, seed=1, **options).summary


def means(data, **options):
    return {name: each["mean"] for name, each in fit(data, **options)["parameters"].items()}


@pytest.mark.parametrize("frame", FRAMES)
def test_text_stays_labels(frame):
    labels = np.array(["10", "20", "30"])[GROUP].tolist()
    found = means(frame({"x": X, "site": labels, "y": Y}))
    assert found["beta[site=20]"] == pytest.approx(5, abs=0.7)
    assert found["beta[site=30]"] == pytest.approx(-3, abs=0.7)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("first", [np.int64(2003000000000000000), np.uint64(2**63 + 8)])
def test_long_identifiers_stay_apart(frame, first):
    data = frame({"x": X, "star": first + GROUP.astype(first.dtype), "y": Y})
    assert f"beta[star={int(first) + 2}]" in means(data, categorical="star")
    assert fit(data, where=f"star=={int(first) + 1}", exclude="star")["data"]["rows"] == 20


@pytest.mark.parametrize(
    "column", [list, lambda each: pd.array(each, dtype="Int64"), pl.Series, pa.array]
)
def test_long_identifiers_among_nulls(column):
    stars = column([None] + [2**60 + int(each) for each in GROUP[1:]])
    summary = fit({"x": X, "star": stars, "y": Y}, categorical="star", drop_missing=True)
    assert summary["data"]["rows"] == 59
    assert f"beta[star={2**60 + 1}]" in summary["parameters"]


MASK = np.arange(60) % 15 == 0
SPOILED = np.where(MASK, 1000, Y)
SITES = np.array(["a", "b", "c"])[GROUP]


@pytest.mark.parametrize(
    "data",
    [
        Table({"x": X, "site": SITES, "y": MaskedColumn(SPOILED, mask=MASK)}),
        QTable({"x": X * u.m, "site": SITES, "y": Masked(SPOILED * u.s, MASK)}),
        Table({"x": X, "site": MaskedColumn(SITES, mask=MASK), "y": SPOILED}),
        {"x": X, "site": np.ma.array(SITES.astype("S"), mask=MASK), "y": SPOILED},
        {"x": X, "site": Masked(SITES, MASK), "y": SPOILED},
        Table({"x": X, "site": SITES, "y": MaskedColumn(SPOILED, mask=MASK)}).as_array(),
        pl.DataFrame({"x": X, "site": np.where(MASK, None, SITES).tolist(), "y": SPOILED}),
    ],
)
def test_masks_are_missing_values(data):
    with pytest.raises(tercet.InputError, match="4 of 60 rows have a missing value"):
        fit(data)
    clean = {"x": X[~MASK], "site": SITES[~MASK], "y": Y[~MASK]}
    assert means(data, drop_missing=True) == means(clean)


def test_arrow_keeps_categories_and_drops_an_index():
    codes = pd.Categorical(np.where(MASK, None, np.array([10, 20, 30])[GROUP]))
    frame = pd.DataFrame({"x": X, "site": codes, "y": SPOILED}).sample(frac=1, random_state=1)
    found = means(pa.Table.from_pandas(frame), drop_missing=True)
    assert found == means(frame, drop_missing=True)
    assert found["beta[site=20]"] == pytest.approx(5, abs=0.7)


def test_where_meets_single_precision_truth_and_nan():
    data = {"k": np.float32([0.1, 0.2, 0.3])[GROUP], "on": GROUP == 0, "x": X, "y": Y}
    assert fit(data, where="k<=0.2", predictors="x")["data"]["rows"] == 40
    assert fit(data, where="on==True", predictors="x")["data"]["rows"] == 20
    texts = {"site": np.array(["a", "b", np.nan] * 20), "y": Y}
    assert fit(texts, drop_missing=True)["data"]["rows"] == 40


def test_a_masked_response_is_not_fitted():
    with pytest.raises(tercet.InputError, match="row 1 of the response"):
        fit(X[:, None], response=Masked(SPOILED * u.s, MASK))


def test_series_are_paired_by_index():
    frame = pd.DataFrame({"x": X, "y": Y})
    shuffled = frame.y.sample(frac=1, random_state=1)
    assert means({"x": frame.x, "y": shuffled}) == means(frame)
    assert means(frame[["x"]], response=shuffled) == means(frame)
    for data in ({"x": frame.x[1:], "y": frame.y[:-1]}, {"x": frame.x, "y": shuffled, "z": X**2}):
        with pytest.raises(tercet.InputError, match="different indexes"):
            fit(data)


def test_numbers_held_as_text_are_not_taken_for_labels():
    with pytest.raises(tercet.InputError, match="Convert the column"):
        fit({"x": [f"{each:.1f}" for each in X], "y": Y})


def test_placeholders_and_sums_are_refused():
    for data, options in (
        ({"x": np.where(MASK, -99.9, X).astype(np.float32), "y": Y}, {}),
        (np.where(MASK, -999, X)[:, None], {"response": Y}),
    ):
        with pytest.raises(tercet.InputError, match="rows 1, 16, 31 and 46"):
            fit(data, **options)
    data = {"x": np.where(MASK, -99.9, X).astype(np.float32), "y": Y}
    assert fit(data, missing=-99.9, drop_missing=True)["data"]["rows"] == 56
    frame = pd.DataFrame({"x": X, "y": Y})
    frame.loc["all"] = frame.sum()
    with pytest.raises(tercet.InputError, match="row 61 looks like a summary"):
        fit(frame)


def test_times_of_every_kind_are_days():
    minutes = np.sort(RNG.integers(0, 40 * 1440, 60))
    stamps = np.datetime64("2024-01-01T00:00") + minutes.astype("timedelta64[m]")
    flux = np.sin(2 * np.pi * minutes / 1440 / 2.3) + RNG.normal(0, 0.1, 60)
    zoned = pd.Series(stamps).dt.tz_localize("UTC").dt.tz_convert(datetime.timezone.max)
    for times in (stamps, stamps.tolist(), stamps.astype(str), zoned, Time(stamps.astype("M8[s]"))):
        summary = fit({"time": times, "flux": flux, "err": np.full(60, 0.1)}, "sinusoid")
        assert summary["period"] == pytest.approx(2.3, abs=0.01)
        assert summary["constants"]["t0"] == pytest.approx(60310 + minutes[[0, -1]].mean() / 1440)


def test_errors_in_another_unit_are_refused():
    with pytest.raises(tercet.InputError, match="mJy"):
        fit(QTable({"t": X, "y": Y * u.Jy, "y_err": np.full(60, 500) * u.mJy}), "sinusoid")


@pytest.mark.parametrize("name", ["it's.fits", "a.xlsx", "a.parquet"])
def test_the_line_in_a_refusal_fits_the_file(name, tmp_path):
    frame = pd.DataFrame({"x": X, "site": SITES, "flux": Y})
    writers = {"fits": Table.from_pandas(frame).write, "parquet": frame.to_parquet}
    writers["xlsx"] = lambda path: frame.to_excel(path, index=False)
    writers[name.split(".")[1]](tmp_path / name)
    command = [os.environ["TERCET_PROGRAM"], "run", "linear", "--data", name, "--response", "flux"]
    refusal = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert refusal.returncode == 2
    line = refusal.stderr.splitlines()[-1].strip()
    assert "beta[site=c]" in subprocess.check_output(
        [sys.executable, "-c", line], cwd=tmp_path, text=True
    )
