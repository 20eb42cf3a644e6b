"""The finished runs of one model, as a JSON file each, and the standings that follow from them."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from scoring import Goal, Run, median_speed

HEAT = "heat"  # The folder of the heat. Those of the final are named for their goals.


def write_json(file: Path, value: Any) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(value, indent=1))
    draft.replace(file)


@dataclass(frozen=True)
class Store:
    folder: Path

    def file(self, stage: str, sampler: str, setting: str, size: int, seed: int) -> Path:
        return self.folder / stage / f"{sampler}-{setting}-{size}-{seed}.json".replace(" ", "_")

    def keep(self, stage: str, run: Run) -> None:
        write_json(self.file(stage, run.sampler, run.setting, run.size, run.seed), asdict(run))

    def runs(self, stage: str) -> dict[tuple[str, str], list[Run]]:
        """By sampler and setting, in the order of size and seed."""
        found = [Run(**json.loads(x.read_text())) for x in (self.folder / stage).glob("*.json")]
        groups: dict[tuple[str, str], list[Run]] = {}
        for run in sorted(found, key=lambda run: (run.size, run.seed)):
            groups.setdefault((run.sampler, run.setting), []).append(run)
        return groups

    def ranking(self, goal: Goal, ess: int) -> list[Run]:
        """The settings that were right in the heat, with the most promising first."""
        last = [runs[-1] for runs in self.runs(HEAT).values()]
        right = [run for run in last if run.forecast(goal, ess) < math.inf]
        return sorted(right, key=lambda run: run.forecast(goal, ess))

    def best_peer(self, goal: Goal, clock: str) -> list[Run]:
        """Its runs in the final, or none if no peer was right in most of its seeds."""
        peers = [runs for (sampler, _), runs in self.runs(goal).items() if sampler != "tercet"]
        right = [runs for runs in peers if median_speed(runs, goal, clock)]
        return max(right, key=lambda runs: median_speed(runs, goal, clock), default=[])
