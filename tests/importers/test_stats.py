from tutorloop.importers import import_files
from tutorloop.importers.stats import Overlap, stats_of
from tutorloop.records import Problem


def test_records_problems_turns_and_labels_are_counted(samples):
    files = {"mathdial": "mathdial.jsonl", "mrbench": "mrbench_v3.json", "cmath": "cmath.jsonl"}
    stats = stats_of([each for name in files for each in import_files([samples / files[name]], name).records])
    assert stats.by_kind == {"log": 2, "ranking": 2, "problem": 1}
    assert stats.by_language == {"en": 4, "zh": 1}
    assert (stats.records, sum(stats.by_split.values())) == (5, 5)
    assert (stats.problems, sum(stats.problems_by_split.values())) == (4, 4)
    assert stats.shared_problems == (Overlap(sources=("mathdial", "mrbench"), problems=1),)
    assert (stats.turns, stats.candidates) == ({"student": 4, "tutor": 3}, 3)
    assert stats.labels["mathdial"]["turn.move"].commonest == {"probing": 1, "focus": 1, "telling": 1}
    assert stats.labels["mathdial"]["outcome"].commonest == {"solved": 1}
    assert stats.labels["mrbench"]["rating.guidance"].commonest == {"yes": 1, "no": 1, "partly": 1}


def test_an_empty_split_shows_as_zero():
    assert sorted(stats_of([Problem(question="Twice 2?")]).by_split.values()) == [0, 0, 1]


def test_ids_and_free_text_are_counted_but_not_listed():
    problems = [Problem(question=f"Twice {n}?", labels={"note": f"note {n}"}) for n in range(30)]
    assert stats_of(problems).text().endswith("note, 30 distinct in 30")
