"""What leaves the store: masked logs and rankings for training, and all that is known of one learner."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from tutorloop.importers import Report
from tutorloop.importers.privacy.masking import masker
from tutorloop.importers.privacy.people import Person, people_introduced
from tutorloop.importers.privacy.pseudonyms import Names, pseudonym_key
from tutorloop.records import Candidate, Exercise, Judgement, Labeller, Log, Ranking, ReplyInput, Source
from tutorloop.records.base import with_texts
from tutorloop.reward.comparisons import CORRECTION
from tutorloop.skills.examples import examples_of
from tutorloop.tutor.alerting import material_of
from tutorloop.tutor.better_replies import BATCH, Listing
from tutorloop.tutor.care import Screen
from tutorloop.tutor.exportable import LEFT_OUT, ExportRules
from tutorloop.tutor.lesson import Dialogue, Lesson, Round
from tutorloop.tutor.mentions import people_of
from tutorloop.tutor.settings import Care, load_settings
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.lessons import StoredLesson
from tutorloop.tutor.store.people import Account
from tutorloop.tutor.store.reviews import BetterReply, notes_by_round

_SOURCE = Source(name="tutor")
_UNRATED = 3


@dataclass
class Export:
    logs: list[Log] = field(default_factory=list)
    """One for each dialogue. Flagged ones come first, and then the worst by the tutor's own rating."""
    rankings: list[Ranking] = field(default_factory=list)
    """One for each better reply that a teacher wrote."""
    replies_left_out: int = 0
    learners: list[str] = field(default_factory=list)
    """The ids of all who have a lesson, whether or not it is exported."""
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))

    @property
    def listing(self) -> Listing:
        return Listing.of(self.time, self.learners, self.rankings)


def export_of(
    store: Store, report: Report, roster: Sequence[Person] = (), care: Care | None = None
) -> Export:
    accounts, export = store.people.all(), Export()
    people = [*people_of(accounts), *roster]
    names = Names([*people, *_introduced(store, accounts, people)], pseudonym_key(), report)
    rules = ExportRules(Screen(care or load_settings().care), roster)
    for account in accounts:
        # An alert is stored before its words are, so a sign that comes meanwhile is still found.
        lessons, alerts = store.lessons.of(account.id), store.alerts.of(account.id)
        flags, replies = store.reviews.flags_of(account.id), store.reviews.better_replies_of(account.id)
        export.learners += [account.id] if lessons else []
        for stored in lessons:
            reason = rules.against(account, stored, alerts)
            harmless = [
                flag.model_copy(update={"note": ""}) if rules.has_sign(flag.note) else flag
                for flag in flags
                if flag.lesson == stored.id and not reason
            ]
            notes = notes_by_round(harmless, stored.id)
            for number, round_, dialogue in _dialogues(stored):
                written = [own for own in replies if (own.lesson, own.round) == (stored.id, number)]
                better = [] if reason else [own for own in written if not rules.has_sign(own.text)]
                export.replies_left_out += len(written) - len(better)
                if reason or not dialogue.said:
                    report.left_out[LEFT_OUT[reason or "silent"]] += 1
                if reason or not (dialogue.said or better):
                    continue
                mask = masker(_with_story(dialogue, stored.state), names, True, report)
                log = _log(stored, number, round_, dialogue, notes.get(number), mask)
                places = [(dialogue.spoken_before(own.turn), own) for own in better]
                export.rankings += [_ranking(log, place, own, mask) for place, own in places]
                if dialogue.said:  # SFT does not learn a reply that a teacher has replaced.
                    export.logs.append(log.with_context_only({place for place, _ in places}))
    export.logs.sort(key=_urgency)
    return export


def everything_about(account: Account, store: Store) -> dict[str, Any]:
    """Unmasked, and with the reference answers: it is for an adult."""
    flags = store.reviews.flags_of(account.id)
    return {
        "schema_version": 1,
        "account": dict(account),
        "lessons": [
            stored.model_dump(mode="json") | {"flags": notes_by_round(flags, stored.id)}
            for stored in store.lessons.of(account.id)
        ],
        "better_replies": [dict(reply) for reply in store.reviews.better_replies_of(account.id)],
        "alerts": [alert.model_dump(mode="json") for alert in store.alerts.of(account.id)],
        "practice": [json.loads(practice.state) for practice in store.practices.of(account.id)],
    }


def _introduced(store: Store, accounts: Sequence[Account], people: Sequence[Person]) -> set[Person]:
    """Those who say "my name is…" with a name that no account has, as when it is called "pupil 7"."""
    known = Names(people, b"", Report())
    lessons = (stored.state for account in accounts for stored in store.lessons.of(account.id))
    said = (text for lesson in lessons for text in (*lesson.said, *lesson.aims))
    return {person for text in said for person in people_introduced(text) if not known.knows(person.untitled)}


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


def _ranking(log: Log, place: int, reply: BetterReply, mask: Callable[[str], str]) -> Ranking:
    """The teacher's reply above the tutor's, for the input that the tutor had. SFT imitates `better`."""
    inputs = (example.input for example in examples_of(log))
    given = next(own for own in inputs if isinstance(own, ReplyInput) and len(own.turns) == place)
    teacher, better = Labeller(kind="person", name=f"teacher-{reply.teacher}"), mask(reply.text)
    turn = log.turns[place]
    origin = {name: log.labels[name] for name in ("learner", "course", "lesson", "round")}
    return Ranking(
        input=given,
        candidates=[
            Candidate(output=turn.content, author=str(turn.labels["model_version"])),
            Candidate(output=better, author=teacher.name),
        ],
        judgements=[Judgement(annotator=teacher, ranks=(2, 1), better=better, batch=BATCH)],
        source=_SOURCE,
        problem_key=log.problem_key,
        labels=origin | {"time": reply.time, CORRECTION: True},
    )


def _urgency(log: Log) -> tuple[bool, int, str]:
    worst = min((evaluation.rating for evaluation in log.self_evaluations or ()), default=_UNRATED)
    return not log.labels.get("flagged"), worst, log.id
