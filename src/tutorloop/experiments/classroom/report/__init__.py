"""An experiment's report: one HTML file that needs nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
from matplotlib.ticker import MaxNLocator

from tutorloop.evaluation.drawing import COLOUR, chart, data_url
from tutorloop.evaluation.intervals import FEWEST_PROBLEMS, show
from tutorloop.experiments.classroom.agreement import Profile
from tutorloop.experiments.classroom.experiment import AS_SET, Condition, Experiment
from tutorloop.records.moves import MOVES_OF
from tutorloop.records.pages import page_template
from tutorloop.simulation.classroom.habits import band_of
from tutorloop.simulation.classroom.lesson import Played
from tutorloop.simulation.classroom.pupils import State
from tutorloop.simulation.classroom.settings import Library


@dataclass(frozen=True)
class Report:
    experiment: Experiment
    library: Library
    models: dict[str, str]
    """By speaker."""

    def html(self) -> str:
        conditions = self.experiment.conditions
        settings, lesson = conditions[AS_SET].settings, conditions[AS_SET].lessons[0]
        profiles = {
            name: Profile.mean([Profile.of(moves) for moves in condition.moves])
            for name, condition in conditions.items()
        }
        start = settings.intervention.from_step if settings.intervention else None
        return page_template(__name__).render(
            vars(self),
            conditions=conditions,
            settings=settings,
            lesson=lesson,
            transcript=list(zip(lesson.log.turns, conditions[AS_SET].moves[0], strict=True)),
            intervention=self.library.intervention(settings.intervention.name)
            if settings.intervention
            else None,
            measures=list(conditions[AS_SET].figures),
            band=band if (band := band_of(settings.grade)) in self.library.habits.bands else "all",
            moves=MOVES_OF,
            profiles=profiles,
            means={state: _means(state, conditions, start) for state in lesson.states[0]},
            maps={state: _each_student(state, lesson) for state in lesson.states[0]},
            network=_network(lesson),
            show=show,
            fewest_seeds=FEWEST_PROBLEMS,
        )


def _values(state: State, lessons: Sequence[Played]) -> np.ndarray:
    """[seeds, steps, students]"""
    return np.array([[step[state] for step in lesson.states] for lesson in lessons])


def _means(state: State, conditions: dict[str, Condition], start: int | None) -> str:
    figure, axes = chart(title=f"Mean {state}", xlabel="steps done")
    for name, condition in conditions.items():
        axes.plot(
            _values(state, condition.lessons).mean((0, 2)), label=name, linewidth=2 if name == AS_SET else 1
        )
    if start:
        axes.axvline(start - 1, color="grey", linestyle=":")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.legend(fontsize=7, frameon=False)
    return data_url(figure)


def _each_student(state: State, lesson: Played) -> str:
    figure, axes = chart(title=f"Each student's {state}", xlabel="steps done", ylabel="student")
    values = _values(state, [lesson])[0].T
    extent = -0.5, values.shape[1] - 0.5, len(values) + 0.5, 0.5
    figure.colorbar(axes.imshow(values, vmin=0, vmax=1, aspect="auto", interpolation="none", extent=extent))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True))
    return data_url(figure)


def _network(lesson: Played) -> str:
    figure, axes = chart(title="Network, and final knowledge", aspect="equal")
    graph = nx.empty_graph(count := len(lesson.levels))
    graph.add_edges_from(lesson.links)
    places, size = nx.circular_layout(graph), min(3000 / count, 130)
    nx.draw_networkx_edges(graph, places, ax=axes, edge_color=COLOUR, width=0.6)
    knowledge = lesson.states[-1]["knowledge"]
    figure.colorbar(
        nx.draw_networkx_nodes(graph, places, ax=axes, node_size=size, node_color=knowledge, vmin=0, vmax=1)
    )
    if count <= 30:
        nx.draw_networkx_labels(
            graph, places, {node: node + 1 for node in graph}, font_size=6, font_color="white", ax=axes
        )
    axes.set_axis_off()
    return data_url(figure)
