import pytest

from tutorloop.records import DesignDialogueInput, DialoguePlan, ReplyInput, Task
from tutorloop.skills.asking import NoAnswerError
from tutorloop.skills.client import Completion
from tutorloop.skills.prompts import Prompting
from tutorloop.skills.skill import design_dialogue, reply

ASKED = DesignDialogueInput(task=Task(description="Fractions"))
PLAN = DialoguePlan(dialogue_mode="explanation", variant="hint", path=["Ask"])


class Scripted:
    prompting = Prompting()

    def __init__(self, *script):
        self.script = [Completion(said, True) if isinstance(said, str) else said for said in script]
        self.requests = []

    def length(self, messages):
        return 1

    def complete(self, requests):
        self.requests += requests
        return [self.script.pop(0) for _ in requests]


def test_an_answer_that_does_not_parse_is_asked_for_again_with_another_seed():
    client = Scripted("not JSON", '{"variant": "hint"}', PLAN.model_dump_json())
    assert design_dialogue(client, ASKED, seed=0) == PLAN
    assert len({request.seed for request in client.requests}) == 3
    assert client.requests[0].schema["required"] == ["dialogue_mode", "variant", "path"]


@pytest.mark.parametrize(("said", "fault"), [(Completion("Try", False), "did not end"), (" ", "was empty")])
def test_after_three_attempts_there_is_an_error_and_no_canned_reply(said, fault):
    client = Scripted(*[said] * 4)
    with pytest.raises(NoAnswerError, match=fault):
        reply(client, ReplyInput())
    assert len(client.requests) == 3


def test_a_batch_retries_only_its_failures_and_returns_them_in_place():
    first, second, third = reply.batch(Scripted("", "b", "", "", "c", ""), [ReplyInput()] * 3)
    assert isinstance(first, NoAnswerError)
    assert (second, third) == ("b", "c")
