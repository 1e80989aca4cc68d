"""What the run's page and the report open with. It is no kind of its own: it arranges the others' blocks."""

from dataclasses import dataclass

from silver_core.account.account import Account
from silver_core.account.records import SILVER_SUFFIX, Effect
from silver_core.account.summary import few_named, percent, summary
from silver_core.explanations.blocks import Clip, Flowchart, Picture, Table, Text
from silver_core.explanations.policy_map import map_picture
from silver_core.explanations.summary import illustrated, terms
from silver_core.figures.trees import boxes_of
from silver_core.phrasing import capitalised
from silver_core.runs.findings import return_style
from silver_core.schema.cards import Estimate

TREE_GUIDE = "Begin at Start, and answer each question until you reach a coloured box, which names the move."
FALLBACKS = " Where a wall or the like rules that move out, take the next that it names."
_METHODS = {
    "painted": (
        "Each thing was painted out of the pictures that the agent sees, while the real game went on. Any odd pixel "
        "can upset it, so a placebo changes as many pixels in the scenery, and only an effect beyond that counts."
    ),
    "forgotten": (
        "Each thing was taken out of what the agent reads, while the real game went on. It reads nothing that "
        "cannot matter, so a placebo changes nothing."
    ),
    "borrowed": (
        "Each number was scrambled: the agent was given its value from other moments, while the real game went on. "
        "It is given nothing that cannot matter, so a placebo changes nothing."
    ),
}


@dataclass(frozen=True)
class Opening:
    goal: Text
    summary: Text
    terms: Text
    map: Picture
    clip: Clip | None
    tree_guide: Text
    tree: Flowchart
    rules: tuple[tuple[Picture | Text, Text], ...]
    """Each rule with how well it holds, the most used first."""
    reliance: tuple[Table, Text]
    fidelity: tuple[Table, Text]


def _verdict(effect: Effect) -> str:
    if effect.score_direction:
        return "Yes: it scores less" if effect.score_direction < 0 else "Yes: it scores more"
    if effect.steers:
        return "It sways its moves"
    return "Unclear: a placebo does as much" if effect.unclear else "No sign of it"


def _signed(estimate: Estimate, style: str) -> str:
    if estimate.mean == 0 and not estimate.high:
        return "none"
    return estimate.text(style).replace("-", "−")


def reliance_blocks(account: Account) -> tuple[Table, Text]:
    reliance, style = account.found.reliance, f"+z{return_style(account.run.record.agent)}"
    with_placebo = reliance.how == "painted"
    rows = []
    for effect in reliance.effects:
        moves = [effect.moves.effect.text(".0%"), *[f"{effect.moves.placebo.mean:.0%}"] * with_placebo]
        placebo = _signed(Estimate(mean=effect.score.placebo.mean), style)
        score = [_signed(effect.score.effect, style), *[placebo] * with_placebo]
        rows.append((capitalised(effect.name), _verdict(effect), *moves, *score))
    beside = ["Placebo"] * with_placebo
    header = ("Scrambled" if reliance.how == "borrowed" else "Hidden", "Relied on?")
    table = Table(
        header=(*header, "Moves that change", *beside, "Change in score", *beside),
        rows=rows,
        marked=[row for row, effect in enumerate(reliance.effects) if effect.score_direction],
        prose=True,
    )
    notes = [_METHODS[reliance.how], f"Brackets hold 95% intervals, across up to {reliance.games} games."]
    if reliance.untested:
        notes.append(f"Not tested: {few_named(reliance.untested)}.")
    return table, Text(text=" ".join(notes), style="note")


def fidelity_blocks(account: Account) -> tuple[Table, Text]:
    fit, results = account.fit, account.run.results
    ours = f"The tree of {account.tree.size} rules"
    silver = {
        f"SILVER's {name.removesuffix(SILVER_SUFFIX)} model": result.decision_fidelity
        for name, result in results.items()
        if name.endswith(SILVER_SUFFIX) and result.decision_fidelity
    }
    guessers = {
        **{f"Guess: {habit}": fidelity for habit, fidelity in fit.habits.items()},
        **silver,
        "The map": account.found.policy_map.fidelity,
        ours: account.decision_fidelity,
        "The ceiling: a far larger model": fit.ceiling,
    }
    names = sorted(guessers, key=lambda name: -guessers[name].mean)
    table = Table(
        header=("Predictor", "Right"),
        rows=[(name, guessers[name].text(".0%")) for name in names],
        bars=[guessers[name].mean for name in names],
        marked=[names.index(ours)],
    )
    note = (
        f"How often each names the agent's move, at {fit.decisions:,} {account.concepts.decision}s in games that none "
        "of them had seen. The ceiling is too large to read; it shows about how far these concepts can go. "
        "The rules describe what the agent does, which need not be why: only hiding things shows a cause."
    )
    return table, Text(text=note, style="note")


def opening(account: Account) -> Opening:
    rules = []
    for rule in account.rules:
        record = "Never met in the held-out games."
        if rule.agreement is not None:
            share = percent(rule.share)
            record = f"Applies at {share} of {account.concepts.decision}s; right {rule.agreement:.0%} of the time."
        rules.append((illustrated(account, rule), Text(text=record, style="note")))
    film = account.clip()
    return Opening(
        goal=Text(text=account.concepts.goal),
        summary=Text(points=summary(account)),
        terms=terms(account),
        map=map_picture(account),
        clip=Clip.of(film, "The agent playing", "The first of its test games.") if film else None,
        tree_guide=Text(
            text=TREE_GUIDE + FALLBACKS * any(len(moves) > 1 for moves in account.tree.choices.values()), style="note"
        ),
        tree=Flowchart(boxes=boxes_of(account.tree)),
        rules=tuple(rules),
        reliance=reliance_blocks(account),
        fidelity=fidelity_blocks(account),
    )
