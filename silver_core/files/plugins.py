"""A researcher's own modules of tasks and explanations, which the workspace names and trusts."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from filelock import FileLock

from silver_core.errors import SilverError, described_fault
from silver_core.files import trust
from silver_core.files.documents import Document
from silver_core.files.workspace import Workspace


class Plugins(Document):
    """It lies at the top of the workspace, where no pack can put it."""

    modules: tuple[str, ...] = ()


def _path() -> Path:
    return Workspace.default().root / "plugins.json"


def registered() -> tuple[str, ...]:
    return Plugins.load(_path()).modules if _path().exists() else ()


def register(module: str, wanted: bool = True) -> None:
    """Add a trusted `module` to the workspace's plug-ins, or take it away if it is not `wanted`."""
    with FileLock(Workspace.default().root / "locks" / "plugins.lock"):
        others = [name for name in registered() if name != module]
        Plugins(modules=[*others, *[module] * wanted]).save(_path())


@cache
def _imported(module: str) -> ModuleType:
    return trust.load(module)


def defined_in(module: str, base: type) -> list[Any]:
    """The subclasses of `base` that a trusted module offers: those that are not ours, abstract or named with a _."""
    trust.require([module])
    offered = (value for name, value in vars(_imported(module)).items() if not name.startswith("_"))
    kinds = [value for value in offered if inspect.isclass(value) and issubclass(value, base)]
    return [kind for kind in dict.fromkeys(kinds) if not (is_ours(kind) or inspect.isabstract(kind))]


def is_ours(kind: type) -> bool:
    return kind.__module__.startswith("silver_core.")


def subclasses(base: type) -> list[Any]:
    """Those of all the workspace's plug-ins. One that cannot be loaded is left out, and `problems` says why."""
    found = []
    for module in registered():
        with suppress(SilverError):
            found += defined_in(module, base)
    return list(dict.fromkeys(found))


def problems() -> dict[str, str]:
    """For each plug-in that cannot be loaded, a sentence that says why."""
    found = {}
    for module in registered():
        try:
            defined_in(module, object)
        except SilverError as error:
            found[module] = f"The plug-in {module} is not loaded. {error}"
    return found


@contextmanager
def running(kind: type) -> Iterator[None]:
    """Report a fault in a researcher's class as bad input, with the line that raised it."""
    try:
        yield
    except Exception as error:
        if isinstance(error, SilverError) or is_ours(kind):
            raise
        raise SilverError(f"{kind.__name__} raised {described_fault(error)}. Correct it there.") from error
