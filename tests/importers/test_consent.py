"""Every person here is a placeholder."""

import pytest

from tutorloop.importers.privacy.consent import consent_in
from tutorloop.records import UserError

AGREES = """consent|Consent to training
Parental Consent (Y/N)|consentGiven|training_consent|Opt-in|OK to train?
Parent agrees|Permission to use data|Use for training|Consent form signed|Has the guardian given permission?
家长是否同意|是否同意用于模型训练|同意（是/否）|监护人授权|家長是否同意|可用于训练|知情同意书|同不同意|同意与否"""
REFUSES = """Opt out|opted_out|optOut|Opt-out of AI training
No consent|Consent withdrawn|Do not use for training
Refused|Exclude from training|do_not_train|不同意|家长是否拒绝|是否撤回同意|未授权|不参与训练"""


def each(text):
    return text.replace("\n", "|").split("|")


@pytest.mark.parametrize("header", each(AGREES))
def test_a_header_that_asks_for_consent_is_understood(header):
    assert [consent_in({"name": "Bo", header: cell}) for cell in ("yes", "否", "")] == ["yes", "no", "blank"]


@pytest.mark.parametrize("header", each(REFUSES))
def test_a_yes_under_a_negated_header_is_a_refusal(header):
    cells = ("yes", "是", "x", "opted out", "no", "")
    assert [consent_in({header: cell}) for cell in cells] == [*["no"] * 4, None, None]


@pytest.mark.parametrize(
    ("answer", "cells"),
    [
        ("yes", "Yes|Y|TRUE|1|1.0|✓|√|Agreed|granted|opted in|是|同意|已同意|已授权|已签署|ｙｅｓ"),
        (
            "no",
            "No.|n|FALSE|0|0.0|×|Declined|not given|withdrawn|opt-out|否|不同意|未同意|拒绝|已撤回|不可以",
        ),
        ("blank", "|-|N/A|—"),
    ],
)
def test_values_are_read_in_both_languages(answer, cells):
    assert {cell: consent_in({"consent": cell}) for cell in each(cells)} == dict.fromkeys(each(cells), answer)


@pytest.mark.parametrize(
    "cell", each("maybe|x|?|yes?|pending|待定|2|-1|yes/no|yes, but not audio|2026-03-01")
)
def test_a_value_in_doubt_is_an_error(cell):
    with pytest.raises(UserError, match=r"'consent' is .* not understood; write yes or no"):
        consent_in({"consent": cell})


@pytest.mark.parametrize(
    "header",
    each(
        "Photo consent|Consent (1 = no)|Opt in/out|Not opted out|GDPR|Training|家长意见|同意拍照"
        "|Consentement|Consnet|Happy for data to be used|Included"
        "|May we use logs?|Use for AI|Parent OK|Include in study|对话可用"
    ),
)
def test_a_header_in_doubt_is_an_error(header):
    with pytest.raises(UserError, match="may be about consent"):
        consent_in({header: "no"})


@pytest.mark.parametrize("note", each("opted out|NO CONSENT|consent_withdrawn|家长不同意|未授权"))
def test_a_refusal_under_any_header_counts(note):
    assert consent_in({"Consent": "yes", "Notes": note}) == "no"
    assert consent_in({"Notes": note}, {"notes": "ignore"}) is None


@pytest.mark.parametrize(
    "note", each("withdrawn|disagree|不同意|Mum does not want his data used|家长说不要用于训练")
)
@pytest.mark.parametrize("header", ["Status", "家长意见"])
def test_a_cell_that_may_refuse_is_an_error(header, note):
    with pytest.raises(UserError, match="may be about consent"):
        consent_in({header: note})


@pytest.mark.parametrize(
    "note", each("no glasses|no data|not solved|received|不吃辣|我同意|cannot use a ruler")
)
def test_other_notes_have_no_say(note):
    assert consent_in({"Notes": note}) is None


def test_other_columns_have_no_say():
    assert (
        consent_in(
            {"Class": "7", "Time allowed": "20 min", "Boarder": "no", "train_step": "1", "Data": "3,4"}
        )
        is None
    )
    assert consent_in({"Consent": "yes", "Consent date": "1 May", "Photo consent": "no"}) == "yes"


def test_one_refusal_outweighs_any_consent():
    assert consent_in({"Pupil consent": "yes", "Parent consent": "no"}) == "no"
    assert consent_in({"Consent": "yes", "Withdrawn": "yes"}) == "no"
    with pytest.raises(UserError, match="may be about consent"):
        consent_in({"Consent": "yes", "Consent withdrawn date": "1 May"})
