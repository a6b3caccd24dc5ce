"""The report's charts, as data URLs."""

import base64
import io
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Rows = Sequence[Mapping[str, float]]
"""A training stage's lines of metrics."""

_COLOUR = "#1f6f8b"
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
    figure, axes = _chart(title=title, xlabel="update")
    steps, values = ([row[name] for row in rows] for name in ("step", key))
    axes.plot(steps, values, color=_COLOUR, linewidth=1.2, marker="." if len(rows) < 50 else "")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return _url(figure)


def _against_kl(title: str, rollouts: Rows) -> str:
    figure, axes = _chart(title=title, xlabel="KL from SFT, in nats a reply", ylabel="score")
    kl, score, step = ([row[name] for row in rollouts] for name in ("kl", "score", "step"))
    figure.colorbar(axes.scatter(kl, score, 16, step, cmap="viridis_r"), label="update")
    return _url(figure)


def _chart(**properties: object) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.set(**properties)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
