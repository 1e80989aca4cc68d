"""Diagnoses with chosen figures, for tests of what is said and shown of them. The failures' places are real."""

import io
import shutil
import zipfile

from silver_core.account.account import account_of
from silver_core.diagnosis.records import (
    DIAGNOSIS,
    EXAMINED,
    MEDIA,
    Diagnosis,
    Failure,
    FailureGroup,
    Failures,
    PairedReturns,
    Repair,
    Repairs,
    VariantResult,
)
from silver_core.runs.run import Run
from silver_core.schema.cards import Estimate

USUAL = 1000


def paired(change, margin=50):
    def around(mean):
        return Estimate(mean=mean, low=mean - margin, high=mean + margin)

    return PairedReturns(episodes=8, returns=around(USUAL + change), change=around(change))


def variant(change, control=None, about="The wind drops."):
    beside = None if control is None else paired(control)
    return VariantResult(name="calm", about=about, agent=paired(change), control=beside)


def repair(change, text=""):
    return Repair(rules=["If it is in danger: flee."], text=text, result=paired(change), overridden=0.1)


def failures(count, verdict="avoidable", concept="", episodes=10, unforked=""):
    found = [
        Failure(kind="lost life", episode=0, step=100 + 3 * number, counted_at=100 + 3 * number, verdict=verdict)
        for number in range(count)
    ]
    group = FailureGroup(
        description=f"{concept} is high" if concept else "in any situation",
        concepts=[concept] if concept else [],
        members=range(count),
        ordinary_share=0.1 if concept else None,
        example=0,
    )
    groups = [group] if count else []
    return Failures(
        definition="A failure is a fall.", episodes=episodes, failures=found, groups=groups, unforked=unforked
    )


def diagnosis(found=None, variants=(), repairs=()):
    return Diagnosis(
        agent=paired(0).returns,
        failures=found or failures(0),
        variants=variants,
        tree="concept-tree",
        repairs=Repairs(found=repairs, tried=3),
        steps_played=0,
    )


def with_diagnosis(explained_run, folder, found):
    """A copy of an explained run with this diagnosis of its held-out episodes. The agent's clip is group 1's."""
    run = Run(shutil.copytree(explained_run.folder, folder))
    account, media = account_of(run), io.BytesIO()
    with zipfile.ZipFile(media, "w") as archive:
        for name, content in (
            ("backdrop.png", account.frame(0)),
            ("0.png", account.frame(1)),
            ("0.mp4", account.clip()),
        ):
            archive.writestr(name, content)
    run.extra(MEDIA).write_bytes(media.getvalue())
    run.held_out.save(run.extra(EXAMINED))
    found.save(run.extra(DIAGNOSIS))
    return run
