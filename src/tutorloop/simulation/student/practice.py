"""A trainee teacher's practice on the student, and its debrief."""

import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from tutorloop.records import Language, ReplyInput, Strict, UserError
from tutorloop.records.files import read_yaml
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.student.cases import Posed
from tutorloop.simulation.student.engine import Engine, described
from tutorloop.simulation.student.state import Dialogue, Solution, State
from tutorloop.skills.asking import NoAnswerError
from tutorloop.skills.checks import check_reply
from tutorloop.skills.examples import Example
from tutorloop.skills.prompts import TooLongError

if TYPE_CHECKING:
    from tutorloop.reward.scoring import Scorer

MOST_TURNS = 30
MOST_CHARACTERS = 2000


class Exchange(Strict):
    teacher: str
    student: str
    aim: float | None
    unsure: bool = False
    """Neither the rules nor a model could judge the aim."""
    repeats_error: bool = False
    judged_by: Literal["model", "rules"] = "rules"
    state: State
    faults: tuple[str, ...]
    """That the checked terms find in the teacher's turn."""
    score: float | None = None
    dimensions: dict[str, float] = Field(default_factory=dict)
    """The reward model's, from 0 to 1."""

    def notes(self, language: Language) -> list[str]:
        words = words_in(language)
        aim = words["aim_by_model" if self.judged_by == "model" else "aim"].format(self.aim or 0)
        notes = [
            words["aim_unsure"] if self.unsure else aim,
            words["state"].format(words[self.state.phase], self.state.understanding),
            *([words["repeats_error"]] if self.repeats_error and not self.unsure else []),
            *(words.get(fault, fault) for fault in self.faults),
        ]
        if self.score is not None:
            rated = ", ".join(
                f"{words.get(name, name)} {score:.2f}" for name, score in self.dimensions.items()
            )
            notes.append(words["reward"].format(self.score) + (f" ({rated})" if rated else ""))
        return notes


class Debrief(Strict):
    error: str | None
    category: str | None
    correction: str | None = None
    right: Solution | None
    found_at: int | None
    understood_at: int | None
    told: bool
    exchanges: tuple[Exchange, ...]

    def summary(self, language: Language) -> dict[str, str]:
        """Each key is one of `words_in`."""
        words = words_in(language)

        def turn(number: int | None) -> str:
            return words["turn"].format(number) if number else words["never"]

        if not (self.error and self.category):
            return {"error": words["no_error"]}
        unsure = any(exchange.unsure for exchange in self.exchanges)
        return {
            "error": self.error,
            "category": words[self.category],
            **({"right": "; ".join(self.right.lines) or self.right.answer} if self.right else {}),
            **({"correction": self.correction} if self.correction else {}),
            "found_at": words["maybe"] if unsure and not self.found_at else turn(self.found_at),
            "understood_at": turn(self.understood_at) + (words["told"] if self.told else ""),
        }


@cache
def words_in(language: Language) -> dict[str, str]:
    both = read_yaml(Path(__file__).with_name("debrief.yaml"))
    return {name: texts[language] for name, texts in both.items()}


def open_scorer(reward: Path | None) -> "Scorer | None":
    """It is tried now, so that no debrief is lost to it."""
    if reward is None:
        return None
    from tutorloop.reward.scoring import Scorer

    scorer = Scorer(reward)
    scorer.encode(Example(ReplyInput(), "?"))
    return scorer


def begin(engine: Engine, problem: Posed, level: StudentLevel, seed: int | None = None) -> Dialogue:
    """The first try is wrong at every level, wherever an error fits the problem."""
    (dialogue,) = engine.begin([problem.case(level, secrets.token_hex(8) if seed is None else seed, luck=1)])
    _require_reply(dialogue)
    return dialogue


def teach(engine: Engine, dialogue: Dialogue, text: str) -> None:
    """On any error, the dialogue stays as it was."""
    if len(text) > MOST_CHARACTERS:
        raise UserError(f"the limit is {MOST_CHARACTERS} characters; shorten it")
    engine.respond([after := dialogue.model_copy(deep=True)], [text])
    _require_reply(after)
    dialogue.turns, dialogue.traces = after.turns, after.traces


def is_finished(dialogue: Dialogue) -> bool:
    """A student who was told the answer can still be taught."""
    return bool(dialogue.understood_at) or len(dialogue.traces) > MOST_TURNS


def debrief(dialogue: Dialogue, scorer: "Scorer | None") -> Debrief:
    case, error, exchanges = dialogue.case, dialogue.error, []
    for number, trace in enumerate(dialogue.traces[1:]):
        *before, teacher, student = dialogue.turns[: 2 * number + 3]
        given = ReplyInput(problem=case.problem, language=case.language, turns=before)
        faults = [name for name, found in check_reply(teacher.content, given).items() if found]
        view = {}
        if scorer:
            with suppress(TooLongError):
                (score,) = scorer.score([Example(given, teacher.content)])
                view = {"score": score.score, "dimensions": score.dimensions}
        said = {"teacher": teacher.content, "student": student.content}
        judged = trace.model_dump(include={"aim", "unsure", "repeats_error", "judged_by", "state"})
        exchanges.append(Exchange(**said, **judged, faults=faults, **view))
    return Debrief(
        error=described(dialogue),
        category=error and error.category,
        correction=error and error.correction,
        right=error and error.right,
        found_at=dialogue.found_at,
        understood_at=dialogue.understood_at,
        told=dialogue.state.told,
        exchanges=exchanges,
    )


def _require_reply(dialogue: Dialogue) -> None:
    if dialogue.failure:
        raise NoAnswerError(dialogue.failure)
