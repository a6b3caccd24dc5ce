"""Simulated students who take lessons from a running tutor, through its API, as a learner's page does."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from tutorloop.importers import Report
from tutorloop.importers.own.decoding import text_lines
from tutorloop.records import Problem, UserError
from tutorloop.records.progress import on_one_line
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.student.cases import Posed, posed_in
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.state import Dialogue
from tutorloop.simulation.student.working import working_of
from tutorloop.tutor.courses.course import Course
from tutorloop.tutor.store.tokens import TOKEN

_ATTEMPTS = 8
_PAUSE = 10  # Seconds. The rate is limited by the minute.
_STUCK = {"en": "I don't know.", "zh": "我不会。"}


def read_tokens(path: Path) -> dict[str, str]:
    """The name beside each token. The file may have been through a spreadsheet."""
    found = [token for line in text_lines(path, None, Report()) if (token := TOKEN.search(line))]
    if not found:
        raise UserError(f"{path}: there is no token in it; give what `tutorloop learners add` printed")
    return {match[0]: on_one_line(TOKEN.sub("", match.string)).strip(' ",;') for match in found}


def worked_problems(course: Course) -> list[Posed]:
    problems = (task.problem for task in course.tasks)
    return posed_in([Problem(**dict(exercise)) for exercise in problems if exercise and working_of(exercise)])


@dataclass(frozen=True)
class Attendee:
    url: str
    token: str
    level: StudentLevel
    engine: Engine
    problems: Sequence[Posed]
    """With their steps, which the tutor never sends. At any other task, the student is stuck."""

    def take_lesson(self, course: str, turns: int) -> str:
        """Returns its result. After `turns` of a dialogue, they go on to the assessment."""
        view, said = self._post("lessons", course=course), 0
        path, dialogue = f"lessons/{view['id']}", None
        while view["step"] != "done":
            if view["help"]:
                return "paused"
            if view["step"] == "assessment":
                attempt, dialogue, said = self._begin(view["entries"][-1]["content"]["text"], view), None, 0
                view = self._say(path, attempt, view)
            elif view["step"] != "dialogue" or said == turns:
                view = self._post(f"{path}/actions", action="end_dialogue" if said else "finish_reading")
            else:
                if dialogue:
                    self.engine.respond([dialogue], [view["entries"][-1]["content"]["text"]])
                else:
                    dialogue = self._begin(view["task"]["text"], view)
                view, said = self._say(path, dialogue, view), said + 1
        return str(view["result"])

    def _begin(self, text: str, view: Mapping[str, Any]) -> Dialogue | None:
        known = (posed for posed in self.problems if text.endswith(posed.problem.question))
        if (problem := next(known, None)) is None:
            return None
        return self.engine.begin([problem.case(self.level, view["id"])])[0]

    def _say(self, path: str, dialogue: Dialogue | None, view: Mapping[str, Any]) -> Any:
        text = dialogue.turns[-1].content if dialogue else _STUCK[view["language"]]
        return self._post(f"{path}/messages", id=secrets.token_hex(8), text=text)

    def _post(self, path: str, **body: str) -> Any:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                response = httpx.post(
                    f"{self.url.rstrip('/')}/api/{path}",
                    json=body,
                    headers={"Authorization": f"Bearer {self.token}"},
                    timeout=None,
                )
                answer = response.json()
            except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
                raise UserError(
                    f"--url: no tutor answers there ({error}); give what `serve` prints"
                ) from error
            if response.is_success:
                return answer
            if not answer.get("retryable") or attempt == _ATTEMPTS:
                break
            time.sleep(_PAUSE if answer["code"] != "no_usable_answer" else 0)
        raise UserError(f"the tutor says: {answer.get('message', response.reason_phrase)}")
