"""Questions: their kinds, the scales that they make up, and the pages that they are asked on."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, StringConstraints, model_serializer, model_validator

from silver_core.files.frozen import Frozen
from silver_core.files.validation import SettingError, spelled

_SLUG_RULE = "use up to 40 of the letters A to Z, digits, hyphens and underscores, and start with a letter: small-tree"
Slug = Annotated[str, StringConstraints(strip_whitespace=True), spelled(r"[A-Za-z][A-Za-z0-9_-]{0,39}", _SLUG_RULE)]
_ID_RULE = "use up to 40 letters, digits, hyphens and underscores, and start with a letter: trust-1"
ItemId = Annotated[str, StringConstraints(strip_whitespace=True), spelled(r"[^\W\d_][\w-]{0,39}", _ID_RULE)]
"""The name of an item or a scale, in any script."""
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
Whole = Annotated[int, Field(ge=-(10**9), le=10**9)]
Kind = Literal["likert", "slider", "choice", "multiple", "number", "text"]

MOST_ITEMS = 200
MOST_ON_A_PAGE = 20
"""Of items outside any scale. A scale always has one page to itself."""
RESERVED_ITEMS = {"trust", "clip_trust_agent", "clip_trust_surrogate", "confidence"}
SLIDER_RANGE = (0, 100)
AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")

_OF_SCALES = ("scale", "subscale", "reverse")
SETTINGS: dict[Kind, tuple[str, ...]] = {
    "likert": ("options", "values", "missing", *_OF_SCALES),
    "slider": ("options", "low", "high", "step", *_OF_SCALES),
    "choice": ("options",),
    "multiple": ("options",),
    "number": ("low", "high", "decimals"),
    "text": (),
}
"""What each kind takes, besides what all do."""
OF_EVERY_KIND = ("id", "kind", "prompt", "required", "intro")
_ALWAYS_WRITTEN = ("id", "kind", "prompt", "options", "required")


class Item(Frozen):
    """A question.

    What is stored for each kind: `likert`, the option's number from 1, with `missing` after the last; `slider`, its
    value; `choice`, the option's text; `multiple`, the options' numbers as text such as "1,3"; `number`, its digits.
    """

    id: ItemId
    kind: Kind
    prompt: Line
    options: tuple[Label, ...] = Field((), max_length=256)
    """From the lowest to the highest. Between a rating's ends a label may be empty. A slider has its two ends."""
    required: bool = True
    intro: Annotated[str, StringConstraints(strip_whitespace=True, max_length=5_000)] = ""
    """Starts a new page, and stands at its top."""
    values: tuple[Whole, ...] = Field((), max_length=256)
    """What each option scores; 1, 2, 3 and so on when there are none."""
    missing: Line | None = None
    """One more option, such as "Does not apply", which scores nothing."""
    low: Whole | None = None
    high: Whole | None = None
    step: int = Field(1, ge=1)
    decimals: bool = False
    scale: ItemId | None = None
    subscale: Line | None = None
    reverse: bool = False
    """In its scale's score, the highest answer counts as the lowest."""

    def _is_default(self, name: str) -> bool:
        return bool(getattr(self, name) == _DEFAULTS[name])

    def _refusal(self, setting: str, problem: str) -> SettingError:
        return SettingError(f"the item {self.id} {problem}", (setting,), f"the question {problem}")

    @model_serializer(mode="wrap")
    def _briefly(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        written = write(self).items()
        return {name: value for name, value in written if name in _ALWAYS_WRITTEN or not self._is_default(name)}

    @model_validator(mode="after")
    def _settings_fit_the_kind(self) -> Self:
        for name in _DEFAULTS:
            if name not in (*OF_EVERY_KIND, *SETTINGS[self.kind]) and not self._is_default(name):
                raise ValueError(f"the {self.kind} item {self.id} takes no {name}")
        if self.scale is None and (self.subscale or self.reverse):
            raise ValueError(f"put the item {self.id} in a scale, to reverse it or to give it a subscale")
        return self

    @model_validator(mode="after")
    def _options_can_be_told_apart(self) -> Self:
        if self.kind == "slider":
            if len(self.options) not in (0, 2):
                raise SettingError(f"give the slider {self.id} two labels, one for each end, or none", ("options",))
        elif "options" in SETTINGS[self.kind]:
            labels = [label for label in (*self.options, self.missing) if label]
            if len(self.options) < 2 or len(set(labels)) < len(labels):
                at = "missing" if self.missing in self.options else "options"
                raise self._refusal(at, "needs at least two options, all different")
            labelled = (self.options[0], self.options[-1]) if self.kind == "likert" else self.options
            if not all(labelled):
                raise self._refusal("options", "has an empty option; only those between a rating's ends may be")
        if self.values and len(self.values) != len(self.options):
            raise self._refusal("values", f"has {len(self.options)} options but {len(self.values)} values")
        return self

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.is_rating and self.lowest >= self.highest:
            raise self._refusal(self.range_setting, "needs a highest value above its lowest")
        if self.kind == "slider" and (self.highest - self.lowest) % self.step:
            message = f"steps of {self.step} do not lead from one end of the slider {self.id} to the other"
            raise SettingError(message, ("step",))
        if self.low is not None and self.high is not None and self.low > self.high:
            raise self._refusal("high", "needs a highest value above its lowest")
        return self

    @property
    def range_setting(self) -> str:
        """The setting that decides how high a rating goes."""
        return "high" if self.kind == "slider" else "values" if self.values else "options"

    @property
    def is_rating(self) -> bool:
        """Whether its answers are rows of `ratings.csv`. The others are columns of `participants.csv`."""
        return self.kind in ("likert", "slider")

    @property
    def points(self) -> Sequence[int]:
        """What a rating can score, from its first option to its last."""
        if self.kind == "slider":
            low = SLIDER_RANGE[0] if self.low is None else self.low
            high = SLIDER_RANGE[1] if self.high is None else self.high
            return range(low, high + 1, self.step)
        return self.values or range(1, len(self.options) + 1)

    @property
    def lowest(self) -> int:
        return (SLIDER_RANGE[0] if self.low is None else self.low) if self.kind == "slider" else min(self.points)

    @property
    def highest(self) -> int:
        return (SLIDER_RANGE[1] if self.high is None else self.high) if self.kind == "slider" else max(self.points)

    def value(self, stored: int) -> int | None:
        """What a rating's stored answer scores, before any reversal. None for the option that counts as missing."""
        if self.kind == "slider":
            return stored
        return self.points[stored - 1] if stored <= len(self.options) else None

    def scored(self, value: int) -> int:
        """The value as its scale counts it."""
        return self.lowest + self.highest - value if self.reverse else value


_DEFAULTS = {name: field.default for name, field in Item.model_fields.items()}


def _check_scale(scale: str, members: Sequence[Item], taken: set[str]) -> None:
    if scale in RESERVED_ITEMS:
        raise SettingError(f"rename the scale {scale}, since a built-in rating has that name", ("scale",))
    if scale in taken:
        message = f"keep the items of the scale {scale} together, and give its name to nothing else"
        raise SettingError(message, ("scale",), "another scale or question has this name")
    if len({(item.lowest, item.highest) for item in members}) > 1:
        message = f"give every item of the scale {scale} the same lowest and highest value"
        raise SettingError(message, (members[0].range_setting,))


def check_questionnaires(lists: Mapping[str, Sequence[Item]]) -> None:
    """Raise `SettingError` unless a study's `lists` of items, by their names in its definition, fit together."""
    ids = {(moment, index, "id"): item.id for moment, items in lists.items() for index, item in enumerate(items)}
    if len(ids) > MOST_ITEMS:
        longest = max(lists, key=lambda moment: len(lists[moment]))
        raise SettingError(f"there are {len(ids)} items, and a study may have {MOST_ITEMS}", (longest,))
    taken = set(RESERVED_ITEMS)
    for at, name in ids.items():
        if name in taken:
            message = f"give each item its own id, other than {', '.join(sorted(RESERVED_ITEMS))}: see {name}"
            owner = "a built-in rating" if name in RESERVED_ITEMS else "another question"
            raise SettingError(message, at, f"{owner} has this id")
        taken.add(name)
    for moment, items in lists.items():
        for scale, group in groupby(items, lambda item: item.scale):
            if scale is None:
                continue
            members = list(group)
            try:
                _check_scale(scale, members, taken)
            except SettingError as error:
                raise error.within(moment, items.index(members[0])) from None
            taken.add(scale)


def pages(items: Sequence[Item]) -> Iterator[tuple[Item, ...]]:
    """The items in order, a page at a time."""
    page: list[Item] = []
    for item in items:
        full = item.scale is None and len(page) == MOST_ON_A_PAGE
        if page and (full or item.intro or item.scale != page[0].scale):
            yield tuple(page)
            page = []
        page.append(item)
    if page:
        yield tuple(page)
