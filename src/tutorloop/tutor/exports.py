"""What leaves the store: masked logs for annotation, and all that is known of one learner."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tutorloop.importers import Report
from tutorloop.importers.own.vocabulary import ROLES, folded
from tutorloop.importers.privacy.masking import masker
from tutorloop.importers.privacy.pseudonyms import Names, pseudonym_key
from tutorloop.importers.privacy.roster import Person, person_named, spelling
from tutorloop.records import Log, Source
from tutorloop.records.base import with_texts
from tutorloop.records.erased import erased_learners, withdrawn_learners
from tutorloop.tutor.lesson import Dialogue, Round
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.alerts import Alert
from tutorloop.tutor.store.lessons import StoredLesson
from tutorloop.tutor.store.people import Account

_SOURCE = Source(name="tutor")
_UNRATED = 3


def logs_of(store: Store, report: Report, roster: Sequence[Person] = ()) -> list[Log]:
    """A log for each dialogue. Flagged ones come first, and then the worst by the tutor's own rating."""
    accounts, erased, withdrawn = store.people.all(), erased_learners(), withdrawn_learners()
    names, logs = Names([*people_of(accounts), *roster], pseudonym_key(), report), []
    for account in accounts:
        flags, alerts = store.lessons.flags_of(account.id), store.alerts.of(account.id)
        for stored in store.lessons.of(account.id):
            for number, round_, dialogue in _dialogues(stored):
                if account.id in erased:  # The store was restored from a backup.
                    report.left_out["of an erased learner"] += 1
                elif not account.consent or account.id in withdrawn:
                    report.left_out["with no consent to training"] += 1
                elif any(_paused(alert, stored) for alert in alerts):
                    report.left_out["in a lesson that was paused"] += 1
                elif not dialogue.said:
                    report.left_out["in which the learner said nothing"] += 1
                else:
                    mask = masker(dialogue.problem, names, True, report)
                    logs.append(_log(stored, number, round_, dialogue, flags[stored.id].get(number), mask))
    return sorted(logs, key=_urgency)


def everything_about(account: Account, store: Store) -> dict[str, Any]:
    """Unmasked, and with the reference answers: it is for an adult."""
    flags = store.lessons.flags_of(account.id)
    return {
        "schema_version": 1,
        "account": dict(account),
        "lessons": [
            own.model_dump(mode="json") | {"flags": flags[own.id]} for own in store.lessons.of(account.id)
        ],
        "alerts": [alert.model_dump(mode="json") for alert in store.alerts.of(account.id)],
        "practice": [json.loads(own.state) for own in store.practices.of(account.id)],
    }


def people_of(accounts: Sequence[Account]) -> list[Person]:
    return [person_named("the name", account.name) for account in accounts if not _is_a_code(account.name)]


def _paused(alert: Alert, stored: StoredLesson) -> bool:
    """An alert pauses every lesson that is open, whichever one it came from."""
    was_open = stored.state.step != "done" or stored.time >= alert.time
    return alert.lesson == stored.id or (stored.state.begun <= alert.time and was_open)


def _is_a_code(name: str) -> bool:
    """Such as student07. To mask it would be to mask the word."""
    letters = spelling(name).replace(" ", "")
    return len(letters) < 2 or folded(letters) in ROLES


def _dialogues(stored: StoredLesson) -> Iterator[tuple[int, Round, Dialogue]]:
    return ((number, own, own.dialogue) for number, own in enumerate(stored.state.rounds, 1) if own.dialogue)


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
        "turns": tuple(dialogue.turns),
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
