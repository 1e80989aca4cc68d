"""How well agents and surrogates play, and how closely they agree."""

from collections.abc import Mapping, Sequence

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
    policy_colour,
    rows_height,
    steady,
    text,
    texts,
)
from silver_core.runs.records import MAJORITY, REFINED, PolicyResult
from silver_core.runs.run import AGENT, Run
from silver_core.schema.cards import AgentCard, Estimate

MEASURES = {
    "returns": "Mean return a game",
    "fidelity": "Fidelity on held-out games",
    "own_fidelity": "Fidelity on its own games",
    "clipped_per_life": "Clipped reward a life",
}


def _axis(measure: str) -> dict:
    # Fidelity to continuous actions is R², which can be negative.
    share = {"tickformat": ".0%", "autorangeoptions": {"include": [0, 1]}}
    return {"title": MEASURES[measure], **(share if "fidelity" in measure else {"rangemode": "tozero"})}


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


def by_policy(run: Run, measure: str) -> go.Figure:
    estimates = {name: e for name, result in policies(run).items() if (e := getattr(result, measure))}
    return figure([_bars(estimates, [policy_colour(name) for name in estimates])], _axis(measure), categories(), 260)


def total_reward(run: Run) -> go.Figure:
    totals = {name: Estimate(mean=run.evaluation(name).returns.sum()) for name in policies(run)}
    x = f"Total reward over {run.record.settings.episodes} games"
    return figure([_bars(totals, [policy_colour(name) for name in totals]) | {"error_x": None}], x, categories(), 260)


def across_runs(runs: Sequence[Run], measure: str) -> go.Figure:
    found: dict[str, dict[str, Estimate]] = {}
    for run in runs:
        for name, result in policies(run).items():
            if estimate := getattr(result, measure):
                found.setdefault(name, {})[run.name] = estimate
    bars = [_bars(estimates, policy_colour(name), name=name) for name, estimates in found.items()]
    return figure(bars, _axis(measure), categories(), rows_height(len(runs), 16 * len(bars) + 10), barmode="group")


def baselines(run: Run, measure: str) -> go.Figure:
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
    return figure(bars, _axis(measure), categories(), 400, barmode="group", shapes=[line])


def size_curve(results: Mapping[int, PolicyResult], agent: PolicyResult, measure: str) -> go.Figure:
    estimates = [getattr(result, measure) for result in results.values()]
    line = {
        "mode": "lines+markers",
        "name": REFINED,
        "line": {"color": policy_colour(REFINED)},
        "error_y": error_bars(estimates),
    }
    traces = [line | {"x": list(results), "y": [estimate.mean for estimate in estimates]}]
    if own := getattr(agent, measure):
        level = {"x": [min(results), max(results)], "y": [own.mean] * 2}
        traces.append({"mode": "lines", "name": AGENT, "line": {"color": GREY, "dash": "dash"}, **level})
    return figure(traces, {"title": "Most leaves", "type": "log", "tickvals": list(results)}, _axis(measure))


def confusion(run: Run, name: str) -> go.Figure:
    surrogate, games = run.surrogate(name), run.held_out
    actions = surrogate.labels.actions
    counts = np.zeros((len(actions), len(actions)), int)
    deciding = surrogate.decides(States.of(games))
    states = States.of(games, deciding)
    chosen = surrogate.choose(surrogate.read(states))
    np.add.at(counts, (surrogate.restated(states, games.actions[deciding]), chosen), 1)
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
    return figure([line], "Steps", "Mean of recent training games", 280)


def action_bars(names: Sequence[str], values: Sequence[float], x: str | dict) -> go.Figure:
    colours = [action_colour(names, action) for action in range(len(values))]
    bar = {"type": "bar", "orientation": "h", "x": list(values), "y": texts(names), "marker": {"color": colours}}
    return steady(figure([bar], x, categories(), 250 if len(names) < 12 else 330), [f"{name}  " for name in names])


def action_scores(card: AgentCard, outputs: np.ndarray) -> go.Figure:
    """Relative to their mean, since only differences between them decide the action. Controls are as given."""
    if card.outputs == "controls":
        return action_bars(card.env.action_names, outputs.tolist(), "Control")
    kind = {"values": "Action value", "logits": "Logit"}.get(card.outputs, "Score")
    return action_bars(card.env.action_names, (outputs - outputs.mean()).tolist(), f"{kind}, less the mean")


def distribution(values: np.ndarray, name: str) -> go.Figure:
    counts, edges = np.histogram(values, 40)
    bar = {"type": "bar", "x": (edges[:-1] + edges[1:]) / 2, "y": counts / len(values), "marker": {"color": BLUE}}
    return figure([bar], text(name), {"title": "Share of states", "tickformat": ".0%"}, 270, bargap=0.05)


def tracked_variables(scores: Mapping[str, float], baseline: float) -> go.Figure:
    best = {name: Estimate(mean=score) for name, score in list(scores.items())[:6]}
    line = {"type": "line", "x0": baseline, "x1": baseline, "y0": 0, "y1": 1, "yref": "paper", "name": "Shuffled games"}
    line |= {"showlegend": True, "line": {"dash": "dash", "color": GREY, "width": 2}}
    x = {"title": "R² on held-out games", "range": [0, 1]}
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
