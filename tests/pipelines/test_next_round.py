"""What a round takes from the tutor's own exports, and what it does with few labels."""

import shutil
from itertools import count
from pathlib import Path

import pytest
from safetensors.torch import load_file

from tests import tiny
from tests.project import sets
from tests.tutor.school import COURSE, Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.gate_outlook import gate_warnings
from tutorloop.pipelines.plan import plan_of
from tutorloop.pipelines.recipe import load_recipe
from tutorloop.pipelines.reviewed import UNRATED, reviewed
from tutorloop.pipelines.skipping import fitted_to_data
from tutorloop.pipelines.sources import read_sources
from tutorloop.pipelines.stages.base import Context
from tutorloop.pipelines.stages.judge import reply_rubric
from tutorloop.records import DialogueRating, Exercise, Labeller, Log, UserError
from tutorloop.records.files import read_records, shipped, write_records
from tutorloop.records.splits import problem_key, split_of
from tutorloop.registry import Registry
from tutorloop.tutor.erasing import erase
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.people import Newcomer

BETTER = "How many pens are in the full boxes alone?"
RATING = DialogueRating(annotator=Labeller(kind="person", name="Ana"), overall=5, task_version="1")
ALL_STAGES = ["sft", "reward", "judge", "ppo", "evaluation", "gate"]


@pytest.fixture(scope="module")
def roomy(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("roomy"), max_position_embeddings=8192)


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def export(tutorloop):
    def run(out, *options):
        assert tutorloop("logs", "export", "--out", f"labels/{out}", *options)[0] == 0

    return run


def correction(store, split="train"):
    """Gives a lesson on a problem of this split. Returns a function that sets a teacher's better reply."""
    task = COURSE["tasks"][0]
    questions = (f"Shop {number}. {task['question']}" for number in count())
    question = next(own for own in questions if split_of(problem_key(own)) == split)
    tutor = open_school(store, Scripted(), course={"tasks": [task | {"question": question}]})
    (pupil := Pupil(tutor)).start()
    pupil.say("18")
    store.people.add([Newcomer("Test Teacher", "teacher")])
    teacher = store.people.named("Test Teacher").id
    return lambda text: store.reviews.improve(pupil.id, 1, 2, teacher, text)


def recipe(*overrides):
    return load_recipe("next-round", ["data_dir=labels", *overrides])


def imitated(*overrides):
    given = recipe(*overrides)
    allowed = reviewed(given, read_sources(given), given.sft.sources)
    return [
        e.output for own in allowed.sources.values() for record in own for e in allowed.examples_of(record)
    ]


def stages(*overrides):
    fitted = fitted_to_data(given := recipe(*overrides), read_sources(given))
    return [name for name in ALL_STAGES if getattr(fitted, name)]


def rate(exported):
    logs = [log.model_copy(update={"ratings": (RATING,)}) for log in read_records(Path("labels", exported))]
    write_records(Path("labels/pulled/logs.jsonl"), logs)
    return logs


def test_one_better_reply_is_taught_and_nothing_is_promoted(store, export, roomy, tutorloop):
    correction(store)(BETTER)
    export("week-2/logs.jsonl")
    tutorloop("models", "add", roomy, "--name", "tutor")
    before = Registry().promote("tutor@1", by="Ana", force_reason="the first")
    values = sets("data_dir=labels", "name=tutor", "model=tutor@production")
    code, out, err = tutorloop("run", "next-round", "--out", "run", *values)
    assert code == 0, err
    said_first = err.partition("Checking the models")[0]
    assert (
        "reward: skipped, because there are too few rankings for a reward model: 1 in the train" in said_first
    )
    assert all(f"{name}: skipped" in said_first for name in ALL_STAGES[1:])
    assert ("left out 1 log that the tutor wrote itself" in err, "The gate was skipped" in out) == (
        True,
        True,
    )

    counts, after = RunFolder(Path("run")).require("sft").counts, Registry().resolve("tutor@candidate")
    assert {what: n for what, n in counts.items() if what.startswith("examples of")} == {
        "examples of reply": 1
    }
    assert (counts[UNRATED], after.manifest.provenance.batches) == (1, ("better-replies",))
    assert after.manifest.provenance.recipe == "next-round"
    assert "Trained from tutor@1, which was tutor@production." in Path("run/report.html").read_text("utf-8")
    assert "1 example of reply" in err
    old, new = (load_file(version.folder / "model.safetensors") for version in (before, after))
    assert any(not old[name].equal(new[name]) for name in old)
    assert (tutorloop("models", "promote", "tutor@2")[0], Registry().production("tutor").number) == (2, 1)


def test_a_better_reply_on_a_held_out_problem_is_not_taught_and_the_run_says_why(store, export):
    correction(store, "test")(BETTER)
    export("week-2.jsonl")
    with pytest.raises(UserError, match=r"too little to train on\n.*1 record left out: held out"):
        stages()


def test_a_large_import_does_not_crowd_a_better_reply_out_of_the_budget(store, export, roomy):
    correction(store)(BETTER)
    export("week-2.jsonl")
    shutil.copy(shipped("examples") / "logs.jsonl", "labels")
    values = (f"model={roomy}", "sft.token_budget=1", "evaluation=null", "judge=null", "gate=null")
    counts = plan_of(recipe(*values), RunFolder(Path("run"))).stages["sft"].counts
    assert {what: n for what, n in counts.items() if what.startswith("records from")} == {
        "records from rankings": 1
    }


@pytest.mark.parametrize(
    ("files", "overrides", "expected"),
    [
        (["logs", "rankings"], [], ALL_STAGES),
        (["logs"], [], ["sft", "evaluation"]),
        (["logs"], ["judge=null", "gate.judge=a/critic"], ["sft", "evaluation", "gate"]),
        (["logs", "rankings"], ["sft.sources={cases: 1}"], ALL_STAGES[1:]),
        (["logs", "rankings"], ["evaluation.sources=[cases]"], ["sft", "reward", "ppo"]),
        (["logs"], ["optional_stages=false"], ALL_STAGES),
    ],
)
def test_only_the_stages_that_lack_data_are_skipped_with_those_that_need_them(files, overrides, expected):
    Path("labels").mkdir()
    for name in files:
        shutil.copy(shipped("examples") / f"{name}.jsonl", "labels")
    assert stages(*overrides) == expected


def test_the_latest_export_decides_which_better_replies_are_taught(store, export):
    improve = correction(store)
    # The folders' names are not in the order of time.
    for name, text in (
        ("week-9", BETTER),
        ("week-10", "What is in one box?"),
        ("week-11", None),
        ("a", BETTER),
    ):
        improve(text)
        export(f"{name}.jsonl")
        assert set(imitated()) == {text} - {None}
    erase(store.people.named("Test Teacher"), store)
    export("last.jsonl")
    assert imitated() == []
    assert read_sources(recipe())["rankings"].counts["left out: superseded by a later export"] >= 2


def test_an_export_supersedes_neither_another_schools_replies_nor_annotators_rankings(store, export):
    (improve := correction(store))(BETTER)
    export("week-2.jsonl")
    with Store("other.db") as other:
        correction(other)("What is in one box?")
    export("other.jsonl", "--database", "other.db")
    assert set(imitated()) == {BETTER, "What is in one box?"}

    (ranking,) = read_records(Path("labels/week-2-better/rankings.jsonl"))
    judgement = ranking.judgements[0].model_copy(update={"task_version": "1", "better": "Why 18?"})
    write_records(
        Path("labels/pulled/rankings.jsonl"), [ranking.model_copy(update={"judgements": (judgement,)})]
    )
    improve(None)
    export("week-3.jsonl")
    assert set(imitated()) == {"Why 18?", "What is in one box?"}


def test_the_tutors_own_log_is_a_prompt_until_it_is_rated_and_a_replaced_turn_is_never_imitated(
    store, export, roomy
):
    improve = correction(store)
    export("week-2/logs.jsonl")
    assert imitated() == []
    own = imitated("data.logs.imitate_own=true")
    (log,) = rate("week-2/logs.jsonl")
    replies = {log.turns[0].content, log.turns[2].content}
    assert set(imitated()) == replies < set(own) == set(imitated("data.logs.imitate_own=true"))
    improve(BETTER)
    export("week-3.jsonl")
    assert set(imitated()) == {log.turns[0].content, BETTER}

    Path("labels/pulled/logs.jsonl").unlink()
    values = [f"model={roomy}", "ppo={sources: [logs], rewards: [{function: 'one.py:score'}]}"]
    Path("one.py").write_text("def score(examples): return [1] * len(examples)")
    left_out, taught = (
        plan_of(recipe(*values, f"data.logs.imitate_own={choice}"), RunFolder(Path("run"))).stages
        for choice in ("false", "true")
    )
    assert (left_out["sft"].counts["examples of reply"], taught["sft"].counts["examples of reply"]) == (1, 2)
    assert left_out["sft"].inputs != taught["sft"].inputs
    assert left_out["ppo"].counts["prompts"] == taught["ppo"].counts["prompts"] == 2


def test_a_dialogue_that_grew_is_taught_once_and_only_as_far_as_it_was_rated(store, export, roomy):
    correction(store)
    export("week-3/logs.jsonl")
    (grown,) = read_records(Path("labels/week-3/logs.jsonl"))
    # The earlier export did not know a name that the later one masks.
    opening = grown.turns[0].model_copy(update={"content": "Hello, Mia. What do we know?"})
    short = Log(**dict(grown) | {"id": "", "turns": (opening, grown.turns[1])})
    write_records(Path("labels/week-2/logs.jsonl"), [short])

    def taught(*overrides):
        counts = plan_of(recipe(f"model={roomy}", *overrides), RunFolder(Path("run"))).stages["sft"].counts
        return {what.split()[-1]: n for what, n in counts.items() if what.startswith("examples of")}

    rate("week-2/logs.jsonl")
    assert taught() == {"reply": 1}
    Path("labels/pulled").rename("labels/earlier")
    rate("week-3/logs.jsonl")
    assert taught() == {"reply": 2}
    assert taught("data.logs.imitate_own=true") == {"reply": 2, "design_lesson": 1, "design_dialogue": 1}


def warnings(*overrides):
    given = recipe(*overrides)
    context = Context(given, RunFolder(Path("run")), read_sources(given))
    return list(gate_warnings(context, reply_rubric(None)))


def test_what_the_gate_will_lack_is_said_before_training(roomy, tutorloop):
    rankings = list(read_records(shipped("examples") / "rankings.jsonl"))
    write_records(Path("labels/rankings.jsonl"), rankings)
    shutil.copy(shipped("examples") / "logs.jsonl", "labels")
    enough = "gate.min_problems=5"
    assert warnings(enough) == []
    assert "cannot pass: it has 7 held-out problems" in warnings()[0]
    assert "Raise evaluation.prompts" in warnings(enough, "evaluation.prompts=4")[0]

    def ranks_alone(ranking):
        judgements = [own.model_copy(update={"ratings": None}) for own in ranking.judgements if own.ranks]
        return ranking.model_copy(update={"judgements": tuple(judgements)})

    write_records(Path("labels/rankings.jsonl"), map(ranks_alone, rankings))
    (blocked,) = warnings(enough, "gate.allow_unchecked=[planning]")
    assert ("cannot pass" in blocked, "allow_unchecked=[planning, dimensions]" in blocked) == (True, True)
    assert warnings(enough, "judge=null", "gate.judge=a/critic") == []
    values = sets(
        "data_dir=labels", enough, f"model={roomy}", f"judge.backbone={roomy}", "reward=null", "ppo=null"
    )
    code, _, err = tutorloop("run", "next-round", "--out", "run", "--dry-run", *values)
    assert (code, "will leave `dimensions` unchecked" in err, "cannot pass" in err) == (0, True, False), err


def test_the_gate_is_known_not_to_pass_without_reference_answers():
    logs = read_records(shipped("examples") / "logs.jsonl")
    keyless = [
        log.model_copy(update={"problem": Exercise(question=log.subject)}) for log in logs if log.subject
    ]
    write_records(Path("labels/logs.jsonl"), keyless)
    assert any("cannot pass: `leak` will be unchecked" in line for line in warnings())


def test_the_quickstarts_data_reaches_sft_unchanged():
    data = read_sources(given := load_recipe("quickstart"))
    assert reviewed(given, data, data) == (
        {name: dataset.records for name, dataset in data.items()},
        0,
        set(),
    )
