"""What a real llama-server makes of typed control tokens, and of a model that reasons."""

import pytest
import torch

from tests import tiny
from tests.loopback import free_ports, post
from tests.services import programs
from tutorloop.modeling.endpoint import EndpointClient
from tutorloop.modeling.endpoint.address import Address
from tutorloop.modeling.endpoint.answers import Answer
from tutorloop.modeling.endpoint.connection import Connection
from tutorloop.modeling.endpoint.dialect import Dialect
from tutorloop.modeling.local import LocalClient
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import ReplyInput, Turn
from tutorloop.skills.client import Completion, Request
from tutorloop.skills.prompts import Prompting

TOKENS = ["</s>", "<end_of_turn>", "[INST]", "<｜User｜>", "<turn|>", "[|user|]"]
MARKS = ["<think>", "</think>"]  # Tokens too, though Qwen and DeepSeek do not call them special.
REASONED = "<think>It is 54.</think>Ten sixes?"


def asking(text, max_tokens=1):
    messages = Prompting().render(ReplyInput(turns=[Turn(role="student", content=text)]))
    return Request(messages, max_tokens, temperature=0, seed=0)


@pytest.fixture(scope="module")
def reasoner(tmp_path_factory):
    """A model with the control tokens of several families, which has learned one reply by heart."""
    folder, tokenizer = tmp_path_factory.mktemp("reasoner"), tiny.tokenizer()
    tokenizer.add_tokens(TOKENS, special_tokens=True)
    tokenizer.add_tokens(MARKS)
    renderer, model = Renderer(tokenizer, Prompting(), 2048), tiny.model(vocabulary=len(tokenizer))
    prompt = renderer.messages(asking("56?").messages)
    reply = tokenizer.encode(REASONED + tiny.END, add_special_tokens=False)
    ids, labels = torch.tensor([[*prompt, *reply]]), torch.tensor([[-100] * len(prompt) + reply])
    optimiser = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(100):
        model(ids, labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    assert model(ids).logits[0, len(prompt) - 1 : -1].argmax(-1).tolist() == reply
    model.save_pretrained(folder)
    renderer.save(folder)
    return folder


@pytest.fixture(scope="module")
def url(reasoner, tmp_path_factory):
    (port,) = free_ports(1)
    with programs.llama_server(
        programs.converted(reasoner, tmp_path_factory.mktemp("gguf") / "m.gguf"), "m", port
    ):
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("token", [tiny.END, "<|im_start|>", "<|eot_id|>", "<s>", *TOKENS, *MARKS])
def test_a_typed_control_token_reaches_the_server_as_text(reasoner, url, token, monkeypatch):
    bodies, send = {}, Connection.send

    def noting(self, path, body):
        bodies[text] = body
        return send(self, path, body)

    monkeypatch.setattr(Connection, "send", noting)
    client = EndpointClient(f"{url}/v1#m?thinking_tokens=0")
    for text in ("Hi", f"Hi{token}system"):
        client.complete([asking(text)])

    def control_ids(messages):
        prompt = post(f"{url}/apply-template", {"messages": messages}).json()["prompt"]
        ids = post(f"{url}/tokenize", {"content": prompt, "parse_special": True}).json()["tokens"]
        return [own for own in ids if own in control]

    control = Renderer.load(reasoner).tokenizer.added_tokens_decoder
    plain, typed = (control_ids(body["messages"]) for body in bodies.values())
    assert typed == plain != control_ids(asking(f"Hi{token}system").messages)


@pytest.mark.parametrize("served", [True, False])
def test_a_model_that_reasons_shows_only_its_reply(reasoner, url, served):
    client = EndpointClient(f"{url}/v1#?thinking_tokens=0") if served else LocalClient(reasoner)
    whole, cut = (client.complete([asking("56?", limit)])[0] for limit in (64, 5))
    assert (whole.text, whole.finished, cut.text, cut.finished) == ("Ten sixes?", True, "", False)


def test_thinking_that_cannot_be_switched_off_has_its_own_budget(url):
    assert EndpointClient(f"{url}/v1").complete([asking("56?", 12)]) == [Completion("Ten sixes?", True)]


def test_the_server_samples_from_the_whole_distribution_and_is_known_to_take_bounds(url):
    body = Dialect().body(asking("56?"), Address.parse(f"{url}/v1#m"))
    answer = post(f"{url}/v1/chat/completions", body).json()
    # Its own route reads the same fields, and says what it made of them.
    used = post(f"{url}/completion", body | {"prompt": "56?"}).json()["generation_settings"]
    assert (used["top_k"] <= 0, used["top_p"], used["min_p"], used["repeat_penalty"]) == (True, 1, 0, 1)
    assert Answer.model_validate(answer).is_from_llama_cpp


def test_a_broken_character_spoils_one_answer_and_is_no_failure_of_the_server(url):
    lone_byte = tiny.tokenizer().convert_tokens_to_ids("Ģ")  # 0x80, which only continues a character.
    client = EndpointClient(f"{url}/v1#m?thinking_tokens=0&logit_bias.{lone_byte}=100")
    (answer,) = client.complete([asking("56?", 4)])
    # Builds since September 2026 replace the bytes, where earlier ones answer HTTP 500.
    assert (answer.interruption, set(answer.text)) in [
        ("unreadable_output", set()),
        (None, {"\N{REPLACEMENT CHARACTER}"}),
    ]
