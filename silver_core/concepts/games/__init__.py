"""One file an Atari game, and one line in `GAMES`.

An exported tree carries its game's source. So these files import only NumPy, the standard library, and names from
`concepts.game`, `concepts.inputs` and one another.
"""

from silver_core.concepts.game import Concepts
from silver_core.concepts.games.breakout import Breakout
from silver_core.concepts.games.freeway import Freeway
from silver_core.concepts.games.ms_pacman import MsPacman
from silver_core.concepts.games.pong import Pong
from silver_core.concepts.games.road_runner import RoadRunner

GAMES: dict[str | None, Concepts] = {
    "ms_pacman": MsPacman(),
    "road_runner": RoadRunner(),
    "pong": Pong(),
    "breakout": Breakout(),
    "freeway": Freeway(),
}
"""By the name of the ROM."""
