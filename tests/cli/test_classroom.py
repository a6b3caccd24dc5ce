import json
import shutil

import pytest
import torch
from safetensors.torch import load_file

from tests import tiny
from tests.simulation.classroom.talkers import Talker, write_lessons
from tests.tutor.scripted import endpoint
from tutorloop.cli import main
from tutorloop.experiments.classroom.runs import Cast
from tutorloop.records import UserError
from tutorloop.records.files import read_records, shipped
from tutorloop.skills.client import Request
from tutorloop.skills.examples import examples_of


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With lessons, an encoder, and a labeller that was trained on them."""
    folder = tmp_path_factory.mktemp("classroom")
    write_lessons(folder / "lessons")
    tiny.model("bert").save_pretrained(folder / "encoder")
    tokenizer = tiny.tokenizer(None)
    tokenizer.cls_token, tokenizer.sep_token = tokenizer.bos_token, tokenizer.eos_token
    tokenizer.save_pretrained(folder / "encoder")
    assert main(list(map(str, training(folder, folder / "labeller")))) == 0
    return folder


def training(folder, out):
    options = ["--base", folder / "encoder", "--examples", 6000, "--learning-rate", 0.005]
    return ["classroom", "train-labeller", folder / "lessons", "--out", out, *options]


def test_a_labeller_learns_the_moves_and_its_card_carries_the_licence(folder, tutorloop):
    code, out, err = tutorloop("classroom", "label", folder / "labeller", folder / "lessons/27.csv")
    lines = [json.loads(line) for line in out.splitlines()]
    assert (code, len(lines), list(lines[0])) == (0, 50, ["role", "text", "move"])
    assert {(own["role"], own["move"]) for own in lines if "because" in own["text"]} == {
        ("student", "providing_evidence")
    }
    assert [float(line.split()[-1]) > 0.9 for line in err.splitlines()] == [True, True]
    assert "license: cc-by-nc-sa-4.0" in (folder / "labeller/README.md").read_text()
    assert len(json.loads((folder / "labeller/labeller.json").read_text())["trained_on"]) == 24

    assert "would be overwritten" in tutorloop(*training(folder, folder / "labeller"))[2]
    assert "no labeller is here" in tutorloop("classroom", "label", folder, folder / "lessons/27.csv")[2]
    logs = shipped("examples") / "logs.jsonl"
    out = tutorloop("classroom", "label", folder / "labeller", logs)[1]
    assert len(out.splitlines()) == sum(len(log.turns) for log in read_records(logs))


def test_interrupted_training_ends_with_the_same_weights(folder, tutorloop, tmp_path, monkeypatch):
    save, saves = torch.save, iter([True, True, False])

    def interrupted(*arguments):
        if not next(saves):
            raise KeyboardInterrupt
        save(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr("tutorloop.experiments.classroom.labeller.training._SAVE_SECONDS", -1)
        patch.setattr("torch.save", interrupted)
        assert tutorloop(*training(folder, tmp_path / "again"))[0] == 130
    assert tutorloop(*training(folder, tmp_path / "again"))[0] == 0
    for name in ("model.safetensors", "head.safetensors"):
        again, whole = (load_file(own / name) for own in (tmp_path / "again", folder / "labeller"))
        assert all(again[key].equal(whole[key]) for key in whole if not key.startswith("pooler."))


def test_an_experiment_writes_logs_to_train_on_and_a_report_in_which_text_stays_text(
    folder, tutorloop, tmp_path
):
    assert tutorloop("classroom", "fit-habits", folder / "lessons", "--out", tmp_path / "habits.json")[0] == 0
    with endpoint(Talker(sentence=lambda seed: f"Is <b>{seed}</b> it?")) as model:
        command = ["classroom", "simulate", "fractions-zh", "--model", model.url, "--out", tmp_path / "out"]
        options = ["--students", 5, "--seeds", 5, "--compare", "--habits", tmp_path / "habits.json", "--json"]
        code, out, err = tutorloop(*command, *options, "--labeller", folder / "labeller")
    assert code == 0, err
    conditions = json.loads(out)["conditions"]
    assert list(conditions) == ["as set", "no intervention", "no cycles", "no states", "no network"]
    assert conditions["no intervention"]["differences"]["attention at the end"]["interval"][1] < 0
    assert len({own["figures"]["test before"]["value"] for own in conditions.values()}) == 1

    logs = list(read_records(tmp_path / "out/lessons.jsonl"))
    assert (len(logs), logs[0].source.licence, logs[0].labeller.kind) == (25, "CC BY-NC-SA 4.0", "model")
    assert any(examples_of(logs[0]))
    report = (tmp_path / "out/report.html").read_text("utf-8")
    assert ("<b>" in report, "&lt;b&gt;" in report, report.count("<img")) == (False, True, 7)
    assert "assumptions, and not findings" in report


def test_the_benchmark_reads_moves_from_the_text_and_resumes(folder, tutorloop, tmp_path):
    def failing(seed):
        if len(talker.batches) > 30:
            raise UserError("down")
        return f"why because {seed % 100_000}"

    with endpoint(talker := Talker(sentence=failing)) as model:
        command = ["classroom", "benchmark", folder / "lessons", "--model", model.url, "--json"]
        command += ["--labeller", folder / "labeller", "--utterances", 30, "--out"]
        assert tutorloop(*command, tmp_path / "broken")[0] == 2
        model.model = Talker(sentence=lambda seed: f"why because {seed % 100_000}")
        resumed, calls = tutorloop(*command, tmp_path / "broken")[1], len(model.model.batches)
        assert tutorloop(*command, tmp_path / "whole")[1] == resumed
        assert len(model.model.batches) - calls > calls + 20
    result = json.loads(resumed)
    assert (len(result["lessons"]), list(result["bands"]), result["as_planned"] < 0.4) == (4, ["5"], True)
    assert list(result["figures"]["teacher.without_none.r"]) == [
        "classroom",
        "round_robin",
        "no_model",
        "corpus_mean",
        "another_lesson",
    ]
    repeats = result["figures"]["repeated_or_copied"]
    assert repeats["round_robin"]["value"] > 0.9 > 0.2 > repeats["classroom"]["value"]


def test_a_labeller_that_saw_the_test_lessons_is_refused(folder, tutorloop, tmp_path):
    index = shutil.copytree(folder / "lessons", tmp_path / "lessons") / "lessons.csv"
    index.write_text(index.read_text().replace("\n0.csv,train", "\n0.csv,test"))
    options = ["--model", "unused", "--labeller", folder / "labeller", "--out", tmp_path / "out"]
    assert "was trained on some of these" in tutorloop("classroom", "benchmark", index.parent, *options)[2]


def test_with_no_labeller_the_report_shows_the_plan_with_its_hints(tutorloop, tmp_path):
    with endpoint(Talker()) as model:
        command = ["classroom", "simulate", "fractions-en", "--model", model.url, "--out", tmp_path]
        code, _, err = tutorloop(*command, "--students", 5)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert (code, "planned moves" in report, ">hint<" in report) == (0, True, True), err


def test_a_model_that_was_trained_again_in_its_folder_is_not_replayed(tmp_path):
    def said():
        with Cast(model, model).speaking(tmp_path / "out") as voices:
            request = Request([{"role": "user", "content": "Hello"}], max_tokens=8, temperature=0, seed=0)
            return voices["teacher"].complete([request])

    model = str(tiny.save(tmp_path / "model"))
    first = said()
    tiny.save(tmp_path / "model", num_hidden_layers=1)
    assert said() != first


def test_a_new_model_behind_the_same_address_is_not_replayed(tmp_path):
    request = Request([{"role": "user", "content": "Hello"}], max_tokens=8, temperature=0, seed=0)
    with endpoint(None) as server:
        for hint in ("Old.", "New."):
            server.model = Talker(hint)
            with Cast(server.url, server.url).speaking(tmp_path) as voices:
                assert voices["teacher"].complete([request])[0].text == hint
    assert len(list(tmp_path.glob(".endpoints/*/"))) == 1
