"""The steps that people met under schema 1, which worked them out afresh and stored none.

Only the migration to schema 2 uses this. It writes steps of format 1 from stored JSON, so that nothing in today's
steps can alter what those people were asked. Never change what it gives.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Json = dict[str, Any]

_AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
_SURENESS = ["Guessing", "Slightly sure", "Fairly sure", "Very sure", "Certain"]
_TRUST = [
    "Very Low Trust: I would never rely on its decisions",
    "Low Trust: its decisions often seem unreliable to me",
    "Neutral: some of its decisions make sense, and some do not",
    "High Trust: I am mostly, but not wholly, confident in its decisions",
    "Very High Trust: I would rely on its decisions completely",
]
_REMINDER = (
    "You will see moments from a game played by a computer program. For each one, you will say which action "
    "is taken. Only your first answer counts."
)
_PROMPTS = {
    "task": "What will you do for each moment of the game?",
    "revise": "Can you change an answer after giving it?",
}
_OPTIONS = {
    "task": ["Say which action is taken", "Play the game myself", "Count the score"],
    "revise": ["No, the first answer counts", "Yes, once", "Yes, at the end"],
}
_RIGHT = {name: options[0] for name, options in _OPTIONS.items()}
_HOW_TO_READ = {
    "tree": "You will see a decision tree that imitates the agent, and a table of measures taken from the game. Begin "
    "at the box marked Start. Look up its measure in the table, and follow the yes or the no arrow. Go on until "
    "you reach an action.",
    "scoring table": "You will see a scoring table that imitates the agent. Measures taken from the game give points. "
    "Add up the points as the table says to find its action.",
}


def _step(step_id: str, task: str, title: str, **rest: Any) -> Json:
    return {"format_version": 1, "id": step_id, "task": task, "title": title, "screen": "form", **rest}


def _item(item_id: str, kind: str, prompt: str, options: Sequence[str]) -> Json:
    return {"id": item_id, "kind": kind, "prompt": prompt, "options": options, "required": True}


class FirstPlan:
    def __init__(self, version: Json, actions: Sequence[str], arm: int, seed: int) -> None:
        self.definition = version["definition"]
        self.trials = version["trials"]
        self.actions = actions
        self.seed = seed
        self.steps = list(self._steps(arm))

    def next_step(self, answers: Mapping[str, Json]) -> str | None:
        """The id of the step that follows these answers, or None at the end."""
        passed = answers.get("comprehension-1") == _RIGHT
        for step in self.steps:
            if step["id"] not in answers and not (passed and "retry_of" in step):
                return step["id"]
        return None

    def _order(self, purpose: str, count: int) -> list[int]:
        def rank(index: int) -> str:
            return hashlib.sha256(json.dumps([self.seed, purpose, index]).encode()).hexdigest()

        return sorted(range(count), key=rank)

    def _conditions(self, arm: int) -> list[Json]:
        conditions = self.definition["conditions"]
        count = len(conditions)
        if self.definition["design"] == "between":
            return [conditions[arm]]
        offsets = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
        row = [conditions[(offset + arm) % count] for offset in offsets]
        return row if arm < count else row[::-1]

    def _steps(self, arm: int) -> Iterator[Json]:
        if self.definition["background"]:
            yield _step("background", "background", "About you", items=self.definition["background"])
        yield _step("instructions", "instructions", "Instructions", text=self.definition["texts"]["instructions"])
        if self.definition["comprehension_check"]:
            yield from self._comprehension()
        for block, condition in enumerate(self._conditions(arm)):
            for step in self._block(block, condition):
                yield step | {"condition": condition}
        if self.definition["items"]:
            yield _step("questions", "questions", "Last questions", items=self.definition["items"])

    def _comprehension(self) -> Iterator[Json]:
        items = []
        for name, options in _OPTIONS.items():
            shuffled = [options[index] for index in self._order(name, len(options))]
            items.append(_item(name, "choice", _PROMPTS[name], shuffled))
        first = _step("comprehension-1", "comprehension", "Checking the instructions", items=items, key=_RIGHT)
        yield first | {"text": _REMINDER}
        again = f"That was not quite right. Please try once more.\n\n{_REMINDER}"
        yield first | {"id": "comprehension-2", "text": again, "retry_of": "comprehension-1"}

    def _block(self, block: int, condition: Json) -> Iterator[Json]:
        name = condition["name"]
        model = self._model(condition)
        steps = [*self._inference(name, model), *self._prediction(name, model, block)]
        scored = [step["id"] for step in steps if step["task"] in ("inference", "prediction")]
        checks = self.definition["attention_checks"]
        for step in steps:
            for check in range(checks):
                if scored[(check + 1) * len(scored) // (checks + 1)] == step["id"]:
                    yield self._attention(name, check)
            yield step
        if model and self.definition["trust"]:
            item = _item("trust", "likert", f"Overall, how much do you trust the {model}'s decisions?", _TRUST)
            yield _step(f"{name}/trust", "trust", "Your trust", items=[item])
        if model and self.definition["clips"]:
            yield self._clips(name, condition["surrogate"])

    def _model(self, condition: Json) -> str | None:
        """Only a regression's worksheet had a guide."""
        if not condition["surrogate"]:
            return None
        trials = self.trials[condition["name"]]
        first = (trials["inference"] or trials["prediction"])[0]
        return "scoring table" if first["worksheet"]["guide"] else "tree"

    def _trials(self, name: str, task: str, trials: Sequence[Json], question: str) -> Iterator[Json]:
        label = {"practice": "Practice", "inference": "Trial", "prediction": "Prediction"}[task]
        for number, index in enumerate(self._order(f"{name}/{task}", len(trials)), 1):
            trial = trials[index]
            right = trial["agent_action" if task == "prediction" else "surrogate_action"]
            yield _step(
                f"{name}/{task}-{number}",
                task,
                f"{label} {number} of {len(trials)}",
                screen="trial",
                items=[_item("choice", "choice", question, self.actions)],
                trial=trial,
                number=number,
                key={"choice": self.actions[right]},
            )

    def _inference(self, name: str, model: str | None) -> Iterator[Json]:
        if not model:
            return
        text = f"{_HOW_TO_READ[model]}\n\nEach trial is timed from when you press Start."
        yield _step(f"{name}/introduction", "instructions", f"Reading the {model}", text=text)
        question = f"Which action does the {model} take?"
        for step in self._trials(name, "practice", self.trials[name]["practice"], question):
            yield step
            right = step["key"]["choice"]
            feedback = {
                "on": step["id"],
                "if_right": f"Correct: the answer is {right}.",
                "if_wrong": f"You chose {{chosen}}, but the answer is {right}.",
            }
            shown = {"screen": "review", "trial": step["trial"], "feedback": feedback}
            yield _step(f"{step['id']}/feedback", "feedback", "Practice result", **shown)
        yield from self._trials(name, "inference", self.trials[name]["inference"], question)

    def _prediction(self, name: str, model: str | None, block: int) -> Iterator[Json]:
        count = self.definition["predictions"]
        if not count:
            return
        text = "Now predict what the agent itself does at each moment."
        if model:
            text += f" You will still see the {model}, but it does not always agree with the agent."
        yield _step(f"{name}/prediction-introduction", "instructions", "Predicting the agent", text=text)
        trials = self.trials[name]["prediction"][block * count : (block + 1) * count]
        sureness = _item("confidence", "likert", "How sure are you of that answer?", _SURENESS)
        for step in self._trials(name, "prediction", trials, "Which action does the agent itself take?"):
            yield step
            if self.definition["confidence"]:
                yield _step(
                    f"{step['id']}/confidence", "confidence", step["title"], items=[sureness], number=step["number"]
                )

    def _attention(self, name: str, check: int) -> Json:
        asked = "Strongly agree" if check % 2 else "Disagree"
        prompt = f"To show that you are reading carefully, please choose “{asked}”."
        item = _item("attention", "choice", prompt, _AGREEMENT)
        step_id = f"{name}/attention-{check + 1}"
        return _step(step_id, "attention", "A quick question", items=[item], key={"attention": asked})

    def _clips(self, name: str, surrogate: str) -> Json:
        policies = [("agent", surrogate)[side] for side in self._order(f"{name}/clips", 2)]
        prompts = {side: f"How much do you trust Agent {side.upper()}'s decisions?" for side in "ab"}
        return _step(
            f"{name}/clips",
            "clips",
            "Two agents",
            text="Two agents play the same game from the same start. Watch both to the end, then rate each.",
            screen="clips",
            items=[_item(side, "likert", prompt, _TRUST) for side, prompt in prompts.items()],
            clips=dict(zip("ab", policies, strict=True)),
        )
