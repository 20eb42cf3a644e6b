"""Prints one table of timings, on two cores."""

import argparse
from importlib import import_module

parser = argparse.ArgumentParser("bench/tracing/run", description=__doc__)
parser.add_argument("table", choices=["functions", "headers"])
parser.add_argument("cases", nargs="*", help="by default, all")
options = parser.parse_args()
for row in import_module(f"tracing.{options.table}").table(options.cases):
    print(
        "| " + " | ".join(x if isinstance(x, str) else f"{x:.3g}" for x in row) + " |", flush=True
    )
