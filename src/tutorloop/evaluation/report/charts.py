"""The report's charts, as data URLs."""

from collections.abc import Mapping, Sequence

from matplotlib.ticker import MaxNLocator

from tutorloop.evaluation.drawing import COLOUR, chart, data_url

Rows = Sequence[Mapping[str, float]]
"""A training stage's lines of metrics."""

_TITLES = {
    "loss": "loss",
    "dev_loss": "loss on the dev split",
    "accuracy": "accuracy",
    "score": "score",
    "kl": "KL from its starting model",
    "length": "reply length",
    "entropy": "entropy",
    "value_loss": "value loss",
}
_EACH_REWARD = "rewards/"


def training_charts(metrics: Mapping[str, Rows]) -> dict[str, str]:
    """By title. A stage gets a chart for each of these keys that it logged, whatever its algorithm."""
    charts = {}
    for stage, rows in metrics.items():
        rewards = {key: key for row in rows for key in row if key.startswith(_EACH_REWARD)}
        for key, label in (_TITLES | rewards).items():
            if logged := _with(rows, key):
                title = f"{stage}: {label}"
                charts[title] = _curve(title, logged, key)
        if rollouts := _with(rows, "score", "kl"):
            title = f"{stage}: score against KL"
            charts[title] = _against_kl(title, rollouts)
    return charts


def _with(rows: Rows, *keys: str) -> Rows:
    return [row for row in rows if all(row.get(key) is not None for key in keys)]


def _curve(title: str, rows: Rows, key: str) -> str:
    figure, axes = chart(title=title, xlabel="update")
    axes.title.set_parse_math(False)  # It may hold a user's name for a reward.
    steps, values = ([row[name] for row in rows] for name in ("step", key))
    axes.plot(steps, values, color=COLOUR, linewidth=1.2, marker="." if len(rows) < 50 else "")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.ticklabel_format(axis="y", useOffset=False)
    return data_url(figure)


def _against_kl(title: str, rollouts: Rows) -> str:
    figure, axes = chart(title=title, xlabel="KL, in nats a reply", ylabel="score")
    kl, score, step = ([row[name] for row in rollouts] for name in ("kl", "score", "step"))
    figure.colorbar(axes.scatter(kl, score, 16, step, cmap="viridis_r"), label="update")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    return data_url(figure)
