"""A student who is one prompt and nothing more, to compare the engine with."""

from collections.abc import Sequence
from dataclasses import dataclass

from tutorloop.records import Turn
from tutorloop.records.base import digest
from tutorloop.simulation.student import skills
from tutorloop.simulation.student.engine import gives_the_answer, mind_of
from tutorloop.simulation.student.settings import StudentSettings
from tutorloop.simulation.student.state import Case, Dialogue, State, Trace
from tutorloop.skills.client import Client, Request


@dataclass(frozen=True)
class Plain:
    """It has no inner state, so its traces say only whether it was told the answer."""

    settings: StudentSettings
    client: Client
    max_tokens: int = 256

    def begin(self, cases: Sequence[Case]) -> list[Dialogue]:
        dialogues = [Dialogue(case=case, error=None) for case in cases]
        self._speak(dialogues, [State(phase="first_try", understanding=0)] * len(cases))
        return dialogues

    def respond(self, dialogues: Sequence[Dialogue], hints: Sequence[str]) -> None:
        for dialogue, hint in zip(dialogues, hints, strict=True):
            dialogue.hear(hint)
        told = [dialogue.state.told or gives_the_answer(dialogue) for dialogue in dialogues]
        self._speak(dialogues, [State(phase="unmoved", understanding=0, told=text) for text in told])

    def _speak(self, dialogues: Sequence[Dialogue], states: Sequence[State]) -> None:
        """A reply that runs past the limit is kept as far as it got."""
        requests = [
            Request(
                skills.PLAIN.fit(self.client, mind_of(dialogue, self.settings)),
                self.max_tokens,
                skills.TEMPERATURE,
                seed=int(digest(dialogue.case, len(dialogue.traces))[:7], 16),
            )
            for dialogue in dialogues
        ]
        for dialogue, state, reply in zip(dialogues, states, self.client.complete(requests), strict=True):
            dialogue.turns.append(Turn(role="student", content=reply.text.strip() or "…"))
            dialogue.traces.append(Trace(state=state, worded_by="model"))
