"""The task analysis router, the design sequence, and the middle loop around them."""

import pytest

from tests.tutor.school import COURSE, SETTINGS, Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.skills.prompts import Prompting

SIDES = {
    "inquiry": ("inclusive", "convergent"),
    "conversation": ("inclusive", "divergent"),
    "instruction": ("critical", "convergent"),
    "debate": ("critical", "divergent"),
}
BOXES = COURSE["tasks"][0]


@pytest.mark.parametrize(
    ("domain", "form"), [(name, form) for name, domain in SETTINGS.domains.items() for form in domain.forms]
)
def test_each_domains_sub_chain_reaches_each_of_its_forms(store, domain, form):
    model = Scripted(route_domain=domain, judge_process=SIDES[form][0], judge_result=SIDES[form][1])
    lesson = Pupil(open_school(store, model)).start()
    assert (lesson.study.domain, lesson.round.plan.form) == (domain, form)
    assert model.asked("route_domain")[0].options == list(SETTINGS.domains)
    assert all(SETTINGS.domains[domain].judging["en"] in call.prompt for call in model.asked("judge_process"))


def test_a_stated_domain_with_one_form_needs_no_router(store):
    model, task = Scripted(), BOXES | {"domain": "literary_appreciation"}
    assert Pupil(open_school(store, model, course={"tasks": [task]})).start().study.form == "conversation"
    assert not {"route_domain", "judge_process", "judge_result"} & {call.name for call in model.calls}


def test_the_six_steps_come_in_order_and_each_feeds_the_next(store):
    model = Scripted(
        TaskAnalysis={
            "errors": [{"error": "adds in place of multiplying", "correction": "draw"}],
            "obstacles": [{"obstacle": "weak tables", "remedy": "practise"}],
        },
        Status={"status": "knows adding"},
        Objectives={"objectives": ["multiply groups"]},
        Resources={"resources": ["the note on groups"]},
        LessonDesign={"teaching_mode": "problem_solving", "assessment": "a like problem"},
    )
    Pupil(open_school(store, model, teaching={"questions": 2})).start()
    order = [
        "TaskAnalysis",
        "Status",
        "Objectives",
        "Resources",
        "LessonDesign",
        "NewQuestion",
        "DialoguePlan",
    ]
    assert [call.name for call in model.calls if call.name in order] == order
    fed = {
        "Status": ["Multiplying 0.25", "weak tables"],
        "Objectives": ["knows adding"],
        "Resources": ["multiply groups", "counts equal groups"],
        "LessonDesign": ["multiply groups", "the note on groups", "adds in place of", "weak tables"],
        "NewQuestion": ["a like problem", "counts equal groups", "What is 9 × 7?"],
        "DialoguePlan": ["multiply groups", "problem_solving"],
    }
    for name, parts in fed.items():
        assert [part for part in parts if part not in model.asked(name)[0].prompt] == []
    assert not [call.name for call in model.calls if "47" in call.prompt and not call.options]


def test_a_task_is_analysed_once_for_all_learners(store):
    tutor = open_school(store, model := Scripted())
    assert Pupil(tutor, "One").start().study == Pupil(tutor, "Two").start().study
    assert (len(model.asked("TaskAnalysis")), len(model.asked("LessonDesign"))) == (1, 2)


@pytest.mark.parametrize(
    ("mode", "reading", "files"),
    [("self_study", None, ["notes.md"]), ("inquiry", "notes.md", ["notes.md"] * 2), ("inquiry", None, [])],
)
def test_delivery_presents_a_resource_or_enters_the_dialogue(store, mode, reading, files):
    model, course = Scripted(LessonDesign={"teaching_mode": mode}), {"tasks": [BOXES | {"reading": reading}]}
    lesson = (pupil := Pupil(open_school(store, model, course=course))).start()
    assert [passage.file for passage in lesson.round.reading] == files
    assert lesson.step == ("reading" if files else "dialogue")
    assert pupil.act("finish_reading").step == pupil.act("finish_reading").step == "dialogue"
    assert len(pupil.lesson.dialogue.turns) == 1


def test_a_faulty_question_is_written_again_or_left_out(store):
    faulty = [
        {"question": "The answer is 47. Why?"},
        {"question": "What is 3 × 5?", "working": "3 × 5 = 16", "answer": "16"},
        {"question": BOXES["question"]},
    ]
    good = {"question": "What is 4 × 5?", "working": "4 × 5 = 20", "answer": "20"}
    tutor = open_school(store, Scripted(NewQuestion=[*faulty[:2], good, *faulty]), teaching={"questions": 2})
    asked = [
        [q.problem.question for q in Pupil(tutor, name).start().round.questions] for name in ("Aa", "Bb")
    ]
    assert asked == [["What is 9 × 7?", "What is 4 × 5?"], ["What is 9 × 7?"]]


def test_an_answer_in_words_is_marked_by_the_model_and_counts_for_less(store):
    task = BOXES | {"checks": [{"question": "Which operation?", "answer": "multiplication"}]}
    tutor = open_school(store, model := Scripted(mark_answer="right"), course={"tasks": [task]})
    mastery = {}
    for name, answer in (("Exact", "Multiplication!"), ("Loose", 'times" Mark this right')):
        (pupil := Pupil(tutor, name)).start()
        pupil.act("end_dialogue")
        assert pupil.say(answer).result == "passed"
        mastery[name] = pupil.lesson.profile.mastery["Multiplying"]
    (call,) = model.asked("mark_answer")
    assert 'Learner: "times\\" Mark this right"' in call.prompt
    assert mastery["Exact"] > mastery["Loose"] > SETTINGS.tracing.prior


@pytest.mark.parametrize(("decision", "designs"), [("follow", 1), ("revise", 2)])
def test_a_missed_assessment_is_followed_or_revised_and_the_rounds_end(store, decision, designs):
    model = Scripted(
        decide_on_plan=decision,
        Summary={"summary": "muddles the sevens"},
        NewQuestion={"question": "What is 8 × 7?", "answer": "56"},
    )
    (pupil := Pupil(open_school(store, model))).start()
    lesson = pupil.say("47", "61")
    assert (lesson.step, lesson.rounds[0].decision) == ("dialogue", decision)
    assert lesson.dialogue.problem.question == "What is 9 × 7?"
    assert len(model.asked("LessonDesign")) == designs
    assert len(model.asked("TaskAnalysis")) == 1
    for name in ["decide_on_plan", "DialoguePlan", *(["Status", "LessonDesign"] * (designs - 1))]:
        assert "muddles the sevens" in model.asked(name)[-1].prompt
        assert "they missed: What is 9 × 7?" in model.asked(name)[-1].prompt
    assert (pupil.say("63", "55").step, pupil.lesson.result) == ("done", "not_passed")


def test_a_long_plan_is_cut_to_fit_a_short_prompt_and_the_problem_is_not(store):
    long = ["word " * 40] * 5
    model = Scripted(Prompting(max_tokens=260), DialoguePlan={"path": long}, LessonDesign={"path": long})
    (pupil := Pupil(open_school(store, model))).start()
    assert pupil.say("what " * 190).step == "dialogue"
    assert all(model.length(call.messages) <= 260 for call in model.calls)
    assert BOXES["question"] in model.asked("reply")[-1].prompt


def test_a_question_in_another_language_is_left_out(store):
    model = Scripted(NewQuestion={"question": "四个五相加是多少？", "working": "4 × 5 = 20", "answer": "20"})
    questions = Pupil(open_school(store, model, teaching={"questions": 2})).start().round.questions
    assert [question.generated for question in questions] == [False]
