"""The controller's and the agents' skills."""

from typing import Literal

from pydantic import Field

from tutorloop.records import Strict, Turn
from tutorloop.records.base import Text
from tutorloop.simulation.student.settings import Agent
from tutorloop.simulation.student.state import Phase
from tutorloop.skills.untrained import Briefing, Prompt, Untrained

PACKAGE = "tutorloop.simulation.student"
TEMPERATURE = 0.3


class Mind(Briefing):
    """Its problem has no steps and no answer."""

    level: Text | None = None
    turns: tuple[Turn, ...] = ()
    error: Text | None = None
    example: Text | None = None
    outputs: dict[Agent, str] = Field(default_factory=dict)
    """Of the agents before."""
    phase: Phase | None = None
    draft: Text | None = None
    """What the reply must say."""


class Addressed(Strict):
    addressed: Literal["no", "partly", "yes"]


def _prompt(name: str, file: str = "student") -> Prompt[Mind]:
    return Prompt(PACKAGE, file, name)


AGENTS: dict[Agent, Untrained[Mind, str]] = {
    "reader": Untrained(_prompt("reader"), str, 384, TEMPERATURE),
    "thinker": Untrained(_prompt("thinker"), str, 384, TEMPERATURE),
    "solver": Untrained(_prompt("solver"), str, 384, TEMPERATURE),
    "checker": Untrained(_prompt("checker"), str, 384, TEMPERATURE),
}
merge = Untrained(_prompt("merge"), str, 384, TEMPERATURE)
word = Untrained(_prompt("word"), str, 320, temperature=0.5, attempts=1)
judge_aim = Untrained(_prompt("judge_aim", "controller"), Addressed, 32, temperature=0.1)
PLAIN = _prompt("plain_student")
