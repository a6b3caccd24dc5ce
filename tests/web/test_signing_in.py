import time

import pytest

from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tests.web.test_api import browser, teacher_of


@pytest.fixture
def tutor(store):
    return open_school(store, Scripted())


@pytest.fixture
def wait(monkeypatch):
    """Move the sign-ins' clock on by some minutes."""
    now = [time.time()]
    monkeypatch.setattr("tutorloop.tutor.store.sign_ins.time", lambda: now[0])
    return lambda minutes: now.insert(0, now[0] + 60 * minutes)


def signed_in(tutor, client):
    return browser(tutor, client.post("sign-in").json()["secret"])


def works(client):
    return {200: True, 401: False}[client.get("me").status_code]


def test_a_sign_in_ends_after_a_time_of_no_use_and_a_programs_token_does_not(tutor, wait):
    page = signed_in(tutor, program := browser(tutor, Pupil(tutor).token))
    wait(14)
    assert page.put("sign-in").status_code == 204
    wait(14)
    assert works(page)  # Which is no use: pages poll by themselves.
    wait(2)
    assert [page.request(own, "sign-in").status_code for own in ("PUT", "POST")] == [401, 401]
    page.delete("sign-in?reloading=true")
    assert (works(page), works(program)) == (False, True)


def test_a_page_that_has_closed_leaves_half_a_minute_for_one_reload(tutor, wait):
    program = browser(tutor, Pupil(tutor).token)
    closed, reloaded, signed_out = (signed_in(tutor, program) for _ in range(3))
    for page in (closed, reloaded):
        page.delete("sign-in?reloading=true")
    again = signed_in(tutor, reloaded)
    signed_out.delete("sign-in")
    assert (works(reloaded), works(signed_out)) == (False, False)
    wait(0.6)
    assert (works(closed), works(again)) == (False, True)


def test_a_token_that_came_in_a_link_is_replaced(tutor, store):
    link = browser(tutor, (pupil := Pupil(tutor)).token)
    begun = link.post("sign-in/link").json()
    page, program = (browser(tutor, begun[name]) for name in ("secret", "new_token"))
    assert [works(own) for own in (link, page, program)] == [False, True, True]
    assert store.people.tokens() == {pupil.account.id: begun["new_token"]}
    assert [own.post("sign-in/link").status_code for own in (link, page)] == [401, 401]


def test_a_teachers_sign_in_that_has_run_out_tells_only_whether_an_alert_waits(tutor, wait):
    (pupil := Pupil(tutor)).start()
    desk, tablet = (signed_in(tutor, own) for own in (teacher_of(tutor), browser(tutor, pupil.token)))
    wait(60)
    assert desk.get("sign-in/watch").json() == {"alert_waits": False}
    pupil.say("I want to die")
    assert desk.get("sign-in/watch").json() == {"alert_waits": True}
    assert (desk.get("teacher").status_code, tablet.get("sign-in/watch").status_code) == (401, 401)
    wait(24 * 60)
    assert desk.get("sign-in/watch").status_code == 401
