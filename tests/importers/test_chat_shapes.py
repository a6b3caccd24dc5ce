"""The shapes in which chat APIs and training libraries store dialogues and preferences."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutorloop.importers import Options, import_files
from tutorloop.records import Exercise, UserError

ASKED, GOOD, BAD = "I think 4 x 3 is 7.", "What does x ask you to do?", "It is 12."
SYSTEM = {"role": "system", "content": "Be kind."}
MAPPED = ("messages=dialog_history", "role=user", "steps=reference_solution")


def user(text=ASKED, **keys):
    return {"role": "user", "content": text, **keys}


def tutor(text=GOOD, **keys):
    return {"role": "assistant", "content": text, **keys}


def hh(*texts):
    return "".join(f"\n\n{('Human', 'Assistant')[at % 2]}: {text}" for at, text in enumerate(texts))


def spoken(turns):
    return [(turn.role[0] + "-" * turn.context_only, turn.content) for turn in turns]


def ranked(ranking):
    outputs = [candidate.output for candidate in ranking.candidates]
    return spoken(ranking.input.turns), list(zip(outputs, ranking.judgements[0].ranks, strict=True))


@pytest.fixture
def rows(own):
    return lambda *rows, **options: own("chat", "\n".join(map(json.dumps, rows)), **options)


@pytest.fixture
def sample(samples):
    return lambda name, **options: import_files([samples / "shapes" / name], "chat", Options(**options))


PAIRS = {
    "explicit strings": {"prompt": ASKED, "chosen": GOOD, "rejected": BAD},
    "implicit strings": {"chosen": f"{ASKED} {GOOD}", "rejected": f"{ASKED} {BAD}"},
    "explicit messages": {"prompt": [user()], "chosen": [tutor()], "rejected": [tutor(BAD)]},
    "implicit messages": {"chosen": [user(), tutor()], "rejected": [user(), tutor(BAD)]},
    "prompt repeated": {"prompt": ASKED, "chosen": [user(), tutor()], "rejected": [user(), tutor(BAD)]},
    "messages and strings": {"messages": [user()], "chosen": GOOD, "rejected": BAD},
    "messages end in chosen": {"messages": [user(), tutor()], "chosen": GOOD, "rejected": BAD},
    "HH": {"chosen": hh(ASKED, GOOD), "rejected": hh(ASKED, BAD)},
    "HH prompt": {"prompt": hh(ASKED, ""), "chosen": f" {GOOD}", "rejected": f" {BAD}"},
    "ChatML": {
        "prompt": f"<|im_start|>user\n{ASKED}<|im_end|>\n<|im_start|>assistant\n",
        "chosen": f"{GOOD}<|im_end|>\n",
        "rejected": f"{BAD}<|im_end|>\n",
    },
    "Alpaca": {"instruction": ASKED, "input": "", "chosen": GOOD, "rejected": BAD},
    "Orca": {"system": "", "question": ASKED, "chosen": GOOD, "rejected": BAD},
    "input alone": {"input": ASKED, "chosen": GOOD, "rejected": BAD},
    "ms-swift": {"messages": [user(), tutor()], "rejected_response": BAD},
    "ms-swift messages": {"messages": [user(), tutor()], "rejected_messages": [user(), tutor(BAD)]},
    "ms-swift query": {"query": ASKED, "response": GOOD, "rejected_response": BAD},
    "OpenAI": {
        "input": {"messages": [user()], "tools": []},
        "preferred_output": [tutor()],
        "non_preferred_output": [tutor(BAD)],
    },
    "parts": {"prompt": ASKED, "chosen": [{"type": "text", "text": GOOD}], "rejected": tutor([BAD])},
    "JSON in cells": {
        "chosen": json.dumps([user(), tutor()]),
        "rejected": json.dumps([user(), tutor(BAD)]),
    },
    "pair of outputs": {"instruction": ASKED, "output": [GOOD, BAD]},
    "capitals": {"Prompt": ASKED, "Chosen": GOOD, "Rejected": BAD},
    "ranks": {"prompt": hh(ASKED, ""), "answers": [{"answer": GOOD, "rank": 1}, {"answer": BAD, "rank": 2}]},
}


@pytest.mark.parametrize("shape", PAIRS)
def test_every_shape_of_a_pair_gives_the_same_ranking(rows, sample, shape):
    imported = rows(PAIRS[shape])
    assert ranked(imported.records[0]) == ([("s", ASKED)], [(GOOD, 1), (BAD, 2)])
    assert (imported.records, imported.left_out) == (sample("preference-pair.jsonl").records, {})


@pytest.mark.parametrize("name", ["sharegpt-preference.json", "preference-with-messages.jsonl"])
def test_a_preference_file_loses_no_reply(sample, name):
    imported = sample(name)
    (ranking,) = imported.records
    turns, ((good, first), worse) = ranked(ranking)
    assert (turns, good[:25], first, worse, imported.left_out) == ([("s", ASKED)], GOOD[:25], 1, (BAD, 2), {})


texts = st.text("ab羊7?. \n", min_size=1, max_size=8).map(str.strip).filter(bool)


@settings(max_examples=30)
@given(st.lists(texts, min_size=1, max_size=5), texts, texts)
def test_explicit_and_implicit_prompts_give_the_same_ranking(import_rows, history, good, bad):
    history = history[: len(history) - 1 + len(history) % 2]  # It ends with the student.
    prompt = [(user, tutor)[at % 2](text) for at, text in enumerate(history)]
    explicit, implicit, transcript = (
        import_rows("chat", row).records
        for row in (
            {"prompt": prompt, "chosen": good, "rejected": bad},
            {"chosen": [*prompt, tutor(good)], "rejected": [*prompt, tutor(bad)]},
            {"chosen": hh(*history, good), "rejected": hh(*history, bad)},
        )
    )
    assert explicit == implicit == transcript
    assert [[turn.content for turn in ranking.input.turns] for ranking in explicit] == [history] * (
        good != bad
    )


def test_scores_give_ranks_and_equal_scores_a_tie(rows):
    scores = {"a": 3, "b": 8.5, "c": 3, "d": None}
    several = {
        "instruction": ASKED,
        "completions": [{"response": t, "overall_score": s} for t, s in scores.items()],
    }
    imported = rows(several, PAIRS["HH"] | {"score_chosen": 7, "score_rejected": 7.0})
    assert [ranked(one)[1] for one in imported.records] == [
        [("a", 2), ("b", 1), ("c", 2)],
        [(GOOD, 1), (BAD, 1)],
    ]
    assert imported.left_out == {"reply with no score": 1}


def test_a_list_of_texts_is_several_replies(rows):
    imported = rows({"prompt": ASKED, "chosen": GOOD, "rejected": [BAD, "No."]})
    assert ranked(imported.records[0])[1] == [(GOOD, 1), (BAD, 2), ("No.", 2)]
    with pytest.raises(UserError, match="have no roles"):
        rows({"chosen": [ASKED, GOOD], "rejected": [ASKED, BAD]})


def test_scores_that_contradict_the_choice_leave_the_pair_out_unless_they_are_not_read(rows):
    row = PAIRS["HH"] | {"score_chosen": 2, "score_rejected": 7}
    imported = rows(row)
    assert (imported.records, "--column chosen_score=" in imported.summary()) == ([], True)
    assert rows(row, column=("chosen_score=",)).records == rows(PAIRS["HH"]).records


@pytest.mark.parametrize(
    ("messages", "key", "value"),
    [
        ([user(), tutor()], "answers", [{"question": 1, "score": 5}]),
        ([user(), tutor()], "responses", [{"text": "7", "score": 0}, {"text": "12", "score": 1}]),
        ([user(), tutor()], "rejected", 0),
        ([user(), tutor()], "chosen", "B"),
        ([tutor(), user()], "completion", 0.8),
        ([tutor(), user()], "output", {"tokens": 5}),
        ([user(), tutor()], "language", "js"),
        ([user(), tutor()], "lang", "nan"),
    ],
)
def test_a_logs_own_fact_under_a_familiar_key_leaves_the_log_as_it_is(rows, messages, key, value):
    imported = rows({"messages": messages, key: value})
    assert imported.records == rows({"messages": messages}).records
    assert imported.left_out == {f"unused key '{key}'": 1}


def test_a_measured_loss_is_no_mark(rows):
    assert not rows({"messages": [user(), tutor(loss=0.31)]}).records[0].turns[1].context_only


def test_a_problem_numbered_zero_is_found_in_the_bank(rows, tmp_path):
    (tmp_path / "bank.csv").write_text("id,question,answer\n0,What is 4 x 3?,12\n")
    (log,) = rows({"messages": [user(), tutor()], "problem_id": 0}, problems=tmp_path / "bank.csv").records
    assert log.problem.answer == "12"


def test_replies_with_no_prompt_are_ranked_and_noted(rows):
    alike = {"problem": "4 x 3?", "chosen": f"Nearly. {GOOD}", "rejected": f"Nearly. {BAD}"}
    imported = rows({"chosen": GOOD, "rejected": BAD}, alike)
    assert [ranked(one)[0] for one in imported.records] == [[], []]
    assert imported.noted == {"ranking with no prompt": 1}


@pytest.mark.parametrize(
    ("row", "left_out"),
    [
        (
            {"prompt": ASKED, "chosen": GOOD, "rejected": None},
            {"preference row with fewer than two replies": 1},
        ),
        (
            {"chosen": hh(ASKED, GOOD), "rejected": hh(ASKED, "")},
            {"preference row with fewer than two replies": 1},
        ),
        (
            {"prompt": ASKED, "chosen": f"<think>12</think>{GOOD}", "rejected": GOOD},
            {"preference row whose replies are the same": 1, "a model's reasoning": 1},
        ),
        (
            {"chosen": hh(ASKED, GOOD, "Times", "Yes"), "rejected": hh(ASKED, BAD, "OK", "Bye")},
            {"preference between whole dialogues, and not between replies": 1},
        ),
    ],
)
def test_a_preference_that_cannot_be_a_ranking_is_counted(rows, row, left_out):
    imported = rows(row)
    assert (imported.records, imported.left_out) == ([], left_out)


def test_what_both_sides_repeat_is_counted_once(rows):
    row = {"chosen": [SYSTEM, user(), tutor()], "rejected": [SYSTEM, user(), tutor(BAD)], "model": "m"}
    for more in ({}, {"prompt": [SYSTEM, user()]}, {"rejected": [user(), tutor(BAD)]}):
        imported = rows(row | more)
        assert ranked(imported.records[0]) == ([("s", ASKED)], [(GOOD, 1), (BAD, 2)])
        assert imported.left_out == {"system message": 1, "unused key 'model'": 1}


def test_a_ranking_is_masked_in_its_prompt_and_in_both_replies(rows):
    row = {
        "prompt": "My name is Odile Example.",
        "chosen": "Why, Odile?",
        "rejected": "Mail bo@example.org, Bo.",
    }
    stored = rows(row, roster="Bo Sample").records[0].model_dump_json()
    assert [word for word in ("Odile", "Bo.", "example.org") if word in stored] == []
    assert (stored.count("[NAME-"), stored.count("[EMAIL]")) == (3, 1)


@pytest.mark.parametrize("shape", ["explicit strings", "HH", "OpenAI", "ms-swift", "ranks"])
def test_a_refusal_keeps_out_a_childs_rankings_and_logs(rows, shape):
    refusing = PAIRS[shape] | {"meta": {"student_id": "S17", "consent": False}}
    imported = rows({"prompt": "1", "completion": "2", "student_id": "S17"}, refusing)
    assert (imported.records, imported.refused) == ([], 2)


def test_a_refusal_counts_in_any_message_and_under_a_mapped_id(rows):
    for side in ([user(consent=False), tutor(BAD)], [SYSTEM | {"consent": False}, user(), tutor(BAD)]):
        assert rows({"chosen": [user(), tutor()], "rejected": side}).refused == 1
    roster = "name,student id,consent\nBo Sample,S17,no"
    row = PAIRS["HH"] | {"student_id": "S17"}
    assert rows(row, roster=roster, column=("conversation=student_id",)).refused == 1
    assert rows({"prompt": ASKED, "chosen": "Why, Bo Sample?", "rejected": BAD}, roster=roster).refused == 1


@pytest.mark.parametrize(
    "row",
    [
        {"instruction": ASKED, "input": "", "output": GOOD},
        {"prompt": ASKED, "completion": GOOD},
        {"prompt": [user()], "completion": [tutor()]},
        {"prompt": ASKED, "completion": GOOD, "label": True},
        {"query": ASKED, "response": GOOD, "history": []},
        {"messages": [user()], "response": GOOD},
        {"prompt": ASKED, "messages": [user(), tutor()], "chosen": None, "rejected": ""},
        {"conversation": [{"assistant": GOOD, "human": ASKED}]},
        {"conversations": {"from": ["human", "gpt"], "value": [ASKED, GOOD]}},
        {"messages": [{"role": "学生", "text": ASKED}, {"role": None, "from": "Teacher", "value": GOOD}]},
        {"contents": [{"role": "user", "parts": [{"text": ASKED}]}, {"role": "model", "parts": [GOOD]}]},
        {"text": f"### Human: {ASKED}\n### Assistant: {GOOD}"},
        {"text": f"### Human: {ASKED}### Assistant: {GOOD}"},
        {"prompt": ASKED, "completion": GOOD, "label": 1},
    ],
)
def test_every_shape_of_a_dialogue_gives_the_same_log(rows, sample, row):
    imported = rows(row)
    assert spoken(imported.records[0].turns) == [("s", ASKED), ("t", GOOD)]
    assert (imported.records, imported.left_out) == (sample("alpaca.json").records, {})


def test_dollys_context_joins_the_instruction(rows):
    imported = rows({"instruction": "How many?", "context": "Ten pens.", "response": GOOD})
    assert spoken(imported.records[0].turns) == [("s", "How many?\nTen pens."), ("t", GOOD)]
    imported = rows({"prompt": ASKED, "context": [128, 7], "response": GOOD})
    assert (imported.records[0].turns[0].content, imported.left_out) == (ASKED, {"unused key 'context'": 1})


@pytest.mark.parametrize(
    ("helpfulness", "correctness", "taught"), [(3, 4, True), (0, 4, False), (4, 2, False)]
)
def test_a_reply_that_helpsteer_rates_poorly_is_not_taught(rows, helpfulness, correctness, taught):
    ratings = {"helpfulness": helpfulness, "correctness": correctness}
    row = {"prompt": ASKED, "response": GOOD, "coherence": 4, "complexity": 1, "verbosity": 2} | ratings
    assert bool(rows(row).records[0].turns[-1].context_only) is not taught


def test_alpacas_history_comes_first_and_its_input_joins_the_instruction(rows):
    row = {"instruction": "Check:", "input": "7", "output": GOOD, "system": "Hi", "history": [["a", "b"]]}
    imported = rows(row)
    assert spoken(imported.records[0].turns) == [("s", "a"), ("t", "b"), ("s", "Check:\n7"), ("t", GOOD)]
    assert imported.left_out == {"system message": 1}


@pytest.mark.parametrize(
    "mark",
    [
        {"loss": False},
        {"loss": 0},
        {"weight": 0.0},
        {"masked": True},
        {"loss_mask": 0},
        {"loss_scale": 0},
        {"train": False},
        {"training": "false"},
    ],
)
def test_a_turn_with_no_loss_is_context(rows, mark):
    turns = rows({"messages": [user(**mark), tutor(BAD, **mark), user(), tutor(loss=None)]}).records[0].turns
    assert [role for role, _ in spoken(turns)] == ["s", "t-", "s", "t"]


@pytest.mark.parametrize(
    "label",
    [
        {"label": False},
        {"label": 0},
        {"label": "false"},
        {"kto_tag": False},
        {"kto_tag": 0},
        {"kto_tag": "False"},
    ],
)
def test_a_reply_labelled_undesirable_is_context(rows, label):
    turns = rows({"messages": [user(), tutor(), user(), tutor(BAD)]} | label).records[0].turns
    assert [role for role, _ in spoken(turns)] == ["s", "t", "s", "t-"]


@pytest.mark.parametrize(
    "between",
    [
        [{"role": "tool_call", "content": "{}"}, {"role": "tool_response", "content": "12"}],
        [{"from": "function_call", "value": "{}"}, {"from": "observation", "value": "12"}],
        [tutor([{"type": "tool_use", "input": {}}]), user([{"type": "tool_result", "content": "12"}])],
        [tutor('<tool_call>{"name": "times"}</tool_call>'), user("<tool_response>12</tool_response>")],
        [tutor('<functioncall> {"name": "times"}'), user('FUNCTION RESPONSE: {"r": 12}')],
        [tutor('[TOOL_CALLS][{"name": "times"}]'), user("[TOOL_RESULTS]12[/TOOL_RESULTS]")],
        [tutor("<｜tool▁calls▁begin｜>times<｜tool▁calls▁end｜>"), user('Tool result: {"r": 12}')],
        [{"type": "function_call", "arguments": "{}"}, {"type": "function_call_output", "output": "12"}],
        [tutor([{"functionCall": {"name": "times"}}]), user([{"functionResponse": {"name": "times"}}])],
    ],
)
def test_tools_are_left_out_and_counted(rows, between):
    imported = rows({"messages": [user(), *between, tutor()], "tools": [{"name": "times"}]})
    assert spoken(imported.records[0].turns) == [("s", ASKED), ("t", GOOD)]
    assert imported.left_out == {"tool call": 1, "tool message": 1, "list of tools": 1}


@pytest.mark.parametrize(
    "reply",
    [
        [{"role": "reasoning", "content": "12"}, tutor()],
        [tutor("12", channel="analysis"), tutor(channel="final")],
        [tutor([{"text": "12", "thought": True}, {"text": GOOD}])],
        [tutor([{"type": "thinking", "thinking": "12"}, {"type": "text", "text": GOOD}])],
    ],
)
def test_reasoning_is_left_out_and_counted(rows, reply):
    imported = rows({"messages": [user(), *reply]})
    assert spoken(imported.records[0].turns) == [("s", ASKED), ("t", GOOD)]
    assert imported.left_out == {"a model's reasoning": 1}


@pytest.mark.parametrize("more", [(), ("answer=reference_solution",)])
def test_mapped_keys_give_the_problem_its_steps_and_answer(sample, more):
    imported = sample("other-key-names.json", column=(*MAPPED, *more))
    (log,) = imported.records
    assert (log.problem.steps, log.problem.answer, imported.left_out) == (("4 x 3 = 12",), "12", {})
    assert spoken(log.turns) == [("s", "Seven."), ("t", "Did you add or multiply?")]


def test_nested_keys_and_roles_are_mapped_and_the_rest_is_counted(rows):
    def said(who, text):
        return {"by": {"kind": who}, "body": {"lines": [text]}, "at": 5}

    row = {
        "data": {"talk": [said("Odile Example", ASKED), said("Mum", "Hi"), said(2, "Why, Odile?")]},
        "task": {"stem": "4 x 3?", "keys": ["12"], "work": [{"line": "4 x 3 = 12"}], "year": 3},
        "prompt": "Be kind.",
    }
    column = ("messages=data.talk", "role=by.kind", "text=body.lines", "problem=task.stem")
    column += ("answer=task.keys[0]", "steps=task.work.line")
    imported = rows(row, column=column, role=("2=tutor", "Mum=skip", "*=student"), keep=("task.year",))
    (log,) = imported.records
    assert log.problem == Exercise(question="4 x 3?", steps=("4 x 3 = 12",), answer="12")
    assert ([turn.role for turn in log.turns], log.labels) == (["student", "tutor"], {"task.year": 3})
    assert "Odile" not in log.model_dump_json()
    assert imported.left_out == {
        "unused key 'at' of a message": 2,
        "turn of a skipped speaker": 1,
        "unused key 'prompt'": 1,
    }


def test_a_pairs_replies_have_the_mapped_keys_of_its_messages(rows):
    asked, good, bad = (
        {"by": by, "said": text} for by, text in (("human", ASKED), ("gpt", GOOD), ("gpt", BAD))
    )
    imported = rows({"messages": [asked], "chosen": good, "rejected": bad}, column=("role=by", "text=said"))
    assert ranked(imported.records[0]) == ([("s", ASKED)], [(GOOD, 1), (BAD, 2)])


def test_a_mapped_key_is_not_also_read_by_its_usual_name(rows):
    (log,) = rows(
        {"question": ASKED, "answer": GOOD}, column=("prompt=question", "completion=answer")
    ).records
    assert (spoken(log.turns), log.problem) == ([("s", ASKED), ("t", GOOD)], None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "item 1: no key holds a dialogue .*'dialog_history'.*--column messages=KEY"),
        ({"column": MAPPED[:1]}, r"messages\.0: .*--column role=KEY"),
        ({"column": (*MAPPED, "answer=anwser")}, "no row has the key 'anwser'"),
        ({"column": ("turns=dialog_history",)}, "write FIELD=KEY, with one of messages"),
        ({"language": "Spanish please"}, "write a language's code"),
        ({"hub_split": ("train",)}, "is for a data set, not a file"),
    ],
)
def test_a_missing_or_mistaken_option_is_named(sample, options, cause):
    with pytest.raises(UserError, match=cause):
        sample("other-key-names.json", **options)


def test_a_first_turn_with_the_solution_is_reported_and_can_be_made_the_problem(sample):
    assert "first turn that holds the worked solution" in sample("solution-in-first-turn.json").summary()
    imported = sample("solution-in-first-turn.json", first_turn_is_problem=True)
    (log,) = imported.records
    assert log.problem == Exercise(
        question="这题怎么算？\n一盒有4支笔，3盒一共几支？", steps=("4×3=12（支）。",)
    )
    assert (log.turns[0].content, "holds" in imported.summary()) == ("先想一想，该用哪种运算？", False)


def test_a_first_turn_that_becomes_the_problem_is_masked_as_a_turn_is(rows, own):
    first = "Odile here, call me on 13800138000. What is 4 x 3?\nSolution: 4 x 3 = 12\nAnswer: 12"
    row = {"messages": [user(first), tutor()], "student_name": "Odile Example"}
    problem = rows(row, first_turn_is_problem=True).records[0].problem
    assert ("Odile" in problem.question, "[PHONE]" in problem.question) == (False, True)
    assert (problem.steps, problem.answer) == (("4 x 3 = 12",), "12")
    table = own("table", "role,text,answer\nT,4 x 3?,12\nS,7,\nT,Why?,", first_turn_is_problem=True)
    assert (table.records[0].problem, table.left_out) == (Exercise(question="4 x 3?", answer="12"), {})


def test_a_students_own_try_in_the_first_turn_is_not_the_solution(rows):
    row = {"prompt": "What is 4 x 3? I got 4 + 3 = 7.", "completion": GOOD, "answer": 12.0}
    (log,) = rows(row, first_turn_is_problem=True).records
    assert log.problem == Exercise(question="What is 4 x 3?", answer="12")
    assert spoken(log.turns) == [("s", "I got 4 + 3 = 7."), ("t", GOOD)]


def test_a_system_prompt_can_be_mapped_to_the_problem(rows):
    row = {"messages": [SYSTEM | {"content": "4 x 3?"}, user(), tutor()]}
    (log,) = rows(row, column=("problem=messages.0.content",)).records
    assert (log.problem.question, len(log.turns)) == ("4 x 3?", 2)


def test_own_data_carries_a_licence_and_a_rows_own_comes_first(rows, own, samples):
    options = {"source": "school", "licence": "MIT", "credit": "Northside"}
    records = rows(PAIRS["HH"], {"prompt": ASKED, "license": "cc-by-nc-4.0"}, **options).records
    records += own("transcript", "S: 7\nT: Why?", **options).records
    records += own("records", json.dumps({"turns": [{"role": "student", "content": "7"}]}), **options).records
    assert [record.source.licence for record in records] == ["MIT", "cc-by-nc-4.0", "MIT", "MIT"]
    assert {(record.source.name, record.source.credit) for record in records} == {("school", "Northside")}


@pytest.mark.parametrize(
    ("text", "keys", "options", "language"),
    [
        ("Acho que dá 7.", {"language": "pt-BR"}, {"language": "es"}, "pt"),
        ("7, escribe a bo@example.org", {}, {"language": "ES"}, "es"),
        ("Es 7.", {"language": "Spanish"}, {}, "es"),
        ("7?", {"lang": "zh_CN"}, {}, "zh"),
        ("Is it print(7)?", {"language": "python"}, {}, "en"),
        ("答えは七だと思いますが、どうですか。", {}, {}, "ja"),
        ("Creo que la respuesta es siete, pero no es muy claro.", {}, {}, "und"),
        ("Я думаю, что ответ будет семь.", {}, {}, "und"),
    ],
)
def test_any_language_is_accepted(rows, text, keys, options, language):
    imported = rows({"prompt": text, "chosen": "3 + 3?", "rejected": "12"} | keys, **options)
    assert (imported.records[0].language, imported.records[0].input.language) == (language, language)
    assert ("unchecked" in imported.summary()) == (language not in ("en", "zh"))


@pytest.mark.parametrize(
    "text",
    [
        "Function output: {1, 4, 9}. What is the rule?",
        "Read [function calls](notes.md) first.",
        "What does `<tool_call>` or `<answer>7</answer>` mean?",
        "Write x = <answer> on the last line.",
    ],
)
def test_words_that_only_look_like_marks_stay(rows, text):
    imported = rows({"messages": [user(), tutor(text)]})
    assert (imported.records[0].turns[1].content, imported.left_out) == (text, {})


@pytest.mark.parametrize(
    "text",
    [
        f"<|begin_of_thought|>12<|end_of_thought|>\n<|begin_of_solution|>\n{GOOD}<|end_of_solution|>",
        f"<think>12</think><answer>{GOOD}</answer>",
        f"<answer>{GOOD}",
    ],
)
def test_the_tags_around_a_reply_go(rows, text):
    imported = rows({"messages": [user(), tutor(text)]})
    assert (imported.records[0].turns[1].content, imported.left_out["tags around a reply"]) == (GOOD, 1)


def test_a_list_of_rejected_responses_is_several_replies(rows):
    (ranking,) = rows({"messages": [user(), tutor()], "rejected_response": [BAD, "No."]}).records
    assert ranked(ranking) == ([("s", ASKED)], [(GOOD, 1), (BAD, 2), ("No.", 2)])


def test_a_turns_train_is_consent_where_the_option_says_so(rows):
    imported = rows({"messages": [user(train=False), tutor()]}, consent_column=("train=agrees",))
    assert (imported.records, imported.refused) == ([], 1)


@pytest.mark.parametrize(
    "replies",
    [{"response_a": GOOD, "response_b": BAD}, {"completions": [GOOD, BAD], "labels": [True, False]}],
)
def test_a_prompt_whose_replies_were_not_read_is_no_log(rows, replies):
    imported = rows({"prompt": ASKED} | replies)
    assert (imported.records, "--column completion=KEY" in imported.summary()) == ([], True)
    alone = rows({"prompt": ASKED} | replies, column=("completion=",))
    assert alone.records == rows({"prompt": ASKED}).records
    assert (len(alone.records), alone.noted) == (1, {"dialogue with no tutor turn": 1})


def test_a_turn_that_a_tool_answers_is_not_taught(rows):
    between = [tutor("Action: times\nAction Input: 4, 3"), {"role": "tool", "content": "12"}]
    (log,) = rows({"messages": [user(), *between, tutor()]}).records
    assert [role for role, _ in spoken(log.turns)] == ["s", "t-", "t"]
