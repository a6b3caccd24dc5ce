"""Exported models under transformers 4.57, llama.cpp's converter and server, and Ollama."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

from tests import tiny
from tests.loopback import free_ports, get, post
from tests.registry.conftest import PROVENANCE, accept
from tests.services import programs
from tutorloop.cli import main
from tutorloop.modeling import converter
from tutorloop.modeling.loading import load_model
from tutorloop.modeling.local import LocalClient
from tutorloop.modeling.portable import write_settings
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import ReplyInput, Turn
from tutorloop.registry import Registry
from tutorloop.skills.client import Request
from tutorloop.skills.examples import Example
from tutorloop.skills.prompts import Prompting
from tutorloop.training.weights import save_policy

SAID = ["Is 6 × 7 equal to 13?", "Add or multiply?", "乘法", "Go on.", "I get 42"]
TURNS = [Turn(role=("student", "tutor")[n % 2], content=text) for n, text in enumerate(SAID)]
DIALOGUES = [ReplyInput(turns=TURNS[:length], language="en") for length in (1, 5)]
FILTERS = {"do_sample": True, "top_k": 20, "top_p": 0.8, "repetition_penalty": 1.3}
TOKENS = 10

LONG = {"original_max_position_embeddings": 512, "factor": 4.0}
TWO_KINDS = {
    "layer_types": ["sliding_attention", "full_attention"],
    "rope_parameters": {
        "sliding_attention": {"rope_type": "default", "rope_theta": 50.0},
        "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 700.0},
    },
}
EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 16}


def rope(kind="default", **more):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 1e6, **more}}


ARCHITECTURES = {
    "llama": rope("llama3", low_freq_factor=1.0, high_freq_factor=4.0, **LONG),
    "qwen2": rope(),
    "qwen3": rope("yarn", **LONG),
    "qwen3_moe": rope() | EXPERTS | {"num_experts": 4},
    "glm4_moe": rope(partial_rotary_factor=0.25) | EXPERTS | {"n_routed_experts": 4},
    "mixtral": rope() | {"num_local_experts": 4},
    "gemma2": rope(),
    "gemma3_text": TWO_KINDS,
    "phi3": {"original_max_position_embeddings": 512}
    | rope("longrope", short_factor=[1.0, 2.0, 3.0, 4.0], long_factor=[9.0] * 4),
    "granitemoehybrid": {
        "layer_types": ["mamba", "attention"],
        "mamba_n_heads": 4,
        "mamba_d_state": 8,
        "mamba_chunk_size": 16,
    },
}

READER = """
import json, sys, torch, transformers as t
found, messages = {"version": t.__version__}, json.loads(sys.argv[1])
for folder in sys.argv[2:]:
    tokenizer = t.AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=True)
    model = (t.AutoModel if "bert" in folder else t.AutoModelForCausalLM).from_pretrained(folder)
    last = model(**{name: torch.tensor([ids]) for name, ids in inputs.items()})[0][0, -1]
    found[folder] = inputs["input_ids"], last.tolist()
print(json.dumps(found))
"""


def as_first_released(folder):
    """With the files of transformers 5 as they come, and the base model's filters."""
    write_settings(folder / "generation_config.json", FILTERS | {"eos_token_id": 1})
    return folder


def export(folder, out, *options):
    registry = Registry(out.with_name("registry"))
    version = registry.publish("tutor", list(folder.iterdir()), PROVENANCE, accept)
    arguments = [version.reference, "--registry", registry.location, "--out", out, *options]
    assert main(["models", "export", *map(str, arguments)]) == 0
    return out


def test_transformers_4_57_reads_a_checkpoint_and_an_old_version_as_we_do(tmp_path):
    kinds = {}
    for architecture, options in ARCHITECTURES.items():
        base = tiny.save(tmp_path / architecture, architecture, **options)
        AutoTokenizer.from_pretrained(base, extra_special_tokens=["<|im_start|>"]).save_pretrained(base)
        kinds[export(as_first_released(base), tmp_path / f"{architecture}-old")] = base, AutoModelForCausalLM
        weights = dict(load_model(base).named_parameters())
        save_policy(base, None, weights, Renderer.load(base), stage := tmp_path / f"{architecture}-stage")
        kinds[stage] = base, AutoModelForCausalLM
    thetas = {"full_attention": 700.0, "sliding_attention": 50.0}
    ropes = {kind: {"rope_type": "default", "rope_theta": theta} for kind, theta in thetas.items()}
    options = {
        "layer_types": [*thetas, *thetas],
        "num_hidden_layers": 4,
        "cls_token_id": 0,
        "sep_token_id": 1,
    }
    encoder = tiny.save(tmp_path / "encoder", "modernbert", rope_parameters=ropes, **options)
    Renderer.load(encoder).save(reward := shutil.copytree(encoder, tmp_path / "bert-reward"))
    kinds[reward] = encoder, AutoModel

    messages = Prompting().render(DIALOGUES[1])
    variables = os.environ | {"PYTHONPATH": str(converter.installed() / "libraries")}
    command = [sys.executable, "-c", READER, json.dumps(messages), *kinds]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    found = json.loads(done.stdout)
    assert found["version"].startswith("4.57.")
    gaps = {}
    for folder, (base, kind) in kinds.items():
        ids, theirs = found[str(folder)]
        assert (
            tuple(ids) == Renderer.load(base).messages(messages) == Renderer.load(folder).messages(messages)
        )
        right, ours = (load_model(own, kind)(torch.tensor([ids]))[0][0, -1] for own in (base, folder))
        gaps[folder.name] = max((own - right).abs().max().item() for own in (ours, torch.tensor(theirs)))
    assert {name: gap for name, gap in gaps.items() if gap > 1e-3} == {}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Random weights with a published tokenizer, through the converter as users get it."""
    folder = tmp_path_factory.mktemp("published")
    fetch = "from transformers import AutoTokenizer as T; import sys; T.from_pretrained(sys.argv[1])"
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
    except OSError:
        subprocess.run(
            [sys.executable, "-c", fetch, name], env=os.environ | {"HF_HUB_OFFLINE": "0"}, check=True
        )
        tokenizer = AutoTokenizer.from_pretrained(name)
    sizes = {"hidden_size": 128, "head_dim": 32, "eos_token_id": 2, "bos_token_id": 1}
    tiny.model(vocabulary=len(tokenizer), initializer_range=0.2, **sizes, **rope()).save_pretrained(
        folder / "model"
    )
    tokenizer.save_pretrained(folder / "model")
    model = as_first_released(folder / "model")
    return model, export(model, folder / "gguf", "--format", "gguf", "--precision", "f32")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """It has no system role and opens its reasoning. Its turn ends with a token that llama.cpp does not know,
    and its tokenizer adds a BOS token that its template leaves out."""
    folder = tmp_path_factory.mktemp("awkward")
    (model := tiny.save_glm(folder / "model")).joinpath("chat_template.jinja").write_text(
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('No such role') }}{% endif %}"
        "<|{{ m.role }}|>\n{{ m.content }}{% endfor %}"
        "{% if add_generation_prompt %}<|assistant|>\n<think>\n{% endif %}"
    )
    renderer, weights = Renderer.load(model), load_model(model)
    optimiser = torch.optim.Adam(weights.parameters(), 1e-2)
    for tokens in [renderer.example(Example(given, "Why?")) for given in DIALOGUES] * 25:
        labels = torch.tensor([[-100] * len(tokens.prompt) + list(tokens.reply)])
        weights(torch.tensor([tokens.ids]), labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    save_policy(model, None, dict(weights.named_parameters()), renderer, stage := folder / "stage")
    return stage, export(stage, folder / "gguf", "--format", "gguf", "--converter", programs.TOY_CONVERTER)


@pytest.fixture(params=["published", "awkward"])
def exported(request):
    return request.getfixturevalue(request.param)


def assert_replies_as_the_folder(folder, url, **options):
    client = LocalClient(folder)
    for given in DIALOGUES:
        messages = client.prompting.render(given)
        (ours,) = client.complete([Request(messages, TOKENS, temperature=0, seed=0)])
        body = {"model": "tutor", "messages": messages, "max_tokens": TOKENS, "temperature": 0}
        answer = post(f"{url}/v1/chat/completions", body | options).json()
        (choice,) = answer["choices"]
        assert answer["usage"]["prompt_tokens"] == client.length(messages)
        assert (choice["message"]["content"].strip(), choice["finish_reason"] == "stop") == (
            ours.text,
            ours.finished,
        )
        assert ours.text


def test_llama_server_replies_and_samples_as_the_folder_does(exported):
    (folder, out), (port,) = exported, free_ports(1)
    with programs.llama_server(out / "tutor.gguf", "tutor", port):
        assert_replies_as_the_folder(folder, url := f"http://127.0.0.1:{port}")
        defaults = get(f"{url}/props").json()["default_generation_settings"]["params"]
    assert [defaults[name] for name in ("top_k", "top_p", "min_p", "repeat_penalty")] == [0, 1, 0, 1]


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    with programs.ollama(tmp_path_factory.mktemp("ollama")) as started:
        yield started


def test_ollama_replies_and_samples_as_the_folder_does(exported, ollama):
    (folder, out), (url, run) = exported, ollama
    run("create", "tutor", "--file", out / "Modelfile")
    assert_replies_as_the_folder(folder, url)
    shown = post(f"{url}/api/show", {"model": "tutor"}).json()
    parameters = dict(line.split(maxsplit=1) for line in shown["parameters"].splitlines())
    assert [parameters[name] for name in ("top_k", "top_p", "min_p", "repeat_penalty")] == [
        "0",
        "1",
        "0",
        "1",
    ]
    assert shown["system"] == Prompting().render(ReplyInput(language="en"))[0]["content"]


def test_what_the_converter_refuses_is_one_message_and_leaves_nothing(base, tmp_path, tutorloop):
    assert tutorloop("models", "add", base, "--name", "t")[0] == 0
    code, _, err = tutorloop("models", "export", "t@1", "--format", "gguf", "--out", tmp_path / "all/out")
    assert (code, "pre-tokenizer was not recognized" in err, list((tmp_path / "all").iterdir())) == (
        2,
        True,
        [],
    )
