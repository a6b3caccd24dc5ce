"""tests/services/test_postgres.py runs some of these again."""

import json

import pytest
from sqlalchemy import event, text

from tests.tutor.old_stores import emptied_at
from tests.tutor.school import COURSE, TITLE, Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.tutor.lesson import Lesson
from tutorloop.tutor.outline import answer_in
from tutorloop.tutor.overview import progress_in
from tutorloop.tutor.store import Store
from tutorloop.tutor.store.tables import metadata

BOXES = COURSE["tasks"][0]["question"]


def taught(tutor, name, *said):
    (pupil := Pupil(tutor, name)).start()
    pupil.say(*said)
    return pupil


def progress(store, class_name=None):
    rows, errors = progress_in(TITLE, store.people.learners(class_name), store, class_name)
    return {row.name: row for row in rows}, errors


def test_the_overview_tells_who_is_stuck_and_which_errors_are_shared(store):
    tutor = open_school(store, Scripted(choose_task="1"))
    Pupil(tutor, "Absent")
    quick, leaver = taught(tutor, "Quick", "47", "63"), taught(tutor, "Leaver")
    taught(tutor, "Stuck", "18", "It is 18", "40")
    taught(tutor, "Recovered", "Is it 18?", "19", "20", "47")
    for _ in range(2):
        leaver.act("leave")
        leaver.start()
    store.reviews.flag(quick.id, 1, "")
    store.people.change(quick.account, class_name="7B")

    rows, (error,) = progress(store)
    assert {name: row.stuck for name, row in rows.items() if row.stuck} == {
        "Stuck": "wrong_answers",
        "Leaver": "not_passing",
    }
    assert (rows["Absent"].last_active, rows["Leaver"].mastery, rows["Leaver"].lessons) == (None, {}, 3)
    assert (rows["Quick"].mastery, rows["Quick"].flagged) == (quick.lesson.profile.mastery, 1)
    assert (error.question, error.attempted, error.answers) == (BOXES, 3, [("18", 2)])
    assert set(error.learners) == {rows["Stuck"].id, rows["Recovered"].id}
    assert progress(store, "7B") == ({"Quick": rows["Quick"]}, [])


def test_tasks_that_ask_the_same_about_different_stories_share_no_errors(store):
    for names, story in (("AB", "Five birds sit, and two fly off."), ("C", "Of nine buns, six are eaten.")):
        task = {"id": names, "description": story, "question": "How many are left?", "answer": "3"}
        tutor = open_school(store, Scripted(), course={"tasks": [task | {"concepts": ["Area"]}]})
        for name in names:
            taught(tutor, f"Pupil {name}", "18")
    _, (error,) = progress(store)
    assert (error.question, error.attempted) == ("Five birds sit, and two fly off.\nHow many are left?", 2)


def test_more_learners_take_no_more_queries_and_no_lesson_is_parsed(store, monkeypatch):
    tutor, counts, queries = open_school(store, Scripted()), [], []
    event.listen(store.database._engine, "before_cursor_execute", lambda *_: queries.append(1))
    for names in ("A", "BCD"):
        for name in names:
            taught(tutor, f"Pupil {name}", "18")
        queries.clear()
        with monkeypatch.context() as patch:
            patch.setattr(Lesson, "model_validate_json", None)
            progress(store)
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("我觉得是18", "18"),
        ("6 × 7 = 42, 42 - 5 = 37", "37"),
        ("(b)", "B"),
        ("（Ｂ）", "B"),
        ("选B", "B"),
        ("-b", "-b"),
        ("It is 1,200", "1200"),
        ("Tom told me", ""),
        ("18, because there are 6 boxes", ""),
    ],
)
def test_only_the_value_of_a_wrong_answer_is_kept(said, answer):
    assert answer_in(said) == answer


@pytest.mark.parametrize("revision", ["0001", "0002", "0003", "0004"])
def test_a_store_of_each_earlier_release_keeps_its_flags_and_gets_an_overview(store, revision):
    state = taught(open_school(store, Scripted()), "Test Pupil", "18", "19", "20").lesson.model_dump(
        mode="json"
    )
    del state["shows_keys"], state["rounds"][0]["dialogue"]["mistakes"]
    with emptied_at(store, "0001", then=revision) as connection:
        for key in "ab":
            for statement in (
                "INSERT INTO people VALUES (:key, :key, 'learner', :key, true, '', '', 0, 0)",
                "INSERT INTO lessons VALUES (:key, :key, :course, 1, 7, NULL, '2025-01-01', :state)",
                "INSERT INTO flags VALUES (:key, 1, '太快了')",
            ):
                connection.execute(text(statement), {"key": key, "course": TITLE, "state": json.dumps(state)})

    with Store() as opened:
        (flag,) = opened.reviews.flags_of("a")
        assert (flag.round, flag.note, flag.teacher) == (1, "太快了", None)
        rows, (error,) = progress(opened)
        assert (rows["a"].stuck, rows["a"].flagged, error.learners) == ("wrong_answers", 1, ["a", "b"])
        assert opened.database.rows(text("SELECT id FROM lessons WHERE outline IS NULL")) == []
        assert (opened.lessons.get("a").revision, opened.lessons.get("a").time) == (7, "2025-01-01")
        opened.people.erase(opened.people.with_id("a"))
        assert len(opened.database.rows(metadata.tables["flags"].select())) == 1
