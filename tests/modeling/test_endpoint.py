import json
import socket
import subprocess
import sys
import threading
import traceback
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.loopback import Handler, http_server
from tutorloop.modeling.endpoint import EndpointClient
from tutorloop.modeling.endpoint.address import Address
from tutorloop.pipelines.models import short_name
from tutorloop.records import ReplyInput, Turn, UserError
from tutorloop.skills import skill
from tutorloop.skills.client import Completion, Request
from tutorloop.tutor.deployment import try_out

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
        headers = {"Content-Type": kind, "Location": f"{self.server.url}/elsewhere", **self.server.pause}
        super().send(status, content, headers)


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    monkeypatch.delenv("TUTORLOOP_API_KEY", raising=False)


@pytest.fixture
def server():
    with http_server(Api, "/v1", models=["org/tutor"], answer=echo, headers=[], bodies=[]) as server:
        server.pause = {"Retry-After": 0}
        yield server


def test_a_skill_runs_against_the_only_model(server):
    server.answer = lambda body: completion("你觉得呢？")
    asked = ReplyInput(turns=(Turn(role="student", content="我不会"),))
    assert skill.reply(EndpointClient(server.url), asked) == "你觉得呢？"
    assert server.bodies[0]["model"] == "org/tutor"


def test_the_sampling_settings_and_the_schema_are_sent(server):
    server.models = ["other", "org/tutor"]
    client = EndpointClient(f"{server.url}/#org/tutor")
    client.complete([ask()])
    client.complete([ask("{}", schema={"type": "object"})])
    free, constrained = server.bodies
    asked = {"model": "org/tutor", "messages": ask().messages, "max_tokens": 9, "temperature": 0.5, "seed": 7}
    plain = {"top_p": 1, "top_k": -1, "min_p": 0, "repetition_penalty": 1, "repeat_penalty": 1}
    assert free.items() >= (asked | plain | {"chat_template_kwargs": {"enable_thinking": False}}).items()
    assert "reasoning_effort" not in free  # A chat template may print it.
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
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: private\nAccept: private\nX-Team: private")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/elsewhere")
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
    assert len(server.bodies) == (1 if status == 401 else 2)  # A 400 may be for a field that we added.


def test_an_endpoint_with_a_key_name_gets_that_key_and_no_other(server, monkeypatch):
    monkeypatch.setenv("TUTORLOOP_API_KEY", KEY)
    monkeypatch.setenv("TUTORLOOP_API_KEY_JUDGE", "the-judges")
    for name in ("judge", "unset"):
        EndpointClient(f"{server.url}#org/tutor?key_name={name}").complete([ask()])
    assert [headers["Authorization"] for headers in server.headers] == ["Bearer the-judges", None]
    assert not any("key_name" in body for body in server.bodies)
    with pytest.raises(UserError, match="key_name must be a short word") as caught:
        EndpointClient(f"{server.url}#org/tutor?key_name=sk-pasted-by-mistake")
    assert "pasted" not in str(caught.value)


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


def test_a_rate_limit_is_waited_out_beyond_the_retries_and_within_the_patience(server):
    server.pause = {"Retry-After-Ms": 1}
    server.answer = lambda body: echo(body) if len(server.bodies) == 12 else (429, "slow down")
    assert EndpointClient(server.url, retries=1).complete([ask()]) == [Completion("hello", finished=True)]


@pytest.mark.parametrize(
    ("status", "content", "attempts", "mend"),
    [
        (429, "slow down", 1, "try again later"),
        (503, "loading", 2, "try again later"),
        (429, {"error": {"message": "No credit.", "code": "insufficient_quota"}}, 1, "add credit"),
    ],
)
def test_no_wait_is_longer_than_the_patience(server, monkeypatch, status, content, attempts, mend):
    waits = []
    monkeypatch.setattr("openai._base_client.time.sleep", waits.append)
    server.pause = {"Retry-After": 100 if isinstance(content, str) else 1}
    server.answer = lambda body: (status, content)
    with pytest.raises(UserError, match=f"HTTP {status}.*{mend}"):
        EndpointClient(server.url, retries=1, patience=15).complete([ask()])
    assert (len(server.bodies), sum(waits) < 15) == (attempts, True)


def test_a_lost_connection_is_retried_a_bounded_number_of_times(server):
    server.answer = lambda body: None
    with pytest.raises(UserError, match="cannot connect"):
        EndpointClient(server.url, retries=1).complete([ask()])
    assert len(server.bodies) == 2


@pytest.mark.parametrize(
    "reason", ["content_filter", "insufficient_system_resource", "abort", "repetition", "tool_calls", None]
)
def test_any_reason_but_a_stop_is_unfinished(server, reason):
    server.answer = lambda body: completion("Half a", reason)
    with pytest.raises(UserError, match=rf"the server ended it \({str(reason).lower()}\)"):
        skill.reply(EndpointClient(server.url), ReplyInput())


@pytest.mark.parametrize(
    "message",
    [
        "Failed to parse input at pos 22: Wh p\N{REPLACEMENT CHARACTER}hk",
        "The model produced output that does not match the expected peg-native format",
    ],
)
def test_output_that_the_server_cannot_parse_is_drawn_again_with_another_seed(server, message):
    unreadable = 500, {"error": {"code": 500, "message": message, "type": "server_error"}}
    server.answer = lambda body: (
        unreadable if body["seed"] == server.bodies[0]["seed"] else completion("Why?")
    )
    assert (skill.reply(EndpointClient(server.url), ReplyInput()), len(server.bodies)) == ("Why?", 2)

    server.answer = lambda body: unreadable
    with pytest.raises(UserError, match=r"no usable answer in 3 attempts.*\(unreadable_output\)"):
        skill.reply(EndpointClient(server.url), ReplyInput())


def test_a_version_is_tried_with_several_seeds_and_refused_if_no_reply_can_be_parsed(server):
    def answer(body):
        if "response_format" in body:
            return completion('{"zq": "xv7"}')
        unreadable = 500, {"error": {"message": "Failed to parse input at pos 0: "}}
        return completion("Why?") if body["seed"] in readable else unreadable

    server.answer, readable = answer, [2]
    try_out(EndpointClient(server.url))
    readable = []
    with pytest.raises(UserError, match=r"each of 3 trial answers \(unreadable_output\)"):
        try_out(EndpointClient(server.url))


def test_request_fields_go_over_ours_and_null_takes_one_out(server):
    fields = 'top_k=20&seed=null&chat_template_kwargs.date=1%20May&stop=["a"]&priority=1&logprobs=False'
    client = EndpointClient(f"{server.url}#?{fields}", fields={"priority": 2, "user": "school"})
    client.complete([ask()])
    (body,) = server.bodies
    wanted = {
        "model": "org/tutor",
        "top_k": 20,
        "stop": ["a"],
        "priority": 1,
        "user": "school",
        "logprobs": False,
    }
    assert (body.items() >= wanted.items(), "seed" in body) == (True, False)
    assert body["chat_template_kwargs"] == {"enable_thinking": False, "date": "1 May"}
    assert short_name(f"{server.url}#org/tutor?{fields}") == "org/tutor"


@given(st.recursive(st.booleans() | st.integers() | st.text(), st.lists, max_leaves=4))
def test_any_value_can_be_written_as_a_field(value):
    address = Address.parse(f"http://127.0.0.1/v1#m?a.b={quote(json.dumps(value))}")
    assert (address.model, address.fields) == ("m", {"a": {"b": value}})


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("hidden", "FIELD=VALUE"),
        ("api_key=hidden", "would put a secret"),
        ("extra.Authorization=hidden", "would put a secret"),
        ("stream=true", "sets the request field stream itself"),
        ("stop=[hidden", "not valid JSON"),
        ("thinking_tokens=hidden", "whole number"),
    ],
)
def test_a_wrong_field_is_refused_without_its_value(server, fields, message):
    with pytest.raises(UserError, match=message) as caught:
        EndpointClient(f"{server.url}#org/tutor?{fields}")
    assert "hidden" not in str(caught.value)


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
