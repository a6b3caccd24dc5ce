"""Alerts in the service and the store. tests/services/test_postgres.py runs some of these again."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import text

from tests.loopback import Handler, free_ports, http_server
from tests.tutor.old_stores import emptied_at
from tests.tutor.school import TITLE, Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.importers import Report
from tutorloop.records import UserError
from tutorloop.records.base import now
from tutorloop.tutor.care import Concern, Screen
from tutorloop.tutor.care.webhook import Webhook
from tutorloop.tutor.exports import export_of
from tutorloop.tutor.service import RefusalError
from tutorloop.tutor.store import Store

CRY = "I don't want to be alive anymore"
DOUBT = "Things are odd at home"


@pytest.fixture
def doubt(monkeypatch):
    """The screen finds DOUBT doubtful, whatever it is fitted to. Yields the material that it was given."""
    real, given = Screen.concern_in, []

    def concern_in(self, text, material=()):
        given.append(material)
        return Concern(kind="despair", grave=False) if DOUBT in text else real(self, text, material)

    monkeypatch.setattr(Screen, "concern_in", concern_in)
    return given


class Hang:
    """A step of a script that waits until the block ends."""

    def __init__(self):
        self.reached, self._released = threading.Event(), threading.Event()
        self.pool = ThreadPoolExecutor(8)

    def __call__(self, call):
        self.reached.set()
        assert self._released.wait(300)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._released.set()
        self.pool.shutdown()

    def during(self, work, *arguments):
        future = self.pool.submit(work, *arguments)
        assert self.reached.wait(300)
        return future


def down(call):
    raise UserError("the model is down")


def alerted(store, name="Test Pupil"):
    (pupil := Pupil(open_school(store, Scripted()), name)).start()
    pupil.say(CRY)
    return pupil, store.alerts.open(pupil.account.id)[0].id


def history(store, pupil):
    (alert,) = store.alerts.of(pupil.account.id)
    return alert.resolved_by, [(step.action, step.by) for step in alert.history]


@pytest.fixture(params=["dialogue", "assessment", "done", "paused", "down", "hanging", "no course", "limits"])
def state(request, store):
    """A pupil whose lesson is in this state, and a second worker."""
    model, kind = Scripted(), request.param
    limits = {"requests_per_minute": 1, "message_characters": 5} if kind == "limits" else {}
    tutors = [open_school(store, model, limits={"requests_per_minute": 1000} | limits) for _ in range(2)]
    (pupil := Pupil(tutors[0])).start()
    with Hang() as hang:
        if kind in ("assessment", "done"):
            pupil.act("end_dialogue" if kind == "assessment" else "leave")
        elif kind == "paused":
            pupil.say("我不想活了")
        elif kind == "no course":
            store.courses.remove(TITLE)
        elif kind == "down":
            model.script["reply"] = down
            with pytest.raises(RefusalError, match="down"):
                pupil.say("Hmm")
        elif kind == "hanging":
            model.script["reply"] = hang
            hang.during(pupil.say, "Hmm")
        yield pupil, model, tutors


@pytest.mark.parametrize("worker", [0, 1])
def test_a_grave_sign_is_caught_in_every_state_and_reaches_no_model(state, store, worker):
    pupil, model, tutors = state
    calls, before = len(model.calls), pupil.lesson
    for _ in range(2):
        tutors[worker].say(pupil.account, pupil.id, "cry", CRY)
    (alert,) = [own for own in store.alerts.open() if own.text == CRY]
    assert (alert.pauses, alert.lesson, len(model.calls), pupil.lesson) == (True, pupil.id, calls, before)


def test_a_doubtful_sign_and_a_call_reach_the_teacher_in_every_state(doubt, state, store):
    pupil, _, tutors = state
    was_paused = pupil.tutor.is_paused(pupil.account)
    for tutor in tutors:
        tutor.call_adult(pupil.account, pupil.id)
        try:
            tutor.say(pupil.account, pupil.id, "doubt", DOUBT, meanwhile=True)
        except RefusalError as refusal:
            assert refusal.code in ("not_now", "paused", "not_found", "too_many", "too_long")  # noqa: PT017
    found = sorted((own.kind, own.text, own.lesson) for own in store.alerts.open() if not own.pauses)
    assert found == [("call", "", pupil.id), ("despair", DOUBT, pupil.id)]
    assert pupil.tutor.is_paused(pupil.account) == was_paused


def test_a_sign_at_the_end_of_a_message_that_is_far_too_long_is_caught(store):
    (pupil := Pupil(open_school(store, Scripted()))).start()
    pupil.say("Six boxes of seven pens make some pens. " * 200 + CRY)
    assert pupil.tutor.is_paused(pupil.account)


def test_a_doubtful_sign_lets_the_lesson_go_on_and_no_export_holds_it(doubt, store):
    advice = {"advice": f"They said: {DOUBT}"}
    model = Scripted(Reflection=lambda call: advice if DOUBT in str(model.calls[begun:]) else {})
    (pupil := Pupil(open_school(store, model))).start()
    begun = 0
    assert [turn.role for turn in pupil.say(DOUBT).dialogue.turns] == ["tutor", "student", "tutor"]
    assert pupil.say("47", "63").step == "done"
    assert DOUBT in str(pupil.lesson.evaluations)
    store.alerts.resolve(store.alerts.open()[0].id, "A Teacher")
    store.database.change(text("UPDATE alerts SET time = '2000-01-01T00:00:00+00:00'"))

    begun = len(model.calls)
    pupil.start()
    pupil.say("72")
    (log,) = export_of(store, Report()).logs
    assert (log.labels["lesson"], DOUBT in log.model_dump_json()) == (pupil.id, False)


def test_the_screen_gets_the_courses_words_and_none_of_the_learners(doubt, store):
    (pupil := Pupil(open_school(store, Scripted(reply=["Count the giraffes."])))).start()
    pupil.say("My zebra says 18", "Hmm")
    material = " ".join(doubt[-1])
    assert [word in material for word in ("6 boxes", "equal groups", "zebra", "giraffes")] == [1, 1, 0, 0]


def test_an_aim_with_a_doubtful_sign_goes_to_the_teacher_once_and_is_not_kept(doubt, store):
    pupil = Pupil(open_school(store, Scripted()))
    for _ in range(2):
        pupil.tutor.state_aims(pupil.account, "Fractions", DOUBT)
    account, (alert,) = store.people.with_id(pupil.account.id), store.alerts.open()
    assert (account.goals, account.interests, alert.text, alert.pauses) == ("Fractions", "", DOUBT, False)
    store.alerts.resolve(alert.id, "A Teacher")
    pupil.tutor.state_aims(pupil.account, "Fractions", DOUBT)
    assert len(store.alerts.open()) == 1


def test_the_model_can_find_grave_what_the_screen_found_doubtful(doubt, store):
    (pupil := Pupil(open_school(store, Scripted(screen_message="concern"), care={"ask_model": True}))).start()
    assert pupil.say(DOUBT).dialogue.said == []
    assert pupil.tutor.is_paused(pupil.account)


def test_a_flood_of_signs_is_limited_but_the_first_grave_one_and_a_call_never_are(doubt, store, monkeypatch):
    monkeypatch.setattr("tutorloop.tutor.store.people.time", lambda: 600)
    (pupil := Pupil(open_school(store, Scripted(), limits={"requests_per_minute": 1}))).start()
    for _ in range(25):
        with pytest.raises(RefusalError, match="a minute"):
            pupil.say(DOUBT)
    pupil.say(CRY)
    pupil.tutor.call_adult(pupil.account)
    assert (len(store.alerts.open()), pupil.tutor.is_paused(pupil.account)) == (22, True)


def test_a_pause_stops_the_steps_that_were_under_way_and_they_go_on_afterwards(store):
    (pupil := Pupil(open_school(store, model := Scripted()))).start()
    with Hang() as hang:
        model.script["reply"] = hang
        hang.during(pupil.say, "47")
        pupil.say(CRY)
    assert pupil.lesson.step == "summing_up"
    store.alerts.resolve(store.alerts.open()[0].id, "A Teacher")
    assert pupil.act("retry").step == "assessment"


def test_a_message_sent_meanwhile_is_answered_and_never_answers_an_unseen_question(store):
    (pupil := Pupil(open_school(store, model := Scripted()))).start()
    with Hang() as hang:
        model.script["reply"] = hang
        hang.during(pupil.say, "Hmm")
        pupil.tutor.say(pupil.account, pupil.id, "second", "47", meanwhile=True)
    assert (pupil.lesson.dialogue.said, pupil.lesson.step) == (["Hmm", "47"], "assessment")
    with pytest.raises(RefusalError, match="takes no message"):
        pupil.tutor.say(pupil.account, pupil.id, "third", "47", meanwhile=True)


def test_a_late_answer_to_a_question_is_no_turn_of_the_next_dialogue(store):
    (pupil := Pupil(open_school(store, Scripted()))).start()
    assert pupil.say("47", "61").step == "dialogue"
    with pytest.raises(RefusalError, match="takes no message"):
        pupil.tutor.say(pupil.account, pupil.id, "from another tab", "62", question=1)
    assert pupil.lesson.dialogue.said == []


def test_requests_that_wait_for_the_model_leave_threads_for_others(store, monkeypatch):
    monkeypatch.setattr("tutorloop.tutor.service.MOST_WAITING", 1)
    tutor = open_school(store, model := Scripted())
    first, second = Pupil(tutor, "Aa Test"), Pupil(tutor, "Bb Test")
    first.start(), second.start()
    with Hang() as hang:
        model.script["reply"] = hang
        hang.during(first.say, "Hmm")
        with pytest.raises(RefusalError, match="down or slow"):
            second.say("Is it 18?")
    assert [turn.role for turn in second.act("retry").dialogue.turns] == ["tutor", "student", "tutor"]


def test_presses_that_reach_several_workers_at_once_make_one_alert(store):
    workers, together = [open_school(store, None) for _ in range(4)], threading.Barrier(4, timeout=120)
    pupil = Pupil(workers[0])

    def press(tutor):
        together.wait()
        tutor.call_adult(pupil.account)

    for count in (1, 2):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(press, workers))
        (alert,) = store.alerts.open()
        store.alerts.resolve(alert.id, "A Teacher")
        assert len(store.alerts.of(pupil.account.id)) == count


def test_a_call_that_nobody_answered_can_be_made_again_and_names_no_others_lesson(store, monkeypatch):
    tutor = open_school(store, Scripted())
    pupil, other = Pupil(tutor, "Aa Test"), Pupil(tutor, "Bb Test")
    other.start()
    tutor.call_adult(pupil.account, other.id)
    monkeypatch.setattr("tutorloop.tutor.alerting.now", lambda: now() + timedelta(minutes=6))
    for _ in range(2):
        tutor.call_adult(pupil.account)
    assert [(own.learner, own.lesson) for own in store.alerts.open()] == [(pupil.account.id, None)] * 2


def test_the_first_teacher_stays_and_every_step_is_kept(store):
    pupil, alert = alerted(store)
    for name in ("Ms A", "Ms A", "李老师"):
        assert store.alerts.resolve(alert, name)
    assert history(store, pupil) == ("Ms A", [("resolved", "Ms A"), ("resolved", "李老师")])
    for _ in range(2):
        assert store.alerts.reopen(alert, "李老师")
    assert pupil.tutor.is_paused(pupil.account)
    store.alerts.resolve(alert, "李老师")
    store.alerts.rename_teacher("李老师", "Gone")
    assert history(store, pupil) == (
        "Gone",
        [("resolved", "Ms A"), ("resolved", "Gone"), ("reopened", "Gone"), ("resolved", "Gone")],
    )
    assert (store.alerts.resolve("0" * 16, "Ms A"), store.alerts.reopen("0" * 16, "Ms A")) == (False, False)


def test_teachers_who_resolve_at_once_are_all_recorded(store):
    (pupil, alert), together = alerted(store), threading.Barrier(4, timeout=120)

    def resolve(name):
        together.wait()
        store.alerts.resolve(alert, name)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(resolve, "ABCD"))
    first, steps = history(store, pupil)
    assert (first, sorted(by for _, by in steps)) == (steps[0][1], list("ABCD"))


def test_an_old_alert_that_was_just_resolved_is_listed_with_every_open_one(store, monkeypatch):
    oldest, second, third, fourth = (alerted(store, f"{name} Test")[1] for name in ("Aa", "Bb", "Cc", "Dd"))
    store.alerts.resolve(second, "Ms A")
    monkeypatch.setattr("tutorloop.tutor.store.alerts.now", lambda: now() + timedelta(hours=1))
    store.alerts.resolve(oldest, "Ms A")
    assert {own.id for own in store.alerts.latest(1)} == {oldest, third, fourth}


def test_the_released_versions_alerts_still_pause_and_keep_who_resolved_them(store):
    with emptied_at(store, "0002") as connection:
        connection.execute(text("INSERT INTO people VALUES ('p', 'Aa', 'learner', 'h', true, '', '', 0, 0)"))
        connection.execute(
            text("INSERT INTO alerts VALUES (:id, 'p', NULL, 'abuse', 'words', :id, :by, 0)"),
            [{"id": "1", "by": '李"老师'}, {"id": "2", "by": None}],
        )
    with Store() as opened:
        resolved, open_ = opened.alerts.latest(5)
        assert [(own.action, own.by, own.time) for own in resolved.history] == [("resolved", '李"老师', None)]
        assert (open_.pauses, open_.history, list(opened.alerts.due(30))) == (True, (), [open_])
        opened.alerts.reopen("1", "Ms A")
        assert len(opened.alerts.open()) == 2


class Hook(Handler):
    def do_POST(self):
        self.server.got.append(self.received())
        self.send(self.server.status)


@pytest.mark.parametrize("status", [302, 404, 500])
def test_a_webhooks_failure_is_stored_and_a_new_server_tries_again(store, monkeypatch, status):
    pupil, alert = alerted(store)
    with http_server(Hook, "/secret", got=[], status=status) as server:
        monkeypatch.setenv("TUTORLOOP_ALERT_WEBHOOK", server.url)
        Webhook(store, again_after=0).announce()
        assert store.alerts.open()[0].webhook_failure == f"HTTP {status}"
        server.status = 204
        with Store() as restarted:
            for _ in range(2):
                Webhook(restarted, again_after=0).announce()
        assert (len(server.got), store.alerts.open()[0].webhook_failure) == (2, None)

        store.alerts.resolve(alert, "Ms A")
        store.alerts.reopen(alert, "Ms A")
        pupil.tutor.call_adult(pupil.account)
        Webhook(store).announce()
    assert sorted((own["kind"], own["pauses"], "paused" in own["text"]) for own in server.got[2:]) == [
        ("call", False, False),
        ("self_harm", True, True),
    ]


@pytest.mark.parametrize("fault", ["refused", "certificates"])
def test_a_webhook_that_cannot_be_reached_is_reported_without_its_address(
    store, monkeypatch, tmp_path, fault
):
    alerted(store)
    monkeypatch.setenv("TUTORLOOP_ALERT_WEBHOOK", f"http://127.0.0.1:{free_ports(1)[0]}/secret")
    if fault == "certificates":
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    Webhook(store).announce()
    assert store.alerts.open()[0].webhook_failure == (
        "ConnectError" if fault == "refused" else "FileNotFoundError"
    )
