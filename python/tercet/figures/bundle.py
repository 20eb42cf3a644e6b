"""Reads a bundle: figures.json, whose long arrays are files of raw doubles beside it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Record = dict[str, Any]


def read_bundle(folder: Path) -> Record:
    def with_arrays(record: Record) -> Record | Array:
        if list(record) == ["doubles in"]:
            return np.fromfile(folder / record["doubles in"])
        return record

    bundle: Record = json.loads((folder / "figures.json").read_bytes(), object_hook=with_arrays)
    if (summary := folder / "summary.json").exists():
        bundle["summary"] = json.loads(summary.read_bytes())
    return bundle
