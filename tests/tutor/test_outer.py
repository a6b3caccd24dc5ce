from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tutor.school import COURSE, SETTINGS, TITLE, Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.tutor.courses.reading import find_course, read_course
from tutorloop.tutor.mastery import traced
from tutorloop.tutor.service import RefusalError

TRACING = SETTINGS.tracing


def test_knowledge_tracing_matches_values_worked_out_by_hand():
    # Right: 0.225 / (0.225 + 0.15) = 0.6, then + 0.4 × 0.2. Wrong: 0.025 / (0.025 + 0.6) = 0.04.
    found = [
        traced(0.25, evidence, TRACING, sure=True) for evidence in ("right", "helped", "wrong", "revealed")
    ]
    assert found == pytest.approx([0.68, 0.4, 0.232, 0.04])


@given(
    st.lists(st.tuples(st.sampled_from(["right", "helped", "wrong", "revealed"]), st.booleans()), max_size=60)
)
def test_mastery_is_a_chance_that_only_the_learners_own_work_raises(history):
    known = TRACING.prior
    for evidence, sure in history:
        before, known = known, traced(known, evidence, TRACING, sure=sure)
        assert 0 < known < 1
        assert known >= before if evidence in ("right", "helped") else known <= before


def test_the_next_task_follows_from_mastery_and_prerequisites(store):
    tutor = open_school(store, Scripted(choose_task="1"))
    quick, slow = Pupil(tutor, "Quick"), Pupil(tutor, "Slow")
    assert quick.start().task.id == slow.start().task.id == "boxes"
    assert quick.say("47", "63").result == slow.say("18", "47", "63").result == "passed"
    assert slow.lesson.profile.mastery["Multiplying"] < TRACING.mastered
    assert (quick.start().task.id, slow.start().task.id) == ("lawn", "rows")


def test_a_course_ends_even_for_a_learner_who_passes_nothing(store):
    pupil, tasks = Pupil(open_school(store, Scripted())), []
    for _ in range(6):
        tasks.append(pupil.start().task.id)
        pupil.act("leave")
    assert tasks == ["boxes", "rows", "boxes", "rows", "lawn", "lawn"]
    with pytest.raises(RefusalError, match="no task left"):
        pupil.start()


def test_goals_and_interests_reach_the_need_and_the_tasks_on_offer(store):
    topics = ["cakes", "coins", "stamps", "shells", "books", "marbles", "dinosaurs"]
    tasks = [{"id": own, "description": f"Count {own}.", "concepts": ["Multiplying"]} for own in topics]
    pupil = Pupil(open_school(store, model := Scripted(choose_task="1"), course={"tasks": tasks}))
    pupil.tutor.state_aims(pupil.account, "tables", "a dinosaur")
    pupil.account = store.people.named(pupil.account.name)
    assert pupil.start().task.id == "dinosaurs"
    assert "Goals: tables\nInterests: a dinosaur" in model.asked("Need")[0].prompt
    assert len(model.asked("choose_task")[0].options) == 5


def test_each_loops_self_evaluation_and_the_profile_feed_the_next_lesson(store):
    def reflect(call):
        asked = {
            "inner": "How far did the tutor",
            "middle": "How well did the plan",
            "outer": "Was this task",
        }
        return {"advice": next(f"{loop} advice" for loop, words in asked.items() if words in call.prompt)}

    traits = {"cognitive_style": "visual", "logic": "high", "cognitive_level": "apply"}
    model = Scripted(Reflection=reflect, Traits=traits)
    (pupil := Pupil(open_school(store, model))).start()
    profile = pupil.say("18", "47", "63").profile
    assert profile.abilities == pytest.approx({"logic": 0.9, "cognitive_level: Multiplying": 0.5})
    model.calls.clear()
    pupil.start()
    pupil.act("finish_reading")
    fed = {
        "outer": ["Need"],
        "middle": ["Objectives", "LessonDesign"],
        "inner": ["DialoguePlan", "route_role"],
    }
    for loop, names in fed.items():
        assert all(f"{loop} advice" in model.asked(name)[0].prompt for name in names)
    assert "Cognitive style: visual" in model.asked("reply")[0].prompt


def test_a_lesson_outlives_a_change_to_its_course(store):
    (pupil := Pupil(open_school(store, Scripted()))).start()
    open_school(store, None, course={"concepts": {"Area": []}, "tasks": [COURSE["tasks"][2]]})
    assert pupil.say("47", "63").result == "passed"
    assert pupil.start().task.id == "lawn"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_task_of_an_example_course_can_be_taught_and_passed(store, language):
    course = read_course(find_course(f"example-{language}"), SETTINGS.domains, Counter())
    assert course.language == language
    assert Counter(task.domain for task in course.tasks) == dict.fromkeys(SETTINGS.domains, 2)
    model = Scripted(route_role=lambda call: "goal" if "goal" in call.options else "guide")
    pupil = Pupil(open_school(store, model, course=course.model_dump() | {"title": TITLE}))
    for _ in course.tasks:
        task = pupil.start().task
        pupil.act("finish_reading")
        pupil.say(*[task.answer] if task.answer else ["Hmm", "Ah"])
        assert pupil.say(task.checks[0].answer).result == "passed"
    assert len(pupil.lesson.after().passed) == 10
    assert all(("师" in call.prompt) == (language == "zh") for call in model.calls)
