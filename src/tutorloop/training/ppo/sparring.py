"""The simulated student as PPO's environment, for episodes of several turns."""

import math
from collections.abc import Sequence
from pathlib import Path

from tutorloop.records import ReplyInput
from tutorloop.simulation.student.cases import for_the_tutor
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.settings import StudentSettings
from tutorloop.simulation.student.state import Dialogue
from tutorloop.skills.examples import Example
from tutorloop.training.ppo.episodes import Environment, Response, single_turn
from tutorloop.training.settings import SparringSettings

_HIDDEN = "student"


def prompt_of(dialogue: Dialogue) -> ReplyInput:
    """The student's state rides in a label, which no model is shown. So the environment keeps nothing."""
    *earlier, last = dialogue.turns
    hidden = last.model_copy(
        update={"labels": {_HIDDEN: dialogue.model_dump(mode="json", exclude={"turns"})}}
    )
    return for_the_tutor(dialogue).model_copy(update={"turns": (*earlier, hidden)})


def with_reward_model(reward: Path, student: StudentSettings, settings: SparringSettings) -> Environment:
    return sparring(single_turn(reward), student, settings)


def sparring(rubric: Environment, student: StudentSettings, settings: SparringSettings) -> Environment:
    """The turns that an early success saves are paid in full, so that no tutor gains by talking on."""
    engine, per_turn = Engine(student), settings.rubric_weight / settings.turns

    def respond(examples: Sequence[Example]) -> list[Response]:
        dialogues = [_dialogue_in(example) for example in examples]
        engine.respond(dialogues, [example.output for example in examples])
        responses = []
        for dialogue, rated in zip(dialogues, rubric(examples), strict=True):
            score, left = (
                per_turn * (1 + math.tanh(rated.score / 2)) / 2,
                settings.turns + 1 - len(dialogue.traces),
            )
            if dialogue.traces[-1].repeats_error:  # A reward model may well like the praise in it.
                score = 0
            if dialogue.state.told:
                responses.append(Response(score - settings.leak_penalty))
            elif dialogue.is_over or not left:
                responses.append(Response(score + left * per_turn + dialogue.state.understanding))
            else:
                responses.append(Response(score, prompt_of(dialogue)))
        return responses

    return respond


def _dialogue_in(example: Example) -> Dialogue:
    assert isinstance(example.input, ReplyInput)
    turns = example.input.turns
    dialogue = Dialogue.model_validate(turns[-1].labels[_HIDDEN])
    dialogue.turns = [turn.model_copy(update={"labels": {}}) for turn in turns]
    return dialogue
