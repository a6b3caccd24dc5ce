import pytest

from tutorloop.importers import convert_files
from tutorloop.records import UserError

BANK = '题号,题目,答案,解析\n007,What is (2+3)×4?,20,"2+3=5\n5×4=20"\nP2,Half of 8?,4,\nP3,Unused?,1,'


def test_a_bank_is_joined_by_id_or_wording_and_its_coverage_reported(own):
    table = """session,problem_id,problem,answer,role,text
    1,7,,,T,a
    2,,half of 8,5,T,b
    3,,p2,,T,c
    4,P9,,,T,d
    5,,What is 2+3×4?,,T,e"""
    imported = own("table", table, problems=BANK)
    assert [log.problem and log.problem.answer for log in imported.records] == ["20", "4", "4", None, None]
    assert imported.records[0].problem.steps == ("2+3=5", "5×4=20")
    assert imported.left_out == {"answer that differs from the bank's": 1}
    assert "3 of 5 logs matched (60%), using 2 of 3 problems; ids not in it: 'P9'" in imported.summary()


def test_logs_of_one_problem_id_share_a_split_without_a_bank(own):
    first, second = own("table", "session,题号,role,text\n1,P1,T,a\n2,P1,T,b").records
    assert first.problem_key == second.problem_key


def test_problem_records_are_a_bank_and_lend_their_keys(own, samples, tmp_path):
    convert_files([samples / "mgsm_zh.tsv"], "mgsm", tmp_path / "bank.jsonl")
    problem = own("records", tmp_path / "bank.jsonl").records[0]
    chat = f'{{"problem_id": "{problem.id}", "messages": [{{"role": "user", "content": "?"}}]}}'
    log = own("chat", chat, problems=tmp_path / "bank.jsonl").records[0]
    assert (log.problem.question, log.problem_key) == (problem.question, problem.problem_key)


def test_a_wording_that_two_problems_share_joins_neither(own):
    bank = "id,question,answer\n1,Find the shaded area.,4\n2,Find the shaded area.,9"
    assert own("transcript", "Problem: Find the shaded area.\nT: a", problems=bank).coverage.matched == 0


def test_one_id_for_two_problems_is_refused(own):
    with pytest.raises(UserError, match="line 3: a second problem has the id '1'"):
        own("transcript", "T: a", problems="id,question\n1,2+2?\n1,3+3?")


def test_a_log_that_leaves_the_options_out_still_finds_its_problem(own):
    bank = "question,A,B,answer\nWhich is prime?,4,7,B"
    imported = own("transcript", "Problem: Which is prime?\nT: a", problems=bank)
    assert imported.records[0].problem.question == "Which is prime?\nA. 4\nB. 7"
    assert not imported.left_out


def test_the_summary_says_which_keys_and_columns_the_bank_lacks(own):
    summary = own("transcript", "T: a", problems="id,question,Marks\n1,2+2?,4").summary()
    assert "no problem has a key" in summary
    assert "cell of unused column 'Marks' left out of the bank (1)" in summary
    assert "no key for 1 problem" in own("transcript", "T: a", problems="Q,A\n2+2?,4\n3+3?,").summary()


def test_a_spoiled_key_stops_the_import(own):
    with pytest.raises(UserError, match="line 2: a spreadsheet turned the key into a date"):
        own("transcript", "T: a", problems="question,answer\n1/2 + 1/4?,4-Mar")
