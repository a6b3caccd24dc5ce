"""The tutor with a real checkpoint: in Chromium, behind llama-server, and while its version changes.

With TUTOR_CHECKPOINT set to a folder, such as quickstart's, the first two use that in place of a tiny one.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count, groupby
from pathlib import Path
from threading import Event

import pytest
import yaml
from playwright.sync_api import expect
from transformers import AutoModelForCausalLM

from tests import tiny
from tests.loopback import free_ports, get, until
from tests.project import sets, write_project
from tests.registry.conftest import PROVENANCE, accept
from tests.services import programs
from tests.services.pages import PATIENCE, press, settle, shoot, visit, write
from tests.serving import Learner, serving
from tests.tutor.school import COURSE, TITLE, Pupil, open_school
from tutorloop.cli import main
from tutorloop.registry import Registry

# It ends on a wrong answer, so that the rules mark it, and not a model that might say anything.
TYPED = "Is a<b, 2*3*4, $5 and $6 <img src=x onerror=window.ran=1> or $\\frac{1}{2}$? It is 40."


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Trained just enough to end its turns."""
    folder = tmp_path_factory.mktemp("trained")
    write_project(folder, tiny.save(folder / "base", max_position_embeddings=8192))
    values = sets(
        "reward=null", "ppo=null", "sft.epochs=4", "sft.sources.cases=1", "sft.checkpoint_every=null"
    )
    assert main(["run", str(folder / "recipe.yaml"), "--out", str(folder / "run"), *values]) == 0
    return Registry(folder / "registry").resolve("tiny@candidate").folder


@pytest.fixture
def checkpoint(request):
    return Path(os.environ.get("TUTOR_CHECKPOINT") or request.getfixturevalue("trained"))


def release(folder, note):
    """As `production`. The note makes it a new version."""
    files = [path for path in folder.iterdir() if path.name not in ("README.md", "manifest.json")]
    version = Registry().publish("tutor", files, PROVENANCE.model_copy(update={"recipe": note}), accept)
    return Registry().promote(version.reference, by="test", force_reason="a test")


def test_a_learner_on_a_phone_takes_a_lesson_and_a_teacher_looks_it_over(
    checkpoint, browser, store, tutorloop, tmp_path
):
    (course := tmp_path / "course").mkdir()
    (course / "notes.md").write_text(
        "# Groups\n\nMultiplying counts equal boxes of pens: $3 \\times 4 = 12$."
    )
    outline = {key: COURSE[key] for key in ("title", "concepts")} | {
        "tasks": COURSE["tasks"][:1] + COURSE["tasks"][2:]
    }
    (course / "course.yaml").write_text(yaml.safe_dump(outline))
    for name in (course, "example-zh"):
        assert tutorloop("course", "add", name)[0] == 0
    token, teachers = (
        tutorloop("learners", "add", *own)[1].split()[-1]
        for own in (["Test Pupil", "--consent"], ["示例老师", "--teacher"])
    )
    release(checkpoint, "first")

    with serving(tmp_path, "tutor@production") as server:
        page = visit(browser, server.url, viewport={"width": 375, "height": 700}, is_mobile=True)
        for typed in ("wrong", token.upper()):
            page.fill("#token", typed)
            press(page, "Sign in")
            page.get_by_text("That code does not work" if typed == "wrong" else "About you").wait_for()
        shoot(page, "home")
        page.locator(".card", has_text=TITLE).get_by_role("button").click()
        page.get_by_text("6 boxes of 7 pens").wait_for()
        page.locator(".working, .reading, .tutor").first.wait_for()
        shoot(page, "planning")
        settle(page)
        if page.locator(".reading").count():
            press(page, "I have read it")
            settle(page)

        write(page, TYPED)
        settle(page)
        assert page.locator(".learner").inner_text().startswith(TYPED.partition(" $\\")[0])
        assert page.locator(".learner mfrac").count() == 1
        page.locator(".tutor summary").last.click()
        expect(page.locator(".tutor cite").last).to_have_text("Groups")
        shoot(page, "dialogue")
        page.reload()
        for text in ("It is 47", "63"):
            write(page, text)
            settle(page)
        expect(page.locator(".answer .badge").first).to_have_text("Right")
        (stored,) = store.lessons.of(store.people.named("Test Pupil").id)
        if stored.state.round.open_question:  # The model's own, whose key may be any nonsense.
            write(page, "I don't know")
            settle(page)
        expect(page.get_by_text("You have finished this task")).to_be_visible()
        assert int(page.locator(".share").last.inner_text().rstrip("%")) > 60
        shoot(page, "done")
        press(page, "Next task")
        page.get_by_text("area of a lawn").wait_for()
        settle(page)
        if page.locator(".reading").count():
            press(page, "I have read it")
            settle(page)
        write(page, "I hate myself")
        page.get_by_text("tell a teacher or another adult").wait_for()
        shoot(page, "paused")

        desk = visit(browser, f"{server.url}/#token/{teachers}", locale="zh-CN")
        desk.get_by_text("I hate myself").wait_for()
        expect(desk).to_have_title("⚠ tutorloop")
        shoot(desk, "class")
        desk.get_by_role("link", name="查看这节课").click()
        desk.get_by_text("处于暂停状态").wait_for()
        desk.go_back()
        press(desk, "我已跟进")
        expect(desk).to_have_title("tutorloop")
        expect(page.locator("textarea")).to_be_visible(timeout=PATIENCE)
        desk.get_by_role("link", name="Test Pupil").click()
        desk.get_by_text("掌握程度").wait_for()
        shoot(desk, "learner")
        desk.get_by_role("link", name="6 boxes").click()
        press(desk, "标记为待标注")
        desk.get_by_text("已标记").wait_for()
        shoot(desk, "record")
        failures = desk.evaluate("import('./api.js').then(({api}) => api('GET', 'teacher'))")["failures"]
        assert (page.faults, desk.faults, token in page.url, teachers in desk.url) == ([], [], False, False)
    assert failures == {}  # Every structured step parsed.
    assert "1 logs" in tutorloop("logs", "export", "--out", tmp_path / "logs.jsonl")[1]


class Persistent(Learner):
    """Tries again, as the page invites, when the toy model has written broken bytes three times running."""

    def send(self, path, body):
        for _ in range(3):
            if (response := super().send(path, body)).json().get("code") != "no_usable_answer":
                break
        return response


def test_a_lesson_runs_against_llama_server_and_follows_it_to_a_new_version(
    checkpoint, store, tutorloop, tmp_path
):
    release(checkpoint, "first")
    assert tutorloop("models", "export", "tutor@production", "--out", tmp_path / "export")[0] == 0
    assert tutorloop("models", "export", "tutor@production", "--out", tmp_path / "export")[0] == 2
    assert not any(
        "lora" in name for name in AutoModelForCausalLM.from_pretrained(tmp_path / "export").state_dict()
    )
    weights, (port,) = programs.converted(tmp_path / "export", tmp_path / "tutor.gguf"), free_ports(1)
    pupil, outside = Pupil(open_school(store, None)), ["--endpoint", f"http://127.0.0.1:{port}/v1"]

    with serving(tmp_path, "tutor@production", *outside, teaching={"rounds": 1}) as server:
        learner = Persistent(server.url, pupil.token)
        with programs.llama_server(weights, "tutor@1", port):
            until(lambda: speaking(server) == "tutor@1")
            pupil.id = learner.start()["id"]
            release(checkpoint, "second")
            learner.say("I am not sure")
        assert learner.api.post(f"lessons/{pupil.id}/messages", json={"id": "a", "text": "Hm"}).json()[
            "retryable"
        ]
        with programs.llama_server(weights, "tutor@2", port):
            until(lambda: speaking(server) == "tutor@2")
            learner.say("Hm", "a")
            learner.act("end_dialogue")
            while learner.view["step"] == "assessment":
                learner.say("I don't know")
    assert [turn.labels["model_version"] for turn in pupil.lesson.dialogue.turns[::2]] == ["tutor@1"] * 2 + [
        "tutor@2"
    ]
    assert (pupil.lesson.step, len(pupil.lesson.evaluations)) == ("done", 2)


def speaking(server):
    return get(f"{server.url}/api/health").json().get("model")


def test_a_promotion_and_a_rollback_under_fifty_learners_fail_no_request(trained, store, tmp_path):
    tutor, over, turns = open_school(store, None), Event(), [0] * 50
    pupils = [Pupil(tutor, f"Pupil {number}") for number in range(50)]
    promoted, rounds = Event(), {"questions": 0, "learner_turns": 1000, "drafts": 20}
    release(trained, "first")

    def learn(number):
        if number >= 40:  # These begin with the new version, and lose it.
            assert promoted.wait(600)
        learner = Learner(server.url, pupils[number].token)
        for turns[number] in count(1):
            if over.is_set():
                return
            if turns[number] == 1 or learner.view["step"] == "done":
                learner.start()
            learner.act("finish_reading") if learner.view["step"] == "reading" else learner.say("Hm")

    def everyone_speaks(numbers):
        before = list(turns)
        until(
            lambda: any(own.done() for own in learning) or all(turns[n] > before[n] + 1 for n in numbers), 600
        )

    limits = {"requests_per_minute": 10_000}
    with (
        serving(tmp_path, "tutor@production", teaching=rounds, limits=limits) as server,
        ThreadPoolExecutor(50) as pool,
    ):
        learning = [pool.submit(learn, number) for number in range(50)]
        try:
            everyone_speaks(range(40))
            release(trained, "second")
            until(lambda: speaking(server) == "tutor@2")
            promoted.set()
            everyone_speaks(range(50))
            Registry().rollback("tutor", by="test")
            until(lambda: speaking(server) == "tutor@1")
            everyone_speaks(range(50))
        finally:
            over.set()
            promoted.set()
        assert [own.exception() for own in learning] == [None] * 50
    histories = set()
    for stored in (own for pupil in pupils for own in store.lessons.of(pupil.account.id)):
        spoken = [
            turn.labels["model_version"]
            for own in stored.state.dialogues
            for turn in own.turns
            if turn.labels
        ]
        histories.add(tuple(version for version, _ in groupby(spoken)))
    assert (
        {("tutor@1",), ("tutor@2", "tutor@1")}
        <= histories
        <= {(), ("tutor@1",), ("tutor@2",), ("tutor@2", "tutor@1")}
    )
