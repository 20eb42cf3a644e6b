"""Runs the real program: $TERCET_PROGRAM, or else the one on the PATH."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def run_program(*words: object, status: int = 0, python: object = sys.executable) -> str:
    program = os.environ.get("TERCET_PROGRAM", "tercet")
    done = subprocess.run(
        [program, *map(str, words)],
        env={**os.environ, "TERCET_PYTHON": str(python)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


@pytest.fixture(scope="session")
def program() -> Callable[..., str]:
    return run_program


@pytest.fixture(scope="session")
def saved(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """The folder of `tercet run WORDS`."""

    def run(*words: object, status: int = 0) -> Path:
        folder = tmp_path_factory.mktemp("run")
        run_program("run", *words, "--seed", 1, "--out", folder, status=status)
        return folder

    return run


@pytest.fixture(scope="session")
def sites(saved: Callable[..., Path]) -> Path:
    data = HERE / "sites.csv"
    return saved(HERE / "sites.hpp", "--data", data, "--chains", 4, "--ess", 2000, "--pointwise")


@pytest.fixture(scope="session")
def bundle_of(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Path]:
    """What `tercet plot` hands to Python, caught by a stand-in for Python."""

    def gather(folder: Path, *parameters: str) -> Path:
        work = tmp_path_factory.mktemp("plot")
        catcher = work / "python"
        copy = f'cp -r "$3" {shlex.quote(str(work / "bundle"))}'
        catcher.write_text(f'#!/bin/sh\n[ -z "$3" ] || {copy}\n')
        catcher.chmod(0o755)
        run_program("plot", folder, *parameters, "--out", work / "out", python=catcher)
        return work / "bundle"

    return gather
