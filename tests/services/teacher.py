"""Driving Argilla's pages in Chromium."""

import os
from pathlib import Path

from tests.services.school import PASSWORD

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}


class Teacher:
    def __init__(self, browser, school, name, role="annotator", link=None, **options):
        """With a `link`, they follow it and are asked to sign in on the way."""
        self.account, self.url = school.account(name, role), school.url
        self.page = page = browser.new_context(**{"viewport": LAPTOP} | options).new_page()
        page.set_default_timeout(90_000)
        page.goto(link or f"{self.url}/sign-in")
        self.sign_in()

    def sign_in(self):
        page = self.page
        page.fill("input[name=Username], input[name=用户名]", self.account.name)
        page.fill("input[type=password]", PASSWORD)
        page.click("button[type=submit]")
        page.wait_for_url(lambda url: "sign-in" not in url)

    def open(self, stored, query=""):
        self.page.goto(f"{self.url}/dataset/{stored.id}/annotation-mode{query}")
        return self.read()

    def read(self):
        self.page.wait_for_selector(".button--submit")
        self.page.wait_for_selector(".chat__bubble")
        shown = [text.strip() for text in self.page.locator(".chat__bubble > span").all_inner_texts()]
        assert self.page.evaluate("window.ran") is None
        return shown

    def question(self, name):
        return self.page.locator(f'[aria-label="Question: {name}"]')

    def enter(self, **values):
        for name, value in values.items():
            if isinstance(value, dict):
                for letter, rank in value.items():
                    self.question(name).locator(f'[id="{letter}"]').focus()
                    self.page.keyboard.press(str(rank))
                    self.page.wait_for_timeout(700)  # The page waits for a second digit.
            elif (box := self.question(name).locator("[contenteditable]")).count():
                box.click()
                for number, line in enumerate(value.split("\n")):
                    if number:
                        self.page.keyboard.press("Enter")
                    self.page.keyboard.insert_text(line)
            else:
                self.page.click(f'label[for="{name}_{value}"]')

    def send(self, button):
        """Press a button whose request the server accepts."""
        with self.page.expect_response(lambda r: "responses" in r.url and r.request.method != "GET") as sent:
            self.page.click(button)
        assert sent.value.ok

    def submit(self, picture=None):
        if picture and (folder := os.environ.get("SCREENSHOTS")):
            self.page.screenshot(path=Path(folder, f"{picture}.png"))
        self.send(".button--submit")
        self.page.wait_for_selector(".tutorloop-notice.saved")

    def refused(self, button=".button--submit"):
        """Press it, and return the error that the page shows."""
        self.page.evaluate("document.querySelector('.tutorloop-notice')?.remove()")
        self.page.click(button)
        return self.page.locator(".tutorloop-notice.error").inner_text()

    def begin_guidelines_with(self, stored, text):
        self.page.goto(f"{self.url}/dataset/{stored.id}/settings")
        form = self.page.locator("form:has(.description [contenteditable])")
        form.locator("[contenteditable]").click()
        self.page.keyboard.press("Control+Home")
        self.page.keyboard.insert_text(text)
        with self.page.expect_response(lambda r: r.request.method == "PATCH") as sent:
            form.locator("button[type=submit]").click()
        assert sent.value.ok
