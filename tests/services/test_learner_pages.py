"""A learner's pages, in Chromium against a real server. The model is scripted."""

import pytest
from playwright.sync_api import expect

from tests.services.pages import LAPTOP, PHONE, press, settle, shoot, visit, write
from tests.services.served_school import hanging
from tests.tutor.school import COURSE, TITLE, Pupil, open_school
from tests.tutor.scripted import MARKED_UP
from tutorloop.tutor.courses.material import split


@pytest.fixture
def school(served_school):
    return served_school


def sign_in_again(page, token):
    page.fill("#token", token)
    page.keyboard.press("Enter")
    page.locator(".list a").first.click()


def test_a_long_reply_is_rendered_safely_and_opens_at_its_start_with_the_way_home_in_view(school):
    page = school.in_lesson(school.pupil(), **PHONE)
    school.outside.model.script["reply"] = [
        MARKED_UP["en"] + "\n".join(f"\nNote {own}." for own in "abcdefgh")
    ]
    write(page, "is it **2*3*4** <b>")
    reply = page.locator(".tutor", has_text="Good start")
    expect(reply.locator("h3")).to_be_in_viewport(ratio=1)
    assert reply.bounding_box()["y"] > page.locator(".bar").bounding_box()["height"]
    shoot(page, "reply", whole=False)
    for tag, text in {"strong": "quarter", "mfrac": "14", "blockquote": "What does each box hold?"}.items():
        expect(reply.locator(tag)).to_have_text(text)
    for kept in ("$5 and $6", "2*3*4", "[this](http://example.org)"):
        expect(reply).to_contain_text(kept)
    assert (reply.locator("td").count(), reply.locator("a, img").count()) == (4, 0)
    assert reply.locator(".scrolls").last.evaluate("own => (own.scrollLeft = 50, own.scrollLeft)") == 50
    expect(page.locator(".learner")).to_have_text("is it **2*3*4** <b>")

    page.reload()
    expect(reply.locator("h3")).to_be_in_viewport(ratio=1)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(page.get_by_role("link", name="My courses")).to_be_in_viewport(ratio=1)


def test_a_chinese_reply_and_a_reading_with_a_long_table_show_no_markup(school):
    table = "| 盒 | 笔 |\n|---|---|\n" + "".join(
        f"| 第{own}盒 | 每一盒都有同样多的笔 |\n" for own in range(30)
    )
    notes = [{"file": "笔记.md", "place": "分组", "text": part} for part in split(table)]
    tasks = [COURSE["tasks"][0] | {"reading": "笔记.md"}]
    open_school(school.store, None, course={"language": "zh", "tasks": tasks, "passages": notes})
    school.outside.model.script["reply"] = [MARKED_UP["zh"]]
    page = school.in_lesson(school.pupil(), locale="zh-CN", **PHONE)
    expect(page.locator(".reading tbody tr")).to_have_count(30)
    page.get_by_role("button", name="我读完了").click()
    for tag, text in {
        "h3": "我们再看一看",
        "strong": "很好！",
        "mfrac": "14",
        "blockquote": "每盒有几支笔？",
    }.items():
        expect(page.locator(f".tutor > .text {tag}")).to_have_text(text)
    assert not set("*#>|$") & set(page.locator("main").inner_text())


def test_a_draft_outlives_a_reload_a_language_and_an_outage_and_is_shown_to_nobody_else(school):
    first, second = school.pupil("Aa Test"), school.pupil("Bb Test")
    box = (page := school.in_lesson(first)).locator("textarea")
    box.fill("half a thought")
    for change in (page.reload, lambda: press(page, "中文"), lambda: press(page, "English")):
        change()
        expect(box).to_have_value("half a thought")

    page.context.set_offline(True)
    box.press("Enter")
    page.get_by_text("Nothing is lost").wait_for()
    page.context.set_offline(False)
    for change in (lambda: press(page, "中文"), lambda: press(page, "English"), page.reload):
        change()
        expect(box).to_have_value("half a thought")
    page.goto(f"{school.url}/api/health")  # As after the browser's own error page, the sign-in has ended.
    page.goto(school.url)
    sign_in_again(page, first.token)
    expect(box).to_have_value("half a thought")

    page.get_by_role("link", name="My courses").click()
    page.fill("#goals", "my own secret")
    page.reload()
    expect(page.locator("#goals")).to_have_value("my own secret")
    page.evaluate("dispatchEvent(new Event('refused'))")  # The sign-in runs out, and the next child comes.
    page.fill("#token", second.token)
    page.keyboard.press("Enter")
    expect(page.locator("#goals")).to_have_value("")
    press(page, "Sign out")
    sign_in_again(page, first.token)
    expect(box).to_have_value("")


def test_a_message_on_its_way_comes_back_after_a_reload_only_if_it_did_not_arrive(school):
    page = school.in_lesson(pupil := school.pupil())
    page.route("**/messages", lambda route: None)
    write(page, "Is it 18?")
    page.reload()
    expect(page.locator("textarea")).to_have_value("Is it 18?")
    page.unroute("**/messages")
    with hanging(school, "reply") as hang:
        page.locator("textarea").press("Enter")
        expect(page.locator(".learner")).to_have_count(1)
        assert hang.reached.wait(60)
        page.reload()
        expect(page.locator(".learner")).to_have_count(1)
        expect(page.locator("textarea")).to_have_value("")
    expect(page.locator(".tutor")).to_have_count(2)
    assert pupil.lesson.dialogue.said == ["Is it 18?"]


def test_text_typed_while_the_tutor_thinks_is_no_answer_and_the_keys_are_shown_at_the_end(school):
    box = (page := school.in_lesson(pupil := school.pupil(), **PHONE)).locator("textarea")
    with hanging(school, "reply"):
        write(page, "47")
        box.press_sequentially("wait, or 48")
    page.get_by_text("You wrote this before the question came").wait_for()
    with page.expect_response("**/messages"):
        box.press_sequentially("?\n")
    expect(box).to_have_value("wait, or 48?")
    page.reload()
    page.get_by_text("You wrote this before the question came").wait_for()
    shoot(page, "held", whole=False)
    assert pupil.lesson.round.questions[0].response is None

    press(page, "No, clear the box")
    page.get_by_label("It is final once you submit it").fill("63")
    press(page, "Submit answer")
    expect(page.locator(".key .text")).to_have_text(["47", "63"])
    expect(page.locator(".steps")).to_contain_text("6 × 7 = 42")
    shoot(page, "keys")


def test_a_word_that_an_input_method_began_while_the_tutor_thought_is_no_answer(school):
    box = (page := school.in_lesson(pupil := school.pupil())).locator("textarea")
    keyboard = page.context.new_cdp_session(page)

    def compose(text):
        ends = dict.fromkeys(["selectionStart", "selectionEnd"], len(text))
        keyboard.send("Input.imeSetComposition", {"text": text} | ends)

    with hanging(school, "reply"):
        write(page, "47")
        compose("deng")
    page.get_by_text("You wrote this before the question came").wait_for()
    settle(page)
    compose("deng yi xia")
    keyboard.send("Input.insertText", {"text": "等一下"})
    with page.expect_response("**/messages"):
        box.press("Enter")
    assert pupil.lesson.round.questions[0].response is None
    expect(box).to_have_value("等一下")

    box.select_text()
    compose("63")
    keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    keyboard.send("Input.insertText", {"text": "63"})  # That Enter only ended the composition.
    expect(box).to_have_value("63")
    box.press("Enter")
    expect(page.locator(".answer .badge")).to_have_text("Right")


def test_a_lesson_goes_on_where_the_network_swallows_an_answer_or_a_proxy_gives_its_own(school):
    page = school.in_lesson(pupil := school.pupil())
    page.route("**/messages", lambda route: route.fulfill(status=502, json={"code": 502}), times=1)
    write(page, "47")
    page.get_by_text("The server cannot be reached").wait_for()
    page.route("**/messages", lambda route: route.fetch(), times=1)  # It arrives, and the page is never told.
    press(page, "Try again")
    page.get_by_label("It is final once you submit it").wait_for()
    expect(page.locator(".working")).to_have_count(0)
    write(page, "63")
    expect(page.locator(".answer .badge")).to_have_text("Right")
    assert pupil.lesson.said == ["47", "63"]


def test_a_tab_that_fell_behind_catches_up_and_its_draft_is_no_answer(school):
    page = school.in_lesson(pupil := school.pupil())
    page.locator("textarea").fill("is it 18")
    pupil.say("47")
    page.evaluate("localStorage.language = 'zh'; dispatchEvent(new Event('focus'))")  # As after another tab.
    page.get_by_text("You wrote this before the question came").wait_for()


def test_a_double_click_does_not_leave_the_task_and_a_pasted_line_break_joins_no_numbers(school):
    page, dialogs = school.in_lesson(pupil := school.pupil()), []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.accept()))
    page.get_by_role("button", name="Leave this task").dispatch_event("click", {"detail": 2})
    write(page, "4\v7")
    expect(page.locator(".tutor")).to_have_count(2)
    assert (pupil.lesson.said, dialogs) == (["4\n7"], [])
    press(page, "Leave this task")
    page.get_by_text("You left this task").wait_for()
    assert dialogs == ["Leave this task and get another?"]


def test_the_task_card_shows_the_problem_that_a_second_dialogue_marks(school):
    (pupil := school.pupil()).say("47", "61")
    page = school.in_lesson(pupil, **LAPTOP)
    expect(page.locator(".task > .text")).to_have_text("What is 9 × 7?")
    expect(page.locator(".task")).to_be_in_viewport()
    expect(page.locator(".turning")).to_contain_text("What is 9 × 7?")
    shoot(page, "second-dialogue", whole=False)


def test_a_learner_who_left_every_task_twice_can_go_on_and_has_no_made_up_mastery(school):
    pupil = Pupil(school.tutor)
    for _ in range(6):
        pupil.start()
        pupil.act("leave")
    page = school.page_of(pupil.token, **PHONE)
    expect(page.locator(".bars .untried")).to_have_text(["Not tried"] * 2)
    expect(page.locator(".list time")).to_have_count(6)
    press(page, "Get a task")
    page.locator(".tutor").wait_for()

    school.store.courses.remove(TITLE)
    page.reload()
    page.get_by_text("no longer offered").wait_for()
    page.get_by_role("link", name="My courses").click()
    expect(page.locator(".list time")).to_have_count(7)


def test_the_end_of_a_course_is_no_error(school):
    open_school(school.store, None, course={"tasks": COURSE["tasks"][:1]})
    (pupil := school.pupil()).say("47", "63")
    press(page := school.in_lesson(pupil), "Next task")
    expect(page.get_by_text("You have finished this course")).to_have_role("status")


def test_a_long_paste_is_never_cut_and_a_reading_has_its_own_heading(school):
    open_school(school.store, None, course={"tasks": [COURSE["tasks"][0] | {"reading": "notes.md"}]})
    page, long = school.in_lesson(school.pupil()), "7 " * 10_500 + "7"
    expect(page.locator(".reading cite")).to_have_text(["Groups", "Rivers"])
    press(page, "I have read it")
    settle(page)
    expect(page.locator("textarea")).to_be_focused()
    page.keyboard.insert_text(long)
    page.get_by_text("Characters to remove: 20,001. The limit is 1,000.").wait_for()
    page.keyboard.press("Enter")
    page.get_by_text("That is too long").wait_for()
    expect(page.locator("textarea")).to_have_value(long)
    assert "notes.md" not in page.locator("main").text_content()


def test_a_mistyped_code_stays_to_be_corrected_but_not_for_the_next_child(school, shared_browser):
    token = Pupil(school.tutor).token
    page = visit(shared_browser, school.url, **PHONE)
    page.clock.install()
    page.fill("#token", token[:-1])
    press(page, "Sign in")
    page.get_by_text("That code does not work").wait_for()
    expect(page.locator("#token")).to_be_focused()
    press(page, "中文")
    expect(page.get_by_label("老师给你的登录码")).to_have_value(token[:-1])
    page.clock.fast_forward("02:01")
    expect(page.locator("#token")).to_have_value("")
    page.fill("#token", token)
    press(page, "登录")
    press(page, "退出")
    expect(page.locator("#token")).to_have_value("")
    page.context.close()
