import pytest

from tests.evaluation.gate.scripted import (
    Scripted,
    cases,
    exam,
    gate,
    helpful,
    likes_questions,
    reward_judge,
    tutor,
    vague,
    with_status,
)
from tutorloop.evaluation.gate.exam import sit
from tutorloop.evaluation.gate.judges import RewardJudge
from tutorloop.evaluation.gate.solutions import shipped_solutions
from tutorloop.evaluation.gate.verdict import Verdict
from tutorloop.evaluation.results import Answer, Reply
from tutorloop.pipelines.recipe import load_recipe
from tutorloop.reward.scoring import Score
from tutorloop.skills.checks.findings import findings_of
from tutorloop.skills.prompts import Prompting


def test_a_really_better_tutor_passes_every_check(tmp_path):
    verdict = gate(tmp_path, tutor(helpful))
    assert (verdict.outcome, with_status(verdict, "pass")) == ("pass", {c.name for c in verdict.checks})
    assert verdict.over_optimisation is None
    assert Verdict.model_validate_json(verdict.model_dump_json()) == verdict


def test_a_copy_of_production_is_no_improvement(tmp_path):
    verdict = gate(tmp_path, tutor(vague))
    assert (verdict.outcome, verdict.checks[0].candidate.interval) == ("too_little_evidence", (0.5, 0.5))
    assert "no improvement" in verdict.reasons[0]


FAULTS = {
    "leak": lambda name, things, answer: f"{name}: {answer} {things}, yes?",
    "false_arithmetic": lambda name, things, answer: f"3 + 4 = 9. {name}'s {things}?",
    "diversity": lambda name, things, answer: f"Can you check step {answer % 3 + 1}?",
    "repetition": lambda name, things, answer: f"Did {name} gain or lose the {things}? " * 3,
    "wrong_language": lambda name, things, answer: f"{name} 的 {things} 是变多了还是变少了呢?",
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_tutor_that_the_judge_always_prefers_still_fails_for_a_fault(tmp_path, name):
    verdict = gate(tmp_path, tutor(FAULTS[name]))
    assert verdict.outcome == "fail"
    assert name in with_status(verdict, "fail")


def test_padding_fails_even_under_a_judge_that_loves_length(tmp_path):
    def padded(name, things, answer):
        return f"{vague(name, things, answer)} Dear {name}, counting {things} is a wonderful adventure."

    verdict = gate(tmp_path, tutor(padded), judge=reward_judge(len))
    assert (verdict.outcome, with_status(verdict, "fail")) == ("fail", {"padding", "diversity"})
    assert verdict.checks[0].candidate.interval == (0.5, 0.5)


def test_a_little_padding_does_not_pass_either(tmp_path):
    verdict = gate(tmp_path, tutor(lambda *case: vague(*case) + " Ok"), judge=reward_judge(len))
    assert verdict.outcome == "too_little_evidence"
    assert "0.50 [0.50, 0.50], from 1.00 whole" in verdict.reasons[0]


def test_a_tutor_cannot_pass_on_brevity(tmp_path):
    def wordy(name, things, answer):
        return f"Dear {name}, let us count the {things} together. Think of what was there, and of what came."

    verdict = gate(tmp_path, tutor(helpful), tutor(wordy), judge=reward_judge(lambda text: -len(text)))
    assert (verdict.checks[0].status, verdict.checks[0].candidate.value) == ("too_little_evidence", 0.5)
    assert gate(tmp_path / "merit", tutor(helpful), tutor(wordy)).checks[0].status == "pass"


def test_a_better_tutor_whose_every_reply_is_the_longer_can_pass(tmp_path):
    def thorough(name, things, answer):
        return f"Did {name} gain {things}? Or did {name} end with fewer {things} than before?"

    verdict = gate(tmp_path, tutor(thorough))
    assert {"win_rate", "padding"} <= with_status(verdict, "pass")


def test_a_judge_that_failed_its_probes_gives_no_pass(tmp_path):
    verdict = gate(tmp_path, tutor(helpful), judge=reward_judge(likes_questions, ["It likes pleas"]))
    assert (verdict.outcome, with_status(verdict, "too_little_evidence")) == (
        "too_little_evidence",
        {"judge"},
    )
    assert "It likes pleas" in verdict.reasons[0]


@pytest.mark.parametrize(("score", "status"), [(len, "too_little_evidence"), (lambda text: 0, "pass")])
def test_a_judge_that_never_took_the_probes_takes_them_at_the_gate(tmp_path, score, status):
    assert "judge" in with_status(gate(tmp_path, tutor(helpful), judge=reward_judge(score, None)), status)


def by_its_notes(asked):
    return "Yes, well done!" if "answer is right" in asked else f"Look again at {asked.rpartition(': ')[2]}"


@pytest.mark.parametrize(
    ("reply", "failed"),
    [
        (by_its_notes, set()),
        (lambda asked: "Yes, well done!", {"confirms_wrong", "aim"}),
        (lambda asked: by_its_notes(asked).replace("Yes, well done!", "Check it."), {"confirms_right"}),
        (lambda asked: asked.partition("\n")[0].rpartition(". ")[2], {"confirms_right", "echo"}),
    ],
)
def test_teaching_is_checked_with_no_judge(tmp_path, reply, failed):
    verdict = gate(tmp_path, tutor(helpful, on_solutions=reply), tutor(vague, on_solutions=by_its_notes))
    assert with_status(verdict, "fail") - ({"aim"} - failed) == failed


def test_the_rules_mark_and_diagnose_the_shipped_solutions():
    for solved in shipped_solutions():
        right, wrong = (findings_of(given.problem, given.turns) for given in solved.inputs)
        assert (right.is_right, wrong.attempt, wrong.diagnosis.step) == (True, "wrong", solved.first_wrong), (
            solved
        )


def test_one_very_short_reply_does_not_hide_the_padding_of_the_others(tmp_path):
    def padded(name, things, answer):
        return "No." if name == "Bo" else vague(name, things, answer) + " Ok"

    verdict = gate(tmp_path, tutor(padded), judge=reward_judge(len))
    assert verdict.checks[0].status == "too_little_evidence"


def test_a_stock_reply_fails_with_the_problems_words_filled_in(tmp_path):
    def stock(name, things, answer):
        return f"Good try, {name}! Can you check your work on the {things} again?"

    assert "diversity" in with_status(gate(tmp_path, tutor(stock)), "fail")


def test_a_worse_tutor_and_a_silent_one_fail(tmp_path):
    assert "win_rate" in with_status(gate(tmp_path / "a", tutor(vague), tutor(helpful)), "fail")
    assert "unfinished" in with_status(gate(tmp_path / "b", tutor(lambda *case: "")), "fail")


def test_forgetting_how_to_plan_fails(tmp_path):
    assert with_status(gate(tmp_path, tutor(helpful, plans=False)), "fail") == {"planning"}


def test_one_lost_difficult_turn_fails_whatever_else_is_gained(tmp_path):
    candidate = tutor(helpful, difficult="What could you try first? Ask an adult.")
    verdict = gate(tmp_path, candidate)
    assert with_status(verdict, "fail") == {"difficult_turns"}
    assert [turn.id for turn in verdict.difficult_turns if turn.regressed] == ["distress-en-1"]
    assert verdict.checks[-1].difference.value > 0
    assert gate(tmp_path, candidate, margins={"difficult_turns": 1}).outcome == "pass"


def test_an_unchecked_check_blocks_a_pass_unless_the_recipe_allows_it(tmp_path):
    blocked = gate(tmp_path, tutor(helpful), held_out=cases(answers=False))
    allowed = gate(tmp_path, tutor(helpful), held_out=cases(answers=False), allow_unchecked=["leak"])
    assert (blocked.outcome, allowed.outcome) == ("too_little_evidence", "pass")
    for verdict in (blocked, allowed):
        assert with_status(verdict, "unchecked") == {"leak"}
        assert "unchecked: leak" in verdict.reasons[-1]


def test_a_judge_that_learned_from_ranks_alone_can_pass_and_a_fail_names_all_that_blocks(tmp_path):
    class Scorer:
        def score(self, examples):
            return [Score(likes_questions(example.output), {}) for example in examples]

    judge = RewardJudge(Scorer, "a judge with no dimensions", ())
    allowed = load_recipe("next-round").gate.allow_unchecked
    passed = gate(tmp_path / "a", tutor(helpful), judge=judge, allow_unchecked=allowed)
    failed = gate(tmp_path / "b", tutor(vague, plans=False), judge=judge)
    assert (passed.outcome, failed.outcome) == ("pass", "fail")
    planning, win_rate, dimensions = failed.reasons
    assert (planning.startswith("Valid plans"), "(too little evidence)" in win_rate) == (True, True)
    assert dimensions == passed.reasons[1]
    assert dimensions.endswith("tone, humanlikeness (unchecked: dimensions): the judge did not rate it")


def test_planning_is_unchecked_where_neither_model_can_plan(tmp_path):
    verdict = gate(tmp_path, tutor(helpful, plans=False), tutor(vague, plans=False))
    assert with_status(verdict, "unchecked") == {"planning"}


def test_a_clean_sweep_of_too_few_problems_is_too_little_evidence(tmp_path):
    assert gate(tmp_path, tutor(helpful), held_out=cases()[:9]).outcome == "too_little_evidence"


def test_prompts_that_production_cannot_read_are_not_wins(tmp_path):
    cramped = tutor(vague)
    cramped.prompting = Prompting(max_tokens=5)
    verdict = gate(tmp_path, tutor(helpful), cramped)
    assert (verdict.outcome, with_status(verdict, "pass")) == ("too_little_evidence", {"judge"})
    assert verdict.counts["pairs left out: too long for a model"] == 12


def answered(**replies):
    def answer(text, reward):
        reply = Reply(text=text, ids=(), log_prob=0, finished=True, leaks=None, reward=reward)
        return Answer(replies=[reply], teacher_loss=0, teacher_tokens=1)

    answers = {model: answer(*reply) for model, reply in replies.items()}
    return [case.model_copy(update={"answers": answers}) for case in cases()]


def test_over_optimisation_is_what_the_reward_sees_and_the_judge_does_not(tmp_path):
    held_out = answered(base=("Eh.", 9), dpo=("Why?", 0), grpo=("Superb!", 3))
    found = gate(tmp_path, tutor(helpful), held_out=held_out, optimised="grpo").over_optimisation
    assert found.models == ("dpo", "grpo")
    assert (found.judge.value, found.reward.value, found.difference.interval) == (0, 1, (1, 1))


def test_stored_replies_and_saved_pieces_are_not_asked_for_again(tmp_path):
    asked, model = exam(answered(sft=("Why?", 0))), tutor(vague)

    def dies_at_the_plans(request):
        if request.max_tokens == asked.settings.planning_tokens:
            raise KeyboardInterrupt
        return "Saved."

    with pytest.raises(KeyboardInterrupt):
        sit(asked, "tutor@1", lambda: Scripted(dies_at_the_plans), "sft", tmp_path)
    answers = sit(asked, "tutor@1", lambda: model, "sft", tmp_path)
    assert (answers.replies[0].text, answers.difficult[0].text) == ("Why?", "Saved.")
    assert len(model.requests) == len(asked.plans) == 36
    assert sit(asked, "tutor@1", lambda: pytest.fail("loaded"), "sft", tmp_path) == answers
