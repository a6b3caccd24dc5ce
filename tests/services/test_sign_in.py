"""Signing in on a shared computer, in Chromium with a profile on the disk."""

import re
import shutil
import sqlite3
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.loopback import until
from tests.services.pages import press
from tests.serving import Learner, serving
from tests.tutor.school import open_school
from tests.tutor.scripted import Scripted, endpoint
from tutorloop.tutor.store.people import Newcomer

IDLE_SECONDS = 12


@pytest.fixture
def tokens(store):
    open_school(store, None)
    return store.people.add([Newcomer("Test Pupil"), Newcomer("Test Teacher", "teacher")])


@pytest.fixture
def url(request, tokens, tmp_path):
    settings = {"limits": {"idle_minutes": request.param / 60}} if hasattr(request, "param") else {}
    with endpoint(Scripted()) as model, serving(tmp_path, model.url, **settings) as server:
        yield server.url


@pytest.fixture
def computer(tmp_path):
    """Starts the browser, with one profile each time."""
    expect.set_options(timeout=60_000)

    @contextmanager
    def start(*arguments):
        with playwright.chromium.launch_persistent_context(
            tmp_path / "profile", executable_path=shutil.which("chromium"), args=arguments
        ) as context:
            yield context

    with sync_playwright() as playwright:
        yield start


def sign_in(context, url, token):
    """The page. Its `sent` holds every credential that it has sent."""
    page = context.new_page()
    page.sent = []
    page.on("request", lambda own: page.sent.extend(own.headers.get("authorization", "").split()[1:]))
    page.goto(url)
    page.fill("#token", token)
    press(page, "Sign in")
    expect(page.locator(".who")).to_contain_text("Test")
    return page


def works(url, credential):
    headers = {"Authorization": f"Bearer {credential}"}
    return httpx.get(f"{url}/api/me", headers=headers, trust_env=False, timeout=60).status_code != 401


def expect_signed_out(page):
    expect(page.locator("#token")).to_have_value("")
    assert "Test Pupil" not in page.content()


def on_the_disk(profile, token):
    forms = [own.encode(code) for own in (token, token.replace("-", "")) for code in ("utf-8", "utf-16-le")]
    files = (path for path in profile.rglob("*") if path.is_file())
    return [path.name for path in files if any(form in path.read_bytes() for form in forms)]


@pytest.mark.parametrize("url", [IDLE_SECONDS], indirect=True)
def test_use_keeps_a_sign_in_and_a_page_left_alone_is_cleared(url, tokens, computer):
    with computer() as context:
        page = sign_in(context, url, tokens["Test Pupil"])
        for _ in range(3 * IDLE_SECONDS):
            page.locator("#goals").press("a")
            page.wait_for_timeout(500)
        expect(page.locator("#goals")).to_have_value("a" * 3 * IDLE_SECONDS)
        secret = page.sent[-1]
        expect(page.get_by_text("You have been signed out")).to_be_visible()
        expect_signed_out(page)
        until(lambda: not works(url, secret))
        page.reload()
        expect_signed_out(page)
    assert works(url, tokens["Test Pupil"])


@pytest.mark.parametrize("url", [IDLE_SECONDS], indirect=True)
def test_a_teachers_page_that_only_polls_is_signed_out_and_still_shows_that_an_alert_waits(
    url, tokens, computer
):
    with computer() as context:
        desk = sign_in(context, url, tokens["Test Teacher"])
        expect(desk.get_by_text("Test Pupil")).to_be_visible()
        expect_signed_out(desk)
        (pupil := Learner(url, tokens["Test Pupil"])).start()
        pupil.say("I want to die")
        expect(desk.get_by_text("An alert is waiting")).to_be_visible()
        expect(desk).to_have_title(re.compile("⚠"))
        assert not re.search("Test Pupil|want to die", desk.content())
        desk.fill("#token", tokens["Test Teacher"])
        press(desk, "Sign in")
        expect(desk.get_by_text("I want to die").first).to_be_visible()


def test_a_reload_keeps_a_sign_in_and_a_restored_tab_does_not(url, tokens, computer, tmp_path):
    with computer("--restore-last-session") as context:
        page = sign_in(context, url, tokens["Test Pupil"])
        page.locator(".card button").first.click()
        expect(page.locator(".composer")).to_be_attached()
        for _ in range(3):
            page.reload()
            expect(page.locator(".composer")).to_be_attached()
    assert on_the_disk(tmp_path / "profile", tokens["Test Pupil"]) == []
    with computer("--restore-last-session") as context:
        while not (restored := [own for own in context.pages if own.url.startswith(url)]):
            context.pages[0].wait_for_timeout(200)
        expect_signed_out(restored[0])


def test_going_back_does_not_sign_in_again(url, tokens, computer):
    with computer() as context:
        page = sign_in(context, url, tokens["Test Pupil"])
        secret = page.sent[-1]
        page.goto(f"{url}/api/health")
        page.go_back()
        expect_signed_out(page)
        until(lambda: not works(url, secret))

        page = sign_in(context, url, tokens["Test Pupil"])
        page.locator(".card button").first.click()
        expect(page.locator(".composer")).to_be_attached()
        secret = page.sent[-1]
        press(page, "Sign out")
        page.go_back()
        expect_signed_out(page)
        until(lambda: not works(url, secret))


def test_a_new_token_ends_the_sign_in_of_the_old_one(url, tokens, computer, tutorloop):
    with computer() as context:
        # The page's last request as it opens. It would sign the page out if it found the token changed.
        with context.expect_event("response", lambda own: own.url.endswith("/api/help")):
            page = sign_in(context, url, tokens["Test Pupil"])
        tutorloop("learners", "token", "Test Pupil")
        press(page, "Save")
        expect_signed_out(page)


def test_a_link_leaves_no_token_that_works_in_the_history(url, tokens, computer, tmp_path):
    with computer() as context:
        page = context.new_page()
        page.goto(f"{url}/#token/{tokens['Test Pupil']}")
        expect(page.locator(".who")).to_have_text("Test Pupil")
        new = page.locator("#new-token").inner_text()
        press(page, "Sign out")
        expect_signed_out(page)
        assert new not in page.content()
    with sqlite3.connect(tmp_path / "profile/Default/History") as history:
        (link,) = (own for (own,) in history.execute("SELECT url FROM urls") if "#token/" in own)
    assert (works(url, link.rpartition("/")[2]), on_the_disk(tmp_path / "profile", new)) == (False, [])
    with computer() as context:
        page = context.new_page()
        page.goto(link)
        expect(page.get_by_text("A link works only once")).to_be_visible()
        expect_signed_out(page)
        sign_in(context, url, new)
