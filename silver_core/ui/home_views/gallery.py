"""The agents as pictures, each with its one button."""

import base64
from collections import Counter
from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from silver_core.files.workspace import PRETRAINED, Workspace
from silver_core.schema.cards import AgentCard, readable_cards
from silver_core.schema.portraits import portraits
from silver_core.ui.explain_button import explain_button, runs_of
from silver_core.ui.state import kept

MOST_AT_FIRST = 24
FEATURED = ("mspacman-dqn", "pong-dqn", "roadrunner-dqn", "lunarlander-ppo", "cartpole-ppo", "mountaincar-dqn")

_STYLE = """<style>
.st-key-gallery { display: grid; grid-template-columns: repeat(auto-fill, minmax(150px, 1fr)); gap: 1.3rem 0.9rem; }
.st-key-gallery > div { width: auto; min-width: 0; }
.agent p { margin: 0; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; line-height: 1.35; }
.agent .about { font-size: 0.85rem; opacity: 0.75; }
.agent .portrait { width: 100%; aspect-ratio: 1; margin-bottom: 0.35rem; border: 1px solid #8884; border-radius: 8px; }
.agent img.portrait { display: block; object-fit: cover; }
.agent img.atari { object-fit: fill; }
.agent div.portrait { display: grid; place-content: center; padding: 0.5rem; overflow: hidden; background: #8882;
    text-align: center; overflow-wrap: anywhere; }
.agent div.portrait b { font-size: 1.3rem; line-height: 1.2; }
</style>"""
_CARD = Markup(
    '<div class="agent">{}<p title="{name}"><b>{name}</b></p><p class="about" title="{about}">{about}</p></div>'
)
_PICTURE = Markup('<img class="portrait {}" alt="A moment of {}" src="data:image/png;base64,{}">')
_NO_PICTURE = Markup('<div class="portrait"><b>{}</b><span class="about">No picture</span></div>')


def _in_order(cards: Sequence[AgentCard]) -> list[AgentCard]:
    """The researcher's own, the newest first; then the shipped ones, with one of each environment before a second."""
    shipped = [card for card in cards if (PRETRAINED / card.name).exists()]
    own = sorted((card for card in cards if card not in shipped), key=lambda card: card.created, reverse=True)
    rank = {name: place for place, name in enumerate(FEATURED)}
    shipped.sort(key=lambda card: (rank.get(card.name, len(rank)), card.origin == "scripted"))
    seen, turn = Counter[str](), {}
    for card in shipped:
        turn[card.name] = seen[card.env.id]
        seen[card.env.id] += 1
    return own + sorted(shipped, key=lambda card: min(turn[card.name], 1))


def _card_html(card: AgentCard, picture: bytes | None) -> Markup:
    title = card.env.title
    if picture:
        drawn = _PICTURE.format("atari" * card.env.atari, title, base64.b64encode(picture).decode())
    else:
        drawn = _NO_PICTURE.format(title)
    made = card.algo.upper() if card.origin == "trained" else card.origin.capitalize()
    mean = card.score.returns.mean if card.score else None
    scores = "" if mean is None else f" · scores {mean:{',.0f' if abs(mean) >= 10 else '.2g'}}"
    return _CARD.format(drawn, name=card.name, about=made + scores)


def show(workspace: Workspace) -> None:
    """Draw the agents of `workspace`. One whose card is damaged is left to the Agents page."""
    cards = _in_order(readable_cards(workspace)[0])
    pictures, runs = portraits(workspace, cards), runs_of(workspace, cards)
    st.html(_STYLE)
    grid = st.container(key="gallery")
    if len(cards) > MOST_AT_FIRST and not st.toggle(f"Show all {len(cards)} agents", **kept("home", "all agents")):
        cards = cards[:MOST_AT_FIRST]
    for card in cards:
        with grid.container(gap="xsmall"):
            st.html(_card_html(card, pictures.get(card.name)))
            explain_button(workspace, card, runs, "stretch")
