"""Python runs this as it starts, if its folder is on the path. It counts frames emulated and states convolved.

The counts lie in a mapped file, since a worker may be ended without a chance to write them.
"""

import mmap
import os
import sys
import tempfile
from collections.abc import Sized
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

FRAMES, STATES = 0, 1
COUNTED = {
    "ale_py": ("ALEInterface", "act", FRAMES),
    "silver_core.agents.networks": ("Frames", "forward", STATES),
}


@cache
def _counts() -> memoryview:
    descriptor, _ = tempfile.mkstemp(dir=os.environ["STEP_COUNTS"])
    os.ftruncate(descriptor, 16)
    return memoryview(mmap.mmap(descriptor, 16)).cast("q")


def _count_calls(owner: type, name: str, slot: int) -> None:
    method, counts = getattr(owner, name), _counts()

    def counted(self: object, given: Sized, *others: object) -> object:
        counts[slot] += len(given) if slot == STATES else 1
        return method(self, given, *others)

    setattr(owner, name, counted)


class _Finder:
    """Patches a module once it is imported, so that a process which never plays loads nothing more."""

    @staticmethod
    def find_spec(name: str, path: list[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name not in COUNTED or not (spec := PathFinder.find_spec(name, path)):
            return None
        execute, (owner, method, slot) = spec.loader.exec_module, COUNTED[name]

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            _count_calls(getattr(module, owner), method, slot)

        spec.loader.exec_module = execute_and_patch
        return spec


sys.meta_path.insert(0, _Finder)
