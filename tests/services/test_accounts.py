import csv
import uuid

import httpx
import pytest

from tests.cli.outputs import FAILING, passed_to
from tutorloop.cli import main


@pytest.fixture
def tag():
    """Keeps names apart on a server that other tests, and earlier runs, have used."""
    return uuid.uuid4().hex[:8]


@pytest.fixture
def users(argilla, tag, tmp_path, capsys):
    """Run `annotate users` on a list, and return its exit code, passwords by username, and stderr."""

    def run(text, *options):
        (tmp_path / "list.csv").write_text(text, encoding="utf-8")
        code = main(["annotate", "users", str(tmp_path / "list.csv"), "--workspace", tag, *options])
        out, err = capsys.readouterr()
        rows = csv.DictReader(out.removeprefix("\ufeff").splitlines())
        return code, {row["username"]: row["password"] for row in rows}, err

    return run


def sign_in(argilla, username, password):
    """The account, as its user sees it, or None if the password is refused."""
    with httpx.Client(base_url=f"{argilla.url}/api/v1", trust_env=False, timeout=60) as client:
        answer = client.post("/token", data={"username": username, "password": password})
        if answer.status_code == 401:
            return None
        client.headers["Authorization"] = f"Bearer {answer.json()['access_token']}"
        workspaces = [workspace["name"] for workspace in client.get("/me/workspaces").json()["items"]]
        return client.get("/me").json() | {"workspaces": workspaces}


def test_teachers_sign_in_with_their_role_and_workspace(argilla, users, tag):
    code, passwords, _ = users(f"姓名,角色\n教师甲{tag},组长\nTeacher {tag},\n")
    assert code == 0
    accounts = [sign_in(argilla, *pair) for pair in passwords.items()]
    assert [
        (account["username"], account["role"], sorted(account["workspaces"])) for account in accounts
    ] == [
        (f"教师甲{tag}", "admin", [tag, f"{tag}-leads"]),
        (f"Teacher {tag}", "annotator", [tag]),
    ]


def test_a_second_run_adds_only_what_is_new(argilla, users, tag):
    _, first, _ = users(f"a{tag},lead\nb{tag}\n")
    code, second, err = users(f"A{tag}\nb{tag},lead\nc{tag}\n")
    assert (code, list(second)) == (0, [f"c{tag}"])
    assert "1 new, 2 already there" in err
    assert [sign_in(argilla, *pair)["role"] for pair in first.items()] == ["admin", "admin"]


def test_a_forgotten_password_is_replaced_and_an_owners_is_not(argilla, users, tag):
    _, old, _ = users(f"a{tag}\n")
    _, new, _ = users(f"a{tag}\nowner,annotator\n", "--new-passwords")
    assert list(new) == [f"a{tag}"]
    assert sign_in(argilla, f"a{tag}", new[f"a{tag}"])
    assert not sign_in(argilla, f"a{tag}", old[f"a{tag}"])
    assert sign_in(argilla, "owner", argilla.home.settings().owner_password)["role"] == "owner"


def test_a_list_with_a_mistake_makes_no_account(argilla, users, tag):
    assert users(f"name,role\na{tag},lead\nb{tag},boss\n")[:2] == (2, {})
    assert tag not in str(argilla.connection.call("GET", "/users"))


def test_a_wrong_key_and_a_teachers_key_are_told_apart(argilla, users, tag, monkeypatch):
    _, passwords, _ = users(f"a{tag}\n")
    teachers_key = sign_in(argilla, *passwords.popitem())["api_key"]
    for key, words in (("not-the-right-key", "refused the API key"), (teachers_key, "lacks the rights")):
        monkeypatch.setenv("ARGILLA_API_KEY", key)
        code, _, err = users(f"b{tag}\n", "--url", argilla.url)
        assert code == 2
        assert words in err
        assert key not in err


def sheet_in(path):
    return {
        row["username"]: row["password"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())
    }


def test_a_file_that_the_shell_has_emptied_gets_the_passwords_that_still_work(argilla, tag, tmp_path):
    names, sheet = tmp_path / "list.txt", tmp_path / "passwords.csv"
    names.write_text(f"教师{tag}\nb{tag}\n", "utf-8")
    assert passed_to(sheet, "annotate", "users", names, "--workspace", tag) == 0
    first = sheet_in(sheet)
    changed = sign_in(argilla, f"b{tag}", first[f"b{tag}"])["id"]
    argilla.connection.call("PATCH", f"/users/{changed}", json={"password": "set-elsewhere"})
    names.write_text(f"教师{tag}\nb{tag}\nc{tag}\n", "utf-8")
    assert passed_to(sheet, "annotate", "users", names, "--workspace", tag) == 0
    second = sheet_in(sheet)
    assert (list(second), second[f"教师{tag}"]) == ([f"教师{tag}", f"c{tag}"], first[f"教师{tag}"])
    assert all(sign_in(argilla, *pair) for pair in second.items())
    assert {own.stat().st_mode & 0o777 for own in (sheet, argilla.home.folder / "passwords.json")} == {0o600}


@pytest.mark.parametrize("output", FAILING)
def test_no_password_is_set_that_could_not_be_printed(argilla, users, tag, tmp_path, output):
    command = ["annotate", "users", tmp_path / "list.csv", "--workspace", tag]
    (tmp_path / "list.csv").write_text(f"a{tag}\n")
    assert passed_to(output, *command) == 2
    (pair,) = users(f"a{tag}\n")[1].items()
    assert passed_to(output, *command, "--new-passwords") == 2
    assert sign_in(argilla, *pair)
    assert passed_to(tmp_path / "passwords.csv", *command) == 0
    assert sheet_in(tmp_path / "passwords.csv") == dict([pair])
