"""A summary as a table, in plain text or HTML."""

import math
from html import escape
from typing import Any

Summary = dict[str, Any]

MOST_ROWS = 40
MOST_MODE_COLUMNS = 6


def _to_scale(value: float | None, scale: float | None, digits: int = 3) -> str:
    """With as many decimals as show `digits` digits of the scale."""
    if value is None:
        return ""
    if not scale:
        return f"{value:.6g}"
    place = math.floor(math.log10(scale)) - digits + 1
    if -12 <= place <= 3:
        return f"{value:.{max(0, -place)}f}"
    return f"{value:.{max(0, math.floor(math.log10(abs(value) or scale)) - place)}e}"


def _with_error(value: float | None, error: float | None) -> str:
    return f"{_to_scale(value, error, 2)} ± {_to_scale(error, error, 2)}"


def _shown_names(summary: Summary) -> list[str]:
    """Of too many: the scalars, and a regression's coefficients that lie furthest from zero."""

    def rank(name: str) -> float:
        figures = summary["parameters"][name]
        if not name.endswith("]") or name == "beta[intercept]":
            return -math.inf
        is_ranked = summary["model"] == "linear" and figures["mean"] and figures["sd"]
        return -abs(figures["mean"]) / float(figures["sd"]) if is_ranked else 0

    kept = set(sorted(summary["parameters"], key=rank)[:MOST_ROWS])
    return [name for name in summary["parameters"] if name in kept]


def _mode_columns(summary: Summary) -> list[str]:
    """The parameters in which the modes differ most from the heaviest, in its sds."""
    first, *others = summary["modes"]

    def distance(name: str) -> float:
        centers = [mode["center"][name] for mode in others if mode["center"][name] is not None]
        gap = max((abs(each - (first["center"][name] or 0)) for each in centers), default=0)
        return float(gap / (first["sd"][name] or math.inf))

    kept = sorted(summary["parameters"], key=distance, reverse=True)[:MOST_MODE_COLUMNS]
    return [name for name in summary["parameters"] if name in kept]


def _tables(summary: Summary) -> list[list[list[str]]]:
    names = list(summary["parameters"])
    rows = [["", "mean", "sd", "mcse", "5%", "50%", "95%", "ESS", "R-hat"]]
    for name in _shown_names(summary):
        figures = summary["parameters"][name]
        sd = figures["sd"]
        row = [name, _to_scale(figures["mean"], sd), _to_scale(sd, sd)]
        row.append(_to_scale(figures["mcse"], figures["mcse"], 2))
        row += [_to_scale(figures[key], sd) for key in ("q05", "q50", "q95")]
        rows.append([*row, _to_scale(figures["ess_bulk"], 100), _to_scale(figures["rhat"], 0.1)])
    if len(names) > MOST_ROWS:
        rows.append([f"and {len(names) - MOST_ROWS} more"] + [""] * (len(rows[0]) - 1))
    if len(summary["modes"]) < 2:
        return [rows]
    names = _mode_columns(summary)
    modes = [["mode", "weight", *names]]
    for number, mode in enumerate(summary["modes"][:MOST_ROWS], 1):
        places = [_with_error(mode["center"][name], mode["sd"][name]) for name in names]
        modes.append([str(number), _with_error(mode["weight"], mode["weight_err"]), *places])
    return [rows, modes]


def _title(summary: Summary) -> str:
    model = (
        f"{summary['model']} (traced)" if summary.get("engine") == "traced" else summary["model"]
    )
    return f"{model}, seed {summary['seed']}: {summary['sampler']}, {summary['method']}"


def _remarks(summary: Summary) -> list[str]:
    calls = f"{summary['likelihood_calls']:,} calls, " if summary["likelihood_calls"] else ""
    lines = [f"{calls}{summary['seconds']['total']:.3g} s"]
    if summary["log_z"] is not None:
        lines.insert(0, f"ln Z = {_with_error(summary['log_z'], summary['log_z_err'])}")
    return lines + [f"Note: {note}" for note in summary["notes"]]


def _complaints(summary: Summary) -> list[str]:
    return [*summary["reasons"], *(f"Next: {advice}" for advice in summary["advice"])]


def as_text(summary: Summary) -> str:
    lines = [_title(summary), ""]
    for rows in _tables(summary):
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for name, *cells in rows:
            lines.append("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
        lines.append("")
    lines += [*_remarks(summary), f"Verdict: {summary['verdict']}"]
    return "\n".join(lines + [f"  {line}" for line in _complaints(summary)])


def as_html(summary: Summary) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    color = "#1a7f37" if summary["verdict"] == "ok" else "#cf222e"
    parts = [f"<p>{escape(_title(summary))}</p>"]
    for head, *rows in _tables(summary):
        body = "".join(row("td", cells) for cells in rows)
        parts.append(f"<table><thead>{row('th', head)}</thead><tbody>{body}</tbody></table>")
    parts.append("<p>" + "<br>".join(map(escape, _remarks(summary))) + "</p>")
    parts.append(f'<p>Verdict: <b style="color:{color}">{escape(summary["verdict"])}</b></p>')
    if complaints := _complaints(summary):
        parts.append("<ul>" + "".join(f"<li>{escape(line)}</li>" for line in complaints) + "</ul>")
    return "<div>" + "".join(parts) + "</div>"
