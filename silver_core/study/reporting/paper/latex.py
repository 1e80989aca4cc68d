"""Tables as LaTeX. Pandas' own writer can neither wrap a column nor escape `<`."""

import re
from collections.abc import Iterable

from silver_core.study.reporting.paper.methods import rendered
from silver_core.study.reporting.tables import OF_WORDS, Table

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$"}
)


def _escaped(text: str) -> str:
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", text.translate(_ESCAPES))


def _row(cells: Iterable[str]) -> str:
    return " & ".join(map(_escaped, cells))


def latex(table: Table, caption: str, label: str) -> str:
    """A table across the page. Each measure heads its own rows, which spares a wide column."""
    cells = table.cells.drop(columns="Measure", errors="ignore")
    lines = []
    heading = None
    for measure, row in zip(table.cells.get("Measure", [None] * len(cells)), cells.to_numpy(), strict=True):
        if measure != heading:
            heading = measure
            lines.append(rf"\addlinespace\multicolumn{{{len(row)}}}{{l}}{{\emph{{{_escaped(measure)}}}}}")
        lines.append(_row(row))
    return rendered(
        "table.tex",
        caption=_escaped(" ".join([caption, *table.notes])),
        label=label,
        columns="".join(r">{\raggedright\arraybackslash}X" if name in OF_WORDS else "l" for name in cells.columns),
        header=_row(cells.columns),
        lines=lines,
    )
