"""The researcher's own names for a run's features."""

from collections.abc import Sequence

from silver_core.errors import SilverError
from silver_core.runs.folder import RunFolder
from silver_core.runs.records import FeatureNames

LONGEST_FEATURE_NAME = 40
_FILE = "names.json"


def names_of(run: RunFolder) -> tuple[str, ...]:
    named = run.optional(FeatureNames, _FILE)
    return named.names if named else run.card.feature_names


def name_features(run: RunFolder, names: Sequence[str]) -> None:
    """Use these names in trees, plots and new studies. An empty name restores the default."""
    defaults = run.card.feature_names
    if len(names) != len(defaults):
        raise SilverError(f"This run has {len(defaults)} features. Give a name, or an empty one, for each.")
    tidy = [" ".join(name.split()) or default for name, default in zip(names, defaults, strict=True)]
    if any(len(name) > LONGEST_FEATURE_NAME or not name.isprintable() for name in tidy):
        raise SilverError(f"Keep each feature's name to {LONGEST_FEATURE_NAME} printable characters.")
    if len(set(tidy)) < len(tidy):
        raise SilverError("Two features would have the same name. Give each its own.")
    FeatureNames(names=tuple(tidy)).save(run.extra(_FILE))
