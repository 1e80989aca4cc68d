import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from silver_core.server import endpoints
from silver_core.study.export.tidy import read_data
from tests.support import answer_to


def enrol(server, study, until="trial"):
    client, api = server.client(), f"/api/{study.name}"
    client.get(study.join_path)
    step = client.post(
        f"{api}/consent", json={"agreed": True, "version": client.get(f"{api}/step").json()["version"]}
    ).json()
    while step["screen"] != until:
        step = client.post(f"{api}/answer", json=answer_to(step)).json()
    return client, f"{api}/answer", step


def answers(study):
    return study.store.rows("SELECT * FROM answers")


def test_joining_sets_an_opaque_cookie_and_stores_nothing(server, served):
    response = server.client().get(f"{served.join_path}?PROLIFIC_PID=PID7", headers={"X-Forwarded-Proto": "https"})
    cookie = response.headers["set-cookie"]
    assert "HttpOnly" in cookie and "Secure" in cookie
    assert re.fullmatch("[0-9a-f]{64}", response.cookies[f"silver_study_{served.name}"]) and "PID7" not in cookie
    assert response.headers["location"] == f"../take-part?study={served.name}&PROLIFIC_PID=PID7"
    assert served.store.rows("SELECT * FROM participants") == []


def test_study_data_needs_the_secret_even_from_loopback_or_a_participant(server, served):
    participant, researcher = enrol(server, served)[0], server.client(researcher=True)
    for path in (f"/research/{served.name}/trials.csv", f"/research/{served.name}/recruitment.csv", "/media/x.csv"):
        assert participant.get(path, headers={"X-Forwarded-For": "127.0.0.1"}).status_code == 403
    assert participant.post(f"/research/{served.name}/preview", json={}).status_code == 403
    assert participant.put("/_stcore/upload_file/a/b").status_code == 403
    assert participant.get("/signin?secret=gu%C3%A9ss").status_code == participant.get("/signin").status_code == 403
    assert researcher.get(f"/research/{served.name}/participants.csv").text.count("\n") == 2


def test_forged_replayed_oversized_and_out_of_order_answers_harm_nothing(server, served):
    client, route, step = enrol(server, served)
    assert client.post(route, json=answer_to(step)).status_code == 200
    before, forger, following = answers(served), server.client(), step | {"position": step["position"] + 1}
    forger.cookies.set(f"silver_study_{served.name}", "0" * 64)
    attempts = [
        (403, forger.post(route, json=answer_to(following))),
        (403, server.client().post(route, json=answer_to(following))),
        (409, client.post(route, json=answer_to(step))),
        (409, client.post(route, json=answer_to(step, position=step["position"] + 2))),
        (413, client.post(route, json=answer_to(following, values={"choice": "x" * 300_000}))),
        (422, client.post(route, json=answer_to(following, values={"choice": "SIDEWAYS"}))),
        (422, client.post(route, json=answer_to(following, correct=1))),
        (422, client.post(route, json=answer_to(following, rt_ms=-1))),
        (400, client.post(route, content="[" * 100_000, headers={"Content-Type": "application/json"})),
        (415, client.post(route, content=json.dumps(answer_to(following)))),
        (404, client.post("/api/absent/answer", json={})),
    ]
    assert [response.status_code for _, response in attempts] == [status for status, _ in attempts]
    assert answers(served) == before and "pilot" not in attempts[-1][1].text


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["choice", "x"]), inner),
    max_leaves=4,
)


def test_any_malformed_answer_is_refused_or_stored_whole(server, served):
    served.revise(served.version().definition.changed(trials=40))
    client, route, _ = enrol(server, served)

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(
        st.sampled_from(["position", "nonce", "values", "rt_ms", "exposures", "hidden_ms", "watched", "other"]), JSON
    )
    def attempt(field, value):
        step, before = client.get(route.replace("answer", "step")).json(), len(answers(served))
        response = client.post(
            route, content=json.dumps(answer_to(step) | {field: value}), headers={"Content-Type": "application/json"}
        )
        assert response.status_code in (200, 400, 409, 422)
        assert len(answers(served)) == before + (response.status_code == 200)

    attempt()
    trials = read_data(served).trials
    assert (trials.rt_ms >= 0).all() and set(trials.choice) <= {"NOOP"}


def test_of_simultaneous_answers_exactly_one_wins(server, served):
    client, route, step = enrol(server, served)
    options = step["items"][0]["options"]
    with ThreadPoolExecutor(9) as pool:
        sent = pool.map(
            lambda action: client.post(route, json=answer_to(step, nonce=action, values={"choice": action})), options
        )
        statuses = [response.status_code for response in sent]
    (trial,) = read_data(served).trials.itertuples()
    assert sorted(statuses) == [200] + [409] * 8 and (trial.choice, trial.repeats) == (options[statuses.index(200)], 8)


def test_clips_come_under_neutral_names_and_only_at_their_step(server, served):
    assert enrol(server, served)[0].get(f"/api/{served.name}/clip/a").status_code == 404
    client = enrol(server, served, until="clips")[0]
    clips = [client.get(f"/api/{served.name}/clip/{side}") for side in "ab"]
    policy_of = {path.read_bytes(): path.name.split(".")[0] for path in served.folder.glob("media/clip-*")}
    assert {policy_of[clip.content] for clip in clips} == {"clip-agent", "clip-refined-tree"}
    assert not {"etag", "last-modified", "content-disposition"} & set(clips[0].headers)


def test_requests_past_the_rate_limit_are_refused(server, served):
    client = enrol(server, served, until="form")[0]
    with ThreadPoolExecutor(10) as pool:
        statuses = list(pool.map(lambda _: client.get(f"/api/{served.name}/clip/a").status_code, range(620)))
    assert statuses.count(429) == 22 and set(statuses) == {404, 429}
    assert enrol(server, served)[2]["screen"] == "trial"


def test_a_rate_limit_starts_afresh_after_each_senders_own_minute(monkeypatch):
    rate = endpoints.RateLimit(1)

    def admits(second, sender):
        monkeypatch.setattr(endpoints, "time", SimpleNamespace(monotonic=lambda: second))
        return rate.admits(sender)

    requests = [(0, "a"), (30, "b"), (59, "a"), (60, "a"), (61, "b"), (90, "b")]
    assert [admits(*request) for request in requests] == [True, True, False, True, False, True]


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs a limit on a running process's file sizes")
def test_a_disk_that_takes_no_more_never_gives_a_false_confirmation(server, served):
    client, route, step = enrol(server, served)
    process, before = psutil.Process(server.process.pid), answers(served)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (1, usual[1]))
    refused = client.post(route, json=answer_to(step))
    process.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert refused.status_code == 503 and answers(served) == before
    assert client.post(route, json=answer_to(step)).status_code == 200


@pytest.mark.skipif(not Path("/proc").exists(), reason="reads the process's memory map")
def test_the_server_listens_on_loopback_and_loads_nothing_heavy(server):
    process = psutil.Process(server.process.pid)
    assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
    assert not [mapped.path for mapped in process.memory_maps() if "torch" in mapped.path or "llvmlite" in mapped.path]
