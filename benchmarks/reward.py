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
from tutorloop.modeling.encoding import Encoder
from tutorloop.modeling.loading import locate
from tutorloop.modeling.packing import packed_size
from tutorloop.pipelines.reward_trials import reward_inputs
from tutorloop.training.reward_data import RewardData, Sheet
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
        {"sources": ["mrbench"], "lora": LORA, "epochs": 1, "negatives": 0}
    )
    records = import_files(sorted(public_data(data_dir, "mrbench").glob("*.json")), "mrbench").records
    data = reward_inputs(records, settings, Encoder.load(folder), seed=0).data
    sheets = typical([data.sheets[index] for index in data.within("train")])
    pairs = [pair for sheet in sheets for pair in pairs_of(sheet)]

    ours = Side(
        "ours.reward", {"model": folder, "data": RewardData(data.rubrics, sheets), "settings": settings}
    )
    figures = ratios(*alternate(ours, Side("peer.reward", {"model": folder, "pairs": pairs}), rounds))
    tokens = {
        "ours": sum(packed_size(sheet.tokens) for sheet in sheets),
        "peer": sum(len(ids) for pair in pairs for ids in pair.values()),
    }
    report(figures | {"pairs": len(pairs), "tokens": tokens})


def pairs_of(sheet: Sheet) -> list[dict[str, list[int]]]:
    preferences = sheet.comparison.preferences.items()
    ordered = [pair if own.share > 0.5 else pair[::-1] for pair, own in preferences if own.share != 0.5]
    return [
        {"chosen_ids": list(sheet.tokens[better].ids), "rejected_ids": list(sheet.tokens[worse].ids)}
        for better, worse in ordered
    ]


def typical(sheets: list[Sheet]) -> list[Sheet]:
    """Those nearest to the medians of context, replies and pairs."""
    sizes = [
        (len(sheet.tokens[0].prompt), sum(len(own.reply) for own in sheet.tokens), len(pairs_of(sheet)))
        for sheet in sheets
    ]
    medians = [median(column) for column in zip(*sizes, strict=True)]
    distances = [
        sum(abs(own / usual - 1) for own, usual in zip(size, medians, strict=True)) for size in sizes
    ]
    return [sheets[index] for index in sorted(range(len(sheets)), key=distances.__getitem__)[:RANKINGS]]


if __name__ == "__main__":
    cyclopts.run(main)
