"""The command line. Run alone, it only checks the arguments, before anything is installed."""

import argparse
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODELS = (
    *("lcdm", "wcdm", "eight_schools", "kidiq", "garch", "logistic", "correlated_normal"),
    *("lm_c", "lm_l", "lm_ni"),
)
SAMPLERS = {
    "cmdstan": "CmdStan",
    "nutpie": "nutpie",
    "numpyro": "NumPyro",
    "blackjax": "BlackJAX",
    "jags": "JAGS",
    "nimble": "NIMBLE",
    "tercet": "Tercet",
}


def subset_of(known: Sequence[str]) -> Callable[[str], list[str]]:
    def subset(text: str) -> list[str]:
        chosen = text.split(",")
        for name in chosen:
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return [name for name in known if name in chosen]

    return subset


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse() -> argparse.Namespace:
    allowed = [str(core) for core in sorted(os.sched_getaffinity(0))]
    parser = argparse.ArgumentParser(
        prog="bench/peers/run",
        description="Installs other Markov-chain samplers, times them beside Tercet on the same "
        "cores, and prints the minimum bulk ESS per second as Markdown.",
        epilog="Exit status: 1 if a run failed or its means were wrong, 2 for bad options, else 0.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    for option, known in (("--models", MODELS), ("--samplers", tuple(SAMPLERS))):
        text = f"default: {','.join(known)}"
        add(option, type=subset_of(known), default=list(known), metavar="A,B", help=text)
    for option, default, text in (
        ("--program", "build/release/tercet", "Tercet's executable"),
        ("--data", "../shared/data", "the folder that holds posteriordb/"),
        ("--work", "build/peers", "the folder for the peers, compiled models and logs"),
    ):
        text = f"{text} (default: {default}, from the repository's root)"
        add(option, type=absolute, default=(ROOT / default).resolve(), metavar="PATH", help=text)
    add(
        "--cores",
        type=subset_of(allowed),
        default=allowed[:2],
        metavar="A,B",
        help="the cores that every sampler runs on (default: the first two)",
    )
    add("--seed", type=int, default=1, help="seeds the samplers, not the data (default: 1)")
    add("--scale", type=float, default=1.0, help="multiplies draws and Tercet's ESS, not warm-up")
    add(
        "--time-to-ess",
        type=int,
        nargs="*",
        default=[100, 10_000],
        metavar="N",
        help="on lcdm and wcdm, also time a run that just reaches each ESS (default: 100 10000)",
    )
    options = parser.parse_args()
    if not 0 < options.scale < math.inf:
        parser.error("--scale must be a positive number")
    if not 0 <= options.seed < 2**31:
        parser.error("--seed must be from 0 to 2147483647")
    return options


if __name__ == "__main__":
    parse()
