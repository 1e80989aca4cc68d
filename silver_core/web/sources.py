"""The scripts and styles in `static/`, joined as the browser gets them."""

import re
from functools import cache
from pathlib import Path

STUDY_SCRIPTS = (
    "dom.js",
    "zoom.js",
    "server.js",
    "exposure.js",
    "memory.js",
    "screens.js",
    "items.js",
    "steps.js",
    "study.js",
)
STUDY_STYLES = ("zoom.css", "study.css", "items.css", "steps.css")


@cache
def joined(*names: str) -> str:
    """A component takes one script, so its files share one scope."""
    return "\n".join((Path(__file__).with_name("static") / name).read_text(encoding="utf-8") for name in names)


@cache
def page_phrases() -> tuple[str, ...]:
    """The words that the participant's scripts add themselves, each of which they write as say("…")."""
    return tuple(dict.fromkeys(re.findall(r'\bsay\("([^"]+)"', joined(*STUDY_SCRIPTS))))
