"""What goes wrong for a teacher in Argilla's own pages, and what annotation/mends does about it."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import httpx
import pytest
from playwright.sync_api import expect

from tests.loopback import free_ports
from tests.services.teacher import PHONE, Teacher
from tests.training.toys import log, ranking
from tutorloop.records import Log
from tutorloop.records.files import read_records


class Proxy(BaseHTTPRequestHandler):
    """A school's proxy in front of Argilla. Its server's `fault` says what becomes of a request to save."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault if "/responses" in self.path else None
        status, kind, content = {"502": 502, "sign-in page": 200}.get(fault), "text/html", b"<h1>Proxy</h1>"
        if fault in (None, "lost reply"):
            headers = {
                name: self.headers[name] for name in ("Authorization", "Content-Type") if self.headers[name]
            }
            reply = self.server.client.request(self.command, self.path, content=body, headers=headers)
            status, kind, content = reply.status_code, reply.headers.get("Content-Type", kind), reply.content
        if fault in ("no server", "lost reply"):
            return
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = relay

    def log_message(self, *arguments):
        pass


@pytest.fixture
def proxy(argilla):
    (port,) = free_ports(1)
    options = {
        "headers": {"Accept-Encoding": "identity"},
        "limits": httpx.Limits(max_keepalive_connections=0),
    }
    with (
        httpx.Client(base_url=argilla.url, trust_env=False, timeout=120, **options) as client,
        ThreadingHTTPServer(("127.0.0.1", port), Proxy) as server,
    ):
        server.client, server.fault, server.url = client, None, f"http://127.0.0.1:{port}"
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def answers(school):
    return [a.values for stored in school.queues() for item in stored.queue.items for a in item.answers]


def test_an_answer_that_is_not_saved_stays_on_the_page_with_an_error(school, browser, proxy):
    stored = school.pushed([log(1), log(2)], "rating", "--overlap", 0)
    teacher = Teacher(browser, school, "one", link=f"{proxy.url}/sign-in")
    page, teacher.url = teacher.page, proxy.url
    case = teacher.open(stored)
    teacher.enter(overall="4", note="Took me an hour")

    def stays(error):
        assert error.startswith("Not saved.")
        assert (teacher.read(), answers(school)) == (case, [])
        expect(teacher.question("note")).to_contain_text("Took me an hour")

    for proxy.fault in ("502", "no server", "sign-in page"):
        stays(teacher.refused())
    stays(teacher.refused(".button--draft"))
    stays(teacher.refused(".button--discard"))
    proxy.fault = None
    page.context.set_offline(True)
    stays(teacher.refused())
    page.context.set_offline(False)
    school.owner.call("DELETE", f"/workspaces/{school.id}/users/{teacher.account.id}")
    stays(error := teacher.refused())
    assert "The server refused it" in error
    school.owner.call("POST", f"/workspaces/{school.id}/users", json={"user_id": teacher.account.id})

    def signs_in_again():
        assert "Sign in again" in teacher.refused()
        teacher.sign_in()
        assert teacher.read() == case
        expect(teacher.question("note")).to_contain_text("Took me an hour")

    # The page finds that the sign-in is too old. Then the server refuses it, since the username is new.
    page.evaluate("$nuxt.$auth.$storage.setUniversal('_token_expiration.local', 1)")
    signs_in_again()
    teacher.account.name += "-renamed"
    school.owner.call("PATCH", f"/users/{teacher.account.id}", json={"username": teacher.account.name})
    signs_in_again()

    proxy.fault = "lost reply"
    assert "could not be reached" in teacher.refused()
    proxy.fault = None
    teacher.enter(overall="5")
    teacher.submit()
    expect(page.locator(".chat__bubble").first).not_to_contain_text(case[0])
    assert answers(school) == [{"overall": "5", "note": "Took me an hour"}]


def test_the_bulk_view_tells_of_a_failed_submit_and_asks_before_it_withdraws_answers(school, browser):
    stored = school.pushed([log(1), log(2)], "rating", "--overlap", 0)
    teacher = Teacher(browser, school, "one")
    page, select_all = teacher.page, ".wrapper__records__header__checkbox"
    teacher.open(stored)
    page.click('[aria-label="Switch to Bulk Mode"]')
    expect(page.locator(".chat")).to_have_count(2)
    page.click(select_all)
    teacher.enter(overall="4")
    page.context.set_offline(True)
    assert "could not be reached" in teacher.refused()
    page.context.set_offline(False)
    teacher.send(".button--submit")

    # The submitted cases stay in the list, unselected.
    expect(page.locator(".wrapper__records__header__selection-text")).to_have_count(0)
    page.click(select_all)
    asked = []
    page.once("dialog", lambda dialog: asked.append(dialog.message) or dialog.dismiss())
    page.click(".button--discard")
    assert (answers(school), "Withdraw your answers" in asked[0]) == ([{"overall": "4"}] * 2, True)
    page.once("dialog", lambda dialog: dialog.accept())
    teacher.send(".button--discard")
    assert answers(school) == []


def test_a_teacher_on_a_phone_in_chinese_is_told_what_is_missing_and_ranks_by_tapping(school, browser):
    ranked = school.pushed([ranking(1), ranking(2)], "ranking", "--language", "zh", "--overlap", 0)
    tasks = [log(1, task={"description": text}) for text in ("第一题", "第二题")]
    analysed = school.pushed(tasks, "metacognitive", "--language", "zh", "--overlap", 0)
    teacher = Teacher(browser, school, "one", viewport=PHONE, locale="zh-CN", has_touch=True)
    page = teacher.page
    teacher.open(ranked)
    teacher.enter(judged="yes")
    expect(page.locator(".button--submit")).to_be_in_viewport()
    expect(page.locator(".button--submit")).to_contain_text("提交")
    assert "请排序" in teacher.refused()
    expect(teacher.question("rank")).to_be_in_viewport()
    for letter, place in (("C", 1), ("A", 2), ("B", 1), ("B", 2)):
        teacher.question("rank").locator(f'[title="{letter}"]').tap()
        teacher.question("rank").locator(".draggable__slot-box--ranking").nth(place - 1).tap()
    teacher.submit()
    assert answers(school) == [{"judged": "yes", "rank": {"A": 2, "B": 2, "C": 1}}]
    expect(page.locator(".chat__bubble").first).to_be_in_viewport()  # The next case, from its start.

    # As in the link that `status` gives for an answer to correct.
    assert "第二题" in teacher.open(analysed, f"?metadata=item.{analysed.queue.items[1].id}")
    teacher.enter(type="other", description="通分", processes="画图／算出 1／2", error_1="分母相加")
    assert teacher.refused().split()[-3:] == ["如何纠正", "常见障碍", "如何克服"]
    expect(teacher.question("correction_1")).to_be_in_viewport()
    assert len(answers(school)) == 1
    teacher.enter(correction_1="折纸", obstacle_1="不会通分", remedy_1="画图")
    teacher.submit()
    assert school.annotate("pull", "--out", "labels") == 0
    (case,) = read_records(Path("labels/cases.jsonl"))
    assert case.analysis.processes == ("画图", "算出 1／2")


def test_a_dispute_links_to_its_case_which_shows_its_speakers_maths_and_guidelines(school, browser, capsys):
    said = [
        ("student", "Is it $ \\frac{2}{6} $?"),
        ("student", "I added both."),
        ("tutor", "It costs $5 or $6."),
    ]
    disputed = Log(turns=[{"role": role, "content": text} for role, text in said])
    stored = school.pushed([log(1), disputed], "dialogic", "--overlap", 1, "--batch", "week <b>7")
    records = list(school.records(stored).values())
    kept = {"keep": "yes", "teaching_mode": "laboratory", "dialogue_mode": "procedure_guidance"}
    kept |= {"variant": "next_operation", "path": "Fold"}
    school.account("one").answer((record, kept) for record in records)
    school.account("two").answer((record, {"keep": "no"}) for record in records)
    assert school.annotate("refer") == 0
    capsys.readouterr()
    assert school.annotate("status", "--json", "--html", "status.html") == 0
    link = next(d["url"] for d in json.loads(capsys.readouterr().out)["disputes"] if "frac" in d["begins"])

    lead = Teacher(browser, school, "lead", "admin")
    assert school.annotate("refer") == 0
    page = lead.page
    page.set_viewport_size(PHONE)
    page.goto(Path("status.html").resolve().as_uri())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.locator("section mfrac")).to_have_count(1)
    expect(page.locator("td[data-title=Batch]").first).to_have_text("week <b>7")
    page.set_viewport_size({"width": 1366, "height": 768})
    page.click(f'a[href="{link}"]')

    def messages():
        lead.read()
        return page.locator(".chat__item").evaluate_all(
            "all => all.map(m => [m.querySelector('.chat__role')?.innerText, m.className.includes('right')])"
        )

    assert messages() == [["Student", True], ["Tutor", False]]
    assert lead.read()[0].endswith("?\n\nI added both.")
    assert lead.read()[1] == said[2][1]
    top, bottom = (part.bounding_box() for part in page.locator(".chat__bubble mfrac > *").all())
    assert top["y"] < bottom["y"]
    expect(page.locator(".breadcrumbs")).to_contain_text("week <b>7 · Label a dialogue disputed")
    page.get_by_text("Guidelines", exact=True).first.click()
    expect(page.locator(".annotation-guidelines td").first).to_have_css("border-right-width", "1px")
    lead.enter(keep="no")
    lead.submit()
    (referred,) = (own for own in school.queues() if own.queue.for_leads)
    assert [item.record.turns for item in referred.queue.items if item.answers] == [disputed.turns]

    # Release 0.1.0 stored a message for each turn.
    turns = [{"role": role.title(), "content": text} for role, text in said]
    earlier = {"items": [{"fields": {"panel_dialogue": turns}}]}
    school.owner.call("POST", f"/datasets/{stored.id}/records/bulk", json=earlier)
    lead.open(stored)
    assert messages() == [["Student", True], [None, True], ["Tutor", False]]
