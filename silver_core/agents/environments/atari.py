"""ALE's games, by any of their names."""

import re

import ale_py
from ale_py import roms

from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec

ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)


def bare(name: str) -> str:
    """MsPacman, ms_pacman, ALE/MsPacman-v5 and MsPacmanNoFrameskip-v4 are one game."""
    return re.sub(r"^ale/|(noframeskip|deterministic)?-v\d+$|_", "", name.strip().lower())


def rom_called(name: str) -> str | None:
    return {bare(rom): rom for rom in roms.get_all_rom_ids()}.get(bare(name))


def load_emulator(rom: str, mode: int | None = None, difficulty: int | None = None) -> ale_py.ALEInterface:
    path = roms.get_rom_path(rom) if rom in roms.get_all_rom_ids() else None
    # Loading a ROM that has no single-player rules ends the process instead of raising.
    if path is None or ale_py.ALEInterface.isSupportedROM(path) is None:
        raise SilverError(f"ALE has no single-player mode of the game {rom}. Choose another game.")
    emulator = ale_py.ALEInterface()
    emulator.setFloat("repeat_action_probability", 0.0)
    emulator.setInt("random_seed", 0)
    emulator.loadROM(path)
    for name, value, known, choose in (
        ("mode", mode, emulator.getAvailableModes(), emulator.setMode),
        ("difficulty", difficulty, emulator.getAvailableDifficulties(), emulator.setDifficulty),
    ):
        if value is not None and value not in known:
            raise SilverError(f"The game {rom} has no {name} {value}. Choose one of {', '.join(map(str, known))}.")
        if value is not None:
            choose(value)
    return emulator


def atari_spec(rom: str) -> EnvSpec:
    title = rom.title().replace("_", "")
    names = tuple(action.name for action in load_emulator(rom).getMinimalActionSet())
    return EnvSpec(id=f"ALE/{title}-v5", rom=rom, action_names=names)
