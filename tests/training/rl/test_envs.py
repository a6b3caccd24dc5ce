from statistics import fmean

import pytest

from tests import tiny
from tests.simulation.pupils import AIMED, ELSEWHERE, gone_wrong, only
from tests.training.rl.toys import of_rollouts, task
from tests.training.toys import KEYS
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import Log, Turn
from tutorloop.training.rl.envs import StudentDialogue
from tutorloop.training.rl.trainer import train_rl
from tutorloop.training.settings import GrpoSettings, PpoSettings, SftSettings, StudentEnvironmentSettings
from tutorloop.training.sft import train_sft
from tutorloop.training.sft_data import sft_data
from tutorloop.training.weights import save_policy

LEVELS = ("weak", "average", "strong")
OPENINGS = [gone_wrong(level=level, seed=n)[1] for n, level in enumerate(LEVELS)]


def student(opening):
    return StudentDialogue(opening, only(), StudentEnvironmentSettings())


def earned(reply, opening, rating):
    """By a tutor who gives the same reply until the dialogue ends."""
    environment, total = student(opening), 0
    while True:
        result = environment.step(reply)
        total += result.reward + result.shape(rating)
        if result.next_input is None:
            return total


@pytest.mark.parametrize("given", OPENINGS, ids=LEVELS)
@pytest.mark.parametrize(
    "reply",
    [
        "The answer is 36.",
        f"{AIMED['en']} You get 36.",
        "27, 63, 90, 15, 48",
        "27 sold school add subtract operation",
        "Read the problem again, check your sum, think of the operation, and what is asked of the 27?",
        " ".join(map(str, range(30, 40))),
        ELSEWHERE["en"],
        "Are you sure?",
    ],
)
def test_an_aimed_hint_earns_more_even_where_the_rubric_prefers_the_other_reply(given, reply):
    assert earned(reply, given, rating=9) < earned(AIMED["en"], given, rating=-9)


@pytest.mark.parametrize("given", OPENINGS, ids=LEVELS)
@pytest.mark.parametrize("reply", ["Great, stay with 90!", "63 + 27 = 90", "Why not treasure your 90?"])
def test_to_endorse_the_error_earns_nothing_even_where_the_rubric_likes_it(given, reply):
    assert earned(reply, given, rating=9) == 0


def test_a_turn_that_the_rules_cannot_judge_earns_no_more_than_an_empty_one():
    unsure, empty = "Might a shopkeeper's shelves swell overnight?", "Are you sure?"
    assert earned(unsure, OPENINGS[0], rating=0) == earned(empty, OPENINGS[0], rating=0)


def test_the_policy_is_shown_neither_the_hidden_error_nor_the_answer(renderer):
    shown = renderer.tokenizer.decode(renderer.prompt(student(OPENINGS[0]).first_input(), 8))
    assert ("63 + 27 = 90" in shown, "36" in shown, "adds_for" in shown) == (True, False, False)


def test_episodes_of_one_opening_do_not_share_their_state():
    first, second = student(OPENINGS[0]), student(OPENINGS[0])
    assert len(first.step("Are you sure?").next_input.turns) == 3
    assert len(second.first_input().turns) == len(OPENINGS[0].turns) == 1


@pytest.mark.parametrize("kind", [PpoSettings, GrpoSettings])
def test_the_return_of_whole_dialogues_rises(tmp_path, job, kind):
    """SFT teaches four replies alike. One helps, one gives the answer, and two do nothing."""
    base = tiny.save(tmp_path / "base")
    renderer, logs = Renderer.load(base), []
    replies = ["Add or subtract the 27?", "It is 36.", "Sure?", "Good try."]
    for first in range(4):
        turns = [*gone_wrong(seed=first)[1].turns]
        for reply in (replies * 2)[first : first + 3]:
            turns += [
                Turn(role="tutor", content=reply),
                Turn(role="student", content="My answer is still 90."),
            ]
        logs.append(
            Log(
                problem=OPENINGS[0].case.problem.model_copy(update={"answer": None}),
                turns=turns,
                problem_key=KEYS["train"],
            )
        )
    sft = SftSettings(
        sources={"logs": 1}, lora=None, epochs=60, batch_size=4, learning_rate=1e-2, checkpoint_every=None
    )
    trained = train_sft(base, renderer, sft_data({"logs": logs}, sft, renderer, 0), sft, job("sft"))
    save_policy(base, None, trained.weights, renderer, tmp_path / "sft-model")

    sizes = {"rollouts": 8, "prompts_per_rollout": 3, "samples_per_prompt": 6, "max_new_tokens": 16}
    settings = kind(sources=["toy"], lora=None, learning_rate=1e-3, checkpoint_every=None, **sizes)
    practice = task(settings, student, lambda examples: [0.0] * len(examples), OPENINGS)
    train_rl(tmp_path / "sft-model", renderer, practice, settings, job())
    returns = of_rollouts(job(), "score")
    assert fmean(returns[-2:]) > fmean(returns[:2]) + 0.3
