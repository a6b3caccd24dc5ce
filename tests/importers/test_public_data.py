"""What holds of the publishers' real files, where a copy lies beside the repository."""

from functools import cache

from tests.public import DATA, needs_data
from tutorloop.importers import import_files

pytestmark = needs_data


@cache
def records(format, pattern="*.json*"):
    return import_files(sorted((DATA / format).glob(pattern)), format).records


def said(turns):
    return tuple((turn.role, turn.content) for turn in turns)


def test_every_problem_from_gsm8k_has_its_key():
    rankings = [ranking for ranking in records("mrbench") if ranking.input.problem]
    keys = {problem.problem_key for problem in records("gsm8k")}
    for derived in (records("mathdial"), records("stepverify"), records("mgsm", "*.tsv"), rankings):
        assert derived
        assert {record.problem_key for record in derived} <= keys


def test_every_other_mrbench_dialogue_is_a_bridge_history_with_its_key():
    bridge = {
        (each.problem_key, said(each.input.turns)) for each in records("bridge") if each.kind == "ranking"
    }
    derived = {
        (each.problem_key, said(each.input.turns)) for each in records("mrbench") if not each.input.problem
    }
    assert derived
    assert derived <= bridge


def test_every_mrbench_v2_dialogue_has_its_id_in_v3():
    v2, v3 = ({each.id for each in records("mrbench") if each.labels["version"] == v} for v in ("V2", "V3"))
    assert v2
    assert v2 <= v3


def test_mathdials_csv_and_json_lines_agree():
    assert records("mathdial", "test.csv") == records("mathdial", "test.jsonl")
