from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from tests.training.toys import log, ranking
from tutorloop.annotation.cutting import items_of
from tutorloop.records import Ranking


def shown(item):
    return [item.record.candidates[place].output for place in item.order]


def with_outputs(outputs):
    return Ranking(input=ranking(0).input, candidates=[{"output": output} for output in outputs])


@given(st.lists(st.sampled_from("abcdefghijk"), min_size=1, max_size=14))
def test_each_distinct_candidate_is_shown_once_among_two_to_four_whatever_the_files_order(outputs):
    counts = Counter()
    items = items_of([with_outputs(outputs)], "ranking", "batch", counts)
    assert sorted(text for item in items for text in shown(item)) == sorted(set(outputs) if items else ())
    assert bool(items) != bool(counts["left out: fewer than two candidates (see the `sample` recipe)"])
    assert all(2 <= len(item.order) <= 4 for item in items)
    again = items_of([with_outputs(outputs[::-1])], "ranking", "other", Counter())
    assert [(item.id, shown(item)) for item in again] == [(item.id, shown(item)) for item in items]


def test_the_logged_candidate_takes_every_place_about_as_often():
    items = items_of(map(ranking, range(300)), "ranking", "batch", Counter())
    assert min(Counter(item.order.index(0) for item in items).values()) > 75
    assert not any(item.record.judgements for item in items)


def test_what_is_left_out_is_counted():
    counts = Counter()
    assert len(items_of([log(1), log(1, outcome="solved"), ranking(1)], "rating", "batch", counts)) == 1
    assert +counts == {"left out: a duplicate": 1, "left out: not a record for the rating task": 1}
