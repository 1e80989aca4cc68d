"""An account says nothing that its own evidence denies, and no stored figure outlives the code that gave it."""

import importlib
import shutil
import sys
import uuid

import gymnasium as gym
import numpy as np
import pytest

import silver_core
from silver_core import SilverError
from silver_core.account.account import Account, account_of
from silver_core.account.records import Effect, PlaceboContrast
from silver_core.account.summary import figures, summary
from silver_core.explanations.opening import ablation_blocks
from silver_core.findings.of_account import Dependence
from silver_core.report.pages import report
from silver_core.runs import findings
from silver_core.runs.run import Run
from silver_core.schema.cards import Estimate
from tests.support import unzip_released

pytestmark = pytest.mark.usefixtures("few_pictures")
TINY = {
    "episodes": 6,
    "baseline_seeds": 2,
    "collect": {"games": 4, "states": 100},
    "shapley": {"explained": 100},
    "refine": {"leaves": 4, "rounds": 1, "games": 1},
}
CORRIDOR = '''
import gymnasium as gym
import numpy as np

PRIZE, WEIGHT = 1.0, 0.5


class Corridor(gym.Env):
    """The lamp always shows the goal's side."""

    observation_names = ("place", "goal side", "lamp")
    observation_space = gym.spaces.Box(-20, 20, (3,), np.float32)
    action_space = gym.spaces.Discrete(2)

    def seen(self):
        return np.float32([self.place, self.goal, self.goal])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.goal = self.np_random.uniform(-5, 5), self.np_random.choice([-1, 1])
        return self.seen(), {}

    def step(self, action):
        self.place += 2 * action - 1
        ended = bool(abs(self.place) >= 10)
        return self.seen(), PRIZE * (ended and self.place * self.goal > 0), ended, False, {}


def tipping(states):
    return {"it is tipping": states.observations[:, 2] + WEIGHT * states.observations[:, 3] > 0}


gym.register(f"{__name__}-v0", Corridor, max_episode_steps=50)
'''


@pytest.fixture
def corridor(workspace, tmp_path, monkeypatch):
    """The module, whose constants a test changes as an edit to something that it imports would."""
    name = f"corridor_{uuid.uuid4().hex}"
    (tmp_path / f"{name}.py").write_text(CORRIDOR, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    return importlib.import_module(name)


def lamp_run(corridor):
    agent = silver_core.wrap_policy(lambda seen: int(seen[2] > 0), f"{corridor.__name__}:{corridor.__name__}-v0")
    return silver_core.make_run(agent, "lamp", **TINY), agent


@pytest.mark.slow
def test_the_tree_and_the_map_show_the_shortcut_and_a_changed_reward_is_refused(corridor):
    run, agent = lamp_run(corridor)
    told = silver_core.explain(run, agent=agent)
    assert [row["name"] for row in told["reliance"] if row["relies"]] == told["map"]["axes"] == ["lamp"]
    assert all("lamp" in rule["rule"] and "goal side" not in rule["rule"] for rule in told["tree"]["rules"])
    assert told["tree"]["decision_fidelity_new"] == 1 and not told["tree"]["unused_concepts_asked"]

    corridor.PRIZE = 500.0
    with pytest.raises(SilverError, match="another reward"):
        silver_core.explain(run, agent=agent)


@pytest.mark.slow
def test_a_tree_that_needs_what_no_ablation_finds_says_so(workspace):
    def thrice(seen):
        return np.float32([seen[0], *[np.sign(seen[1])] * 3])

    env = gym.wrappers.TransformObservation(gym.make("MountainCar-v0"), thrice, gym.spaces.Box(-2, 2, (4,)))
    names = ["position", "first", "second", "third"]
    agent = silver_core.wrap_policy(lambda seen: 2 * int(np.median(seen[1:]) > 0), env, observation_names=names)
    told = silver_core.explain(silver_core.make_run(agent, "vote", **TINY | {"episodes": 2}), agent=agent)
    assert not any(row["relies"] for row in told["reliance"])
    assert told["tree"]["decision_fidelity"] == 1 and told["tree"]["unused_concepts_asked"] == ["first"]
    said = " ".join(told["summary"])
    assert (
        "No test shows that it uses “first”, yet the rules ask" in said and "though no test shows that it uses" in said
    )


def test_concepts_that_behave_differently_withdraw_their_figures_until_explained_again(
    cartpole, corridor, workspace, tmp_path
):
    run = Run(shutil.copytree(cartpole.folder, workspace.place("run", "first")))
    silver_core.add_concepts("run/first", f"{corridor.__name__}:tipping")
    (tmp_path / "mine.rules").write_text("if it is tipping: right\nelse: left\n", encoding="utf-8")
    before = silver_core.add_surrogate(run, "mine", tmp_path / "mine.rules")["decision_fidelity"]
    silver_core.explain(run, leaves=2)
    assert account_of(run) and findings.warnings(run) == list(run.record.warnings)

    corridor.WEIGHT = -0.5
    run = Run(run.folder.rename(run.folder.with_name("later")))  # a later process has no account in its cache
    assert account_of(run) is None and "concept-tree" in findings.warnings(run)[0] and "no longer hold" in report(run)
    silver_core.explain(run, leaves=2)
    assert account_of(run) and findings.warnings(run) == list(run.record.warnings)
    angle, speed = run.held_out.features[:, 2:].T
    true_fidelity = np.mean((angle - 0.5 * speed > 0) == run.held_out.actions)
    assert run.results["mine"].decision_fidelity.mean == pytest.approx(true_fidelity) and true_fidelity < before - 0.3


def test_a_released_account_claims_no_figure_that_it_lacks(workspace):
    unzip_released("format-2", workspace)
    run = silver_core.load_run("clumsy")
    said = " ".join(summary(account_of(run)))
    assert "counting any repeats" in said and "new" not in said and "detour" not in said
    assert "Explain the run again" in report(run)


def test_a_refit_that_is_killed_leaves_the_old_tree_with_its_own_frames(explained_cartpole, workspace):
    run = Run(shutil.copytree(explained_cartpole.folder, workspace.place("run", "copy")))

    def kill(stage, share):
        if stage.startswith("Drawing a frame"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        silver_core.explain(run, leaves=2, progress=kill)
    kept = account_of(run)
    assert kept.tree == account_of(explained_cartpole).tree and all(kept.frame(rule.row) for rule in kept.rules)
    silver_core.explain(run, leaves=2)
    assert account_of(run).tree.size == 2 and all(account_of(run).frame(rule.row) for rule in account_of(run).rules)


def contrast(effect, placebo, margin):
    def around(mean):
        return Estimate(mean=mean, low=mean - margin, high=mean + margin)

    return PlaceboContrast(effect=around(effect), placebo=around(placebo), excess=around(effect - placebo))


def with_effects(run, *effects):
    found = account_of(run).found
    account = Account(run, found.changed(reliance=found.reliance.changed(effects=effects)))
    return " ".join(summary(account)), [row[1] for row in ablation_blocks(account)[0].rows]


@pytest.mark.parametrize(
    "moves, score, said, verdict",
    [
        ((0.02, 0.02), (-30.5, -10.2), "too few games were played to tell", "too few episodes"),
        ((0.02, 0.02), (-30.5, 30.0), "relies on the pills", "Yes"),
        ((0.02, 0.02), (-30.5, -29.0), "a placebo does about as much", "a placebo does about as much"),
        ((0.03, 0.0), (0, 0), "too few games were played to tell", "too few episodes"),
        ((0.02, 0.02), (0, 0), "no sign that it uses", "No sign"),
        ((0.4, 0.02), (-30.5, -29.0), "its score not clearly more than a placebo does", "sways"),
    ],
)
def test_an_ablation_is_put_into_words_that_its_figures_bear_out(explained_pacman, moves, score, said, verdict):
    effect = Effect(name="the pills", kind="pills", moves=contrast(*moves, 0.05), score=contrast(*score, 25))
    sentences, verdicts = with_effects(explained_pacman, effect)
    assert said in sentences.lower() and verdict in verdicts[0]


def test_no_sign_is_claimed_only_once_a_large_loss_is_ruled_out(explained_pacman):
    pills = Effect(name="the pills", kind="pills", moves=contrast(0.02, 0.02, 0.05), score=contrast(-100, -90, 500))
    assert with_effects(explained_pacman, pills.changed(stake=1300))[1] == ["No sign of it"]
    sentences, verdicts = with_effects(explained_pacman, pills.changed(stake=1100))
    assert "too few" in verdicts[0] and "no sign" not in sentences.lower()

    ghosts = Effect(name="the ghosts", kind="ghosts", moves=contrast(0.4, 0.02, 0.05), score=contrast(-900, 0, 25))
    near, far = (pills.changed(name=f"{reach} ghosts", kind="ghosts", reach=reach) for reach in ("near", "far"))
    assert "dodging" in with_effects(explained_pacman, ghosts, near.changed(stake=1300), far)[0]
    assert "dodging" not in with_effects(explained_pacman, ghosts, near.changed(stake=1100), far)[0]


def test_the_reward_of_a_stretch_is_never_called_a_return(explained_pacman):
    ghosts = Effect(name="the ghosts", kind="ghosts", moves=contrast(0.4, 0.02, 0.05), score=contrast(-90, 0, 25))
    found = account_of(explained_pacman).found
    account = Account(explained_pacman, found.changed(reliance=found.reliance.changed(effects=[ghosts], stretch=400)))
    told, dependence = figures(account), Dependence(account)
    assert "costs it 90 points in 400 steps" in " ".join(told["summary"]) and "90 points in 400" in dependence.evidence
    assert "Change in score in 400 steps" in ablation_blocks(account)[0].header
    assert "in 400 steps" in dependence.picture().alt and told["reliance_stretch_steps"] == 400
    assert (told["reliance"][0]["return_change"], told["reliance"][0]["stretch_reward_change"]) == (None, -90)


def test_the_costs_of_more_things_than_are_named_are_given_as_a_range(explained_pacman):
    effects = [
        Effect(name=f"thing {n}", kind=f"{n}", moves=contrast(0.5, 0, 0.1), score=contrast(-100 * n, 0, 25))
        for n in range(1, 8)
    ]
    assert "and 3 more: hiding each in turn costs it 100 to 700 points" in with_effects(explained_pacman, *effects)[0]


def test_a_run_says_its_own_sticky_actions_and_no_others_of_none(pacman, tmp_path):
    run = Run(shutil.copytree(pacman.folder, tmp_path / "run"))
    settings, refined = pacman.record.settings, pacman.record.surrogates["refined-tree"]
    repeats = {"refined-tree": refined.changed(fair=refined.fair.changed(new=None, new_count=0))}
    still = settings.changed(protocol=settings.protocol.changed(sticky=0))
    pacman.record.changed(settings=still, surrogates=repeats).save(run.folder / "run.json")
    note = "With sticky actions at 0 it scores 20. Runs use 0.25, so that games differ."
    pacman.card.changed(notes=[note]).save(run.folder / "agent" / "card.json")
    said = " ".join(findings.caveats(run))
    assert "Runs use 0.25" not in said and "This run was played with sticky actions at 0." in said
    assert findings.novelty(run) == "Every held-out state also occurs in the collected episodes."
