"""Times linear models of 1,000 rows, with 20 coefficients that are not zero. It needs GNU time."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROWS = 1000
CASES = {"weak": [100_000], "lasso": [10_000, 100_000]}


def measure(program: Path, family: str, size: int, folder: Path) -> None:
    random = np.random.default_rng(size)
    x = random.normal(size=(ROWS, size))
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", random.normal(x[:, :20] @ random.uniform(-7, 7, 20), 5**0.5))
    command = [
        *("time", "--format=%e %M", program, "run", "linear", "--family", family, "--json"),
        *("--data", folder / "x.npy", "--response", folder / "y.npy", "--seed", 1),
        *("--max-seconds", 900),
    ]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    seconds, kibibytes = map(float, done.stderr.split()[-2:])
    summary = json.loads(done.stdout)
    ess = min(each["ess_bulk"] for each in summary["parameters"].values())
    print(
        f"`{family}`, p = {size:,}: {seconds:.0f} s, least ESS {ess:.0f}, "
        f"{1024 * kibibytes / x.nbytes:.1f} times the matrix, {summary['verdict']}; "
        f"{summary['method']}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, nargs="?", default=Path("build/release/tercet"))
    parser.add_argument("--most", type=int, default=100_000, help="predictors")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for family, sizes in CASES.items():
            for size in sizes:
                if size <= options.most:
                    measure(options.program, family, size, Path(folder))


if __name__ == "__main__":
    main()
