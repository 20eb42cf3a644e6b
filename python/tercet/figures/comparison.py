"""The report of `tercet compare`: every sampler against the exact answer."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from .bundle import Array, Record
from .density import surface
from .panels import outline_exact
from .report import Report, table
from .scale import choose_scale
from .style import (
    ALARM,
    DRAWS,
    EXACT,
    GREY,
    Plate,
    Source,
    abbreviated,
    label_logarithmic,
    legend_below,
    number_rows,
    percent,
    to_scale,
)

LIGHTEST_MODE = 0.01
MOST_MODES = 4
VERDICTS = [
    Line2D([], [], color=DRAWS, marker="o", linestyle="", label="run judged ok"),
    Line2D([], [], color=ALARM, marker="x", linestyle="", label="run judged unreliable"),
]


def report_comparison(comparison: Record) -> Report:
    seeds = comparison["seeds"]
    models = [_flattened(name, model) for name, model in comparison["models"].items()]
    source = Source(f"tercet compare, {seeds} seed{'s' * (seeds > 1)}, {comparison['device']}")
    plates = []
    for model in models:
        plates.append(_posteriors(model))
        if len(_heavy_modes(model)) > 1:
            plates.append(_mode_weights(model, source))
    plates += [_evidence(models, source), _cost(models, source)]
    rows = [
        [
            model["name"],
            _title(score),
            f"{score['mean_error']:.3f}",
            f"{score['width_error']:.3f}",
            f"{score['mode_weight_error']:.3f}" if len(model["modes"]) > 1 else "–",
            to_scale(score["log_z_error"], 0.001, 1),
            abbreviated(score["ess_per_second"] or 0),
            f"{score['ok_runs']} of {seeds}",
        ]
        for model in models
        for score in model["scores"]
    ]
    head = ["model", "sampler", "mean", "width", "mode", "ln Z", "ESS/s", "judged ok"]
    legend = (
        "<p>Errors against the exact answer, over the seeds: of the worst mean in exact sds, of "
        "the worst sd as a fraction, of the worst mode's weight, and of ln Z.</p>"
    )
    return Report("Each sampler against the exact answer", legend + table(head, rows), plates)


def _flattened(name: str, model: Record) -> Record:
    scores = [
        {"sampler": sampler, "plan": plan, **score}
        for sampler, plans in model["samplers"].items()
        for plan, score in plans.items()
    ]
    return {"name": name, "scores": scores, **model}


def _title(score: Record) -> str:
    return f"{score['sampler']}, {score['plan']}"


def _heavy_modes(model: Record) -> list[Record]:
    return [mode for mode in model["modes"] if mode["weight"] >= LIGHTEST_MODE][:MOST_MODES]


def _mode_name(model: Record, mode: Record) -> str:
    return f"{model['parameters'][0]} = {to_scale(mode['center'][0], mode['sd'][0], 1)}"


def _by_seed(score: Record, key: str) -> Array:
    return np.array([run[key] for run in score["runs"]], dtype=float)


def _posteriors(model: Record) -> Plate:
    """The first two parameters, with a row of close views for each mode if there are several."""
    scores, modes = model["scores"], _heavy_modes(model)
    title = f"{model['name']}: each sampler over the exact posterior"
    whole = "the exact posterior" if len(modes) == 1 else "each exact mode, one to a row"
    source = Source(f"dots are draws of the first seed; lines hold 68% and 95% of {whole}")
    if len(modes) > 1:
        figure = source.figure(title, 11, 0.4 + 2 * len(modes))
        rows = figure.subplots(len(modes), len(scores), sharex="row", sharey="row")
    else:
        figure = source.figure(title, 9, 5.6)
        rows = [figure.subplots(2, len(scores) // 2, sharex=True, sharey=True).T.ravel()]
    for index, (mode, row) in enumerate(zip(modes, rows, strict=True)):
        near = abs(model["exact"][0] - mode["center"][0]) < 6 * mode["sd"][0]
        x, y = (values[near] for values in model["exact"][:2])
        scales = (
            choose_scale(model["parameters"][0], [x]),
            choose_scale(model["parameters"][1], [y]),
        )
        regions = surface(x, y, scales, len(x))
        for score, axes in zip(scores, row, strict=True):
            first = score["runs"][0]
            points = scales[0](score["draws"][0]), scales[1](score["draws"][1])
            axes.plot(*points, ".", color=DRAWS, markersize=2.5, markeredgewidth=0, alpha=0.6)
            outline_exact(axes, regions)
            axes.set(xlim=scales[0].limits, ylim=scales[1].limits)
            axes.xaxis.set_major_locator(MaxNLocator(3 if len(modes) > 1 else 5))
            axes.set(xlabel=scales[0].label, ylabel=scales[1].label)
            lines = (
                [_title(score) + ("" if first["ok_runs"] else "\nunreliable")] if index == 0 else []
            )
            if len(modes) > 1:
                share = percent(first["mode_weights"][index])
                lines.append(f"{share} (exact {percent(mode['weight'])})")
            axes.set_title("\n".join(lines), color="black" if first["ok_runs"] else ALARM)
            if len(modes) == 1:
                axes.label_outer()
            elif axes is not row[0]:
                axes.set_ylabel("")
    caption = "Dots are a part of the draws of the first seed."
    if len(modes) > 1:
        caption += " Each row is one mode, under the share of the draws that lies in it."
    return Plate(f"posterior-{model['name']}", title, caption, figure)


def _seed_dots(axes: Axes, row: int, score: Record, values: Array) -> Array:
    """Marks a value for each seed, with that run's verdict. Returns their heights."""
    heights = row + np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]
    ok = _by_seed(score, "ok_runs") > 0
    axes.plot(values[ok], heights[ok], "o", color=DRAWS, markersize=4, alpha=0.8)
    axes.plot(values[~ok], heights[~ok], "x", color=ALARM, markersize=5)
    return heights


def _name_rows(axes: Axes, scores: list[Record]) -> None:
    axes.set_yticks(range(len(scores)), [_title(score) for score in scores])
    axes.set_ylim(len(scores) - 0.5, -0.5)
    for row in range(0, len(scores), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", zorder=0)


def _mode_weights(model: Record, source: Source) -> Plate:
    modes = _heavy_modes(model)
    title = f"{model['name']}: mode weights by seed"
    figure = source.figure(title, 9, 3.3)
    for index, axes in enumerate(figure.subplots(1, len(modes), sharey=True)):
        exact = axes.axvline(modes[index]["weight"], color=EXACT, label="exact")
        for row, score in enumerate(model["scores"]):
            _seed_dots(axes, row, score, _by_seed(score, "mode_weights")[:, index])
        _name_rows(axes, model["scores"])
        axes.set(xlim=(-0.04, 1.04), xlabel=f"weight at {_mode_name(model, modes[index])}")
    legend_below(figure, [exact, *VERDICTS])
    caption = "A sampler may miss the exact weight only if it calls that run unreliable."
    return Plate(f"modes-{model['name']}", title, caption, figure)


def _evidence(models: list[Record], source: Source) -> Plate:
    figure = source.figure("Errors of ln Z", 8, 0.7 + 1.4 * len(models))
    for model, (axes,) in zip(models, figure.subplots(len(models), squeeze=False), strict=True):
        scores = [score for score in model["scores"] if score["log_z_error"] is not None]
        exact = axes.axvline(0, color=EXACT, label="exact")
        notes = []
        for row, score in enumerate(scores):
            errors, quoted = _by_seed(score, "log_z_error"), _by_seed(score, "log_z_quoted")
            heights = _seed_dots(axes, row, score, errors)
            axes.hlines(heights, errors - quoted, errors + quoted, GREY, linewidth=0.8, zorder=1)
            notes.append(f"off by {np.sqrt(np.mean(errors**2)):.4f}\nquotes {quoted.mean():.4f}")
        _name_rows(axes, scores)
        axes.set_title(model["name"], loc="left")
        number_rows(axes, notes)
    axes.set_xlabel("ln Z less the exact value, with the quoted error")
    legend_below(figure, [exact, *VERDICTS])
    caption = "One mark for each seed. At the right: the RMS error, and the mean quoted error."
    return Plate("evidence", "Errors of ln Z", caption, figure)


def _cost(models: list[Record], source: Source) -> Plate:
    figure = source.figure("Cost", 9, 0.7 + 1.75 * len(models))
    rows = figure.subplots(len(models), 2, squeeze=False, sharex="col", sharey="row")
    for model, (speed, calls) in zip(models, rows, strict=True):
        for row, score in enumerate(model["scores"]):
            ess = _by_seed(score, "ess")
            _seed_dots(speed, row, score, ess / _by_seed(score, "seconds"))
            _seed_dots(calls, row, score, _by_seed(score, "calls") / ess)
        speed.set_title(model["name"], loc="left")
        for axes in (speed, calls):
            _name_rows(axes, model["scores"])
            axes.set_xscale("log")
            axes.grid(axis="x", color="#dddddd", linewidth=0.5)
    speed.set_xlabel("effective draws per second (more is better)")
    calls.set_xlabel("likelihood calls per effective draw (fewer is better)")
    for axes in (speed, calls):
        label_logarithmic(axes.xaxis)
    legend_below(figure, VERDICTS)
    caption = "For the worst parameter, with warm-up. An unreliable run's ESS means little."
    return Plate("cost", "Cost", caption, figure)
