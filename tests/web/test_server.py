import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest

from tests.serving import Learner, serving
from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted, endpoint


def test_a_server_that_is_killed_in_mid_turn_loses_nothing_and_goes_on(store, tmp_path):
    token, reached, killed = Pupil(open_school(store, None)).token, Event(), Event()
    with endpoint(model := Scripted()) as outside, ThreadPoolExecutor(1) as pool:
        with serving(tmp_path, outside.url) as server:
            assert server.url.startswith("http://127.0.0.1:")
            (learner := Learner(server.url, token)).start()
            acknowledged = learner.say("Is it 18?", "first")["entries"]
            model.script["reply"] = [lambda call: reached.set() or (killed.wait(30) and None)]
            cut_off = pool.submit(learner.say, "Or 19?", "second")
            assert reached.wait(30)
        killed.set()
        with pytest.raises(httpx.TransportError):
            cut_off.result()

        with serving(tmp_path, outside.url) as server:
            learner.api.base_url = f"{server.url}/api"
            kept = learner.api.get(f"lessons/{learner.view['id']}").json()
            assert (kept["entries"][:-1], kept["working"]) == (acknowledged, True)
            learner.say("Is it 18?", "first")
            entries = learner.say("Or 19?", "second")["entries"]
            assert [entry["kind"] for entry in entries] == ["tutor", "learner"] * 2 + ["tutor"]
            assert learner.say("47")["step"] == "assessment"


def test_what_would_stop_the_server_is_said_at_once(tutorloop, tmp_path):
    (tmp_path / "own.yaml").write_text("care: {help: {en: Only one language}}")
    with endpoint(Scripted()) as outside, socket.create_server(("127.0.0.1", 0)) as taken:
        for options, message in [
            (["--port", taken.getsockname()[1]], "choose another --host or --port"),
            (["--port", 0, "--workers", 2], "several workers need PostgreSQL"),
            (["--port", 0, "--settings", tmp_path / "own.yaml"], "own.yaml: care.help"),
            (["--port", 0, "--endpoint", outside.url], "give --model NAME@ALIAS"),
        ]:
            code, _, err = tutorloop("serve", "--model", outside.url, *options)
            assert (code, message in err) == (2, True)
    assert "no model is named 'lost'" in tutorloop("serve", "--model", "lost@production", "--port", 0)[2]
