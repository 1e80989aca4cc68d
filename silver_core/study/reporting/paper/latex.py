"""Tables as LaTeX. Pandas' own writer can neither wrap a column nor escape `<`."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

import numpy as np
import pandas as pd
from anyascii import anyascii

from silver_core.study.reporting.tables import TextTable

LINE_CHARACTERS = 80
"""What fits across the text of LaTeX's `article` class, which is narrower than most journals'."""
LONGEST_WORD = 12
"""A longer word may break anywhere, so that no name is wider than its column."""
MOST_LINES_IN_A_FLOAT = 35
"""A float cannot break across pages, and a `longtable` cannot stand in two columns, so each has its use."""

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$"}
)
_BEYOND_PDFLATEX = re.compile("[^ -~À-ÏÑ-Ýß-ïñ-ýÿ‘’“”–—±]")
_BREAK = r"\penalty700{}"


def _plain(word: str) -> str:
    """A word in Latin letters."""
    characters = [character.translate(_ESCAPES) for character in word]
    return (_BREAK if len(word) > LONGEST_WORD else "").join(characters)


def _in_own_script(words: list[str]) -> str:
    r"""`\silvername{direction}{words}{in Latin letters}`. By default it prints the last, which any LaTeX can."""
    text = " ".join(words)
    is_right_to_left = any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
    # Chinese and Japanese have no spaces, and break between any two characters.
    original = "".join(c.translate(_ESCAPES) + _BREAK * (unicodedata.east_asian_width(c) == "W") for c in text)
    latin = " ".join(map(_plain, anyascii(text).split()))
    if is_right_to_left and re.search("[A-Za-z0-9]", text):
        return latin  # One direction for the whole would write the Latin letters or digits backwards.
    return rf"\silvername{{{'TRT' if is_right_to_left else 'TLT'}}}{{{original}}}{{{latin}}}"


def _escaped(text: str) -> str:
    words = "".join(c if unicodedata.category(c) != "Cc" else " " for c in unicodedata.normalize("NFC", text)).split()
    parts: list[str] = []
    for is_foreign, run in groupby(words, lambda word: bool(_BEYOND_PDFLATEX.search(word))):
        own = list(run)
        parts += [_in_own_script(own)] if is_foreign else map(_plain, own)
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", " ".join(parts))


def _row(cells: Iterable[str]) -> str:
    return " & ".join(map(_escaped, cells)) + r" \\"


def _widths(cells: pd.DataFrame) -> np.ndarray:
    """In characters. Each column holds its longest word, and what is left of the line goes to the longer texts."""
    columns = [[name, *cells[name]] for name in cells]
    words = np.array([max(len(word) for text in column for word in text.split()) for column in columns])
    least = np.minimum(words, LONGEST_WORD) + 1
    wanted = np.array([max(map(len, column)) for column in columns]) + 1 - least
    return least + wanted * np.clip((LINE_CHARACTERS - least.sum()) / max(1, wanted.sum()), 0, None)


def latex(table: TextTable, caption: str, label: str) -> str:
    """A table as wide as the text. Each measure heads its own rows, which saves a wide column.

    Args:
        table: Its notes follow the caption.
        caption: Plain text.
        label: It is referred to as `tab:LABEL`.
    """
    cells = table.cells.drop(columns="Measure", errors="ignore").replace("^< ", "<", regex=True)
    widths = _widths(cells)
    rows = []
    heading = None
    for measure, row in zip(table.cells.get("Measure", [None] * len(cells)), cells.to_numpy(), strict=True):
        if measure != heading:
            heading = measure
            span = rf"\multicolumn{{{len(row)}}}{{@{{}}p{{\textwidth}}@{{}}}}"
            rows.append(rf"\addlinespace{span}{{\raggedright\emph{{{_escaped(measure)}}}}} \\*")
        rows.append(_row(row))
    lines = len(rows) - len(cells) + np.ceil(cells.map(len) / (widths - 1)).max(axis=1).sum()
    room = rf"(\textwidth-{2 * len(widths) - 2}\tabcolsep)"
    columns = "".join(
        rf">{{\raggedright\arraybackslash}}p{{\dimexpr{room}*{int(share)}/1000}}"
        for share in 1000 * widths / widths.sum()
    )
    size = r"\scriptsize" if widths.sum() > LINE_CHARACTERS + 1 else r"\footnotesize"
    setup = [r"\providecommand{\silvername}[3]{#3}", size, r"\setlength{\tabcolsep}{2pt}"]
    titled = rf"\caption{{{_escaped(' '.join([caption, *table.notes]))}}}\label{{tab:{label}}}"
    header = [r"\toprule", _row(cells.columns), r"\midrule"]
    if lines <= MOST_LINES_IN_A_FLOAT:
        body = [r"\begin{table*}", titled, *setup, rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}", *header, *rows]
        body += [r"\bottomrule", r"\end{tabular}", r"\end{table*}"]
    else:
        body = [r"% In a paper of two columns, put \onecolumn before this table.", r"\begingroup", *setup]
        body += [
            r"\setlength{\LTcapwidth}{\textwidth}",
            rf"\begin{{longtable}}{{@{{}}{columns}@{{}}}}",
            titled + r" \\",
        ]
        body += [*header, r"\endfirsthead", *header, r"\endhead", r"\bottomrule", r"\endfoot", *rows]
        body += [r"\end{longtable}", r"\endgroup"]
    return "\n".join([r"% Needs \usepackage{array,booktabs,longtable}", *body, ""])
