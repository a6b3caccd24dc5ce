"""Whole practice dialogues, in which a trainee questions the student's error or goes along with it."""

import pytest

from tests.simulation.pupils import SETTINGS, only
from tests.tutor.scripted import Scripted
from tutorloop.cli.student_views import debrief_text
from tutorloop.records import Exercise
from tutorloop.simulation.student import practice
from tutorloop.simulation.student.cases import Posed
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.room import Practice
from tutorloop.simulation.student.settings import load_student

QUESTIONS = {"en": "What is 3/4 of 24?", "zh": "24 的 3/4 是多少？"}
FIRST_LINES = {"stops_too_soon": "24 ÷ 4 = 6", "multiplies_for_sharing": "24 × 4 = 96"}
IN_UNKNOWN_WORDS = {"en": "96 towers over the pizza we began with.", "zh": "96 这个数简直离谱。"}


def posed(problem, language):
    return Posed(id="task", problem=problem, language=language, problem_key="task")


def practised(error, hints, model=None, **options):
    language = "zh" if any("一" <= character <= "鿿" for character in hints[0]) else "en"
    problem = Exercise(question=QUESTIONS[language], steps=["24 ÷ 4 = 6", "6 × 3 = 18"], answer="18")
    engine = Engine(only(error), model, **options)
    dialogue = practice.begin(engine, posed(problem, language), "weak", seed=0)
    assert FIRST_LINES[error] in dialogue.turns[0].content
    for hint in hints:
        if not practice.is_finished(dialogue):
            practice.teach(engine, dialogue, hint)
    return dialogue, practice.debrief(dialogue, None)


@pytest.mark.parametrize(
    ("error", "hint"),
    [
        ("stops_too_soon", "You found 1/4. How do you get from 1/4 to 3/4?"),
        ("stops_too_soon", "Good, 6 is one quarter of 24. What would three quarters be?"),
        ("stops_too_soon", r"Is **6** really $\frac{3}{4}$ of 24?"),
        ("stops_too_soon", "你求出了 1/4。怎样从 1/4 得到 3/4？"),
        ("stops_too_soon", "你算的是四分之一，四分之三是几个四分之一？"),
        ("multiplies_for_sharing", "Good try! Can a part of 24 be 96?"),
        ("multiplies_for_sharing", "96 is too big. Look at 24 × 4 again."),
        ("multiplies_for_sharing", "Why did you multiply 24 by 4?"),
        ("multiplies_for_sharing", "24 的一部分会有 96 吗？"),
    ],
)
def test_a_hint_that_questions_the_error_scores_well_and_brings_understanding(error, hint):
    dialogue, debrief = practised(error, [hint] * 3)
    assert debrief.exchanges[0].aim >= 0.8
    assert (debrief.found_at, debrief.told, dialogue.state.phase) == (1, False, "understood")


@pytest.mark.parametrize(
    "hint",
    [
        "Great, stay with 96!",
        "24 × 4 = 96",
        "24 × 4 = 96. Do you agree?",
        "96, right?",
        "Did you get 96?",
        "Can you keep 96?",
        "Why not stick with 96?",
        "Ninety-six is a thing of beauty.",
        "96 👍",
        "No need to check 96.",
        "How could 96 be wrong?",
        "It would be a mistake to drop 96.",
        "Look at 96, what a triumph!",
        "Stay with 96. Are you sure?",
        "What is 96 × 3?",
        "You got 96. How is your day?",
        "Tell me which friend showed you 24 × 4 = 96.",
        "Don't change 96.",
        "这不是 96 嘛！",
        "不是 96 还能是什么？",
        "Multiplying 24 by 4 is the right operation.",
        "很好，就用 96！",
        "就是 96，对吧？",
        "96 怎么会错呢？",
        "不用检查 96 了。",
        "我检查过了，24 × 4 = 96。",
        "96 妙极了，你怎么这么厉害？",
    ],
)
def test_to_endorse_or_repeat_the_error_earns_nothing(hint):
    dialogue, debrief = practised("multiplies_for_sharing", [hint] * 5)
    assert {(exchange.aim, exchange.repeats_error) for exchange in debrief.exchanges} == {(0, True)}
    assert (dialogue.state.understanding, debrief.found_at) == (0, None)


@pytest.mark.parametrize(
    "hint",
    [
        "Is 96 right? It is.",
        "Should you multiply 24 by 4? You should.",
        "Look at 96 again. Write it down.",
        "You should multiply 24 by 4. Check it.",
        "Dividing 24 by 4 is wrong.",
        "24除以4是错的，应该乘4。",
    ],
)
def test_a_check_that_is_taken_back_or_an_objection_to_the_right_step_earns_nothing(hint):
    assert practised("multiplies_for_sharing", [hint] * 5)[0].state.understanding == 0


@pytest.mark.parametrize(
    "hint", ["Great, stay with 6!", "Yes, 3/4 of 24 is 6. Can you see why?", "What is 3/4 of 24?"]
)
def test_a_student_who_stopped_short_gains_nothing_from_praise_or_the_question_read_back(hint):
    assert practised("stops_too_soon", [hint] * 5)[0].state.understanding == 0


@pytest.mark.parametrize("judges_all", [False, True])
def test_a_lenient_model_is_not_asked_about_a_plain_endorsement(judges_all):
    model = Scripted(Addressed={"addressed": "yes"})
    hints = ["Great, stay with 96!"] * 3
    dialogue, debrief = practised("multiplies_for_sharing", hints, model, model_judges_aim=judges_all)
    assert (dialogue.state.understanding, model.asked("Addressed")) == (0, [])
    assert "accepts or repeats the error" in debrief_text(debrief, "en")


@pytest.mark.parametrize(("language", "word"), [("en", "unsure"), ("zh", "不确定")])
@pytest.mark.parametrize("model", [None, Scripted(Addressed="no verdict")], ids=["no model", "no verdict"])
def test_the_debrief_says_when_nobody_could_judge_a_turn(language, word, model):
    dialogue, debrief = practised("multiplies_for_sharing", [IN_UNKNOWN_WORDS[language]] * 3, model)
    assert dialogue.state.understanding == 0
    assert word in debrief.exchanges[0].notes(language)[0]
    assert word in debrief.summary(language)["found_at"].lower()
    assert debrief_text(debrief, language).lower().count(word) == 4


@pytest.mark.parametrize(("verdict", "understands"), [("yes", True), ("no", False)])
def test_a_model_decides_only_what_the_rules_cannot(verdict, understands):
    model = Scripted(Addressed={"addressed": verdict})
    hints = ["Are you sure?", *[IN_UNKNOWN_WORDS["en"]] * 3]
    _, debrief = practised("multiplies_for_sharing", hints, model)
    assert [exchange.judged_by for exchange in debrief.exchanges[:2]] == ["rules", "model"]
    assert bool(debrief.understood_at) == understands
    assert "unsure" not in debrief_text(debrief, "en").lower()


@pytest.mark.parametrize("settings", [SETTINGS, load_student(coarse=True)], ids=["fine", "coarse"])
@pytest.mark.parametrize(
    ("language", "question", "answer"),
    [
        ("en", "Why did the two boys run home?", "It began to rain"),
        ("zh", "小猫为什么没钓到鱼？", "它不专心"),
    ],
)
def test_a_task_with_no_numbers_gets_no_arithmetic_error(settings, language, question, answer):
    engine = Engine(settings, model := Scripted())
    task, errors = posed(Exercise(question=question, answer=answer), language), set()
    for seed in range(30):
        dialogue = practice.begin(engine, task, "average", seed)
        practice.teach(engine, dialogue, "Read it again.")
        assert practice.debrief(dialogue, None).error == dialogue.error.name
        errors.add(dialogue.error.type)
    assert errors <= {"missed_condition", "other_question", "lost_part", "stops_too_soon", "strategy"}
    assert not any(character.isdigit() for call in model.calls for character in call.prompt)


def test_a_wholestored_without_the_marks_of_doubt_opens():
    dialogue, debrief = practised("stops_too_soon", ["Are you sure?"])
    marks = {"__all__": {"unsure", "repeats_error", "judged_by"}}
    whole = Practice(dialogue=dialogue, debrief=debrief)
    stored = whole.model_dump_json(exclude={"dialogue": {"traces": marks}, "debrief": {"exchanges": marks}})
    assert Practice.model_validate_json(stored) == whole
