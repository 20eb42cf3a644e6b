#!/usr/bin/env python3
"""Measures kills and resumes, scaling and ranks, for docs/reference/performance.md.

Needs GNU time.
"""

import argparse
import hashlib
import json
import math
import random
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Nested sampling cannot reach so far into a prior's tail, so auto goes on to NUTS.
TENSION = """#include <tercet/model.hpp>
TERCET_MODEL(Tension, m) {
  Real x = m.parameter("x", Normal(0, 1));
  m.observe(9.0, Normal(x, 0.3));
}
"""

KILLED = [
    "wcdm --sampler nuts --ess 5000",
    "wcdm --classic --warmup 5000",
    "sinusoid --sampler ensemble --ess 5000",
    "wcdm --tempering on --ess 2000",
    "wcdm --sampler ensemble --classic --draws 3000",
    "sinusoid --sampler nested",
    "wcdm --sampler nested --classic --live-points 4000",
    "sinusoid",
    "wcdm --frugal on --ess 2000",
    "tension.hpp",
    "line.hpp --data line.csv --pointwise --ess 2000",
    "linear --data tall.csv --sampler direct",
    "linear --data tall.csv --sampler gibbs --family weak",
    "linear --data tall.csv --family horseshoe",
    "linear --data wide.csv --family lasso --ess 1000 --draw-memory 1",
    "linear --data tall.csv --group-by x1 --family lasso",
]

LINE = "line.hpp --columns x=z,y=mu,y_err=mu_err"

# With the smaller of two values of N.
SCALED = {
    "lcdm --sampler nuts --ess N": 200_000,
    "lcdm --sampler ensemble --ess N": 50_000,
    "wcdm --sampler nested --ess N": 200_000,
    "wcdm --sampler grid --ess N": 200_000,
    "linear --data 50000.csv --response mu --exclude mu_err --sampler gibbs --ess N": 200_000,
    "lcdm --data N.csv": 50_000,
    "linear --data N.csv --response mu --exclude mu_err": 50_000,
    f"{LINE} --data N.csv --sampler nuts --ess 2000": 1_000,
}

RANKED = [
    f"{LINE} --data data.csv --chains 32 --draws 25000",
    f"{LINE} --data data.csv --sampler nested --ess 2e6",
    "lcdm --chains 32 --draws 25000",
]


class Bench:
    def __init__(self, program: list[str], folder: Path) -> None:
        self.program = program
        self.folder = folder

    def start(self, arguments: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*self.program, *shlex.split(arguments)],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, arguments: str) -> tuple[float, float]:
        """The seconds, and the peak memory in MB."""
        began = time.perf_counter()
        # A child of this process would count Python's memory as its own.
        done = subprocess.run(
            ["time", "-f", "%M", *self.program, *shlex.split(arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in (0, 3):
            raise SystemExit(f"{arguments}: {done.stderr}")
        return time.perf_counter() - began, int(done.stderr.split()[-1]) / 1024

    def compile(self, arguments: str) -> None:
        if ".hpp" in arguments:
            self.run(f"{arguments} --max-calls 1 --out compiled --overwrite")

    def result(self, name: str) -> dict[str, str]:
        """A hash of each file, without the summary's timings."""
        hashes = {}
        for path in (self.folder / name).iterdir():
            if path.name in ("checkpoints", "data_sets.json", "rows.jsonl"):
                continue
            content = path.read_bytes()
            if path.name == "summary.json":
                content = json.dumps(json.loads(content) | {"seconds": None}).encode()
            hashes[path.name] = hashlib.sha256(content).hexdigest()
        return hashes

    def clear(self, name: str) -> None:
        shutil.rmtree(self.folder / name, ignore_errors=True)


def regression_table(rows: int, predictors: int, chance: random.Random) -> str:
    """x1 is a whole number, so that it can also label data sets."""
    lines = ["y," + ",".join(f"x{j + 1}" for j in range(predictors))]
    for row in range(rows):
        x = [row % 10] + [chance.gauss(0, 1) for _ in range(predictors - 1)]
        lines.append(",".join(f"{value:.5g}" for value in [chance.gauss(x[1] - 2 * x[2], 1), *x]))
    return "\n".join(lines)


def kills(bench: Bench, count: int, seed: int) -> bool:
    """Kills each run at random moments until it ends, and compares it with one left alone."""
    (bench.folder / "tension.hpp").write_text(TENSION)
    chance = random.Random(seed)
    (bench.folder / "tall.csv").write_text(regression_table(500, 20, chance))
    (bench.folder / "wide.csv").write_text(regression_table(40, 300, chance))
    failures = 0
    print("| Run | Kills | Runs resumed | Identical | Slowest stop, s |\n|---|---|---|---|---|")
    for model in KILLED:
        run = f"run {model} --seed {seed} --checkpoint-seconds 0.01"
        bench.compile(run)
        seconds = bench.run(f"{run} --overwrite --out whole")[0]
        made = resumed = identical = 0
        slowest = 0.0
        while made < count / len(KILLED):
            bench.clear("cut")
            before = made
            for _ in range(3):
                process = bench.start(f"{run} --out cut --resume")
                time.sleep(chance.uniform(0, seconds * (1 if made == before else 0.5)))
                sent = time.perf_counter()
                process.send_signal(
                    chance.choice([signal.SIGKILL] * 2 + [signal.SIGINT, signal.SIGTERM])
                )
                process.communicate()
                if process.returncode >= 0:
                    break
                slowest = max(slowest, time.perf_counter() - sent)
                made += 1
            if made == before:
                continue
            cut = bench.folder / "cut"
            has_begun = any(cut.glob("checkpoints/*.bin")) or (cut / "data_sets.json").exists()
            bench.run("resume cut" if has_begun else f"{run} --out cut --resume")
            resumed += 1
            identical += bench.result("cut") == bench.result("whole")
        failures += resumed - identical
        print(f"| `{model}` | {made} | {resumed} | {identical} | {slowest:.2f} |", flush=True)
    return failures == 0


def supernova_table(rows: int) -> str:
    chance = random.Random(1)
    lines = ["z,mu,mu_err"]
    for _ in range(rows):
        z = chance.uniform(0.01, 1)
        # Close to the distance modulus for Om = 0.3 and H0 = 70.
        mu = 43.16 + 5 * math.log10(z * (1 + 0.775 * z - 0.23 * z * z))
        lines.append(f"{z:.5f},{chance.gauss(mu, 0.15):.4f},0.15")
    return "\n".join(lines)


def scaling(bench: Bench) -> None:
    """The whole command with --out, at ten times the ESS or the rows. The better of two."""
    for rows in (1_000, 10_000, 50_000, 500_000):
        (bench.folder / f"{rows}.csv").write_text(supernova_table(rows))
    print("| Run | N | Seconds | MB | At 10 N: time | Memory |\n|---|---|---|---|---|---|")
    for model, size in SCALED.items():
        costs = []
        for count in (size, 10 * size):
            run = f"run {model.replace('N', str(count))} --seed 1"
            bench.compile(run)
            costs.append(min(bench.run(f"{run} --out fit --overwrite") for _ in range(2)))
        (seconds, memory), (more_seconds, more_memory) = costs
        print(
            f"| `{model}` | {size:,} | {seconds:.2f} | {memory:.0f} "
            f"| {more_seconds / seconds:.1f}x | {more_memory / memory:.1f}x |",
            flush=True,
        )


def ranks(bench: Bench) -> None:
    """One thread, against two ranks of one thread. Two whole jobs at once show the cores' limit."""
    (bench.folder / "data.csv").write_text(supernova_table(2000))
    launched = Bench(["mpirun", "-n", "2", *bench.program], bench.folder)
    print("| Run | One rank, s | Two ranks | Two jobs at once |\n|---|---|---|---|")
    for model in RANKED:
        run = f"run {model} --seed 1 --threads 1"
        bench.compile(run)
        one, two = bench.run(run)[0], launched.run(run)[0]
        with ThreadPoolExecutor() as pool:
            pair = max(seconds for seconds, _ in pool.map(bench.run, [run, run]))
        print(f"| `{model}` | {one:.1f} | {one / two:.2f}x | {2 * one / pair:.2f}x |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["kills", "scaling", "ranks"])
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/tercet")
    parser.add_argument("--kills", type=int, default=100, help="at least so many")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench([str(options.program.resolve())], Path(folder))
        for name in ("line.hpp", "line.csv"):
            shutil.copy(ROOT / "examples" / name, folder)
        if options.what == "kills":
            return 0 if kills(bench, options.kills, options.seed) else 1
        (scaling if options.what == "scaling" else ranks)(bench)
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
