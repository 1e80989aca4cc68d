"""How an agent plays, in five to eight sentences. Each is a measured figure in words, and claims no more than that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from silver_core.account.account import Account, TreeRule
from silver_core.account.best_split import best_single_split
from silver_core.account.records import SILVER_SUFFIX, Effect
from silver_core.account.shapley_view import over_concepts
from silver_core.concepts import Column
from silver_core.phrasing import capitalised, listed, percent
from silver_core.runs.fidelity import TITLES, Fidelity
from silver_core.runs.findings import points, returns_beside
from silver_core.runs.predictability import best_decision_fidelity
from silver_core.stats import direction, flattened

ROUTE_FIDELITY = 0.7
"""A map of places that is right this often, and clearly beats every baseline, shows a route that is repeated."""
AGAINST_THE_BASELINE = {
    1: "",
    0: ", which the rules do not clearly beat",
    -1: ", which clearly beats the rules",
}
UNTESTED = "What it relies on has not been tested yet, so the map and the rules say what it does, and not why."
RULES_TOLD = 2
MOST_SENTENCES = 8
MOST_NAMED = 5


def few_named(parts: Sequence[str], word: str = "and") -> str:
    return listed(parts, f" {word} ", MOST_NAMED)


def gloss(column: Column) -> str:
    return f"{capitalised(column.name)}: {column.about[:1].lower()}{column.about[1:]}"


def _names(effects: Sequence[Effect], word: str = "and") -> str:
    return few_named([effect.name for effect in effects], word)


def _amounts(amounts: Sequence[float], worded: Callable[[float], str]) -> str:
    """One for each thing that `few_named` names, or their range where it leaves some out."""
    if len(amounts) <= MOST_NAMED:
        return listed(map(worded, amounts))
    return " to ".join(dict.fromkeys(map(worded, (min(amounts), max(amounts)))))


def _quoted(concepts: Sequence[str], word: str = "and") -> str:
    return few_named([f"“{name}”" for name in concepts], word)


def _pronoun(effects: Sequence[Effect]) -> str:
    return "each in turn" if len(effects) > 1 else "them" if effects[0].name.endswith("s") else "that"


def _not_its_score(effects: Sequence[Effect]) -> str:
    if any(direction(effect.score.effect) for effect in effects):
        return "its score not clearly more than a placebo does"
    return "not clearly its score"


def best_possible(account: Account) -> float | None:
    """The decision fidelity that no predictor can beat, for an agent that samples its moves. Otherwise None."""
    return best_decision_fidelity(account.run.card, account.run.held_out, account.concepts)


def repeats_routes(account: Account) -> bool:
    """Whether its place alone tells its move, and most of its held-out decisions are repeats."""
    by_map, baselines = account.found.policy_map.reported_fidelity, account.fit.habits.values()
    ahead = all((by_map.held_out.low or 0) > (baseline.high or 1) for baseline in baselines)
    mostly_repeats = by_map.fair is None or 2 * by_map.fair.new_count < by_map.fair.held_out_count
    return account.found.policy_map.axes is None and by_map.held_out.mean >= ROUTE_FIDELITY and ahead and mostly_repeats


@dataclass(frozen=True)
class _SummaryWriter:
    account: Account
    alone: bool

    def often(self, share: float) -> str:
        decision = self.account.concepts.decision
        return f"{percent(share)} of the time" if decision == "step" else f"at {percent(share)} of {decision}s"

    def right(self, fidelity: Fidelity) -> str:
        """A participant is spared the figures in brackets, except for the rules as a whole."""
        return fidelity.words(f"{self.account.concepts.decision}s", brief=self.alone)

    @property
    def denying(self) -> str:
        return "scrambling" if self.account.found.reliance.how == "borrowed" else "hiding"

    def introduction(self) -> str:
        figure, score = (
            self.account.concepts.figure,
            points(self.account.run, self.account.run.record.agent.returns.mean),
        )
        subject = "The agent plays" if figure == "the agent" else f"The agent controls {figure},"
        if not self.alone:
            return f"{subject} and scores {score} in an average game{self._scope()}."
        return f"{subject} and chooses a move at every {self.account.concepts.decision}{self._scope()}."

    def _scope(self) -> str:
        env = self.account.run.card.env
        if not env.several_controls:
            return ""
        return f"; of its {len(env.action_names)} controls, this account covers only “{env.action_names[env.focus]}”"

    def leaning(self) -> list[str]:
        if (sides := best_single_split(self.account)) is None:
            return []
        moves = self.account.concepts.moves
        first, second = (
            f"{side.condition}, its usual move is to {moves[side.move].about} ({percent(side.share)})" for side in sides
        )
        return [f"When {first}; when {second}."]

    def the_map(self) -> str:
        policy_map = self.account.found.policy_map
        known = "where it is and which way it came" if policy_map.cells[0].heading else "where it is"
        if policy_map.axes:
            known = _quoted(policy_map.concepts)
        on_map = "" if self.alone else " (see the map)"
        guess = f"knowing only {known}{on_map}, you would guess its move at {self.right(policy_map.reported_fidelity)}"
        if policy_map.unused_axes:
            return f"{capitalised(guess)}, though no test shows that it uses {_quoted(policy_map.unused_axes, 'or')}."
        if repeats_routes(self.account):
            return f"It mostly repeats one set of routes; {guess}."
        return f"{capitalised(guess)}."

    def _score_changes(self, effects: Sequence[Effect]) -> str:
        amounts = _amounts([abs(effect.score.effect.mean) for effect in effects], partial(points, self.account.run))
        return f"{amounts} points{self.account.found.reliance.per_stretch}"

    def needs(self, effects: Sequence[Effect]) -> str | None:
        """What changes its score, either way."""
        falls = sorted((e for e in effects if e.score_direction < 0), key=lambda effect: effect.score.effect.mean)
        rises = [effect for effect in effects if effect.score_direction > 0]
        clauses = []
        for group, use, verb in ((falls, "relies on {}", "costs"), (rises, "reacts to {} at a cost", "gains")):
            if group:
                test = f"{self.denying} {_pronoun(group)}"
                clauses.append(f"{use.format(_names(group))}: {test} {verb} it {self._score_changes(group)}")
        return f"It {'; and it '.join(clauses)}." if clauses else None

    def the_rest(self, effects: Sequence[Effect]) -> str | None:
        """What changes only its moves, and what changes nothing."""
        steering = [effect for effect in effects if effect.relies and not effect.score_direction]
        unclear = [effect for effect in effects if effect.unclear and not effect.unseen]
        unused = [effect for effect in effects if effect.unused and not effect.unseen]
        clauses = []
        if steering:
            shares = _amounts([effect.moves.effect.mean for effect in steering], percent)
            test = f"{self.denying} {_names(steering, 'or')}"
            score = f", but {_not_its_score(steering)}" * self.account.found.reliance.is_scored
            clauses.append(f"{test} changes {shares} of its moves{score}")
        if matched := [effect for effect in unclear if effect.placebo_matches]:
            clauses.append(f"it is unclear whether it uses {_names(matched, 'or')}, as a placebo does about as much")
        if undecided := [effect for effect in unclear if not effect.placebo_matches]:
            clauses.append(f"too few games were played to tell whether it uses {_names(undecided, 'or')}")
        if unseen := [effect for effect in effects if effect.unseen]:
            clauses.append(f"it cannot see {_names(unseen, 'or')}")
        if unused:
            clauses.append(f"there is no sign that it uses {_names(unused, 'or')}")
        return capitalised("; ".join(clauses)) + "." if clauses else None

    def near_and_far(self, near: Effect, far: Effect) -> str:
        def outcome(effect: Effect) -> str:
            if effect.score_direction:
                verb = "costs" if effect.score_direction < 0 else "gains"
                return f"{verb} it {self._score_changes([effect])}"
            if effect.steers:
                return f"changes {percent(effect.moves.effect.mean)} of its moves but {_not_its_score([effect])}"
            if effect.unclear:
                return "does about as much as a placebo" if effect.placebo_matches else "has an unclear effect"
            return "makes no clear difference"

        facts = f"hiding only the {near.name} {outcome(near)}, and hiding only the distant ones {outcome(far)}"
        if near.underplayed or direction(near.score.effect):
            return f"{capitalised(facts)}."
        return f"There is no sign that it gains by dodging or chasing {near.kind}: {facts}."

    def ablations(self) -> list[str]:
        if not self.account.found.has_ablations:
            return [UNTESTED]
        effects = self.account.found.reliance.effects
        whole = [effect for effect in effects if effect.reach == "all"]
        parts = {(effect.kind, effect.reach): effect for effect in effects}
        split = [effect.kind for effect in whole if effect.relies and (effect.kind, "near") in parts][:1]
        split *= self.account.found.reliance.is_scored  # near and far are told apart by what they cost
        sentences = [self.needs(whole), *(self.near_and_far(parts[k, "near"], parts[k, "far"]) for k in split)]
        told = [sentence for sentence in (*sentences, self.the_rest(whole)) if sentence]
        return told or ["Nothing could be hidden from it, so what it relies on is untested."]

    def unused_in_rules(self) -> list[str]:
        fit = self.account.fit
        if not fit.unused_asked:
            return []
        them = "that" if len(fit.unused_asked) == 1 else "those"
        return [
            f"No test shows that it uses {_quoted(fit.unused_asked, 'or')}, yet the rules ask about {them}: "
            f"otherwise they would be right {100 * fit.cost_without:.0f} percentage points less often."
        ]

    def rule(self, rule: TreeRule, first: bool) -> str:
        assert rule.fidelity is not None
        right = rule.fidelity.words("cases", brief=self.alone)
        opening = "One rule" if first else "Another"
        return f"{opening} applies {self.often(rule.share)}, and is right in {right}: “{rule.text}”"

    def _beside_the_rules(self) -> str:
        """The best baseline and the upper bound, by the measure that the rules' own figure leads with."""
        account, measure = self.account, self.account.fidelity.lead
        baseline = account.fit.baselines[account.best_baseline].by(measure)
        upper_bound, margin = account.fit.upper_bound.by(measure), account.fit.margin
        assert baseline is not None and upper_bound is not None
        guess = f"the best simple guess, “{account.best_baseline}”"
        where = {"new": "on the new ones", "off_route": "after a detour"}.get(measure, "there")
        beside = f"{where} a far larger model gets {percent(upper_bound.mean)}, and {guess}, {percent(baseline.mean)}"
        return beside + (AGAINST_THE_BASELINE[direction(margin)] if margin else "")

    def trust(self) -> str:
        account = self.account
        rules = f"Together, {account.tree.size} such rules give" if account.tree.size > 1 else "That rule gives"
        right = account.fidelity.words(f"{account.concepts.decision}s")
        sentence = f"{rules} its move at {right}; {self._beside_the_rules()}"
        if (best := best_possible(account)) is not None:
            sentence += (
                f"; it draws its moves at random, so nothing could be right more than {percent(best)} of the time"
            )
        if not self.alone:
            how = ", with the agent on the other controls," if account.run.card.env.several_controls else " alone"
            score = points(account.run, account.result.returns.mean)
            sentence += f"; playing by the rules{how} scores {score}"
            sentence += returns_beside(account.result, account.run.record.agent)[1]
        return f"{sentence}."


def introduction(account: Account) -> str:
    """What the agent controls, and its mean return."""
    return _SummaryWriter(account, alone=False).introduction()


def told_rules(account: Account) -> list[TreeRule]:
    """Those that explain most for their length: that cover many decisions, and get them right."""

    def worth(rule: TreeRule) -> float:
        return rule.share * (rule.agreement or 0) ** 2 / (1 + len(account.tree.conditions(rule.leaf)))

    used = [rule for rule in account.rules if rule.agreement is not None]
    return sorted(used, key=worth, reverse=True)[:RULES_TOLD]


def summary(account: Account, alone: bool = False) -> list[str]:
    """With `alone`, it mentions no map and no total score, which a participant may be asked to guess."""
    writer = _SummaryWriter(account, alone)
    rules = [writer.rule(rule, first=not place) for place, rule in enumerate(told_rules(account))]
    findings = [writer.the_map(), *writer.ablations(), *writer.unused_in_rules()]
    body = [*findings, *rules[: MOST_SENTENCES - len(findings) - 2], writer.trust()]
    leaning = writer.leaning() if len(body) + 2 <= MOST_SENTENCES else []
    return [writer.introduction(), *leaning, *body]


def _fair(name: str, fidelity: Fidelity | None) -> dict[str, float | None]:
    return fidelity.fair.figures(name) if fidelity and fidelity.fair else {}


def _rule_figures(rule: TreeRule) -> dict[str, Any]:
    return {"rule": rule.text, "share": rule.share, "agreement": rule.agreement, **_fair("agreement", rule.fidelity)}


def _baseline_figures(account: Account) -> dict[str, Any]:
    """`baselines`, and the same by each fair measure, such as `baselines_new`."""
    by_key: dict[str, Any] = {}
    for measure in TITLES:
        estimates = {name: baseline.by(measure) for name, baseline in account.fit.baselines.items()}
        key = "baselines" if measure == "held_out" else f"baselines_{measure}"
        by_key[key] = {name: estimate and estimate.mean for name, estimate in estimates.items()}
    return by_key


def _score_figures(name: str, effect: Effect | None) -> dict[str, Any]:
    """All are None without an `effect`."""
    return {
        f"changes_{name}": effect.score_direction != 0 if effect else None,
        **flattened(f"{name}_change", effect.score.effect if effect else None),
        **flattened(f"placebo_{name}_change", effect.score.placebo if effect else None),
    }


def _effect_figures(effect: Effect, in_stretches: bool) -> dict[str, Any]:
    return {
        "name": effect.name,
        "relies": effect.relies,
        "unclear": effect.unclear,
        "cannot_see": effect.unseen,
        "changes_moves": effect.steers,
        **flattened("action_change", effect.moves.effect),
        **flattened("placebo_action_change", effect.moves.placebo),
        **_score_figures("return", None if in_stretches else effect),
        **_score_figures("stretch_reward", effect if in_stretches else None),
        "trials": effect.trials,
    }


def _shapley_figures(account: Account) -> dict[str, Any]:
    view = over_concepts(account.run, account.found)
    return {
        "importance": dict(zip(view.names, view.importance.tolist(), strict=True)),
        "noise_floor": view.floor,
        "noise_share_of_top": view.floor_share,
    }


def figures(account: Account) -> dict[str, Any]:
    """The summary and all that it rests on, as plain JSON values."""
    run, found = account.run, account.found
    fair = account.fidelity.fair
    tree = {
        **account.result.figures(),
        "decisions": account.fit.decisions,
        "new_decisions": fair and fair.new_count,
        "unused_concepts_asked": list(account.fit.unused_asked),
        "rules": [_rule_figures(rule) for rule in account.rules],
    }
    return {
        "name": run.name,
        "summary": summary(account),
        "agent": {"name": run.card.name, **run.record.agent.figures()},
        "tree": tree,
        **_baseline_figures(account),
        "best_possible_decision_fidelity": best_possible(account),
        **flattened("ceiling", account.fit.ceiling),
        **_fair("ceiling", account.fit.upper_bound),
        "map": {
            "axes": found.policy_map.concepts,
            **flattened("decision_fidelity", found.policy_map.fidelity),
            **_fair("decision_fidelity", found.policy_map.reported_fidelity),
        },
        "reliance": [_effect_figures(effect, bool(found.reliance.stretch)) for effect in found.reliance.effects],
        "reliance_games": found.reliance.games,
        "reliance_stretch_steps": found.reliance.stretch,
        "untested": list(found.reliance.untested),
        "shapley": _shapley_figures(account) if account.is_tested else None,
        "silver": {name: result.figures() for name, result in run.results.items() if name.endswith(SILVER_SUFFIX)},
    }
