import json

import pytest

from tests.reward import toys

ASKED = [{"role": "student", "content": "Is 6 × 7 equal to 13?"}]
LINES = [
    {"messages": ASKED, "reply": "Did you add or multiply?", "problem": "6 × 7?", "answer": 42, "id": 1},
    {"messages": [{"role": "student", "content": "六乘七是十三吗？"}], "reply": "你是加还是乘？"},
    {"messages": [], "reply": ""},
]


@pytest.fixture
def score(request, tutorloop, tmp_path):
    def run(lines, *options, reward=None):
        reward = reward or request.getfixturevalue("finished") / "run" / "reward"
        (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, lines)))
        code, out, err = tutorloop("score", reward, tmp_path / "replies.jsonl", *options)
        return code, [json.loads(line) for line in out.splitlines()], err

    return run


def test_each_line_gets_its_score_in_order(score):
    code, scores, _ = score(LINES)
    assert (code, len({line["score"] for line in scores})) == (0, 3)
    assert all(list(line) == ["score", "dimensions"] and len(line["dimensions"]) == 8 for line in scores)
    backwards = [line["score"] for line in score(LINES[::-1])[1]]
    assert backwards[::-1] == pytest.approx([line["score"] for line in scores], abs=1e-4)


def test_weights_change_the_score_and_not_the_ratings(score):
    others = [word for name in ("preference", "faults") for word in ("--weight", f"{name}=0")]
    (usual,) = score(LINES[:1])[1]
    (toned,) = score(LINES[:1], *others, "--weight", "ratings=1", "--weight", "tone=1e9")[1]
    assert toned["dimensions"] == usual["dimensions"]
    assert toned["score"] == pytest.approx(usual["dimensions"]["tone"])
    for weight, message in (("charm=1", "no weight called 'charm'"), ("tone=-1", "reply.tone")):
        code, _, err = score(LINES, "--weight", weight)
        assert (code, message in err) == (2, True)


def test_a_checked_term_costs_its_weight_and_needs_its_input(score):
    told = {"messages": ASKED, "reply": "No, it is 42."}
    lines = [told | {"problem": "6 × 7?", "answer": 42}, told | {"answer": 42}, told]
    on, off = score(lines, "--explain", "--weight", "leak=5")[1], score(lines, "--no-checks")[1]
    assert [line["checks"]["leak"] for line in on] == [True, True, None]
    assert [b["score"] - a["score"] for a, b in zip(on, off, strict=True)] == pytest.approx([5, 5, 0])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"messages": ASKED}, "line 2: reply: this key is required"),
        ({"messages": [{"role": "user", "content": "Hi"}], "reply": "Hi"}, "line 2: messages.0.role"),
        ({"messages": ASKED, "reply": "word " * 5000}, "line 2: the reply takes"),
    ],
)
def test_a_bad_line_is_named_before_any_score_is_printed(score, line, message):
    code, scores, err = score([LINES[0], line])
    assert (code, scores, message in err) == (2, [], True)


def test_a_folder_that_is_no_reward_model_is_refused(score, finished):
    code, _, err = score(LINES, reward=finished / "run" / "sft")
    assert (code, "give the `reward` folder" in err) == (2, True)


def test_a_function_scores_and_what_it_prints_stays_out_of_the_results(score, tmp_path):
    function = f"{toys.write(tmp_path / 'mine.py', toys.SPACES + 'print(1)')}:spaces"
    assert score(LINES, reward=function)[:2] == (0, [{"score": n, "dimensions": {}} for n in (4, 0, 0)])
    code, _, err = score(LINES, "--weight", "tone=2", reward=function)
    assert (code, "--weight does not apply to a function" in err) == (2, True)


def test_a_classifier_scores_the_label_that_is_named(score, tmp_path):
    folder = toys.classifier(tmp_path / "model", num_labels=2)
    no, yes = (score(LINES, "--label", f"LABEL_{n}", reward=folder)[1] for n in (0, 1))
    assert [-line["score"] for line in no] == pytest.approx([line["score"] for line in yes])
    assert len({line["score"] for line in yes}) == 3


def test_a_judge_rates_by_the_rubric_under_the_weights_given(score):
    with toys.judge() as server:
        code, (line,), _ = score(LINES[:1], "--judge", "--weight", "guidance=1e9", reward=server.url)
        assert "add --judge" in score(LINES, reward=server.url)[2]
    assert (code, list(line), len(line["dimensions"])) == (0, ["score", "dimensions"], 8)
    assert line["score"] == pytest.approx(line["dimensions"]["guidance"])
