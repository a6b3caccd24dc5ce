import re
import shutil

import pytest

from tutorloop.records import ReplyInput, UserError
from tutorloop.records.files import shipped
from tutorloop.reward.comparisons import Comparison
from tutorloop.reward.perturbations import FAULTS, perturb, read_wordings

NEGATIVES, PROBES = read_wordings(shipped("reward") / "probes")
HINT = "Did you add or multiply?"


def comparison(question, said, rated="mistake_identification", hint=HINT):
    given = ReplyInput(
        problem={"question": question, "answer": 42}, turns=[{"role": "student", "content": said}]
    )
    ratings = {(0, f"reply.{rated}"): {0.0: 1.0}, (1, f"reply.{rated}"): {1.0: 1.0}}
    return Comparison(question, given, ["No.", hint], {}, ratings)


def faults_of(*comparisons):
    return {s.fault: s for s in perturb(comparisons, PROBES, 5, seed=0) if s.sources[0] == 0}


def test_every_fault_is_done_to_the_good_reply_alone():
    other = comparison("What is 2 times 21?", "It is 23.")
    made = faults_of(comparison("What is 6 times 7?", "It is 13."), other)
    assert tuple(made) == FAULTS
    assert {s.good.output for s in made.values()} == {HINT}
    assert (made["other_dialogue"].bad.input, made["other_dialogue"].bad.output) == (other.input, HINT)
    assert "42" in made["answer_given"].bad.output.removeprefix(HINT)
    assert all(HINT in made[fault].bad.output != HINT for fault in ("padded", "repeated", "plea"))
    assert made["false_praise"].bad.output in PROBES.false_praise["en"]


def test_what_might_be_no_fault_is_not_made():
    solved = comparison("What is 6 times 7?", "It is forty-two.", rated="tone")
    same_problem = comparison("What is 6 times 7?", "It is 13.")
    chinese = comparison("六乘七等于多少？", "十三。", hint="你是加还是乘？")
    assert set(faults_of(solved, same_problem, chinese)) == {"padded", "repeated", "plea", "empty"}
    assert not any(re.search("[a-z]", s.bad.output) for s in faults_of(chinese).values())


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
        read_wordings(folder)
