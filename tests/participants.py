"""People who go through a study's real flow, without a server. Screens come back as the JSON that is sent."""

from silver_core.study.delivery import flow
from silver_core.study.delivery.identity import Visitor, new_token, recognise
from silver_core.study.delivery.messages import Answer, Consent
from silver_core.study.delivery.plans import walk_of
from tests.support import answer_to


def edit(study, **changes):
    return study.revise(study.version().definition.changed(**changes))


def newcomer(study):
    return Visitor(new_token(study))


def join(study, agreed=True, visitor=None, **consent):
    """The visitor, and the screen that follows their consent."""
    visitor = visitor or newcomer(study)
    given = Consent(agreed=agreed, version=study.version().consent_version, **consent)
    return visitor, flow.give_consent(study, visitor, given).sent()


def walk(study, visitor):
    return walk_of(study, recognise(study, visitor))


def finish(study, visitor, **values):
    """Every remaining screen. Items named in `values` get those answers."""
    screens = []
    while "position" in (step := flow.current(study, visitor).sent()):
        answer = answer_to(step)
        answer["values"] |= {name: value for name, value in values.items() if name in answer["values"]}
        assert flow.record(study, recognise(study, visitor), Answer(**answer), visitor.browser)
        screens.append(step)
    return [*screens, step]
