"""Runs the Python in each page of the manual, top to bottom, as a reader would."""

import re
import shutil
import warnings

import pytest
from known import ALLOWED_ERRORS, ROOT

import tercet

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if any("import tercet" in block for block in BLOCK.findall(page.read_text()))
]


def check_coming_from(names):
    """Tercet's means are those of the sampler that it replaces, whose ESS is a few hundred."""
    for peer in ("emcee", "dynesty", "numpyro"):
        theirs, ours = names[f"{peer}_samples"], names[f"from_{peer}"].samples
        assert (abs(theirs.mean(0) - ours.mean(0)) < ALLOWED_ERRORS * ours.std(0) / 200**0.5).all()


def check_choosing(names):
    bent, straight = names["bent"], names["straight"]
    error = (bent.log_z_err**2 + names["evidence"].log_z_err ** 2) ** 0.5
    assert abs(bent.log_z - names["evidence"].log_z) < ALLOWED_ERRORS * error
    assert 5 * straight.summary["gradient_calls"] < names["plain"].summary["gradient_calls"]


CHECKS = {"coming-from": check_coming_from, "choosing-a-sampler": check_choosing}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "page"}
    with warnings.catch_warnings():
        warnings.simplefilter("error", tercet.UnreliableWarning)
        for block in BLOCK.findall(page.read_text()):
            exec(compile(block, page.name, "exec"), names)
    results = [value for value in names.values() if isinstance(value, tercet.Result)]
    assert results and all(result.verdict == "ok" for result in results)
    CHECKS.get(page.stem, lambda names: None)(names)
