import random
import re
from collections import Counter
from itertools import groupby
from statistics import fmean

import numpy as np
import pytest

from tests.simulation.classroom.talkers import LIBRARY, Talker, play
from tests.simulation.pupils import QUESTIONS, STEPS
from tutorloop.evaluation.resuming import Remembering
from tutorloop.modeling.local import LocalClient
from tutorloop.records import UserError
from tutorloop.records.moves import MOVES
from tutorloop.simulation.classroom import speech
from tutorloop.simulation.classroom.habits import Planner, band_of
from tutorloop.simulation.classroom.pupils import Events, Pupils
from tutorloop.simulation.classroom.settings import Intervention, load_lesson
from tutorloop.skills.client import Completion


def pupils(**changes):
    return Pupils(load_lesson("fractions-en", LIBRARY, **changes), LIBRARY, seed=0)


@pytest.mark.parametrize("lesson", ["fractions-en", "fractions-zh"])
def test_every_step_is_a_cycle_of_initiation_response_and_feedback(lesson):
    for played in play(range(5), lesson=lesson):
        steps = [list(turns) for _, turns in groupby(played.log.turns, lambda turn: turn.labels["step"])]
        assert (len(steps), len(played.states), played.log.language) == (12, 13, lesson[-2:])
        for turns in steps:
            assert re.fullmatch("i+(r+f+)+", "".join(turn.labels["phase"][0] for turn in turns))
            assert all((turn.role == "student") == (turn.labels["phase"] == "response") for turn in turns)
        assert all(0 <= value <= 1 for step in played.states for values in step.values() for value in values)


def test_a_seed_gives_the_same_lesson_alone_or_in_a_batch(base):
    model, small = LocalClient(base), {"steps": 1, "problems": [], "intervention": {"name": "lecture"}}
    (first, second), (again,) = play([1, 2], model, **small), play([1], model, **small)
    assert (first == again, first.log == second.log, first.failures) == (True, False, 0)


def test_a_hundred_students_cost_about_the_tokens_of_five(tmp_path):
    tokens = []
    for students in (5, 100):
        play(range(8), model := Remembering(Talker(), tmp_path), students=students)
        tokens.append(model.tokens)
    assert tokens[1] <= 1.5 * tokens[0]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_real_model_is_held_to_a_frame_whatever_signs_it_has(base, language):
    voices, start = {"student": LocalClient(base)}, "So $5 + (2*3) [a]|b. 是"
    cue = speech.Cue(language=language, topic="sums", grade=None, speaker="student", turns=())
    (said,) = speech.run_batched([speech.say(cue, f"{start} …?", voices, random.Random(0))], voices)
    assert re.fullmatch(rf"{re.escape(start)} .+\?", said)


def test_an_intervention_changes_nothing_before_its_step_and_raises_attention_after():
    (gamified,), (late,) = (play(intervention={"name": "gamified", "from_step": step}) for step in (6, 12))
    assert gamified.states[:6] == late.states[:6]
    assert fmean(gamified.states[11]["attention"]) > fmean(late.states[11]["attention"]) + 0.1


def test_the_test_improves_and_an_aimed_hint_teaches_more_than_an_empty_one():
    problem = {"question": QUESTIONS["en"], "steps": STEPS, "answer": 36}
    aimed, empty = (
        play(range(6), Talker(hint), problems=[problem] * 12, test=[problem], students=10)
        for hint in ("Is 48 + 15 really what you wrote?", "Are you sure?")
    )
    assert fmean(aim for own in aimed for aim in own.aims) > 0 == sum(sum(own.aims) for own in empty)
    assert sum(sum(own.states[-1]["knowledge"]) for own in aimed) > sum(
        sum(own.states[-1]["knowledge"]) for own in empty
    )
    assert all(
        after >= before
        for own in empty
        for before, after in zip(own.before.scores, own.after.scores, strict=True)
    )
    assert sum(sum(own.after.errors.values()) for own in empty) < sum(
        sum(own.before.errors.values()) for own in empty
    )


@pytest.mark.parametrize("without", [[], ["states"]])
def test_states_decide_who_speaks_and_how(without):
    own, chance = pupils(without=without), random.Random(0)
    own.attention[0], own.knowledge[0], own.attention[1], own.knowledge[1] = 0.05, 0.05, 0.95, 0.95
    spoke, asking = (
        Counter(own.volunteer(chance, None) for _ in range(2000)),
        MOVES.index(("student", "asking_for_information")),
    )
    found = (
        spoke[1] > 3 * spoke[0],
        own.leanings(0)[asking] > own.leanings(1)[asking],
        "lost" in own.feelings(0),
    )
    assert found == (not without,) * 3


@pytest.mark.parametrize("without", [[], ["network"]])
def test_a_mood_spreads_to_neighbours_alone(without):
    calm, stirred = (pupils(without=without, network={"neighbours": 1, "rewiring": 0}) for _ in range(2))
    stirred.emotion[0] = 1
    for own in (calm, stirred):
        own.pass_step(Events(), Intervention())
    assert set(np.flatnonzero(stirred.emotion > calm.emotion + 1e-9)) == ({0} if without else {23, 0, 1})


def test_without_cycles_a_move_does_not_follow_from_the_last():
    habits, shares = LIBRARY.habits.of(None), []
    for ordered in (True, False):
        planner = Planner(habits, random.Random(0), ordered=ordered)
        drawn = Counter(planner.draw(("teacher", "pressing_for_reasoning"), np.ones(12)) for _ in range(110))
        shares.append(drawn["student", "providing_evidence"] / 110)
    assert shares[0] == pytest.approx(7 / 11, abs=0.02)
    assert shares[1] < 0.15
    assert {turn.labels["phase"] for turn in play(without=["cycles"], problems=[])[0].log.turns} == {"talk"}


def test_a_repeat_is_written_again_and_a_model_with_no_answer_is_an_error():
    (played,) = play(model=Talker(sentence=lambda seed: f"Sentence {seed % 400}."), problems=[])
    said = [turn.content for turn in played.log.turns if turn.labels["worded_by"] == "model"]
    assert len(said) - len(set(said)) <= 1
    with pytest.raises(UserError, match="no usable utterance"):
        play(model=Talker(sentence=lambda seed: None), problems=[])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"students": 5, "network": {"neighbours": 3}}, "5 students can have 2 on each side"),
        ({"network": {"neighbours": 0}}, "network.neighbours"),
        ({"network": {"rewiring": 2}}, "network.rewiring"),
        ({"students": 101}, "students"),
        ({"intervention": {"name": "bribery"}}, "no intervention is called 'bribery'; use one of gamified"),
        ({"steps": 5}, "the lesson ends at step 5"),
        ({"test": [{"question": "Why?"}]}, "number 1 needs steps"),
    ],
)
def test_an_impossible_lesson_is_refused_with_its_cause(changes, message):
    with pytest.raises(UserError, match=f"(?s)fractions-en.yaml.*{message}"):
        load_lesson("fractions-en", LIBRARY, **changes)


def test_grades_fall_in_bands():
    grades = [
        "4th & 5th",
        "fifth (higher set)",
        6,
        "junior high",
        "初二",
        "8th",
        "十一年级",
        "高一",
        "HS",
        "3rd",
        None,
    ]
    assert [band_of(own) for own in grades] == ["4", "5", "6", *["middle"] * 3, *["high"] * 3, "all", "all"]


def test_a_reply_is_parted_into_sentences():
    text = "It is 3.5, see? 对。为什么？\n...\nAnd so"
    assert speech.sentences_in(Completion(text, False)) == ["It is 3.5, see?", "对。", "为什么？"]


@pytest.mark.parametrize(
    ("language", "text"), [("en", "0.5 is -3 or 1,000 to 3:4 of x^2"), ("zh", "x是0.5减-3的48cm")]
)
def test_a_frame_has_room_for_ordinary_maths(language, text):
    assert re.match(speech.pattern_of("…?", language), f"{text}?")


def test_an_empty_hint_and_an_answer_outside_its_frame_are_counted():
    played = play(range(4), Talker(hint=""))
    assert (sum(own.failures for own in played) > 0, any(own.aims for own in played)) == (True, False)
    assert all(own.unframed for own in played)


def test_a_lesson_without_cycles_is_about_as_long():
    plain = {"steps": 60, "problems": [], "intervention": {"name": "gamified", "from_step": 60}}
    lessons = [play(range(4), without=off, **plain) for off in ([], ["cycles"])]
    ordered, unordered = (fmean(len(own.log.turns) for own in played) for played in lessons)
    assert ordered == pytest.approx(unordered, rel=0.1)
