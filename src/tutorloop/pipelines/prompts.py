"""The prompts that reinforcement learning practises on, and those that the evaluation holds out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, zip_longest

from tutorloop.evaluation.results import Case
from tutorloop.evaluation.settings import EvaluationSettings
from tutorloop.modeling.rendering import Renderer
from tutorloop.records import AnyRecord, Ranking, ReplyInput, SkillInput
from tutorloop.records.base import digest
from tutorloop.reward.comparisons import is_made
from tutorloop.skills.examples import Example, examples_of
from tutorloop.skills.prompts import TooLongError
from tutorloop.training.held_out import held_out
from tutorloop.training.settings import RlSettings


def practice_prompts(
    records: Sequence[AnyRecord], settings: RlSettings, policy: Renderer, readers: Sequence[Renderer]
) -> tuple[dict[tuple[int, ...], SkillInput], Counter[str]]:
    """Each by its token ids."""
    counts: Counter[str] = Counter()
    prompts: dict[tuple[int, ...], SkillInput] = {}
    for record, withheld in zip(records, held_out(records), strict=True):
        if withheld:
            counts[f"records left out: {withheld}"] += 1
            continue
        inputs = [given for given in _inputs(record) if given.skill in settings.skills]
        counts["records left out: no prompt for these skills"] += not inputs
        for given in inputs:
            ids = fitting(given, settings, policy, readers)
            if ids is None:
                counts["prompts left out: too long"] += 1
            elif ids in prompts:
                counts["prompts left out: duplicate"] += 1
            else:
                prompts[ids] = given
    counts["prompts"] = len(prompts)
    return prompts, counts


def held_out_cases(
    records: Sequence[AnyRecord], settings: EvaluationSettings, fits: Callable[[Example], bool]
) -> tuple[list[Case], Counter[str]]:
    in_split = [record for record in records if record.split == settings.split]
    cases, counts = cases_in(in_split, settings.prompts, fits)
    counts["records left out: in another split"] = len(records) - len(in_split)
    counts["problems in all splits"] = len({record.problem_key for record in records})
    return cases, counts


def cases_in(
    records: Sequence[AnyRecord], most: int, fits: Callable[[Example], bool]
) -> tuple[list[Case], Counter[str]]:
    """Tutor turns spread over as many problems as possible. No seed changes them."""
    counts: Counter[str] = Counter()
    by_problem: dict[str, dict[str, Case]] = defaultdict(dict)
    for record in records:
        replies = [(e.input, e.output) for e in examples_of(record) if isinstance(e.input, ReplyInput)]
        counts["records left out: no tutor turn"] += not replies
        made = isinstance(record, Ranking) and is_made(record)
        for given, teacher in replies:
            key = digest(given, teacher)
            if not fits(Example(given, teacher)):
                counts["prompts left out: too long"] += 1
            elif key in by_problem[record.problem_key]:
                counts["prompts left out: duplicate"] += 1
            else:
                case = Case(
                    problem_key=record.problem_key, input=given, teacher=teacher, made=made, answers={}
                )
                by_problem[record.problem_key][key] = case

    queues = [[cases[key] for key in sorted(cases)] for _, cases in sorted(by_problem.items())]
    in_turn = [case for case in chain.from_iterable(zip_longest(*queues)) if case]
    counts["prompts"] = min(len(in_turn), most)
    counts["prompts left out: over evaluation.prompts"] = len(in_turn) - counts["prompts"]
    return in_turn[:most], counts


def _inputs(record: AnyRecord) -> Iterator[SkillInput]:
    if isinstance(record, Ranking):
        yield record.input
    yield from (example.input for example in examples_of(record))


def fitting(
    given: SkillInput,
    settings: RlSettings | EvaluationSettings,
    policy: Renderer,
    readers: Sequence[Renderer],
    teacher: str | None = None,
) -> tuple[int, ...] | None:
    """The policy's prompt, if it and the reward models that read its reply have room for it and a reply."""
    try:
        ids = policy.prompt(given, settings.max_new_tokens)
        if settings.max_prompt_tokens and len(ids) > settings.max_prompt_tokens:
            return None
        for reader in readers:
            reader.prompt(given, settings.max_new_tokens)
        if teacher:
            policy.example(Example(given, teacher))
    except TooLongError:
        return None
    return ids
