"""The command line. Run alone, it checks the arguments and prints the two folders."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STAGES = ("heat", "final", "report")
SAMPLERS = {
    "cmdstan": "CmdStan",
    "nutpie": "nutpie",
    "numpyro": "NumPyro",
    "blackjax": "BlackJAX",
    "emcee": "emcee",
    "pocomc": "pocoMC",
    "dynesty": "dynesty",
    "nautilus": "nautilus",
    "ultranest": "UltraNest",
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
        prog="bench/side-by-side",
        description="Installs other samplers, times them beside Tercet on the same cores, and "
        "prints the tables of docs/reference/performance.md. Finished runs are kept and not "
        "repeated, so it can be interrupted.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--stages",
        type=subset_of(STAGES),
        default=STAGES,
        metavar="A,B",
        help="heat ranks the peers, final times the best of them and Tercet, and report prints "
        "(default: all three)",
    )
    add("--models", type=lambda text: text.split(","), metavar="A,B", help="default: the suite")
    add(
        "--only",
        type=subset_of(tuple(SAMPLERS)),
        default=list(SAMPLERS),
        metavar="A,B",
        help=f"the samplers to run, of {','.join(SAMPLERS)}",
    )
    add("--again", action="store_true", help="repeat the chosen runs of the final")
    add("--seeds", type=int, default=5, metavar="N", help="in the final (default: 5)")
    add(
        "--clock",
        choices=("wall", "cpu"),
        default="wall",
        help="for the final's scores; cpu is a rough guide on a busy machine (default: wall)",
    )
    for option, default, text in (
        ("--build", "build/release", "holds Tercet's program and package; the default is built"),
        ("--work", "build/side-by-side", "for the peers, compiled models, runs and logs"),
    ):
        text = f"{text} (default: {default})"
        add(option, type=absolute, default=ROOT / default, metavar="FOLDER", help=text)
    add(
        "--cores",
        type=subset_of(allowed),
        default=allowed[:2],
        metavar="A,B",
        help="the cores that every sampler runs on (default: the first two)",
    )
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    return options


if __name__ == "__main__":
    given = parse()
    print(given.work, given.build, sep="\n")
