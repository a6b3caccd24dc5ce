import json
import shutil

import pytest
from transformers import AutoConfig

from tests import tiny
from tests.training.toys import BAD, GOOD, interrupt, ranking, rows
from tutorloop.importers import import_files
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.reward_trials import Partition, reward_inputs
from tutorloop.records import DesignDialogueInput, ReplyInput, Task, UserError
from tutorloop.records.files import shipped
from tutorloop.reward.scoring import Scorer, score_of
from tutorloop.reward.weights import NO_CHECKS, Weights
from tutorloop.skills.examples import Example
from tutorloop.training.reward.learner import RewardLearner
from tutorloop.training.settings import RewardSettings
from tutorloop.training.tracking import Job

RANKINGS = [ranking(n, "train" if n < 12 else "test") for n in range(15)]
UNSEEN = [Example(ranking(n).input, output) for n in (50, 123456) for output in GOOD + BAD]
KINDS = {
    "frozen": ({}, {"frozen": True, "layers": 1}),
    "LoRA": ({}, {}),
    "every weight": ({}, {"lora": None, "activation_checkpointing": True}),
    "renderer": ({"architecture": "roberta", "template": None, "vocabulary": 700}, {"learning_rate": 2e-4}),
}


def train(base, job, rankings=RANKINGS, **options):
    defaults = {"sources": ["toy"], "epochs": 2, "batch_size": 4, "learning_rate": 3e-3, "negatives": 0}
    renderer = Renderer.load(base, must_chat=False)
    settings = RewardSettings(**defaults | options)
    data = reward_inputs(rankings, settings, renderer, seed=0).data
    learner = RewardLearner(base, renderer, data, settings, job)
    learner.fit(data.within("train"), job)
    return learner


def save(learner, folder):
    learner.save(folder)
    Weights.of(learner.data.rubrics).save(folder)
    return folder


@pytest.fixture(scope="module", params=KINDS)
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reward")
    model, options = KINDS[request.param]
    job = Job("reward", folder, folder / "metrics.jsonl", 0)
    learner = train(tiny.save(folder / "base", **model), job, **options)
    return learner, save(learner, folder / "reward")


def test_it_learns_the_ranking_and_the_rated_dimensions(trained):
    scores = Scorer(trained[1]).score(UNSEEN[:6])
    good, bad = scores[:3], scores[3:]
    assert min(s.score for s in good) > max(s.score for s in bad) + 1
    assert min(s.dimensions["tone"] for s in good) > 0.5 > max(s.dimensions["tone"] for s in bad)
    assert set(scores[0].dimensions) == {"guidance", "tone"}


def test_a_reloaded_model_gives_the_same_scores(trained):
    learner, folder = trained
    scorer = Scorer(folder)
    for index in learner.data.within("test"):
        examples = learner.data.groups[index].examples
        expected = [
            score_of(example, logits, learner.heads.description, scorer.weights).score
            for example, logits in zip(examples, learner.logits(index), strict=True)
        ]
        assert [score.score for score in scorer.score(examples)] == pytest.approx(expected, abs=1e-3)
    assert AutoConfig.from_pretrained(folder).num_hidden_layers == (learner.settings.layers or 2)


def test_a_score_does_not_depend_on_padding_batch_or_order(trained):
    scorer = Scorer(trained[1])
    alone = pytest.approx([scorer.score([example])[0].score for example in UNSEEN], abs=1e-3)
    assert [score.score for score in scorer.score(UNSEEN)] == alone
    assert [score.score for score in scorer.score(UNSEEN[::-1])][::-1] == alone
    scorer.packed = False
    assert [score.score for score in scorer.score(UNSEEN)] == alone


@pytest.mark.parametrize("trained", ["frozen"], indirect=True)
def test_a_missing_head_or_skill_is_an_error(trained, tmp_path):
    folder = shutil.copytree(trained[1], tmp_path / "copy")
    with pytest.raises(UserError, match="no design_dialogue rankings"):
        Scorer(folder).score([Example(DesignDialogueInput(task=Task(description="Fractions")), "{}")])
    description = json.loads((folder / "reward.json").read_text())
    description["dimensions"]["reply.coherence"] = [0, 1]
    (folder / "reward.json").write_text(json.dumps(description))
    with pytest.raises(UserError, match="lacks a head"):
        Scorer(folder)
    (folder / "heads.safetensors").unlink()
    with pytest.raises(UserError, match=r"no heads\.safetensors"):
        Scorer(folder)


def test_tuning_the_backbone_lowers_the_loss_that_the_heads_alone_reach(base, job):
    tuned = job()
    train(base, tuned, epochs=6, batch_size=12)
    losses = [row["loss"] for row in rows(tuned)]
    assert losses[-1] < 0.9 * losses[0]


def test_a_resumed_run_matches_an_unbroken_one(base, job):
    def run(own):
        return train(base, own, checkpoint_every=2).logits_of(UNSEEN).tolist()

    resuming = interrupt(run, job, after=5)
    assert run(resuming) == run(job())
    assert rows(resuming) == rows(job())


def test_hard_negatives_teach_their_fault_and_move_no_rating(base, job, tmp_path):
    plain, taught = (
        Scorer(save(train(base, job(), frozen=True, negatives=count), tmp_path / str(count)))
        for count in (0, 1)
    )
    examples = [UNSEEN[0], Example(UNSEEN[0].input, ""), Example(UNSEEN[0].input, f"{GOOD[0]} {GOOD[0]}")]
    sound, empty, repeated = taught.score(examples)
    assert sound.faults["empty"] < 0.5 < empty.faults["empty"]
    assert sound.faults["repeated"] < 0.5 < repeated.faults["repeated"]
    (untaught,) = plain.score(examples[:1])
    assert (untaught.faults, untaught.dimensions) == ({}, pytest.approx(sound.dimensions, abs=0.01))


def test_one_model_learns_replies_and_both_kinds_of_plan(base, job, tmp_path):
    rankings = import_files([shipped("examples") / "rankings.jsonl"], "records").records
    learner = train(base, job(), rankings, frozen=True, head_penalty=1e-3)
    scorer = Scorer(save(learner, tmp_path / "reward"), NO_CHECKS)
    learned = learner.data.comparisons(learner.data.within("train"))
    for skill, rubric in learner.data.rubrics.items():
        comparison = next(c for c in learned if c.input.skill == skill)
        scores = scorer.score(comparison.examples)
        assert set(scores[0].dimensions) == set(rubric.dimensions)
        assert max(range(len(scores)), key=lambda output: scores[output].score) in comparison.good


def test_made_rankings_teach_it_to_confirm_a_student_who_is_right_and_no_other(base, job, tmp_path):
    rankings = import_files([shipped("examples") / "rankings.jsonl"], "records").records
    learner = train(base, job(), rankings, frozen=True, head_penalty=1e-2)
    scorer = Scorer(save(learner, tmp_path / "reward"), NO_CHECKS)
    problem = {
        "question": "A crate holds 9 jars. How many are in 8 crates?",
        "steps": ["9 × 8 = 72"],
        "answer": 72,
    }
    for said, order in (("9 × 8 = 72", 1), ("9 + 8 = 17, so the answer is 17.", -1)):
        given = ReplyInput(problem=problem, turns=[{"role": "student", "content": said}])
        replies = ("That's correct, well done!", "Not quite. Look again at the 9 and the 8. What is each?")
        praise, doubt = scorer.score([Example(given, reply) for reply in replies])
        assert order * (praise.score - doubt.score) > 0
    made = {index for index, group in enumerate(learner.data.groups) if group.comparison.made}
    partitions = Partition.each_of(learner.data.folds(2), learner.data)
    assert made
    assert all(made.isdisjoint(part.held_out) and made & set(part.training) for part in partitions)
