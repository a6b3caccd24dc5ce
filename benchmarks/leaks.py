"""The `leak` rule against the labels that people gave to MRBench V2's replies."""

from collections import Counter
from pathlib import Path

import cyclopts

from tutorloop.importers import import_files
from tutorloop.records import Ranking, ReplyInput
from tutorloop.skills.maths import gives_away

LABELS = {
    "reveals_correct": "Reveals the correct answer",
    "reveals_wrong": "Reveals a wrong answer",
    "yes": "Withholds the answer",
}


def main(data_dir: Path, /) -> None:
    """Print how many replies of each label are flagged. Those with no reference answer are unchecked.

    Parameters
    ----------
    data_dir
        Laid out by `tutorloop data download`.
    """
    counts: Counter[tuple[str, bool | None]] = Counter()
    for ranking in import_files([data_dir / "mrbench" / "MRBench_V2.json"], "mrbench").records:
        assert isinstance(ranking, Ranking)
        assert isinstance(ranking.input, ReplyInput)
        for candidate, ratings in zip(ranking.candidates, ranking.judgements[0].ratings, strict=True):
            counts[ratings["withholds_answer"], gives_away(str(candidate.output), ranking.input)] += 1

    print(f"{'Label':<28}flagged  checked  unchecked")
    for label, title in LABELS.items():
        flagged, passed, unchecked = (counts[label, found] for found in (True, False, None))
        print(f"{title:<28}{flagged:>7}{flagged + passed:>9}{unchecked:>11}")


if __name__ == "__main__":
    cyclopts.run(main)
