"""How well agents and surrogates play, and how closely they agree."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from silver_core.concepts import States
from silver_core.figures.style import (
    BLUE,
    GREY,
    SERIES,
    action_colour,
    categories,
    error_bars,
    figure,
    heatmap,
    policy_colours,
    rows_height,
    steady,
    text,
    texts,
)
from silver_core.phrasing import capitalised
from silver_core.runs.fidelity import TITLES, Fidelity, Measure, measured
from silver_core.runs.records import MAJORITY, REFINED, PolicyResult
from silver_core.runs.run import AGENT, Run
from silver_core.runs.surrogate_labels import in_order, surrogate_title
from silver_core.schema.cards import AgentCard, Estimate

MEASURES = {
    "returns": "Mean return an episode",
    "fidelity": "Fidelity",
    "own_fidelity": "Fidelity on its own episodes",
    "clipped_per_life": "Clipped reward a life",
}
BASELINE_MEASURES = {
    "fidelity_new": "Fidelity on new states",
    "fidelity_off_route": "Fidelity after a detour",
    "fidelity": "Fidelity on all held-out states",
    "returns": MEASURES["returns"],
}
_MEASURE_COLOURS: dict[Measure, str] = {"new": "#332288", "off_route": "#8478CC", "held_out": "#C9C4E8"}
"""Shades of one hue, so that none is taken for a policy's colour in the plot beside it."""


def _axis(measure: str) -> dict:
    # Fidelity to continuous actions is R², which can be negative.
    share = {"tickformat": ".0%", "autorangeoptions": {"include": [0, 1]}}
    return {
        "title": (BASELINE_MEASURES | MEASURES)[measure],
        **(share if "fidelity" in measure else {"rangemode": "tozero"}),
    }


def policies(run: Run) -> dict[str, PolicyResult]:
    return {AGENT: run.record.agent} | run.results


def _bars(estimates: Mapping[str, Estimate], colour: str | list[str], **trace: object) -> dict:
    return {
        "type": "bar",
        "orientation": "h",
        "x": [estimate.mean for estimate in estimates.values()],
        "y": texts(list(estimates)),
        "error_x": error_bars(list(estimates.values())),
        "marker": {"color": colour, "opacity": 0.8},
        **trace,
    }


def _fidelities(run: Run) -> dict[str, Fidelity]:
    return {name: fidelity for name, result in run.results.items() if (fidelity := result.reported_fidelity)}


def _plotted(fidelities: Iterable[Fidelity]) -> list[Measure]:
    return [measure for measure in measured(fidelities) if measure in _MEASURE_COLOURS]


def _label(name: str, result: PolicyResult) -> str:
    return f"{name} (moves)" if result.decision_fidelity else name


def _with_episodes(name: str, result: PolicyResult) -> str:
    """For a figure from the policy's own episodes, if it played fewer than the agent."""
    return f"{name} ({result.first_episodes} episodes)" if result.first_episodes else name


def _fidelity_by_policy(run: Run) -> go.Figure:
    results = run.results
    fidelities = {_label(name, results[name]): fidelity for name, fidelity in _fidelities(run).items()}
    bars = []
    for measure in _plotted(fidelities.values()):
        estimates = {name: estimate for name, fidelity in fidelities.items() if (estimate := fidelity.by(measure))}
        bars.append(_bars(estimates, _MEASURE_COLOURS[measure], name=TITLES[measure]))
    names = categories() | {"categoryorder": "array", "categoryarray": texts(list(fidelities))}
    return figure(bars, _axis("fidelity"), names, _height(run), barmode="group", showlegend=True)


def _height(run: Run) -> int:
    return rows_height(len(run.results), 42)


def by_policy(run: Run, measure: str) -> go.Figure:
    """One of `MEASURES` for each policy. Fidelity has a bar for new states, for detours and for all held-out ones."""
    if measure == "fidelity":
        return _fidelity_by_policy(run)
    results = {name: result for name, result in policies(run).items() if getattr(result, measure)}
    estimates = {_with_episodes(name, result): getattr(result, measure) for name, result in results.items()}
    colours = policy_colours(policies(run))
    return figure([_bars(estimates, [colours[name] for name in results])], _axis(measure), categories(), _height(run))


def total_reward(run: Run) -> go.Figure:
    """Over the episodes that every policy played, since totals over unequal numbers cannot be compared."""
    returns = {name: run.evaluation(name).returns for name in policies(run)}
    shared = min(map(len, returns.values()))
    totals = {name: Estimate(mean=own[:shared].sum()) for name, own in returns.items()}
    x = f"Total reward over {'the first ' * (shared < run.record.settings.episodes)}{shared} episodes"
    bars = _bars(totals, list(policy_colours(totals).values())) | {"error_x": None}
    return figure([bars], x, categories(), _height(run))


def shared_measures(runs: Sequence[Run]) -> list[Measure]:
    """The measures of fidelity that these runs have, led by the fairest that all their models share."""
    fidelities = [fidelity for run in runs for fidelity in _fidelities(run).values()]
    return sorted(measured(fidelities), key=lambda measure: not all(own.by(measure) for own in fidelities))


def across_runs(
    runs: Sequence[Run], measure: str, states: Measure | None = None, beside: Sequence[Run] = ()
) -> go.Figure:
    """One of `MEASURES` for every policy of every run.

    Args:
        runs: Each gets a group of bars.
        measure: A key of `MEASURES`.
        states: Those that fidelity is measured on; by default, the first of `shared_measures`.
        beside: All the runs on the page, so that a policy keeps its colour from plot to plot.
    """
    colours = policy_colours(dict.fromkeys(name for run in (*beside, *runs) for name in policies(run)))
    axis = _axis(measure)
    if measure == "fidelity":
        states = states or shared_measures(runs)[0]
        axis["title"] = f"Fidelity: {TITLES[states].lower()}"
    rows, bars = list[str](), []
    for run in runs:
        rows.append(f"<b>{text(run.name)}</b>")
        surrogates = run.surrogates
        for name in (AGENT, *in_order(run.results)):
            result = policies(run)[name]
            estimate = getattr(result, measure)
            title = name if name == AGENT else surrogate_title(name, surrogates[name], run.card.env)
            if measure == "fidelity" and states and (fidelity := result.reported_fidelity):
                estimate, title = fidelity.by(states), _label(title, result)
            else:
                title = _with_episodes(title, result)
            if estimate:
                bars.append(
                    _bars({name: estimate}, colours[name], name=text(name), hoverinfo="x+name") | {"y": [len(rows)]}
                )
                rows.append(text(capitalised(title)))
    names = {"tickvals": list(range(len(rows))), "ticktext": rows, "range": [len(rows) - 0.5, -0.5]}
    names |= {"showgrid": False, "zeroline": False}
    return figure(bars, axis, names, rows_height(len(rows), 20), barmode="overlay", showlegend=False)


def baseline_measures(run: Run) -> list[str]:
    """Those of `BASELINE_MEASURES` that the run has."""
    run.check_distilled()
    majority = next(result for result in run.record.comparison.results if result.source == MAJORITY)
    return [measure for measure in BASELINE_MEASURES if getattr(majority, measure)]


def baselines(run: Run, measure: str) -> go.Figure:
    run.check_distilled()
    results = [result for result in run.record.comparison.results if getattr(result, measure)]
    bars = [
        _bars({r.model: getattr(r, measure) for r in results if r.source == source}, colour, name=source)
        for source, colour in zip(
            dict.fromkeys(r.source for r in results if r.source != MAJORITY), SERIES, strict=False
        )
    ]
    level = next(getattr(result, measure).mean for result in results if result.source == MAJORITY)
    line = {
        "type": "line",
        "x0": level,
        "x1": level,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "name": MAJORITY,
        "showlegend": True,
    }
    line["line"] = {"dash": "dash", "color": GREY, "width": 2}
    axis = _axis(measure) | {"title": BASELINE_MEASURES[measure]}
    return figure(bars, axis, categories(), 400, barmode="group", shapes=[line])


def _curve(name: str, colour: str, estimates: Mapping[int, Estimate]) -> dict:
    line = {"mode": "lines+markers", "name": name, "line": {"color": colour}, "x": list(estimates)}
    return line | {"y": [own.mean for own in estimates.values()], "error_y": error_bars(list(estimates.values()))}


def size_curve(results: Mapping[int, PolicyResult], agent: PolicyResult, measure: str) -> go.Figure:
    if measure == "fidelity":
        fidelities = {cap: own for cap, result in results.items() if (own := result.reported_fidelity)}
        traces = [
            _curve(TITLES[by], _MEASURE_COLOURS[by], {cap: e for cap, own in fidelities.items() if (e := own.by(by))})
            for by in _plotted(fidelities.values())
        ]
    else:
        estimates = {cap: getattr(result, measure) for cap, result in results.items()}
        traces = [_curve(REFINED, policy_colours([REFINED])[REFINED], estimates)]
    if own := getattr(agent, measure):
        level = {"x": [min(results), max(results)], "y": [own.mean] * 2}
        traces.append({"mode": "lines", "name": AGENT, "line": {"color": GREY, "dash": "dash"}, **level})
    return figure(
        traces, {"title": "Most leaves", "type": "log", "tickvals": list(results)}, _axis(measure), showlegend=True
    )


def confusion(run: Run, name: str) -> go.Figure:
    surrogate, episodes = run.surrogate(name), run.held_out
    actions = surrogate.labels.actions
    counts = np.zeros((len(actions), len(actions)), int)
    deciding = surrogate.decides(States.of(episodes))
    states = States.of(episodes, deciding)
    chosen = surrogate.choose(surrogate.read(states))
    np.add.at(counts, (surrogate.restated(states, episodes.actions[deciding]), chosen), 1)
    used = np.flatnonzero(counts.sum(axis=0) + counts.sum(axis=1))
    names = [actions[action] for action in used]
    return heatmap(counts[np.ix_(used, used)], names, names, "Agent's action", f"Action of {name}")


def learning_curve(curve: Sequence[tuple[int, float]]) -> go.Figure:
    line = {
        "mode": "lines",
        "x": [steps for steps, _ in curve],
        "y": [score for _, score in curve],
        "line": {"color": BLUE},
    }
    return figure([line], "Steps", "Mean of recent training episodes", 280)


def action_bars(names: Sequence[str], values: Sequence[float], x: str | dict) -> go.Figure:
    colours = [action_colour(names, action) for action in range(len(values))]
    bar = {"type": "bar", "orientation": "h", "x": list(values), "y": texts(names), "marker": {"color": colours}}
    return steady(figure([bar], x, categories(), 250 if len(names) < 12 else 330), [f"{name}  " for name in names])


def action_scores(card: AgentCard, outputs: np.ndarray) -> go.Figure:
    """Q-values or logits less their mean, since only their differences decide the action. Controls are as given."""
    if card.outputs == "controls":
        return action_bars(card.env.action_names, outputs.tolist(), "Control")
    kind = {"values": "Q-value", "logits": "Logit"}.get(card.outputs, "Score")
    return action_bars(card.env.action_names, (outputs - outputs.mean()).tolist(), f"{kind}, less the mean")


def distribution(values: np.ndarray, name: str) -> go.Figure:
    counts, edges = np.histogram(values, 40)
    bar = {"type": "bar", "x": (edges[:-1] + edges[1:]) / 2, "y": counts / len(values), "marker": {"color": BLUE}}
    return figure([bar], text(name), {"title": "Share of states", "tickformat": ".0%"}, 270, bargap=0.05)


def tracked_variables(scores: Mapping[str, float], baseline: float) -> go.Figure:
    best = {name: Estimate(mean=score) for name, score in list(scores.items())[:6]}
    line = {"type": "line", "x0": baseline, "x1": baseline, "y0": 0, "y1": 1, "yref": "paper", "name": "Permuted"}
    line |= {"showlegend": True, "line": {"dash": "dash", "color": GREY, "width": 2}}
    x = {"title": "R² on held-out episodes", "range": [0, 1]}
    return figure(
        [_bars(best, BLUE, showlegend=False) | {"error_x": None}], x, categories(), 270, shapes=[line], showlegend=True
    )


def sweep_cells(table: pd.DataFrame, x: str, y: str) -> go.Figure:
    """One dot a cell, and a dash at each mean."""
    means = table.groupby(x)[y].mean()
    dots = {
        "mode": "markers",
        "name": "Cell",
        "x": texts(table[x].tolist()),
        "y": table[y],
        "marker": {"color": BLUE, "size": 9},
    }
    dash = {"symbol": "line-ew", "size": 28, "line": {"color": GREY, "width": 3}}
    line = {"mode": "markers", "name": "Mean", "x": texts(means.index.tolist()), "y": means, "marker": dash}
    return figure([line, dots], {"title": text(x), "type": "category"}, text(y))
