import pytest
from pydantic import ValidationError

from tutorloop.records import DialoguePlan, Log, MetacognitiveCase, Problem, Ranking
from tutorloop.records.errors import explain

TURNS = [{"role": "student", "content": "Is 6 + 4 × 3 equal to 30?"}, {"role": "tutor", "content": "Why?"}]
JUDGE = {"kind": "model", "name": "judge"}
PLAN = {"dialogue_mode": "explanation", "variant": "hint", "path": ["Ask"]}


def ranking(**fields):
    given = {
        "input": {"skill": "reply", "turns": TURNS[:1]},
        "candidates": [{"output": "a"}, {"output": "b"}],
    }
    return Ranking.model_validate(given | fields)


def fault(make, **fields):
    with pytest.raises(ValidationError) as raised:
        make(**fields)
    return explain(raised.value)


def test_an_id_follows_the_words_and_not_the_ratings():
    plain = Log(turns=TURNS)
    assert Log(turns=TURNS, outcome="solved", ratings=[{"annotator": JUDGE, "overall": 5}]).id == plain.id
    assert Log(turns=TURNS[:1]).id != plain.id


@pytest.mark.parametrize(
    ("content", "language"), [("x + y 等于多少？", "zh"), ("What does 四 mean here?", "en"), ("42", "en")]
)
def test_the_language_is_derived_from_the_words(content, language):
    assert Log(turns=[{"role": "student", "content": content}]).language == language


def test_a_language_given_to_a_ranking_or_its_input_holds_for_both():
    outer = ranking(language="zh")
    inner = ranking(input={"skill": "reply", "turns": TURNS[:1], "language": "zh"})
    assert {outer.language, outer.input.language, inner.language, inner.input.language} == {"zh"}


def test_a_number_reads_as_its_text():
    assert Problem(question="6 × 3?", answer=18) == Problem(question="6 × 3?", answer="18")
    assert ranking(candidates=[{"output": 18}]).candidates[0].output == "18"


def test_a_plan_is_read_as_its_own_type_and_its_mistake_is_explained_once():
    given = {"skill": "design_dialogue", "task": {"description": "Fractions"}}
    assert isinstance(ranking(input=given, candidates=[{"output": PLAN}]).candidates[0].output, DialoguePlan)
    broken = {"variant": "hint", "path": ["Ask"]}
    assert fault(ranking, input=given, candidates=[{"output": broken}]) == (
        "candidates.0.output.dialogue_mode: this key is required; add it"
    )


def test_a_wrong_turn_is_the_only_fault_named():
    given = {"skill": "reply", "turns": [{"role": "pupil", "content": "Hi"}]}
    assert fault(ranking, input=given) == "input.reply.turns.0.role: Input should be 'tutor' or 'student'"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"judgements": [{"annotator": JUDGE, "ranks": [1]}]}, "judge gives 1 ranks for 2 candidates"),
        ({"candidates": [{"output": PLAN}]}, "every candidate for reply must be"),
        ({"schema_version": 2}, "upgrade tutorloop"),
        ({"candidate": []}, "candidate: unknown key"),
    ],
)
def test_a_ranking_that_does_not_hold_together_is_refused(fields, message):
    assert message in fault(ranking, **fields)


def test_a_metacognitive_case_needs_a_subject():
    analysis = {
        "description": "d",
        "type": "t",
        "processes": ["p"],
        "errors": [{"error": "e", "correction": "c"}],
        "obstacles": [{"obstacle": "o", "remedy": "r"}],
    }
    assert fault(MetacognitiveCase, analysis=analysis) == "give a task or a problem"
