import json
import re
from pathlib import Path

import pytest
from transformers import AutoModelForSequenceClassification

from tests import tiny
from tests.loopback import Handler, http_server
from tests.reward import toys
from tutorloop.evaluation.mathtutorbench.reward_model import HUB_NAME
from tutorloop.evaluation.mathtutorbench.tasks import TASKS
from tutorloop.pipelines.stages.provenance import lists_its_problems
from tutorloop.records.files import read_records, write_text
from tutorloop.records.splits import problem_key
from tutorloop.registry import Registry
from tutorloop.skills.examples import situation_of

BENCHMARK = ("--benchmark", "mathtutorbench", "--data", "public", "--out", "out")
SHORT = ("--set", "evaluation.max_new_tokens=2")
JUDGED = [name for name, task in TASKS.items() if not task.mark]
TEACHER = "Check your second step."


def write_public(questions):
    """Made-up rows in the publishers' formats. Every answer is 1,200, and step 2 is the wrong one."""

    def turns(*texts):
        return [{"user": ("Teacher", "Student")[at % 2], "text": text} for at, text in enumerate(texts)]

    shared = {"reference_solution": "Take 600.\nDouble it.\n 1,200"}
    solution = shared | {
        "dialog_history": turns("Show me.", "I halved it.", TEACHER),
        "student_incorrect_solution": ["Take 600.", "I halved it.", " 300"],
        "incorrect_index": 1,
        "student_correct_response": "I doubled it.",
    }
    dialogue = shared | {"dialog_history": turns("", "I halved it.", TEACHER)}
    answers = {
        "problem_solving": "Double it.\n#### 1,200",
        "socratic_questioning": "What is it? ** 2\n#### 2",
    }
    for name, task in TASKS.items():
        if name in answers:
            text = "\n".join(json.dumps({"question": one, "answer": answers[name]}) for one in questions)
        else:
            text = json.dumps([(solution if task.mark else dialogue) | {"problem": one} for one in questions])
        write_text(Path("public") / task.file, text)


@pytest.fixture(autouse=True)
def _public(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_public([f"What is twice 600, on day {day}?" for day in range(6)])


class Scripted(Handler):
    """`able` is always right, `mute` says nothing, and `judge` prefers whatever the teacher did not say."""

    def do_POST(self):
        body = self.received()
        if len(self.server.bodies) >= self.server.limit:
            return self.send(400, "Out of credit.")
        self.server.bodies.append(body)
        prompt = body["messages"][-1]["content"]
        wrong = "halved" in prompt
        if body["model"] == "judge":
            keys = body["response_format"]["json_schema"]["schema"]["required"]
            text = json.dumps(dict.fromkeys(keys, "AB"[prompt.find(TEACHER) < prompt.find("Why so?")]))
        elif prompt.endswith("Questions:"):
            text = "What is it?\nThat is all."
        elif prompt.endswith("A:"):
            text = ("0", "2")[wrong] if "Step 1" in prompt else ("No", "Yes")[wrong]
        else:
            text = "Why so?" if prompt.endswith("sentences):") else "Final answer: 1200\nQuestion: 7?"
        message = {"content": "" if body["model"] == "mute" else text}
        return self.send(200, {"choices": [{"message": message, "finish_reason": "stop"}]})


@pytest.fixture
def server():
    with http_server(Scripted, "/v1#", bodies=[], limit=1000) as running:
        yield running


@pytest.fixture
def benchmark(tutorloop):
    def run(*words):
        code, out, err = tutorloop("evaluate", *words, *BENCHMARK, "--json")
        assert code == 0, err
        return json.loads(out)

    return run


def values(found, model):
    figures = [task["figures"]["all"]["models"][model] for task in found["tasks"].values()]
    return [figure and figure["value"] for figure in figures]


def test_nine_tasks_are_scored_and_a_judge_is_added_without_asking_again(server, benchmark):
    models = (f"{server.url}mute", f"{server.url}able")
    found = benchmark(*models)
    assert values(found, "able") == [1] * 5 + [None] * 4
    assert values(found, "mute") == [0, 0, pytest.approx(2 / 3), 0.5, 0] + [None] * 4
    assert [task["status"] for task in found["tasks"].values()] == ["scored"] * 5 + ["unjudged"] * 4
    for task in found["tasks"].values():
        assert task["unparsable"] == {"mute": task["items"]["all"], "able": 0}
    (difference,) = found["tasks"]["mistake_location"]["figures"]["all"]["differences"].values()
    assert difference == {"value": 0.5, "interval": [0.5, 0.5], "problems": 6}
    assert found["lineage_known"] == {"mute": False, "able": False}
    assert {(body["temperature"], body["max_tokens"]) for body in server.bodies} == {(0, 2048)}
    assert not re.search(f"{TEACHER}|1,200| 300", json.dumps(server.bodies))

    server.bodies.clear()
    found = benchmark(*models, "--judge", f"{server.url}judge", "--reuse-answers")
    assert (values(found, "able")[5:], values(found, "mute")[5:]) == ([1] * 4, [0] * 4)
    assert (found["judge"], {body["model"] for body in server.bodies}) == ("judge", {"judge"})
    assert {found["tasks"][name]["status"] for name in JUDGED} == {"not_comparable"}
    assert found == json.loads(Path("out/mathtutorbench/results.json").read_bytes())
    assert len(Path(found["answers"]).read_text("utf-8").splitlines()) == 2 * (6 * 6 + 3 * 12)


def test_a_judge_that_cannot_judge_is_found_before_any_model_answers(server, tutorloop):
    with toys.judge(lambda body: "I like both.") as judge:
        code, _, err = tutorloop("evaluate", f"{server.url}able", *BENCHMARK, "--judge", judge.url)
    assert (code, "--judge: it gave no verdict" in err, server.bodies) == (2, True, [])


def test_the_text_says_what_was_not_run_not_judged_and_not_known(server, tutorloop):
    Path("public", TASKS["socratic_questioning"].file).unlink()
    code, out, _ = tutorloop("evaluate", f"{server.url}mute", f"{server.url}able", *BENCHMARK, "--limit", 2)
    assert code == 0
    for expected in (
        r"socratic_questioning +BLEU +not run",
        r"pedagogy_following +win rate +2 +unjudged +unjudged +unjudged\n",
        r"mistake_location +micro-F1 +2 +0.500 +1.000 +\+0.500\n",
        r"mistake_location: unparsable +2 +0\n",
        "tutorloop data download mathtutorbench --out public",
        "in tutorloop's words",
        "unknown which of these problems were in the training of mute, able",
    ):
        assert re.search(expected, out), expected


def test_an_interrupted_benchmark_asks_only_for_what_is_missing(server, tutorloop):
    command = ("evaluate", f"{server.url}able", *BENCHMARK, "--tasks", "problem_solving", "mistake_location")
    server.limit = 6
    assert tutorloop(*command)[0] == 2
    server.limit = 18
    assert (tutorloop(*command)[0], len(server.bodies)) == (0, 18)


def test_a_finished_benchmark_asks_its_endpoints_again(server, benchmark):
    command = (f"{server.url}able", "--judge", f"{server.url}judge", "--tasks", JUDGED[0], "--limit", 1)
    benchmark(*command)
    first = [body["model"] for body in server.bodies]
    benchmark(*command)
    assert (set(first), [body["model"] for body in server.bodies]) == ({"able", "judge"}, first * 2)


def test_only_the_benchmarks_own_reward_model_gives_an_unmarked_win_rate(base, server, benchmark):
    classifier = AutoModelForSequenceClassification.from_pretrained(base, num_labels=1)
    for folder, status in ((Path(HUB_NAME).name, "scored"), ("other", "not_comparable")):
        classifier.save_pretrained(folder)
        tiny.tokenizer().save_pretrained(folder)
        found = benchmark(f"{server.url}able", "--judge", folder, "--tasks", JUDGED[0], "--limit", 1)
        assert (found["judge"], found["tasks"][JUDGED[0]]["status"]) == (folder, status)
        assert values(found, "able") in ([0], [1])


def test_problems_of_the_lineage_are_reported_apart(finished, base, benchmark):
    records = [
        record for record in read_records(finished / "data/logs.jsonl") if situation_of(record).problem
    ]
    taught = next(situation_of(record).problem.question for record in records if record.split == "train")
    write_public([taught.upper(), "What is twice 600?", "What is 600 doubled?"])
    options = (*SHORT, "--registry", finished / "registry", "--judge", finished / "run/reward")
    found = benchmark(base, "tiny@1", finished / "run/sft", *options, "--tasks", "problem_solving", JUDGED[0])
    assert list(found["lineage_known"].values()) == [False, True, True]
    for task in found["tasks"].values():
        assert task["items"] == {"all": 3, "trained_on": 1, "not_trained_on": 2}
        assert [figure["problems"] for figure in task["figures"]["not_trained_on"]["models"].values()] == [
            2
        ] * 3

    version = Registry(finished / "registry").resolve("tiny@1")
    provenance = version.manifest.provenance
    held_out = {problem_key(situation_of(r).problem.question) for r in records if r.split == "test"}
    assert held_out
    assert held_out.isdisjoint(provenance.problems)
    assert lists_its_problems(version.folder, provenance)
    assert not lists_its_problems(version.folder, provenance.model_copy(update={"problems": None}))


def test_a_prompt_that_one_model_cannot_read_is_left_out_for_all(base, server, benchmark):
    write_public(["What is twice 600?", "Why? " * 3000])
    found = benchmark(f"{server.url}able", base, *SHORT, "--tasks", "problem_solving")
    task = found["tasks"]["problem_solving"]
    assert (task["items"]["all"], task["too_long"]) == (1, 1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--split", "test"], "do not apply to a benchmark"),
        (["--data", "other"], "give one folder"),
        (["--set", "evaluation.temperature=1"], "fixes every setting but"),
        (["--set", "evaluation.max_new_tokens=0"], "greater than 0"),
        (["--limit", "0"], "--limit"),
        (["--tasks", "singing"], "singing"),
        (["--tasks", "socratic_questioning"], "data download mathtutorbench --out public"),
        (["--tasks", "mistake_location"], "dataset.json, item 1: problem: this key is required"),
        (["--tasks", "problem_solving", "--judge", "SELF"], "would favour its own replies"),
    ],
)
def test_bad_input_is_refused_before_any_model_answers(server, tutorloop, words, message):
    Path("public", TASKS["socratic_questioning"].file).unlink()
    Path("public", TASKS["mistake_location"].file).write_text("[{}]")
    model = f"{server.url}able"
    code, _, err = tutorloop("evaluate", model, *BENCHMARK, *(model if w == "SELF" else w for w in words))
    assert (code, message in err, server.bodies) == (2, True, [])
