"""A teacher's routes for alerts."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from tutorloop.tutor.store.alerts import Alert
from tutorloop.web.access import Id, Teacher, TheTutor

router = APIRouter(prefix="/teacher/alerts", tags=["alerts"])

_RESOLVED_LISTED = 20


class AlertList(BaseModel):
    alerts: list[Alert] = Field(description="Every open one, and the last that were resolved. Oldest first.")
    names: dict[str, str] = Field(description="Of their learners, by id.")


@router.get("")
def list_alerts(teacher: Teacher, tutor: TheTutor) -> AlertList:
    alerts = tutor.store.alerts.latest(_RESOLVED_LISTED)
    learners = filter(None, map(tutor.store.people.with_id, {alert.learner for alert in alerts}))
    return AlertList(alerts=alerts, names={learner.id: learner.name for learner in learners})


@router.post("/{alert}/resolve", status_code=204)
def resolve(alert: Id, teacher: Teacher, tutor: TheTutor) -> None:
    """Lessons go on once no open alert pauses them. The first teacher stays in `resolved_by`."""
    if not tutor.store.alerts.resolve(alert, teacher.name):
        raise HTTPException(404, "there is no such alert")


@router.post("/{alert}/reopen", status_code=204)
def reopen(alert: Id, teacher: Teacher, tutor: TheTutor) -> None:
    """It pauses lessons if it did before, and goes to the webhook again."""
    if not tutor.store.alerts.reopen(alert, teacher.name):
        raise HTTPException(404, "there is no such alert")
