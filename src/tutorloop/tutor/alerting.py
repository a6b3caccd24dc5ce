"""Raising alerts: for a sign of distress in a learner's words, and when a learner calls an adult."""

from datetime import timedelta

from tutorloop.records.base import digest, now
from tutorloop.records.progress import say
from tutorloop.tutor.care import Concern
from tutorloop.tutor.lesson import Lesson
from tutorloop.tutor.store.alerts import Alert, Alerts

CALL = "call"
"""The kind of alert that the help button raises."""

_CALL_AGAIN_AFTER = timedelta(minutes=5)


def report_sign(
    alerts: Alerts, learner: str, lesson: str | None, concern: Concern, text: str, message_id: str | None
) -> None:
    """One alert for each message. Text with no id of its own gets another once the last is resolved."""
    if message_id is None:
        resolved = sum(alert.text == text and alert.resolved_by is not None for alert in alerts.of(learner))
        message_id = str(resolved)
    key = digest(learner, lesson, message_id, text, concern.grave)
    _add(alerts, key, learner, lesson, concern.kind, text, pauses=concern.grave)


def call_adult(alerts: Alerts, learner: str, lesson: str | None) -> None:
    """A press that repeats an open call adds nothing, unless the learner has waited a long time.

    The id counts the earlier calls, so presses that reach two workers at once make one alert.
    """
    calls = [alert for alert in alerts.of(learner) if alert.kind == CALL and alert.lesson == lesson]
    recent = (now() - _CALL_AGAIN_AFTER).isoformat()
    if not any(call.resolved_by is None and call.time > recent for call in calls):
        _add(alerts, digest(learner, lesson, CALL, len(calls)), learner, lesson, CALL, "", pauses=False)


def material_of(lesson: Lesson) -> list[str]:
    """The course's own words in a lesson: its task, and the passages that the learner has been shown."""
    if (task := lesson.task) is None:
        return []
    texts = [task.subject, *task.steps, task.answer or "", *(check.question for check in task.checks)]
    texts += [passage.text for round_ in lesson.rounds for passage in round_.reading]
    texts += [
        text for dialogue in lesson.dialogues for turn in dialogue.turns for text in turn.passages or ()
    ]
    return list(dict.fromkeys(texts))


def _add(
    alerts: Alerts, key: str, learner: str, lesson: str | None, kind: str, text: str, *, pauses: bool
) -> None:
    time = now().isoformat()
    if alerts.add(
        Alert(id=key, learner=learner, lesson=lesson, kind=kind, text=text, time=time, pauses=pauses)
    ):
        what = (
            f"the lessons of learner {learner} are paused" if pauses else f"learner {learner} may need help"
        )
        say(f"Alert: {what}. See the teacher's page.")
