"""The options of a trial, and which of them each action counts as. Every trial's options come from here."""

from dataclasses import dataclass

from silver_core.study.design.materials import Materials

_JOYSTICK = {
    "": ("·", "leave the joystick alone"),
    "UP": ("↑", "push the joystick up"),
    "RIGHT": ("→", "push the joystick right"),
    "LEFT": ("←", "push the joystick left"),
    "DOWN": ("↓", "push the joystick down"),
    "UPRIGHT": ("↗", "push the joystick up and right"),
    "UPLEFT": ("↖", "push the joystick up and left"),
    "DOWNRIGHT": ("↘", "push the joystick down and right"),
    "DOWNLEFT": ("↙", "push the joystick down and left"),
}


@dataclass(frozen=True)
class Option:
    name: str
    arrow: str = ""
    about: str = ""
    """What it does, as an instruction: "go left"."""


@dataclass(frozen=True)
class Choices:
    options: tuple[Option, ...]
    made: tuple[str, ...]
    """For each of the environment's actions, the name of what it does here. That may be none of the options."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(option.name for option in self.options)

    def of(self, action: int | None) -> str | None:
        """The option that an action counts as, if there is one."""
        return None if action is None or self.made[action] not in self.names else self.made[action]


def _joystick(action: str) -> Option:
    arrow, about = _JOYSTICK[action.removesuffix("FIRE").replace("NOOP", "")]
    if action == "FIRE":
        return Option(action, "●", "press the button")
    return (
        Option(action, f"{arrow}●", f"{about}, and press the button")
        if "FIRE" in action
        else Option(action, arrow, about)
    )


def vocabulary(materials: Materials, as_moves: bool) -> tuple[Option, ...]:
    """All that can be offered in this environment: its moves where they are wanted and known, or else its actions."""
    moves = materials.game.moves if materials.game else ()
    if as_moves and moves:
        return tuple(Option(move.name, move.arrow, move.about) for move in moves)
    if materials.env.atari:
        return tuple(_joystick(action) for action in materials.env.choices)
    alone = {move.actions[0]: move for move in moves if len(move.actions) == 1}
    return tuple(
        Option(action, alone[action].arrow, alone[action].about) if action in alone else Option(action)
        for action in materials.env.choices
    )


def choices_at(materials: Materials, state: int, as_moves: bool) -> Choices:
    """With `as_moves`, the moves that are possible in that state. Otherwise every action."""
    options, here = vocabulary(materials, as_moves), materials.states[state]
    if not (as_moves and here.moves):
        return Choices(options, tuple(option.name for option in options))
    return Choices(tuple(options[move] for move in here.possible), tuple(options[move].name for move in here.moves))
