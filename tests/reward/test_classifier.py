import pytest
import torch
from transformers import AutoModelForSequenceClassification

from tests import tiny
from tests.reward.toys import classifier
from tutorloop.records import ReplyInput, Turn, UserError
from tutorloop.reward.classifier import ClassifierScorer
from tutorloop.skills.examples import Example

ASKED = Example(ReplyInput(turns=[Turn(role="student", content="Is it 13?")]), "Try again.")


def logits(folder, scorer):
    batch = {key: torch.tensor([row]) for key, row in scorer.encode(ASKED).items()}
    return AutoModelForSequenceClassification.from_pretrained(folder)(**batch).logits[0].detach()


@pytest.mark.parametrize(
    ("architecture", "template", "ending"),
    [("llama", "smollm2", "assistant\nTry again.<|im_end|>\n"), ("bert", None, "Is it 13?Try again.")],
)
def test_the_score_is_its_output_on_the_whole_dialogue(tmp_path, architecture, template, ending):
    scorer = ClassifierScorer(classifier(tmp_path, architecture, template))
    assert tiny.tokenizer().decode(scorer.encode(ASKED)["input_ids"]).endswith(ending)
    scores = scorer.score_sampled([Example(ASKED.input, ""), ASKED, Example(ASKED.input, "word " * 3000)])
    assert scores[1:] == [pytest.approx(float(logits(tmp_path, scorer)[0])), None]
    assert scores[0] != scores[1]


def test_among_several_labels_the_score_is_the_log_odds_of_the_one_named(tmp_path):
    classifier(tmp_path, num_labels=3, id2label={0: "poor", 1: "good", 2: "fair"})
    for label in (None, "best"):
        with pytest.raises(UserError, match="set `label` to one of poor, good, fair"):
            ClassifierScorer(tmp_path, label)
    scorer = ClassifierScorer(tmp_path, "good")
    expected = float(logits(tmp_path, scorer).softmax(0)[1].logit())
    assert scorer.score_sampled([ASKED]) == [pytest.approx(expected, abs=1e-5)]


def test_a_model_without_a_head_or_with_a_broken_one_gives_no_score(tmp_path, base):
    with pytest.raises(UserError, match="this is no reward model"):
        ClassifierScorer(base)
    model = AutoModelForSequenceClassification.from_pretrained(classifier(tmp_path))
    model.score.weight.data.fill_(float("nan"))
    model.save_pretrained(tmp_path)
    with pytest.raises(UserError, match="scored nan"):
        ClassifierScorer(tmp_path).score_sampled([ASKED])
