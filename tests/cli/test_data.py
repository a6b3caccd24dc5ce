"""`data download` is tested beside its loopback server, in tests/importers/test_download.py."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.training.toys import log
from tutorloop.cli.data import app
from tutorloop.records import UserError
from tutorloop.records.files import read_records, write_records

SAMPLES = Path(__file__).parents[1] / "importers" / "samples"


def data(*arguments):
    app([str(argument) for argument in arguments], result_action="return_value", exit_on_error=False)


def test_import_writes_the_records_and_says_what_it_left_out(tmp_path, capsys):
    out = tmp_path / "new" / "rankings.jsonl"
    data(
        "import",
        SAMPLES / "mrbench_v2.json",
        SAMPLES / "mrbench_v3.json",
        "--format",
        "mrbench",
        "--out",
        out,
    )
    assert len(list(read_records(out))) == 4
    assert capsys.readouterr().out.startswith(f"{out}: 4 rows gave 4 rankings; left out: opening turn")


@pytest.mark.parametrize("name", ["chat.jsonl", "link.jsonl"])
def test_import_never_overwrites_an_input(tmp_path, name):
    logs = shutil.copy(SAMPLES / "chat.jsonl", tmp_path)
    (tmp_path / "link.jsonl").symlink_to(logs)
    with pytest.raises(UserError, match="one of the inputs"):
        data("import", logs, "--format", "chat", "--out", tmp_path / name)
    assert (tmp_path / name).read_bytes() == (SAMPLES / "chat.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("row", "cause"), [("{", "line 1: not JSON"), ('{"messages": []}', "gave no records")]
)
def test_a_failed_import_leaves_the_old_output(tmp_path, row, cause):
    (tmp_path / "in.jsonl").write_text(row)
    (tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(UserError, match=cause):
        data("import", tmp_path / "in.jsonl", "--format", "chat", "--out", tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == "old"


@pytest.mark.parametrize(("out", "cause"), [(".", "not a file"), ("file/out.jsonl", "cannot be written")])
def test_an_output_that_cannot_be_written_is_a_users_mistake(tmp_path, out, cause):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=cause):
        data("import", SAMPLES / "chat.jsonl", "--format", "chat", "--out", tmp_path / out)


def test_stats_reads_what_import_wrote(tmp_path, capsys):
    data("import", SAMPLES / "bridge.json", "--format", "bridge", "--out", tmp_path / "out.jsonl")
    data("stats", tmp_path / "out.jsonl")
    assert "by kind: log (1), ranking (1)" in capsys.readouterr().out


def test_json_stats_are_alone_on_stdout(capsys):
    data("stats", SAMPLES / "chat.jsonl", "--format", "chat", "--json")
    shown = capsys.readouterr()
    assert json.loads(shown.out)["by_language"] == {"en": 1, "zh": 1}
    assert "system message (2)" in shown.err


def test_the_commands_load_without_the_slow_libraries():
    slow = ["httpx", "torch", "python_calamine", "charset_normalizer"]
    check = "import sys, tutorloop.cli.data; assert not {*sys.argv} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check, *slow], check=True)


def test_own_logs_take_their_options_and_report_masking_and_coverage(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TUTORLOOP_PSEUDONYM_KEY", "a key for the tests only")
    Path("logs.csv").write_text("by;words;qid;stars\nAda;Hi Bo;1;10\nBo;bo@example.org;1;10")
    Path("roster.txt").write_text("Ada Example\nBo Sample")
    Path("bank.csv").write_text("id,question\n1,2+2?")
    command = "import logs.csv --format table --column speaker=by --column text=words --role Ada=tutor"
    command += " --role *=student --rating-scale 0 10 --roster roster.txt --problems bank.csv --out"
    data(*command.split(), "out.jsonl")
    assert capsys.readouterr().out.splitlines()[:3] == [
        "out.jsonl: 2 rows gave 1 log; left out: nothing",
        "  masked: name (1), e-mail address (1)",
        "  problem bank: 1 of 1 log matched (100%), using 1 of 1 problem",
    ]
    with pytest.raises(UserError, match="one of the inputs"):
        data(*command.split(), "roster.txt")


def test_show_prints_some_dialogues_and_obeys_nothing_in_them(tmp_path, capsys):
    write_records(path := tmp_path / "logs.jsonl", [log(n, f"Why {n}?\x1b[2J\nSay.") for n in range(30)])
    data("show", path)
    assert capsys.readouterr().out.count("  tutor: ") == 10
    data("show", path, "--containing", "Why 17")
    assert capsys.readouterr().out.splitlines()[1:] == ["  student: Is it 17?", "  tutor: Why 17? [2J Say."]
