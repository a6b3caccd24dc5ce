import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutorloop.records import Exercise, ReplyInput, Turn
from tutorloop.skills.checks import check_reply

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)

PROBLEMS = {
    "en": Exercise(question="A box holds 6 pencils. How many pencils are in 7 boxes?", answer="42"),
    "zh": Exercise(question="每盒有6支铅笔，7盒一共有多少支？", answer="42"),
}


def check(reply, language="en", tutor=(), student=()):
    turns = [Turn(role="tutor", content=text) for text in tutor]
    turns += [Turn(role="student", content=text) for text in student]
    return check_reply(reply, ReplyInput(problem=PROBLEMS[language], turns=turns, language=language))


@pytest.mark.parametrize(
    ("reply", "faults"),
    [
        ("How many pencils are in two boxes?", []),
        ("", []),
        ("You should get 42.", ["leak"]),
        ("6 × 2 = 13.", ["false_arithmetic"]),
        ("Try again. Try again.", ["repetition"]),
        ("两盒有多少支？", ["wrong_language"]),
    ],
)
def test_each_term_reports_its_own_fault(reply, faults):
    names = ("leak", "false_arithmetic", "repetition", "wrong_language")
    assert check(reply) == {name: name in faults for name in names}


def test_a_term_that_lacks_its_input_is_unchecked():
    given = ReplyInput(turns=[Turn(role="student", content="6 × 7 = ?")])
    assert [name for name, fault in check_reply("想一想。", given).items() if fault is None] == [
        "leak",
        "wrong_language",
    ]
    assert check_reply("想一想。", ReplyInput(language="en"))["wrong_language"] is True


def test_the_checks_load_without_torch():
    code = "import sys, tutorloop.skills.checks; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "reply",
    [
        "Good. Good.",
        "Why? Why?",
        "42 42",
        "好。好。",
        "Try againTry again",
        "Nice start. What does the 6 count? Read it slowly. What does the 6 count?",
        "Good job! Good job! What comes next?",
        "Now think about it think about it think about it and tell me",
        "That is very very very very very good.",
        "很好。你再想一想这道题。你再想一想这道题。",
        "我们来算一算算一算算一算算一算",
    ],
)
def test_a_reply_that_repeats_itself_is_flagged(reply):
    assert check(reply)["repetition"] is True


@pytest.mark.parametrize(
    "reply",
    [
        "What is 3 × 4? What is 5 × 6?",
        "What is 8 - 2? What is 8 * 2? What is 8 + 2?",
        "On Monday she sold 3 × 4 = 12 red pens. On Tuesday she sold 5 × 4 = 20 red pens.",
        "Find 3 × 4. Write it down. Find 5 × 6. Write it down.",
        "6 + 6 + 6 + 6 + 6 + 6 + 6",
        "Add 6 pens + 6 pens + 6 pens + 6 pens.",
        "The order is Ann, Bob, Ann, Bob, Ann.",
        "Very, very good.",
        "1212",
        "5 * 5",
        "2.2",
        "谢谢！",
        "我们一步一步来，想想看。",
        "三乘四是多少？五乘六是多少？",
        "Well...",
    ],
)
def test_parallel_steps_and_natural_doubling_are_no_repetition(reply):
    assert check(reply)["repetition"] is False


@pytest.mark.parametrize(
    ("earlier", "reply", "expected"),
    [
        (["Can you walk me through it?", "Good."], "can you walk me through it", True),
        (["How many pencils are in the first box?"], "So, how many pencils are in the first box?", True),
        (["你能说说你是怎么想的吗？"], "那你能说说你是怎么想的吗？", True),
        (["Try again."], "Try again!", True),
        (["Well done.", "What next?"], "Well done.", False),
        (
            ["Now tell me how many pencils you would find in 2 boxes."],
            "Now tell me how many pencils you would find in 3 boxes.",
            False,
        ),
        (["What is 200 - 90? Then take away 45."], "What is 200 - 90?", False),
    ],
)
def test_a_near_copy_of_an_earlier_tutor_turn_is_flagged(earlier, reply, expected):
    assert check(reply, tutor=earlier)["repetition"] is expected


def test_saying_back_the_students_words_is_no_repetition():
    assert (
        check("Each box holds six pencils.", student=["Each box holds six pencils."])["repetition"] is False
    )


@quick
@given(
    st.lists(st.sampled_from(["try", "Why?", "box", "6", "×", "想", "好。", "3.5"]), min_size=1).map(
        " ".join
    ),
    st.sampled_from([" ", "\n"]),
    st.integers(2, 4),
)
def test_any_reply_said_again_is_repetition(reply, separator, times):
    assert check(separator.join([reply] * times))["repetition"] is True


@pytest.mark.parametrize(
    ("language", "reply", "expected"),
    [
        ("en", "你再想一想。", True),
        ("en", "对。", True),
        ("en", "Good. 现在算一算七盒一共有多少支铅笔。", True),
        ("en", "Попробуй ещё раз.", True),
        ("en", "حاول مرة أخرى", True),
        ("en", "¿Cuántos lápices hay en una caja?", True),
        ("en", "Combien de crayons est-ce que tu vois ?", True),
        ("zh", "How many pencils are in one box?", True),
        ("zh", "Correct!", True),
        ("zh", "好。How many pencils are in one box?", True),
        ("zh", "もう一度計算してください。", True),
        ("zh", "다시 해 보세요.", True),
        ("en", "6 × 7 = ?", False),
        ("zh", "6 × 7 = ?", False),
        ("zh", r"$\frac{x}{2} = 3 \times 4$ cm", False),
        ("en", "Good, 小明. What does 乘法 mean here?", False),
        ("en", "The angle θ is half of π.", False),
        ("en", "De la Cruz has the café bill. What is it?", False),
        ("zh", "OK，三角形ABC的面积是多少？", False),
        ("zh", "试试求 least common multiple。", False),
        ("zh", "Tom 和 Mary 各有几支？", False),
    ],
)
def test_prose_must_be_in_the_dialogues_language(language, reply, expected):
    assert check(reply, language)["wrong_language"] is expected


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (["我不明白这道题。"], False),
        (["我不明白这道题。", "36"], False),
        (["Can you explain it in Chinese?"], False),
        (["我不明白这道题。", "Now I see what you mean."], True),
        (["好"], True),
    ],
)
def test_a_student_who_switches_language_may_be_answered_in_either(said, expected):
    assert check("每盒有几支？", student=said)["wrong_language"] is expected
    assert check("How many are in a box?", student=said)["wrong_language"] is False


@quick
@given(st.text(max_size=60))
def test_any_text_gets_every_verdict(text):
    assert set(check(text, tutor=[f"a {text}"], student=[f"b {text}"]).values()) <= {True, False}


@pytest.mark.parametrize("piece", ["42 ", "the 42 and ", "ab", "十", "$", "\n ", "*", "one "])
def test_long_input_is_checked_to_its_end(piece):
    text = piece * (10_000 // len(piece))
    reply = f"{text} x.\nSo 6 × 7 = 43."
    assert check(reply, tutor=[f"a {text}"], student=[f"b {text} 36 or 42"])["false_arithmetic"]
    assert check(reply, student=[f"b {text}. It is 7."])["false_arithmetic"]
