"""Runs Tercet at its defaults on posteriors with known answers, and prints a table of scores."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from typing import Any

from . import slow_functions
from .generator import generated
from .hard_cases import HARD_CASES
from .problem import FORMS, Form, Problem, Score, score
from .real_data import REAL_CASES
from .report import HEADING, LEAST_BASIN, allowed_miss, line_for, outcome_of, row_for

NAMED = HARD_CASES | REAL_CASES
GROUPS = {"hard": list(HARD_CASES), "real": list(REAL_CASES)}
Job = tuple[str, Form, int]


@lru_cache(1)
def named(name: str, form: Form) -> Problem:
    return NAMED[name][0](form)


def run(options: dict[str, Any], job: Job) -> Score:
    name, form, seed = job
    problem = generated(seed)[1] if name == "generated" else named(name, form)
    return score(problem, seed=seed, device="cpu", **options)


def jobs_for(cases: list[str], forms: list[Form], seeds: range) -> list[Job]:
    jobs: list[Job] = []
    for name in (name for case in cases for name in GROUPS.get(case, [case])):
        if name == "generated":
            jobs += [(name, FORMS[seed % len(FORMS)], seed) for seed in seeds]
        else:
            jobs += [(name, form, seed) for form in NAMED[name][1] for seed in seeds]
    return [job for job in jobs if job[1] in forms]


def main() -> None:
    parser = argparse.ArgumentParser("bench/posteriors/run", description=__doc__)
    parser.add_argument("cases", nargs="+", choices=["generated", "slow", *GROUPS, *NAMED])
    parser.add_argument("--seeds", type=int, default=10, help="runs of each case")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--processes", type=int, default=1, help="runs side by side")
    parser.add_argument("--threads", type=int, default=2, help="of each run")
    parser.add_argument("--max-seconds", type=float, help="of each run, in place of its default")
    parser.add_argument("--peer-seeds", type=int, default=3, help="dynesty's runs, for slow alone")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    if options.cases == ["slow"]:
        for line in slow_functions.table(seeds, seeds[: options.peer_seeds]):
            print(line, flush=True)
        return
    jobs = jobs_for(options.cases, options.forms, seeds)
    limits = {"threads": options.threads, "max_seconds": options.max_seconds}
    scores: list[Score] = []
    with ProcessPoolExecutor(options.processes) as pool:
        for job, each in zip(jobs, pool.map(partial(run, limits), jobs), strict=True):
            scores.append(each)
            line = line_for(" ".join(map(str, job)), each, allowed_miss(scores))
            print(line, file=sys.stderr, flush=True)
    limit = allowed_miss(scores)
    rows: dict[str, list[Score]] = {}
    for (name, form, _), each in zip(jobs, scores, strict=True):
        is_narrow = name == "generated" and each.basin < LEAST_BASIN
        rows.setdefault(f"{name}{', narrow basin' * is_narrow}, {form}", []).append(each)
    print(HEADING, *(row_for(label, rows[label], limit) for label in sorted(rows)), sep="\n")
    print(row_for("all", scores, limit), f"\nWrong means beyond {limit:.2f} errors.\n", sep="\n")
    for job, each in zip(jobs, scores, strict=True):
        if outcome_of(each, limit) != "right":
            print(line_for(" ".join(map(str, job)), each, limit))


if __name__ == "__main__":
    main()
