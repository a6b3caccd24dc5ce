"""A small reward of each kind. All of them like many words."""

import json
import re
from contextlib import contextmanager

import torch
from transformers import AutoModelForSequenceClassification

from tests import tiny
from tests.loopback import Handler, http_server
from tutorloop.modeling.rendering import Renderer
from tutorloop.reward.grounding import RULE_WIDTH
from tutorloop.reward.model import Heads, RewardHeadConfig
from tutorloop.reward.weights import NO_CHECKS, Weights

SPACES = "def spaces(examples):\n    return [example.output.count(' ') for example in examples]\n"


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def classifier(folder, architecture="llama", template="smollm2", **options):
    """With random weights."""
    config = tiny.model(architecture, **{"num_labels": 1} | options).config
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tiny.tokenizer(template).save_pretrained(folder)
    return folder


@torch.no_grad()
def word_counter(folder):
    """A classifier whose one layer takes the share of tokens that start with a space."""
    classifier(folder, num_hidden_layers=1, num_key_value_heads=4)
    model, tokenizer = AutoModelForSequenceClassification.from_pretrained(folder), tiny.tokenizer()
    for name, weight in model.named_parameters():
        weight.fill_("norm" in name)
    embeddings, attention = model.model.embed_tokens.weight, model.model.layers[0].self_attn
    embeddings[:, 1] = 1
    embeddings[[i for i in range(len(tokenizer)) if tokenizer.decode([i]).startswith(" ")], 0] = 1
    attention.v_proj.weight[0, 0] = attention.o_proj.weight[2, 0] = 1
    model.score.weight[0, 2] = 100
    model.save_pretrained(folder)
    return folder


def reward_folder(folder):
    """As a run writes it. Its one head counts the words that the dialogue does not have."""
    Renderer.load(tiny.save(folder)).save(folder)
    heads = Heads(RewardHeadConfig(skills=("reply",), dimensions={}, faults=()), 2 * 4 * 32 + RULE_WIDTH)
    heads.weight.data[0, -RULE_WIDTH] = 10
    heads.save(folder)
    Weights(dimensions={}, **NO_CHECKS).save(folder)
    return folder


def reply_in(request):
    return json.loads(re.search(r'^(?:The tutor\'s next reply: |老师接下来的回复：)(".*)$', request, re.M)[1])


def by_spaces(body):
    """Each space in the reply earns the best level of one more dimension."""
    spaces = reply_in(body["messages"][-1]["content"]).count(" ")
    dimensions = body["response_format"]["json_schema"]["schema"]["properties"].items()
    return {name: part["enum"][-1 if place < spaces else 0] for place, (name, part) in enumerate(dimensions)}


def fair(body):
    """As the gate's judge, it finds every pair a tie."""
    return dict.fromkeys(body["response_format"]["json_schema"]["schema"]["required"], "tie")


class _Judge(Handler):
    def do_GET(self):
        self.send(200, {"data": [{"id": self.server.model}]})

    def do_POST(self):
        self.server.asked.append(body := self.received())
        if (answer := self.server.rate(body)) is None:
            return self.send(400, {"error": {"message": "out of order"}})
        content = answer if isinstance(answer, str) else json.dumps(answer)
        return self.send(200, {"choices": [{"message": {"content": content}}]})


@contextmanager
def judge(rate=by_spaces):
    """A server whose `url` names a model. `rate` answers a request's body, or fails it with None."""
    with http_server(_Judge, "/v1#rater", rate=rate, asked=[], model="rater") as server:
        yield server
