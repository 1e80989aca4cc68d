"""Private. One file an Atari game, and one line in `GAMES`.

An exported tree carries its game's source. So these files import only NumPy, the standard library, and names from
`concepts.game`, `concepts.inputs` and one another.
"""

from silver_core.concepts.game import Concepts
from silver_core.concepts.games.ms_pacman import MsPacman

GAMES: dict[str | None, Concepts] = {
    "ms_pacman": MsPacman(),
}
"""By the name of the ROM."""
