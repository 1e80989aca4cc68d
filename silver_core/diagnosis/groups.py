"""Sorting failures into groups, by what the concepts say shortly before each."""

from collections.abc import Sequence

import numpy as np

from silver_core.diagnosis.records import Failure, FailureGroup
from silver_core.diagnosis.subject import Subject
from silver_core.distill.subgroups import SubgroupSearch, in_words

MOST_GROUPS = 4
MOST_TESTS = 2
SMALLEST_SHARE = 0.1
FEWEST_MEMBERS = 3


def usual_lead(failures: Sequence[Failure]) -> int:
    """The median number of steps before a failure at which it could last be avoided. 0 if none could."""
    leads = sorted(failure.rescue.lead for failure in failures if failure.rescue)
    return leads[len(leads) // 2] if leads else 0


def _example(failures: Sequence[Failure], members: Sequence[int]) -> int:
    """The first that could be avoided, or else the first. Never the most striking."""
    return next((index for index in members if failures[index].rescue), members[0])


def group_failures(subject: Subject, failures: Sequence[Failure], lead: int) -> list[FailureGroup]:
    """Groups that hold each failure once. The last may hold all that no short description fits."""
    columns = subject.concepts.columns
    left = np.ones(len(failures), bool)
    groups = []
    if columns and failures:
        rows = [subject.row(failure.episode, failure.step - lead) for failure in failures]
        search = SubgroupSearch(columns, subject.concepts.read(subject.states(rows)), subject.ordinary)
        fewest = max(FEWEST_MEMBERS, round(SMALLEST_SHARE * len(failures)))
        for subgroup in search.covering(MOST_GROUPS, MOST_TESTS, fewest):
            members = np.flatnonzero(subgroup.members).tolist()
            left &= ~subgroup.members
            group = FailureGroup(
                description=in_words(subgroup.tests, columns),
                concepts=dict.fromkeys(test.concept for test in subgroup.tests).keys(),
                members=members,
                ordinary_share=subgroup.ordinary_share,
                example=_example(failures, members),
            )
            groups.append(group)
    if others := np.flatnonzero(left).tolist():
        description = "in other situations" if groups else "in any situation"
        groups.append(FailureGroup(description=description, members=others, example=_example(failures, others)))
    return groups
