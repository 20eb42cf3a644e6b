"""Runs clang-tidy on every .cpp file of the given build folders.

Nearly all of clang-tidy's time goes to the library headers, so the sources of one target and folder
are checked as one file. A batch that fails is taken apart: only single files give findings.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Batch:
    sources: tuple[Path, ...]
    flags: tuple[str, ...]


def is_ours(source: Path) -> bool:
    fetched = source.is_relative_to(ROOT / "build") or source.is_relative_to(ROOT / "deps")
    return source.suffix == ".cpp" and source.is_relative_to(ROOT) and not fetched


def sources_in(file: Path) -> list[Path]:
    if file.parent.name != "Unity":
        return [file.resolve()]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', file.read_text())]


def flags_of(command: str) -> tuple[str, ...]:
    words = shlex.split(command)
    return tuple(word for word in words[1 : words.index("-o")] if word != "-Werror")


def find_batches(builds: list[Path]) -> list[Batch]:
    flags: dict[Path, tuple[str, ...]] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            for source in filter(is_ours, sources_in(Path(entry["file"]))):
                flags.setdefault(source, flags_of(entry["command"]))
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for source in sorted(flags):
        groups[source.parent, flags[source]].append(source)
    return [Batch(tuple(sources), key[1]) for key, sources in groups.items()]


def run_tidy(file: Path, flags: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(file), "--"]
    return subprocess.run([*command, *flags], capture_output=True, text=True, check=False)


def findings(batch: Batch) -> list[str]:
    if len(batch.sources) == 1:
        result = run_tidy(batch.sources[0], batch.flags)
        return [result.stdout or result.stderr] if result.returncode else []
    # Pasted, not included, since some checks look only at the main file.
    with tempfile.NamedTemporaryFile(suffix=".cpp") as joined:
        joined.write(b"\n".join(source.read_bytes() for source in batch.sources))
        joined.flush()
        result = run_tidy(Path(joined.name), batch.flags)
    if result.returncode == 0:
        return []

    return [text for one in batch.sources for text in findings(replace(batch, sources=(one,)))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", type=Path, nargs="+", metavar="BUILD_FOLDER")
    batches = find_batches(parser.parse_args().builds)
    batches.sort(key=lambda batch: len(batch.sources), reverse=True)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)
    with ThreadPoolExecutor(jobs) as pool:
        failures = [text for texts in pool.map(findings, batches) for text in texts]
    print(*dict.fromkeys(failures), sep="", end="")
    checked = sum(len(batch.sources) for batch in batches)
    print(f"clang-tidy: {len(failures)} of {checked} files have findings")
    return 1 if failures or not checked else 0


if __name__ == "__main__":
    sys.exit(main())
