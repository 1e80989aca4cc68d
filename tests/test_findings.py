"""The headline and the findings say what their evidence bears out, and their pictures lie as the screen does."""

import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from silver_core.account.account import Account, account_of
from silver_core.account.baselines import REVERSE, in_words
from silver_core.account.plain_rule import has_figures, plain_rule
from silver_core.account.records import Axis, MapCell, PolicyMap
from silver_core.account.route import SharedRoute, first_lives, shared_route
from silver_core.account.scenes import map_of_concepts
from silver_core.concepts import States, concepts_for
from silver_core.concepts.wording import wording_of
from silver_core.findings.diagnosis_view import failure_map
from silver_core.findings.headline import Findings, findings_of
from silver_core.findings.of_account import Route, Simplicity
from silver_core.report.pages import report
from silver_core.runs.fidelity import FairFidelity
from silver_core.schema.cards import AgentCard, Estimate
from tests.diagnosed import diagnosis, failures, repair, variant, with_diagnosis

SVG = "{http://www.w3.org/2000/svg}"
GHOST = "a ghost is close above her"


def _measured(run, tree_off_route, route=True, baseline=0.5, depth="full", lost=0):
    """The run's account, with these fidelities in place of its own. On its route the tree gets 80%."""

    def share(mean):
        return Estimate(mean=mean, low=mean - 0.02, high=mean + 0.02)

    def fair(mean):
        new_count = 200 if route else 1000
        return FairFidelity(
            new=share(mean), off_route=share(mean), critical=None, new_count=new_count, held_out_count=1000
        )

    real = account_of(run)
    policy_map = real.found.policy_map.changed(fidelity=share(0.8), fair=fair(0.4))
    account = Account(run, real.found.changed(policy_map=policy_map, depth=depth))
    vars(account)["fit"] = real.fit.changed(habits={"guess": share(baseline)}, fair_habits={"guess": fair(baseline)})
    on_route = share(0.8 if route else tree_off_route)
    loss = share(-lost * run.record.agent.returns.mean)
    figures = {"decision_fidelity": on_route, "fair": fair(tree_off_route), "return_difference": loss}
    vars(account)["result"] = real.result.changed(**figures)
    return account


def _kinds(findings):
    return [finding.kind for finding in findings.chosen]


def test_a_route_is_called_memorised_only_if_no_simple_rule_holds_off_it(explained_pacman):
    def told(tree_off_route, found=None, route=True):
        return Findings(explained_pacman, _measured(explained_pacman, tree_off_route, route), found)

    assert told(0.62).headline == "It has memorised a route, and follows no simple rule away from it."
    assert "62%" in told(0.62).of_kind(Simplicity).evidence and "50%" in told(0.62).of_kind(Simplicity).evidence
    assert "memorised" not in told(0.95).headline and "well described by" in told(0.95).headline
    assert "could not find a simple account" in told(0.62, route=False).headline.lower()
    assert "route" not in _kinds(told(0.62, route=False))

    caught = diagnosis(failures(20, concept=GHOST))
    assert told(0.62, caught).headline == "It has memorised a route, and often fails to dodge the ghosts."
    elsewhere = diagnosis(failures(20, concept="row"))
    assert told(0.62, elsewhere).headline == "It has memorised a route, and loses lives when it need not."
    assert told(0.62, diagnosis(failures(20, "no move found", GHOST))).headline == told(0.62).headline


def test_a_verdict_on_the_rules_claims_no_more_than_they_show(explained_pacman):
    def headline(tree_off_route, **how):
        return Findings(explained_pacman, _measured(explained_pacman, tree_off_route, **how), None).headline

    first = "It keeps to one route; a first set of rules often guesses wrong after a few random moves."
    assert headline(0.62, depth="first") == first and headline(0.95, depth="first") == headline(0.95)
    assert "a simple guess names its moves better" in headline(0.86, route=False, baseline=0.97).lower()
    assert "well described" in headline(0.95, lost=0.4) and "its score needs more" in headline(0.95, lost=0.6)


def test_a_route_goes_as_far_as_most_episodes_keep_together_and_forgives_a_stumble():
    usual = [(x, 0) for x in range(8)]
    stumbling, leaving = [*usual[:3], (2, 1), *usual[2:]], [*usual[:2], *((1, y) for y in range(1, 7))]
    assert shared_route([usual, stumbling, leaving]) == SharedRoute(usual, 2)
    assert shared_route([usual, leaving]) == SharedRoute(usual[:2], 2)
    assert shared_route([usual + usual[-2::-1]]).places == usual


def test_the_route_is_drawn_through_the_places_that_she_passed(explained_pacman):
    picture = Route(account_of(explained_pacman)).picture()
    paths = first_lives(concepts_for(explained_pacman.card.env), explained_pacman.held_out, 0)
    route, ram = shared_route(paths), explained_pacman.held_out.ram.astype(int)
    assert picture.caption.startswith(f"{route.followers} of {len(paths)} test episodes")
    on_screen = ram[explained_pacman.held_out.lives == 3][:, [10, 16]] + (-8, 6)
    assert all(np.abs(on_screen - place).sum(axis=1).min() <= 3 for place in route.places)
    start = next(ElementTree.fromstring(picture.content).iter(f"{SVG}circle"))
    assert np.abs(on_screen[0] - (float(start.get("cx")), float(start.get("cy")))).sum() <= 8


def test_reversing_is_said_to_repeat_a_move_that_has_no_opposite(workspace):
    lander, cart = (concepts_for(AgentCard.named(workspace, f"{name}-ppo").env) for name in ("lunarlander", "cartpole"))
    assert "repeat" in in_words(REVERSE, lander.moves) and "repeat" not in in_words(REVERSE, cart.moves)


def test_a_fault_is_claimed_only_with_its_evidence(explained_pacman):
    def told(*parts, **more):
        return Findings(explained_pacman, None, diagnosis(*parts, **more))

    shortcut = told(variants=[variant(-900, control=0)])
    assert shortcut.headline == "It has learned a shortcut: it plays far worse when the wind drops."
    assert "from 1,000 to 100" in shortcut.chosen[0].evidence.replace(".0", "")
    assert "far" not in told(variants=[variant(-200, control=0)]).headline
    assert not has_figures(told(variants=[variant(-900, 0, "The wind drops by 30 knots.")]).headline)
    for control in (None, -800):
        assert _kinds(told(variants=[variant(-900, control)])) == ["failures", "fragility"]
    assert _kinds(told(variants=[variant(-20, 0)], repairs=[repair(30)])) == ["failures"]
    assert told(repairs=[repair(600)]).headline == "It scores more with one added rule."
    assert [told(failures(count)).headline for count in (0, 1)] == ["It did not fail in our tests.", "It seldom fails."]
    unforked = told(failures(9, "not examined", unforked="It never repeats."))
    assert unforked.headline == "It loses lives." and "could not be tried" in unforked.chosen[0].evidence


def test_every_mixture_of_results_gives_three_to_five_findings_under_a_headline_without_figures(explained_cartpole):
    accounts = [account_of(explained_cartpole), _measured(explained_cartpole, 0.55, route=False)]
    options = [failures(0), failures(1), failures(30)], [[], [variant(-900)], [variant(-900, 0)]], [[], [repair(600)]]
    for account, found in itertools.product(
        accounts, [None, *itertools.starmap(diagnosis, itertools.product(*options))]
    ):
        findings = Findings(explained_cartpole, account, found)
        kinds, faults = _kinds(findings), found.faults if found else []
        assert 3 <= len(kinds) == len(set(kinds)) <= 5 and "simplicity" in kinds
        assert not has_figures(findings.headline)
        assert ("shortcut" in findings.headline) == ("shortcut" in kinds) == ("a shortcut" in faults)
        assert ("repair" in kinds) == ("a simple repair" in faults)
        words = " ".join(findings.lines()).lower()
        assert ("well described" in words) != ("could not find a simple account" in words)


def test_the_quoted_rule_is_short_and_in_words_and_its_numbers_give_its_figures(explained_cartpole):
    run = explained_cartpole
    rule = plain_rule(account_of(run))
    assert 1 <= len(rule.statements) <= 3 and not has_figures(rule.condition)
    covered = np.ones(len(run.held_out), bool)
    for statement in rule.statements:
        name, sign, number = re.search(r"means (.+) ([>≤]) (\S+)", statement.exactly).groups()
        above = run.held_out.features[:, run.feature_names.index(name)] > float(number.replace("−", "-"))
        covered &= above == (sign == ">")
    made = run.held_out.actions == ("left", "right").index(rule.move.name)
    measured = rule.share, rule.inside.held_out.mean, rule.outside.held_out.mean
    assert measured == pytest.approx((covered.mean(), made[covered].mean(), made[~covered].mean()), abs=1e-3)


@pytest.mark.parametrize(
    ("agent", "concepts", "greatest"),
    [
        ("lunarlander-ppo", ("y", "x"), {"y": "top", "x": "right"}),
        ("lunarlander-ppo", ("angle", "y velocity"), {"angle": "left", "y velocity": "top"}),
        ("pong-dqn", ("ball's aim", "distance to the ball"), {"ball's aim": "bottom", "distance to the ball": "left"}),
    ],
)
def test_a_map_lies_as_the_screen_does(workspace, agent, concepts, greatest):
    env = AgentCard.named(workspace, agent).env
    first, second = (move.name for move in concepts_for(env).moves[:2])
    shares = {(0, 0): 60, (1, 0): 70, (0, 1): 80}
    cells = [MapCell(across=a, down=b, counts={first: share, second: 100 - share}) for (a, b), share in shares.items()]
    axes = [Axis(concept=concept, edges=[1]) for concept in concepts]
    policy_map = PolicyMap(axes=axes, cells=cells, fidelity=Estimate(mean=0))
    drawn = ElementTree.fromstring(map_of_concepts(policy_map, concepts_for(env), concepts, wording_of(env).ways))
    texts = {text.text: text for text in drawn.iter(f"{SVG}text")}
    places = {words: np.array([float(text.get("x")), float(text.get("y"))]) for words, text in texts.items()}
    sides = {(1, 0): "right", (-1, 0): "left", (0, 1): "bottom", (0, -1): "top"}
    for concept, label in zip(concepts, ("70%", "80%"), strict=True):
        assert sides[tuple(np.sign(places[label] - places["60%"]))] == greatest[concept]
        assert ("transform" in texts[concept].attrib) == (greatest[concept] in ("top", "bottom"))


def test_wordings_name_real_concepts_and_a_term_brings_those_that_explain_it(workspace):
    for agent in ("lunarlander-ppo", "cartpole-ppo", "mountaincar-dqn", "acrobot-ppo", "pong-dqn", "roadrunner-dqn"):
        env = AgentCard.named(workspace, agent).env
        wording = wording_of(env)
        assert wording.ways and {*wording.plain_names, *wording.signs, *wording.ways} <= set(concepts_for(env).names)
    pong = wording_of(AgentCard.named(workspace, "pong-dqn").env)
    aim, sweep = pong.explanations(["2 steps to spare for a sweep up"])
    assert aim.startswith("The ball's aim is") and sweep.startswith("A sweep is")
    assert pong.explanations(["a claim"]) == []


def test_failures_are_marked_where_they_happened_and_the_report_opens_with_the_headline(explained_pacman, tmp_path):
    found = failures(1, concept=GHOST, episodes=1)
    run = with_diagnosis(explained_pacman, tmp_path / "run", diagnosis(found, [variant(-900, 0)], [repair(600)]))
    (disc,) = ElementTree.fromstring(failure_map(run, found, None).content).iter(f"{SVG}circle")
    row = found.failures[0].step
    (her,) = (
        one for one in concepts_for(run.card.env).sprites(States.of(run.held_out).ram[row]) if one.kind == "player"
    )
    assert her.left <= float(disc.get("cx")) <= her.left + her.width
    assert her.top <= float(disc.get("cy")) <= her.top + her.height

    page = report(run).partition("<body>")[2]
    parts = [findings_of(run).headline, "The diagnosis in full", "If it is in danger", "The account in full"]
    places = [page.index(part) if part != parts[2] else page.rindex(part) for part in parts]
    assert places == sorted(places)
