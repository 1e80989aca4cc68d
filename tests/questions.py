"""One item of each kind."""

RATING = {
    "id": "fit",
    "kind": "likert",
    "prompt": "The explanation fits what I saw.",
    "options": ["Not at all", "", "", "", "Completely"],
    "values": [-2, -1, 0, 1, 2],
    "missing": "Does not fit",
}
_WORDS = {"options": ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"], "scale": "clarity"}
SCALE = [
    RATING | _WORDS | {"id": "s1", "prompt": "I could see why it moved.", "intro": "Think of the part just ended."},
    RATING | _WORDS | {"id": "s2", "prompt": "Its moves surprised me.", "reverse": True, "subscale": "surprise"},
]
EVERY_KIND = [
    *SCALE,
    RATING,
    {"id": "effort", "kind": "slider", "prompt": "How hard was it?", "options": ["Easy", "Hard"], "step": 5},
    {"id": "games", "kind": "multiple", "prompt": "Which have you played?", "options": ["Pong", "A | B", "Chess"]},
    {"id": "age", "kind": "number", "prompt": "How old are you?", "low": 18, "high": 120},
    {"id": "hours", "kind": "number", "prompt": "Hours of play a week?", "decimals": True},
]
