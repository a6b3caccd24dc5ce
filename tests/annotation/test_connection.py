import socket

import pytest

from tests.loopback import Handler, http_server
from tutorloop.annotation.argilla.connection import Connection, connect
from tutorloop.annotation.server.home import Home, Settings
from tutorloop.records import UserError

KEY = "a-secret-api-key"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TUTORLOOP_ARGILLA", str(tmp_path))
    return Home.default()


class Scripted(Handler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["X-Argilla-Api-Key"]))
        status, body = self.server.version if self.path.endswith("/version") else self.server.answer
        if status is not None:
            self.send(status, body, {"Location": f"{self.server.url}/elsewhere"})


@pytest.fixture
def server():
    with http_server(Scripted, seen=[], answer=(200, {"id": 1}), version=(200, {"version": "2.8.0"})) as own:
        yield own


@pytest.fixture
def dead_url():
    with socket.socket() as bound:  # Bound and not listening, so that nothing else can take the port.
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


def failure(url):
    with pytest.raises(UserError) as caught:
        Connection(url, KEY).call("GET", "/me")
    assert KEY not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("ending", ["", "/", "/api/v1", "/api/v1/"])
def test_a_call_goes_under_the_api_with_the_key(server, ending):
    connection = Connection(server.url + ending, KEY + "\n")
    assert connection.call("GET", "/me", params={"limit": 2}) == {"id": 1}
    assert server.seen == [("/api/v1/me?limit=2", KEY)]
    assert connection.url == server.url


def test_an_empty_answer_is_none(server):
    server.answer = (204, "")
    assert Connection(server.url, KEY).call("GET", "me") is None


def invalid(*faults):
    return {"detail": {"code": "ValidationError", "params": {"errors": list(faults)}}}


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((401, {"detail": "no"}), "refused the API key"),
        ((403, {"detail": "no"}), "lacks the rights for GET /me"),
        ((404, {"detail": "Dataset not found"}), "Dataset not found"),
        ((409, {"code": "x", "message": f"{KEY} is taken"}), "[key] is taken"),
        ((422, invalid({"loc": ["body", 0], "msg": "too long"})), "body.0: too long"),
        ((422, invalid(*[{"loc": ["body"], "msg": "bad"}] * 500)), "and 497 more"),
        ((413, "<html>"), "too large"),
        ((502, "<html>"), "see the server's log"),
        ((200, "<html>"), "does not answer as Argilla"),
        ((404, "<html>"), "does not answer as Argilla"),
        ((302, ""), "redirects to"),
        ((None, ""), "stopped answering during GET /me"),
    ],
)
def test_each_failure_says_what_happened(server, answer, words):
    server.answer = answer
    assert words in failure(server.url)
    assert not any("elsewhere" in path for path, _ in server.seen)


def test_another_services_404_is_not_taken_for_a_missing_dataset(server):
    server.answer = server.version = (404, {"detail": "Not Found"})
    assert "does not answer as Argilla" in failure(server.url)


def test_a_server_that_is_down_is_named_with_the_mend(dead_url):
    message = failure(dead_url)
    assert f"cannot reach Argilla at {dead_url}" in message
    assert "tutorloop annotate up" in message


@pytest.mark.parametrize(
    "url", ["127.0.0.1:6900", KEY, "http://", f"http://me:{KEY}@127.0.0.1", "http://127.0.0.1:port"]
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(match="should look like") as caught:
        Connection(url, KEY)
    assert KEY not in str(caught.value)


@pytest.mark.parametrize("key", [" ", "密钥", "two\nlines"])
def test_a_key_that_cannot_be_sent_is_refused(server, key):
    with pytest.raises(match="ARGILLA_API_KEY"):
        Connection(server.url, key)


def test_loopback_does_not_go_through_a_proxy(server, dead_url, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, dead_url)
    monkeypatch.setenv("no_proxy", "")
    assert Connection(server.url, KEY).call("GET", "/me") == {"id": 1}


def test_the_argument_comes_before_the_environment(server, dead_url, monkeypatch):
    monkeypatch.setenv("ARGILLA_API_URL", dead_url)
    monkeypatch.setenv("ARGILLA_API_KEY", KEY)
    assert connect().url == dead_url
    assert connect(server.url).url == server.url


def test_the_local_server_is_the_default(server, home):
    home.save(Settings(port=server.server_port, api_key=KEY))
    connect().call("GET", "/me")
    connect(server.url + "/").call("GET", "/me")
    assert [key for _, key in server.seen] == [KEY, KEY]


def test_the_local_key_is_not_sent_to_another_url(server, home):
    home.save(Settings(port=server.server_port + 1))
    with pytest.raises(match="set ARGILLA_API_KEY"):
        connect(server.url)
    assert server.seen == []


def test_with_no_server_at_all_both_ways_are_offered():
    with pytest.raises(match=r"annotate up.*ARGILLA_API_URL"):
        connect()
