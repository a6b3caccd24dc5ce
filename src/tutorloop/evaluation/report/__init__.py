"""The run's report: one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tutorloop.evaluation.assessment import Assessment
from tutorloop.evaluation.gate.verdict import Verdict
from tutorloop.evaluation.intervals import FEWEST_PROBLEMS, show
from tutorloop.evaluation.probes import TITLES
from tutorloop.evaluation.report.charts import Rows, training_charts
from tutorloop.evaluation.results import MEASURES, Case, figures_of
from tutorloop.records.pages import page_template

_MOST_CASES = 100


@dataclass(frozen=True)
class Report:
    name: str
    model: str
    split: str
    cases: Sequence[Case]
    metrics: Mapping[str, Rows]
    """By training stage."""
    counts: Mapping[str, Mapping[str, int]]
    assessments: Mapping[str, Assessment] = field(default_factory=dict)
    """Of `reward` and `judge`, where the run trained them."""
    verdict: Verdict | None = None

    def html(self) -> str:
        return page_template(__name__).render(
            vars(self),
            figures=figures_of(self.cases),
            charts=training_charts(self.metrics),
            measures=MEASURES,
            probe_titles=TITLES,
            show=show,
            most_cases=_MOST_CASES,
            fewest_problems=FEWEST_PROBLEMS,
        )
