"""Who is admitted, to which arm, and what an edit does to that."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from silver_core.study.delivery import flow
from silver_core.study.delivery.identity import Visitor, follow_link, new_token
from silver_core.study.delivery.messages import Recruitment
from silver_core.study.design.presets import preset
from silver_core.study.edits import consequences
from silver_core.study.export.tidy import recruitment_ids
from silver_core.study.recruiting import recruitment_warnings
from silver_core.study.simulate import simulate
from tests.participants import edit, finish, join, newcomer

THREE = [{"name": name, "surrogate": "refined-tree"} for name in "abc"]


def from_prolific(study, pid, session="s"):
    return Visitor(new_token(study), "", Recruitment(prolific_pid=pid, prolific_session=session))


def from_batch(visitor, pid, batch):
    """The same browser, opening a link of the Prolific study `batch`."""
    link = Recruitment(prolific_pid=pid, prolific_study=batch, prolific_session=f"{pid}-{batch}")
    return replace(visitor, participant="", link=link)


def arms(study, version):
    return [person.arm for person in study.store.participants(False) if person.version == version]


def test_a_new_study_holds_places_for_a_rush_but_leaves_prolific_to_count_its_own(study):
    study.revise(preset("paper", study.materials, "refined-tree").changed(quota=2))
    with ThreadPoolExecutor(8) as pool:
        screens = [screen for _, screen in pool.map(lambda _: join(study), range(40))]
    assert Counter(screen.get("reason") for screen in screens) == {None: 2, "taken": 38}
    assert join(study, visitor=from_prolific(study, "A"))[1]["position"] == 0
    edit(study, hard_cap="always")
    assert "return your submission" in join(study, visitor=from_prolific(study, "B"))[1]["text"]
    study.store.rows("UPDATE participants SET last_seen_at = '2020' WHERE rowid < 3")
    assert [join(study)[1].get("reason") for _ in range(2)] == [None, "taken"]


@pytest.mark.parametrize("change", [{"name": "renamed"}, {"surrogate": "linear"}])
def test_assignment_stays_balanced_and_random_after_a_condition_changes(study, change):
    edit(study, conditions=THREE)
    for _ in range(36):
        join(study)
    number = edit(study, conditions=[THREE[0] | change, *THREE[1:]])
    for _ in range(60):
        join(study)
    assigned = arms(study, number)
    rounds = [tuple(assigned[start : start + 3]) for start in range(0, 60, 3)]
    assert all(sorted(one) == [0, 1, 2] for one in rounds)
    assert len(set(rounds)) > 2  # of six orders; by chance this fails once in 10^8 runs


def test_a_corrected_code_reaches_those_under_way_and_those_who_finished_without_one(study):
    early = join(study, visitor=from_prolific(study, "A"))[0]
    assert "code" not in finish(study, early)[-1] and "no completion code" in recruitment_warnings(study)[0]
    edit(study, completion_code="WRONG")
    under_way = join(study)[0]
    edit(study, completion_code="RIGHT")
    assert finish(study, under_way)[-1]["exit"].endswith("?cc=RIGHT")
    assert flow.current(study, early).code == "RIGHT" and recruitment_warnings(study) == []


@pytest.mark.parametrize("reason", ["full", "closed"])
def test_a_prolific_link_resumes_in_another_browser_when_nobody_new_is_admitted(study, reason):
    edit(study, quota=1 if reason == "full" else 0, completion_code="C0DE")
    done, (_, under_way) = (
        join(study, visitor=from_prolific(study, "A"))[0],
        join(study, visitor=from_prolific(study, "B")),
    )
    finish(study, done)
    if reason == "closed":
        study.set_status("closed")
    assert flow.current(study, from_prolific(study, "A")).code == "C0DE"
    assert flow.current(study, from_prolific(study, "B")).participant == under_way["participant"]
    assert flow.current(study, from_prolific(study, "A", "guess")).reason == "elsewhere"
    assert flow.current(study, from_prolific(study, "C")).reason == reason
    assert join(study, agreed=False, visitor=from_prolific(study, "B"))[1]["position"] == 0
    assert study.headcount().declined == 0


def test_declining_counts_a_visitor_once_and_not_at_all_if_they_then_agree(study):
    visitor = newcomer(study)
    for someone in (visitor, visitor, newcomer(study)):
        join(study, agreed=False, visitor=someone)
    assert study.headcount().declined == 2
    join(study, visitor=visitor)
    assert study.headcount().declined == 1


def test_rejoining_is_flagged_by_browser_or_prolific_id_until_the_study_closes(study):
    plain, screen = join(study)
    study.erase(screen["participant"])
    for pid in "AB":
        join(study, visitor=from_prolific(study, pid))
        flow.withdraw(study, study.find_participant(pid))
    for visitor in (plain, from_prolific(study, "A", "another"), newcomer(study)):
        join(study, visitor=visitor)
    study.set_status("closed")
    study.set_status("open")
    join(study, visitor=from_prolific(study, "B"))
    assert [person.rejoined for person in study.store.participants(False)] == [True, True, False, False]


def test_someone_elses_withdrawal_in_the_browser_does_not_make_a_prolific_newcomer_rejoined(study):
    browser = newcomer(study)
    join(study, visitor=from_batch(browser, "A", "one"))
    flow.withdraw(study, study.find_participant("A"))
    for pid in "BA":
        join(study, visitor=from_batch(browser, pid, "one"))
    newcomer_b, same_a = study.store.participants(False)
    assert (newcomer_b.rejoined, newcomer_b.shared_browser, same_a.rejoined) == (False, True, True)


def test_only_someone_who_withdrew_is_told_that_they_did(study):
    tabs = {}
    for pid in "AB":
        visitor, screen = join(study, visitor=from_prolific(study, pid))
        tabs[pid] = replace(visitor, participant=screen["participant"])
    flow.withdraw(study, study.find_participant("A"))
    study.erase("B")
    withdrew, erased = (flow.current(study, tabs[pid]) for pid in "AB")
    assert withdrew.title == "You have withdrawn" and erased.title == "Your answers have been erased"
    assert "withdr" not in erased.text and "return your submission" not in erased.text


def test_someone_who_finished_gets_no_code_from_a_second_batch_but_someone_under_way_does(study):
    edit(study, completion_code="FIRST")
    done, slow = (join(study, visitor=from_batch(newcomer(study), pid, "one"))[0] for pid in "AB")
    finish(study, done)
    edit(study, completion_code="SECOND")

    follow_link(study, from_batch(done, "A", "two"))
    naming_nobody = Visitor(done.token)
    for visitor in (naming_nobody, from_batch(done, "A", "two"), from_batch(newcomer(study), "A", "three")):
        screen = join(study, visitor=visitor)[1]
        assert screen["title"] == "You have already taken part in this study" and "code" not in screen
    assert flow.current(study, done).code == "FIRST"

    assert flow.current(study, from_batch(newcomer(study), "B", "stranger")).reason == "elsewhere"
    assert finish(study, from_batch(slow, "B", "two"))[-1]["code"] == "SECOND"

    recorded = recruitment_ids(study)[["prolific_study", "later_studies", "later_sessions", "back_after_finishing"]]
    assert recorded.values.tolist() == [["one", "two three", "A-two A-three", 1], ["one", "two", "B-two", 0]]
    assert "1 came back from another Prolific study" in recruitment_warnings(study)[0]
    study.erase("A")
    assert study.store.value("SELECT count(*) FROM later_submissions") == 1


def test_a_window_that_is_too_small_is_not_enrolled(study):
    edit(study, min_width=900)
    assert join(study, window_width=390, window_height=720)[1]["least_window"] == [900, 0]
    join(study, window_width=1280, window_height=720)
    assert [person.window_width for person in study.store.participants(False)] == [1280]


def test_what_an_edit_will_do_is_said_without_doing_it(study):
    edit(study, conditions=THREE)
    finish(study, join(study)[0])
    join(study)
    saved = study.version().definition
    assert consequences(study, saved) == []
    edited = saved.changed(
        conditions=[THREE[0] | {"surrogate": "linear"}, THREE[1] | {"name": "d"}],
        background=[saved.background[0].changed(prompt="Schooling?"), *saved.background[1:]],
        trials=2,
        quota=1,
        completion_code="NEW",
    )
    assert consequences(study, edited) == [
        "This makes version 3, with a new digest, for everyone who joins from now on. "
        "The 1 person part-way through will finish what they began.",
        "New conditions: d.",
        "Dropped conditions: b and c. Answers already given stay, under the old name.",
        "Changed conditions: a. Answers from before and after are analysed apart.",
        "Changed questions: education. Answers from before and after are analysed apart.",
        "The tasks change (trials), so Results will analyse the versions apart.",
        "Assignment starts afresh: at random, and balanced among the new version's 2 arms.",
        "Everyone gets the completion code NEW, those who have already started too.",
        "With 1 finished, a quota of 1 admits nobody new.",
    ]
    assert study.latest_number == 2 and study.revise(edited) == 3


def test_editing_a_draft_says_that_its_simulated_participants_go(study):
    study.store.set_status("draft")
    simulate(study, 2)
    edited = study.version().definition.changed(trials=2)
    assert consequences(study, edited) == ["The draft is replaced. Its simulated participants (2) are deleted."]
    assert study.revise(edited) == 1 and study.headcount(include_simulated=True).stored == 0
