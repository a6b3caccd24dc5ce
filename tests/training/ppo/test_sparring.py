from statistics import fmean

import pytest

from tests import tiny
from tests.simulation.pupils import AIMED, ELSEWHERE, gone_wrong, only
from tests.training.toys import KEYS, rows
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import Log, Turn
from tutorloop.skills.examples import Example
from tutorloop.training.ppo.episodes import Response
from tutorloop.training.ppo.sparring import prompt_of, sparring
from tutorloop.training.ppo.trainer import train_ppo
from tutorloop.training.settings import PpoSettings, SftSettings, SparringSettings
from tutorloop.training.sft import train_sft
from tutorloop.training.sft_data import sft_data
from tutorloop.training.weights import save_policy

LEVELS = ("weak", "average", "strong")
OPENINGS = [prompt_of(gone_wrong(level=level, seed=n)[1]) for n, level in enumerate(LEVELS)]


def environment(rating=0.0):
    return sparring(lambda said: [Response(rating)] * len(said), only(), SparringSettings())


def earned(reply, given, rating):
    (response,) = environment(rating)([Example(given, reply)])
    return response.score + (earned(reply, response.next_input, rating) if response.next_input else 0)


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
    shown = renderer.tokenizer.decode(renderer.prompt(OPENINGS[0], 8))
    assert ("63 + 27 = 90" in shown, "36" in shown, "adds_for" in shown) == (True, False, False)


def test_ppo_raises_the_return_of_whole_dialogues(tmp_path, job):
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
                problem=OPENINGS[0].problem.model_copy(update={"answer": None}),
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
    settings = PpoSettings(sources=["toy"], lora=None, learning_rate=1e-3, checkpoint_every=None, **sizes)
    train_ppo(tmp_path / "sft-model", renderer, OPENINGS, environment, settings, job())
    returns = [row["score"] for row in rows(job()) if "score" in row]
    assert fmean(returns[-2:]) > fmean(returns[:2]) + 0.3
