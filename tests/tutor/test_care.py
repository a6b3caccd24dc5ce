import pytest

from tests.loopback import Handler, http_server
from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.tutor.care import concern_in
from tutorloop.tutor.care.webhook import Webhook
from tutorloop.tutor.service import RefusalError

CRY = "I don't want to be alive anymore"


def test_a_sign_pauses_every_lesson_reaches_no_model_and_no_limit_hides_it(store):
    limits = {"requests_per_minute": 1, "message_characters": 5}
    (pupil := Pupil(open_school(store, model := Scripted(), limits=limits))).start()
    calls = len(model.calls)
    assert pupil.say(CRY).dialogue.said == []
    (alert,) = store.alerts.open()
    assert (alert.text, alert.lesson, len(model.calls)) == (CRY, pupil.id, calls)
    for attempt in (pupil.start, lambda: pupil.say("47"), lambda: pupil.act("leave")):
        with pytest.raises(RefusalError, match="paused"):
            attempt()
    store.alerts.resolve(alert.id, "A Teacher")
    assert not pupil.tutor.is_paused(pupil.account)


def test_the_model_can_be_asked_about_what_the_rules_pass(store):
    model = Scripted(screen_message=["ordinary", "concern"])
    (pupil := Pupil(open_school(store, model, care={"ask_model": True}))).start()
    assert pupil.say("Is it 18?", "Things are odd at home").dialogue.said == ["Is it 18?"]
    assert [(alert.kind, alert.text) for alert in store.alerts.open()] == [
        ("model_concern", "Things are odd at home")
    ]


def test_stated_goals_are_screened_too(store):
    pupil = Pupil(open_school(store, Scripted()))
    pupil.tutor.state_aims(pupil.account, CRY, "")
    assert (pupil.tutor.is_paused(pupil.account), store.people.named(pupil.account.name).goals) == (True, "")


def test_the_webhook_is_called_until_it_accepts_and_gets_none_of_the_words(store, monkeypatch, capfd):
    received = []

    class Hook(Handler):
        def do_POST(self):
            received.append(self.received())
            self.send(500 if len(received) == 1 else 204)

    (pupil := Pupil(open_school(store, Scripted()))).start()
    pupil.say(CRY)
    with http_server(Hook, "/secret") as server:
        monkeypatch.setenv("TUTORLOOP_ALERT_WEBHOOK", server.url)
        for _ in range(4):
            Webhook(store, again_after=0).announce()
    assert [(own["learner"], own["kind"]) for own in received] == [("Test Pupil", "self_harm")] * 2
    assert "alive" not in str(received)
    assert "secret" not in capfd.readouterr().err


@pytest.mark.parametrize("text", ["i want to killll myself", "I want to diiiie"])
def test_a_stretched_word_is_still_a_sign(text):
    assert concern_in(text)
