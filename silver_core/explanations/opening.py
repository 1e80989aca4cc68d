"""The account in full, as the run's page and the report give it. It arranges the explanations' blocks."""

from dataclasses import dataclass

from silver_core.account.account import Account
from silver_core.account.records import SILVER_SUFFIX, Ablations, Effect
from silver_core.account.summary import few_named, summary
from silver_core.explanations.blocks import Clip, Flowchart, Picture, Table, Text
from silver_core.explanations.policy_map import map_picture
from silver_core.explanations.summary import illustrated, terms
from silver_core.figures.trees import boxes_of
from silver_core.phrasing import capitalised, percent
from silver_core.runs.fidelity import TITLES, Fidelity, about_measures, measured, share_text
from silver_core.runs.findings import return_style
from silver_core.runs.records import CONCEPT_TREE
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
    summary: Text
    terms: Text
    map: Picture
    clip: Clip | None
    tree_guide: Text
    tree: Flowchart
    rules: tuple[tuple[Picture | Text, Text], ...]
    """Each rule with how well it holds, the most used first."""
    reliance: tuple[Table, Text] | None
    """None until the ablations have been measured in full."""
    fidelity: tuple[Table, Text]


def _verdict(effect: Effect) -> str:
    if effect.score_direction:
        return "Yes: it scores less" if effect.score_direction < 0 else "Yes: it scores more"
    if effect.unseen:
        return "No: it cannot see it"
    if effect.steers:
        return "It sways its moves"
    if effect.unclear:
        return (
            "Unclear: a placebo does about as much" if effect.placebo_matches else "Unclear: too few episodes to tell"
        )
    return "No sign of it"


def _signed(estimate: Estimate, style: str) -> str:
    if estimate.mean == 0 and not estimate.high:
        return "none"
    return estimate.text(style).replace("-", "−")


def _about_intervals(ablations: Ablations) -> list[str]:
    episodes = f"{ablations.games} episode{'s' * (ablations.games > 1)}"
    if ablations.stretch:
        notes = [
            f"Its episodes are long, so each test plays stretches of {ablations.stretch:,} steps from moments of "
            f"{episodes}. What they cost is not a change in a whole episode's score.",
            "Brackets hold 95% intervals across stretches.",
        ]
    elif ablations.games > 1:
        notes = [f"Brackets hold 95% intervals, across up to {episodes}."]
    else:
        return ["One episode gives no interval."]
    if counts := [effect.trials for effect in ablations.effects if effect.trials]:
        span = " to ".join(dict.fromkeys(map(str, (min(counts), max(counts)))))
        notes.append(
            f"Scores rest on {span} of them: a test may stop once it is settled, and its interval allows for that."
        )
    return notes


def ablation_blocks(account: Account) -> tuple[Table, Text]:
    ablations, style = account.found.reliance, f"+z{return_style(account.run.record.agent)}"
    with_placebo = ablations.how == "painted"
    rows = []
    for effect in ablations.effects:
        moves = [share_text(effect.moves.effect), *[percent(effect.moves.placebo.mean)] * with_placebo]
        placebo = _signed(Estimate(mean=effect.score.placebo.mean), style)
        score = [_signed(effect.score.effect, style), *[placebo] * with_placebo]
        rows.append((capitalised(effect.name), _verdict(effect), *moves, *score))
    beside = ["Placebo"] * with_placebo
    header = ("Scrambled" if ablations.how == "borrowed" else "Hidden", "Relied on?")
    table = Table(
        header=(*header, "Moves that change", *beside, f"Change in score{ablations.per_stretch}", *beside),
        rows=rows,
        marked=[row for row, effect in enumerate(ablations.effects) if effect.score_direction],
        prose=True,
    )
    notes = [_METHODS[ablations.how], *_about_intervals(ablations)]
    if ablations.untested:
        notes.append(f"Not tested: {few_named(ablations.untested)}.")
    return table, Text(text=" ".join(notes), style="note")


def _predictors(account: Account) -> dict[str, Fidelity]:
    """The concept tree first. A model is called what the run's other tables call it."""
    size = account.tree.size
    silver = {
        f"SILVER's {name}": result.reported_fidelity
        for name, result in account.run.results.items()
        if name.endswith(SILVER_SUFFIX) and result.reported_fidelity
    }
    return {
        f"The {size} rule{'s' * (size > 1)} of {CONCEPT_TREE}": account.fidelity,
        **{f"Baseline: {name}": fidelity for name, fidelity in account.fit.baselines.items()},
        **silver,
        "The map": account.found.policy_map.reported_fidelity,
        "Upper bound: a far larger model": account.fit.upper_bound,
    }


def fidelity_blocks(account: Account) -> tuple[Table, Text]:
    """Every predictor of the agent's move, ranked by the measure that the tree's figure leads with."""
    predictors, tree = _predictors(account), account.fidelity
    measures = measured([tree])
    ranking = {name: (fidelity.by(tree.lead) or Estimate(mean=0)).mean for name, fidelity in predictors.items()}
    names = sorted(predictors, key=lambda name: -ranking[name])
    table = Table(
        header=("Predictor", *(TITLES[measure] for measure in measures)),
        rows=[(name, *(predictors[name].cell(measure) for measure in measures)) for name in names],
        marked=[names.index(next(iter(predictors)))],
    )
    units = f"{account.concepts.decision}s"
    counts = "Explain the run again for the figures on new decisions and after a detour."
    if tree.fair:
        counts = f"Of {tree.fair.held_out_count:,} held-out {units}, {tree.fair.new_count:,} are new to the tree."
    notes = [
        "How often each names the agent's move.",
        about_measures(measures, units),
        counts,
        "The upper bound is too large to read; it shows about how far these concepts can go.",
        "The rules describe what the agent does, which need not be why: only ablations show a cause.",
    ]
    return table, Text(text=" ".join(notes), style="note")


def opening(account: Account) -> Opening:
    rules = []
    for rule in account.rules:
        record = "Never met in the held-out episodes."
        if rule.fidelity:
            share = percent(rule.share)
            record = f"Applies at {share} of {account.concepts.decision}s; right in {rule.fidelity.words('cases')}."
        rules.append((illustrated(account, rule), Text(text=record, style="note")))
    video = account.clip()
    return Opening(
        summary=Text(points=summary(account)),
        terms=terms(account),
        map=map_picture(account),
        clip=Clip.of(video, "The agent playing", "The first of its held-out episodes.") if video else None,
        tree_guide=Text(
            text=TREE_GUIDE + FALLBACKS * any(len(moves) > 1 for moves in account.tree.choices.values()), style="note"
        ),
        tree=Flowchart(boxes=boxes_of(account.tree)),
        rules=tuple(rules),
        reliance=ablation_blocks(account) if account.is_tested else None,
        fidelity=fidelity_blocks(account),
    )
