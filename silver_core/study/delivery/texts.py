"""The texts in a screen: finding its phrases, and turning the researcher's Markdown into safe HTML."""

import re
from collections.abc import Iterator
from functools import lru_cache

from markdown_it import MarkdownIt

UNSEEN_FIELDS = {
    *("screen", "participant", "reason", "version", "code", "exit", "html"),
    *("id", "kind", "scale", "subscale", "block", "style", "size", "colour", "description"),
}
"""Fields, at any depth, whose strings are for the page's script and not for reading."""

# Raw HTML stays text, and the library refuses script links. A picture would tell another site who is taking part.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("image")


def paragraphs(text: str) -> list[str]:
    return [paragraph for paragraph in re.split(r"\n\s*\n", text) if paragraph]


def phrases_in(sent: object) -> Iterator[str]:
    """Every paragraph that the page may show of this JSON value."""
    if isinstance(sent, dict):
        yield from phrases_in([value for name, value in sent.items() if name not in UNSEEN_FIELDS])
    elif isinstance(sent, list):
        for value in sent:
            yield from phrases_in(value)
    elif isinstance(sent, str) and not sent.startswith(("data:", "<svg", "<?xml")):
        yield from paragraphs(sent)


@lru_cache(maxsize=64)
def as_html(markdown: str) -> str:
    """Headings move one level down, below the screen's title. Links open a new tab, so the study stays open."""
    tokens = _MARKDOWN.parse(markdown)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs.update(target="_blank", rel="noopener noreferrer")
    return _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
