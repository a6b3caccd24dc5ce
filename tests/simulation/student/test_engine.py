from collections import Counter
from statistics import fmean

import pytest

from tests.simulation.pupils import AIMED, ELSEWHERE, QUESTIONS, SETTINGS, gone_wrong, posed
from tests.tutor.scripted import Scripted
from tutorloop.experiments.student.teachers import right_after
from tutorloop.records import MetacognitiveCase, UserError
from tutorloop.records.files import read_records, shipped
from tutorloop.simulation.student.cases import posed_in, spread
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.settings import load_student
from tutorloop.simulation.student.transfer import solves_similar

languages = pytest.mark.parametrize("language", ["en", "zh"])


def after(hints, **options):
    engine, dialogue = gone_wrong(**options)
    for hint in hints:
        engine.respond([dialogue], [hint])
    return dialogue


@pytest.mark.parametrize("level", SETTINGS.levels)
def test_first_tries_have_the_levels_accuracy_and_its_pattern_of_errors(level):
    cases = [
        own.model_copy(update={"seed": str(n)}) for n, own in enumerate(spread([posed()] * 400, level, 0))
    ]
    dialogues, setting = Engine(SETTINGS).begin(cases), SETTINGS.levels[level]
    assert fmean(right_after(own) == 0 for own in dialogues) == pytest.approx(setting.accuracy, abs=0.02)
    agents = Counter(own.error.agent for own in dialogues if own.error)
    assert {name: own / agents.total() for name, own in agents.items()} == pytest.approx(
        setting.agents, abs=0.12
    )


@languages
def test_the_error_stays_until_it_is_addressed_and_goes_by_degrees(language):
    idle = ["Are you sure?", "你确定吗？", ELSEWHERE[language], "6, 8, 15, 27, 48, 63", QUESTIONS[language]]
    dialogue = after([*idle * 2, *[AIMED[language]] * 3], language=language)
    understanding = [trace.state.understanding for trace in dialogue.traces]
    assert set(understanding[:11]) == {0}
    assert 0 < understanding[11] < understanding[-1] == 1
    assert (dialogue.found_at, right_after(dialogue)) == (11, dialogue.understood_at)
    assert all("90" in turn.content for turn in dialogue.turns[: 2 * dialogue.understood_at : 2])
    assert "63 - 27 = 36" in dialogue.turns[2 * dialogue.understood_at].content


def test_a_stronger_student_needs_fewer_turns():
    weak, strong = (
        fmean(after([AIMED["en"]] * 4, level=level, seed=seed).understood_at for seed in range(10))
        for level in ("weak", "strong")
    )
    assert strong + 0.5 < weak


def test_a_student_who_is_told_the_answer_copies_it_and_gains_nothing():
    told, helped = (
        [after([hint] * 3, seed=seed) for seed in range(20)] for hint in ("The answer is 36.", AIMED["en"])
    )
    assert all("36" in own.turns[-1].content and right_after(own) is None for own in told)
    assert not any(solves_similar(own, SETTINGS) for own in told)
    assert fmean(solves_similar(own, SETTINGS) for own in helped) >= 0.5


@pytest.mark.parametrize(
    ("wording", "kept"),
    [
        ("Um, 6 × 8 = 48, 48 + 15 = 63, and 63 + 27 = 90. So 90 pens are left!", True),
        ("6 × 8 = 48, 48 + 15 = 63, and 63 - 27 = 36. So 36 pens are left.", False),
        ("It is 90.", False),
    ],
)
def test_a_models_wording_is_used_only_where_it_says_the_same(wording, kept):
    _, dialogue = gone_wrong(client=Scripted(reply=wording))
    assert (dialogue.turns[0].content == wording, dialogue.traces[0].worded_by == "model") == (kept, kept)
    assert "63 + 27 = 90" in dialogue.turns[0].content


@languages
def test_without_steps_the_agents_do_the_work_and_one_is_given_the_error(language):
    model = Scripted(reply=["READ", "PLAN", "SUMS", "CHECK", "It is 90."], Addressed={"addressed": "yes"})
    engine, dialogue = gone_wrong(language, "strong", model, steps=())
    assert dialogue.traces[0].outputs == {
        "reader": "READ",
        "thinker": "PLAN",
        "solver": "SUMS",
        "checker": "CHECK",
    }
    assert [dialogue.error.name in call.prompt for call in model.calls] == [False, True, False, False, False]
    assert ["PLAN" in call.prompt for call in model.calls] == [False, False, True, True, True]
    for _ in range(2):
        engine.respond([dialogue], [AIMED[language]])
    assert dialogue.understood_at
    assert not any("36" in call.prompt for call in model.calls)


def test_a_model_can_judge_aim_in_place_of_the_rules_but_a_list_earns_nothing():
    model = Scripted(Addressed={"addressed": "yes"})
    dialogue = after(["6, 8, 15, 27, 48, 63", "Hm?"], client=model, model_judges_aim=True)
    assert [trace.aim for trace in dialogue.traces] == [None, 0, 1]
    assert "63 + 27 = 90" in model.asked("Addressed")[0].prompt


def test_many_dialogues_take_one_batch_for_each_agent_and_a_failure_spares_the_others():
    model, sizes = Scripted(reply=lambda call: " " if "商店" in call.prompt else "Fine."), []
    complete = model.complete
    model.complete = lambda requests: sizes.append(len(requests)) or complete(requests)
    cases = [posed(language, steps=()).case("weak", n) for n, language in enumerate(["en"] * 5 + ["zh"])]
    dialogues = Engine(SETTINGS, model).begin(cases)
    assert sizes == [6, 1, 1, 5, 5, 5, 5]
    assert [bool(own.failure) for own in dialogues] == [False] * 5 + [True]
    with pytest.raises(UserError, match="needs a model"):
        Engine(SETTINGS).begin(cases)


def test_a_teachers_case_adds_its_errors_to_its_own_problem_alone():
    path = shipped("examples") / "cases.jsonl"
    case = next(own for own in read_records(path) if isinstance(own, MetacognitiveCase))
    engine = Engine(load_student(cases=path), Scripted())
    own, other = (
        {found.error.name for found in engine.begin([problem.case("weak", n, luck=1) for n in range(40)])}
        for problem in (*posed_in([case]), posed())
    )
    likely = {error.error for error in case.analysis.errors}
    assert (likely <= own, likely & other) == (True, set())


def test_a_models_wording_may_not_claim_an_insight_that_the_student_lacks():
    wording = "Oh, I get it now, I should have subtracted! The answer is 90."
    assert after(["Are you sure?"], client=Scripted(reply=wording)).traces[-1].worded_by == "rules"
