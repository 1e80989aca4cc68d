"""How an agent plays, in five to eight sentences. Each is a measured figure in words, and claims no more than that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from silver_core.account.account import Account, Rule
from silver_core.account.best_split import best_single_split
from silver_core.account.records import SILVER_SUFFIX, Effect
from silver_core.account.shapley_view import over_concepts
from silver_core.concepts import Column
from silver_core.phrasing import capitalised, listed
from silver_core.runs.findings import return_style
from silver_core.schema.cards import Estimate
from silver_core.stats import direction

HABITUAL = 0.7
"""A map of places that is right this often, and clearly beats every habit, shows a route that the agent repeats."""
RULES_TOLD = 2
MOST_SENTENCES = 8
MOST_NAMED = 5


def few_named(parts: Sequence[str], word: str = "and") -> str:
    return listed(parts, f" {word} ", MOST_NAMED)


def gloss(column: Column) -> str:
    return f"{capitalised(column.name)}: {column.about[:1].lower()}{column.about[1:]}"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def _names(effects: Sequence[Effect], word: str = "and") -> str:
    return few_named([effect.name for effect in effects], word)


def _pronoun(effects: Sequence[Effect]) -> str:
    return "each in turn" if len(effects) > 1 else "them" if effects[0].name.endswith("s") else "that"


@dataclass(frozen=True)
class _Writer:
    account: Account
    alone: bool

    def points(self, value: float) -> str:
        return f"{value:z{return_style(self.account.run.record.agent)}}".replace("-", "−")

    def often(self, share: float) -> str:
        decision = self.account.concepts.decision
        return f"{share:.0%} of the time" if decision == "step" else f"at {share:.0%} of {decision}s"

    @property
    def denying(self) -> str:
        return "scrambling" if self.account.found.reliance.how == "borrowed" else "hiding"

    def introduction(self) -> str:
        figure, score = self.account.concepts.figure, self.points(self.account.run.record.agent.returns.mean)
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
        first, second = (
            f"{side.condition}, its usual move is to {self.account.concepts.moves[side.move].about} ({side.share:.0%})"
            for side in sides
        )
        return [f"When {first}; when {second}."]

    def the_map(self) -> str:
        policy_map, (habit, by_habit) = self.account.found.policy_map, self.account.best_habit
        right = self.often(policy_map.fidelity.mean)
        beside = f"the best simple guess, “{habit}”, gets {by_habit.mean:.0%}"
        on_map = "" if self.alone else " (see the map)"
        if policy_map.axes:
            names = [f"“{name}”" for name in policy_map.concepts]
            return f"Knowing only {few_named(names)}{on_map}, you would guess its move {right}; {beside}."
        where = "where it is and which way it came" if policy_map.cells[0].heading else "where it is"
        if policy_map.fidelity.mean >= HABITUAL and (policy_map.fidelity.low or 0) > (by_habit.high or 1):
            return f"It mostly repeats one set of routes: {where}{on_map} give its move {right}, while {beside}."
        return f"Knowing only {where}{on_map}, you would guess its move {right}; {beside}."

    def _score_changes(self, effects: Sequence[Effect]) -> str:
        return few_named([self.points(abs(effect.score.effect.mean)) for effect in effects])

    def needs(self, effects: Sequence[Effect]) -> str | None:
        """What changes its score, either way."""
        falls = sorted((e for e in effects if e.score_direction < 0), key=lambda effect: effect.score.effect.mean)
        rises = [effect for effect in effects if effect.score_direction > 0]
        clauses = []
        for group, use, verb in ((falls, "relies on {}", "costs"), (rises, "reacts to {} at a cost", "gains")):
            if group:
                test = f"{self.denying} {_pronoun(group)}"
                clauses.append(f"{use.format(_names(group))}: {test} {verb} it {self._score_changes(group)} points")
        return f"It {'; and it '.join(clauses)}." if clauses else None

    def the_rest(self, effects: Sequence[Effect]) -> str | None:
        """What changes only its moves, and what changes nothing."""
        steering = [effect for effect in effects if effect.relies and not effect.score_direction]
        unclear = [effect for effect in effects if effect.unclear]
        unused = [effect for effect in effects if not (effect.relies or effect.unclear)]
        clauses = []
        if steering:
            shares = few_named([percent(effect.moves.effect.mean) for effect in steering])
            test = f"{self.denying} {_names(steering, 'or')}"
            clauses.append(f"{test} changes {shares} of its moves, but not clearly its score")
        if unclear:
            clauses.append(f"it is unclear whether it uses {_names(unclear, 'or')}, as a placebo upsets it as much")
        if unused:
            clauses.append(f"there is no sign that it uses {_names(unused, 'or')}")
        return capitalised("; ".join(clauses)) + "." if clauses else None

    def near_and_far(self, near: Effect, far: Effect) -> str:
        def outcome(effect: Effect) -> str:
            if effect.score_direction:
                verb = "costs" if effect.score_direction < 0 else "gains"
                return f"{verb} it {self._score_changes([effect])} points"
            if effect.steers:
                return f"changes {percent(effect.moves.effect.mean)} of its moves but not clearly its score"
            return "upsets it no more than a placebo" if effect.unclear else "makes no clear difference"

        facts = f"hiding only the {near.name} {outcome(near)}, and hiding only the distant ones {outcome(far)}"
        if near.score_direction or direction(near.score.effect):
            return f"{capitalised(facts)}."
        return f"There is no sign that it gains by dodging or chasing {near.kind}: {facts}."

    def reliance(self) -> list[str]:
        effects = self.account.found.reliance.effects
        whole = [effect for effect in effects if effect.reach == "all"]
        parts = {(effect.kind, effect.reach): effect for effect in effects}
        split = [effect.kind for effect in whole if effect.relies and (effect.kind, "near") in parts][:1]
        sentences = [self.needs(whole), *(self.near_and_far(parts[k, "near"], parts[k, "far"]) for k in split)]
        told = [sentence for sentence in (*sentences, self.the_rest(whole)) if sentence]
        return told or ["Nothing could be hidden from it, so what it relies on is untested."]

    def rule(self, rule: Rule, first: bool) -> str:
        opening = "One rule" if first else "Another"
        record = f"{opening} applies {self.often(rule.share)}, and is right in {rule.agreement:.0%} of those cases"
        return f"{record}: “{rule.text}”"

    def trust(self) -> str:
        account = self.account
        right, size = account.decision_fidelity.mean, account.tree.size
        rules = f"Together, {size} such rules give" if size > 1 else "That rule gives"
        sentence = f"{rules} its move {self.often(right)} in games that they never saw"
        if right < 0.995:
            sentence += f" (a far larger model gets {account.fit.ceiling.mean:.0%})"
            sentence += f", leaving {1 - right:.0%} unexplained"
        if not self.alone:
            how = ", with the agent on the other controls," if account.run.card.env.several_controls else " alone"
            sentence += f"; playing by the rules{how} scores {self.points(account.result.returns.mean)}"
        return f"{sentence}."


def told_rules(account: Account) -> list[Rule]:
    """Those that explain most for their length: that cover many decisions, and get them right."""

    def worth(rule: Rule) -> float:
        return rule.share * (rule.agreement or 0) ** 2 / (1 + len(account.tree.conditions(rule.leaf)))

    used = [rule for rule in account.rules if rule.agreement is not None]
    return sorted(used, key=worth, reverse=True)[:RULES_TOLD]


def summary(account: Account, alone: bool = False) -> list[str]:
    """With `alone`, it mentions no map and no total score, which a participant may be asked to guess."""
    writer = _Writer(account, alone)
    rules = [writer.rule(rule, first=not place) for place, rule in enumerate(told_rules(account))]
    body = [writer.the_map(), *writer.reliance(), *rules, writer.trust()]
    leaning = writer.leaning() if len(body) + 2 <= MOST_SENTENCES else []
    return [writer.introduction(), *leaning, *body]


def _flat(name: str, estimate: Estimate) -> dict[str, float | None]:
    return {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _effect_figures(effect: Effect) -> dict[str, Any]:
    return {
        "name": effect.name,
        "relies": effect.relies,
        "unclear": effect.unclear,
        "changes_moves": effect.steers,
        "changes_return": effect.score_direction != 0,
        **_flat("action_change", effect.moves.effect),
        **_flat("placebo_action_change", effect.moves.placebo),
        **_flat("return_change", effect.score.effect),
        **_flat("placebo_return_change", effect.score.placebo),
    }


def figures(account: Account) -> dict[str, Any]:
    """The summary and all that it rests on, as plain JSON values."""
    run, found = account.run, account.found
    view = over_concepts(run, found)
    rules = [{"rule": rule.text, "share": rule.share, "agreement": rule.agreement} for rule in account.rules]
    return {
        "name": run.name,
        "summary": summary(account),
        "agent": {"name": run.card.name, **run.record.agent.figures()},
        "tree": account.result.figures() | {"rules": rules},
        "baselines": {habit: fidelity.mean for habit, fidelity in account.fit.habits.items()},
        **_flat("ceiling", account.fit.ceiling),
        "map": {
            "axes": found.policy_map.concepts,
            **_flat("decision_fidelity", found.policy_map.fidelity),
        },
        "reliance": [_effect_figures(effect) for effect in found.reliance.effects],
        "reliance_games": found.reliance.games,
        "untested": list(found.reliance.untested),
        "shapley": {
            "importance": dict(zip(view.names, view.importance.tolist(), strict=True)),
            "noise_floor": view.floor,
            "noise_share_of_top": view.floor_share,
        },
        "silver": {name: result.figures() for name, result in run.results.items() if name.endswith(SILVER_SUFFIX)},
    }
