"""Providers that no test can reach, played on loopback with the refusals that they document or send."""

import json
import re
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.loopback import Handler, http_server
from tests.tutor.scripted import least
from tutorloop.modeling.endpoint import EndpointClient
from tutorloop.modeling.endpoint.schemas import as_json, without_lengths
from tutorloop.records import DialoguePlan, ReplyInput, UserError
from tutorloop.skills import skill
from tutorloop.skills.client import Completion, Request
from tutorloop.tutor.deployment import try_out

STANDARD = {"model", "messages", "max_tokens", "max_completion_tokens", "temperature", "top_p", "seed"}
STANDARD |= {"presence_penalty", "frequency_penalty", "response_format", "reasoning_effort"}
THOUGHT = 900  # Tokens.
TEX = r'Halve $\frac{1}{2}$ of a "whole"'


class RefusalError(Exception):
    pass


def refuse_if(condition, message, status=400, **more):
    if condition:
        raise RefusalError(status, {"error": {"message": message, **more}})


def form_of(body):
    return body.get("response_format", {}).get("type")


def prompt_of(body):
    return "\n".join(message["content"] for message in body["messages"])


def said(body, enforces=True):
    """A model that follows the schema that it is held to or shown, and otherwise invents its keys."""
    if enforces and form_of(body) == "json_schema":
        schema = body["response_format"]["json_schema"]["schema"]
    elif shown := re.search(r"nothing else:\n(.*)", prompt_of(body)):
        schema = json.loads(shown[1])
    else:
        return '{"plan": "mine"}' if form_of(body) else "Why?"
    text = json.dumps(least(schema, schema.get("$defs"))).replace("some variant", json.dumps(TEX)[1:-1])
    return text if form_of(body) else f"Here it is:\n```json\n{text}\n```"


def answer(body, thinks=None, enforces=True, **more):
    """`thinks` names the field that shows the reasoning, which comes out of the limit."""
    limit = body.get("max_tokens") or body.get("max_completion_tokens") or 10**6
    is_cut = bool(thinks) and limit <= THOUGHT
    message = {"content": "" if is_cut else said(body, enforces)}
    if thinks == "usage":
        spent = min(limit, THOUGHT)
        more["usage"] = {
            "completion_tokens": spent + 5,
            "completion_tokens_details": {"reasoning_tokens": spent},
        }
    elif thinks:
        message[thinks] = "It is 54."
    choice = {"message": message, "finish_reason": "length" if is_cut else "stop"}
    return {"model": body["model"], "choices": [choice], **more}


def openai_chat(body):
    unknown = sorted(body.keys() - STANDARD)
    refuse_if(unknown, f"Unrecognized request arguments supplied: {', '.join(unknown)}")
    return answer(body)


def openai_reasoning(body):
    for name in body.keys() - STANDARD:
        refuse_if(True, f"Unknown parameter: '{name}'.", param=name)
    unsupported = "Unsupported parameter: '{}' is not supported with this model."
    refuse_if(
        "max_tokens" in body, unsupported.format("max_tokens") + " Use 'max_completion_tokens' instead."
    )
    for name in ("top_p", "presence_penalty", "frequency_penalty"):
        refuse_if(name in body, unsupported.format(name), param=name)
    for name, allowed in (("temperature", 1), ("reasoning_effort", "medium")):
        refuse_if(body.get(name, allowed) != allowed, f"Unsupported value: '{name}' does not support that.")
    return answer(body, "usage")


def deepseek(body):
    refuse_if(form_of(body) == "json_schema", "This response_format type is unavailable now")
    refuse_if(
        form_of(body) and "json" not in prompt_of(body),
        "Prompt must contain the word 'json' in some form to use 'response_format' of type 'json_object'.",
    )
    return answer(body, None if body.get("thinking") == {"type": "disabled"} else "reasoning_content")


def dashscope(body):
    """It takes a schema for JSON mode, and says nothing."""
    refuse_if(body.get("top_k", 0) < 0, "Parameter top_k be greater than or equal to 0")
    refuse_if(
        body.get("enable_thinking") is not False,
        "parameter.enable_thinking must be set to false for non-streaming calls",
    )
    refuse_if(
        form_of(body) and "json" not in prompt_of(body).lower(),
        "'messages' must contain the word 'json' in some form, to use 'response_format'.",
    )
    refuse_if("rude" in prompt_of(body), "Input data may be inappropriate.", code="data_inspection_failed")
    return answer(body, enforces=False)


def dashscope_thinking(body):
    refuse_if("enable_thinking" in body, "The value of the enable_thinking parameter is restricted to True.")
    refuse_if(form_of(body), "Json mode response is not supported when enable_thinking is true")
    return answer(body, "reasoning_content")


def ollama(body):
    thinks = None if body.get("reasoning_effort") == "none" else "reasoning"
    return answer(body, thinks, system_fingerprint="fp_ollama")


def gemma_2(body):
    refuse_if(body["messages"][0]["role"] == "system", "System role not supported")
    return answer(body)


def wordless(body):
    refuse_if(body.keys() - STANDARD or form_of(body) == "json_schema", "参数有误")
    return answer(body)


class Api(Handler):
    def do_POST(self):
        self.server.bodies.append(body := self.received())
        try:
            self.send(200, self.server.provider(body))
        except RefusalError as refusal:
            self.send(*refusal.args)


@contextmanager
def served(provider, fields="", **options):
    """Yields a client, and the requests that it has sent."""
    with http_server(Api, f"/v1#m{fields}", provider=provider, bodies=[]) as server:
        yield EndpointClient(server.url, **options), server.bodies


def ask(text="Hello", max_tokens=9):
    return Request([{"role": "user", "content": text}], max_tokens, 0.5, 7)


def plan(client):
    schema = DialoguePlan.model_json_schema()
    (completion,) = client.complete([Request(ask("Plan it in JSON.").messages, 200, 0.7, 0, schema)])
    assert completion.finished
    return DialoguePlan.model_validate_json(completion.text)


@pytest.mark.parametrize(
    ("provider", "notes", "limit"),
    [
        (openai_chat, [], 512),
        (openai_reasoning, ["takes no temperature", "thinks before"], 512 + 4096),
        (deepseek, ["does not enforce"], 512),
        (dashscope, ["does not enforce"], 512),
        (dashscope_thinking, ["thinks before", "does not enforce"], 512 + 4096),
        (ollama, [], 512),
        (gemma_2, [], 512),
        (wordless, ["does not enforce"], 512),
    ],
)
def test_a_provider_works_with_no_settings_and_is_learned_once(provider, notes, limit, capfd):
    with served(provider) as (client, bodies):
        assert client.complete([ask()] * 3) == [Completion("Why?", finished=True)] * 3
        assert plan(client).variant == TEX
        try_out(client)
        bodies.clear()
        assert (plan(client).variant, skill.reply(client, ReplyInput())) == (TEX, "Why?")
    _, last = bodies
    assert last.get("max_tokens", last.get("max_completion_tokens")) == limit
    assert ("temperature" in last) == ("takes no temperature" not in notes)
    assert (
        re.findall(r"Note: m (takes no temperature|\w+ before|does not enforce)", capfd.readouterr().err)
        == notes
    )


def test_a_server_with_no_system_role_gets_the_instructions_in_the_first_turn():
    messages = [{"role": "system", "content": "Be kind."}, *ask().messages]
    with served(gemma_2) as (client, bodies):
        client.complete([Request(messages, 9, 0.5, 7)])
    assert bodies[1] == bodies[0] | {"messages": ask("Be kind.\n\nHello").messages}


def test_a_refusal_that_quotes_the_messages_does_not_cost_the_system_role():
    def quoting(body):
        refuse_if("top_k" in body, f"top_k is not allowed with {body['messages']}")
        return answer(body)

    messages = [{"role": "system", "content": "Be kind."}, *ask().messages]
    with served(quoting) as (client, bodies):
        client.complete([Request(messages, 9, 0.5, 7)])
    assert bodies[-1]["messages"] == messages


def test_a_gated_version_is_never_given_a_schema_in_its_prompt():
    with served(dashscope, exact=True) as (client, bodies), pytest.raises(UserError, match="response_format"):
        try_out(client)
    assert not any("nothing else" in prompt_of(body) for body in bodies)


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    ("asked", "cause"),
    [(ask("long"), "Range of input length"), (Request(ask().messages, 9, 0.5, 7, {}), "response_format")],
)
def test_an_error_names_the_cause_and_not_a_field_that_we_then_left_out(asked, cause, is_first):
    def small(body):
        answered = dashscope(body)
        refuse_if("long" in prompt_of(body), "Range of input length should be [1, 30720]")
        return answered

    with served(small, exact=True) as (client, _):
        if not is_first:
            client.complete([ask()])
        with pytest.raises(UserError, match=cause):
            client.complete([asked])


def test_an_error_does_not_name_a_refusal_that_has_been_mended():
    with served(dashscope_thinking, exact=True) as (client, _), pytest.raises(UserError, match="Json mode"):
        plan(client)


def test_thinking_that_the_user_asks_for_is_kept_and_has_the_users_budget():
    with served(ollama, "?reasoning_effort=high&thinking_tokens=1000") as (client, bodies):
        assert client.complete([ask()]) == [Completion("Why?", finished=True)]
    assert [(body["reasoning_effort"], body["max_tokens"]) for body in bodies] == [
        ("high", 9),
        ("high", 1009),
    ]
    assert not bodies[0].keys() & {"chat_template_kwargs", "enable_thinking", "thinking", "thinking_tokens"}


def test_a_reply_cannot_spend_the_budget_for_thinking():
    with served(openai_reasoning) as (client, _):
        assert [client.complete([ask(max_tokens=limit)])[0].finished for limit in (5, 4)] == [True, False]


def test_a_field_that_the_user_set_is_never_dropped():
    with served(openai_chat, "?top_k=20") as (client, _), pytest.raises(UserError, match="supplied: top_k"):
        client.complete([ask()])


def test_one_text_that_is_refused_changes_nothing_for_the_next():
    def small(body):
        refuse_if("long" in prompt_of(body), "This model's maximum context length is 2048 tokens.")
        refuse_if(
            body.get("max_tokens", 0) > 2048, "max_tokens=3072 cannot be greater than max_model_len=2048."
        )
        return answer(body)

    with served(small) as (client, bodies):
        with pytest.raises(UserError, match="maximum context length"):
            client.complete([ask("long")])
        assert client.complete([ask(max_tokens=3072)])[0].finished
        client.complete([ask()])
    assert bodies[-1] == bodies[0] | {"messages": ask().messages}


def test_a_filtered_prompt_costs_one_answer_and_not_the_batch():
    with served(dashscope) as (client, _):
        assert [said.finished for said in client.complete([ask("rude"), ask()])] == [False, True]


@pytest.mark.parametrize("fault", [None, "runs on", "is empty"])
def test_strings_are_bounded_only_for_a_model_that_needs_it(fault):
    def vllm(body):
        whole = answer(body)
        (choice,), is_bounded = whole["choices"], "Length" in json.dumps(body["response_format"])
        if fault == "runs on" and not is_bounded:
            choice["finish_reason"] = "length"
        elif fault and not is_bounded:
            choice["message"]["content"] = choice["message"]["content"].replace("something", "")
        return whole

    with served(vllm) as (client, bodies):
        assert plan(client).path == ("something",)
    assert ["Length" in json.dumps(body) for body in bodies] == [False, True][: 1 + bool(fault)]


def test_llama_cpp_keeps_the_bounds_since_its_strings_can_hold_tex():
    with served(lambda body: answer(body, timings={})) as (client, bodies):
        client.complete([ask()])
        plan(client)
    assert bodies[1]["response_format"]["json_schema"]["schema"] == DialoguePlan.model_json_schema()


def test_a_key_may_have_the_name_of_a_keyword():
    keys = {"type": {"type": "string", "minLength": 1}, "maxLength": {"type": "integer"}}
    loosened = without_lengths({"type": "object", "properties": keys})
    assert loosened["properties"] == keys | {"type": {"type": "string"}}


@pytest.mark.parametrize(
    "tex",
    [r"\frac{1}{2}", r"2 \times 3", r"\(a \neq b\)", r"a \ne 0", r"\left(\beta\right)", r"\underline{x}"],
)
def test_tex_survives_whether_or_not_the_model_escaped_it(tex):
    for written in (f'{{"a": "{tex}\\nnext"}}', json.dumps({"a": f"{tex}\nnext"})):
        assert json.loads(as_json(written)) == {"a": f"{tex}\nnext"}


@given(st.text(st.sampled_from(list('abfrtu"\\/\n题😀`{}$ '))), st.booleans())
def test_well_formed_json_is_left_as_it_is(text, ascii_only):
    written = json.dumps({"a": text}, ensure_ascii=ascii_only)
    assert as_json(written) == written
