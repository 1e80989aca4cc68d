import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from silver_core.concepts import Column, StandIn
from silver_core.distill.subgroups import SubgroupSearch, holds, in_words

COLUMNS = (
    Column("height", unit="m"),
    Column("speed"),
    Column("the door is open", kind="flag", opposite="the door is shut"),
    Column("distance", none=StandIn("nothing is ahead", 99)),
)


def states(rng, count):
    distance = np.where(rng.random(count) < 0.5, 99, rng.integers(20, size=count))
    return np.column_stack([*rng.normal(size=(2, count)), rng.integers(2, size=count), distance]).astype(np.float32)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_a_planted_region_is_found_and_its_counts_are_true(seed):
    rng = np.random.default_rng(seed)
    pool, ordinary = states(rng, 1000), states(rng, 1000)
    targets = pool[(pool[:, 0] > 1) & (pool[:, 2] == 0)]
    best = SubgroupSearch(COLUMNS, targets, ordinary).covering(3, 2, 3)[0]
    tests = {test.concept: test for test in best.tests}
    assert set(tests) == {"height", "the door is open"} and 0.75 < tests["height"].threshold < 1.2
    assert best.ordinary_share == np.mean((ordinary[:, 0] > tests["height"].threshold) & (ordinary[:, 2] == 0))
    assert "the door is shut" in in_words(best.tests, COLUMNS) and "height is more than" in in_words(
        best.tests, COLUMNS
    )


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_groups_share_no_state_and_name_no_stand_in_as_a_limit(seed):
    rng = np.random.default_rng(seed)
    search = SubgroupSearch(COLUMNS, states(rng, 30), states(rng, 300))
    groups = search.covering(4, 2, 3)
    assert groups and np.sum([group.members for group in groups], axis=0).max() == 1
    assert all(holds(group.tests, COLUMNS, search.targets)[group.members].all() for group in groups)
    assert all(test.threshold != 99 for test in search.tests)
