import shutil
from pathlib import Path

import pytest

from tutorloop.pipelines.recipe import load_recipe
from tutorloop.pipelines.sources import read_sources
from tutorloop.pipelines.starter import copy_shipped
from tutorloop.records import UserError
from tutorloop.records.files import shipped, yaml_text

SHIPPED = sorted(path.stem for path in shipped("pipelines").glob("*.yaml"))


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_recipe_loads_by_name_from_any_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_recipe(name).name == {"next-round": "quickstart"}.get(name, name)  # It continues that one.


def test_init_makes_a_copy_that_reads_its_own_files(tmp_path):
    copy_shipped(tmp_path)
    recipe = load_recipe(str(tmp_path / "pipelines" / "quickstart.yaml"))
    assert (recipe.data_dir, recipe.reward.rubrics) == (tmp_path / "examples", tmp_path / "reward")
    assert read_sources(recipe) == read_sources(load_recipe("quickstart"))
    with pytest.raises(UserError, match="would be overwritten"):
        copy_shipped(tmp_path)


def test_values_that_are_set_take_the_type_of_their_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = ["ppo.kl.target=null", "sft.learning_rate=1e-3", "reward.frozen=false", "data_dir=no"]
    recipe = load_recipe("quickstart", [*values, "ppo.sources=[logs, cases]", "name=2024"])
    assert (recipe.ppo.kl.target, recipe.sft.learning_rate, recipe.reward.frozen) == (None, 1e-3, False)
    assert (recipe.data_dir, recipe.ppo.sources, recipe.name) == (
        Path.cwd() / "no",
        ("logs", "cases"),
        "2024",
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("ppo.rolouts=3", "ppo.rolouts: unknown key"),
        ("ppo.rollouts=0", "ppo.rollouts: Input should be greater than 0"),
        ("ppo.minibatches=3", "multiple of minibatches"),
        ("reward=null", "ppo needs a reward model"),
        ("ppo.sources=[chats]", "ppo.sources: 'chats' is not under `data`"),
        ("data.logs.format=csv", "data.logs.format: Input should be"),
        ("name=../up", "name: a name has"),
        ("seed", "write it as KEY=VALUE"),
        ("model.size=3", "model has no keys of its own"),
        ("ppo.sources=[logs", "not valid YAML"),
    ],
)
def test_a_wrong_value_is_named_with_its_key(override, message):
    with pytest.raises(UserError, match=message):
        load_recipe("quickstart", [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a recipe is a mapping"),
        ("name: a\n\tmodel: b", r"(?s)not valid YAML.*line 2"),
        ("sft: {epochs: 1}\nsft: {epochs: 2}", r'line 2 \(found duplicate key "sft"'),
    ],
)
def test_a_broken_file_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        load_recipe(str(tmp_path / "mine.yaml"))


@pytest.mark.parametrize(
    ("judge", "gate", "message"),
    [
        ("null", "{}", "exactly one judge"),
        ("{sources: [rankings]}", "{judge: some/model}", "exactly one judge"),
        ("{sources: [rankings]}", "null", "only the gate uses the judge"),
        ("{sources: [votes]}", "{}", "judge.sources: 'votes' is not under `data`"),
        ("null", "{judge: some/model, allow_unchecked: [win_rate]}", "gate.allow_unchecked.0"),
    ],
)
def test_a_gate_and_one_judge_go_together(judge, gate, message):
    with pytest.raises(UserError, match=message):
        load_recipe("quickstart", [f"judge={judge}", f"gate={gate}"])


@pytest.mark.parametrize("name", sorted(set(SHIPPED) - {"sample"}))
def test_every_recipe_that_init_copies_reads_the_copied_templates(name, tmp_path):
    copy_shipped(tmp_path)
    assert load_recipe(str(tmp_path / f"pipelines/{name}.yaml")).prompt.templates == tmp_path / "prompts"
    assert (tmp_path / "prompts/reply.en.jinja").is_file()


@pytest.mark.parametrize(
    "text", ["[Role] Be kind.", "{name} is a tutor", "It costs $5\nand then $6.\n\nBe kind."]
)
def test_a_system_text_stays_text_when_it_is_set_and_when_a_job_reads_it(text, tmp_path):
    recipe = load_recipe("no-labels", [f"prompt.system={text}"])
    (tmp_path / "job.yaml").write_text(yaml_text(recipe.model_dump(mode="json", exclude_defaults=True)))
    assert load_recipe(str(tmp_path / "job.yaml")).prompt.system == text
    assert load_recipe("no-labels", ["prompt.system={en: Hi}"]).prompt.system == {"en": "Hi"}


@pytest.mark.parametrize("kind", ["logs", "cases", "rankings"])
def test_only_an_optional_source_may_have_no_file(kind, tmp_path):
    data = shutil.copytree(shipped("examples"), tmp_path / "data", ignore=shutil.ignore_patterns(f"{kind}.*"))
    found = read_sources(load_recipe("next-round", [f"data_dir={data}"]))
    assert [name for name, dataset in found.items() if not dataset.records] == [kind]
    for name, folder in (("quickstart", data), ("next-round", tmp_path / "dtaa")):
        with pytest.raises(UserError, match="no file matches"):
            read_sources(load_recipe(name, [f"data_dir={folder}"]))
