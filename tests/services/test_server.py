import ipaddress
import json
import shutil
import socket
import struct
import uuid

import httpx
import psutil
import pytest

from tutorloop.annotation.argilla.connection import Connection
from tutorloop.annotation.server import processes, services
from tutorloop.cli import main
from tutorloop.records import UserError

SERVICES = ("redis", "opensearch", "argilla")


def pids(argilla):
    return {name: processes.running(argilla.home, name).pid for name in SERVICES}


def draft(call):
    workspace = next(item for item in call("GET", "/me/workspaces")["items"] if item["name"] == "tutorloop")
    dataset = call("POST", "/datasets", json={"name": uuid.uuid4().hex, "workspace_id": workspace["id"]})
    path = f"/datasets/{dataset['id']}"
    for part, name in (("fields", "text"), ("questions", "note")):
        call(
            "POST",
            f"{path}/{part}",
            json={"name": name, "title": name, "required": True, "settings": {"type": "text"}},
        )
    return path


def answered_dataset(call):
    """Two records, the first of them answered."""
    path = draft(call)
    call("PUT", f"{path}/publish")
    items = [{"fields": {"text": text}} for text in ("一", "二")]
    first = call("POST", f"{path}/records/bulk", json={"items": items})["items"][0]
    answer = {"status": "submitted", "values": {"note": {"value": "好"}}}
    call("POST", f"/records/{first['id']}/responses", json=answer)
    return path


def searched(call, path, status):
    """What a teacher's queue shows. It comes from the index, not from the database."""
    only = {"type": "terms", "scope": {"entity": "response", "property": "status"}, "values": [status]}
    found = call("POST", f"/me{path}/records/search", json={"filters": {"and": [only]}})
    return [item["record"]["fields"]["text"] for item in found["items"]]


def test_up_leaves_a_healthy_server_alone_and_prints_no_secret(argilla, capsys):
    before = pids(argilla)
    assert main(["annotate", "up"]) == 0
    assert pids(argilla) == before
    shown = "".join(capsys.readouterr())
    assert argilla.url in shown
    logs = "".join(argilla.home.log(name).read_text() for name in SERVICES)
    for secret in argilla.home.settings().model_dump(exclude={"port"}).values():
        assert secret not in shown + logs


def test_every_service_talks_on_loopback_only(argilla):
    for pid in pids(argilla).values():
        sockets = psutil.Process(pid).net_connections()
        assert sockets
        for end in (end for each in sockets for end in (each.laddr, each.raddr) if end):
            assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback


def test_only_the_user_can_read_credentials_and_data(argilla):
    for name in (".", "credentials.json", "redis.conf", "data", "logs"):
        assert (argilla.home.folder / name).stat().st_mode & 0o077 == 0


def test_opensearch_shows_no_record_without_its_password(argilla):
    answered_dataset(argilla.connection.call)
    url = f"http://127.0.0.1:{processes.running(argilla.home, 'opensearch').port}"
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        for login in (None, ("argilla", ""), ("argilla", "wrong")):
            for method, path in (("GET", "/_search"), ("GET", "/_cat/indices"), ("PUT", "/other")):
                assert client.request(method, path, auth=login).status_code == 401
        login = ("argilla", argilla.home.settings().opensearch_password)
        assert "二" in client.get("/_search?size=10000", auth=login).text


def test_opensearch_takes_no_request_on_its_port_for_other_nodes(argilla):
    started = processes.running(argilla.home, "opensearch")
    listening = {own.laddr.port for own in psutil.Process(started.pid).net_connections() if not own.raddr}
    (port,) = listening - {started.port}
    action = b"internal:transport/handshake"
    header = bytes([0, 0, 0, len(action)]) + action
    # The request's number, its flags, OpenSearch 3.5.0's id, the header, and an empty body.
    request = struct.pack(">qbii", 1, 0, 3050099 ^ 0x08000000, len(header)) + header + b"\0"
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(b"ES" + struct.pack(">i", len(request)) + request)
        with connection.makefile("rb") as answer:
            assert b"takes requests from no other" in answer.read(struct.unpack(">2si", answer.read(6))[1])


def test_no_secret_is_on_a_command_line_and_redis_asks_for_its_own(argilla):
    lines = " ".join(word for pid in pids(argilla).values() for word in psutil.Process(pid).cmdline())
    assert not any(
        secret in lines for secret in argilla.home.settings().model_dump(exclude={"port"}).values()
    )
    with socket.create_connection(("127.0.0.1", processes.running(argilla.home, "redis").port)) as connection:
        connection.sendall(b"KEYS *\r\n")
        assert connection.recv(64).startswith(b"-NOAUTH")


def test_there_is_no_stock_user(argilla):
    with pytest.raises(UserError, match="refused the API key"):
        Connection(argilla.url, "argilla.apikey").call("GET", "/me")


def test_nothing_is_sent_to_other_sites(argilla):
    environment = psutil.Process(pids(argilla)["argilla"]).environ()
    assert environment["HF_HUB_DISABLE_TELEMETRY"] == "1"
    page = httpx.get(f"{argilla.url}/sign-in", trust_env=False, timeout=120)
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")


def test_the_servers_own_validation_is_passed_on(argilla):
    with pytest.raises(UserError, match=r"HTTP 422.*body\.name: String should have at least 1"):
        argilla.connection.call("POST", "/workspaces", json={"name": ""})


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_the_sign_in_page_is_not_taken_for_the_api(argilla, method):
    with pytest.raises(UserError, match="does not answer as Argilla"):
        Connection(f"{argilla.url}/sign-in", "any-key-at-all").call(method, "/me")


def test_up_restarts_what_was_killed_and_indexes_what_the_crash_missed(argilla):
    call, before = argilla.connection.call, pids(argilla)
    path = answered_dataset(call)
    index = f"http://127.0.0.1:{processes.running(argilla.home, 'opensearch').port}/rg.{path.split('/')[-1]}"
    everything = {"query": {"match_all": {}}}
    login = ("argilla", argilla.home.settings().opensearch_password)
    httpx.post(
        f"{index}/_delete_by_query?refresh=true", json=everything, auth=login, trust_env=False, timeout=60
    )
    assert searched(call, path, "pending") == []

    argilla.kill()
    argilla.kill("redis")
    with pytest.raises(UserError, match="tutorloop annotate up"):
        call("GET", "/me")
    argilla.up()

    assert [name for name, pid in pids(argilla).items() if pid == before[name]] == ["opensearch"]
    assert searched(call, path, "pending") == ["二"]


def test_data_survives_down_and_up_and_a_restore_from_a_copy(argilla, tmp_path):
    call = argilla.connection.call
    path, unpublished = answered_dataset(call), draft(call)
    started = [processes.running(argilla.home, name) for name in SERVICES]

    assert main(["annotate", "down"]) == 0
    left = [each for each in started if each.alive()], services.index_folder(argilla.home).exists()
    shutil.copytree(argilla.home.folder, tmp_path / "backup")
    shutil.rmtree(argilla.home.folder)
    shutil.copytree(tmp_path / "backup", argilla.home.folder)
    # As a release that gave OpenSearch no password wrote it, and as `cp -r` leaves it.
    earlier = argilla.home.settings().model_dump(exclude={"opensearch_password"})
    argilla.home.settings_file.write_text(json.dumps(earlier))
    argilla.home.folder.chmod(0o755)
    assert main(["annotate", "up"]) == 0

    assert left == ([], False)
    assert argilla.home.folder.stat().st_mode & 0o077 == 0
    assert argilla.home.settings().model_dump(exclude={"opensearch_password"}) == earlier
    records = call("GET", f"{path}/records", params={"include": "responses"})["items"]
    assert [answer["values"] for record in records for answer in record["responses"]] == [
        {"note": {"value": "好"}}
    ]
    assert (searched(call, path, "submitted"), searched(call, path, "pending")) == (["一"], ["二"])
    assert call("PUT", f"{unpublished}/publish")["status"] == "ready"
