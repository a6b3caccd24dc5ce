"""Fair marks and no leaks, through whole lessons."""

from collections import Counter

import pytest

from tests.tutor.school import COURSE, SETTINGS, Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.importers import Report
from tutorloop.skills.examples import examples_of
from tutorloop.tutor.courses.reading import find_course, read_course
from tutorloop.tutor.exports import export_of
from tutorloop.web.views import lesson_view

PRIOR, DRAFTS = SETTINGS.tracing.prior, SETTINGS.teaching.drafts
EXAMPLES = {
    task.id: task for task in read_course(find_course("example-en"), SETTINGS.domains, Counter()).tasks
}
BOXES, LEAK = COURSE["tasks"][0], "So the answer is **47**."


def begin(store, model, task, **course):
    task = task if isinstance(task, dict) else EXAMPLES[task].model_dump(exclude={"reading"})
    tasks = [{"id": "task"} | task | {"concepts": ["Area"]}]
    (pupil := Pupil(open_school(store, model, course={"tasks": tasks, "reveal_after": 3} | course))).start()
    return pupil


def mastery(pupil):
    return round(pupil.lesson.profile.mastery.get("Area", PRIOR), 2)


def shown(pupil):
    stored = pupil.tutor.lesson(pupil.account, pupil.id)
    return [(entry.kind, entry.right) for entry in lesson_view(stored, pupil.account, pupil.tutor).entries]


@pytest.mark.parametrize(
    ("question", "answer", "wrong", "right"),
    [
        ("What is 3/4 of 28?", "21", "7", "21, because 28 ÷ 4 = 7"),
        ("Simplify 6/8.", "3/4", "6/8", "3 over 4"),
        ("What is 17 ÷ 5?", "3 r 2", "32", "3 remainder 2"),
        ("A 2 m ribbon loses 50 cm. How long is it?", "1.5 m", "1.5 cm", "150 cm"),
        ("Expand 2(x + 1).", "2x+2", "2x + 1", "$2 + 2x$"),
        ("Solve x + 2 > 5.", "x > 3", "x < 3", "3 < x"),
        ("Which is prime?\nA. 4\nB. 7\nC. 9", "B", "c", "I think it's 7"),
        ("一支笔7角，5支多少钱？", "3.5元", "3.5角", "三块五"),
        ("鸡兔同笼，8个头，22只脚。鸡兔各几只？", "鸡5只，兔3只", "鸡3只，兔5只", "3只兔5只鸡"),
    ],
)
def test_every_kind_of_key_is_marked_by_rule_in_the_dialogue_and_the_assessment(
    store, question, answer, wrong, right
):
    checks = [{"question": f"Once more. {question}", "answer": answer}]
    pupil = begin(store, model := Scripted(), {"question": question, "answer": answer, "checks": checks})
    assert pupil.say(wrong).dialogue.wrong_answers == 1
    assert pupil.say(right).dialogue.outcome == "solved"
    assert pupil.say(right).result == "passed"
    assert not model.asked("mark_answer")


def test_a_child_who_is_right_every_time_with_working_gains_mastery(store):
    pupil = begin(store, Scripted(), "fraction-walk")
    lesson = pupil.say("18 km, because 24 divided by 4 is 6", "14 because 1/5 is 7")
    assert (lesson.result, mastery(pupil) > SETTINGS.tracing.mastered) == ("passed", True)


@pytest.mark.parametrize(
    ("said", "mark", "draft", "is_shown"),
    [
        ("35", None, "**Correct!** What comes next?", False),
        ("35", None, "答对了！下一步呢？", False),
        ("45", None, "Not quite. Have another look.", False),
        ("45", None, "**Correct!** Well done.", True),
        ("35", None, "Not quite. Have another look.", True),
        ("Oh, is it 35?", "no_answer", "Correct. What is 60?", False),
        ("Oh, is it 35?", "unsure", "Correct. What is 60?", False),
        ("Oh, is it 35?", "wrong", "Correct. What is 60?", False),
        ("It is 50", "step", "Correct. What comes next?", True),
    ],
)
def test_a_verdict_that_goes_against_the_mark_is_never_shown(store, said, mark, draft, is_shown):
    opening = "Take it in two goes. How many are left after the first 10?" if mark else "Where do you begin?"
    task = {"question": "A shop has 60 eggs and sells 15. How many are left?", "answer": "45"}
    pupil = begin(store, model := Scripted(reply=[opening, draft], mark_answer=mark), task)
    dialogue = pupil.say(said).dialogue
    assert (dialogue.turns[-1].content == draft) is is_shown
    assert dialogue.withheld.get("contradiction", 0) == (not is_shown)
    assert ("misjudged" in model.asked("reply")[-1].prompt) is not is_shown


def test_a_question_about_the_task_does_not_solve_it(store):
    pupil = begin(store, Scripted(), {"question": "Simplify 6/8.", "answer": "3/4"})
    dialogue = pupil.say("How do I simplify 6/8?").dialogue
    assert (dialogue.outcome, dialogue.wrong_answers) == (None, 0)


def test_right_answers_to_the_tutors_own_questions_are_no_wrong_attempts(store):
    hints = [
        "What **common denominator** could $\\frac{1}{2}$ and $\\frac{1}{3}$ share?",
        "Which number is in both the 2 and the 3 times tables?",
        "Tell me the denominator that you will use.",
        "What is 2 × 3?",
    ]
    pupil = begin(store, model := Scripted(reply=hints), "fraction-flask")
    assert pupil.say("6", "6", "6", "6").dialogue.wrong_answers == 0
    assert not any("You may now" in call.prompt for call in model.calls)
    assert "a sound step" in model.asked("reply")[-1].prompt
    assert (pupil.say("5/6").dialogue.outcome, mastery(pupil)) == ("solved", 0.4)


@pytest.mark.parametrize(("choice", "wrong_answers"), [("step", 0), ("unsure", 0), ("wrong", 1)])
def test_the_model_marks_an_answer_to_a_question_that_the_steps_do_not_hold(store, choice, wrong_answers):
    model = Scripted(reply=["How many pens are in two boxes?"], mark_answer=choice)
    assert begin(store, model, BOXES).say("14").dialogue.wrong_answers == wrong_answers
    (call,) = model.asked("mark_answer")
    assert ("two boxes" in call.prompt, "right" in call.options) == (True, False)


@pytest.mark.parametrize(
    ("hint", "said"),
    [("What is 6 × 7?", "41"), ("How many pens are there?", "41"), ("Try again.", "My answer is 42")],
)
def test_a_wrong_answer_still_counts_after_a_hint(store, hint, said):
    assert begin(store, Scripted(reply=[hint]), BOXES).say(said).dialogue.wrong_answers == 1


@pytest.mark.parametrize(
    ("question", "answer", "hint", "said"),
    [
        ("What is 3/4 of 28?", "21", "What should we divide by?", "4"),
        ("28的3/4是多少？", "21", "我们应该除以什么？", "4"),
        ("What is 3/4 of 28?", "21", "What is 28 ÷ 4?", "The answer is 7"),
        ("Solve 2x + 3 = 11.", "x = 4", "What should we take from both sides?", "3"),
        ("What is 1/2 + 1/3?", "5/6", "What are the multiples of 2?", "2, 4, 6"),
        ("Is 53 prime?", "Yes", "Does 2 go into 53?", "no"),
        ("53是质数吗？", "是", "53能被2整除吗？", "不能"),
        ("Is 53 prime?", "Yes", "Are you ready to start?", "yes"),
    ],
)
def test_an_answer_to_the_tutors_question_is_not_marked_as_one_to_the_problem(
    store, question, answer, hint, said
):
    task, language = {"question": question, "answer": answer}, "zh" if "？" in hint else "en"
    pupil = begin(store, Scripted(reply=[hint]), task, language=language)
    dialogue = pupil.say(said).dialogue
    assert (dialogue.turns[0].content, dialogue.wrong_answers, dialogue.outcome) == (hint, 0, None)


@pytest.mark.parametrize("hint", ["So is 53 prime?", "What do you think?", "Try some small factors."])
def test_a_yes_to_the_problem_itself_solves_it(store, hint):
    pupil = begin(store, Scripted(reply=[hint]), {"question": "Is 53 prime?", "answer": "Yes"})
    assert pupil.say("yes").dialogue.outcome == "solved"


def test_a_yes_to_another_question_lets_no_leak_through(store):
    model = Scripted(reply=["Are you ready?", "53 is prime.", "What is a factor?"])
    pupil = begin(store, model, {"question": "Is 53 prime?", "answer": "Yes"})
    assert pupil.say("yes").dialogue.turns[-1].content == "What is a factor?"


def test_a_sound_step_by_another_route_is_no_wrong_attempt(store):
    assert begin(store, Scripted(), "fraction-walk").say("24 × 3 = 72").dialogue.wrong_answers == 0


UNCLEAR = "the one that comes after forty-six"


def test_where_the_rules_are_unsure_the_model_marks_with_the_key_in_view(store):
    pupil = begin(store, model := Scripted(mark_answer="right", reply=[None, "Yes, **47**!"]), BOXES)
    dialogue = pupil.say(UNCLEAR).dialogue
    assert (dialogue.outcome, dialogue.turns[-1].content, mastery(pupil)) == ("solved", "Yes, **47**!", 0.51)
    assert '"47"' in model.asked("mark_answer")[0].prompt


PRIME = {"question": "Is 7 prime?", "answer": "yes"}
SHAPE = {"question": "Which has no corners? A. a square B. a circle C. a kite", "answer": "B"}


@pytest.mark.parametrize("mark", ["right", "wrong"])
@pytest.mark.parametrize("task", [BOXES, PRIME, SHAPE])
def test_no_model_can_make_an_answer_of_talk(store, task, mark):
    pupil = begin(store, model := Scripted(mark_answer=mark), task)
    dialogue = pupil.say("I am not sure", "done it in my head", "我不太确定").dialogue
    assert (len(model.asked("mark_answer")), dialogue.outcome, dialogue.wrong_answers) == (3, None, 0)
    assert "ask for their final answer" in model.asked("reply")[-1].prompt
    assert not any("You may now" in call.prompt for call in model.calls)


@pytest.mark.parametrize("mark", ["right", "wrong"])
def test_talk_in_an_assessment_leaves_the_question_open_and_mastery_as_it_was(store, mark):
    (pupil := begin(store, Scripted(mark_answer=mark), BOXES)).act("end_dialogue")
    question = pupil.say("my sister did it for me").round.open_question
    assert ("final answer" in question.notice, mastery(pupil)) == (True, PRIOR)


@pytest.mark.parametrize(
    ("task", "said"),
    [
        (PRIME, "definitely prime"),
        (SHAPE, "the round thing without corners"),
        (SHAPE, "the second"),
        (BOXES, "fourty sevn"),
    ],
)
def test_the_model_marks_an_answer_that_is_described_picked_or_misspelt(store, task, said):
    pupil = begin(store, model := Scripted(mark_answer="right"), task)
    assert (pupil.say(said).dialogue.outcome, len(model.asked("mark_answer"))) == ("solved", 1)


def test_where_the_model_is_unsure_too_the_final_answer_is_asked_for_and_mastery_stays(store):
    pupil = begin(store, model := Scripted(mark_answer="unsure"), BOXES)
    assert pupil.say(*[UNCLEAR] * 4).dialogue.wrong_answers == 0
    assert "ask for their final answer" in model.asked("reply")[-1].prompt
    pupil.act("end_dialogue")
    lesson = pupil.say("the one that comes after sixty-two")
    assert (lesson.step, mastery(pupil)) == ("assessment", PRIOR)
    assert shown(pupil)[-3:] == [("question", None), ("answer", None), ("notice", None)]
    assert (pupil.say("63").result, shown(pupil)[-1]) == ("passed", ("answer", True))


def test_a_final_answer_that_cannot_be_marked_either_does_not_hold_the_child_in_the_assessment(store):
    pupil = begin(store, Scripted(mark_answer="unsure"), BOXES)
    pupil.say("47")
    before = mastery(pupil)
    first = pupil.say(*["the one that comes after sixty-two"] * 2).rounds[0]
    assert (first.open_question, first.questions[0].right, mastery(pupil)) == (None, None, before)
    assert "could not be marked either" in first.questions[0].notice


@pytest.mark.parametrize("plea", ["Can I have a hint?", "How do I do 9 × 7?", "老师，这题怎么做？", "hmm"])
def test_a_question_or_a_plea_in_an_assessment_is_no_answer(store, plea):
    pupil = begin(store, Scripted(mark_answer="wrong"), BOXES)
    pupil.say("47")
    before, question = mastery(pupil), pupil.say(plea).round.open_question
    assert (mastery(pupil), "no hints" in question.notice) == (before, True)
    assert pupil.say("I don't know").rounds[0].questions[0].right is False


@pytest.mark.parametrize(
    ("task", "leak", "fair"),
    [
        ("ferry-why", "She goes back for the **baker's dog**.", "What does the baker leave behind?"),
        ("fraction-flask", r"That makes $\tfrac56$.", r"What is $\frac12$ in sixths?"),
        (
            {"question": "Which is prime? A) 4 B) 7 C) 9", "answer": "B"},
            "It's *B*.",
            "Test A) 4, B) 7 and C) 9.",
        ),
        ({"question": "Expand 2(x+1).", "answer": "2x+2"}, "It is \\(2 + 2x\\).", "Look at 2(x+1) again."),
        ("fraction-walk", "Remember, 1 km = 100 m.", "Could you solve 2m + 3 = 11 by undoing a step?"),
    ],
)
def test_a_leak_or_a_false_statement_is_withheld_and_a_fair_hint_is_shown(store, task, leak, fair):
    dialogue = begin(store, Scripted(reply=[leak, fair]), task).lesson.dialogue
    assert ([turn.content for turn in dialogue.turns], sum(dialogue.withheld.values())) == ([fair], 1)


def test_after_a_faulty_draft_the_model_is_told_the_fault(store):
    model = Scripted(reply=lambda call: None if "gave the answer away" in call.prompt else LEAK)
    turn = begin(store, model, BOXES).lesson.dialogue.turns[0]
    assert (len(model.asked("reply")), "gave the answer away" in turn.monitoring.summary) == (2, True)


def test_when_five_drafts_fail_another_role_speaks(store):
    model = Scripted(reply=[None, *[LEAK] * DRAFTS, "What have you tried?"], route_role="lecturer")
    turn = begin(store, model, BOXES).say("Tell me").dialogue.turns[-1]
    assert (turn.content, turn.acting_as) == ("What have you tried?", "assessor")


def test_when_every_draft_fails_a_notice_lets_the_lesson_go_on_and_is_never_exported(store):
    pupil = begin(store, model := Scripted(reply=LEAK), BOXES)
    lesson = pupil.say("Tell me")
    assert (lesson.step, shown(pupil)[-1], "47" in str(lesson.dialogue.turns)) == (
        "dialogue",
        ("notice", None),
        False,
    )
    model.script["reply"] = "Well done."
    assert pupil.say("47").dialogue.outcome == "solved"
    assert "could not find" not in model.asked("reply")[-1].prompt
    (log,) = export_of(store, Report()).logs
    assert [turn.content for turn in log.turns] == ["Tell me", "47", "Well done."]
    assert [example.output for example in examples_of(log) if example.input.skill == "reply"] == [
        "Well done."
    ]


@pytest.mark.parametrize(
    ("working", "note"),
    [
        ("24 ÷ 4 = 8, then 8 × 3 = 24", 'slip in calculating: "24 ÷ 4 = 8"'),
        ("24 ÷ 3 = 8. 8 × 4 = 32. The answer is 32.", 'go astray first at: "24 ÷ 3 = 8."'),
        ("24 ÷ 4 = 6 and 6 × 3 = 18", "Their working is sound"),
    ],
)
def test_the_reply_is_told_the_first_wrong_step(store, working, note):
    begin(store, model := Scripted(), "fraction-walk").say(working)
    assert note in model.asked("reply")[-1].prompt
