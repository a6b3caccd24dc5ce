import pytest

from tests.training.toys import ranking
from tutorloop.records import Judgement, UserError
from tutorloop.records.files import shipped
from tutorloop.records.rubric import read_rubrics
from tutorloop.reward.spoiling import read_wordings
from tutorloop.training.reward_data import reward_data
from tutorloop.training.settings import Exclusions

RUBRICS = read_rubrics(shipped("reward"))


@pytest.mark.parametrize("exclude", [Exclusions(annotators=["careless"]), Exclusions(batches=["week-2"])])
def test_an_annotator_or_a_batch_is_left_out_and_counted(encoder, exclude):
    careless = Judgement(annotator={"kind": "model", "name": "careless"}, batch="week-2", ranks=[3, 2, 1])
    rankings = [
        ranking(0).model_copy(update={"judgements": (*ranking(0).judgements, careless)}),
        ranking(1).model_copy(update={"judgements": (careless,)}),
    ]
    data = reward_data(rankings, RUBRICS, encoder, exclude)
    assert data.sheets == reward_data([ranking(0)], RUBRICS, encoder, Exclusions()).sheets
    assert data.counts["judgements left out: excluded"] == 2
    assert data.counts["rankings left out: not judged"] == 1
    with pytest.raises(UserError, match="no judgement has"):
        reward_data([ranking(0)], RUBRICS, encoder, exclude)


def test_negatives_stay_within_their_split_and_out_of_the_judged_outputs(encoder):
    rankings = [ranking(n).model_copy(update={"problem_key": f"key-{n}"}) for n in range(40)]
    data = reward_data(rankings, RUBRICS, encoder, Exclusions())
    data.make_negatives("train", read_wordings(shipped("reward") / "probes")[0], 1, 0, encoder)
    training = data.within("train")
    assert [i for i, sheet in enumerate(data.sheets) if sheet.negatives] == training != list(range(40))
    negatives = [negative for sheet in data.sheets for negative in sheet.negatives]
    assert all(negative.origin in training and negative.row >= 3 for negative in negatives)
    assert any(negative.fault == "other_dialogue" for negative in negatives)
    assert data.counts["made negatives in train"] == len(negatives)
    assert all(len(sheet.comparison.outputs) == 3 for sheet in data.sheets)
