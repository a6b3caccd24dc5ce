"""A team's edits to the prompt. Each takes effect or is refused, so that none is ignored."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from jinja2 import TemplateSyntaxError, nodes

from tutorloop.records import (
    AnalyseTaskInput,
    DesignDialogueInput,
    DesignLessonInput,
    Language,
    ReplyInput,
    SkillInput,
    UserError,
)
from tutorloop.records.errors import located
from tutorloop.records.teaching import DialogueMode, Form, Role, TeachingMode
from tutorloop.records.text import reading
from tutorloop.skills.prompts import (
    PROMPTING_FILE,
    Prompting,
    PromptSettings,
    compiled,
    current_templates,
    jinja_environment,
)

_SYSTEM_LINE = re.compile(r"(?<=\{% macro system\(\) %\}\n).*")
# Checkpoints of version 0.1.0 hold these as they were shipped.
_STORED_LINES = (
    "You are a tutor. Find where the student went wrong, and lead them on with one short hint or question. "
    "Do not give the answer away.",
    "你是一位辅导老师。找出学生错在哪里，用一句简短的提示或提问引导学生继续思考，不要直接说出答案。",
)
_LITERAL = re.compile(r'\{\{ "(?:[^"\\]|\\.)*" \}\}')


def prompting_for(settings: PromptSettings, model: Path) -> Prompting:
    """The shipped templates, then those that `model` was trained with, then the recipe's edits."""
    templates = current_templates()
    if settings.inherit:
        stored = Prompting.stored_in(model).templates
        with located(model / PROMPTING_FILE):
            templates = _checked(templates | stored, settings.show_answer)
    if settings.templates:
        edited = _edited_in(settings.templates)
        with located(settings.templates):
            templates = _checked(templates | edited, settings.show_answer)
    for language in get_args(Language):
        text = settings.system.get(language) if isinstance(settings.system, dict) else settings.system
        if text:
            name = f"reply.{language}.jinja"
            templates[name] = _with_system_text(name, templates[name], text)
    return Prompting(max_tokens=settings.max_tokens, show_answer=settings.show_answer, templates=templates)


def _edited_in(folder: Path) -> dict[str, str]:
    """A copy that is still as it was shipped is no edit, and leaves a checkpoint's template in place."""
    paths = sorted(folder.glob("[!.]*"))
    if not paths:
        raise UserError(f"{folder}: no template is here; `tutorloop init` copies them into prompts/")
    with located(folder):
        for path in paths:
            _check_name(path.name)
    edited = {}
    for path in paths:
        with reading(path) as file:
            text = file.read()
        if text.strip() != current_templates()[path.name].strip():
            edited[path.name] = text
    return edited


def _with_system_text(name: str, template: str, text: str) -> str:
    """It replaces the first line of `system`, so the problem and the learner still follow it."""
    line, shipped = _SYSTEM_LINE.search(template), _SYSTEM_LINE.findall(current_templates()[name])
    if not (line and (line[0] in (*shipped, *_STORED_LINES) or _LITERAL.fullmatch(line[0]))):
        raise UserError(
            f"prompt.system would replace the edited system text of {name}; "
            "remove the key, and write the text in that template under prompt.templates"
        )
    # As a string literal, so that braces in it stay text.
    literal = "{{ " + json.dumps(text, ensure_ascii=False) + " }}"
    return template[: line.start()] + literal + template[line.end() :]


def _check_name(name: str) -> None:
    if name not in current_templates():
        raise UserError(f"{name}: no template has this name; use {', '.join(current_templates())}")


def _checked(templates: dict[str, str], show_answer: bool) -> dict[str, str]:
    shipped = current_templates()
    edited = [name for name, source in templates.items() if source != shipped.get(name)]
    for name in edited:
        _check_name(name)
        try:
            compiled(templates[name])
        except TemplateSyntaxError as error:
            raise UserError(f"{name}, line {error.lineno}: {error.message}") from error
    for name in edited:
        with located(name):
            _check_macros(name, templates)
    if edited:
        prompting = Prompting(templates=templates, show_answer=show_answer)
        for language in get_args(Language):
            for given in _usual_inputs(language):
                prompting.render(given)
    return templates


def _check_macros(name: str, templates: Mapping[str, str]) -> None:
    """Only macros reach the model, and only those that the renderer or another macro calls."""
    skill, language, _ = name.split(".")
    parse = jinja_environment().parse
    tree, expected = parse(templates[name]), _macros(parse(current_templates()[name]))
    for output in _outside_macros(tree):
        if any(not isinstance(part, nodes.TemplateData) or part.data.strip() for part in output.nodes):
            raise UserError(
                f"text outside a macro would not reach the model; move it into one of {', '.join(expected)}"
            )
    defined = _macros(tree)
    if skill != "shared" and (missing := [macro for macro in expected if macro not in defined]):
        raise UserError(f"the macro {missing[0]} is missing; this template needs {', '.join(expected)}")
    called = {
        used.name
        for other, source in templates.items()
        if other == name or (f".{language}." in other and "shared" in (skill, other.partition(".")[0]))
        for used in parse(source).find_all(nodes.Name)
    }
    for macro, times in defined.items():
        if times > 1:
            raise UserError(f"the macro {macro} is defined twice; remove one")
        if macro not in expected and macro not in called:
            raise UserError(f"nothing calls the macro {macro}; call it, or remove it")


def _macros(tree: nodes.Template) -> Counter[str]:
    return Counter(node.name for node in tree.body if isinstance(node, nodes.Macro))


def _outside_macros(node: nodes.Node) -> Iterator[nodes.Output]:
    for child in node.iter_child_nodes():
        if isinstance(child, nodes.Output):
            yield child
        elif not isinstance(child, nodes.Macro | nodes.AssignBlock):
            yield from _outside_macros(child)


def _usual_inputs(language: Language) -> Iterator[SkillInput]:
    """Each skill with the least that it is given, with everything, and with every closed choice."""
    text, texts = "text", ["text"]
    task, problem = {"description": text}, {"question": text}
    full: dict[str, Any] = {
        "language": language,
        "task": task | {"domain": text, "concepts": texts},
        "problem": problem | {"steps": texts, "answer": text},
        "profile": {"description": text, "cognitive_style": text, "goals": texts, "interests": texts}
        | {"abilities": {text: 0.5}, "mastery": {text: 0.5}},
        "monitoring": {"summary": text, "measures": {text: 0.5}},
    }
    analysis = {
        "description": text,
        "type": text,
        "processes": texts,
        "errors": [{"error": text, "correction": text}],
        "obstacles": [{"obstacle": text, "remedy": text}],
    }
    student, tutor = ({"role": role, "content": text} for role in ("student", "tutor"))
    yield ReplyInput(language=language)
    for least in (
        {"task": task},
        {"problem": problem},
        {"task": task, "profile": {}, "monitoring": {}},
        full,
    ):
        known: dict[str, Any] = {"language": language, **least}
        yield AnalyseTaskInput.model_validate(known)
        yield DesignLessonInput.model_validate(known | {"form": "inquiry", "objectives": texts})
        yield DesignDialogueInput.model_validate(known)
        for turns in ([student], [tutor], [student, tutor, student]):
            yield ReplyInput.model_validate(known | {"turns": turns})
    for form in get_args(Form):
        planned = full | {"form": form, "objectives": texts}
        yield DesignLessonInput.model_validate(planned | {"analysis": analysis, "resources": texts})
        for mode in get_args(TeachingMode):
            yield DesignDialogueInput.model_validate(planned | {"teaching_mode": mode})
    for role in get_args(Role):
        for mode in get_args(DialogueMode):
            plan = {"dialogue_mode": mode, "variant": text, "path": texts}
            yield ReplyInput.model_validate(
                full | {"turns": [student], "role": role, "dialogue_plan": plan, "passages": texts}
            )
