"""LoRA-tuning the classifier of talk moves, within a budget of examples and of time."""

import random
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from sklearn.metrics import f1_score
from torch.nn.functional import cross_entropy
from transformers import set_seed

from tutorloop.experiments.classroom.labeller.classifier import MoveLabeller, Utterance
from tutorloop.experiments.classroom.labeller.settings import LabellerSettings
from tutorloop.records import Log
from tutorloop.records.moves import MOVES, MOVES_OF, move_of
from tutorloop.records.progress import progress
from tutorloop.training.settings import Lora
from tutorloop.training.weights import adapted, switch_off_dropout

Example = tuple[Utterance, int]

_BATCH = 32
_SORTED_TOGETHER = 30  # Batches. Those of like length waste little on padding.
_WARM_UP = 0.04
_SAVE_SECONDS = 120


def examples_in(lessons: Sequence[Log], labeller: MoveLabeller) -> list[Example]:
    return [
        (utterance, MOVES.index(move))
        for lesson in lessons
        for utterance, move in zip(labeller.read(lesson.turns), map(move_of, lesson.turns), strict=True)
        if move
    ]


def train(
    labeller: MoveLabeller, examples: Sequence[Example], settings: LabellerSettings, checkpoint: Path
) -> tuple[int, float]:
    """In place, and from `checkpoint` if it exists. Returns the examples seen and the minutes spent.

    The learning rate follows whichever budget runs out first, so a slow machine ends in time and at rest.
    """
    set_seed(settings.seed)
    labeller.head.moves.reset_parameters()
    batches = _batches(examples, settings)
    labeller.encoder = adapted(labeller.encoder, Lora())
    switch_off_dropout(labeller)
    trained = {name: parameter for name, parameter in labeller.named_parameters() if parameter.requires_grad}
    optimizer = torch.optim.AdamW(trained.values(), betas=(0.9, 0.98), fused=True)
    state: dict[str, Any] = {"done": 0, "seconds": 0.0}
    if checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        labeller.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])

    done, seconds = state["done"], state["seconds"]
    began, saved = time.monotonic() - seconds, seconds
    labeller.train()
    with progress("training", len(batches), done) as advance:
        while (spent := max(done / len(batches), seconds / 60 / settings.minutes)) < 1:
            rise = (spent + 1 / len(batches)) / _WARM_UP
            optimizer.param_groups[0]["lr"] = settings.learning_rate * min(rise, 1 - spent)
            logits = labeller([utterance for utterance, _ in batches[done]])
            cross_entropy(
                logits, torch.tensor([move for _, move in batches[done]], device=logits.device)
            ).backward()
            torch.nn.utils.clip_grad_norm_(trained.values(), 1)
            optimizer.step()
            optimizer.zero_grad()
            done, seconds = done + 1, time.monotonic() - began
            advance(1)
            if seconds - saved > _SAVE_SECONDS or done == len(batches):
                state = {"done": done, "seconds": (saved := seconds), "weights": trained}
                torch.save(
                    state | {"optimizer": optimizer.state_dict()}, partial := checkpoint.with_suffix(".part")
                )
                partial.replace(checkpoint)
    labeller.encoder = labeller.encoder.merge_and_unload()
    labeller.eval()
    return sum(map(len, batches[:done])), seconds / 60


def _batches(examples: Sequence[Example], settings: LabellerSettings) -> list[list[Example]]:
    """Each move is drawn by the root of its count: half of all utterances are a teacher's `none`."""
    chance, by_move = random.Random(settings.seed), defaultdict(list)
    for example in examples:
        by_move[example[1]].append(example)
    whole = sum(len(group) ** 0.5 for group in by_move.values())
    total, drawn = min(settings.examples, 10 * len(examples)), []
    for move_examples in by_move.values():
        times, rest = divmod(max(round(total * len(move_examples) ** 0.5 / whole), 1), len(move_examples))
        drawn += move_examples * times + chance.sample(move_examples, rest)
    chance.shuffle(drawn)
    batches = []
    for start in range(0, len(drawn), size := _BATCH * _SORTED_TOGETHER):
        alike = sorted(drawn[start : start + size], key=lambda example: len(example[0].ids))
        batches += [alike[at : at + _BATCH] for at in range(0, len(alike), _BATCH)]
    chance.shuffle(batches)
    return batches


@torch.no_grad()
def calibrate(labeller: MoveLabeller, train: Sequence[Example], dev: Sequence[Example]) -> dict[str, float]:
    """Undo as much of the uneven drawing as suits each speaker's macro-F1 on `dev`, and return those."""
    counts = torch.bincount(torch.tensor([move for _, move in train]), minlength=len(MOVES))
    prior, scores = counts.clamp(min=1).log() / 2, dict[str, float]()
    for speaker, moves in MOVES_OF.items():
        classes, best = [MOVES.index((speaker, move)) for move in moves], 1.0
        if theirs := [(utterance, move) for utterance, move in dev if move in classes]:
            logits, gold = labeller.logits([one for one, _ in theirs]), [move for _, move in theirs]
            tried = {
                share: f1_score(gold, (logits + share * prior).argmax(1), average="macro", zero_division=0)
                for share in (1, 0.75, 0.5, 0.25, 0)
            }
            best = max(tried, key=tried.__getitem__)
            scores[speaker] = round(tried[best], 3)
        labeller.head.moves.bias[classes] += best * prior[classes].to(labeller.head.moves.bias)
    return scores
