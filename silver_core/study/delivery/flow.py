"""A participant's way through a study. Progress lives in SQLite, so any tab, after any restart, resumes it."""

import hashlib
import hmac
import json
import secrets
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, StrictInt, StrictStr, StringConstraints

from silver_core.errors import SilverError
from silver_core.files.documents import now
from silver_core.files.frozen import Frozen
from silver_core.study.delivery import screens
from silver_core.study.delivery.screens import Screen
from silver_core.study.delivery.steps import Session, Step, plan
from silver_core.study.study import Study, silent_since

LONGEST_TEXT = 2_000
MOST_PARTICIPANTS = 50_000

RecruitmentId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
Milliseconds = Annotated[float, Field(ge=0, le=1e10, strict=True)]
Count = Annotated[int, Field(ge=0, le=10**6, strict=True)]


class Consent(Frozen):
    agreed: bool = Field(strict=True)
    version: str = Field(max_length=64)
    prolific_pid: RecruitmentId | None = None
    prolific_study: RecruitmentId | None = None
    prolific_session: RecruitmentId | None = None


class Answer(Frozen):
    position: Count
    nonce: str = Field(pattern=r"^[A-Za-z0-9-]{1,64}$")
    """Made once for each answer, so that sending it again is not mistaken for answering again."""
    values: dict[str, StrictInt | StrictStr] = Field(max_length=50)
    rt_ms: Milliseconds
    exposures: Count = 1
    earlier_ms: Milliseconds = 0
    hidden_ms: Milliseconds = 0
    disconnections: Count = 0
    watched: bool | None = None


def _signature(study: Study, random: str) -> str:
    return hmac.new(study.signing_key.encode(), random.encode(), "sha256").hexdigest()[:32]


def new_token(study: Study) -> str:
    """Signed, so that the server knows its own tokens without storing anything before consent."""
    random = secrets.token_hex(16)
    return random + _signature(study, random)


def is_genuine(study: Study, token: str) -> bool:
    return hmac.compare_digest(token[32:].encode(), _signature(study, token[:32]).encode())


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def participant_of(study: Study, token: str) -> dict[str, Any] | None:
    return next(iter(study.store.rows("SELECT * FROM participants WHERE token_hash = ?", _hashed(token))), None)


def _enrolled(study: Study, token: str) -> dict[str, Any]:
    if participant := participant_of(study, token):
        return participant
    raise SilverError("You are not taking part in this study. Please open your study link again.")


def session_of(study: Study, participant: Mapping[str, Any]) -> Session:
    rows = study.store.rows("SELECT step, given FROM answers WHERE participant = ?", participant["id"])
    answers = {row["step"]: json.loads(row["given"]) for row in rows}
    return Session(
        study.version(participant["version"]), study.materials, participant["arm"], participant["seed"], answers
    )


def screen_of(study: Study, session: Session) -> Screen:
    steps, position = plan(session), len(session.answers)
    if position >= len(steps):
        return screens.debrief(session.version)
    return screens.of_step(study, steps[position], position, len(steps))


def _refusal(study: Study) -> str | None:
    if study.status != "open":
        return study.status
    quota = study.version().definition.quota
    crowded = study.store.rows("SELECT count(*) AS n FROM participants")[0]["n"] >= MOST_PARTICIPANTS
    return "full" if crowded or 0 < quota <= study.completions else None


def current(study: Study, token: str) -> Screen:
    """People who have started may finish, even when the study has since filled or closed."""
    if participant := participant_of(study, token):
        return screen_of(study, session_of(study, participant)) | {"participant": participant["id"]}
    if refusal := _refusal(study):
        return screens.notice(refusal)
    return screens.consent(study.version())


def _emptiest_arm(study: Study, simulated: bool, seed: int) -> int:
    """Abandoned places do not count, so they are refilled. Versions with the same arms share one balance."""
    definition = study.version().definition
    held = study.store.rows(
        "SELECT version, arm, count(*) AS n FROM participants"
        " WHERE simulated = ? AND (completed_at IS NOT NULL OR last_seen_at > ?) GROUP BY version, arm",
        simulated,
        silent_since(definition.timeout_minutes),
    )
    arms = definition.arms()
    counts = [
        sum(row["n"] for row in held if study.version(row["version"]).definition.arms()[row["arm"]] == arm)
        for arm in arms
    ]
    emptiest = [arm for arm, count in enumerate(counts) if count == min(counts)]
    return emptiest[seed % len(emptiest)]


def enrol(study: Study, token: str, consent: Consent, simulated_seed: int | None = None) -> None:
    """Call within a transaction."""
    simulated, seed = simulated_seed is not None, secrets.randbits(62) if simulated_seed is None else simulated_seed
    row = {
        "id": f"{'sim' if simulated else 'p'}-{secrets.token_hex(5)}",
        "token_hash": _hashed(token),
        "version": study.latest_number,
        "arm": _emptiest_arm(study, simulated, seed),
        "seed": seed,
        "simulated": simulated,
        "consent_version": consent.version,
        "consented_at": now(),
        "last_seen_at": now(),
    }
    study.store.db.table("participants").insert(row | consent.model_dump(exclude={"agreed", "version"}))


def give_consent(study: Study, token: str, consent: Consent) -> Screen:
    if not is_genuine(study, token):
        raise SilverError("Please open your study link again.")
    with study.store.transaction() as db:
        # The text may have been edited since it was shown; then the new one is shown in its place.
        if participant_of(study, token) or consent.version != study.version().consent_version:
            return current(study, token)
        if not consent.agreed:
            db.execute("UPDATE study SET declined = declined + 1")
            return screens.notice("declined")
        earlier = study.store.rows("SELECT * FROM participants WHERE prolific_pid = ?", consent.prolific_pid)
        if earlier:
            # A Prolific ID is no secret, so moving to another browser needs the submission's ID as well.
            if consent.prolific_session is None or consent.prolific_session != earlier[0]["prolific_session"]:
                return screens.notice("elsewhere")
            db.table("participants").update(earlier[0]["id"], {"token_hash": _hashed(token)})
        elif not _refusal(study):
            enrol(study, token, consent)
    return current(study, token)


def check_values(step: Step, values: Mapping[str, int | str]) -> None:
    if not set(values) <= {item.id for item in step.items}:
        raise SilverError("The answer is to a question that this step does not ask. Reload the page.")
    for item in step.items:
        value = values.get(item.id)
        if item.kind == "text" and isinstance(value, str):
            fits = len(value) <= LONGEST_TEXT and "\0" not in value and bool(value.strip() or not item.required)
        else:
            allowed = range(1, len(item.options) + 1) if item.kind == "likert" else item.options
            fits = value in allowed or (value is None and not item.required)
        if not fits:
            raise SilverError(
                f"“{item.prompt}” needs one of the answers offered, or text of at most {LONGEST_TEXT:,} letters."
            )


def record(study: Study, token: str, answer: Answer) -> bool:
    """Commit the answer if it is for the participant's current step. The first answer to a step wins."""
    with study.store.transaction() as db:
        participant = _enrolled(study, token)
        session = session_of(study, participant)
        steps = plan(session)
        if answer.position != len(session.answers) or answer.position >= len(steps):
            db.execute(
                "UPDATE answers SET repeats = repeats + 1 WHERE participant = ? AND position = ? AND nonce != ?",
                [participant["id"], answer.position, answer.nonce],
            )
            return False
        step = steps[answer.position]
        check_values(step, answer.values)
        row = {
            "participant": participant["id"],
            "step": step.id,
            "given": json.dumps(answer.values),
            "received_at": now(),
        }
        db.table("answers").insert(row | answer.model_dump(exclude={"values"}))
        finished = answer.position + 1 == len(plan(session.after(step, answer.values)))
        db.execute(
            "UPDATE participants SET last_seen_at = ?, completed_at = ? WHERE id = ?",
            [now(), now() if finished else None, participant["id"]],
        )
    return True


def withdraw(study: Study, token: str) -> Screen:
    study.erase(_enrolled(study, token)["id"])
    return screens.notice("withdrawn")


def session_for(study: Study, token: str) -> Session:
    return session_of(study, _enrolled(study, token))


def current_clip(session: Session, side: str) -> str | None:
    """The policy shown on that side, if the current step has clips."""
    return next((step.clips.get(side) for step in plan(session)[len(session.answers) :]), None)


class Preview(Frozen):
    """A researcher's walk through the latest version. The browser keeps the answers, so nothing is stored."""

    arm: Count = 0
    consented: bool = False
    answers: tuple[dict[str, StrictInt | StrictStr], ...] = Field((), max_length=2_000)

    def session(self, study: Study) -> Session:
        version = study.version()
        session = Session(version, study.materials, self.arm % len(version.definition.arms()), 0, {})
        for position, values in enumerate(self.answers):
            if position < len(steps := plan(session)):
                session = session.after(steps[position], values)
        return session
