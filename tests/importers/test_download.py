import pytest

from tests.loopback import Handler, http_server
from tutorloop.cli.data import app
from tutorloop.evaluation.mathtutorbench.tasks import TASKS
from tutorloop.importers.download import download_sets
from tutorloop.importers.public_sets import GSM8K, PUBLIC_SETS
from tutorloop.records import UserError

TRAIN, TEST = (f"/mirror/{GSM8K.repository}/{GSM8K.commit}/{file}" for file in GSM8K.files)


class Mirror(Handler):
    """Answers each path with the path itself, but for the server's `faults`."""

    def do_GET(self):
        self.server.asked.append(self.path)
        fault = self.server.faults.get(self.path)
        body = f"{self.path}\r\n"
        headers = {
            "Content-Type": "text/html" if fault == "page" else "text/plain",
            "Content-Length": len(body) + (fault == "cut"),
        }
        self.send(404 if fault == "missing" else 200, body, headers)


@pytest.fixture
def mirror():
    with http_server(Mirror, "/mirror", asked=[], faults={}) as server:
        yield server


def test_the_command_fetches_the_pinned_commit_and_shows_the_licence(mirror, tmp_path, capsys):
    app(["download", "gsm8k", "--out", str(tmp_path), "--base-url", mirror.url], result_action="return_value")
    shown = capsys.readouterr()
    assert shown.out.splitlines() == [
        str(tmp_path / "gsm8k" / name) for name in ("train.jsonl", "test.jsonl")
    ]
    assert "gsm8k: licence MIT" in shown.err
    assert (tmp_path / "gsm8k/train.jsonl").read_bytes() == f"{TRAIN}\r\n".encode()
    assert "Licence: MIT" in (tmp_path / "gsm8k/SOURCE.txt").read_text()


def test_mathtutorbench_comes_with_the_file_of_every_task(mirror, tmp_path):
    paths = list(download_sets(["mathtutorbench", "gsm8k"], tmp_path, mirror.url))
    assert {tmp_path / task.file for task in TASKS.values()} <= set(paths)
    assert len(set(paths)) == len(paths) == len(mirror.asked)


def test_no_name_means_every_set(mirror, tmp_path):
    paths = list(download_sets([], tmp_path, f"{mirror.url}/"))
    assert {path.parent.name for path in paths} == PUBLIC_SETS.keys()
    assert len(set(paths)) == len(mirror.asked) == sum(len(each.files) for each in PUBLIC_SETS.values())


@pytest.mark.parametrize(
    ("fault", "cause"), [("missing", "answered 404"), ("cut", "check the network"), ("page", "a web page")]
)
def test_a_failure_leaves_no_half_file_and_the_same_call_resumes(mirror, tmp_path, fault, cause):
    mirror.faults[TEST] = fault
    with pytest.raises(UserError, match=f"{TEST}: .*{cause}"):
        list(download_sets(["gsm8k"], tmp_path, mirror.url))
    assert {path.name for path in (tmp_path / "gsm8k").iterdir()} == {"SOURCE.txt", "train.jsonl"}
    mirror.faults.clear()
    list(download_sets(["gsm8k"], tmp_path, mirror.url))
    assert mirror.asked == [TRAIN, TEST, TEST]


def test_a_password_stays_out_of_the_message(mirror, tmp_path):
    mirror.faults[TRAIN] = "missing"
    with pytest.raises(UserError, match="404") as error:
        list(download_sets(["gsm8k"], tmp_path, mirror.url.replace("//", "//me:sesame@")))
    assert "sesame" not in str(error.value)


@pytest.mark.parametrize("base_url", ["", "mirror", "http://", "http://127.0.0.1:port"])
def test_a_base_url_must_be_a_web_address(tmp_path, base_url):
    with pytest.raises(UserError, match="not a web address"):
        list(download_sets(["gsm8k"], tmp_path, base_url))


def test_a_folder_that_cannot_be_made_is_named(mirror, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(UserError, match=r"taken.*cannot be written"):
        list(download_sets(["gsm8k"], tmp_path / "taken", mirror.url))
