from playwright.sync_api import expect

from tests.services.pages import PATIENCE, press, shoot, visit, write
from tests.serving import serving
from tests.simulation.pupils import QUESTIONS, STEPS
from tests.tutor.school import open_school
from tutorloop.simulation.student.room import Practice
from tutorloop.tutor.store.people import Newcomer

PENS = {"id": "pens", "question": QUESTIONS["en"], "steps": STEPS, "answer": "36", "concepts": ["Area"]}


def test_a_trainee_tutors_a_student_on_a_phone_and_reads_the_debrief(base, browser, store, tmp_path):
    open_school(store, None, course={"tasks": [PENS]})
    (token,) = store.people.add([Newcomer("Test Teacher", "teacher")]).values()
    with serving(tmp_path, base) as server:
        page = visit(browser, f"{server.url}/#token/{token}", viewport={"width": 375, "height": 700})
        page.get_by_role("link", name="Tutor a simulated student").click()
        page.select_option("#level", "weak")
        shoot(page, "choosing-practice")
        press(page, "Begin")
        expect(page.locator(".peer")).to_have_count(1, timeout=PATIENCE)
        (stored,) = store.practices.of(store.people.named("Test Teacher").id)
        error = Practice.model_validate_json(stored.state).dialogue.error
        assert error.name not in page.content()

        for count, hint in enumerate(["Are you <b>sure</b>?", "It is 36."], 2):
            write(page, hint)
            expect(page.locator(".peer")).to_have_count(count, timeout=PATIENCE)
            page.reload()
        expect(page.locator(".learner").first).to_contain_text("<b>sure</b>")
        expect(page.locator(".peer").nth(1)).to_contain_text(error.wrong.answer)
        press(page, "End, and see the debrief")
        expect(page.locator("dl")).to_contain_text(error.name)
        expect(page.locator(".notes")).to_have_count(2)
        shoot(page, "debrief")
        press(page, "中文")
        page.get_by_role("link", name="再练一次").click()
        expect(page.locator("#level")).to_be_visible()
        assert page.faults == []
