"""Which code may be imported: only what the researcher has named at their own terminal, or from Python.

The record lies at the top of the workspace. A pack unpacks into a folder below that, so none can carry it.
"""

import importlib
import importlib.util
import re
import shlex
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, chdir, contextmanager, redirect_stdout
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import Field

from silver_core.errors import SilverError, described_fault
from silver_core.files.documents import Document
from silver_core.files.workspace import Workspace

CODE_NAME = re.compile(r"(?P<module>[^\W\d]\w*(\.[^\W\d]\w*)*)(:(?P<attribute>[^\W\d]\w*))?")
"""MODULE, or MODULE:NAME."""
_PACKAGES = {"highway_env": "highway-env", "sb3_contrib": "sb3-contrib", "minigrid": "minigrid", "rl_zoo3": "rl-zoo3"}


class Trusted(Document):
    """The record of which code the researcher has named."""

    folders: dict[str, str] = Field(default_factory=dict)
    """For each trusted name, the folder that its module lies in. Empty for one that is installed."""


def trusted(workspace: Workspace) -> dict[str, str]:
    """The names that are trusted in `workspace`, each with its module's folder, which is empty if it is installed."""
    path = workspace.root / "trusted.json"
    return Trusted.load(path).folders if path.exists() else {}


@contextmanager
def _editing(workspace: Workspace) -> Iterator[dict[str, str]]:
    with FileLock(workspace.root / "locks" / "trusted.lock"):
        folders = trusted(workspace)
        yield folders
        Trusted(folders=folders).save(workspace.root / "trusted.json")


def _folder_of(name: str) -> str:
    """Where the name's module lies, found without running it: in the working folder first, as `python -m` does."""
    if not (parts := CODE_NAME.fullmatch(name)):
        return ""
    top = parts["module"].split(".")[0]
    importlib.invalidate_caches()
    here = None if top in sys.modules else PathFinder.find_spec(top, [str(Path.cwd())])
    found = here if here and here.has_location else importlib.util.find_spec(top) or here
    if found is None or not (found.submodule_search_locations or found.has_location):
        return ""
    folder = Path(next(iter(found.submodule_search_locations or [str(found.origin)]))).resolve().parent
    libraries = (Path(sysconfig.get_path(part)).resolve() for part in ("stdlib", "purelib", "platlib"))
    return "" if any(folder.is_relative_to(library) for library in libraries) else str(folder)


def grant(workspace: Workspace, names: Iterable[str]) -> None:
    """Trust `names` in `workspace`. Pass only what the researcher typed, never a name read from a file or a page."""
    found = {name: _folder_of(name) for name in names}
    if found:
        with _editing(workspace) as folders:
            folders |= {name: folder or folders.get(name, "") for name, folder in found.items()}


def revoke(workspace: Workspace, names: Iterable[str]) -> None:
    """Stop trusting `names` in `workspace`. Raises `SilverError` for one that is not trusted."""
    with _editing(workspace) as folders:
        for name in names:
            if folders.pop(name, None) is None:
                raise SilverError(f"{name[:100]!r} is not trusted here. `silver trust` lists what is.")


def require(names: Iterable[str]) -> None:
    """Raise `SilverError`, with the command that would trust them, unless all of `names` are trusted."""
    known = trusted(Workspace.default())
    if missing := [name[:200] for name in dict.fromkeys(names) if name not in known][:10]:
        raise SilverError(
            f"This needs {', '.join(missing)}, which you have not named in this workspace, so no code was run. "
            f"If you trust it, run `{shlex.join(['silver', 'trust', *missing])}` in the folder that holds it."
        )


@contextmanager
def _inside(folder: str) -> Iterator[None]:
    """Work from `folder`, so that a module finds the modules and files beside it, even when a job imports it."""
    if not folder or not Path(folder).is_dir():
        yield
        return
    sys.path.insert(0, folder)
    try:
        with chdir(folder):
            yield
    finally:
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)


def inside(name: str) -> AbstractContextManager[None]:
    """Work from the folder in which the trusted `name` lies, where its code expects its files."""
    return _inside(trusted(Workspace.default()).get(name, ""))


def load(name: str) -> Any:
    """Import the trusted `name`. Returns the module for MODULE, and the function or class for MODULE:NAME."""
    require([name])
    if not (parts := CODE_NAME.fullmatch(name)):
        raise SilverError(f"{name[:100]!r} names no code. Write MODULE:NAME, with no folder and no .py.")
    try:
        # What a module prints must not spoil a command's JSON.
        with inside(name), redirect_stdout(sys.stderr):
            module = importlib.import_module(parts["module"])
    except ModuleNotFoundError as error:
        missing = str(error.name).split(".")[0]
        remedy = f"Install it, or run `silver trust {name}` in the folder that holds it."
        if missing in _PACKAGES:
            remedy = f"Install it with `pip install {_PACKAGES[missing]}`."
        raise SilverError(f"There is no module called {error.name}. {remedy}") from None
    except Exception as error:
        raise SilverError(f"Importing {parts['module']} raised {described_fault(error)}. Correct it there.") from error
    if parts["attribute"] is None:
        return module
    if not callable(found := getattr(module, parts["attribute"], None)):
        raise SilverError(f"The module {parts['module']} has no function or class called {parts['attribute']}.")
    return found
