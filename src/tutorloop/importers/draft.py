"""A user's dialogue before it is a record."""

import re
from dataclasses import dataclass, field

from pydantic import JsonValue

from tutorloop.importers.privacy.participants import Participant
from tutorloop.records import DialogueRating, Exercise, Log, Outcome, Source, Turn
from tutorloop.records.base import Language
from tutorloop.records.splits import conversation_key


@dataclass
class Draft:
    """Joining and masking change the draft, so that no id or key is a hash of unmasked text."""

    source: str
    turns: list[Turn]
    problem: Exercise | None = None
    outcome: Outcome | None = None
    ratings: tuple[DialogueRating, ...] = ()
    labels: dict[str, JsonValue] = field(default_factory=dict)
    problem_key: str = ""
    language: Language | None = None
    participants: list[Participant] = field(default_factory=list)

    def story(self) -> str:
        """The problem, and any turn that states one."""
        stated = (turn.content for turn in self.turns if _is_a_word_problem(turn.content))
        return "\n".join([self.problem.question if self.problem else "", *stated])

    def log(self) -> Log:
        fields = {
            "problem": self.problem,
            "turns": self.turns,
            "outcome": self.outcome,
            "ratings": self.ratings,
            "problem_key": self.problem_key or self._key_from_an_id(),
            "labels": self.labels,
            "source": Source(name=self.source),
        }
        return Log.model_validate(fields | ({"language": self.language} if self.language else {}))

    def _key_from_an_id(self) -> str:
        if self.problem:
            return ""
        if problem := self.labels.get("problem_id"):
            return conversation_key("problem_id", str(problem))
        conversation = self.labels.get("conversation_id")
        masked = re.search(
            r"\[(?:PHONE|EMAIL|ID|ACCOUNT|ADDRESS)\]", str(conversation)
        )  # Such ids are all alike now.
        return conversation_key(self.source, str(conversation)) if conversation and not masked else ""


def _is_a_word_problem(text: str) -> bool:
    return bool(
        re.search(r"(?i)多少|几|求|how (?:many|much|long|far|old)", text) and re.search(r"\d\D+\d", text)
    )
