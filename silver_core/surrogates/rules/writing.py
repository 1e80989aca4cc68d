"""From a concept tree to the rule file that reads back as the same tree."""

from collections.abc import Iterator

from silver_core.concepts import Concepts
from silver_core.concepts.words import limit_of, side_words
from silver_core.surrogates.concept_tree import ConceptTree
from silver_core.surrogates.rules.reading import FORMAT

_GUIDE = (
    "# Read from the top, and take the first move that you reach. In a list, the first possible move is taken.",
    "# Edit it, and play it with: silver import THIS-FILE --env {env} --name NAME",
)


def _leaves_under(tree: ConceptTree, index: int) -> int:
    node = tree.nodes[index]
    return _leaves_under(tree, node.low) + _leaves_under(tree, node.high) if node.quantity else 1


def _condition(tree: ConceptTree, index: int, above: bool) -> tuple[str, str]:
    """One side of a split, and a comment that puts a landmark into words."""
    node = tree.nodes[index]
    assert node.quantity is not None
    column = tree.columns[node.quantity.feature]
    if column.kind == "flag":
        return column.name if above else column.opposite or f"not {column.name}", ""
    limit, included = limit_of(node.threshold)
    sign = (">" if included else ">=") if above else ("<=" if included else "<")
    is_landmark = any(cut.threshold == node.threshold for cut in column.cuts)
    comment = f"  # {side_words(column, node.threshold, above)}" if is_landmark else ""
    return f"{column.name} {sign} {limit.replace('−', '-')}", comment


def _branch(tree: ConceptTree, opening: str, comment: str, index: int, indent: str) -> Iterator[str]:
    if tree.nodes[index].quantity is None:
        yield f"{indent}{opening}: {tree.action_name(index)}{comment}"
    else:
        yield f"{indent}{opening}:{comment}"
        yield from _lines(tree, index, indent + "    ")


def _lines(tree: ConceptTree, index: int, indent: str) -> Iterator[str]:
    """The smaller side of each split is the one that is indented, so that the file stays shallow."""
    keyword = "if"
    while (node := tree.nodes[index]).quantity:
        low, high = _leaves_under(tree, node.low), _leaves_under(tree, node.high)
        above = high < low or (high == low and tree.is_flag(node.quantity))
        condition, comment = _condition(tree, index, above)
        yield from _branch(tree, f"{keyword} {condition}", comment, node.high if above else node.low, indent)
        keyword = "else if"
        index = node.low if above else node.high
    yield f"{indent}{'else: ' if keyword == 'else if' else ''}{tree.action_name(index)}"


def rule_text(tree: ConceptTree) -> str:
    env = tree.labels.env
    assert env is not None
    guide = [line.format(env=" ".join(env.id.split())) for line in _GUIDE]
    return "\n".join([*guide, f"format: {FORMAT}", f"game: {env.title}", "", *_lines(tree, 0, "")]) + "\n"


def vocabulary(concepts: Concepts) -> list[dict[str, str]]:
    """All that a game's rule files can name, one row a concept, move or tactic."""
    rows = []
    for column in concepts.columns:
        kind = "true or false" if column.kind == "flag" else f"number of {column.unit}" if column.unit else "number"
        stand_ins = [one for one in (column.none, column.cap) if one and one.value is not None]
        about = " ".join([column.about, *(f"It counts as {one.value:g} where {one.statement}." for one in stand_ins)])
        rows.append({"name": column.name, "kind": kind, "group": column.group, "about": about.strip()})
    rows += [{"name": move.name, "kind": "move", "group": "", "about": move.about} for move in concepts.moves]
    return rows + [{"name": way.name, "kind": "tactic", "group": "", "about": way.about} for way in concepts.tactics]
