"""What saving an edit will do, in sentences, before it is saved."""

from collections.abc import Callable, Iterator, Mapping

from silver_core.phrasing import listed
from silver_core.study.design.consent import added_to_consent
from silver_core.study.design.definition import MOMENTS, RECRUITMENT, Definition
from silver_core.study.store import Headcount
from silver_core.study.study import Study

_WORDING = {"title", "texts", "language", "words"}
MOST_NAMED = 8


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def _compared(kind: str, old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    if added := [name for name in new if name not in old]:
        yield f"New {kind}: {listed(added, most=MOST_NAMED)}."
    if removed := [name for name in old if name not in new]:
        yield f"Dropped {kind}: {listed(removed, most=MOST_NAMED)}. Answers already given stay, under the old name."
    if changed := [name for name in new if name in old and new[name] != old[name]]:
        yield f"Changed {kind}: {listed(changed, most=MOST_NAMED)}. Answers from before and after are analysed apart."


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _content(old: Definition, new: Definition, label: Callable[[str], str]) -> Iterator[str]:
    yield from _compared("conditions", {c.name: c for c in old.conditions}, {c.name: c for c in new.conditions})
    yield from _compared("questions", {i.id: i for i in old.questions}, {i.id: i for i in new.questions})
    told_apart = {*RECRUITMENT, *_WORDING, *MOMENTS, "conditions", "analysis", "bonus"}
    if tasks := [name for name in old.differences(new) if name not in told_apart]:
        settings = listed(map(label, tasks), most=MOST_NAMED)
        yield f"The tasks change ({settings}), so Results will analyse the versions apart."
    if old.bonus != new.bonus:
        yield "The bonus changes for newcomers alone. It may change how they answer, so they are analysed apart."
    if old.analysis != new.analysis:
        yield "The analysis plan changes. If anyone has already joined, Results will say that it was changed late."
    if (old.texts.consent, added_to_consent(old)) != (new.texts.consent, added_to_consent(new)):
        yield "The consent text changes. Each participant's row says which text they agreed to."


def _admission(old: Definition, new: Definition, people: Headcount) -> Iterator[str]:
    if (arms := len(new.arms())) > 1:
        yield f"Assignment starts afresh: at random, and balanced among the new version's {arms} arms."
    if new.completion_code != old.completion_code:
        if new.completion_code:
            yield f"Everyone gets the completion code {new.completion_code}, those who have already started too."
        else:
            yield "Newcomers get no completion code, so they cannot be sent back to Prolific."
    if new.quota != old.quota and 0 < new.quota <= people.completed:
        yield f"With {people.completed:,} finished, a quota of {new.quota:,} admits nobody new."


def consequences(study: Study, definition: Definition, label: Callable[[str], str] = _spaced) -> list[str]:
    """What `study.revise(definition)` would do. Empty when the definition is the saved one.

    Args:
        study: What would be edited.
        definition: Its next one.
        label: What to call a setting, from its key.
    """
    old = study.version().definition
    if definition == old:
        return []
    if study.status == "draft":
        simulated = study.store.count_simulated()
        loss = f" Its simulated participants ({simulated:,}) are deleted." if simulated else ""
        return [f"The draft is replaced.{loss}"]
    people = study.headcount()
    made = f"This makes version {study.latest_number + 1}, with a new digest, for everyone who joins from now on."
    if unfinished := people.active + people.abandoned:
        made += f" The {_people(unfinished)} part-way through will finish what they began."
    return [made, *_content(old, definition, label), *_admission(old, definition, people)]
