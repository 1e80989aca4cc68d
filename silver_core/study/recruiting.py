"""What a researcher should know before, and while, people take part."""

from silver_core.files.disks import network_warning
from silver_core.study.study import Study

NO_CODE = (
    "This study has no completion code, so people from Prolific cannot be sent back to be paid. "
    "Enter Prolific's code in the Builder, under Recruitment. It also reaches those who have started or finished."
)
PROLIFIC_ADVICE = (
    "The exclusion rules are for the analysis, and are no ground for refusing payment. "
    "Prolific has its own, narrower rules for rejecting a submission."
)


def recruitment_warnings(study: Study) -> list[str]:
    warnings = [network_warning(study.folder)]
    if not study.version().definition.completion_code and study.store.count_from_prolific():
        warnings.append(f"People have come from Prolific. {NO_CODE}")
    if repeats := study.store.count_back_after_finishing():
        warnings.append(
            f"Of those who finished, {repeats} came back from another Prolific study. They were given no new code, "
            "and asked to return that submission. recruitment.csv marks them."
        )
    return [warning for warning in warnings if warning]
