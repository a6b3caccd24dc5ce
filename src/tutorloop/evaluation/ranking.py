"""How often a reward model agrees with annotators about which of two outputs is better."""

from collections.abc import Mapping, Sequence

from scipy.sparse import vstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from tutorloop.evaluation.intervals import Estimate, Observation, estimate
from tutorloop.records import Strict
from tutorloop.reward.comparisons import Comparison

Scores = Sequence[Sequence[float]]
"""For each output of each comparison."""

_TOKEN = r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+|[^\w\s]"


class Rival(Strict):
    accuracy: Estimate
    lead: Estimate
    """The reward model's accuracy less this one, paired by problem."""


class PairAccuracy(Strict):
    pairs: int
    reward_model: Estimate
    rivals: dict[str, Rival]


def pair_accuracy(
    comparisons: Sequence[Comparison], scores: Scores, rivals: Mapping[str, Scores]
) -> PairAccuracy | None:
    """Over the pairs that annotators did not tie; None without any. Equal scores get half a point."""
    ours = _agreement(comparisons, scores)
    if (accuracy := estimate(ours)) is None:
        return None
    theirs = {name: _agreement(comparisons, rival) for name, rival in rivals.items()}
    return PairAccuracy(
        pairs=len(ours),
        reward_model=accuracy,
        rivals={
            name: Rival(accuracy=estimate(agreed), lead=estimate(ours, agreed))
            for name, agreed in theirs.items()
        },
    )


def baselines(training: Sequence[Comparison], held_out: Sequence[Comparison]) -> dict[str, list[list[float]]]:
    """What can be had without reading the dialogue."""
    return {
        "longer wins": [[float(len(output)) for output in c.outputs] for c in held_out],
        "TF-IDF": _by_words(training, held_out),
    }


def _by_words(training: Sequence[Comparison], held_out: Sequence[Comparison]) -> list[list[float]]:
    """Bradley–Terry on the output's words and word pairs."""
    words = TfidfVectorizer(token_pattern=_TOKEN, ngram_range=(1, 2), sublinear_tf=True)
    words.fit([output for comparison in training for output in comparison.outputs])
    differences, weights = [], []
    for comparison in (c for c in training if c.preferences):
        first, second = map(list, zip(*comparison.preferences, strict=True))
        features = words.transform(comparison.outputs)
        differences.append(features[first] - features[second])
        weights += [(p.share, 2 * p.agreement / features.shape[0]) for p in comparison.preferences.values()]
    if not weights:
        return [[0.0] * len(comparison.outputs) for comparison in held_out]
    # Each pair is both a win and a loss, in proportion to its share.
    model = LogisticRegression(fit_intercept=False).fit(
        vstack(differences * 2),
        [1] * len(weights) + [0] * len(weights),
        [share * weight for share, weight in weights] + [(1 - share) * weight for share, weight in weights],
    )
    return [model.decision_function(words.transform(c.outputs)).tolist() for c in held_out]


def _agreement(comparisons: Sequence[Comparison], scores: Scores) -> list[Observation]:
    return [
        Observation(
            comparison.problem_key,
            0.5 if scored[a] == scored[b] else float((scored[a] > scored[b]) == (share > 0.5)),
        )
        for comparison, scored in zip(comparisons, scores, strict=True)
        for (a, b), (share, _) in comparison.preferences.items()
        if share != 0.5
    ]
