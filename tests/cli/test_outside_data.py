"""Other people's files reach training with commands alone. The rows are model-written, in their shapes."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from tests import tiny
from tutorloop.records.progress import counted
from tutorloop.registry import Registry

SAMPLES = Path(__file__).parents[1] / "importers/samples"
NUMBERS = range(21, 51)
RL = {"rollouts": 1, "prompts_per_rollout": 2, "samples_per_prompt": 2, "max_new_tokens": 4}
REWARD = {"frozen": True, "negatives": 1, "probes": {"on_failure": "warn", "dialogues": 2}}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(tutorloop, base):
    """The counts of each stage, and what the run said."""

    def run(**sections):
        Path("recipe.yaml").write_text(yaml.safe_dump({"name": "toy", "model": str(base)} | sections))
        code, _, err = tutorloop("run", "recipe.yaml", "--out", "run")
        assert code == 0, err
        manifests = Path("run").glob("*/manifest.json")
        return {path.parent.name: json.loads(path.read_bytes())["counts"] for path in manifests}, err

    return run


def varied(name, before, after):
    """The sample's first row, with other numbers."""
    text = (SAMPLES / name).read_text("utf-8")
    row = json.dumps(json.loads(text)[0]) if name.endswith(".json") else text.strip()
    return [row.replace(before, after.format(n)).replace("12", str(3 * n)) for n in NUMBERS]


def test_mathtutorbench_tal_and_a_preference_parquet_file(tutorloop, run):
    Path("bench.json").write_text(f"[{','.join(varied('mathtutorbench.json', '4 ', '{} '))}]")
    Path("tal.jsonl").write_text("\n".join(varied("tal.jsonl", "$$4", "$${}")), "utf-8")
    pairs = [{"prompt": f"{n} x 2 is 7.", "chosen": "What does x ask?", "rejected": "No."} for n in NUMBERS]
    pq.write_table(pa.Table.from_pylist(pairs), "pairs.parquet")
    mapped = ("--column=messages=dialog_history", "--column=role=user", "--column=steps=reference_solution")
    for arguments, made in [
        (("bench.json", "--format=chat", *mapped, "--out=logs.jsonl"), "30 logs"),
        (("tal.jsonl", "--format=tal-scq5k", "--out=problems.jsonl"), "30 problems"),
        (("pairs.parquet", "--format=chat", "--out=rankings.jsonl"), "30 rankings"),
    ]:
        assert f"30 rows gave {made}" in tutorloop("data", "import", *arguments)[1]
    counts, _ = run(
        data={
            "logs": {"files": ["logs.jsonl"]},
            "tal": {"files": ["problems.jsonl"], "made": 4},
            "pairs": {"files": ["rankings.jsonl"]},
        },
        sft={"sources": {"logs": 1, "tal": 1}, "batch_size": 16, "dev": None},
        reward={"sources": ["pairs", "tal"], **REWARD},
        grpo={"sources": ["tal"], **RL},
        publish=False,
    )
    assert (counts["sft"]["records from logs"] > 15, counts["sft"]["records from tal"]) == (True, 4)
    assert (counts["reward"]["rankings in train"] > 15, counts["grpo"]["prompts"]) == (True, 4)


def test_spanish_goes_through_sft_the_reward_model_and_rl(run):
    def row(n):
        problem = {"problem": f"¿Cuánto es {n} por 2?", "answer": 2 * n, "steps": [f"{n} × 2 = {2 * n}"]}
        return problem | {"prompt": f"Creo que es {n + 2}.", "language": "es"}

    rows = [row(n) | {"completion": "¿Qué pide el signo?"} for n in NUMBERS]
    rows += [row(n) | {"chosen": "¿Qué pide el signo?", "rejected": "Mal."} for n in NUMBERS]
    Path("es.jsonl").write_text("\n".join(map(json.dumps, rows)))
    counts, _ = run(
        data={"es": {"format": "chat", "files": ["es.jsonl"]}},
        sft={"sources": {"es": 1}, "batch_size": 16, "dev": None},
        reward={"sources": ["es"], **REWARD},
        ppo={"sources": ["es"], **RL},
        evaluation={"sources": ["es"], "prompts": 2, "max_new_tokens": 4},
        judge={"sources": ["es"], "backbone": str(tiny.save(Path("judge"), "qwen2")), **REWARD},
        gate={"planning_problems": 0, "difficult_tokens": 2},
    )
    checks = {
        c["name"]: c["status"] for c in json.loads(Path("run/gate/verdict.json").read_bytes())["checks"]
    }
    assert {checks[name] for name in ("leak", "false_arithmetic", "wrong_language", "echo")} == {"unchecked"}
    assert Registry().resolve("toy@1").manifest.provenance.languages == ("es",)
    assert (
        counts["sft"]["examples of reply"]
        == counts["reward"]["rankings in train"]
        == counts["ppo"]["prompts"]
    )
    probes = json.loads(Path("run/reward/manifest.json").read_bytes())["metrics"]["probes"]
    assert (probes["answer_given"], probes["repeated"] is None) == (None, False)


def test_a_turn_with_the_worked_solution_is_reported_and_not_taught(tutorloop, base):
    source = {"format": "chat", "files": [str(SAMPLES / "shapes/solution-in-first-turn.json")]}
    recipe = {"name": "toy", "model": str(base), "data": {"logs": source}, "sft": {"sources": {"logs": 1}}}
    Path("recipe.yaml").write_text(yaml.safe_dump(recipe))
    for values, examples, warning in [
        ((), 1, "in 1 tutor turn, a worked solution is not taught"),
        (("--set=sft.filter.outcomes=[unknown, revealed]",), 2, "a worked solution is taught"),
    ]:
        _, out, err = tutorloop("run", "recipe.yaml", "--out=run", "--dry-run", *values)
        assert f"{counted(examples, 'example')} of reply" in yaml.safe_load(out)["stages"]["sft"]["data"]
        assert warning in " ".join(err.split())
