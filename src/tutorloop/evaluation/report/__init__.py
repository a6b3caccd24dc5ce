"""The report of a run or an evaluation: one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tutorloop.evaluation.assessment import Assessment
from tutorloop.evaluation.gate.verdict import Verdict
from tutorloop.evaluation.intervals import FEWEST_PROBLEMS, show
from tutorloop.evaluation.probes import TITLES, Probe
from tutorloop.evaluation.report.charts import Rows, training_charts
from tutorloop.evaluation.results import MEASURES, Case, figures_of
from tutorloop.evaluation.suspects import Suspects
from tutorloop.records.pages import page_template
from tutorloop.reward.perturbations import Fault

_MOST_CASES = 100
_MOST_SUSPECTS = 30


@dataclass(frozen=True)
class Report:
    name: str
    model: str | None
    """What the run started from. None where nothing was trained."""
    split: str | None
    """None where the data was used whole."""
    cases: Sequence[Case]
    metrics: Mapping[str, Rows]
    """By training stage."""
    counts: Mapping[str, Mapping[str, int]]
    assessments: Mapping[str, Assessment] = field(default_factory=dict)
    """Of the reward models that the run trained, by stage."""
    verdicts: Sequence[Verdict] = ()
    optimised: str | None = None
    """The model that was trained against the reward that is shown."""
    reward_probes: Mapping[str, Mapping[str, Mapping[Fault, Probe]]] = field(default_factory=dict)
    """By stage, then by each of its `rewards` and their sum."""
    suspects: Suspects | None = None

    def html(self) -> str:
        return page_template(__name__).render(
            vars(self),
            figures=figures_of(self.cases) if self.cases else {},
            charts=training_charts(self.metrics),
            measures=MEASURES,
            probe_titles=TITLES,
            show=show,
            most_cases=_MOST_CASES,
            most_suspects=_MOST_SUSPECTS,
            fewest_problems=FEWEST_PROBLEMS,
        )
