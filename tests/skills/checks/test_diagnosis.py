import pytest
from hypothesis import assume, given, seed, settings
from hypothesis import strategies as st

from tutorloop.records import Exercise
from tutorloop.skills.checks.diagnosis import Diagnosis, diagnose

WALK = Exercise(question=r"What is $\frac{3}{4}$ of 24 km?", steps=["24 ÷ 4 = 6", "6 × 3 = 18"], answer="18")
STAIRS = Exercise(
    question="山路有 360 级台阶，你走了 2/3。你走了多少级？",
    steps=["360 ÷ 3 = 120", "120 × 2 = 240"],
    answer="240",
)
FLASK = Exercise(
    question="You drink 1/2 of a flask and a friend drinks 1/3. What fraction has gone?",
    steps=["1/2 = 3/6 and 1/3 = 2/6", "3/6 + 2/6 = 5/6"],
    answer="5/6",
)
EQUATION = Exercise(question="Solve 2x + 3 = 11.", steps=["2x = 8", "x = 4"], answer="x = 4")
RIBBON = Exercise(
    question="A ribbon is 2 m long. You cut off 35 cm. How many centimetres are left?",
    steps=["2 m = 200 cm", "200 - 35 = 165"],
    answer="165 cm",
)
PENS = Exercise(
    question="Pens cost $7 each. Mo buys 4 and Li buys 9. What do they pay in all?",
    steps=["4 + 9 = 13", "13 × 7 = 91"],
    answer="91",
)
COAT = Exercise(
    question="A coat costs $80. Its price rises by 15%. What does it cost now?",
    steps=["80 × 15% = 12", "80 + 12 = 92"],
    answer="92",
)
SHARING = Exercise(
    question="Share 9 + 8 sweets among 5 children.", steps=["9 + 8 = 17"], answer="3 remainder 2"
)


@pytest.mark.parametrize(
    ("exercise", "working"),
    [
        (WALK, "24 ÷ 4 = 6, 6 × 3 = 18"),
        (WALK, "24 × 3 = 72. 72 ÷ 4 = 18."),
        (WALK, "24 ÷ 4 = 6, 24 - 6 = 18, so 18 km"),
        (WALK, "1. 24 ÷ 4 = 6\n2. 6 × 3 = 18"),
        (STAIRS, "360×2=720，720÷3=240，答：走了240级。"),
        (STAIRS, "360÷3=120,120×2=240"),
        (FLASK, "1/2 = 6/12, 1/3 = 4/12, 6/12 + 4/12 = 10/12 = 5/6"),
        (EQUATION, "x + 1.5 = 5.5\nx = 4"),
        (RIBBON, "2 - 0.35 = 1.65 m"),
        (PENS, "7 × 4 = 28, 7 × 9 = 63, 28 + 63 = 91"),
        (SHARING, "9 + 8 = 17, 17 ÷ 5 = 3, remainder 2"),
    ],
)
def test_any_valid_route_to_the_answer_is_right(exercise, working):
    assert diagnose(working, exercise) == Diagnosis("right")


@pytest.mark.parametrize(
    ("exercise", "working"),
    [
        (WALK, "24 ÷ 4 = 6"),
        (WALK, "24 × 3 = 72"),
        (WALK, "3 ÷ 4 = 0.75"),
        (WALK, "24 ÷ 4 = 6. So a quarter of the path is 6 km."),
        (STAIRS, "先算360×2=720"),
        (FLASK, "2 × 3 = 6"),
        (FLASK, "1/2 = 6/12 and 1/3 = 4/12"),
        (EQUATION, "2x = 11 - 3"),
        (EQUATION, "11 - 3 = 8"),
        (RIBBON, "35 cm = 0.35 m"),
        (RIBBON, "35 ÷ 100 = 0.35"),
        (PENS, "7 × 4 = 28"),
        (PENS, "7 × 4 = 28, 7 × 9 = 63"),
        (COAT, "1 + 0.15 = 1.15"),
        (COAT, "80 ÷ 10 = 8"),
    ],
)
def test_working_that_is_sound_so_far_is_unsure(exercise, working):
    assert diagnose(working, exercise) == Diagnosis("unsure")


@pytest.mark.parametrize(
    ("exercise", "working", "step", "text"),
    [
        (WALK, "24 ÷ 4 = 8, 8 × 3 = 24", 0, "24 ÷ 4 = 8"),
        (WALK, "24÷4=6,6×3=19", 1, "6×3=19"),
        (WALK, "24 ÷ 4 = 6 then 6 × 3 = 19", 1, "then 6 × 3 = 19"),
        (WALK, "24 × 3 = 72, 72 ÷ 4 = 19", 1, "72 ÷ 4 = 19"),
        (WALK, "24 ÷ 4 = 7. The answer is 18.", 0, "24 ÷ 4 = 7."),
        (
            WALK,
            "Twenty-four divided by four is six. Six times three is twenty.",
            1,
            "Six times three is twenty.",
        ),
        (STAIRS, "360除以3等于120，120乘2等于260。", 1, "120乘2等于260。"),
        (STAIRS, "先算360÷3=120再算120×2=260", 1, "再算120×2=260"),
        (FLASK, "1/2 + 1/3 = 2/5", 0, "1/2 + 1/3 = 2/5"),
        (RIBBON, "2 m = 20 cm; 35 - 20 = 15", 0, "2 m = 20 cm"),
        (PENS, "7 × 4 = 28, 7 × 9 = 63, 28 + 63 = 81", 2, "28 + 63 = 81"),
        (PENS, "7 × 4 = 28, 7 × 9 = 61, 28 + 61 = 89", 1, "7 × 9 = 61"),
    ],
)
def test_a_false_sum_is_a_fault_of_calculation(exercise, working, step, text):
    assert diagnose(working, exercise) == Diagnosis("wrong", step, text, "calculation")


@pytest.mark.parametrize(
    ("exercise", "working", "step", "text"),
    [
        (WALK, "24 × 4 = 96", 0, "24 × 4 = 96"),
        (WALK, "24 ÷ 3 = 8, 8 × 4 = 32", 0, "24 ÷ 3 = 8"),
        (WALK, "24 ÷ 4 = 6, 6 + 3 = 9", 1, "6 + 3 = 9"),
        (WALK, "24 ÷ 4 = 6. So my answer is 6", 1, "So my answer is 6"),
        (WALK, "24 × 3 = 72. The answer is 72.", 1, "The answer is 72."),
        (WALK, "24 × 3 = 72, 72 × 4 = 288", 1, "72 × 4 = 288"),
        (STAIRS, "360÷2=180；180×3=540", 0, "360÷2=180"),
        (STAIRS, "360÷3=120。答：走了120级。", 1, "答：走了120级。"),
        (EQUATION, "2x + 3 = 11\n2x = 14\nx = 7", 1, "2x = 14"),
        (EQUATION, "2x = 14", 0, "2x = 14"),
        (WALK, "24 ÷ 3 = 8", 0, "24 ÷ 3 = 8"),
        (RIBBON, "35 - 2 = 33", 0, "35 - 2 = 33"),
        (PENS, "7 × 4 = 28. 7 × 9 = 63. 28 + 63 = 91. 91 × 2 = 182. The answer is 182.", 3, "91 × 2 = 182."),
    ],
)
def test_a_true_sum_that_should_not_be_done_is_a_fault_of_method(exercise, working, step, text):
    assert diagnose(working, exercise) == Diagnosis("wrong", step, text, "method")


@pytest.mark.parametrize(
    "working",
    [
        "",
        [],
        [""],
        "20",
        "18",
        "x = 5",
        "I don't know",
        "我觉得是20",
        "9^9^9^9 = 1",
        "1 ÷ 0 = 5",
        "1 + 1 = 3. " * 2000,
    ],
    ids=lambda working: str(working)[:20],
)
def test_it_is_unsure_without_working_that_it_can_read(working):
    assert diagnose(working, WALK) == Diagnosis("unsure")


def test_without_worked_steps_only_a_false_sum_is_found():
    exercise = Exercise(question=WALK.question, answer=WALK.answer)
    assert diagnose("24 × 4 = 96", exercise) == Diagnosis("unsure")
    assert diagnose("24 × 4 = 86", exercise) == Diagnosis("wrong", 0, "24 × 4 = 86", "calculation")


def test_the_steps_of_a_sequence_are_not_split_again():
    steps = ["I read it twice.", "24 ÷ 4 = 6, 6 × 3 = 19"]
    assert diagnose(steps, WALK) == Diagnosis("wrong", 1, steps[1], "calculation")


def work_through(start, operations, spoiled=None, fault=None):
    """The steps and their results. The spoiled step's result is carried into the later ones."""
    steps, results = [], [start]
    for index, (sign, operand) in enumerate(operations):
        if (index, fault) == (spoiled, "method"):
            sign = "+" if sign == "×" else "×"
        result = results[-1] * operand if sign == "×" else results[-1] + operand
        result += result // 10 + 1 if (index, fault) == (spoiled, "calculation") else 0
        steps.append(f"{results[-1]} {sign} {operand} = {result}")
        results.append(result)
    return steps, results[1:]


@seed(0)
@settings(max_examples=300, deadline=None, database=None)
@given(
    start=st.integers(20, 99),
    operations=st.lists(st.tuples(st.sampled_from("+×"), st.integers(3, 19)), min_size=1, max_size=5),
    fault=st.sampled_from(["calculation", "method"]),
    wording=st.sampled_from([("\n", "\nThe answer is "), (", ", ". My answer is "), ("，", "。答案是")]),
    data=st.data(),
)
def test_a_spoiled_step_is_found_when_it_is_carried_through(start, operations, fault, wording, data):
    steps, results = work_through(start, operations)
    numbers = " and ".join(str(operand) for _, operand in operations)
    exercise = Exercise(question=f"Start with {start}, and use {numbers}.", steps=steps, answer=results[-1])
    spoiled = data.draw(st.integers(0, len(steps) - 1))
    wrong_steps, wrong_results = work_through(start, operations, spoiled, fault)
    # A wrong step that happens to land on a right number cannot be told from a right one.
    assume(not set(wrong_results[spoiled:]) & set(results))
    separator, conclusion = wording

    assert diagnose(f"{separator.join(steps)}{conclusion}{results[-1]}", exercise).verdict == "right"
    found = diagnose(f"{separator.join(wrong_steps)}{conclusion}{wrong_results[-1]}", exercise)
    assert (found.verdict, found.step, found.fault) == ("wrong", spoiled, fault)
