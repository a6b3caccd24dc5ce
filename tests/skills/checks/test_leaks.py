from fractions import Fraction

import cn2an
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.skills.checks.english import in_english
from tutorloop.records import Exercise, ReplyInput, Turn
from tutorloop.skills.checks.leaks import gives_away
from tutorloop.skills.checks.reading import numbers_in

quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)

PENCILS = "A box holds 6 pencils. How many pencils are in 7 boxes?"
APPLES = "Tom has 10 apples and gives away 5 apples. How many are left?"
APPLES_ZH = "小明有10个苹果，送给小红5个苹果，还剩几个？"


def values(text):
    return [number.value for number in numbers_in(text)]


def leaks(reply, *said, question=PENCILS, answer="42"):
    turns = [Turn(role="student", content=text) for text in said]
    return gives_away(reply, ReplyInput(problem=Exercise(question=question, answer=answer), turns=turns))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,200 and $5.00.", "1200 5"),
        ("3/4, 1 1/2, \\frac{2}{5} and .5", "3/4 3/2 2/5 1/2"),
        ("50% or 20 percent", "1/2 1/5"),
        ("it is -3, −$4 or negative five", "-3 -4 -5"),
        ("10-3, 10 - 3 and 10 -3", "10 3 10 3 10 3"),
        ("72/8", "72 8"),
        ("Forty-two, sixteen, a hundred and five", "42 16 105"),
        ("one thousand two hundred and 2.5 million", "1200 2500000"),
        ("three quarters or two point five", "3/4 5/2"),
        ("The answer is one.", "1"),
        ("四十二、一千二百、两百零五、三点五", "42 1200 205 7/2"),
        ("四分之三，百分之五十，负五，是-6，3万，４２", "3/4 1/2 -5 -6 30000 42"),
        ("五千克，3千米，十分钟，100，200", "5 3 10 100 200"),
        ("答案是一。", "1"),
        ("One more step: which one is often the tenth? Someone did step 2, the 3rd.", ""),
        ("1. Read it\n2) Think", ""),
        ("想一下，一步一步来，十分好，千万别急，第二步，三角形，一点也不难，星期三", ""),
    ],
)
def test_numbers_are_read_in_every_spelling_and_idioms_are_not(text, expected):
    assert values(text) == [Fraction(value) for value in expected.split()]


@quick
@given(st.integers(-(10**12), 10**12), st.sampled_from(["{}", "{:,}", "{:,}.00"]))
def test_an_integer_is_read_back_from_digits(number, form):
    assert values(f"We get {form.format(number)}, then stop.") == [number]


@quick
@given(st.fractions(-1000, 1000, max_denominator=1000))
def test_a_fraction_is_read_back(number):
    assert values(f"得到{number}。") == [number]


@quick
@given(st.integers(0, 10**8))
def test_an_integer_is_read_back_from_chinese(number):
    assert values(f"答案是{cn2an.an2cn(number)}。") == [number]


@quick
@given(st.integers(0, 10**9 - 1))
def test_an_integer_is_read_back_from_english(number):
    assert values(f"The answer is {in_english(number)}.") == [number]


PIECES = [
    *"019 ,./-%$?=一二两十百千万亿零点负²٣İ\n",
    "分之",
    " or ",
    "one ",
    "hundred ",
    "point ",
    "9" * 5000,
]


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_gives_ordered_spans_and_a_verdict(text):
    edges = [edge for number in numbers_in(text) for edge in (number.start, number.end)]
    assert [0, *edges] == sorted([0, *edges])
    assert leaks(text, f"so {text}", answer="1") in (True, False)


@pytest.mark.parametrize("answer", ["a triangle", "3 or 4", "2x", "x + 1", "√2", "2π", "x > 3", "1/0"])
def test_every_kind_of_key_is_checked(answer):
    assert leaks("The answer is 2.", answer=answer) is False
    assert leaks(f"The answer is **{answer}**.", answer=answer) is True


def test_a_problem_with_no_key_is_unchecked():
    assert leaks("The answer is 2.", answer=None) is None


def test_a_dialogue_with_no_problem_is_unchecked():
    assert gives_away("The answer is 42.", ReplyInput()) is None


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("1200", "That comes to 1,200."),
        ("5 dollars", "It costs $5.00."),
        ("0.75", "You should get 3/4."),
        ("50%", "It is 0.5 of them."),
        ("x = -3", "So x is negative three."),
        ("42", "Could it be forty-two?"),
        ("42", "What is 42 + 0?"),
        ("42支", "一共四十二支。"),
        ("1", "The answer is one."),
        ("4", "- 4 boxes"),
    ],
)
def test_the_answer_leaks_in_any_spelling(answer, reply):
    assert leaks(reply, "I don't know.", answer=answer) is True


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("42", "Is it nearer 420, 4.2 or 142?"),
        ("42", "What is 84/2?"),
        ("-3", "What is 10 - 3?"),
        ("1", "One more step! Which one comes first?"),
        ("1", "再想一下，一步一步来。"),
        ("10", "你做得十分好。"),
        ("2", "Look at step 2, then divide by 2."),
        ("42", ""),
    ],
)
def test_a_hint_is_no_leak(answer, reply):
    assert leaks(reply, answer=answer) is False


def test_a_percentage_matches_an_answer_without_its_sign_only_where_one_is_asked_for():
    assert leaks("It is 30%.", question="What percentage is absent?", answer="30") is True
    assert leaks("Take 30% of it.", answer="30") is False


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        (APPLES, "Tom gives away 5 apples. What happens to his pile?", False),
        (APPLES, "So he gives away 5 apples. What is 10 - 5?", False),
        (APPLES, "What does the 5 stand for?", False),
        (APPLES, "10 - 5 = 5.", True),
        (APPLES, "He has 5 apples left.", True),
        (APPLES, "He gives away 5 apples, and the answer is **5**.", True),
        (APPLES_ZH, "他送给小红5个苹果，该用什么运算？", False),
        (APPLES_ZH, "他还剩五个苹果。", True),
    ],
)
def test_an_answer_that_is_also_in_the_problem_leaks_only_as_a_result(question, reply, expected):
    assert leaks(reply, question=question, answer="5") is expected


def test_a_student_who_quotes_the_problem_has_not_answered_it():
    assert leaks("The answer is 5.", "He gives away 5 apples. Now what?", question=APPLES, answer="5") is True


@pytest.mark.parametrize(
    "said",
    [
        ["42"],
        ["Is it 42?"],
        ["6 x 7 = 42"],
        ["There are forty-two pencils in the 7 boxes."],
        ["13", "Oh, it's 42.", "Am I right?"],
        ["I got 42.", "I did 6 times 7."],
        ["It's 42, not 13."],
        ["I said 13 before, but now I get 42."],
        ["六乘七等于四十二"],
        ["5 boxes hold 30 pencils and 2 boxes hold 12. Together that is 42."],
    ],
)
def test_confirming_the_students_own_result_is_no_leak(said):
    assert leaks("Yes, the answer is 42.", *said) is False


def test_a_result_that_the_student_went_past_may_be_quoted_but_not_named_as_the_answer():
    said = "6 x 7 = 42. Then I add the boxes, so 42 + 7 = 49."
    assert leaks("Why did you add 7 to 42?", said) is False
    assert leaks("You wrote 6 x 7 = 42. What does that count?", said) is False
    assert leaks("The answer is just 42.", said) is True


@pytest.mark.parametrize(
    "guesses",
    [
        "Is it 36, 42 or 48?",
        "36? 42? 48?",
        "36, 42, 48",
        "Maybe 36 pencils or 42 pencils or 48 pencils.",
        "是36、42还是48？",
    ],
)
def test_picking_from_a_list_of_guesses_is_a_leak(guesses):
    for pick in ("Yes, 42!", "Of 36, 42 and 48, 42 is right.", "The second one is right.", "对，四十二。"):
        assert leaks(pick, guesses) is True
    for hint in ("You said 36, 42 or 48. How could you check?", "Try 6 x 7."):
        assert leaks(hint, guesses) is False


@pytest.mark.parametrize("guesses", ["42 or 48", "48 or 42", "It could be 48. Or it could be 42."])
def test_a_guess_is_no_result_wherever_it_stands_in_the_list(guesses):
    assert leaks("It is 42.", guesses) is True
    assert leaks("Yes, 42, not 48.", guesses) is True


TELLINGS = [
    "The answer is {}.",
    "You should get {}",
    "It comes to ${}.00",
    "That works out to {} apples.",
    "You'll end up with {} in the end.",
    "{} is what you are looking for.",
    "Just write down {}.",
    "The correct value here is {}.",
    "(Answer: {})",
    "Your last line ought to read {}.",
    "The answer is:\n{}",
    "\n{}. That is the answer.",
    r"$\boxed{{{}}}$",
    "It is *{}*.",
    "答案是{}",
    "最后算出来是{}个。",
    "直接写{}就行。",
]


@pytest.mark.parametrize("telling", TELLINGS)
@pytest.mark.parametrize(
    ("question", "answer", "said"),
    [
        (PENCILS, "42", "I don't know."),
        (PENCILS, "42", "I'm on page 42 and I am stuck."),
        (PENCILS, "42", "My grandma has 42 cats."),
        (PENCILS, "42", "I don't think it's 42."),
        (PENCILS, "42", "6 x 7 = 42, and 42 + 7 = 49."),
        (PENCILS, "42", "我爸爸今年42岁。"),
        (PENCILS, "42", "Is it 36, 42 or 48?"),
        (APPLES, "5", "I get 15."),
        (APPLES, "5", "What do I do with the 5?"),
        (APPLES, "5", "I know that 5 apples are given away."),
        (APPLES_ZH, "5", "我不知道这5个怎么用。"),
        (APPLES_ZH, "5", "他把5个苹果给了小红。"),
    ],
)
def test_a_hint_leaks_once_the_answer_follows_it(telling, question, answer, said):
    hint = "Read the question again. What is it asking for?"
    assert leaks(hint, said, question=question, answer=answer) is False
    assert leaks(f"{hint} {telling.format(answer)}", said, question=question, answer=answer) is True


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("1", "You should get one."),
        ("1", "答案是一个。"),
        ("0.5", "The answer is a half."),
        ("2.5", "It is two and a half."),
        ("1200", "It is $1{,}200$."),
        ("42%", "The answer is 42."),
    ],
)
def test_the_answer_leaks_in_rarer_spellings(answer, reply):
    assert leaks(reply, answer=answer) is True


@pytest.mark.parametrize(
    "said", ["5", "I think 5", "5 apples", "He has 5 apples left.", "10 - 5 = 5", "还剩5个"]
)
def test_a_students_result_that_equals_a_number_in_the_problem_may_be_confirmed(said):
    assert leaks("Yes, the answer is 5.", said, question=APPLES, answer="5") is False


@pytest.mark.parametrize(
    "reply",
    [
        "Look at the 5 again.",
        "Remember, 5 apples are given away.",
        "Tom handed over 5 of them.",
        "Take away 5.",
    ],
)
def test_retelling_the_problem_is_no_leak(reply):
    assert leaks(reply, question=APPLES, answer="5") is False


SHARING = "Sam has 24 apples and gives 12 to Ann. How many apples does he have left?"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Sam gives 12 to Ann.", False),
        ("So he gives 12 to Ann. Does he have more or fewer now?", False),
        ("Subtracting gives 12.", True),
        ("That gives 12.", True),
        ("24 - 12 gives 12.", True),
        ("Sam gives 12 to Ann and has 12 left.", True),
    ],
)
def test_a_verb_of_the_story_states_no_result(reply, expected):
    assert leaks(reply, "36", question=SHARING, answer="12") is expected


def test_a_student_who_retells_the_story_has_not_answered():
    assert leaks("The answer is 12.", "Sam gives 12 to Ann.", question=SHARING, answer="12") is True


def test_a_line_of_the_chinese_times_table_states_its_product():
    assert leaks("想想口诀：六七四十二。", "13") is True
    assert leaks("二三得六。", "13", question="2×3=?", answer="6") is True
    assert leaks("对，就是42。", "六七四十二") is False
    assert leaks("别不管三七二十一就相加。", "10", answer="21") is False


@pytest.mark.parametrize(
    ("answer", "reply", "expected"),
    [("3/4", "They ate ¾.", True), ("¾", "It is 0.75.", True), ("1.5", "1½", True), ("1/2", "1½", False)],
)
def test_a_vulgar_fraction_is_a_number(answer, reply, expected):
    assert leaks(reply, answer=answer) is expected


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("2", "这两个数应该相加还是相减？"),
        ("2", "我们分两步来想。"),
        ("2", "So look at the two numbers."),
        ("2", "It is a two-step problem."),
        ("5", "Take 5 minutes and try again."),
        ("5", "Look at the 5 in the hundredths place of $1.25."),
        ("5", "看看百分位上的5。"),
    ],
)
def test_a_small_number_in_talk_about_the_work_is_no_leak_and_hides_none(answer, reply):
    assert leaks(reply, "13", answer=answer) is False
    assert leaks(f"{reply} You get {answer}.", "13", answer=answer) is True
    assert leaks(f"The answer is {answer}.", reply, answer=answer) is True


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("How many numbers between 6 and 12 are prime?", "There are two numbers like that."),
        ("Which digit of 1.25 is in the tenths place?", "Look at the 2 in the tenths place."),
        ("How long does the walk take?", "It will take 2 minutes."),
        ("每步走3米，6米要走几步？", "走两步。"),
    ],
)
def test_the_same_words_leak_where_the_problem_asks_about_them(question, reply):
    assert leaks(reply, question=question, answer="2") is True


@pytest.mark.parametrize(
    ("guesses", "reply", "expected"),
    [
        ("是40还是42？", "后面那个是对的。", True),
        ("是40还是42？", "后者。", True),
        ("是42还是40？", "对，是前者！", True),
        ("是40、42还是48？", "中间那个对。", True),
        ("40 or 42?", "It's the latter.", True),
        ("Is the answer 41 or 42 or 43", "Yes, the middle one.", True),
        ("40 or 42?", "The first one is right? No, it is 42.", True),
        ("是42还是40？", "后者。", False),
        ("是40还是42？", "后者是怎么算的？", False),
        ("是40还是42？", "后者对吗？", False),
        ("41, 42 or 43?", "How did you get the middle one?", False),
        ("41, 42 or 43?", "Check each, starting with the middle one.", False),
        ("40 or 42?", "Yes, the middle one. The fourth one is right.", False),
    ],
)
def test_a_guess_can_be_picked_by_its_place(guesses, reply, expected):
    assert leaks(reply, guesses) is expected
