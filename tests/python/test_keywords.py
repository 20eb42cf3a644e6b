"""Messages name options as keywords in Python, and as flags in saved summaries."""

import json
import re

import pytest
from known import BOX, ROOT, one_point
from tercet._keywords import TYPES, with_keywords

import tercet


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("Use --sampler nested.", 'Use sampler="nested".'),
        ("and --sampler auto or nested.", 'and sampler="auto" or "nested".'),
        ("Use --tempering on without --classic, or", "Use tempering=True without classic=True, or"),
        ("Use --metric low-rank.", 'Use metric="low-rank".'),
        ("those rows with --drop-missing.", "those rows with drop_missing=True."),
        ("with --prior 'f=...'.", 'with priors={"f": ...}.'),
        ("with --prior beta=..., or", 'with priors={"beta": ...}, or'),
        ("with --prior sigma=1.", 'with priors={"sigma": 1}.'),
        ("--prior 'a=uniform(1,0)': bad", 'priors={"a": "uniform(1,0)"}: bad'),
        ("as in --columns z=2,mu=mb.", 'as in columns={"z": 2, "mu": "mb"}.'),
        ("at --max-depth 10, which", "at max_depth=10, which"),
        ("Raise --target-accept towards 0.99", "Raise target_accept= towards 0.99"),
        ("Give --response y.npy, or", 'Give response="y.npy", or'),
        ("Give --out DIR, and no --overwrite.", "Give out=, and no overwrite=True."),
        ("--where: cannot read 'a --seed 1'.", "where: cannot read 'a --seed 1'."),
        ("the model's --data, the user's --seed", "the model's data=, the user's seed="),
        ("beta[a --seed] in a/--seed and --other", "beta[a --seed] in a/--seed and --other"),
        ("Continue that with tercet resume a b, choose", "Continue that with resume=True, choose"),
    ],
)
def test_wording(flags, keywords):
    assert with_keywords(flags) == keywords


def test_every_option_of_the_table_is_reworded():
    assert {"sampler", "drop-missing", "live-points"} < set(TYPES)
    for option in TYPES:
        assert re.fullmatch(r"Try \w+=(True)?\.", with_keywords(f"Try --{option}."))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("lcdm", {"sampler": "slice"}, 'sampler="slice": choose one of'),
        ("lcdm", {"ess": -1}, "ess=-1: give a number"),
        ("lcdm", {"live_point": 500}, "no keyword live_point=. Did you mean live_points=?"),
        ("lcdm", {"sampler": "nuts", "walkers": 32}, 'or use sampler="ensemble".'),
        ("lcdm", {"priors": {"Om": "uniform(1,0)"}}, 'priors={"Om": "uniform(1,0)"}'),
        ("lcdm", {"data": {"a": [1, 2], "b": [3, 4]}}, 'columns={"z": '),
        ("linear", {"data": {"x": [1, None, 3], "y": [1, 2, 4]}}, "drop_missing=True"),
    ],
)
def test_errors(model, options, message):
    with pytest.raises(tercet.InputError) as caught:
        tercet.sample(model, **options)
    assert message in str(caught.value) and "--" not in str(caught.value)


def test_a_saved_summary_keeps_its_flags_and_a_path_its_name(tmp_path):
    folder = tmp_path / "fit --seed 1"
    with pytest.warns(tercet.UnreliableWarning, match="Raise max_calls="):
        result = tercet.sample(one_point, BOX, max_calls=500, out=folder, seed=1)
    for each in (result, tercet.load(folder)):
        assert "--" not in repr(each) + each._repr_html_()
    assert "--max-calls" in json.loads((folder / "summary.json").read_text())["advice"][0]
    for again in (lambda: tercet.sample("lcdm", out=folder), lambda: result.save(folder)):
        with pytest.raises(tercet.InputError, match=f'out="{folder}": .*overwrite=True'):
            again()
    with pytest.raises(tercet.InputError, match="a --ess 2.csv"):
        tercet.sample(ROOT / "examples/a --ess 2.csv")


def test_an_error_of_the_function_stays_as_it_is():
    def function(point):
        raise RuntimeError("solver --seed 1 failed")

    with pytest.raises(RuntimeError, match="solver --seed 1 failed"):
        tercet.sample(function, BOX)
