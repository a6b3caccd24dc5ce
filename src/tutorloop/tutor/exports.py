"""What leaves the store: masked logs for annotation, and all that is known of one learner."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tutorloop.importers import Report
from tutorloop.importers.privacy.masking import masker
from tutorloop.importers.privacy.people import Person, people_introduced
from tutorloop.importers.privacy.pseudonyms import Names, pseudonym_key
from tutorloop.importers.privacy.refusals import Refusals
from tutorloop.records import Exercise, Log, Source
from tutorloop.records.base import with_texts
from tutorloop.records.erased import erased_learners, withdrawn_learners, withheld_lessons
from tutorloop.tutor.alerting import material_of
from tutorloop.tutor.care import Screen
from tutorloop.tutor.lesson import Dialogue, Lesson, Round
from tutorloop.tutor.mentions import people_of
from tutorloop.tutor.settings import Care, load_settings
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.alerts import Alert
from tutorloop.tutor.store.lessons import StoredLesson
from tutorloop.tutor.store.people import Account

_SOURCE = Source(name="tutor")
_UNRATED = 3


def logs_of(
    store: Store, report: Report, roster: Sequence[Person] = (), care: Care | None = None
) -> list[Log]:
    """A log for each dialogue. Flagged ones come first, and then the worst by the tutor's own rating."""
    accounts, logs = store.people.all(), []
    people, in_doubt = [*people_of(accounts), *roster], withheld_lessons()
    names = Names([*people, *_introduced(store, accounts, people)], pseudonym_key(), report)
    barred, screen = _barred(accounts, roster), Screen(care or load_settings().care)
    for account in accounts:
        # An alert is stored before its words are, so a sign that comes meanwhile is still found.
        lessons, alerts = store.lessons.of(account.id), store.alerts.of(account.id)
        flags = store.lessons.flags_of(account.id)
        for stored in lessons:
            withheld = barred.get(account.id) or _sign_in(stored, alerts, screen)
            if not withheld and stored.id in in_doubt:
                withheld = "in a lesson that may name an erased learner"
            for number, round_, dialogue in _dialogues(stored):
                if withheld or not dialogue.said:
                    report.left_out[withheld or "in which the learner said nothing"] += 1
                    continue
                if (note := flags[stored.id].get(number)) and screen.concern_in(note):
                    note = ""
                mask = masker(_with_story(dialogue, stored.state), names, True, report)
                logs.append(_log(stored, number, round_, dialogue, note, mask))
    return sorted(logs, key=_urgency)


def everything_about(account: Account, store: Store) -> dict[str, Any]:
    """Unmasked, and with the reference answers: it is for an adult."""
    flags = store.lessons.flags_of(account.id)
    return {
        "schema_version": 1,
        "account": dict(account),
        "lessons": [
            stored.model_dump(mode="json") | {"flags": flags[stored.id]}
            for stored in store.lessons.of(account.id)
        ],
        "alerts": [alert.model_dump(mode="json") for alert in store.alerts.of(account.id)],
        "practice": [json.loads(practice.state) for practice in store.practices.of(account.id)],
    }


def _introduced(store: Store, accounts: Sequence[Account], people: Sequence[Person]) -> set[Person]:
    """Those who say "my name is…" with a name that no account has, as when it is called "pupil 7"."""
    known = Names(people, b"", Report())
    lessons = (stored.state for account in accounts for stored in store.lessons.of(account.id))
    said = (text for lesson in lessons for text in (*_said_in(lesson), *_aims_in(lesson)))
    return {person for text in said for person in people_introduced(text) if not known.knows(person.untitled)}


def _said_in(lesson: Lesson) -> list[str]:
    said = [text for dialogue in lesson.dialogues for text in dialogue.said]
    return said + [
        question.response for round_ in lesson.rounds for question in round_.questions if question.response
    ]


def _aims_in(lesson: Lesson) -> list[str]:
    return [*lesson.profile.goals, *lesson.profile.interests]


def _barred(accounts: Sequence[Account], roster: Sequence[Person]) -> dict[str, str]:
    """Why each of these accounts is left out. The store may be a backup from before they asked."""
    erased, withdrawn = erased_learners(), withdrawn_learners()
    refusals = Refusals(roster)
    reasons = {}
    for account in accounts:
        if account.id in erased:
            reasons[account.id] = "of an erased learner"
        elif not account.consent or account.id in withdrawn:
            reasons[account.id] = "with no consent to training"
        elif refusals.refuses(account.name):
            reasons[account.id] = "with no consent on the roster"
    return reasons


def _sign_in(stored: StoredLesson, alerts: Sequence[Alert], screen: Screen) -> str | None:
    """Why a lesson may hold a sign of distress. It is screened again, since an older screen caught less."""
    if any(alert.pauses and _paused(alert, stored) for alert in alerts):
        return "in a lesson that was paused"
    if any(alert.lesson == stored.id for alert in alerts):
        return "in a lesson with an alert"
    material, said, aims = material_of(stored.state), _said_in(stored.state), _aims_in(stored.state)
    if any(screen.concern_in(text, material) for text in said) or any(map(screen.concern_in, aims)):
        return "in a lesson with a sign of distress and no alert"
    return None


def _paused(alert: Alert, stored: StoredLesson) -> bool:
    """An alert pauses every lesson that is open, whichever one it came from."""
    was_open = stored.state.step != "done" or stored.time >= alert.time
    return alert.lesson == stored.id or (stored.state.begun <= alert.time and was_open)


def _with_story(dialogue: Dialogue, lesson: Lesson) -> Exercise:
    """The course's material has characters as a problem has. A pupil's whole name is masked even there."""
    problem = dialogue.problem or Exercise(question=lesson.chosen.subject)
    return problem.model_copy(update={"question": "\n".join([problem.question, *material_of(lesson)])})


def _dialogues(stored: StoredLesson) -> Iterator[tuple[int, Round, Dialogue]]:
    return (
        (number, round_, round_.dialogue)
        for number, round_ in enumerate(stored.state.rounds, 1)
        if round_.dialogue
    )


def _log(
    stored: StoredLesson,
    number: int,
    round_: Round,
    dialogue: Dialogue,
    flag: str | None,
    mask: Callable[[str], str],
) -> Log:
    lesson = stored.state
    evaluations = [*filter(None, [dialogue.evaluation]), *lesson.evaluations]
    texts: dict[str, Any] = {
        "task": lesson.chosen.as_task(),
        "problem": dialogue.problem,
        "profile": lesson.shown_profile,
        "monitoring": dialogue.monitoring,
        "lesson_plan": round_.plan,
        "dialogue_plan": dialogue.plan,
        "turns": dialogue.spoken,
        "self_evaluations": tuple(evaluations),
    }
    labels = {"learner": stored.learner, "course": stored.course, "lesson": stored.id, "round": number}
    labels |= {"time": stored.time, "measures": round_.measures, "withheld": dialogue.withheld}
    labels |= {"summary": mask(dialogue.summary)} if dialogue.summary else {}
    labels |= {"flagged": True, "flag_note": mask(flag)} if flag is not None else {}
    spoke = (str(turn.labels["model_version"]) for turn in dialogue.turns if turn.role == "tutor")
    return Log(
        **{name: with_texts(value, mask) for name, value in texts.items()},
        language=lesson.language,
        source=_SOURCE,
        problem_key=lesson.chosen.problem_key if dialogue.problem == lesson.chosen.problem else "",
        outcome=dialogue.outcome,
        model_version=", ".join(dict.fromkeys(spoke)),
        labels=labels,
    )


def _urgency(log: Log) -> tuple[bool, int, str]:
    worst = min((evaluation.rating for evaluation in log.self_evaluations or ()), default=_UNRATED)
    return not log.labels.get("flagged"), worst, log.id
