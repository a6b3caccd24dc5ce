"""Settlements, roles, accounts and guidelines: what a lead relies on over several weeks."""

import json
import shutil
from pathlib import Path

import pytest

from tests.services.school import PASSWORD, Account, saved
from tests.services.teacher import Teacher
from tests.training.toys import log
from tutorloop.annotation.archive import read_archive
from tutorloop.annotation.argilla import layout
from tutorloop.records import UserError
from tutorloop.records.files import read_records, shipped

KEPT = {"keep": "yes", "teaching_mode": "laboratory", "dialogue_mode": "procedure_guidance"}
KEPT |= {"variant": "next_operation", "path": "Fold"}


def status(school, capsys, *options):
    capsys.readouterr()
    assert school.annotate("status", "--json", *options) == 0
    return json.loads(capsys.readouterr().out)


def labellers(school, folder="labels"):
    assert school.annotate("pull", "--out", folder) == 0
    return [case.labeller.name for case in read_records(Path(folder, "cases.jsonl"))]


def test_a_settlement_outlasts_edits_and_changes_of_lead(school, browser, capsys, monkeypatch):
    one, two = school.account("one"), Teacher(browser, school, "two")
    old, new = Teacher(browser, school, "old", "admin"), Teacher(browser, school, "new")
    stored = school.pushed([log(1), log(2)], "dialogic", "--overlap", 1)
    records = school.records(stored).values()
    one.answer((record, KEPT) for record in records)
    two.account.answer((record, {"keep": "no"}) for record in records)
    assert school.annotate("refer") == 0
    referred = school.queues()[-1]
    first, second = (f"?metadata=item.{item.id}" for item in referred.queue.items)
    old.open(referred, first)
    old.enter(keep="no")
    old.submit()

    two.open(stored, f"{first}&status=submitted")
    two.enter(**KEPT)
    two.submit()
    assert labellers(school) == []
    found = [(d["settled_by"], d["changed_since"]) for d in status(school, capsys)["disputes"]]
    assert found == [(None, []), (old.account.name, [two.account.name])]

    old.open(referred, second)
    old.enter(keep="no")
    school.owner.call("PATCH", f"/users/{old.account.id}", json={"role": "annotator"})
    assert "Only a lead can settle a dispute." in old.refused()
    in_bulk = old.account.refusals((record, KEPT) for record in school.records(referred).values())
    assert in_bulk == ["Only a lead can settle a dispute."] * 2
    school.owner.call("PATCH", f"/users/{new.account.id}", json={"role": "admin"})
    pulled = {path: path.read_bytes() for path in Path("labels").iterdir()}
    with monkeypatch.context() as patch:
        patch.setenv("ARGILLA_API_KEY", new.account.key)
        for command in (["pull", "--out", "labels"], ["pull", "--out", "too-early"], ["status"]):
            assert school.annotate(*command) == 2
            assert "would miss the leads' settlements" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().glob("*/*")} == pulled

    Path("roles.csv").write_text(f"name,role\n{old.account.name},annotator\n{new.account.name},lead\n")
    assert school.annotate("users", "roles.csv") == 0
    assert [own["name"] for own in old.account.api.call("GET", "/me/workspaces")["items"]] == [school.name]
    new.open(referred, second)
    new.enter(**KEPT)
    new.submit()
    monkeypatch.setenv("ARGILLA_API_KEY", new.account.key)
    assert labellers(school, "the-new-leads") == [new.account.name]


def test_a_lead_pulls_an_owners_settlement_and_the_answers_of_one_who_left(school, capsys, monkeypatch):
    one, two, lead = school.account("one"), school.account("two"), school.account("lead", "admin")
    first = school.pushed([log(1)], "dialogic", "--overlap", 1)
    (record,) = school.records(first).values()
    one.answer([(record, KEPT)])
    two.answer([(record, {"keep": "no"})])
    lead.api.call("PATCH", f"/datasets/{first.id}", json={"guidelines": "Be strict."})
    with monkeypatch.context() as patch:  # The owner's push has made the leads' workspace.
        patch.setenv("ARGILLA_API_KEY", lead.key)
        assert (labellers(school), school.annotate("refer")) == ([], 0)
    owner = Account(school, school.owner.call("GET", "/me"))
    owner.answer((referred, KEPT) for referred in school.records(school.queues()[-1]).values())
    school.owner.call("DELETE", f"/workspaces/{school.id}/users/{two.id}")
    with monkeypatch.context() as patch:
        patch.setenv("ARGILLA_API_KEY", lead.key)
        assert labellers(school) == [f"account-{owner.id[:8]}"]
        assert f"account-{two.id[:8]}" in capsys.readouterr().err
    assert labellers(school) == [owner.name]
    archive = read_archive(Path("labels"))
    with monkeypatch.context() as patch:
        patch.setenv("ARGILLA_API_KEY", lead.key)
        assert (labellers(school), read_archive(Path("labels"))) == ([owner.name], archive)

    assert [stored.guidelines.text for stored in school.queues()] == ["Be strict."] * 2
    school.pushed([log(1)], "dialogic", "--replace-guidelines")
    assert "Be strict." not in [stored.guidelines.text for stored in school.queues()]

    school.owner.call("DELETE", f"/workspaces/{school.id}/users/{lead.id}")
    assert school.annotate("refer") == 0
    assert lead.api.call("GET", "/me/workspaces")["items"] == []


def test_deleting_an_account_closes_it_and_keeps_its_answers(school, browser, capsys):
    teacher, idle = Teacher(browser, school, "left"), school.account("idle")
    left, stored = teacher.account, school.pushed([log(1)], "dialogic")
    teacher.open(stored)
    teacher.enter(**KEPT)
    teacher.submit()
    teacher.open(stored, "?status=submitted")
    teacher.enter(keep="no")
    for account in (left, idle):
        school.owner.call("DELETE", f"/users/{account.id}")  # Argilla has no page for this.
    assert "Sign in again" in teacher.refused()
    assert labellers(school) == [left.name]
    assert status(school, capsys)["not_started"] == []
    assert not school.owner.accepts(left.name, PASSWORD)
    with pytest.raises(UserError, match="refused the API key"):
        left.api.call("GET", "/me")
    assert idle.id not in str(school.owner.call("GET", "/users"))
    assert school.account("left").id != left.id  # The name is free.


def test_a_submitted_answer_is_no_draft_and_its_withdrawal_is_told(school, browser, capsys):
    teacher, stored = Teacher(browser, school, "teacher"), school.pushed([log(1)], "dialogic")
    account, page, (record,) = teacher.account, teacher.page, school.records(stored).values()
    assert "Teaching mode" in account.refusals([(record, {"keep": "yes"})])[0]
    teacher.open(stored)
    teacher.enter(**KEPT)
    teacher.send(".button--draft")
    assert labellers(school) == []
    teacher.submit()

    teacher.open(stored, "?status=submitted")
    assert "cannot become a draft" in teacher.refused(".button--draft")
    assert "cannot become a draft" in account.refusals([(record, KEPT)], "draft")[0]  # As in the bulk view.
    asked = []
    page.once("dialog", lambda dialog: asked.append(dialog.message) or dialog.dismiss())
    page.keyboard.press("Backspace")
    assert (labellers(school), "Withdraw your answer?" in asked[0]) == ([account.name], True)

    page.once("dialog", lambda dialog: dialog.accept())
    teacher.send(".button--discard")
    school.owner.call("DELETE", f"/users/{account.id}")  # The withdrawal outlasts the account.
    assert labellers(school) == []
    assert f"{account.name}'s answer to item {record['external_id']}" in capsys.readouterr().err
    withdrawn = status(school, capsys, "--pulled", "labels")["withdrawn"]
    assert [one["annotator"] for one in withdrawn] == [account.name]


def test_a_leads_guidelines_outlast_a_push_and_reach_the_next_batch(school, browser, capsys):
    def guidelines():
        return [stored.guidelines.text for stored in school.queues()]

    first = school.pushed([log(1)], "rating", "--batch", "week-1")
    Teacher(browser, school, "lead", "admin").begin_guidelines_with(first, "Be strict. ")
    shutil.copytree(shipped("annotation"), "own")
    Path("own/guidelines/rating.en.md").write_text("From a file.")
    second = school.pushed([log(1), log(2)], "rating", "--batch", "week-2", "--tasks", "own")
    assert guidelines() == [f"Be strict. {first.guidelines.text.strip()}"] * 2
    err = capsys.readouterr().err
    assert ("--replace-guidelines" in err, "without tutorloop's mends" in err) == (True, False)
    assert [own.queue.name.split()[0] for own in (first, second)] == ["week-1", "week-2"]
    assert [(p["batch"], p["items"]) for p in status(school, capsys)["progress"]] == [
        ("week-1", 1),
        ("week-2", 1),
    ]
    school.pushed([log(1)], "rating", "--tasks", "own", "--replace-guidelines")
    assert [text.splitlines()[0] for text in guidelines()] == ["From a file."] * 2
    assert school.annotate("push", saved([log(3)]), "--task", "rating", "--batch", "w" * 200) == 2


def test_a_wider_tree_reaches_the_dataset_and_its_answers_and_the_latest_edit_stays_the_latest(school):
    (record,) = school.records(school.pushed([log(1)], "dialogic")).values()
    school.account("teacher").answer([(record, KEPT | {"variant": "pump"})])
    assert labellers(school) == []
    school.pushed([log(2)], "dialogic", "--batch", "week-2")
    for stored, text in zip(school.queues()[::-1], ("Earlier edit", "Latest edit"), strict=True):
        school.owner.call("PATCH", f"/datasets/{stored.id}", json={"guidelines": text})
    task = shutil.copytree(shipped("annotation"), Path("own")) / "tasks/dialogic.yaml"
    task.write_text(task.read_text("utf-8").replace("[next_operation,", "[next_operation, pump,"), "utf-8")
    school.pushed([log(1)], "dialogic", "--tasks", "own")
    assert len(labellers(school)) == 1
    third = school.pushed([log(3)], "dialogic", "--tasks", "own", "--batch", "week-3")
    assert third.guidelines.text == "Latest edit"


def test_a_minimum_changed_in_argilla_reopens_its_items_and_counts_in_the_status(school, capsys):
    one, two, stored = school.account("one"), school.account("two"), school.pushed([log(1)], "dialogic")
    (record,) = school.records(stored).values()
    one.answer([(record, KEPT)])
    for minimum, state, progress in ((3, "pending", (0, 2)), (1, "completed", (1, 0))):
        distribution = {"strategy": "overlap", "min_submitted": minimum}
        school.owner.call("PATCH", f"/datasets/{stored.id}", json={"distribution": distribution})
        assert [shown["status"] for shown in two.visible(stored)] == [state]
        assert labellers(school) == [one.name]
        for options in ((), ("--pulled", "labels")):
            rows = status(school, capsys, *options)["progress"]
            assert [(row["finished"], row["answers_wanted"]) for row in rows] == [progress]


def test_a_dataset_and_an_archive_of_release_0_1_0_are_found_and_pulled_whole(school):
    """That release's datasets had no batch, and no note of the guidelines that were pushed."""
    archive = shutil.copytree(Path(__file__).parents[1] / "surface/v1/labels", Path("labels"))
    before = read_archive(archive)
    stored = school.pushed([log(1)], "rating")
    metadata = {layout.KEY: stored.queue.model_dump_json(exclude={"items", "batch"})}
    edits = {"metadata": metadata | {layout.PUSHED_GUIDELINES: None}, "guidelines": "Be strict."}
    school.owner.call("PATCH", f"/datasets/{stored.id}", json=edits)
    (record,) = school.records(stored).values()
    school.account("teacher").answer([(record, {"overall": "4"})])

    again = school.pushed([log(1)], "rating", "--batch", "week-9")
    assert (again.id, again.queue.batch, again.guidelines.text) == (stored.id, None, "Be strict.")
    assert school.annotate("pull", "--out", "labels") == 0
    answers = [a for queue in read_archive(archive) for item in queue.items for a in item.answers]
    assert answers[:-1] == [a for queue in before for item in queue.items for a in item.answers]
    assert answers[-1].values == {"overall": "4"}
