"""A run's findings, diagnosis and account as HTML, for the report and the run's page alike."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import jinja2
from markupsafe import Markup

from silver_core.account.account import Account
from silver_core.explanations.blocks import Flowchart, Picture, Row, Text
from silver_core.explanations.opening import opening
from silver_core.findings.diagnosis_view import diagnosis_view
from silver_core.findings.headline import Findings
from silver_core.findings.of_objects import ObjectReport
from silver_core.report.blocks import TEMPLATES, blocks_html
from silver_core.runs.run import Run


@dataclass(frozen=True)
class OpeningHtml:
    """To be put in a page that has `blocks_style()`. Each page has its own way to draw the tree."""

    above: Markup
    tree: Flowchart
    below: Markup


@cache
def _macros() -> Any:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)
    pages.filters["blocks"] = blocks_html
    return pages.get_template("opening.html").module


def opening_style() -> Markup:
    """For a page that shows the diagnosis or the account without the findings."""
    return _macros().style()


@lru_cache(2)
def findings_html(findings: Findings) -> Markup:
    """The headline and the findings, with the style that the other parts need. They follow it."""
    return opening_style() + _macros().findings(findings)


@lru_cache(2)
def diagnosis_html(findings: Findings) -> Markup:
    """Empty for a run without a diagnosis."""
    if findings.diagnosis is None:
        return Markup()
    return _macros().diagnosis(diagnosis_view(findings.run, findings.diagnosis, findings.account))


def fallback_html(run: Run) -> Markup:
    """What stands in place of an account where no objects were found. Empty for any other run."""
    if (report := ObjectReport.in_place_of_an_account(run)) is None:
        return Markup()
    maps = [Picture.of(one, "A saliency map", "Yellow marks where it looks.") for one in report.saliency_maps()]
    return blocks_html((Text(text=" ".join(report.fallback())), *([Row(blocks=maps)] if maps else [])))


@lru_cache(2)
def opening_html(account: Account) -> OpeningHtml:
    parts = opening(account)
    return OpeningHtml(_macros().above(parts), parts.tree, _macros().below(parts))
