"""The files that a surrogate, or a run's Shapley values, can be saved as."""

from silver_core.errors import SilverError
from silver_core.figures.tables import shapley_table
from silver_core.figures.trees import FORMATS, render, tree_dot
from silver_core.files.text import to_csv
from silver_core.runs.run import Run
from silver_core.surrogates import Tree

SHAPLEY = "shapley"


def formats(run: Run, what: str) -> tuple[str, ...]:
    if what == SHAPLEY:
        return ("csv",)
    return (*(FORMATS if isinstance(run.surrogate(what), Tree) else ()), "json", "py")


def exported(run: Run, what: str, file_format: str) -> bytes:
    if file_format not in (known := formats(run, what)):
        raise SilverError(f"{what} cannot be saved as {file_format!r}. End the file's name in .{' or .'.join(known)}.")
    if what == SHAPLEY:
        return to_csv(shapley_table(run))
    surrogate = run.surrogate(what)
    if isinstance(surrogate, Tree) and file_format in FORMATS:
        return render(tree_dot(surrogate), file_format)
    return (surrogate.to_python() if file_format == "py" else surrogate.model_dump_json(indent=1)).encode()
