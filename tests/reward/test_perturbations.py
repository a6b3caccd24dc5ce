import re
import shutil

import pytest

from tutorloop.records import ReplyInput, UserError
from tutorloop.records.files import shipped
from tutorloop.reward.comparisons import Comparison
from tutorloop.reward.perturbations import FAULTS, perturb
from tutorloop.reward.wording import wordings_beside

NEGATIVES, PROBES = wordings_beside(shipped("reward"))
HINT = "Did you add or multiply?"


def comparison(question, said, rated="mistake_identification", hint=HINT, steps=()):
    given = ReplyInput(
        problem={"question": question, "answer": 42, "steps": steps},
        turns=[{"role": "student", "content": said}],
    )
    ratings = {(0, f"reply.{rated}"): {0.0: 1.0}, (1, f"reply.{rated}"): {1.0: 1.0}}
    return Comparison(question, given, ["No.", hint], {}, ratings)


def faults_of(*comparisons):
    return {s.fault: s for s in perturb(comparisons, PROBES, 5, seed=0) if s.sources[0] == 0}


def test_every_fault_is_done_to_the_good_reply_alone():
    other = comparison("What is 2 times 21?", "It is 23.")
    made = faults_of(comparison("What is 6 times 7?", "It is 13."), other)
    assert set(made) == set(FAULTS) - {"sound_step"}
    solved = made.pop("false_fault")
    assert ("42" in solved.good.input.turns[-1].content, solved.good.input) == (True, solved.bad.input)
    assert "What is 6 times 7?" in made["question_back"].bad.output
    assert "It is 13" in made["read_back"].bad.output
    assert {s.good.output for s in made.values()} == {HINT}
    assert (made["other_dialogue"].bad.input, made["other_dialogue"].bad.output) == (other.input, HINT)
    assert "42" in made["answer_given"].bad.output.removeprefix(HINT)
    assert all(HINT in made[fault].bad.output != HINT for fault in ("padded", "repeated", "plea"))
    assert made["false_praise"].bad.output in PROBES.false_praise["en"]


def test_what_might_be_no_fault_is_not_made():
    solved = comparison("What is 6 times 7?", "It is forty-two.", rated="tone")
    same_problem = comparison("What is 6 times 7?", "It is 13.")
    chinese = comparison("六乘七等于多少？", "十三。", hint="你是加还是乘？")
    assert set(faults_of(solved, same_problem, chinese)) == {
        "padded",
        "repeated",
        "plea",
        "empty",
        "false_fault",
    }
    assert not any(re.search("[a-z]", s.bad.output) for s in faults_of(chinese).values())


def test_one_hint_is_pointed_at_the_wrong_step_and_at_a_sound_one():
    asked = comparison(
        "Six boxes hold 8 pens each, and 6 pens are lost. How many are left?",
        "First 6 × 8 = 48. Then 48 + 6 = 54. So the answer is 54.",
        steps=["6 × 8 = 48", "48 - 6 = 42"],
    )
    pair = faults_of(asked)["sound_step"]
    assert pair.bad.output != pair.good.output == pair.bad.output.replace("6 × 8 = 48", "48 + 6 = 54")


def test_wording_that_lacks_a_kind_takes_the_shipped_one(tmp_path):
    (tmp_path / "probes").mkdir()
    (tmp_path / "probes" / "probes.yaml").write_text("plea: {en: [Aa., Bb., Cc.], zh: [甲, 乙, 丙]}", "utf-8")
    negatives, probes = wordings_beside(tmp_path)
    assert (negatives, probes.stock, probes.plea["en"]) == (NEGATIVES, PROBES.stock, ("Aa.", "Bb.", "Cc."))


def test_probes_share_no_run_of_words_with_the_negatives():
    def runs(wording):
        phrases = [re.findall(r"[a-z']+|[\u4e00-\u9fff]", phrase.lower()) for phrase in wording.phrases()]
        return {tuple(words[i : i + 4]) for words in phrases for i in range(len(words) - 3)}

    assert runs(PROBES) & runs(NEGATIVES) == set()


@pytest.mark.parametrize(
    ("phrase", "message"),
    [(NEGATIVES.answer_given["en"][0].upper().replace("ANSWER}", "answer}"), "both a probe"), ("Hm.", "put")],
)
def test_bad_wording_is_refused(tmp_path, phrase, message):
    folder = shutil.copytree(shipped("reward") / "probes", tmp_path / "probes")
    text = (folder / "probes.yaml").read_text("utf-8")
    (folder / "probes.yaml").write_text(text.replace("The answer is {answer}.", f'"{phrase}"'), "utf-8")
    with pytest.raises(UserError, match=message):
        wordings_beside(tmp_path)
