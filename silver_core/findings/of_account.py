"""Findings on how an agent plays: its route, its plainest rule, what it needs to see, and how simple it is."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import ClassVar, Literal

from silver_core.account.account import Account
from silver_core.account.baselines import in_words
from silver_core.account.plain_rule import PlainRule
from silver_core.account.records import Effect
from silver_core.account.route import first_lives, shared_route
from silver_core.account.scenes import map_of_route
from silver_core.account.summary import best_possible, gloss, repeats_routes
from silver_core.concepts.wording import wording_of
from silver_core.explanations.blocks import Picture
from silver_core.explanations.of_account import scene
from silver_core.explanations.policy_map import map_picture
from silver_core.findings.charts import score_chart, share_chart
from silver_core.findings.finding import Finding
from silver_core.phrasing import capitalised, listed, percent
from silver_core.runs.fidelity import Fidelity, Measure, best_of
from silver_core.runs.findings import points, returns_beside
from silver_core.schema.cards import Estimate
from silver_core.stats import direction

ERRORS_REMOVED = 0.5
"""Rules describe an agent if they remove this share of the best baseline's errors."""
NEARLY_ALWAYS = 0.9
"""Or if they are right this often, where a baseline is nearly as good."""
RETURN_LOST = 0.5
"""Rules that lose this share of its return miss something that matters, however often they are right."""
FEW_RULES = 16
MOST_NAMED, MOST_DRAWN = 3, 8
FEWEST_PLACES = 10
"""Episodes that part sooner than this have no route to draw, so the policy map is shown."""
_WHERE: dict[Measure, str] = {
    "new": "in new situations",
    "off_route": "after a few random moves",
    "held_out": "in test episodes",
}


def _on(fidelity: Fidelity, measure: Measure) -> Estimate:
    return fidelity.by(measure) or fidelity.held_out


def _where(fidelity: Fidelity, measure: Measure) -> str:
    """Where a figure was measured. If no test situation is a repeat, a reader need not learn what "new" means."""
    all_new = fidelity.fair and fidelity.fair.new_count == fidelity.fair.held_out_count
    return _WHERE["held_out" if measure == "new" and all_new else measure]


@dataclass(frozen=True)
class AccountFinding(Finding):
    account: Account


@dataclass(frozen=True)
class Route(AccountFinding):
    kind: ClassVar = "route"

    @property
    def claim(self) -> str:
        return "It keeps to much the same route from episode to episode."

    @property
    def evidence(self) -> str:
        policy_map, units = self.account.found.policy_map, f"{self.account.concepts.decision}s"
        known = "where it is and which way it came" if policy_map.cells[0].heading else "where it is"
        guess, fidelity = f"Knowing only {known}, you would guess its move", policy_map.reported_fidelity
        if (fair := policy_map.fair) is None:
            return f"{guess} at {fidelity.words(units)}."
        repeats = percent(1 - fair.new_count / fair.held_out_count)
        return (
            f"At {repeats} of {units} in test episodes, it meets a situation that it met in earlier ones. "
            f"{guess} {percent(fidelity.leading.mean)} of the time {_where(fidelity, fidelity.lead)}"
            f"{f', and {percent(fidelity.held_out.mean)} counting the repeats' * (fidelity.lead != 'held_out')}."
        )

    @property
    def clause(self) -> str:
        return "keeps to one route"

    def picture(self) -> Picture:
        account, policy_map = self.account, self.account.found.policy_map
        paths = first_lives(account.concepts, account.run.held_out, policy_map.scene)
        route, backdrop = shared_route(paths), account.frame(policy_map.backdrop)
        if len(route.places) < FEWEST_PLACES or backdrop is None:
            return map_picture(account).changed(caption="Arrows show its usual move. Thick ones are taken often.")
        caption = f"{route.followers} of {len(paths)} test episodes begin along the blue line, starting at 1."
        if not set(route.places).issuperset(chain(*paths)):
            caption += " Orange shows where else it went on its first life."
        drawn = map_of_route(policy_map, route.places, paths, backdrop)
        return Picture.of(drawn, "The game, with the agent's usual route as a line", caption, "large", "svg+xml")


@dataclass(frozen=True)
class Tendency(AccountFinding):
    rule: PlainRule

    kind: ClassVar = "rule"

    @property
    def claim(self) -> str:
        return f"When {self.rule.condition}, the agent tends to {self.rule.move.about}."

    @property
    def _shares(self) -> tuple[Estimate, Estimate]:
        return self.rule.inside.leading, _on(self.rule.outside, self.rule.inside.lead)

    @property
    def evidence(self) -> str:
        inside, outside = (percent(share.mean) for share in self._shares)
        return (
            f"This rule applies at {percent(self.rule.share)} of the moments when it chooses a move. "
            f"{capitalised(_where(self.rule.inside, self.rule.inside.lead))} it then chooses to "
            f"{self.rule.move.about} {inside} of the time, against {outside} otherwise."
        )

    @property
    def detail(self) -> str:
        numbers = [statement for statement in self.rule.statements if statement.exactly]
        return " ".join(f"{one.exactly}." + f" {gloss(one.column)}" * bool(one.column.about) for one in numbers)

    @property
    def clause(self) -> str:
        short = len(self.rule.statements) <= 2 and ", and " not in self.rule.condition
        return f"tends to {self.rule.move.about} when {self.rule.condition}" if short else ""

    def _example(self) -> Picture | None:
        """The middle one of the drawn decisions at which the agent follows the rule."""
        account, decisions = self.account, self.account.held_out
        follows = self.rule.applies(decisions) & (decisions.moves == account.concepts.moves.index(self.rule.move))
        rows = [row for row in decisions.rows[follows].tolist() if account.frame(row)]
        return scene(account, rows[len(rows) // 2], self.rule.move, "One such moment.") if rows else None

    @property
    def _axes(self) -> list[str]:
        """The map's concepts, if the rule can be read off the map."""
        axes = self.account.found.policy_map.concepts
        return axes if all(statement.column.name in axes for statement in self.rule.statements) else []

    @property
    def words(self) -> list[str]:
        return [*super().words, *self._axes]

    def picture(self) -> Picture:
        if self._axes:
            return map_picture(self.account, brief=True)
        rows = [("When the rule applies", self._shares[0], True), ("Otherwise", self._shares[1], False)]
        return self._example() or share_chart(f"How often its move is “{self.rule.move.name}”", rows)


@dataclass(frozen=True)
class Dependence(AccountFinding):
    """What the ablations of whole things show."""

    kind: ClassVar = "ablations"

    @cached_property
    def effects(self) -> list[Effect]:
        """The costliest first."""
        whole = [effect for effect in self.account.found.reliance.effects if effect.reach == "all"]
        return sorted(whole, key=lambda effect: effect.score.effect.mean)

    @property
    def needed(self) -> list[Effect]:
        return [effect for effect in self.effects if effect.score_direction < 0]

    @property
    def steering(self) -> list[Effect]:
        """Those that change the most moves first."""
        return sorted((effect for effect in self.effects if effect.steers), key=lambda one: -one.moves.effect.mean)

    def _name(self, effect: Effect) -> str:
        return wording_of(self.account.run.card.env).plain(effect.name)

    @property
    def _denied(self) -> str:
        return "scrambled" if self.account.found.reliance.how == "borrowed" else "hidden"

    @property
    def clause(self) -> str:
        effects = self.needed or self.steering
        verb = "relies on" if self.needed else "reacts to"
        among_others = ", among other things" * (len(effects) > MOST_NAMED)
        return f"{verb} {listed(map(self._name, effects[:MOST_NAMED]))}{among_others}" if effects else ""

    @property
    def claim(self) -> str:
        if own := self._figure_that_only_steers:
            return f"It {self.clause}, and reacts to {own.name}."
        return f"It {self.clause}." if self.clause else "No test showed what it relies on."

    @property
    def _figure_that_only_steers(self) -> Effect | None:
        """Its own figure, where the claim would leave that out. An agent that does not heed it is flawed."""
        passed_over = [effect for effect in self.steering if self.needed and not effect.score_direction]
        return next((effect for effect in passed_over if effect.kind == "player"), None)

    @property
    def evidence(self) -> str:
        run = self.account.run
        how = "gave the agent wrong values for it" if self._denied == "scrambled" else "kept it from the agent"
        test = f"One thing at a time was {self._denied}: we {how}, while the real game went on."
        if named := self.needed[:MOST_NAMED]:
            costs = listed(points(run, -effect.score.effect.mean) for effect in named)
            ablations = self.account.found.reliance
            usual = points(run, ablations.returns.mean)
            told = f"{test} That cost it {costs} points{ablations.per_stretch}, where it otherwise scores {usual}."
            if own := self._figure_that_only_steers:
                told += f" Hiding {own.name} changed {percent(own.moves.effect.mean)} of its moves."
            return told
        if named := self.steering[:MOST_NAMED]:
            shares = listed(percent(effect.moves.effect.mean) for effect in named)
            return f"{test} That changed {shares} of its moves, but did not clearly lower its score."
        return f"{test} None clearly lowered its score, or changed more moves than a harmless change does."

    def picture(self) -> Picture:
        if self.needed:
            drawn = sorted(self.effects, key=lambda effect: effect not in self.needed)[:MOST_DRAWN]
            rows = [(capitalised(self._name(one)), one.score.effect, one in self.needed) for one in drawn]
            title = f"Change in score{self.account.found.reliance.per_stretch} when {self._denied}"
            chart = score_chart(self.account.run, title, rows, "+")
            return chart.changed(
                caption="Blue marks a loss that is clearly due to that thing. Lines are 95% intervals."
            )
        drawn = list(dict.fromkeys([*self.steering, *self.effects]))[:MOST_DRAWN]
        rows = [(capitalised(self._name(one)), one.moves.effect, one.steers) for one in drawn]
        return share_chart(f"Moves that change when {self._denied}", rows)


@dataclass(frozen=True)
class Simplicity(AccountFinding):
    """Whether the concept tree describes the agent. It has one verdict, so an account cannot say both."""

    kind: ClassVar = "simplicity"

    def _describes(self, measure: Measure) -> bool:
        baselines = self.account.fit.baselines
        tree, baseline = _on(self.account.fidelity, measure), _on(baselines[best_of(baselines, measure)], measure)
        return tree.mean >= min(NEARLY_ALWAYS, baseline.mean + ERRORS_REMOVED * (1 - baseline.mean))

    @cached_property
    def verdict(self) -> Literal["simple", "not off its route", "untested off its route", "none"]:
        fidelity, has_route = self.account.fidelity, repeats_routes(self.account)
        if fidelity.by("off_route") is None:
            return "none" if not self._describes(fidelity.lead) else "untested off its route" if has_route else "simple"
        if not self._describes("off_route"):
            return "not off its route" if has_route or self._describes("held_out") else "none"
        return "simple" if has_route or self._describes(fidelity.lead) else "none"

    @property
    def _plays_far_worse(self) -> bool:
        loss, own = self.account.result.return_difference, self.account.run.record.agent.returns.mean
        return loss is not None and direction(loss) < 0 and -loss.mean > RETURN_LOST * abs(own)

    @property
    def doubt(self) -> str:
        """Where the verdict would claim more than is known, a clause that does not."""
        if self.verdict not in ("not off its route", "none"):
            return f"most of its moves follow {self.rules}, but its score needs more" if self._plays_far_worse else ""
        if self._figures()[2].mean >= NEARLY_ALWAYS:
            return "a simple guess names its moves better than the rules that we fitted"
        where = " after a few random moves" * (self.verdict != "none")
        return f"a first set of rules often guesses wrong{where}" if self.account.found.depth == "first" else ""

    @property
    def measure(self) -> Measure:
        """The one that settles the verdict."""
        fidelity = self.account.fidelity
        by_detours = self.verdict == "not off its route" or repeats_routes(self.account)
        return "off_route" if by_detours and fidelity.by("off_route") else fidelity.lead

    @property
    def _where(self) -> str:
        return _where(self.account.fidelity, self.measure)

    @property
    def rules(self) -> str:
        size = self.account.tree.size
        return "one rule" if size == 1 else "a few rules" if size <= FEW_RULES else "a long list of rules"

    @property
    def claim(self) -> str:
        if self.doubt:
            return f"{capitalised(self.doubt)}."
        return {
            "simple": f"It is well described by {self.rules}.",
            "not off its route": "Off its usual route, it follows no simple rule that we could find.",
            "untested off its route": f"On its route it is well described by {self.rules}. Off it, nothing is tested.",
            "none": "We could not find a simple account of its moves.",
        }[self.verdict]

    def _figures(self) -> tuple[Estimate, str, Estimate, Estimate]:
        """The tree's fidelity, the best baseline with its own, and the upper bound."""
        fit, measure = self.account.fit, self.measure
        best = best_of(fit.baselines, measure)
        return (
            _on(self.account.fidelity, measure),
            best,
            _on(fit.baselines[best], measure),
            _on(fit.upper_bound, measure),
        )

    @property
    def evidence(self) -> str:
        account, (tree, guess, baseline, upper_bound) = self.account, self._figures()
        rules = f"the {account.tree.size} rules that we fitted name" if account.tree.size > 1 else "that rule names"
        sentences = [
            f"{capitalised(self._where)}, {rules} its move {percent(tree.mean)} of the time. "
            f"The best simple guess, {in_words(guess, account.concepts.moves)}, gets {percent(baseline.mean)}, "
            f"and a far larger model of the same facts {percent(upper_bound.mean)}."
        ]
        if (best := best_possible(account)) is not None:
            sentences.append(f"It draws its moves at random, so in test episodes nothing could beat {percent(best)}.")
        if self.verdict == "not off its route":
            sentences.append(f"Without the random moves, the rules get {percent(account.decision_fidelity.mean)}.")
        elif not account.run.card.env.several_controls:
            own, where = returns_beside(account.result, account.run.record.agent)
            by_rules, agents = (points(account.run, mean) for mean in (account.result.returns.mean, own))
            sentences.append(f"Playing by the rules alone scores {by_rules}, against the agent's {agents}{where}.")
        return " ".join(sentences)

    def picture(self) -> Picture:
        tree, _, baseline, upper_bound = self._figures()
        rows = [
            ("The best simple guess", baseline, False),
            ("The rules", tree, True),
            ("A far larger model", upper_bound, False),
        ]
        return share_chart(f"How often right {self._where}", rows)


@dataclass(frozen=True)
class MeanReturn(AccountFinding):
    """How it does, for an agent of which little else was found."""

    kind: ClassVar = "score"

    @property
    def claim(self) -> str:
        run = self.account.run
        return f"It scores about {points(run, run.record.agent.returns.mean)} in an episode."

    @property
    def evidence(self) -> str:
        run = self.account.run
        episodes = len(run.held_out.lengths)
        return (
            f"Its mean is {points(run, run.record.agent.returns)}, over {episodes} test episode{'s' * (episodes > 1)}. "
            f"The rules that we fitted to its moves, playing in its place, score "
            f"{points(run, self.account.result.returns)}{returns_beside(self.account.result, run.record.agent)[1]}."
        )

    def picture(self) -> Picture:
        run = self.account.run
        rows = [("The agent", run.record.agent.returns, True), ("The rules alone", self.account.result.returns, False)]
        return score_chart(run, "Score", rows)
