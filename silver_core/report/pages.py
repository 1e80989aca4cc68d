"""Self-contained pages for a paper's supplement: no network, with trees as inline SVG."""

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2
import pandas as pd
import plotly.graph_objects as go
import tomli_w
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from silver_core.account.account import account_of
from silver_core.account.shapley_view import about_concept_values, over_concepts
from silver_core.explanations import explanations_of
from silver_core.explanations.exhibits import exhibit
from silver_core.explanations.policy_map import PolicyMapExplanation
from silver_core.explanations.summary import Summary
from silver_core.figures import performance, shapley, tables
from silver_core.files.atomic import write_file
from silver_core.findings.headline import findings_of
from silver_core.report.blocks import TEMPLATES, blocks_html, blocks_style
from silver_core.report.opening import diagnosis_html, fallback_html, findings_html, opening_html
from silver_core.runs import findings
from silver_core.runs.run import Run
from silver_core.runs.shapley_view import over_features


def _plot(figure: go.Figure) -> Markup:
    figure.update_layout(template="plotly_white")
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False}))


def _table(table: pd.DataFrame) -> Markup:
    return Markup(table.to_html(index=False, border=0, na_rep="", float_format=tables.short_number))


def _render(template: str, **values: object) -> str:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)
    pages.filters |= {"plot": _plot, "table": _table, "base64": lambda content: base64.b64encode(content).decode()}
    pages.filters |= {"blocks": blocks_html, "exhibit": exhibit, "over_features": over_features}
    modules = {"performance": performance, "shapley": shapley, "tables": tables, "findings": findings}
    return pages.get_template(template).render(plotly=Markup(get_plotlyjs()), style=blocks_style(), **modules, **values)


def report(run: Run) -> str:
    settings = tomli_w.dumps(run.record.settings.model_dump(mode="json", exclude_none=True))
    account = account_of(run)
    # The opening shows the summary and the map already.
    explanations = [
        found for found in explanations_of(run).values() if not isinstance(found, Summary | PolicyMapExplanation)
    ]
    views = {"the agent's features": (over_features(run), findings.attribution(run))} if run.distilled else {}
    if account and account.is_tested:
        view = over_concepts(run, account.found)
        views = {"concepts": (view, about_concept_values(account.found, view))} | views
    opening = opening_html(account) if account else None
    found = findings_of(run)
    top = findings_html(found) + diagnosis_html(found) if found else None
    instead = fallback_html(run)
    return _render(
        "run.html",
        run=run,
        top=top,
        instead=instead,
        opening=opening,
        views=views,
        explanations=explanations,
        settings=settings,
    )


def write_report(run: Run, path: Path, tables_folder: Path | None = None) -> None:
    """Write a run's report as one HTML file.

    Args:
        run: A finished run.
        path: The file to write.
        tables_folder: If given, it gets the run's tables as CSV and LaTeX.
    """
    write_file(path, report(run))
    if tables_folder:
        for name, table in tables.run_tables(run).items():
            tables.write_table(table, tables_folder / name)


def comparison_page(runs: Sequence[Run]) -> str:
    by_environment: dict[str, list[Run]] = {}
    for run in runs:
        by_environment.setdefault(run.card.env.title, []).append(run)
    return _render("comparison.html", by_environment=by_environment)
