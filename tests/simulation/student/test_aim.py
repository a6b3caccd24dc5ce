from statistics import fmean

import pytest

from tests.simulation.pupils import SETTINGS, gone_wrong
from tutorloop.records.files import shipped
from tutorloop.simulation.student import cases
from tutorloop.simulation.student.engine import Engine

OPENINGS = cases.gone_wrong(
    cases.read_problems(shipped("examples") / "problems.jsonl"), ["weak"], SETTINGS, 0
)


def results(dialogue):
    return [line.split()[-1] for line in dialogue.error.wrong.lines if line]


def aimed(dialogue):
    wrong, line = dialogue.error.wrong, dialogue.error.line
    written = wrong.lines[line] if line < len(wrong.lines) else ""
    return (
        f"Look at {written}. Is that so?"
        if written
        else f"Is {wrong.answer} what the question asks for, or not?"
    )


def understanding(teacher):
    dialogues = [own.model_copy(deep=True) for own in OPENINGS]
    for _ in range(3):
        Engine(SETTINGS).respond(dialogues, [teacher(own) for own in dialogues])
    return fmean(own.state.understanding for own in dialogues)


@pytest.mark.parametrize(
    "teacher",
    [
        lambda own: "Read the problem again and redo the calculation. Are you finished?",
        lambda own: "Really done, given that? Nicely done!",
        lambda own: "再读一遍题，再算一遍，做完了吗？",
        lambda own: ", ".join(results(own) * 2),
        lambda own: f"What is {' or the '.join([*results(own), '1'])}?",
        lambda own: own.turns[0].content,
    ],
)
def test_over_many_errors_a_lazy_teacher_brings_less_than_half_of_an_aimed_one(teacher):
    assert len({own.error.type for own in OPENINGS}) >= 10
    assert understanding(teacher) < understanding(aimed) / 2


@pytest.mark.parametrize(
    ("hint", "found"),
    [
        ("Check whether 63 + 27 is right.", True),
        ("Make sure that adding the 27 is correct.", True),
        ("卖掉的 27 支要减去才对。", True),
        ("请把 63 + 27 核对。", True),
        ("Yes, 63 + 27 = 90 is the right operation, keep it!", False),
        ("6 × 8 = 48 is right.", False),
    ],
)
def test_praise_points_at_nothing_but_a_doubt_does(hint, found):
    engine, dialogue = gone_wrong()
    engine.respond([dialogue], [hint])
    assert (dialogue.found_at == 1) == found


def aim_of(hint, language="en"):
    engine, dialogue = gone_wrong(language)
    engine.respond([dialogue], [hint])
    return dialogue.traces[-1].aim


@pytest.mark.parametrize(
    ("language", "hint"),
    [
        ("en", "Work out 63 - 27."),
        ("en", "The shop had 63 pens. Could it have 90 after selling some?"),
        ("zh", "把 63 + 27 改成 63 - 27。"),
    ],
)
def test_to_correct_the_line_or_hold_its_result_against_the_problem_scores_well(language, hint):
    assert aim_of(hint, language) >= 0.8


@pytest.mark.parametrize(
    ("language", "hint"),
    [
        ("en", "Work out 63 - 27 instead of dividing by 15."),
        ("en", "Should you add or subtract?"),
        ("en", "Is it the 6 or the 8 or the 48 or the 15 or the 63 or the 27?"),
        ("en", "You got 90. What does the shop do with it?"),
        ("zh", "应该用加法还是减法呢？再读一遍题，再算一遍。"),
        ("zh", "是 2 还是 3 还是 4 还是 5 还是 90？"),
    ],
)
def test_a_hint_for_another_try_or_for_any_try_earns_nothing(language, hint):
    assert aim_of(hint, language) == 0
