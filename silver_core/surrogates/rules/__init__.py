"""Rule files: a concept tree as text that a person can edit. They are data, and nothing in them is run."""

from silver_core.surrogates.rules.reading import (
    MOST_REPAIR_BYTES,
    MOST_RULE_BYTES,
    REPAIR,
    RULEBOOK,
    Rulebook,
    parse_rules,
    read_rules,
    rulebook_of,
    stated_goal,
)
from silver_core.surrogates.rules.writing import rule_text, vocabulary

__all__ = [
    "MOST_REPAIR_BYTES",
    "MOST_RULE_BYTES",
    "REPAIR",
    "RULEBOOK",
    "Rulebook",
    "parse_rules",
    "read_rules",
    "rule_text",
    "rulebook_of",
    "stated_goal",
    "vocabulary",
]
