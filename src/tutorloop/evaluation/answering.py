"""Each model of a run answers the same held-out prompts."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import torch
from pydantic import TypeAdapter
from transformers import PreTrainedModel

from tutorloop.evaluation.results import Answer, Case, Reply
from tutorloop.evaluation.resuming import saved
from tutorloop.evaluation.settings import EvaluationSettings
from tutorloop.modeling.likelihood import log_probs
from tutorloop.modeling.loading import load_model
from tutorloop.modeling.packing import Tokens, can_pack, collate, micro_batches
from tutorloop.modeling.rendering import Renderer
from tutorloop.modeling.sampling import SamplingRequest, sample
from tutorloop.records.base import digest
from tutorloop.records.progress import progress
from tutorloop.reward.scoring import Scorer
from tutorloop.skills.checks.leaks import gives_away
from tutorloop.skills.examples import Example

_TOKENS_PER_PASS = 2048
_CASES = TypeAdapter(list[Case])


def answer_cases(
    cases: Sequence[Case],
    models: Mapping[str, Path],
    renderer: Renderer,
    reward: Path | None,
    settings: EvaluationSettings,
    seed: int,
    scratch: Path,
) -> list[Case]:
    """`models` is in the pipeline's order. One is in memory at a time, and a finished one is not repeated.

    They are taken last first, so that each can weigh its successor's replies, which gives the KL.
    """
    answered = list(cases)
    successor = None
    for name, folder in reversed(list(models.items())):
        answer = partial(_answer, answered, name, folder, successor, renderer, settings, seed)
        answered, successor = saved(scratch / f"{name}.json", _CASES, answer), name
    return _rewarded(answered, Scorer(reward)) if reward else answered


def reply_seed(seed: int, case: int, sample: int) -> int:
    """Every model gets the same random numbers, which narrows the paired intervals."""
    return int(digest(seed, case, sample), 16)


def _answer(
    cases: Sequence[Case],
    name: str,
    folder: Path,
    successor: str | None,
    renderer: Renderer,
    settings: EvaluationSettings,
    seed: int,
) -> list[Case]:
    model = load_model(folder)
    prompts = [renderer.prompt(case.input, settings.max_new_tokens) for case in cases]
    requests = [
        SamplingRequest(prompt, settings.max_new_tokens, settings.temperature, reply_seed(seed, i, number))
        for i, prompt in enumerate(prompts)
        for number in range(settings.samples_per_prompt)
    ]
    with progress(f"evaluation: {name} replies", len(requests)) as advance:
        samples = iter(sample(model, requests, renderer.stop_ids, advance=advance))

    teachers = [renderer.example(Example(case.input, case.teacher)) for case in cases]
    weighed = [(tokens, 1.0) for tokens in teachers]
    if successor:
        weighed += [
            (Tokens(prompt, reply.ids), settings.temperature)
            for prompt, case in zip(prompts, cases, strict=True)
            for reply in case.answers[successor].replies
        ]
    totals = _total_log_probs(model, weighed, f"evaluation: {name} likelihoods")
    of_successor = iter(totals[len(cases) :])

    answered = []
    for case, teacher, total in zip(cases, teachers, totals, strict=False):
        replies = []
        for drawn in (next(samples) for _ in range(settings.samples_per_prompt)):
            text = renderer.text(drawn.ids)
            leaks = gives_away(text, case.input)
            replies.append(
                Reply(
                    text=text,
                    ids=tuple(drawn.ids),
                    log_prob=sum(drawn.log_probs),
                    finished=drawn.finished,
                    leaks=leaks,
                )
            )
        answers = {
            name: Answer(replies=replies, teacher_loss=-total, teacher_tokens=len(teacher.reply)),
            **case.answers,
        }
        if successor:
            for reply in answers[successor].replies:
                reply.kl = reply.log_prob - next(of_successor)
        answered.append(case.model_copy(update={"answers": answers}))
    return answered


@torch.no_grad()
def _total_log_probs(
    model: PreTrainedModel, weighed: Sequence[tuple[Tokens, float]], label: str
) -> list[float]:
    """Each reply's log-probability, at its own temperature."""
    examples = [tokens for tokens, _ in weighed]
    packed = can_pack(model)
    totals = [0.0] * len(examples)
    with progress(label, len(examples)) as advance:
        for indices in micro_batches(examples, packed=packed, max_tokens=_TOKENS_PER_PASS):
            batch = collate([examples[i] for i in indices], packed=packed, device=model.device)
            per_token = log_probs(model, batch, batch.per_token([weighed[i][1] for i in indices]))
            for i, own in zip(indices, per_token.split(batch.lengths), strict=True):
                totals[i] = own.sum().item()
            advance(len(indices))
    return totals


def _rewarded(cases: list[Case], scorer: Scorer) -> list[Case]:
    said = [(case, reply) for case in cases for answer in case.answers.values() for reply in answer.replies]
    with progress("evaluation: rewards", len(said)) as advance:
        scores = scorer.score_sampled([Example(case.input, reply.text) for case, reply in said], advance)
    for (_, reply), score in zip(said, scores, strict=True):
        reply.reward = score
    return cases
