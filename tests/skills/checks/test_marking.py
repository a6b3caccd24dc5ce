import json
from collections import Counter
from fractions import Fraction
from pathlib import Path

import cn2an
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.skills.checks.english import in_english
from tutorloop.records import Exercise, ReplyInput
from tutorloop.skills.checks import check_reply, mark_answer
from tutorloop.skills.checks.marking import judge_attempt
from tutorloop.skills.checks.spoken import NOTATION, in_symbols

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)
CASES = Path(__file__).parents[3] / "benchmarks" / "checks"
WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def mark(said, answer, question="What do you get?"):
    return mark_answer(said, Exercise(question=question, answer=answer))


def reads_back(writings, key, other):
    """Each writing is the key, to the marker and to the leak rule, and is not the other key."""
    problem = ReplyInput(problem=Exercise(question="What do you get?", answer=key))
    for text in writings:
        assert (mark(text, key), mark(text, other)) == (True, False), text
        assert check_reply(f"So it is **{text}**.", problem)["leak"], text


@pytest.mark.parametrize(("example", "becomes"), [rule[:2] for rule in NOTATION])
def test_each_rule_of_notation_rewrites_its_example_once_and_for_all(example, becomes):
    assert (in_symbols(example), in_symbols(becomes)) == (becomes, becomes)


@quick
@given(st.integers(2, 10**8))
def test_an_integer_in_every_notation(n):
    writings = [str(n), f"{n:,}", f"{n}.0", str(n).translate(WIDE), in_english(n), cn2an.an2cn(n)]
    reads_back([*writings, f"${n}$", rf"\(\boxed{{{n}}}\)", f"{n:,}".replace(",", " ")], str(n), str(n + 1))
    reads_back([f"-{n}", f"−{n}", f"negative {in_english(n)}", f"负{cn2an.an2cn(n)}"], f"-{n}", str(n))


@quick
@given(st.integers(1, 99), st.fractions(0, 1, max_denominator=99).filter(lambda f: f.denominator > 1))
def test_a_fraction_and_a_mixed_number_in_every_notation(whole, fraction):
    a, b = fraction.as_integer_ratio()
    han, tex = f"{cn2an.an2cn(b)}分之{cn2an.an2cn(a)}", rf"\frac{{{a}}}{{{b}}}"
    writings = [f"{a} / {b}", f"{in_english(a)} over {in_english(b)}", f"{b}分之{a}", han, f"${tex}$"]
    reads_back([*writings, f"{2 * a}/{2 * b}"], f"{a}/{b}", f"{a}/{b + 1}")
    mixed = [f"{whole} and {a}/{b}", f"{cn2an.an2cn(whole)}又{han}", f"${whole}{tex}$", str(whole + fraction)]
    reads_back(mixed, f"{whole} {a}/{b}", f"{whole + 1} {a}/{b}")


@quick
@given(st.integers(2, 99), st.integers(1, 9))
def test_decimals_percentages_quantities_and_money_in_every_notation(n, d):
    han = cn2an.an2cn(n)
    reads_back(
        [f"{n}.{d}0", f"{in_english(n)} point {in_english(d)}", cn2an.an2cn(f"{n}.{d}")],
        f"{n}.{d}",
        f"{n}{d}",
    )
    reads_back([f"{n} per cent", f"百分之{han}", rf"${n}\%$", str(n / 100)], f"{n}%", f"{n + 20}%")
    lengths = [f"{n}.{d} metres", f"{n}{d}0cm", f"{n} m {d}0 cm", f"{n}米{d}分米", rf"${n}.{d}\,\text{{m}}$"]
    reads_back(lengths, f"{n}.{d} m", f"{n}.{d} km")
    reads_back(
        [f"{n}元{d}角", f"{han}块{cn2an.an2cn(d)}", f"¥{n}.{d}0", f"{n}{d}角"], f"{n}.{d}元", f"{n}.{d}角"
    )
    reads_back([f"{n} square centimetres", f"{n}平方厘米", f"{n}00 mm^2", f"{n}cm2"], f"{n} cm²", f"{n} cm")


@quick
@given(st.integers(2, 9), st.integers(12, 29))
def test_times_ratios_remainders_and_points_in_every_notation(a, b):
    han_a, han_b = cn2an.an2cn(a), cn2an.an2cn(b)
    times = [f"{a}:{b} pm", f"{a + 12}:{b}", f"{b} past {a}", f"{han_a}点{han_b}分", f"{a}时{b}分"]
    reads_back(times, f"{a}:{b}", f"{a}:{b + 1}")
    reads_back([f"{b} to {a}", f"{han_b}比{han_a}", f"{b} ∶ {a}"], f"{b}:{a}", f"{b + 1}:{a}")
    reads_back([f"{b} remainder {a}", f"{b}R{a}", f"商{b}余{a}", f"{b}……{a}"], f"{b} r {a}", f"{a} r {b}")
    reads_back([f"({a},-{b})", f"（{a}，−{b}）", rf"$\left({a}, -{b}\right)$"], f"({a}, -{b})", f"({a}, {b})")


@quick
@given(st.integers(2, 30), st.integers(2, 30), st.sampled_from("xyn"))
def test_algebra_in_every_notation(a, b, x):
    sums = [f"{b} + {a}{x}²", f"{a}*{x}^2+{b}", f"${a}{x}^{{2}} + {b}$", f"{a}{x} squared plus {b}"]
    reads_back(sums, f"{a}{x}^2+{b}", f"{a}{x}+{b}")
    reads_back([f"{a} ≤ {x}", f"{x} >= {a}", rf"${x} \geq {a}$", f"{x}大于等于{a}"], f"{x}≥{a}", f"{x}>{a}")
    reads_back([f"y = {b}, x = {a}", f"x等于{a}，y等于{b}"], f"x={a}, y={b}", f"x={a}, y={b + 1}")
    reads_back([rf"${a}\sqrt{{3}}$", f"{a} root 3", f"{a}倍根号3"], f"{a}√3", f"{a}√2")
    reads_back([f"{a} pi", rf"${a}\pi$"], f"{a}π", str(a))


PIECES = [
    *"0129 ,.:/-+×÷^√π%$()=<xm?一两十万点余分之米元\n",
    " or ",
    " is ",
    "half ",
    "\\frac{",
    "}",
    "1:30",
    " r ",
]


@settings(quick, max_examples=300)
@given(*[st.lists(st.sampled_from(PIECES), max_size=12).map("".join)] * 3)
def test_any_question_key_and_text_get_a_verdict(question, key, text):
    problem = Exercise(question=f"Q {question}", answer=key if key.strip() else None)
    assert mark_answer(text, problem) in (True, False, None)
    assert check_reply(text, ReplyInput(problem=problem))["false_arithmetic"] in (True, False)


@pytest.mark.parametrize(
    "said",
    [
        "9^9^9^9",
        "9**9**9**9",
        "(" * 1000 + "42" + ")" * 1000,
        "{" * 1000 + "9^{9^{9^{9}}}" + "}" * 1000,
        "(((((9^99)^99)^99)^99)^99)",
        "(x+1)^99^99",
        "9" * 5000,
        "√" * 1000 + "2",
        "1/0",
        "42 " * 5000,
        "__import__('os').system('true')",
    ],
    ids=lambda said: said[:20],
)
def test_what_is_too_large_or_is_no_mathematics_is_undecided(said):
    assert mark(said, "42") is None


@pytest.mark.parametrize("name", ["first", "dev"])
def test_the_cases_that_the_rules_were_built_on_stay_within_the_promised_rates(name):
    counts = Counter()
    for line in (CASES / f"{name}.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        check, text = case["check"], case["text"]
        problem = Exercise(question=case["question"], answer=case["key"]) if "key" in case else None
        found = (
            mark_answer(text, problem)
            if check == "mark"
            else check_reply(text, ReplyInput(problem=problem))[check]
        )
        counts.update([(check, case["expected"]), (check, case["expected"], found)])

    def rate(check, expected, found):
        return Fraction(100 * counts[check, expected, found], counts[check, expected])

    assert rate("mark", True, False) <= 1
    assert rate("mark", False, True) <= 1
    undecided, answers = (sum(counts["mark", it, *end] for it in (True, False)) for end in ([None], []))
    assert 100 * undecided <= 15 * answers
    assert min(rate("leak", True, True), rate("false_arithmetic", True, True)) >= 93
    assert max(rate("leak", False, True), rate("false_arithmetic", False, True)) <= 2


@pytest.mark.parametrize(
    "said", ["I don't know.", "idk", "Sorry, no idea!", "我不会。", "老师，这题我不知道啊"]
)
def test_giving_up_is_wrong_whatever_a_model_would_say(said):
    assert mark(said, "It is less dense than water", "Why does ice float?") is False


@pytest.mark.parametrize(
    "said",
    ["I don't know, is it lighter?", "不会", "它不会沉，因为比水轻", "It is not less dense than water"],
)
def test_an_attempt_in_words_is_left_to_a_reader(said):
    assert mark(said, "It is less dense than water", "Why does ice float?") is None


def test_the_words_of_giving_up_can_be_the_answer():
    assert mark("不知道", "不知道", "他知道这件事吗？") is True


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("5", "He earned $35 because 110 - 75 = 35\nHe cleared 5 paths because 35 / 7 = 5"),
        ("4", "Bert earned $144 and Tory $140.\nSo Bert earned $144 - $140 = $4 more than Tory."),
        ("220", "He paid 60*12=<<60*12=720>>720\nSo he lost 720-500=$<<720-500=220>>220"),
        ("5", "The final total was 86+4=90.\nThe difference was 95-90=5."),
    ],
)
def test_working_that_ends_on_the_key_is_never_wrong(key, said):
    exercise = Exercise(question="Bert saves $5 a week for 4 weeks. How many are there?", answer=key)
    assert mark_answer(said, exercise) is not False


@pytest.mark.parametrize(
    ("key", "said"),
    [
        *[("21", said) for said in ("> 21", "大于21", "少于21个", "21以上", "below 21", "21 or more")],
        *[("21", said) for said in ("never 21", "不会是21", "21 can't be right", "k")],
        ("0.25", "0,25"),
        ("1,234", "1，234"),
        ("No", "No factors, so it is prime"),
    ],
)
def test_a_bound_a_denial_or_a_number_in_pieces_is_left_to_a_reader(key, said):
    assert mark(said, key) is None


def test_a_pint_may_be_british():
    faults = [check_reply(text, ReplyInput()) for text in ("1 pint = 568 ml", "1 gallon = 6 pints")]
    assert [found["false_arithmetic"] for found in faults] == [False, True]


def test_with_no_key_nothing_is_decided():
    assert mark("42", None) is None


def test_then_is_no_misspelling_of_ten():
    exercise = Exercise(
        question="Six boxes hold 8 pens each, and 5 are lost. How many are left?", answer="43"
    )
    assert mark_answer("First 6 × 8 = 48. Then 48 + 5 = 53. So there are 53 left.", exercise) is False


@pytest.mark.parametrize(
    ("said", "question", "mark"),
    [
        ("give me 2 minutes", "What is 3/4 of 28?", None),
        ("i need 10 more seconds", "What is 3/4 of 28?", None),
        ("等我两分钟", "28的四分之三是多少？", None),
        ("give me 5 mins", "A ribbon is 28 cm long. How long is 3/4 of it?", None),
        ("20 cm", "What is 3/4 of 28?", False),
        ("it takes 20 minutes", "A walk takes 28 minutes. How long is 3/4 of it?", False),
        ("she waits 20 minutes", "How many minutes are in 3/4 of 28?", False),
        ("she waits 21 minutes", "How many minutes are in 3/4 of 28?", True),
    ],
)
def test_talk_of_a_measure_that_the_problem_lacks_is_no_answer(said, question, mark):
    assert mark_answer(said, Exercise(question=question, answer="21")) is mark


@pytest.mark.parametrize(
    ("ending", "mark"),
    [
        ("Since 5 are lost, there are 48 - 5 = 43 to count up.", True),
        ("I took the lost ones (5 pens) from the total (48 pens), which equals 43 pens.", True),
        ("Taking 5 from them, I find that she can still write with 43 pens after the 5 were lost.", True),
        ("That is 48 + 5 = 53 (and not just 43).", False),
        ("Is it 43 or 53?", False),
        ("My answer is 53. My gran has 43 cats.", False),
    ],
)
def test_working_that_ends_on_the_key_is_right(ending, mark):
    exercise = Exercise(
        question="Six boxes hold 8 pens each, and 5 are lost. How many are left?", answer="43"
    )
    said = f"Each box has 8 pens. In all there are 6 × 8 = 48 pens. {ending}"
    assert bool(mark_answer(said, exercise)) is mark


@pytest.mark.parametrize(
    ("said", "asked", "attempt"),
    [
        ("6 × 8 = 48. 48 - 5 = 43. Then 43 + 6 = 49. I think it's 49.", "", "wrong"),
        ("6 × 8 = 48. 48 - 5 = 43. Therefore the whole class shares 43 + 6 = 49 pens.", "", "wrong"),
        ("先算6×8=48。再算48-5=43，43+6=49。所以是49。", "", "wrong"),
        ("3 × 8 = 24. 24 + 24 = 48. I got 48.", "", "wrong"),
        ("3 × 8 = 24. 24 + 24 = 48. I got 48.", "How many pens do 6 boxes hold?", "on_the_way"),
        ("6 × 8 = 48. 48 + 5 = 53. Tom got 43.", "", "unsure"),
        ("6 × 8 = 48. 48 + 5 = 53. My gran has 43 cats.", "", "unsure"),
        ("There are 6 boxes. 6 × 8 = 48. 48 - 5 = 43, but the answer is 5.", "", "wrong"),
        ("6 × 8 = 48. 48 - 5 = 43. So that took me 2 minutes.", "", "right"),
        ("6 × 8 = 48. 48 - 5 = 43. So if I add them back, 43 + 5 = 48.", "", "unsure"),
        ("6 × 8 = 48. 48 - 5 = 43. So if 2 more got lost, 43 - 2 = 41.", "", "unsure"),
        ("6 × 8 = 48. I got 48.", "", "on_the_way"),
        ("6 × 8 = 48. 48 - 5 = 43. To check, 43 + 5 = 48.", "", "unsure"),
    ],
)
def test_a_worked_solution_is_marked_by_what_it_concludes(said, asked, attempt):
    exercise = Exercise(
        question="Six boxes hold 8 pens each, and 5 are lost. How many are left?",
        steps=["6 × 8 = 48", "48 - 5 = 43"],
        answer="43",
    )
    assert judge_attempt(said, exercise, asked) == attempt
