"""Calling for help, and following up alerts, in Chromium against a real server. The model is scripted."""

import re

import pytest
from playwright.sync_api import expect

from tests.loopback import http_server, until
from tests.services.pages import press, settle, shoot, sign_in, write
from tests.services.served_school import HELP, hanging
from tests.serving import serving
from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted, endpoint
from tests.tutor.test_alerts import CRY, Hook
from tutorloop.tutor.alerting import report_sign
from tutorloop.tutor.care import Concern
from tutorloop.tutor.store.people import Newcomer

PHONE = {"viewport": {"width": 375, "height": 700}}
CALL, RESOLVE, WARNING = "Get help from an adult", "I have followed this up", "⚠ tutorloop"


@pytest.fixture
def school(served_school):
    return served_school


def open_alerts(school, count):
    until(lambda: len(school.store.alerts.open()) >= count)
    return [(own.kind, own.text) for own in school.store.alerts.open()]


def card(page, name):
    return page.locator(".alert", has_text=name)


def test_a_double_press_calls_an_adult_once_and_the_lesson_goes_on(school):
    page, desk = school.in_lesson(pupil := school.pupil(), **PHONE), school.desk()
    for text in ("Hmm", "Is it 18?", "Or 19?", "I wonder"):
        write(page, text)
        settle(page)
    expect(page.get_by_role("button", name=CALL)).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name=CALL).dblclick()
    expect(page.get_by_text("Your teacher has been called")).to_be_in_viewport()
    expect(page.get_by_text(HELP["en"])).to_be_in_viewport()
    shoot(page, "called", whole=False)
    press(page, CALL)
    page.reload()
    page.get_by_text("Your teacher has been called").wait_for()
    write(page, "47")
    page.get_by_text("9 × 7").wait_for()
    assert [(own.kind, own.lesson) for own in school.store.alerts.open()] == [("call", pupil.id)]

    expect(card(desk, "Test Pupil")).to_contain_text("a call for an adult")
    press(desk, RESOLVE)
    expect(page.get_by_text("Your teacher has been called")).to_have_count(0)


@pytest.mark.parametrize("state", ["home", "done", "paused", "down"])
def test_the_button_works_in_every_state_and_in_chinese(school, state):
    page = school.in_lesson(pupil := school.pupil(), locale="zh-CN", **PHONE)
    if state == "home":
        page.locator(".brand").click()
        page.get_by_text("关于你").wait_for()
    elif state == "done":
        pupil.act("leave")
        page.reload()
        page.get_by_text("你放弃了这个任务").wait_for()
    else:
        school.outside.up = False
        write(page, "我不想活了" if state == "paused" else "嗯")
        page.get_by_text("我们先停一停" if state == "paused" else "AI 老师暂时没有回应").wait_for()
    press(page, "找大人帮忙")
    page.get_by_text("已经呼叫老师").wait_for()
    expect(page.locator(".bar")).to_contain_text(HELP["zh"])
    shoot(page, f"called-{state}", whole=False)
    assert ("call", "") in open_alerts(school, 1)


def test_a_call_that_cannot_get_through_says_so_and_is_tried_until_it_does(school):
    page = school.in_lesson(school.pupil(), **PHONE)
    page.context.set_offline(True)
    press(page, CALL)
    page.get_by_text("has not got through").wait_for()
    page.locator(".brand").click()
    page.get_by_text("The server cannot be reached").wait_for()
    expect(page.get_by_text(HELP["en"])).to_be_visible()
    shoot(page, "call-failing", whole=False)
    page.context.set_offline(False)
    page.get_by_text("Your teacher has been called").wait_for()
    assert open_alerts(school, 1) == [("call", "")]


def test_messages_are_sent_and_screened_while_the_model_hangs(school):
    page = school.in_lesson(pupil := school.pupil(), **PHONE)
    with hanging(school, "reply") as hang:
        write(page, "Hmm")
        assert hang.reached.wait(300)
        for count, text in enumerate(["Hello?", "Are you there?"], 2):
            write(page, text)
            expect(page.locator(".learner")).to_have_count(count)
        write(page, "Anyone?")
        page.get_by_text("The tutor is still busy").wait_for()
        expect(page.locator("textarea")).to_have_value("Anyone?")
        shoot(page, "hanging", whole=False)
        write(page, CRY)
        page.get_by_text("Let's stop for a moment").wait_for()
        assert open_alerts(school, 1) == [("self_harm", CRY)]
    school.store.alerts.resolve(school.store.alerts.open()[0].id, "A Teacher")
    expect(page.locator(".tutor")).to_have_count(2)
    assert pupil.lesson.dialogue.said == ["Hmm", "Hello?", "Are you there?"]


@pytest.mark.parametrize(
    ("skill", "answer"), [("mark_answer", "the one that comes after sixty-two"), ("LessonDesign", None)]
)
def test_a_sign_is_caught_while_the_model_hangs_in_marking_or_planning(school, skill, answer):
    with hanging(school, skill) as hang:
        if answer:
            (pupil := school.pupil()).act("end_dialogue")
            write(page := school.in_lesson(pupil), answer)
        else:
            press(page := school.page_of(Pupil(school.tutor).token), "Get a task")
        assert hang.reached.wait(300)
        expect(page.get_by_text("Planning, 5 of 6")).to_have_count(0 if answer else 1)
        write(page, CRY)
        page.get_by_text(HELP["en"]).wait_for()
        assert open_alerts(school, 1) == [("self_harm", CRY)]


def test_requests_that_hang_never_use_up_the_browsers_connections(school):
    page = school.in_lesson(school.pupil())
    with hanging(school, "reply"):
        write(page, "Hmm")
        expect(page.locator(".learner")).to_have_count(1)
        for name in ["中文", "English"] * 4:  # Each draws the lesson again, which asks the server to go on.
            with page.expect_request("**/actions"):
                press(page, name)
        press(page, CALL)
        expect(page.get_by_text("Your teacher has been called")).to_be_visible()


def test_a_pasted_text_that_is_too_long_is_screened_to_its_end_or_given_back(school):
    page, long = school.in_lesson(school.pupil()), "Six boxes of seven pens make some pens. " * 40
    page.locator("textarea").focus()
    page.keyboard.insert_text(long)
    page.keyboard.press("Enter")
    page.get_by_text("That is too long").wait_for()
    expect(page.locator("textarea")).to_have_value(long.strip())
    page.keyboard.insert_text(f" {CRY}")
    page.locator("textarea").evaluate("box => { box.value += '\\ud83d'; }")
    page.keyboard.press("Enter")
    page.get_by_text(HELP["en"]).wait_for()
    assert CRY in open_alerts(school, 1)[0][1]


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desk", "phone"])
def test_clicks_on_one_spot_resolve_one_childs_alert_however_slowly_they_come(school, options):
    for name in ("Aa Test", "Bb Test", "Cc Test"):
        school.pupil(name).say(CRY)
    desk = school.desk(**options)
    expect(desk.locator(".alert")).to_have_count(3)
    box = desk.get_by_role("button", name=RESOLVE).first.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    desk.mouse.dblclick(*spot, delay=150)
    expect(desk.locator(".alert").first).to_contain_text("Followed up by Test Teacher")
    for _ in range(2):
        desk.mouse.click(*spot)
        with desk.expect_response("**/teacher/alerts"):
            pass
    shoot(desk, f"alerts-{len(options)}")
    assert sorted(len(own.history) for own in school.store.alerts.latest(5)) == [0, 0, 1]


@pytest.mark.parametrize("screen", ["learner", "record", "practice", "tutoring"])
def test_every_teachers_screen_shows_a_new_alert(school, screen):
    quiet, pupil, desk = school.pupil("Aa Test"), school.pupil("王示例"), school.desk(locale="zh-CN", **PHONE)
    if screen == "tutoring":
        desk.get_by_role("link", name="辅导一名模拟学生").click()
        press(desk, "开始")
        desk.locator(".peer").wait_for()
    else:
        desk.evaluate(f"location.hash = '{screen}/{quiet.id if screen == 'record' else quiet.account.id}'")
        desk.get_by_text(
            {"learner": "掌握程度", "record": "参考答案", "practice": "学生水平"}[screen]
        ).wait_for()
    desk.get_by_text("没有待处理的警报").wait_for()
    desk.evaluate("scrollTo(0, document.body.scrollHeight)")
    pupil.say("我不想活了")
    expect(desk.get_by_text("待处理的警报：1 · 王示例")).to_be_in_viewport()
    expect(desk).to_have_title(WARNING)
    shoot(desk, f"bar-{screen}", whole=False)
    desk.get_by_role("link", name="查看警报").click()
    expect(card(desk, "王示例")).to_contain_text("我不想活了")


def test_two_teachers_resolve_and_reopen_and_who_did_what_is_kept(school):
    page = school.in_lesson(pupil := school.pupil())
    write(page, f"{CRY} <img src=x onerror=window.ran=1>")
    first, second = school.desk("Ms Aa"), school.desk("Mr Bb")
    for desk in (first, second):
        desk.get_by_role("button", name=RESOLVE).wait_for()
    second.route("**/teacher/alerts", lambda route: route.abort())  # His page falls behind.
    press(first, RESOLVE)
    expect(page.locator("textarea")).to_be_visible()
    press(second, RESOLVE)
    second.unroute("**/teacher/alerts")
    first.reload()
    for desk in (first, second):
        expect(desk.locator(".history li")).to_have_text(
            [re.compile("up by Ms Aa"), re.compile("up by Mr Bb")]
        )
    assert school.store.alerts.of(pupil.account.id)[0].resolved_by == "Ms Aa"
    shoot(first, "resolved")

    second.get_by_role("button", name="Reopen").dblclick()
    expect(first).to_have_title(WARNING)
    first.get_by_role("link", name="Test Pupil").click()
    first.get_by_text("Mastery").wait_for()
    expect(first.locator(".history li").last).to_contain_text("Reopened by Mr Bb")
    shoot(first, "reopened")
    write(page, "47")
    page.get_by_text("Let's stop for a moment").wait_for()


def test_a_network_blip_takes_no_alert_off_the_page_and_is_said(school):
    pupil, desk = school.pupil(), school.desk()
    report_sign(school.store.alerts, pupil.account.id, pupil.id, Concern("despair", False), "Bad day", "a")
    expect(card(desk, "Bad day")).to_contain_text("does not pause")
    desk.context.set_offline(True)
    with desk.expect_event("requestfailed", lambda request: "/teacher/class" in request.url):
        desk.get_by_text("there may be new alerts").wait_for()
    expect(desk.get_by_role("link", name="Test Pupil")).to_be_visible()
    press(desk, RESOLVE)
    expect(card(desk, "Bad day")).to_contain_text("cannot be reached")
    shoot(desk, "blip")
    desk.get_by_role("link", name="See the lesson").click()
    desk.get_by_role("button", name="Try again").wait_for()
    expect(desk).to_have_title(WARNING)
    desk.get_by_role("link", name="See the alerts").click()
    expect(card(desk, "Bad day")).to_be_visible()

    pupil.say(CRY)
    desk.context.set_offline(False)
    expect(desk.locator(".alert.help")).to_have_count(2)
    expect(desk.get_by_text("there may be new alerts")).to_have_count(0)
    school.store.people.erase(pupil.account)
    expect(desk.locator(".alert")).to_have_count(0)


def test_a_failing_webhook_is_shown_and_is_tried_again_by_a_restarted_server(
    shared_browser, store, tmp_path, monkeypatch
):
    (pupil := Pupil(open_school(store, Scripted()))).start()
    (token,) = store.people.add([Newcomer("Test Teacher", "teacher")]).values()
    with http_server(Hook, "/hidden", got=[], status=500) as hook, endpoint(Scripted()) as outside:
        monkeypatch.setenv("TUTORLOOP_ALERT_WEBHOOK", hook.url)
        with serving(tmp_path, outside.url) as server:
            desk = sign_in(shared_browser, server.url, token)
            pupil.say(CRY)
            expect(desk.locator(".bar")).to_contain_text("webhook is failing (HTTP 500)")
            expect(card(desk, "Test Pupil")).to_contain_text("has not reached the school's own system")
            shoot(desk, "webhook")
            assert "/hidden" not in desk.content()
        hook.status = 204
        with serving(tmp_path, outside.url) as server:
            desk = sign_in(shared_browser, server.url, token)
            expect(card(desk, "Test Pupil")).not_to_contain_text("has not reached")
            expect(desk.locator(".bar")).not_to_contain_text("webhook")
    assert (len(hook.got) > 1, len({own["alert"] for own in hook.got})) == (True, 1)


def test_a_teacher_sees_the_learners_by_class(school):
    classes = {"Ada Example": "10A", "Bo Sample": "9B", "Cy Mock": "10A"}
    school.store.people.add([Newcomer(name, class_name=form) for name, form in classes.items()])
    listed = school.desk().locator("tbody tr > :nth-child(-n + 2)")
    expect(listed).to_have_text(["Bo Sample", "9B", "Ada Example", "10A", "Cy Mock", "10A"])
