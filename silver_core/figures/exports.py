"""The files that a surrogate, or a run's Shapley values, can be saved as."""

from silver_core.errors import SilverError, unknown
from silver_core.figures.tables import shapley_table
from silver_core.figures.trees import FORMATS, PANE, render, tree_dot
from silver_core.files.text import to_csv
from silver_core.runs.run import Run
from silver_core.surrogates import ConceptTree
from silver_core.surrogates.rules import rule_text

SHAPLEY = "shapley"


def formats(run: Run, what: str) -> tuple[str, ...]:
    if what == SHAPLEY:
        return ("csv",)
    if what not in run.surrogates:
        raise unknown("surrogate in this run", what, run.surrogates)
    editable = ("rules",) if what in ConceptTree.among(run.surrogates) else ()
    return (*(FORMATS if what in run.trees else ()), "json", "py", *editable)


def exported(run: Run, what: str, file_format: str) -> bytes:
    if file_format not in (known := formats(run, what)):
        raise SilverError(f"{what} cannot be saved as {file_format!r}. End the file's name in .{' or .'.join(known)}.")
    if what == SHAPLEY:
        return to_csv(shapley_table(run))
    if file_format in FORMATS:
        return render(tree_dot(run.trees[what], room=PANE), file_format)
    if file_format == "rules":
        return rule_text(ConceptTree.among(run.surrogates)[what]).encode()
    surrogate = run.surrogate(what)
    return (surrogate.to_python() if file_format == "py" else surrogate.model_dump_json(indent=1)).encode()
