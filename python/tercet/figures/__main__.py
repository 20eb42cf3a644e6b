"""What `tercet plot` runs, with the bundle's folder. See host/app/figures/painter.hpp."""

import json
import sys
from pathlib import Path

from . import draw
from .bundle import read_bundle
from .overlay import BadRequest, Request, overlay

bundle = Path(sys.argv[1])
options = json.loads((bundle / "request.json").read_bytes())
file_name = options.pop("file")
try:
    if file_name:
        runs = [(run["summary"], run["draws"]) for run in read_bundle(bundle)["runs"]]
        overlay(runs, Request(**options)).savefig(bundle / "drawn" / file_name, dpi=300)
    else:
        draw(bundle, Request(**options)).save(bundle / "drawn")
except BadRequest as error:
    (bundle / "refusal").write_text(str(error), encoding="utf-8")
