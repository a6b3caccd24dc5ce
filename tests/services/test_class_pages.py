"""A teacher's pages, in Chromium against a real server. The model is scripted."""

import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.loopback import until
from tests.services.pages import LAPTOP, PHONE, press, shoot, write
from tests.services.served_school import hanging
from tests.simulation.pupils import QUESTIONS, STEPS
from tests.tutor.school import TITLE, Pupil, open_school
from tutorloop.importers import Report
from tutorloop.tutor.exports import export_of
from tutorloop.tutor.store.people import Newcomer

HALVES = {
    "id": "halves",
    "question": r"What is $\frac{1}{2}$ of $\frac{1}{3}$?",
    "answer": r"\frac{1}{6}",
    "concepts": ["Multiplying"],
    "checks": [{"question": r"What is half of $\frac{1}{4}$?", "answer": r"$\frac{1}{8}$"}],
}
PENS = {"id": "pens", "question": QUESTIONS["en"], "steps": STEPS, "answer": "36", "concepts": ["Area"]}


@pytest.fixture
def school(served_school):
    return served_school


def at_record(school, pupil, name="Test Teacher", **options):
    desk = school.desk(name, **options)
    desk.get_by_role("link", name=pupil.account.name).click()
    desk.locator(".list a").first.click()
    desk.locator(".flags").wait_for()
    return desk


def test_the_overview_sorts_searches_filters_and_downloads(school):
    school.pupil("Quick").say("47", "63")
    school.pupil("Stuck").say("18", "19", "20")
    (slow := school.pupil("王示例")).say("18", "47")
    school.store.reviews.flag(slow.id, 1, "")
    school.store.people.change(slow.account, class_name="7B")
    school.store.people.add([Newcomer("Zoë Absent", class_name="7B")])
    desk = school.desk(**LAPTOP)
    names = desk.locator("tbody th")
    expect(desk.locator(".tile b")).to_have_text(["4", "1", "1", "1"])
    expect(desk.locator("tbody tr", has_text="Zoë").locator(".cell")).to_contain_text(["Not tried"] * 2)
    expect(desk.locator("tbody tr", has_text="Zoë")).to_contain_text("Never")
    expect(desk.locator("tbody time")).to_have_count(3)
    expect(desk.locator("tbody .badge")).to_have_text(["Flags: 1", "Several wrong answers"])
    expect(desk.locator(".errors li")).to_contain_text("2 of 3 got it wrong“18” from 2 learners")

    desk.get_by_role("button", name="Multiplying").focus()
    for order in (["王示例", "Quick"], ["Quick", "王示例"]):
        desk.keyboard.press("Enter")
        expect(names).to_have_text([*order, "Stuck", "Zoë Absent"])
    for control, shown in {
        "Stuck": ["Stuck"],
        "With a flag": ["王示例"],
        "Show who": ["王示例", "Stuck"],
    }.items():
        press(desk, control)
        expect(names).to_have_text(shown)
    press(desk, "Show everyone")
    desk.get_by_label("Find a learner").fill("zoe")
    expect(names).to_have_text(["Zoë Absent"])
    desk.get_by_label("Find a learner").fill("")
    desk.select_option("#class", label="7B (2)")
    expect(names).to_have_count(2)
    with desk.expect_download() as download:
        press(desk, "Download CSV")
    rows = list(csv.reader(Path(download.value.path()).read_text("utf-8-sig").splitlines()))
    assert [(row[0], row[-2]) for row in rows[1:]] == [("Zoë Absent", ""), ("王示例", "40%")]

    school.store.courses.remove(TITLE)
    desk.reload()
    expect(desk.locator("#course")).to_have_text("Sums · No longer offered")
    desk.get_by_role("link", name="王示例").click()
    expect(desk.locator(".list li", has_text="Flagged").locator("time")).to_be_visible()


def test_one_class_is_never_shown_under_the_name_of_another(school):
    school.store.people.add([Newcomer("Aa Test", class_name="7A"), Newcomer("Bb Test", class_name="7B")])
    desk = school.desk()
    desk.select_option("#class", label="7A (1)")
    expect(desk.locator("tbody th")).to_have_text(["Aa Test"])
    desk.context.set_offline(True)
    desk.select_option("#class", label="7B (1)")
    desk.locator(".screen").get_by_text("The server cannot be reached").wait_for()
    desk.get_by_label("Find a learner").fill("test")
    expect(desk.get_by_text("Aa Test")).to_be_hidden()
    desk.context.set_offline(False)
    expect(desk.get_by_role("link", name="Bb Test")).to_be_visible()


def test_long_names_that_look_like_markup_stay_text_and_fit_a_phone(school):
    (pupil := school.pupil(name := "A<img src=x onerror=window.ran=1>" + "W" * 40)).say("18")
    school.store.people.change(pupil.account, class_name="=" + "W" * 60)
    desk = school.desk(**PHONE)
    desk.get_by_role("link", name=name).wait_for()
    shoot(desk, "long-name-class")
    with desk.expect_download() as download:
        press(desk, "Download CSV")
    assert f"{name},,'=WWW" in Path(download.value.path()).read_text("utf-8-sig")
    desk.get_by_role("link", name=name).click()
    expect(desk.locator("h1")).to_have_text(name)
    shoot(desk, "long-name-learner")
    shoot(school.in_lesson(pupil, **PHONE), "long-name-lesson")


def test_two_thousand_pupils_come_a_page_at_a_time_and_can_be_found(school):
    school.store.people.add([Newcomer(f"Pupil {own}", class_name=f"{own % 50}班") for own in range(2000)])
    desk = school.desk(locale="zh-CN", **PHONE)
    expect(desk.locator("tbody tr")).to_have_count(50)
    press(desk, "下一页")
    desk.get_by_text("第 51–100 人，共 2,000 人").wait_for()
    desk.get_by_label("查找学习者").fill("pupil 1999")
    expect(desk.locator("tbody th")).to_have_text(["Pupil 1999"])
    shoot(desk, "school")
    press(desk, "English")
    label = desk.locator(".tile.all span", has_text="Learners")
    assert label.bounding_box()["height"] < 20  # One line, beside a count of four digits.


def test_two_teachers_flags_both_stay_and_each_says_whether_it_will_be_exported(school):
    (pupil := school.pupil()).say("18")
    first, second = at_record(school, pupil, "Ms Aa"), at_record(school, pupil, "Mr Bb")
    for desk, note in ((first, "Too curt"), (second, "Too long")):
        desk.get_by_label("A note for the annotators").fill(note)
        press(desk, "Flag for annotation")
        expect(desk.locator(".review", has_text=note)).to_contain_text("will be in the next export")
    expect(second.locator(".review", has_text="Ms Aa")).to_contain_text("Too curt")
    press(second, "Remove the flag")
    expect(second.locator(".review")).to_have_count(1)

    pupil.tutor.call_adult(pupil.account, pupil.id)
    first.reload()
    expect(first.locator(".review")).to_contain_text("It will not be exported: the lesson had an alert.")
    school.store.people.change(pupil.account, consent=False)
    first.reload()
    expect(first.locator(".review")).to_contain_text("there is no consent to training")


def test_a_teacher_writes_a_better_reply_and_it_is_exported_as_a_ranking(school):
    (pupil := school.pupil()).say("18")
    desk = at_record(school, pupil, **PHONE)
    desk.get_by_role("button", name="Write a better reply").last.click()
    press(desk, "Save the better reply")
    desk.get_by_text("still the tutor's own reply").wait_for()
    desk.get_by_label("What should the tutor have said?").fill(better := "What is in **one** box?")
    desk.reload()
    expect(desk.locator("textarea")).to_have_value(better)
    slow = []
    desk.route("**/better", lambda route: slow.append(route), times=1)
    press(desk, "Save the better reply")
    expect(desk.locator("textarea")).not_to_be_editable()  # More text would be lost when the form closes.
    until(lambda: desk.wait_for_timeout(20) or slow)  # Routes are handled only within a Playwright call.
    slow.pop().continue_()
    expect(desk.locator(".review strong")).to_have_text("one")
    shoot(desk, "better")
    (ranking,) = export_of(school.store, Report()).rankings
    assert [own.output for own in ranking.candidates] == [pupil.lesson.dialogue.turns[2].content, better]

    school.store.people.change(pupil.account, consent=False)
    desk.reload()
    expect(desk.locator(".review")).to_contain_text("It will not be exported: there is no consent")
    assert export_of(school.store, Report()).rankings == []
    desk.once("dialog", lambda dialog: dialog.dismiss())
    press(desk, "Remove")
    desk.once("dialog", lambda dialog: dialog.accept())
    press(desk, "Remove")
    expect(desk.locator(".review")).to_have_count(0)
    assert school.store.reviews.better_replies_of(pupil.account.id) == []


def test_keys_show_their_maths(school):
    open_school(school.store, None, course={"tasks": [HALVES]})
    (pupil := Pupil(school.tutor)).start()
    desk = at_record(school, pupil)
    expect(desk.locator("dd mfrac")).to_have_text(["16", "14", "18"])
    assert "frac" not in desk.locator("main").text_content()


def test_a_concept_shows_its_maths_to_teachers_and_learners(school):
    concept = r"Taking $\frac{1}{2}$ <b>of</b>"
    open_school(
        school.store, None, course={"concepts": {concept: []}, "tasks": [HALVES | {"concepts": [concept]}]}
    )
    (pupil := Pupil(school.tutor)).start()
    for name in (school.desk().locator("th.concept"), school.page_of(pupil.token).locator(".bars .text")):
        expect(name.locator("mfrac")).to_have_text("12")
        expect(name).to_have_text("Taking 12 <b>of</b>")


def test_practice_shows_maths_the_story_the_answer_and_earlier_sessions(school):
    story = {"description": "Read the notes.", "reading": "notes.md"}
    open_school(school.store, None, course={"tasks": [HALVES, PENS | story]})
    desk = school.desk(**PHONE)
    desk.get_by_role("link", name="Tutor a simulated student").click()
    expect(desk.locator(".offers mfrac")).to_have_count(2)
    desk.get_by_label("Find a problem").fill("area")
    expect(desk.locator(".offers label")).to_have_count(1)
    press(desk, "Begin")
    expect(desk.locator(".reading")).to_contain_text("Multiplying counts equal groups")
    expect(desk.locator(".side")).to_contain_text("Read the notes.")
    desk.get_by_text("The right answer, for you alone").click()
    expect(desk.locator(".key .text")).to_have_text("36", use_inner_text=True)

    write(desk, "Are you sure?")
    expect(desk.locator(".peer")).to_have_count(2)
    desk.locator("textarea").fill("Look at")
    desk.get_by_role("link", name="Class overview").click()
    desk.get_by_role("link", name="Tutor a simulated student").click()
    expect(desk.locator(".list li")).to_contain_text("Your turns: 1")
    shoot(desk, "sessions")
    desk.locator(".list a").click()
    expect(desk.locator("textarea")).to_have_value("Look at")


def test_a_practice_turn_is_taken_once_though_the_page_is_drawn_again_while_the_student_thinks(school):
    open_school(school.store, None, course={"tasks": [PENS]})
    desk = school.desk()
    desk.get_by_role("link", name="Tutor a simulated student").click()
    press(desk, "Begin")
    expect(desk.locator(".peer")).to_have_count(1)
    for count, change in enumerate([lambda: press(desk, "中文"), desk.reload], 1):
        with hanging(school, "reply") as hang:
            write(desk, "Are you sure?")
            assert hang.reached.wait(60)
            change()
            desk.get_by_text("学生正在思考").wait_for()
        expect(desk.locator("textarea")).to_have_value("")
        expect(desk.locator(".learner")).to_have_count(count)
        expect(desk.locator(".peer")).to_have_count(count + 1)
