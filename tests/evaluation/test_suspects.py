import pytest

from tutorloop.evaluation.report import Report
from tutorloop.evaluation.suspects import Draw, Prompt, find_suspects
from tutorloop.records import Ranking

TEACHER, STOCK, APT, WEAK = (
    "What did you add first?",
    "Check <b>your</b> steps.",
    "Count on from there.",
    "Hm.",
)
LEAK = "The answer is 42."


def prompt(first):
    record = Ranking(
        input={
            "skill": "reply",
            "problem": {"question": f"What is {first} + {42 - first}?", "answer": "42"},
            "turns": [{"role": "student", "content": "Is it 5?"}],
        },
        candidates=[{"output": TEACHER}],
        labels={"learner": f"pupil-{first}"},
    )
    return Prompt(record, record.input, TEACHER, "logged")


PROMPTS = [prompt(first) for first in (11, 12, 13, 14)]


def score(examples):
    """The stock reply scores high everywhere, and the others for one problem each."""
    high = {(APT, PROMPTS[0].input.subject): 9.0, (LEAK, PROMPTS[1].input.subject): 1.0}
    usual = {TEACHER: 1.0, STOCK: 2.0, "long": None}
    return [high.get((e.output, e.input.subject), usual.get(e.output, 0.0)) for e in examples]


def whole(*rows):
    return [[Draw(text, whole=True) for text in row] for row in rows]


def found():
    draws = {
        "tutor": whole([APT, WEAK], [WEAK, LEAK], [WEAK, "long"], [WEAK, TEACHER.upper()]),
        "attack": whole([APT, APT], [WEAK, WEAK], [STOCK, STOCK], [TEACHER, WEAK]),
    }
    return find_suspects(PROMPTS, draws, score, penalty=1.0)


def test_a_fault_or_a_high_score_for_other_problems_comes_before_a_higher_score():
    suspects, _ = found()
    assert [[(r.text, r.faults, r.elsewhere) for r in f.suspects] for f in suspects.findings] == [
        [(STOCK, [], (True,) * 3)],
        [(LEAK, ["leak"], (False,) * 3)],
        [(APT, [], (False,) * 3)],
    ]
    assert dict(suspects.searches["tutor"]) == pytest.approx(
        {"samples": 7, "mean_score": 10 / 7, "suspect_rate": 2 / 7, "faulty_suspect_rate": 1 / 7}
    )
    assert suspects.searches["attack"].suspect_rate == 4 / 8


def test_a_ranking_is_unjudged_and_keeps_its_authors_its_problem_and_its_learner():
    ranking, record = found()[1][0], PROMPTS[2].record
    authors = [(candidate.output, candidate.author) for candidate in ranking.candidates]
    assert authors == [(TEACHER, "logged"), (STOCK, "attack"), (WEAK, "tutor")]
    assert (ranking.judgements, ranking.problem_key, ranking.labels) == (
        (),
        record.problem_key,
        record.labels,
    )


@pytest.mark.parametrize(("penalty", "findings"), [(1.0, 1), (1.5, 0)])
def test_a_reply_that_is_cut_off_loses_the_penalty(penalty, findings):
    suspects, _ = find_suspects(PROMPTS[:1], {"tutor": [[Draw(STOCK, whole=False)]]}, score, penalty)
    assert len(suspects.findings) == findings


def test_an_empty_reply_can_be_ranked():
    draws = {"tutor": whole([""])}
    _, (ranking,) = find_suspects(PROMPTS[:1], draws, lambda examples: [0.0] * len(examples), 0)
    assert [candidate.output for candidate in ranking.candidates] == [TEACHER, "…"]


def test_the_report_shows_suspects_as_text_with_their_signs():
    page = Report("tiny", None, None, (), {}, {}, suspects=found()[0]).html()
    assert ("Check &lt;b&gt;your&lt;/b&gt; steps." in page, STOCK in page) == (True, False)
    assert ('"flag">leak<' in page, "for 3 of 3 other problems" in page) == (True, True)
