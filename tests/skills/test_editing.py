import json
import shutil
from pathlib import Path

import pytest

from tutorloop.records import AnalyseTaskInput, Exercise, ReplyInput, UserError
from tutorloop.records.files import shipped
from tutorloop.skills.editing import prompting_for
from tutorloop.skills.prompts import PROMPTING_FILE, Prompting, PromptSettings

PROBLEM = Exercise(question="What is 6 × 7?")
REPLY = "reply.en.jinja"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(shipped("prompts"), tmp_path / "prompts")


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def system(prompting, language="en"):
    return prompting.render(ReplyInput(problem=PROBLEM, language=language))[0]["content"]


def checkpoint(path, **settings):
    (path / PROMPTING_FILE).write_text(
        prompting_for(PromptSettings(**settings), path).model_dump_json(), "utf-8"
    )
    return path


@pytest.mark.parametrize(
    "text",
    [
        "Be {kind} {{ 1 + 1 }} {% endmacro %} {# x",
        'Say "hi".\n\n\tWrite $\\frac{1}{2}$ \\n \\',
        "你是\\老师 🦉",
    ],
)
def test_a_system_text_stays_text_and_the_problem_follows_it(tmp_path, text):
    prompting = Prompting.stored_in(checkpoint(tmp_path, system=text))
    assert system(prompting) == f"{text}\nProblem: What is 6 × 7?"
    assert system(prompting, "zh") == f"{text}\n题目：What is 6 × 7?"
    assert prompting.render(asked := AnalyseTaskInput(problem=PROBLEM)) == Prompting().render(asked)
    stored = json.loads((tmp_path / PROMPTING_FILE).read_bytes())
    assert list(stored) == ["max_tokens", "show_answer", "schema_version", "templates"]


def test_a_checkpoints_prompt_is_kept_until_the_recipe_replaces_it(tmp_path, folder):
    model = checkpoint(tmp_path, system="Be Ada.")
    assert prompting_for(PromptSettings(templates=folder), model) == Prompting.stored_in(model)
    changed = prompting_for(PromptSettings(system={"zh": "你是小艾。"}), model)
    assert (system(changed)[:8], system(changed, "zh")[:6]) == ("Be Ada.\n", "你是小艾。\n")
    assert prompting_for(PromptSettings(inherit=False), model) == Prompting()


def test_an_edited_template_is_used_however_it_was_saved(tmp_path, folder):
    edit(folder / REPLY, "The student is here", "Begin")
    settings = PromptSettings(templates=folder, system="Be Ada.")
    clean = prompting_for(settings, tmp_path)
    assert [message["content"] for message in clean.render(ReplyInput())] == ["Be Ada.", "(Begin.)"]
    for path in folder.iterdir():
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    (folder / ".DS_Store").write_bytes(b"\xff")
    assert prompting_for(settings, tmp_path) == clean


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (REPLY, "{% endif %}", "{% endiff %}", "reply.en.jinja, line 6"),
        (REPLY, "macro silence", "macro silent", "the macro silence is missing"),
        (REPLY, "{% macro system", "Be brief.\n{% macro system", "text outside a macro"),
        (
            REPLY,
            "{% macro note",
            "{% macro end() %}Bye{% endmacro %}{% macro note",
            "nothing calls the macro end",
        ),
        (REPLY, "{% macro note", "{% macro system() %}Hi{% endmacro %}{% macro note", "defined twice"),
        (REPLY, "(The student is here.)", "{{ problem.question }}", "reply.en.jinja.*only skill, language"),
        (REPLY, "(The student says nothing.)", "{{ pupil }}", "'pupil' is undefined"),
        (REPLY, '"guide":', '"gide":', "no attribute 'guide'"),
        (
            "design_lesson.zh.jinja",
            "analysis.errors",
            "analysis.mistakes",
            "design_lesson.zh.jinja.*mistakes",
        ),
        ("shared.en.jinja", "profile.goals", "profile.aims", "shared.en.jinja.*aims"),
        (
            "shared.en.jinja",
            "{% macro line",
            "{% macro system() %}Hi{% endmacro %}{% macro line",
            "nothing calls",
        ),
        (REPLY, "You are a tutor", "You are a coach", "prompt.system would replace the edited system text"),
    ],
)
def test_an_edit_that_would_fail_or_be_ignored_is_refused(tmp_path, folder, name, old, new, message):
    edit(folder / name, old, new)
    with pytest.raises(UserError, match=message):
        prompting_for(PromptSettings(templates=folder, system="Be Ada."), tmp_path)


def test_a_misnamed_file_or_folder_is_refused(tmp_path, folder):
    (folder / REPLY).rename(folder / "reply.jinja")
    with pytest.raises(UserError, match=r"reply\.jinja: no template has this name"):
        prompting_for(PromptSettings(templates=folder), tmp_path)
    with pytest.raises(UserError, match="no template is here"):
        prompting_for(PromptSettings(templates=tmp_path / "promts"), tmp_path)
    (tmp_path / PROMPTING_FILE).write_text('{"templates": {"reply": "Hi"}}')
    with pytest.raises(UserError, match=r"prompting\.json: reply: no template has this name"):
        prompting_for(PromptSettings(), tmp_path)


def test_a_released_checkpoint_keeps_its_system_text_and_can_be_given_another():
    released = Path(__file__).parents[1] / "surface/v1/checkpoint"
    assert "where the student went wrong" in system(prompting_for(PromptSettings(), released))
    changed = prompting_for(PromptSettings(system="Be Ada."), released)
    assert (system(changed)[:8], system(changed, "zh")[:8]) == ("Be Ada.\n", "Be Ada.\n")
