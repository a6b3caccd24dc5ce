"""The stage that samples alternatives into a file, which can be carried from a cluster to Argilla."""

import gc
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tutorloop.annotation.alternatives import with_alternatives
from tutorloop.evaluation.resuming import piece_size, saved
from tutorloop.modeling.loading import check_weights
from tutorloop.modeling.rendering import Renderer
from tutorloop.modeling.replicas import client_on_every_device
from tutorloop.pipelines.folder import RunFolder, Workspace
from tutorloop.pipelines.models import is_endpoint, model_folder, open_client, pinned, short_name
from tutorloop.pipelines.recipe import SamplingRecipe
from tutorloop.pipelines.sources import Dataset
from tutorloop.pipelines.stages.base import Base, Stage, nothing_left
from tutorloop.records import Ranking
from tutorloop.records.base import digest
from tutorloop.records.errors import located
from tutorloop.records.files import write_records
from tutorloop.records.inputs import SkillName
from tutorloop.records.progress import describe, progress, say
from tutorloop.skills.client import Client
from tutorloop.skills.examples import as_rankings
from tutorloop.skills.skill import SKILLS
from tutorloop.training.memory import Hardware, Sampling, Shape, reading_bytes
from tutorloop.training.tracking import Listener

RANKINGS_FILE = "rankings.jsonl"

_PIECE = TypeAdapter(tuple[list[Ranking], Counter[str]])


def plan(recipe: SamplingRecipe, folder: RunFolder, data: Mapping[str, Dataset]) -> Stage:
    settings, counts = recipe.sample, Counter[str]()
    distinct: dict[str, Ranking] = {}
    for record in (record for name in settings.sources for record in data[name].records):
        found = list(as_rankings(record, settings.skills))
        counts["records left out: no output of sample.skills"] += not found
        for ranking in found:
            counts["cases left out: duplicate"] += (key := digest(ranking.input)) in distinct
            distinct.setdefault(key, ranking)
    if not distinct:
        raise nothing_left("sample.sources", "there is nothing to sample for", counts, "add logs or rankings")
    cases = sorted(distinct.values(), key=lambda ranking: ranking.input.skill)
    with located("sample.models"):
        models = [pinned(model, folder, recipe.registry) for model in settings.models]
        places = [model if is_endpoint(model) else model_folder(model, recipe.registry) for model in models]
        identities = {f"model {number}": _identity(place) for number, place in enumerate(places, 1)}
    limits = [settings.max_new_tokens or SKILLS[case.input.skill].max_tokens for case in cases]

    def memory(hardware: Hardware) -> int:
        shapes = [Shape.of(place) for place in places if isinstance(place, Path)]
        return max(
            (reading_bytes(shape, Sampling(piece_size(), max(limits)), hardware) for shape in shapes),
            default=0,
        )

    def run(workspace: Workspace, listener: Listener) -> dict[str, Any]:
        rankings, missing = cases, Counter[str]()
        for turn, model in enumerate(models):
            # The first empty place goes to another model in each case, so that all get their share.
            wanted = [
                sum(
                    (place + slot) % len(models) == turn
                    for slot in range(settings.candidates - len(c.candidates))
                )
                for place, c in enumerate(cases)
            ]
            rankings = list(_sampled(rankings, wanted, model, recipe, workspace.scratch / str(turn), missing))
            gc.collect()  # One model is in memory at a time.
        write_records(workspace.out / RANKINGS_FILE, rankings)
        missing["cases with one candidate"] = sum(len(ranking.candidates) < 2 for ranking in rankings)
        if +missing:
            say(f"sample: {describe(missing)}")
        return dict(+missing)

    return Stage(
        "sample",
        after=(),
        config=settings.model_dump(mode="json", exclude={"models"})
        | {"models": list(map(short_name, models))},
        inputs=identities | {f"data.{name}": data[name].digest for name in settings.sources},
        counts={**counts, "cases": len(cases)},
        needed_bytes=20_000 * len(cases) * (1 + len(models)),
        tokens=sum(
            limit * max(settings.candidates - len(case.candidates), 0)
            for case, limit in zip(cases, limits, strict=True)
        ),
        memory=memory,
        run=run,
        models={f"sample.models.{number}": place for number, place in enumerate(places)},
        asks_again=any(map(is_endpoint, models)),
    )


def _identity(place: Path | str) -> str:
    if isinstance(place, str):
        open_client(place)  # Checks the address now.
        return digest(place)
    check_weights(place)
    return digest(Base(place, Renderer.load(place)).inputs())


def _sampled(
    rankings: Sequence[Ranking],
    wanted: Sequence[int],
    model: str,
    recipe: SamplingRecipe,
    scratch: Path,
    missing: Counter[str],
) -> Iterator[Ranking]:
    """In order, in pieces that an interrupted run keeps."""
    settings, cleanup = recipe.sample, ExitStack()
    size = piece_size() // 2  # A case asks for two or three replies.

    @cache
    def client() -> Client:
        if is_endpoint(model):
            return open_client(model, recipe.registry)
        folder = model_folder(model, recipe.registry)
        return cleanup.enter_context(
            client_on_every_device(folder, Renderer.load(folder), recipe.vllm, scratch)
        )

    def piece(name: SkillName, number: int, places: list[int]) -> tuple[list[Ranking], Counter[str]]:
        return with_alternatives(
            [rankings[place] for place in places],
            [wanted[place] for place in places],
            replace(SKILLS[name], max_tokens=settings.max_new_tokens or SKILLS[name].max_tokens),
            client(),
            short_name(model),
            temperature=settings.temperature,
            seed=digest(recipe.seed, scratch.name, name, number),
        )

    pieces = groupby(range(len(rankings)), key=lambda i: (rankings[i].input.skill, i // size))
    with cleanup, progress(f"sample: {short_name(model)}", len(rankings)) as advance:
        for (name, number), places in pieces:
            sampled, counts = saved(
                scratch / f"{name}-{number}-of-{size}.json",
                _PIECE,
                partial(piece, name, number, list(places)),
            )
            missing.update(counts)
            yield from sampled
            advance(len(sampled))
