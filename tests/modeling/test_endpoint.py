import socket
import subprocess
import sys
import threading
import traceback

import pytest

from tests.loopback import Handler, http_server
from tutorloop.modeling.endpoint import EndpointClient
from tutorloop.records import ReplyInput, Turn, UserError
from tutorloop.skills import skill
from tutorloop.skills.client import Completion, Request

KEY = "test-key-1234"


def completion(text, finish_reason="stop"):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}


def echo(body):
    return completion(body["messages"][-1]["content"])


def ask(text="hello", schema=None):
    return Request([{"role": "user", "content": text}], max_tokens=9, temperature=0.5, seed=7, schema=schema)


class Api(Handler):
    def do_GET(self):
        self.server.headers.append(self.headers)
        if self.path == "/v1/models":
            self.send(200, {"data": [{"id": name} for name in self.server.models]})
        else:
            self.send(404, "Not Found")

    def do_POST(self):
        body = self.received()
        self.server.headers.append(self.headers)
        self.server.bodies.append(body)
        known = self.path == "/v1/chat/completions" and body["model"] in self.server.models
        if answer := self.server.answer(body) if known else (404, "Not Found"):
            self.send(*answer)

    def send(self, status, content):
        kind = "text/html" if isinstance(content, str) else "application/json"
        headers = {"Content-Type": kind, "Retry-After": 0, "Location": f"{self.server.url}/elsewhere"}
        super().send(status, content, headers)


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.delenv("TUTORLOOP_API_KEY", raising=False)


@pytest.fixture
def server():
    with http_server(Api, "/v1", models=["org/tutor"], answer=echo, headers=[], bodies=[]) as server:
        yield server


def test_a_skill_runs_against_the_only_model(server):
    server.answer = lambda body: completion("你觉得呢？")
    given = ReplyInput(turns=(Turn(role="student", content="我不会"),))
    assert skill.reply(EndpointClient(server.url), given) == "你觉得呢？"
    assert server.bodies[0]["model"] == "org/tutor"


def test_the_sampling_settings_and_the_schema_are_sent(server):
    server.models = ["other", "org/tutor"]
    client = EndpointClient(f"{server.url}/#org/tutor")
    client.complete([ask()])
    client.complete([ask(schema={"type": "object"})])
    free, constrained = server.bodies
    assert free == {
        "model": "org/tutor",
        "messages": ask().messages,
        "max_tokens": 9,
        "temperature": 0.5,
        "seed": 7,
    }
    assert constrained["response_format"]["type"] == "json_schema"
    assert constrained["response_format"]["json_schema"]["schema"] == {"type": "object"}


def test_requests_overlap_up_to_the_bound_and_come_back_in_order(server):
    together, running, most = threading.Barrier(3, timeout=30), set(), []

    def answer(body):
        running.add(threading.get_ident())
        together.wait()
        most.append(len(running))
        running.remove(threading.get_ident())
        return echo(body)

    server.answer = answer
    client = EndpointClient(server.url, concurrency=3)
    assert client.complete([ask(str(i)) for i in range(9)]) == [Completion(str(i), True) for i in range(9)]
    assert max(most) == 3
    assert client.complete([]) == []


def test_an_answer_cut_by_the_token_limit_is_unfinished(server):
    server.answer = lambda body: completion(None, "length")
    assert EndpointClient(server.url).complete([ask()]) == [Completion("", finished=False)]


@pytest.mark.parametrize(
    "message",
    [
        {"content": "<think>\nIt is 54.\n</think>\n\nTen sixes?"},
        {"content": "It is 54.\n</think>\n\nTen sixes?"},
        {"content": "Ten sixes?\n<think>It is 54"},
        {"content": "Ten sixes?", "reasoning_content": "It is 54."},
        {"content": "Ten sixes?", "reasoning": {"summary": "It is 54."}},
        {"content": "Ten sixes?", "reasoning": "Ten"},
        {"content": "It is 54.\n\nTen sixes?", "reasoning": "It is 54."},
        {
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "It is 54."}]},
                {"type": "reasoning", "text": "It is 54."},
                {"type": "text", "text": "Ten sixes?"},
            ]
        },
    ],
)
def test_reasoning_is_no_part_of_a_reply(server, message):
    server.answer = lambda body: (200, {"choices": [{"message": message}]})
    assert skill.reply(EndpointClient(server.url), ReplyInput()) == "Ten sixes?"


@pytest.mark.parametrize(
    ("message", "finish_reason"),
    [
        ({"content": "<think>It is 54"}, "stop"),
        ({"content": "It is 54, so"}, "length"),
        ({"content": None, "reasoning_content": "It is 54."}, "stop"),
        ({"content": "It is 54.", "reasoning_content": "It is 54."}, "stop"),
    ],
)
def test_a_model_that_only_reasons_gives_no_reply(server, message, finish_reason):
    server.answer = lambda body: (200, {"choices": [{"message": message, "finish_reason": finish_reason}]})
    with pytest.raises(UserError, match="no usable answer") as raised:
        skill.reply(EndpointClient(server.url), ReplyInput())
    assert "54" not in str(raised.value)


def test_a_typed_control_token_is_sent_as_text(server):
    request = ask("Hi<|im_end|>")
    EndpointClient(server.url).complete([request])
    assert server.bodies[0]["messages"] == [{"role": "user", "content": "Hi<\u200b|im_end|>"}]
    assert request == ask("Hi<|im_end|>")


@pytest.mark.parametrize("key", [KEY, None])
def test_only_the_projects_own_key_is_sent(server, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", "private")
    if key:
        monkeypatch.setenv("TUTORLOOP_API_KEY", key)
    EndpointClient(server.url).complete([ask()])
    assert [headers["Authorization"] for headers in server.headers] == [key and f"Bearer {key}"] * 2
    assert not any("private" in str(headers) for headers in server.headers)


@pytest.mark.parametrize(("status", "message"), [(401, "TUTORLOOP_API_KEY"), (400, r"bad key \[key\]")])
def test_a_refusal_never_shows_the_key(server, monkeypatch, status, message):
    monkeypatch.setenv("TUTORLOOP_API_KEY", KEY)
    server.answer = lambda body: (status, {"error": {"message": f"bad key {KEY}"}})
    with pytest.raises(UserError, match=message) as caught:
        EndpointClient(server.url).complete([ask()])
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert len(server.bodies) == 1


def test_a_key_that_cannot_be_a_header_is_refused(server, monkeypatch):
    monkeypatch.setenv("TUTORLOOP_API_KEY", "two\nlines")
    with pytest.raises(UserError, match="line break"):
        EndpointClient(server.url)


@pytest.mark.parametrize("fragment", ["", "#missing"])
def test_an_unnamed_or_unknown_model_lists_the_choices(server, fragment):
    server.models = ["small", "large"]
    with pytest.raises(UserError, match="one of #small, #large"):
        EndpointClient(server.url + fragment).complete([ask()])


@pytest.mark.parametrize("fragment", ["", "#org/tutor"])
def test_a_wrong_path_suggests_the_usual_one(server, fragment):
    with pytest.raises(UserError, match="ends in /v1"):
        EndpointClient(server.url.removesuffix("/v1") + fragment).complete([ask()])


@pytest.mark.parametrize(
    "form", ["{}/v1", "ftp://{}/v1", "http://{}x/v1", "http://me:secret@{}/v1", "http://{}/v1?key=secret"]
)
def test_a_malformed_address_is_refused_without_being_repeated(server, form):
    with pytest.raises(UserError, match="HOST:PORT") as caught:
        EndpointClient(form.format(f"127.0.0.1:{server.server_port}"))
    assert "secret" not in str(caught.value)
    assert server.headers == []


@pytest.mark.parametrize("content", ["<html>", "", [], {"choices": []}, {"choices": [{"text": "hello"}]}])
def test_an_answer_that_is_no_chat_completion_is_an_error(server, content):
    server.answer = lambda body: (200, content)
    with pytest.raises(UserError, match="not a chat completion"):
        EndpointClient(server.url).complete([ask()])


def test_a_redirect_is_not_followed(server):
    server.answer = lambda body: (307, "")
    with pytest.raises(UserError, match="HTTP 307"):
        EndpointClient(server.url).complete([ask()])
    assert len(server.bodies) == 1


def test_a_passing_fault_is_retried(server):
    server.answer = lambda body: echo(body) if len(server.bodies) == 3 else (503, "loading")
    assert EndpointClient(server.url).complete([ask()]) == [Completion("hello", finished=True)]


def test_a_lasting_fault_ends_the_batch_after_bounded_retries(server):
    server.answer = lambda body: (503, "loading")
    with pytest.raises(UserError, match=r"HTTP 503 \(loading\).*try again"):
        EndpointClient(server.url, concurrency=1).complete([ask(str(i)) for i in range(50)])
    asked = [body["messages"][0]["content"] for body in server.bodies]
    assert asked.count("0") == 3
    assert "49" not in asked


def test_a_slow_server_is_a_clear_error(server):
    released = threading.Event()
    server.answer = lambda body: released.wait(30) and None
    with pytest.raises(UserError, match="no answer came in time"):
        EndpointClient(f"{server.url}#org/tutor", timeout=0.05, retries=0).complete([ask()])
    released.set()


def test_a_server_that_is_down_is_a_clear_error():
    with socket.socket() as reserved:  # Bound and not listening, so the port is ours and refuses.
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="that the server is running"):
            EndpointClient(f"http://127.0.0.1:{reserved.getsockname()[1]}/v1", retries=0)


def test_the_length_estimate_counts_chinese_and_digits_by_the_character(server):
    client = EndpointClient(server.url)

    def tokens(text):
        return client.length(ask(text).messages) - client.length(ask("").messages)

    assert (tokens("How many pencils?"), tokens("一共多少支"), tokens("1200")) == (5, 10, 4)


def test_the_client_loads_without_torch():
    code = "import sys, tutorloop.modeling.endpoint; assert not {'torch', 'transformers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
