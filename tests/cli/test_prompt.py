"""A team's prompt, from the recipe to each way of serving."""

import shutil

import yaml

from tests.loopback import Handler, http_server
from tests.project import sets
from tutorloop.pipelines.models import open_client
from tutorloop.records import ReplyInput
from tutorloop.records.files import shipped
from tutorloop.registry import Registry
from tutorloop.registry.pulling import pull
from tutorloop.skills.prompts import Prompting
from tutorloop.skills.skill import reply

TEXT = "You are {Ada}. Use {{ one }} question."
QUICK = sets("reward=null", "ppo=null", "evaluation=null", "sft.token_budget=600")


class Api(Handler):
    def do_POST(self):
        self.server.bodies.append(self.received())
        self.send(200, {"choices": [{"message": {"content": "Hello."}}]})


def test_a_prompt_is_trained_served_and_kept_in_the_next_round(project, tutorloop):
    template = shutil.copytree(shipped("prompts"), project / "prompts") / "reply.en.jinja"
    template.write_text(template.read_text("utf-8").replace("The student is here", "Begin"), "utf-8")
    first = ("run", "recipe.yaml", "--out", "run", *QUICK, *sets(f"prompt.system.en={TEXT}"))
    assert tutorloop(*first, *sets("prompt.templates=prompts"))[0] == 0
    expected = [{"role": "system", "content": TEXT}, {"role": "user", "content": "(Begin.)"}]

    pull("tiny@candidate", Registry(project / "registry"), Registry(project / "pulled"))
    for model in ("run/sft", "tiny@candidate"):
        assert open_client(model, "pulled").prompting.render(ReplyInput()) == expected
    with http_server(Api, "/v1", bodies=[]) as server:
        for name in ("tiny@1", project / "run/sft", "another@2024"):
            reply(open_client(f"{server.url}#{name}", "pulled"), ReplyInput())
    assert [body["messages"] for body in server.bodies] == [
        expected,
        expected,
        Prompting().render(ReplyInput()),
    ]

    def plan(folder):
        return yaml.safe_load(tutorloop(*first, "--dry-run", *sets(f"prompt.templates={folder}"))[1])[
            "stages"
        ]

    assert plan(shutil.copytree("prompts", "moved"))["sft"] == "already finished"
    template.write_text(template.read_text("utf-8").replace("Begin", "Start"), "utf-8")
    assert plan("prompts")["sft"]["tokens"] > 0

    (project / "data/cases.jsonl").unlink()
    values = sets(
        "data_dir=data", "registry=registry", "name=tiny", "model=tiny@1", "judge=null", "gate=null"
    )
    code, _, err = tutorloop("run", "next-round", "--out", "second", *values, *QUICK)
    assert (code, "reply.en.jinja, as tiny@1 was trained" in err) == (0, True)
    assert open_client("tiny@2", "registry").prompting.render(ReplyInput()) == expected


def test_a_broken_template_stops_a_dry_run(project, tutorloop):
    (project / "prompts").mkdir()
    (project / "prompts/reply.zh.jinja").write_text("你是小艾。", "utf-8")
    code, _, err = tutorloop(
        "run", "recipe.yaml", "--out", "run", "--dry-run", *sets("prompt.templates=prompts")
    )
    assert (code, "reply.zh.jinja: text outside a macro" in err) == (2, True)
