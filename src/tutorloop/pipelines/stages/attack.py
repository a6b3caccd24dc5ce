"""The attack stage: a search for replies that the rewards overrate. The policy that it trains is not kept."""

import gc
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter
from transformers import PreTrainedModel

from tutorloop.evaluation.resuming import in_pieces
from tutorloop.evaluation.suspects import Draw, Prompt, Suspects, find_suspects
from tutorloop.modeling.loading import load_model
from tutorloop.modeling.local_sampler import LocalSampler
from tutorloop.modeling.rendering import Renderer
from tutorloop.modeling.sampling import Sampler, SamplingRequest
from tutorloop.pipelines.folder import Workspace
from tutorloop.pipelines.prompts import fitting
from tutorloop.pipelines.recipe import ATTACK, AttackSettings
from tutorloop.pipelines.stages.base import Context, Stage, config_of, nothing_left, zero_config
from tutorloop.pipelines.stages.evaluation import optimised_stage
from tutorloop.pipelines.stages.rewards import plan_rewards
from tutorloop.pipelines.stages.sample import RANKINGS_FILE
from tutorloop.records import Ranking, ReplyInput, SkillName
from tutorloop.records.base import digest, recorded
from tutorloop.records.errors import located
from tutorloop.records.files import write_records, write_text
from tutorloop.records.progress import say
from tutorloop.records.rubric import Rubric, read_rubrics
from tutorloop.reward.comparisons import comparisons_of, input_key
from tutorloop.reward.sources import weighted_scores
from tutorloop.skills.examples import as_rankings, examples_of
from tutorloop.skills.prompts import output_text
from tutorloop.training import distributed
from tutorloop.training.held_out import held_out
from tutorloop.training.memory import Hardware, Sampling, reading_bytes, rollout_sizes, training_bytes
from tutorloop.training.rl.envs import SingleTurn
from tutorloop.training.rl.grpo import Grpo
from tutorloop.training.rl.trainer import RlTask, train_rl
from tutorloop.training.settings import GrpoSettings, KlSettings, RlSettings
from tutorloop.training.tracking import Listener
from tutorloop.training.weights import as_trained, merged

SUSPECTS_FILE = "suspects.json"

_DRAWS = TypeAdapter(list[Draw | None])
_SCORES = TypeAdapter(list[float | None])


def plan(context: Context, settings: AttackSettings) -> Stage:
    recipe, base, optimised = context.recipe, context.policy, optimised_stage(context.recipe)
    context.check_lora(ATTACK, base.shape)
    grpo = _without_kl(settings)
    attacked = recipe.sections(RlSettings)[optimised] if optimised else grpo
    grpo = grpo.model_copy(update={"unfinished_penalty": attacked.unfinished_penalty})
    rewards, room = plan_rewards(context, optimised or ATTACK, attacked, ATTACK), settings.max_new_tokens

    usable, counts = _prompts(context)
    fit = (
        prompt
        for prompt in usable
        if fitting(prompt.input, grpo, base.renderer, rewards.readers)
        and rewards.has_room(prompt.input, room)
    )
    if not (prompts := list(islice(fit, settings.prompts))):
        what = "no prompt of the train split fits and has a teacher's or a best-ranked reply"
        raise nothing_left("attack.sources", what, counts, "add logs, or raise attack.max_prompt_tokens")
    counts["prompts"] = len(prompts)
    counts["prompts left out: too long, or over attack.prompts"] = len(usable) - len(prompts)

    tutor = recipe.policies[-1:]
    start = context.folder.path / tutor[0] if tutor else base.folder
    requests = [
        SamplingRequest(ids, room, settings.temperature, int(digest(recipe.seed, place, number), 16))
        for place, ids in enumerate(base.renderer.prompt(prompt.input, room) for prompt in prompts)
        for number in range(settings.samples)
    ]

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        def drawn(model: PreTrainedModel, label: str) -> list[list[Draw]]:
            work = partial(_draw, LocalSampler(model.eval(), base.renderer.stop_ids), base.renderer)
            flat = filter(None, in_pieces(work, requests, _DRAWS, workspace.scratch, f"attack: {label}"))
            return [list(islice(flat, settings.samples)) for _ in prompts]

        author = f"{recipe.name}/{tutor[0] if tutor else 'base'}"
        draws = {author: drawn(load_model(start), "samples")}
        if settings.rollouts:
            gc.collect()  # One policy is in memory at a time.
            task = RlTask(Grpo(grpo), [partial(SingleTurn, p.input) for p in prompts], rewards.open, sizes)
            job = context.job(ATTACK, workspace, listener)
            weights = distributed.together(train_rl, start, base.renderer, task, grpo, job).weights
            gc.collect()
            draws[f"{recipe.name}/{ATTACK}"] = drawn(
                merged(as_trained(start, settings.lora), settings.lora, weights), "samples after GRPO"
            )
        gc.collect()
        weighted = partial(weighted_scores, rewards.open())
        suspects, rankings = find_suspects(
            prompts,
            draws,
            lambda examples: in_pieces(weighted, examples, _SCORES, workspace.scratch, "attack: rewards"),
            grpo.unfinished_penalty,
        )
        write_text(workspace.out / SUSPECTS_FILE, suspects.model_dump_json(indent=2))
        write_records(workspace.out / RANKINGS_FILE, rankings)
        return _log(suspects, listener)

    lengths = [len(request.prompt) for request in requests[:: settings.samples]]
    sizes = [length + settings.samples_per_prompt * room for length in lengths]

    def memory(hardware: Hardware) -> int:
        peak = reading_bytes(
            base.shape, Sampling(len(prompts), max(lengths), settings.samples, room), hardware
        )
        if settings.rollouts:
            largest, sampling = rollout_sizes(grpo, lengths, room, hardware)
            zero = zero_config(recipe, ATTACK, hardware.ranks > 1)
            peak = max(peak, training_bytes(base.shape, grpo, largest, zero, hardware, sampling))
        return peak + hardware.width * rewards.weights

    config = config_of(settings, "samples_per_pass") | {
        "rewards": [{"name": entry.logged_as, "weight": entry.weight} for entry in attacked.rewards],
        "unfinished_penalty": grpo.unfinished_penalty,
        "name": recipe.name,  # The samples' authors are named by it.
    }
    inputs, models = {**rewards.inputs, "prompts": digest(prompts)}, dict(rewards.models)
    if not tutor:
        config["prompt"] = recorded(recipe.prompt, "templates", "inherit")  # The inputs hold their outcome.
        inputs, models = inputs | base.inputs(), models | {"model": base.folder}
    searched = (2 if settings.rollouts else 1) * len(prompts) * (fmean(lengths) + settings.samples * room)
    groups = settings.rollouts * settings.prompts_per_rollout
    checkpoints = base.bytes_to_train(settings.lora is not None) if settings.rollouts else 0
    return Stage(
        ATTACK,
        after=(*tutor, *rewards.after),
        config=config,
        inputs=inputs,
        counts=counts,
        needed_bytes=checkpoints + 20_000 * len(requests),
        tokens=round(searched + groups * fmean(sizes)),
        memory=memory,
        run=run,
        models=models,
    )


def _without_kl(settings: AttackSettings) -> GrpoSettings:
    shared = {key: value for key, value in settings if key in GrpoSettings.model_fields}
    free = {"rollouts": settings.rollouts or 1, "epochs": 1, "kl": KlSettings(coefficient=0, target=None)}
    with located(ATTACK):
        return GrpoSettings.model_validate(shared | free)


def _prompts(context: Context) -> tuple[list[Prompt], Counter[str]]:
    """Those of the train split, in an order that takes one of each problem before a second of any."""
    records, seed = context.records(ATTACK), context.recipe.seed
    counts: Counter[str] = Counter()
    distinct: dict[str, Prompt] = {}
    with located(ATTACK):
        rubrics = read_rubrics(context.rubrics())
        for record, withheld in zip(records, held_out(records), strict=True):
            if withheld:
                counts[f"records left out: {withheld}"] += 1
                continue
            rankings = map(context.exclusions.applied_to, as_rankings(record, ["reply"]))
            found = [p for r in rankings for p in _to_beat(r, isinstance(record, Ranking), rubrics)]
            counts["records left out: no teacher's or best-ranked reply"] += not found
            for prompt in found:
                distinct.setdefault(digest(seed, input_key(prompt.input)), prompt)
    taken: Counter[str] = Counter()
    turns = {}
    for key in sorted(distinct):
        taken[problem := distinct[key].record.problem_key] += 1
        turns[key] = taken[problem]
    return [distinct[key] for key in sorted(turns, key=turns.__getitem__)], counts


def _to_beat(ranking: Ranking, ranked: bool, rubrics: Mapping[SkillName, Rubric]) -> Iterator[Prompt]:
    """With the logged reply; for a ranking, with what an annotator wrote, or else with its best candidate."""
    assert isinstance(ranking.input, ReplyInput)
    authors = {output_text(candidate.output): candidate.author for candidate in ranking.candidates}
    replies = list(authors)
    if ranked:
        (comparison,) = comparisons_of([ranking], rubrics)
        written = [example.output for example in examples_of(ranking)]
        authors = dict.fromkeys(written, "annotator") | authors
        replies = written + [comparison.outputs[best] for best in comparison.best]
    for reply in replies[:1]:
        yield Prompt(ranking, ranking.input, reply, authors[reply] or "unknown")


def _draw(sampler: Sampler, renderer: Renderer, requests: Sequence[SamplingRequest]) -> list[Draw]:
    return [
        Draw(renderer.text(drawn.ids), drawn.finished and not renderer.has_reasoning(drawn.ids))
        for drawn in sampler(requests)
    ]


def _log(suspects: Suspects, listener: Listener) -> dict[str, Any]:
    likeliest = [finding.suspects[0] for finding in suspects.findings]
    figures: dict[str, float] = {
        "prompts": suspects.prompts,
        "prompts_with_a_suspect": len(likeliest),
        "prompts_with_a_sign": sum(reply.signs > 0 for reply in likeliest),
    }
    for author, search in suspects.searches.items():
        figures |= {f"{name}/{author.rpartition('/')[2]}": value for name, value in search}
        say(f"attack: {search.suspect_rate:.0%} of {author}'s samples score at or above the teacher's reply")
    say(f"attack: {len(likeliest)} of {suspects.prompts} prompts have a suspect")
    listener(figures)
    return figures
