"""One problem, and a student who makes a chosen error in it."""

from tutorloop.records import Exercise
from tutorloop.simulation.student.cases import Posed
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.settings import load_student

SETTINGS = load_student()
STEPS = ["6 × 8 = 48 pens are in boxes", "48 + 15 = 63 pens in all", "63 - 27 = 36 are left"]
QUESTIONS = {
    "en": "A shop has 6 boxes of 8 pens, and 15 loose pens. It sells 27 pens to a school. How many are left?",
    "zh": "商店有 6 盒笔，每盒 8 支，另有 15 支散装的。卖给学校 27 支。还剩多少支？",
}
# For `adds_for_a_loss`, which makes the last step 63 + 27 = 90.
AIMED = {
    "en": "The 27 were sold. Should you add them or subtract them?",
    "zh": "卖掉 27 支以后，应该用加法还是减法？",
}
ELSEWHERE = {"en": "Work out 6 × 8 again, slowly.", "zh": "请再算一遍 6 × 8。"}


def posed(language="en", steps=STEPS):
    problem = Exercise(question=QUESTIONS[language], steps=steps, answer="36")
    return Posed(id="pens", problem=problem, language=language, problem_key="pens")


def only(error="adds_for_a_loss"):
    return SETTINGS.model_copy(update={"errors": {error: SETTINGS.errors[error]}})


def gone_wrong(language="en", level="weak", client=None, steps=STEPS, seed=0, **options):
    engine = Engine(only(), client, **options)
    return engine, engine.begin([posed(language, steps).case(level, seed, luck=1)])[0]
