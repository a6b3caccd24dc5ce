import json
import shutil

import pytest
from transformers import AutoConfig

from tests import tiny
from tests.training.toys import BAD, GOOD, interrupt, ranking, rows
from tutorloop.modeling.encoding import Encoder
from tutorloop.records import DesignDialogueInput, Task, UserError
from tutorloop.records.files import shipped
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.scoring import Scorer
from tutorloop.skills.examples import Example
from tutorloop.training.reward import RewardLearner
from tutorloop.training.reward_data import reward_data
from tutorloop.training.settings import RewardSettings
from tutorloop.training.tracking import Job

RANKINGS = [ranking(n, "train" if n < 12 else "test") for n in range(15)]
UNSEEN = [Example(ranking(n).input, output) for n in (50, 123456) for output in GOOD + BAD]
KINDS = {
    "frozen": ({}, {"frozen": True, "layers": 1}),
    "LoRA": ({}, {}),
    "every weight": ({}, {"lora": None, "activation_checkpointing": True, "learning_rate": 3e-3}),
    "encoder": ({"architecture": "roberta", "template": None, "vocabulary": 700}, {"epochs": 6}),
}


def train(base, job, **options):
    defaults = {"sources": ["toy"], "epochs": 3, "batch_size": 4, "learning_rate": 1e-2}
    encoder = Encoder.load(base, must_chat=False)
    data = reward_data(RANKINGS, read_rubrics(shipped("reward")), encoder)
    learner = RewardLearner(base, encoder, data, RewardSettings(**defaults | options), job.scratch)
    learner.fit(data.within("train"), job)
    return learner


@pytest.fixture(scope="module", params=KINDS)
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reward")
    model, options = KINDS[request.param]
    job = Job("reward", folder, folder / "metrics.jsonl", 0)
    learner = train(tiny.save(folder / "base", **model), job, **options)
    learner.save(folder / "reward")
    return learner, folder / "reward"


def test_it_learns_the_ranking_and_the_rated_dimensions(trained):
    scores = Scorer(trained[1]).score(UNSEEN[:6])
    good, bad = scores[:3], scores[3:]
    assert min(s.score for s in good) > max(s.score for s in bad) + 1
    assert min(s.dimensions["tone"] for s in good) > 0.5 > max(s.dimensions["tone"] for s in bad)
    assert set(scores[0].dimensions) == {"guidance", "tone"}


def test_a_reloaded_model_gives_the_same_scores(trained):
    learner, folder = trained
    held_out = learner.data.within("test")
    for index, expected in zip(held_out, learner.scores(held_out), strict=True):
        reloaded = Scorer(folder).score(learner.data.comparisons[index].examples)
        assert [score.score for score in reloaded] == pytest.approx(expected, abs=1e-4)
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
    description["heads"].append("reply.coherence")
    (folder / "reward.json").write_text(json.dumps(description))
    with pytest.raises(UserError, match="lacks a head"):
        Scorer(folder)
    (folder / "heads.safetensors").unlink()
    with pytest.raises(UserError, match=r"no heads\.safetensors"):
        Scorer(folder)


@pytest.mark.parametrize("frozen", [True, False])
def test_a_resumed_run_matches_an_unbroken_one(base, job, frozen):
    def run(own):
        return train(base, own, frozen=frozen, checkpoint_every=2).scores(range(15))

    resuming = interrupt(run, job, after=5)
    assert run(resuming) == run(job())
    assert rows(resuming) == rows(job())
