"""The numbers that a participant sees beside a condition's surrogate, as a version stores them."""

from collections.abc import Sequence
from typing import Self

from silver_core.explanations.blocks import Blocks, Row, Table, Text, flattened
from silver_core.files.frozen import Frozen
from silver_core.surrogates.base import number_text


class Worksheet(Frozen):
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    guide: str = ""
    lookup: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, blocks: Blocks) -> Self:
        """From a table, with perhaps a text before it and a table of totals after it."""
        table, *more = (block for block in flattened(blocks) if isinstance(block, Table))
        guide = " ".join(block.text for block in blocks if isinstance(block, Text))
        return cls(header=table.header, rows=table.rows, guide=guide, lookup=more[0].rows if more else ())

    def blocks(self) -> Blocks:
        table = Table(header=self.header, rows=self.rows)
        lookup = Table(header=("Total", "Action"), rows=self.lookup)
        tables = Row(blocks=(table, lookup)) if self.lookup else table
        return (Text(text=self.guide), tables) if self.guide else (tables,)


def values_sheet(names: Sequence[str], state: Sequence[float]) -> Worksheet:
    return Worksheet(header=("Measure", "Value"), rows=list(zip(names, map(number_text, state), strict=True)))
