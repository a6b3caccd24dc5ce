"""The report's charts, as data URLs."""

from collections.abc import Mapping, Sequence

from matplotlib.ticker import MaxNLocator

from tutorloop.evaluation.drawing import COLOUR, chart, data_url

Rows = Sequence[Mapping[str, float]]
"""A training stage's lines of metrics."""

_CURVES = {
    ("sft", "loss"): "SFT loss",
    ("reward", "loss"): "Reward model loss",
    ("judge", "loss"): "Judge loss",
    ("ppo", "score"): "PPO score",
    ("ppo", "kl"): "PPO KL from SFT",
    ("ppo", "length"): "PPO reply length",
    ("ppo", "value_loss"): "PPO value loss",
}


def training_charts(metrics: Mapping[str, Rows]) -> dict[str, str]:
    """By title."""
    charts = {
        title: _curve(title, [row for row in metrics[stage] if key in row], key)
        for (stage, key), title in _CURVES.items()
        if stage in metrics
    }
    if "ppo" in metrics:
        title = "PPO score against KL"
        charts[title] = _against_kl(title, [row for row in metrics["ppo"] if "score" in row])
    return charts


def _curve(title: str, rows: Rows, key: str) -> str:
    figure, axes = chart(title=title, xlabel="update")
    steps, values = ([row[name] for row in rows] for name in ("step", key))
    axes.plot(steps, values, color=COLOUR, linewidth=1.2, marker="." if len(rows) < 50 else "")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return data_url(figure)


def _against_kl(title: str, rollouts: Rows) -> str:
    figure, axes = chart(title=title, xlabel="KL from SFT, in nats a reply", ylabel="score")
    kl, score, step = ([row[name] for row in rollouts] for name in ("kl", "score", "step"))
    figure.colorbar(axes.scatter(kl, score, 16, step, cmap="viridis_r"), label="update")
    return data_url(figure)
