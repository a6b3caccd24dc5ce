"""The run's report: one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources

from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tutorloop.evaluation.intervals import FEWEST_PROBLEMS
from tutorloop.evaluation.ranking import PairAccuracy
from tutorloop.evaluation.results import MEASURES, Case, Figures, show

_CURVES = {
    "sft": {"loss": "SFT loss"},
    "reward": {"loss": "Reward model loss"},
    "ppo": {
        "score": "PPO score",
        "kl": "PPO KL from SFT",
        "length": "PPO reply length",
        "value_loss": "PPO value loss",
    },
}
_MOST_CASES = 100


@dataclass(frozen=True)
class Report:
    name: str
    model: str
    split: str
    cases: Sequence[Case]
    figures: Mapping[str, Figures]
    accuracy: Mapping[str, PairAccuracy]
    """By how it was measured."""
    metrics: Mapping[str, Sequence[Mapping[str, float]]]
    """Each training stage's lines of metrics."""
    counts: Mapping[str, Mapping[str, int]]

    def html(self) -> str:
        source = (resources.files("tutorloop.evaluation") / "report.html.jinja").read_text("utf-8")
        environment = Environment(
            autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        curves = {
            title: _curve(title, [(row["step"], row[key]) for row in rows if key in row])
            for stage, rows in self.metrics.items()
            for key, title in _CURVES[stage].items()
        }
        return environment.from_string(source).render(
            vars(self),
            curves=curves,
            measures=MEASURES,
            show=show,
            most_cases=_MOST_CASES,
            fewest_problems=FEWEST_PROBLEMS,
        )


def _curve(title: str, points: Sequence[tuple[float, float]]) -> str:
    """A data URL."""
    figure = Figure(figsize=(4.2, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(
        *zip(*points, strict=True), color="#1f6f8b", linewidth=1.2, marker="." if len(points) < 50 else ""
    )
    axes.set(title=title, xlabel="update")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
