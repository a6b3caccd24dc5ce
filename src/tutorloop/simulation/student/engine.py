"""The controller: it updates the state, schedules the agents with their errors, and merges their work.

Where a problem has worked steps, the agents' work is computed from them, and a model only words the reply.
Without them, each agent is a call to the model.
"""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from tutorloop.records import Exercise, ReplyInput, Turn, UserError
from tutorloop.records.base import digest
from tutorloop.records.splits import canonical
from tutorloop.simulation.student import skills
from tutorloop.simulation.student.aim import Verdict, is_a_list, judge_turn
from tutorloop.simulation.student.planning import plan_error, solution
from tutorloop.simulation.student.settings import Agent, StudentSettings
from tutorloop.simulation.student.state import FOUND, Case, Dialogue, Phase, Solution, State, Trace
from tutorloop.simulation.student.wording import is_faithful, outputs_of, said
from tutorloop.simulation.student.working import is_numerical, working_of
from tutorloop.skills.checks import check_reply
from tutorloop.skills.client import Client
from tutorloop.skills.prompts import Message

_ADDRESSED = {"no": 0.0, "partly": 0.5, "yes": 1.0}
_MOOD = (0.7, 1.3)  # What one turn's gain is multiplied by.
_WORKING: tuple[Phase, ...] = ("first_try", "understood")


@dataclass
class _Turn:
    """A student's turn in the making."""

    dialogue: Dialogue
    state: State
    verdict: Verdict | None = None
    """None where there is no error left to aim at."""
    judged_by: Any = "rules"
    reply: str = ""
    worded_by: Any = "rules"

    def __post_init__(self) -> None:
        self.outputs: dict[Agent, str] = {}
        self.chance = random.Random(digest(self.dialogue.case, len(self.dialogue.traces)))

    @property
    def schedule(self) -> tuple[tuple[Agent, str | None], ...]:
        error = self.dialogue.error if self.state.phase == "first_try" else None
        agents = skills.AGENTS if self.state.phase in _WORKING else ()
        return tuple((agent, error.type if error and error.agent == agent else None) for agent in agents)

    @property
    def solution(self) -> Solution | None:
        """What the student now holds. None where a model's agents do the work."""
        error, right = self.dialogue.error, working_of(self.dialogue.case.problem)
        if error is None:
            return solution(right) if right else None
        return error.right if self.state.told or self.state.understanding >= 1 else error.wrong


@dataclass(frozen=True)
class Engine:
    settings: StudentSettings
    client: Client | None = None
    """With none, only problems with worked steps can be taken, and the wording is plain."""
    model_judges_aim: bool = False
    """The model judges every hint, and not only those that the rules are unsure of. It must be capable."""

    def require_able(self, cases: Sequence[Case]) -> None:
        if self.client is None and (bare := [case for case in cases if not working_of(case.problem)]):
            raise UserError(
                f"{len(bare)} of {len(cases)} problems lack worked steps or a numerical answer, so the "
                "student needs a model; give --model, or --steps for a translation"
            )

    def begin(self, cases: Sequence[Case]) -> list[Dialogue]:
        """Each with the student's first try."""
        self.require_able(cases)
        dialogues = [
            Dialogue(case=case, error=plan_error(case, self.settings, by_rules=self.client is None))
            for case in cases
        ]
        self._speak(
            [
                _Turn(dialogue, State(phase="first_try", understanding=dialogue.error is None))
                for dialogue in dialogues
            ]
        )
        return dialogues

    def respond(self, dialogues: Sequence[Dialogue], hints: Sequence[str]) -> None:
        """Add the teacher's turn and the student's to each. Where the student's fails, neither is added."""
        for dialogue, hint in zip(dialogues, hints, strict=True):
            dialogue.hear(hint)
        self._judge(turns := [_Turn(dialogue, dialogue.state) for dialogue in dialogues])
        for turn in turns:
            turn.state = self._updated(turn)
        self._speak(turns)
        for dialogue in dialogues:
            if dialogue.failure:
                dialogue.turns.pop()

    def _judge(self, turns: Sequence[_Turn]) -> None:
        """The rules' verdict stands where a model gives none. No model can reward a list or an echo."""
        asked = []
        for turn in turns:
            dialogue = turn.dialogue
            if (error := dialogue.error) is None or dialogue.state.understanding >= 1:
                continue
            hint, question = dialogue.turns[-1].content, dialogue.case.problem.question
            first_try = dialogue.turns[0].content
            verdict = judge_turn(hint, error, question, first_try, self.settings.topics)
            if (is_an_echo := canonical(first_try) in canonical(hint)) or is_a_list(hint, question):
                turn.verdict = Verdict(repeats_error=is_an_echo or verdict.repeats_error)
                continue
            turn.verdict, wants_model = verdict, self.model_judges_aim or error.wrong is None
            if verdict.unsure or (wants_model and not verdict.repeats_error):
                asked.append(turn)
        if self.client and asked:
            minds = [mind_of(turn.dialogue, self.settings, error=described(turn.dialogue)) for turn in asked]
            for turn, answer in zip(asked, skills.judge_aim.batch(self.client, minds, seed=0), strict=True):
                if isinstance(answer, skills.Addressed):
                    turn.verdict, turn.judged_by = Verdict(_ADDRESSED[answer.addressed]), "model"

    def _updated(self, turn: _Turn) -> State:
        """The error stays until it is addressed. To be told the answer is not to understand it."""
        dialogue, before = turn.dialogue, turn.state
        if turn.verdict is None:
            return before.model_copy(update={"phase": "sure"})
        if gives_the_answer(dialogue):
            turn.verdict = Verdict()
            return State(phase="copying", understanding=before.understanding, told=True)
        aim = turn.verdict.aim
        gain = aim * self.settings.levels[dialogue.case.level].pace * turn.chance.uniform(*_MOOD)
        understanding = min(
            before.understanding + gain, 1 if aim >= FOUND else max(before.understanding, FOUND)
        )
        phase: Phase = "copying" if before.told else "doubting" if aim >= FOUND else "unmoved"
        return State(
            phase="understood" if understanding == 1 else phase, understanding=understanding, told=before.told
        )

    def _speak(self, turns: Sequence[_Turn]) -> None:
        for turn in turns:
            turn.dialogue.failure = None
        self._from_steps([turn for turn in turns if turn.solution])
        self._by_agents([turn for turn in turns if not turn.solution])
        for turn in turns:
            if not turn.dialogue.failure:
                parts = {"schedule": turn.schedule, "outputs": turn.outputs, "worded_by": turn.worded_by}
                judged = asdict(turn.verdict) if turn.verdict else {}
                turn.dialogue.traces.append(
                    Trace(state=turn.state, judged_by=turn.judged_by, **judged, **parts)
                )
                turn.dialogue.turns.append(Turn(role="student", content=turn.reply))

    def _from_steps(self, turns: Sequence[_Turn]) -> None:
        for turn in turns:
            solution = turn.solution
            assert solution
            turn.outputs = outputs_of(solution, turn.dialogue.case.language) if turn.schedule else {}
            turn.reply = said(turn.state.phase, solution, turn.dialogue.case, turn.chance)
        for shows_working in (True, False):  # Apart, so that short replies get a short limit.
            self._word([turn for turn in turns if bool(turn.schedule) == shows_working])

    def _word(self, turns: Sequence[_Turn]) -> None:
        if not (self.client and turns):
            return
        longest = max(self.client.length([Message(role="user", content=turn.reply)]) for turn in turns)
        bare = self.client.length([Message(role="user", content="")])
        skill = replace(skills.word, max_tokens=min(skills.word.max_tokens, 12 + longest - bare))
        minds = [mind_of(turn.dialogue, self.settings, draft=turn.reply) for turn in turns]
        for turn, text in zip(turns, skill.batch(self.client, minds, seed=_seed(turns)), strict=True):
            assert turn.solution
            if isinstance(text, str) and is_faithful(text, turn.reply, turn.solution, turn.dialogue.case):
                turn.reply, turn.worded_by = text, "model"

    def _by_agents(self, turns: Sequence[_Turn]) -> None:
        for agent, skill in (*skills.AGENTS.items(), (None, skills.merge)):
            due = [turn for turn in turns if not turn.dialogue.failure and (turn.schedule or agent is None)]
            if not (self.client and due):
                continue
            minds = [
                mind_of(
                    turn.dialogue,
                    self.settings,
                    outputs=turn.outputs,
                    phase=turn.state.phase,
                    **self._error(turn, agent),
                )
                for turn in due
            ]
            for turn, text in zip(due, skill.batch(self.client, minds, seed=_seed(due)), strict=True):
                if not isinstance(text, str):
                    turn.dialogue.failure = f"{agent or 'merge'}: {text}"
                elif agent:
                    turn.outputs = turn.outputs | {agent: text}
                else:
                    turn.reply, turn.worded_by = text, "model"

    def _error(self, turn: _Turn, agent: Agent | None) -> dict[str, str | None]:
        if not (agent and turn.dialogue.error and (name := dict(turn.schedule)[agent])):
            return {}
        case = turn.dialogue.case
        # The library's examples are sums, which would lead the agent to make numbers up.
        example = (
            self.settings.errors[name].example.get(case.language) if is_numerical(case.problem) else None
        )
        return {"error": turn.dialogue.error.name, "example": example}


def mind_of(dialogue: Dialogue, settings: StudentSettings, **fields: Any) -> skills.Mind:
    case = dialogue.case
    return skills.Mind(
        language=case.language,
        problem=Exercise(question=case.problem.question),
        level=settings.levels[case.level].description[case.language],
        turns=dialogue.turns,
        **fields,
    )


def gives_the_answer(dialogue: Dialogue) -> bool:
    """Of the last turn, which is the teacher's."""
    asked = ReplyInput(problem=dialogue.case.problem, turns=dialogue.turns[:-1])
    return bool(check_reply(dialogue.turns[-1].content, asked)["leak"])


def described(dialogue: Dialogue) -> str | None:
    """The hidden error, with the wrong line beside the right one where they are known."""
    if (error := dialogue.error) is None or not (error.wrong and error.right and error.line is not None):
        return error.name if error else None
    wrong, right = (
        solution.lines[error.line] if error.line < len(solution.lines) else solution.answer
        for solution in (error.wrong, error.right)
    )
    return f"{error.name} (✗ {wrong or '–'}; ✓ {right})"


def _seed(turns: Sequence[_Turn]) -> int:
    return turns[0].chance.getrandbits(31)
