"""The opening of an explained run as HTML, for the report and the run's page alike."""

from dataclasses import dataclass
from functools import lru_cache

import jinja2
from markupsafe import Markup

from silver_core.account.account import Account
from silver_core.explanations.blocks import Flowchart
from silver_core.explanations.opening import opening
from silver_core.report.blocks import TEMPLATES, blocks_html


@dataclass(frozen=True)
class OpeningHtml:
    """To be put in a page that has `blocks_style()`. Each page has its own way to draw the tree."""

    above: Markup
    tree: Flowchart
    below: Markup


@lru_cache(2)
def opening_html(account: Account) -> OpeningHtml:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)
    pages.filters["blocks"] = blocks_html
    macros = vars(pages.get_template("opening.html").module)
    parts = opening(account)
    return OpeningHtml(macros["style"]() + macros["above"](parts), parts.tree, macros["below"](parts))
