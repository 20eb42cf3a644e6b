"""The report of one run."""

from html import escape
from pathlib import PurePath

from .bundle import Record
from .chains import trace_plates
from .corner import corner_plates
from .fit import fit_plates
from .intervals import interval_plates
from .labels import label_in_html
from .modes import mode_plates
from .nested import nested_plates
from .predictive import predictive_plates
from .report import Markup, Report, bullets, table
from .style import Source, abbreviated, to_scale, with_error

MOST_ROWS = 100
KINDS = (
    fit_plates,
    corner_plates,
    interval_plates,
    mode_plates,
    trace_plates,
    nested_plates,
    predictive_plates,
)


def _title(summary: Record) -> str:
    title = PurePath(summary["model"]).name
    if (file := summary["data"]["file"]) and file != "<data>":
        title += f" on {PurePath(file).name}"
    return title


def _sampler(summary: Record) -> str:
    return f"{summary['sampler']}{' (classic)' * summary['classic']}, seed {summary['seed']}"


def source_of(summary: Record) -> Source:
    origin = f"{_title(summary)}, {_sampler(summary)}"
    return Source(origin, summary["verdict"] != "ok", summary.get("labels", {}))


def report_run(run: Record) -> Report:
    summary = run["summary"]
    source = source_of(summary)
    plates = [plate for kind in KINDS for plate in kind(run, source)]

    facts = [f"{_sampler(summary)}: {summary['method']}"]
    if summary["log_z"] is not None:
        facts.append(f"ln Z = {with_error(summary['log_z'], summary['log_z_err'])}")
    if run["exact_log_z"] is not None:
        facts[-1] += f"; the grid gives ln Z = {to_scale(run['exact_log_z'], 1e-3)}"
    verdict = f"<b>Verdict: {escape(summary['verdict'])}</b>"
    verdict += bullets(summary["reasons"] + summary["advice"])
    opening = (
        f'<div class="verdict{" unreliable" * source.unreliable}">{verdict}</div>'
        + bullets(facts + summary["notes"] + run["remarks"])
        + _parameter_table(summary)
    )
    return Report(_title(summary), opening, plates)


def _parameter_table(summary: Record) -> str:
    parameters = list(summary["parameters"].items())
    labels = summary.get("labels", {})
    rows = [
        [
            Markup(", ".join(filter(None, [label_in_html(name, labels), escape(name)]))),
            summary["priors"].get(name, ""),
            *(to_scale(each[key], each["sd"], 3) for key in ("mean", "sd", "q05", "q50", "q95")),
            abbreviated(each["ess_bulk"]) if each["ess_bulk"] else "–",
            f"{each['rhat']:.3f}" if each["rhat"] else "–",
        ]
        for name, each in parameters[:MOST_ROWS]
    ]
    html = table(["parameter", "prior", "mean", "sd", "5%", "50%", "95%", "ESS", "R-hat"], rows)
    if len(parameters) <= 20:
        return html
    label = f"All {len(rows)} parameters"
    if len(parameters) > len(rows):
        label = f"The first {len(rows)} of {len(parameters):,} parameters; summary.json has all"
    return f"<details><summary>{label}</summary>{html}</details>"
