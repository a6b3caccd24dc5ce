"""`tutorloop serve` as a process of its own, and learners who call it."""

import json
import subprocess
import sys
from contextlib import contextmanager
from uuid import uuid4

import httpx
import psutil

from tests.loopback import TLS, answers, until
from tests.tutor.school import TITLE


@contextmanager
def serving(folder, model, *options, **settings):
    """Yields the process, with its `url`. It ends with SIGKILL."""
    (folder / "settings.yaml").write_text(json.dumps({"follow_seconds": 0.2} | settings))
    command = ["serve", "--model", model, "--port", 0, "--settings", folder / "settings.yaml", *options]
    with subprocess.Popen(
        [sys.executable, "-m", "tutorloop", *map(str, command)], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.url = process.stdout.readline().strip()
            assert process.url, "it did not start"
            until(lambda: answers(f"{process.url}/"))
            yield process
        finally:
            for own in [*psutil.Process(process.pid).children(recursive=True), process]:
                own.kill()


class Learner:
    """Any request that fails is an error."""

    def __init__(self, url, token, course=TITLE):
        headers = {"Authorization": f"Bearer {token}"}
        self.api = httpx.Client(base_url=f"{url}/api", headers=headers, timeout=900, verify=TLS)
        self.course = course

    def send(self, path, body):
        return self.api.post(path, json=body)

    def post(self, path, **body):
        response = self.send(path, body)
        assert response.is_success, response.text
        self.view = response.json()
        return self.view

    def start(self):
        return (
            self.act("finish_reading")
            if self.post("lessons", course=self.course)["step"] == "reading"
            else self.view
        )

    def say(self, text, id=None):
        return self.post(f"lessons/{self.view['id']}/messages", id=id or uuid4().hex, text=text)

    def act(self, action):
        return self.post(f"lessons/{self.view['id']}/actions", action=action)
