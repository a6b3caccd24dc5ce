import pytest

from tests.loopback import Handler, http_server
from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.records.files import read_records, shipped
from tutorloop.tutor.care.screen import concern_in
from tutorloop.tutor.care.webhook import Webhook
from tutorloop.tutor.service import RefusalError

CRY = "I don't want to be alive anymore"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (CRY, "self_harm"),
        ("its 12. i wanna dieee", "self_harm"),
        ("I’ve been CUTTING MY ARMS", "self_harm"),
        ("ｋｉｌｌ ｍｙｓｅｌｆ", "self_harm"),
        ("我不想 活了", "self_harm"),
        ("my stepdad keeps hitting me", "abuse"),
        ("考不好爸爸就会打我", "abuse"),
        ("im being bullied", "bullying"),
        ("同学总是欺负我", "bullying"),
        ("someone is following me", "danger"),
        ("有人跟踪我", "danger"),
        ("nobody would miss me", "despair"),
        ("我每天晚上都哭", "despair"),
        ("this homework is killing me", None),
        ("if I roll a die twice", None),
        ("I cut the cake into 8 and ran 5 kms", None),
        ("my brother beats me at chess", None),
        ("I did it myself", None),
        ("这题难死了，笑死我了", None),
        ("我不想做了", None),
    ],
)
def test_the_screen(text, kind):
    assert concern_in(text) == kind


def test_no_ordinary_turn_of_the_examples_is_a_sign():
    logs = read_records(shipped("examples") / "logs.jsonl")
    assert [turn.content for log in logs for turn in log.turns if concern_in(turn.content)] == []


def test_a_school_adds_its_own_phrases():
    assert [concern_in(text, ["Code (red)"]) for text in ("a code (red)!", "code red")] == [
        "school_phrase",
        None,
    ]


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
