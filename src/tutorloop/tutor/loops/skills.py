"""The tutor's untrained skills: its routers, and the steps around the four trained ones."""

from typing import Annotated, Literal

from pydantic import Field

from tutorloop.records import DialoguePlan, LessonPlan, Strict, TaskAnalysis, Turn
from tutorloop.records.base import Text
from tutorloop.records.teaching import FEW, Phrase
from tutorloop.skills.untrained import Briefing, Prompt, Router, Untrained

Level = Literal["not_seen", "low", "middle", "high"]
Thinking = Literal["not_seen", "remember", "understand", "apply", "analyse", "evaluate", "create"]


class Brief(Briefing):
    """Its problem has no steps and no answer, so no text that is written from it can hold them."""

    options: tuple[str, ...] = ()
    meanings: dict[str, str] = Field(default_factory=dict)
    """Of the options, where the template does not know them."""
    advice: tuple[Text, ...] = ()
    """From this loop's earlier self-evaluations."""
    concepts: tuple[Text, ...] = ()
    need: Text | None = None
    judging: Text | None = None
    analysis: TaskAnalysis | None = None
    status: Text | None = None
    objectives: tuple[Text, ...] = ()
    passages: tuple[Text, ...] = ()
    plan: LessonPlan | None = None
    dialogue_plan: DialoguePlan | None = None
    asked: tuple[Text, ...] = ()
    turns: tuple[Turn, ...] = ()
    reference: Text | None = None
    """The answer, for routers alone, which can only pick an option."""


class Need(Strict):
    need: Phrase


class Status(Strict):
    status: Phrase


class Objectives(Strict):
    objectives: Annotated[tuple[Phrase, ...], Field(min_length=1, json_schema_extra={"maxItems": 3})]


class Resources(Strict):
    resources: Annotated[tuple[Phrase, ...], FEW]


class NewQuestion(Strict):
    question: Phrase
    working: Phrase
    answer: Annotated[Text, Field(json_schema_extra={"maxLength": 60})]


class Summary(Strict):
    summary: Phrase


class Reflection(Strict):
    advice: Phrase
    rating: Literal[1, 2, 3, 4, 5]


class Traits(Strict):
    cognitive_style: Literal["not_seen", "analytic", "holistic", "verbal", "visual"]
    cognitive_level: Thinking
    critical_thinking: Level
    logic: Level
    communication: Level
    creativity: Level
    problem_solving: Level
    cooperation: Level


def _prompt(name: str) -> Prompt[Brief]:
    return Prompt("tutorloop.tutor.loops", "loops", name)


_PHRASE = 640  # Tokens for one at its longest, where a Chinese character takes three.

state_need = Untrained(_prompt("state_need"), Need, _PHRASE)
choose_task = Router(_prompt("choose_task"))
judge_traits = Untrained(_prompt("judge_traits"), Traits, 256, temperature=0.3)
evaluate_task = Untrained(_prompt("evaluate_task"), Reflection, _PHRASE)

route_domain = Router(_prompt("route_domain"))
judge_process = Router(_prompt("judge_process"))
judge_result = Router(_prompt("judge_result"))
state_status = Untrained(_prompt("state_status"), Status, _PHRASE)
set_objectives = Untrained(_prompt("set_objectives"), Objectives, 3 * _PHRASE)
survey_resources = Untrained(_prompt("survey_resources"), Resources, 3 * _PHRASE)
write_question = Untrained(_prompt("write_question"), NewQuestion, 2 * _PHRASE)
mark_answer = Router(_prompt("mark_answer"))
decide_on_plan = Router(_prompt("decide_on_plan"))
evaluate_lesson = Untrained(_prompt("evaluate_lesson"), Reflection, _PHRASE)

screen_message = Router(_prompt("screen_message"))
route_role = Router(_prompt("route_role"))
sum_up_dialogue = Untrained(_prompt("sum_up_dialogue"), Summary, _PHRASE)
evaluate_dialogue = Untrained(_prompt("evaluate_dialogue"), Reflection, _PHRASE)
