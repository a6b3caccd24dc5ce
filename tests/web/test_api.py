import re
from datetime import UTC, datetime
from importlib import resources
from threading import Event
from typing import get_args

import pytest
from fastapi.testclient import TestClient

from tests.tutor.school import TITLE, Pupil, open_school, settings_with
from tests.tutor.scripted import Scripted, endpoint
from tutorloop.records.teaching import Role
from tutorloop.serving import Serving, open_deployment
from tutorloop.simulation.student.room import PracticeRoom
from tutorloop.simulation.student.settings import load_student
from tutorloop.skills.prompts import Prompting
from tutorloop.tutor.exportable import Reason
from tutorloop.tutor.lesson import WorkingStep
from tutorloop.tutor.overview import Stuck
from tutorloop.tutor.store.people import Newcomer
from tutorloop.web.app import make_app


def browser(tutor, token):
    app = make_app(tutor, PracticeRoom(tutor, load_student(), None))
    return TestClient(app, "http://127.0.0.1/api", headers={"Authorization": f"Bearer {token}"})


def begin(tutor, name="Test Pupil"):
    api = browser(tutor, Pupil(tutor, name).token)
    return api, f"lessons/{api.post('lessons', json={'course': TITLE}).json()['id']}"


def teacher_of(tutor):
    return browser(tutor, tutor.store.people.add([Newcomer("Test Teacher", "teacher")])["Test Teacher"])


def test_a_learner_is_sent_no_key_before_the_lesson_ends_even_if_the_model_knows_it(store):
    told = {"path": ["get to 47"]}
    model = Scripted(
        Prompting(show_answer=True),
        DialoguePlan=told,
        LessonDesign=told,
        NewQuestion={"question": "What is 9 × 9?", "answer": "81"},
        reply=["It is 47."],
    )
    api, lesson = begin(open_school(store, model, teaching={"questions": 2, "rounds": 1}))
    sent = [api.post(f"{lesson}/messages", json={"id": "a", "text": "Tell me"})]
    assert "9 × 7" not in sent[0].text
    sent.append(api.post(f"{lesson}/actions", json={"action": "end_dialogue"}))
    assert ("9 × 7" in sent[1].text, "9 × 9" in sent[1].text) == (True, False)
    sent += [api.post(f"{lesson}/messages", json={"id": "b", "text": "2"}), api.get(lesson), api.get("me")]
    ended = api.post(f"{lesson}/messages", json={"id": "c", "text": "2"}).json()
    assert [entry["right"] for entry in ended["entries"][-3::2]] == [False, False]
    assert [key["answer"]["text"] for key in ended["keys"]] == ["47", "63", "81"]
    assert not re.findall(r"(?<![\w:.-])(?:47|63|81|42)(?![\w:])", "".join(own.text for own in sent))


def test_changes_within_one_second_can_be_told_apart(store, monkeypatch):
    monkeypatch.setattr("tutorloop.tutor.store.lessons.now", lambda: datetime(2026, 1, 1, tzinfo=UTC))
    api, lesson = begin(open_school(store, Scripted()))
    before, after = (
        api.get(lesson).json(),
        api.post(f"{lesson}/messages", json={"id": "a", "text": "Hm"}).json(),
    )
    assert before["time"] == after["time"]
    assert before["revision"] < after["revision"] == api.get(lesson).json()["revision"]


def test_every_route_but_health_needs_its_own_role_and_a_learner_reaches_only_their_own(store):
    tutor = open_school(store, Scripted())
    (_, lesson), (other, _), teacher = begin(tutor, "One"), begin(tutor, "Two"), teacher_of(tutor)
    bodies = {"messages": {"id": "a", "text": "I want to die"}, "actions": {"action": "leave"}}
    routes = [
        (m, p)
        for p, own in other.get("openapi.json").json()["paths"].items()
        for m in own
        if "health" not in p and "sign-in" not in p
    ]
    assert len(routes) == 26
    for method, route in routes:
        path = re.sub(r"\{\w+\}", lesson[-16:], re.sub("{number}|{turn}", "1", route)).removeprefix("/api/")
        body = bodies.get(path.rpartition("/")[2], {})
        assert browser(tutor, "wrong").request(method, path, json=body).json()["code"] == "bad_token"
        if path.startswith("teacher") or "{lesson}" in route:
            assert other.request(method, path, json=body).status_code == (403 if "teacher" in path else 404)
        if not path.startswith("teacher") and (method, path) != ("get", "me"):
            assert teacher.request(method, path, json=body).status_code == 403
    assert store.alerts.open() == []


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b'{"id": "a", "text": "%s"}' % (b"x" * 1001), 413, "too_long"),
        (b'{"id": "a", "text": "%s"}' % (b"x" * 200_000), 413, "too_long"),
        (b'{"id": "a", "text": " \\u0000 "}', 422, "empty"),
        (b'{"id": "a", "text": "\\ud83d"}', 422, "invalid"),
        (b'{"id": "a", "text": "b", "\\ud83d": 1}', 422, "invalid"),
        (b'{"text": "b"}', 422, "invalid"),
        (b"[" * 100_000, 400, "invalid"),
    ],
    ids=range(7),
)
def test_a_bad_message_is_refused_and_not_stored(store, body, status, code):
    api, lesson = begin(open_school(store, Scripted()))
    refused = api.post(f"{lesson}/messages", content=body, headers={"Content-Type": "application/json"})
    assert (refused.status_code, refused.json()["code"], refused.json()["retryable"]) == (status, code, False)
    assert len(api.get(lesson).json()["entries"]) == 1


def test_a_message_answers_only_the_question_that_was_open_when_it_was_written(store):
    api, lesson = begin(open_school(store, Scripted()))
    assert (
        api.post(f"{lesson}/messages", json={"id": "a", "text": "47", "question": 0}).json()["question"] == 1
    )
    for question in (0, 2):
        late = api.post(f"{lesson}/messages", json={"id": "b", "text": "47", "question": question})
        assert late.json()["code"] == "not_now"
    assert (
        api.post(f"{lesson}/messages", json={"id": "b", "text": "63", "question": 1}).json()["result"]
        == "passed"
    )


def test_too_many_requests_are_told_when_to_come_back(store, monkeypatch):
    monkeypatch.setattr("tutorloop.tutor.store.people.time", lambda: 600)
    api, lesson = begin(open_school(store, Scripted(), limits={"requests_per_minute": 1}))
    refused = api.post(f"{lesson}/messages", json={"id": "a", "text": "Hmm"})
    assert (refused.status_code, refused.headers["Retry-After"], refused.json()["retryable"]) == (
        429,
        "60",
        True,
    )


@pytest.mark.parametrize("fault", ["down", "slow"])
def test_an_endpoint_that_is_down_or_slow_gives_a_retryable_error_and_loses_nothing(store, fault):
    with endpoint(model := Scripted()) as server:
        settings = settings_with(limits={"model_seconds": 1})
        api, lesson = begin(open_school(store, None, open_deployment(Serving(model=server.url), settings)))
        mended, message = Event(), {"id": "a", "text": "Is it 18?"}
        server.up, model.script["reply"] = fault != "down", lambda call: mended.wait(30) and None
        failed = api.post(f"{lesson}/messages", json=message)
        assert (failed.status_code, failed.json()["code"], failed.json()["retryable"]) == (
            503,
            "model_unavailable",
            True,
        )
        assert (api.get(lesson).json()["working"], "127.0.0.1" in failed.text) == (True, False)
        server.up = True
        mended.set()
        entries = api.post(f"{lesson}/messages", json=message).json()["entries"]
    assert [entry["kind"] for entry in entries] == ["tutor", "learner", "tutor"]


def test_a_teacher_sees_plans_flags_a_dialogue_and_lets_a_paused_lesson_go_on(store):
    tutor = open_school(store, Scripted(), care={"help": {"en": "Go to room 4.", "zh": "请去四号房间。"}})
    (api, lesson), teacher = begin(tutor), teacher_of(tutor)
    assert (
        api.post(f"{lesson}/messages", json={"id": "a", "text": "我不想活了"}).json()["help"]["en"]
        == "Go to room 4."
    )
    (alert,) = teacher.get("teacher").json()["alerts"]
    assert teacher.post(f"teacher/alerts/{alert['id']}/resolve").status_code == 204
    assert api.post(f"{lesson}/messages", json={"id": "b", "text": "47"}).json()["step"] == "assessment"

    flags = [
        teacher.put(f"teacher/{lesson}/rounds/{n}/flag", json={"note": "curt"}).status_code for n in (1, 2)
    ]
    record = teacher.get(f"teacher/{lesson}").json()
    assert (flags, record["flags"], record["state"]["task"]["answer"]) == ([204, 404], {"1": "curt"}, "47")
    (course,) = teacher.get(f"teacher/learners/{alert['learner']}").json()["courses"]
    assert course["profile"]["mastery"] == pytest.approx({"Multiplying": 0.68})


def test_the_page_has_words_for_every_step_and_role():
    words = (resources.files("tutorloop.web") / "page/words.js").read_text("utf-8")
    keys = [*(f"step.{step}" for step in get_args(WorkingStep)), *(f"role.{role}" for role in get_args(Role))]
    keys += [f"left_out.{reason}" for reason in get_args(Reason) if reason != "roster"]
    keys += [f"stuck.{kind}" for kind in get_args(Stuck)]
    assert [key for key in keys if f'"{key}"' not in words] == []


def test_every_word_that_the_page_asks_for_is_there_in_both_languages():
    scripts = {
        own.name: own.read_text("utf-8") for own in (resources.files("tutorloop.web") / "page").iterdir()
    }
    rows = re.findall(r'^  "?([\w.]+)"?: \["(.+)", "(.+)"\],$', scripts["words.js"], re.MULTILINE)
    asked = set(re.findall(r'\b(?:t|say)\("([\w.]+)"', "".join(scripts.values())))
    assert "call" in asked
    assert asked - {key for key, english, chinese in rows if english != chinese} == set()


def test_a_learner_calls_an_adult_and_teachers_resolve_and_reopen_the_call(store):
    tutor = open_school(store, Scripted())
    (api, lesson), teacher = begin(tutor), teacher_of(tutor)
    assert [api.post("help").status_code for _ in range(2)] == [204, 204]
    listed = teacher.get("teacher/alerts").json()
    (alert,) = listed["alerts"]
    assert (listed["names"], api.get(lesson).json()["help"]) == ({alert["learner"]: "Test Pupil"}, None)
    for action, called in (("resolve", False), ("reopen", True)):
        assert teacher.post(f"teacher/alerts/{alert['id']}/{action}").status_code == 204
        assert teacher.post(f"teacher/alerts/{'0' * 16}/{action}").status_code == 404
        assert api.get("help").json() == {"called": called}
    (alert,) = teacher.get("teacher").json()["alerts"]
    assert [(own["action"], own["by"]) for own in alert["history"]] == [
        ("resolved", "Test Teacher"),
        ("reopened", "Test Teacher"),
    ]
