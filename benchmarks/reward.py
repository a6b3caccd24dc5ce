"""One pass over two MRBench rankings of typical size, beside TRL's RewardTrainer on their pairs.

Both sides train LoRA and a head on the same backbone and the same tokens, in one update. Ties make no pair.
"""

from pathlib import Path
from statistics import median

import cyclopts
from public import public_data
from speed.duel import MODEL, Side, alternate, ratios, report
from speed.measuring import LORA

from tutorloop.importers import import_files
from tutorloop.modeling.loading import locate
from tutorloop.modeling.packing import packed_size
from tutorloop.modeling.rendering import Renderer
from tutorloop.pipelines.reward_trials import reward_inputs
from tutorloop.training.reward.data import RankingGroup, RewardData
from tutorloop.training.settings import RewardSettings

RANKINGS = 2


def main(data_dir: Path | None = None, /, *, model: str = MODEL, rounds: int = 1) -> None:
    """Print a line of JSON.

    Parameters
    ----------
    data_dir
        Laid out by `tutorloop data download`.
    model
        A hub name or a folder.
    rounds
        How many times the peer runs.
    """
    folder = locate(model).resolve()
    settings = RewardSettings.model_validate(
        {"sources": ["mrbench"], "lora": LORA, "epochs": 1, "negatives": 0, "made": 0}
    )
    records = import_files(sorted(public_data(data_dir, "mrbench").glob("*.json")), "mrbench").records
    data = reward_inputs(records, settings, Renderer.load(folder), seed=0).data
    groups = typical([data.groups[index] for index in data.within("train")])
    pairs = [pair for group in groups for pair in pairs_of(group)]

    ours = Side(
        "ours.reward", {"model": folder, "data": RewardData(data.rubrics, groups), "settings": settings}
    )
    figures = ratios(*alternate(ours, Side("peer.reward", {"model": folder, "pairs": pairs}), rounds))
    tokens = {
        "ours": sum(packed_size(group.tokens) for group in groups),
        "peer": sum(len(ids) for pair in pairs for ids in pair.values()),
    }
    report(figures | {"pairs": len(pairs), "tokens": tokens})


def pairs_of(group: RankingGroup) -> list[dict[str, list[int]]]:
    preferences = group.comparison.preferences.items()
    ordered = [pair if own.share > 0.5 else pair[::-1] for pair, own in preferences if own.share != 0.5]
    return [
        {"chosen_ids": list(group.tokens[better].ids), "rejected_ids": list(group.tokens[worse].ids)}
        for better, worse in ordered
    ]


def typical(groups: list[RankingGroup]) -> list[RankingGroup]:
    """Those nearest to the medians of context, replies and pairs."""
    sizes = [
        (len(group.tokens[0].prompt), sum(len(own.reply) for own in group.tokens), len(pairs_of(group)))
        for group in groups
    ]
    medians = [median(column) for column in zip(*sizes, strict=True)]
    distances = [
        sum(abs(own / usual - 1) for own, usual in zip(size, medians, strict=True)) for size in sizes
    ]
    return [groups[index] for index in sorted(range(len(groups)), key=distances.__getitem__)[:RANKINGS]]


if __name__ == "__main__":
    cyclopts.run(main)
