import pytest

from tests.training.toys import ranking
from tutorloop.records import Judgement, UserError
from tutorloop.records.files import shipped
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.wording import wordings_beside
from tutorloop.training.reward.data import reward_data
from tutorloop.training.settings import Exclusions

RUBRICS = read_rubrics(shipped("reward"))


@pytest.mark.parametrize("exclude", [Exclusions(annotators=["careless"]), Exclusions(batches=["week-2"])])
def test_an_annotator_or_a_batch_is_left_out_and_counted(renderer, exclude):
    careless = Judgement(annotator={"kind": "model", "name": "careless"}, batch="week-2", ranks=[3, 2, 1])
    rankings = [
        ranking(0).model_copy(update={"judgements": (*ranking(0).judgements, careless)}),
        ranking(1).model_copy(update={"judgements": (careless,)}),
    ]
    data = reward_data(rankings, RUBRICS, renderer, exclude)
    assert data.groups == reward_data([ranking(0)], RUBRICS, renderer, Exclusions()).groups
    assert data.counts["judgements left out: excluded"] == 2
    assert data.counts["rankings left out: not judged"] == 1
    with pytest.raises(UserError, match="no judgement has"):
        reward_data([ranking(0)], RUBRICS, renderer, exclude)


def test_negatives_stay_within_their_split_and_out_of_the_judged_outputs(renderer):
    rankings = [ranking(n).model_copy(update={"problem_key": f"key-{n}"}) for n in range(40)]
    data = reward_data(rankings, RUBRICS, renderer, Exclusions())
    data.make_negatives("train", wordings_beside(shipped("reward"))[0], 1, 0, renderer)
    training = data.within("train")
    assert [i for i, group in enumerate(data.groups) if group.negatives] == training != list(range(40))
    negatives = [negative for group in data.groups for negative in group.negatives]
    assert all(negative.origin in training and negative.row >= 3 for negative in negatives)
    assert any(negative.fault == "other_dialogue" for negative in negatives)
    assert data.counts["made negatives in train"] == len(negatives)
    assert all(len(group.comparison.outputs) == 3 for group in data.groups)
