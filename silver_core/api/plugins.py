"""Adding a module of one's own tasks and explanations."""

from silver_core.errors import SilverError
from silver_core.explanations import Explanation
from silver_core.explanations import contract as of_explanations
from silver_core.explanations.contract import check_explanation as check_explanation
from silver_core.files import plugins, trust
from silver_core.files.workspace import Workspace
from silver_core.study.building import contract as of_tasks
from silver_core.study.building.contract import check_task as check_task
from silver_core.study.design.tasks import Task, task_kinds


def add_plugin(module: str) -> dict[str, list[str]]:
    """Trust a module, and offer its subclasses of `Task` and `Explanation` in this workspace from now on.

    Args:
        module: Its name, as for `import`. It is installed, or lies in the working folder.

    Returns:
        The names of its `tasks`, and the kinds of its `explanations`.
    """
    if ":" in module or not trust.CODE_NAME.fullmatch(module):
        raise SilverError(f"{module[:100]!r} names no module. Write it as for `import`, with no folder and no .py.")
    trust.grant(Workspace.default(), [module])
    tasks, explanations = plugins.defined_in(module, Task), plugins.defined_in(module, Explanation)
    if not (tasks or explanations):
        raise SilverError(f"{module} has no subclass of Task, and none of Explanation with a method `of`.")
    faults = {kind: list(of_tasks.faults_of_class(kind)) for kind in tasks}
    faults |= {kind: list(of_explanations.faults_of_class(kind)) for kind in explanations}
    known = task_kinds()
    for kind in tasks:
        if known.setdefault(kind.name, kind) is not kind and not faults[kind]:
            faults[kind].append(f"the name {kind.name} is taken")
    if said := [f"Correct {kind.__name__}: {'; '.join(own)}." for kind, own in faults.items() if own]:
        raise SilverError(" ".join(said))
    plugins.register(module)
    return {"tasks": [kind.name for kind in tasks], "explanations": [kind.kind for kind in explanations]}
