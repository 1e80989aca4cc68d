"""What a researcher commits to before seeing any data: primary contrasts, equivalence bounds and exclusions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from silver_core.files.frozen import Frozen
from silver_core.files.validation import SettingError, first_repeat
from silver_core.study.design.items import Item
from silver_core.study.design.tasks import Task

if TYPE_CHECKING:
    from silver_core.study.design.definition import Definition

Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)]
RuleName = Literal[
    "attention",
    "comprehension",
    "rejoined",
    "unfinished",
    "rushed",
    "screened",
    "returned",
    "automated",
    "scripted",
    "jumping",
    "pasted",
    "unkeyed",
    "disturbed",
    "unwatched",
]
Agents = Literal["fixed", "sample", "by-task"]

AGENTS: dict[Agents, str] = {
    "fixed": "These agents (fixed effects)",
    "sample": "Agents in general (a sample)",
    "by-task": "By task: a sample where agents are judged whole, and otherwise these agents",
}
"""What results can be about."""
CHANCE = "chance"
MOST_PRIMARY = 20
DEFAULT_RULES: tuple[RuleName, ...] = ("attention", "comprehension", "rejoined", "disturbed", "unwatched")


class Contrast(Frozen):
    """`a` less `b`, on one measure."""

    task: Name = "prediction"
    """A task's name, or "rating"."""
    measure: Name = "accuracy"
    """Of trials: accuracy, time, or gain in accuracy. Of ratings: trust, an item, a scale, or SCALE.SUBSCALE."""
    a: Name
    b: Name
    """Two conditions or two runs. For accuracy, `b` may be "chance"."""
    run: Name = ""
    """Compare two conditions on this run's agent alone, and not on the average over agents."""
    bound: float | None = Field(None, gt=0)
    """The smallest difference that would matter: a share of right answers, seconds, or points of the scale."""

    @model_validator(mode="after")
    def _is_a_difference(self) -> Self:
        if self.a == self.b:
            raise SettingError(f"a primary contrast compares {self.a} with itself", ("b",))
        if self.task != "rating" and self.measure != "time" and (self.bound or 0) >= 1:
            message = "write a bound on accuracy as a share, such as 0.05 for 5 points"
            raise SettingError(
                message, ("bound",), "must be below 100. For a difference such as 70% against 65%, give 5"
            )
        return self

    @property
    def question(self) -> tuple[str, str, str, frozenset[str]]:
        """Equal for two contrasts that differ only in direction."""
        return self.task, self.measure, self.run, frozenset((self.a, self.b))


def by_interest(tasks: Sequence[Task]) -> list[Task]:
    """The order of results. Following a surrogate says least about the agent, so it comes last."""
    return sorted(tasks, key=lambda task: task.subject == "surrogate")


def rating_measures(item: Item) -> list[str]:
    """The measures that an item counts towards: itself or its scale, and any subscale."""
    return [item.scale or item.id] * item.is_rating + [f"{item.scale}.{item.subscale}"] * bool(item.subscale)


def measures(definition: "Definition") -> dict[str, list[str]]:
    """What each of a study's tasks measures."""
    found = {task.name: task.measures for task in by_interest(definition.asked) if task.count}
    rated = ["trust"] if definition.trust else []
    rated += [name for item in (*definition.after_each, *definition.items) for name in rating_measures(item)]
    if rated:
        found["rating"] = list(dict.fromkeys(rated))
    return found


def _is_agent_a_factor(task: Task | None, agents: Agents) -> bool:
    """Whether agents can be compared, or singled out, in a task. None stands for ratings, where they always can."""
    if task is None:
        return True
    return task.subject != "pair" if agents == "fixed" else agents == "by-task" and not task.is_over_agents


def check_contrast(contrast: Contrast, definition: "Definition", tasks: Sequence[Task]) -> None:
    """Raise `SettingError` unless a study with this `definition` and these `tasks` can test the `contrast`."""

    def refusal(setting: str, problem: str, in_form: str = "") -> SettingError:
        message = f"the primary contrast of {contrast.a} and {contrast.b} {problem}"
        return SettingError(message, (setting,), in_form or f"the contrast {problem}")

    offered, gone = measures(definition), "the study no longer measures this. Choose another, or remove the contrast"
    if contrast.task not in offered:
        raise refusal("measure", f"needs one of this study's tasks: {', '.join(offered)}", gone)
    if contrast.measure not in offered[contrast.task]:
        raise refusal("measure", f"needs one of its task's measures: {', '.join(offered[contrast.task])}", gone)
    conditions = [condition.name for condition in definition.conditions]
    has_chance = contrast.task != "rating" and contrast.measure == "accuracy"
    task = next((task for task in tasks if task.name == contrast.task), None)
    runs = definition.runs if len(definition.runs) > 1 and _is_agent_a_factor(task, definition.analysis.agents) else ()
    of_conditions = contrast.a in conditions and (contrast.b in conditions or (has_chance and contrast.b == CHANCE))
    of_runs = contrast.a in runs and contrast.b in runs and not contrast.run
    if definition.analysis.agents == "sample" and not runs and {contrast.a, contrast.run} & set(definition.runs):
        raise refusal(
            "run" if contrast.run else "a",
            'names an agent, so it needs agents = "fixed" and not a sample of agents',
            f"no agent can be singled out unless “Results are about” is “{AGENTS['fixed']}”",
        )
    if contrast.a in runs and contrast.b in runs and contrast.run:
        in_form = "a contrast of two agents cannot be kept to one of them"
        raise refusal("run", f"must name two conditions ({', '.join(conditions)}) or two runs", in_form)
    if not (of_conditions or of_runs):
        problem = f"must name two conditions ({', '.join(conditions)}){' or two runs' * bool(runs)}"
        only_accuracy = "only accuracy can be compared with chance" * (contrast.b == CHANCE and not has_chance)
        raise refusal("b" if only_accuracy or contrast.a in (*conditions, *runs) else "a", problem, only_accuracy)
    if contrast.run and contrast.run not in runs:
        raise refusal("run", f"cannot be kept to the run {contrast.run}")
    controls = {condition.name for condition in definition.conditions if not condition.shows}
    if ((task and task.subject == "surrogate") or contrast.measure == "trust") and controls & {contrast.a, contrast.b}:
        side = "a" if contrast.a in controls else "b"
        raise refusal(side, "involves a control, which has no surrogate to follow or to trust")
    closing = {name for item in definition.items for name in (item.id, item.scale)}
    is_within = (definition.design if of_conditions else definition.run_design) == "within"
    if is_within and contrast.task == "rating" and contrast.measure.partition(".")[0] in closing:
        raise refusal("measure", f"needs {contrast.measure} to be asked after each condition, and not at the end")


class AnalysisPlan(Frozen):
    primary: tuple[Contrast, ...] = Field((), max_length=MOST_PRIMARY)
    """Corrected as one family. Every other contrast is exploratory."""
    exclusions: tuple[RuleName, ...] = DEFAULT_RULES
    agents: Agents = "by-task"
    """Whether results are about these agents or agents in general. A stored plan that does not say goes by task."""

    def check(self, definition: "Definition", tasks: Sequence[Task]) -> None:
        """Raise `SettingError` unless the study measures every primary contrast."""
        if (repeat := first_repeat([contrast.question for contrast in self.primary])) is not None:
            at = ("analysis", "primary", repeat, "a")
            raise SettingError("name each primary contrast once", at, "an earlier contrast compares the same two")
        for index, contrast in enumerate(self.primary):
            try:
                check_contrast(contrast, definition, tasks)
            except SettingError as error:
                raise error.within("analysis", "primary", index) from None
