"""Driving the tutor's page in Chromium."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

PATIENCE = 900_000
PHONE = {"viewport": {"width": 390, "height": 844}}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}


def shoot(page, name, whole=True):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth && !window.ran")
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"tutor-{name}.png", full_page=whole)


def press(page, name):
    page.get_by_role("button", name=name).click()


def write(page, text):
    expect(page.locator(".composer button")).to_be_enabled(timeout=PATIENCE)
    page.locator("textarea").fill(text)
    page.keyboard.press("Enter")


def settle(page):
    """Until the lesson waits for the learner. A model so small may need the learner to try again."""
    for _ in range(4):
        expect(page.locator(".working")).to_have_count(0, timeout=PATIENCE)
        if not page.locator(".problem").count():
            return
        press(page, "Try again")
    pytest.fail(page.locator(".problem").inner_text())


def visit(browser, url, **options):
    page = browser.new_page(**options)
    page.set_default_timeout(PATIENCE)
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error))
    # With a function in place of the pattern, every request would wait for the test's next Playwright call.
    elsewhere = re.compile(f"^(?!{re.escape(url.partition('#')[0])})")
    page.route(elsewhere, lambda route: page.faults.append(route.abort() or route))
    page.goto(url)
    return page


def sign_in(browser, url, token, **options):
    page = visit(browser, url, **options)
    page.fill("#token", token)
    page.keyboard.press("Enter")
    expect(page.locator(".who")).not_to_be_empty()
    return page
