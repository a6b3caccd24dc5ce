"""The benchmark's own reward model, which reads a dialogue in its own layout."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tutorloop.evaluation.mathtutorbench.items import Item
from tutorloop.evaluation.mathtutorbench.tasks import render
from tutorloop.modeling.control import escape_control_tokens
from tutorloop.modeling.loading import load_model, loading

HUB_NAME = "eth-nlped/Qwen2.5-1.5B-pedagogical-rewardmodel"


def is_benchmarks_own(model: str) -> bool:
    """Its hub name, or a folder that has kept its name."""
    return model == HUB_NAME or (Path(model).is_dir() and Path(model).name == Path(HUB_NAME).name)


def conversation(item: Item, reply: str) -> list[dict[str, str]]:
    said = [
        ("system", render("reward_instruction")),
        ("user", f"Problem: {item.question}\nReference Solution: {item.solution}"),
        *(("assistant" if turn.user == "Teacher" else "user", turn.text) for turn in item.turns),
        ("assistant", reply),
    ]
    return [{"role": role, "content": escape_control_tokens(text)} for role, text in said]


class PedagogicalRewardModel:
    def __init__(self, folder: Path) -> None:
        with loading(folder):
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = load_model(folder, AutoModelForSequenceClassification, num_labels=1)
        self._remembered = cache(self._score)  # Every model is set against the same teacher's reply.

    def wins(self, replies: Sequence[tuple[Item, str]]) -> list[float | None]:
        """1 where the reply scores above the teacher's. By the protocol, a tie is a loss."""
        score = self._remembered
        return [float(score(item, reply) > score(item, item.teacher_reply)) for item, reply in replies]

    @torch.no_grad()
    def _score(self, item: Item, reply: str) -> float:
        text = self._tokenizer.apply_chat_template(conversation(item, reply), tokenize=False)
        ids = self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
        return float(self._model(torch.tensor([ids], device=self._model.device)).logits[0, 0])
