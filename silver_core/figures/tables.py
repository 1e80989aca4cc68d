"""A run's tables, for pages and for CSV and LaTeX."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from silver_core.concepts import States
from silver_core.figures.performance import policies
from silver_core.files.atomic import write_file
from silver_core.files.text import to_csv
from silver_core.runs.fidelity import TITLES, Fidelity, measured
from silver_core.runs.findings import return_style
from silver_core.runs.records import PolicyResult
from silver_core.runs.run import Run
from silver_core.schema.arrays import Attributions
from silver_core.schema.cards import Estimate
from silver_core.surrogates import Affine, Tree

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$", "≤": r"$\le$", "θ": r"$\theta$"}
)


def _cell(estimate: Estimate | None, style: str) -> str:
    return estimate.text(style) if estimate else ""


def _columns(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    return dict(
        zip((name, f"{name}_low", f"{name}_high"), dict(estimate).values() if estimate else [None] * 3, strict=True)
    )


def _fidelity_of(result: PolicyResult) -> str:
    if result.reported_fidelity is None:
        return ""
    return "moves" if result.decision_fidelity else "controls (R²)" if result.of_controls else "actions"


def _episodes_played(run: Run, result: PolicyResult) -> int:
    return result.first_episodes or run.record.settings.episodes


def readable_results(run: Run) -> pd.DataFrame:
    """Each policy's figures as text, with the same fidelities that sentences and plots give."""
    style = return_style(run.record.agent)
    measures = measured(filter(None, (result.reported_fidelity for result in run.results.values())))
    uneven = any(result.first_episodes for result in run.results.values())
    rows = []
    for name, result in policies(run).items():
        fidelity = result.reported_fidelity
        # Beside a fidelity at decisions, one over every step would look like the same measure.
        own = None if result.decision_fidelity else result.own_fidelity
        rows.append(
            {
                "Policy": name,
                "Size": str(result.size or ""),
                "Fidelity of": _fidelity_of(result),
                **{TITLES[measure]: fidelity.cell(measure) if fidelity else "" for measure in measures},
                **({"Episodes played": str(_episodes_played(run, result))} if uneven else {}),
                "Its own episodes": Fidelity(own, None, result.of_controls).cell("held_out") if own else "",
                "Return": _cell(result.returns, style),
                **({"Clipped reward a life": _cell(result.clipped_per_life, ".1f")} if run.card.env.atari else {}),
            }
        )
    return pd.DataFrame(rows)


def _fair_columns(result: PolicyResult) -> dict[str, float | None]:
    """`decision_fidelity`, and the fair forms of it or of `fidelity`."""
    keys = ("decision_fidelity", "fidelity_new", "fidelity_off_route", "fidelity_critical")
    return {key: value for key, value in result.figures().items() if key.startswith(keys)}


def runs_table(runs: Sequence[Run]) -> pd.DataFrame:
    rows = [
        {"run": run.name, "agent": run.card.name, "policy": name, "size": result.size}
        | _columns("fidelity", result.fidelity)
        | _columns("own_fidelity", result.own_fidelity)
        | _columns("return", result.returns)
        | _columns("clipped_per_life", result.clipped_per_life)
        | _fair_columns(result)
        | {"return_episodes": _episodes_played(run, result)}
        for run in runs
        for name, result in policies(run).items()
    ]
    return pd.DataFrame(rows).astype({"size": "Int64"})


def readable_comparison(runs: Sequence[Run]) -> pd.DataFrame:
    """`readable_results` for several runs, one under another."""
    table = pd.concat([readable_results(run).assign(Run=run.name) for run in runs]).fillna("")
    first = [column for column in ("Run", "Policy", "Size", "Fidelity of", *TITLES.values()) if column in table]
    return table[[*first, *(column for column in table if column not in first)]]


def baselines_table(run: Run) -> pd.DataFrame:
    rows = [
        {"source": r.source, "model": r.model}
        | _columns("fidelity", r.fidelity)
        | _columns("return", r.returns)
        | _columns("fidelity_new", r.fidelity_new)
        | _columns("fidelity_off_route", r.fidelity_off_route)
        for r in run.record.comparison.results
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


def _with_features(columns: dict, values: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    """A feature that is named like one of the other columns is marked, so that every header is its own."""
    headers = [f"{name} (feature)" if name in columns else name for name in names]
    return pd.concat([pd.DataFrame(columns), pd.DataFrame(values, columns=headers)], axis="columns")


def boundary_table(run: Run) -> pd.DataFrame:
    boundary, actions = run.boundary, np.array(run.card.env.choices)
    columns = {"cluster_1": boundary.pairs[:, 0] + 1, "cluster_2": boundary.pairs[:, 1] + 1}
    columns |= {"label": boundary.labels, "action": actions[boundary.labels]}
    return _with_features(columns, run.rollouts.features[boundary.rows], run.feature_names)


def coefficients_table(model: Affine) -> pd.DataFrame:
    return _with_features(
        {"sum": model.sum_names(), "intercept": model.intercepts}, np.array(model.weights), model.labels.features
    )


def _shapley_rows(run: Run, found: Attributions) -> pd.DataFrame:
    episodes = run.rollouts
    episode = episodes.episode_of_row[found.rows]
    columns = {
        "game": episode,
        "step": found.rows - episodes.offsets[episode],
        "output": found.outputs,
        "base": found.base,
    }
    names = [f"{kind}: {name}" for kind in ("shapley", "value") for name in run.feature_names]
    return _with_features(columns, np.hstack([found.values, episodes.features[found.rows]]).astype(np.float32), names)


def shapley_table(run: Run) -> pd.DataFrame:
    """With continuous actions each state has a row for each control."""
    parts = [_shapley_rows(run, found) for found in run.attributions_by_control]
    if run.card.env.continuous:
        parts = [part.assign(control=name) for part, name in zip(parts, run.card.env.action_names, strict=True)]
    return pd.concat(parts, ignore_index=True)


def leaves_table(run: Run, tree: Tree) -> pd.DataFrame:
    """Each leaf's share of the held-out states in which the tree decides, and how often the agent agrees there."""
    states = States.of(run.held_out)
    deciding = tree.decides(states)
    reached = tree.leaf_of(tree.read(states[deciding]))
    agreed = tree.agrees(states[deciding], run.held_out.actions[deciding])
    rows = []
    for leaf in tree.leaves:
        here = agreed[reached == leaf]
        agreement = here.mean() if len(here) else None
        rows.append(
            {
                "leaf": leaf,
                "action": tree.action_name(leaf),
                "share": len(here) / len(reached),
                "agreement": agreement,
                "rule": tree.rule(leaf),
            }
        )
    return pd.DataFrame(rows).astype({"agreement": float})


def run_tables(run: Run) -> dict[str, pd.DataFrame]:
    tables = {"results": runs_table([run])}
    if run.distilled:
        tables |= {"baselines": baselines_table(run), "boundary-states": boundary_table(run)}
    for name, model in Affine.among(run.surrogates).items():
        tables[f"{name}-coefficients"] = coefficients_table(model)
    for name, tree in run.trees.items():
        tables[f"{name}-leaves"] = leaves_table(run, tree)
    return tables


def short_number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def to_latex(table: pd.DataFrame) -> bytes:
    """A tabular for the booktabs package."""

    def cell(value: object) -> str:
        return short_number(value) if isinstance(value, float) else str(value).translate(_LATEX)

    return table.style.format(cell, na_rep="").format_index(cell, axis="columns").hide().to_latex(hrules=True).encode()


def write_table(table: pd.DataFrame, stem: Path) -> None:
    write_file(stem.with_name(f"{stem.name}.csv"), to_csv(table))
    write_file(stem.with_name(f"{stem.name}.tex"), to_latex(table))
