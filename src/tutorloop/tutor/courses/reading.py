"""A teacher's folder, or a file of problems, as a course."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from tutorloop.importers import Options, Report
from tutorloop.importers.own.decoding import text_lines
from tutorloop.importers.own.entries import read_bank
from tutorloop.records import UserError
from tutorloop.records.base import digest, language_of
from tutorloop.records.errors import located
from tutorloop.records.files import parse_yaml, shipped
from tutorloop.tutor.courses.course import Course, CourseTask, Passage
from tutorloop.tutor.courses.material import SUFFIXES, passages_of
from tutorloop.tutor.courses.withholding import without_keys

OUTLINE = "course.yaml"
MOST_PASSAGES = 100_000

_NOTHING = ("", "~", "null")


def find_course(name: str) -> Path:
    """A path, or a shipped course's name."""
    known = {folder.name: folder for folder in sorted((shipped("examples") / "courses").iterdir())}
    if not Path(name).exists() and name not in known:
        raise UserError(f"{name}: no such folder or file; give one, or one of {', '.join(known)}")
    return Path(name) if Path(name).exists() else known[name]


def read_course(
    path: Path,
    domains: Collection[str],
    left_out: Counter[str],
    encoding: str | None = None,
    changes: Mapping[str, object] | None = None,
    noted: Counter[str] | None = None,
) -> Course:
    """`changes` that are not None replace the course's own values. `noted` counts readings to check."""
    report = Report(left_out=left_out, noted=Counter() if noted is None else noted)
    path = path.parent if path.name == OUTLINE else path
    where, content = (
        (path / OUTLINE, _folder(path, left_out, encoding))
        if path.is_dir()
        else (path, _bank(path, report, encoding))
    )
    content |= {key: value for key, value in (changes or {}).items() if value is not None}
    with located(where):
        course = Course.model_validate({"language": "en"} | content)
        for task in course.tasks:
            if task.domain and task.domain not in domains:
                raise UserError(
                    f"{task.called}: no domain is called {task.domain!r}; use {', '.join(domains)}"
                )
    found = language_of(" ".join(task.subject for task in course.tasks) + course.title)
    shown, kept = without_keys(course)
    for place in set(range(len(course.passages))).difference(kept):
        left_out[f"passages of {course.passages[place].file}, for holding an answer key"] += 1
    return shown.model_copy(update={"language": content.get("language", found)})


def _folder(folder: Path, left_out: Counter[str], encoding: str | None) -> dict[str, Any]:
    if not (folder / OUTLINE).is_file():
        raise UserError(
            f"{folder}: there is no {OUTLINE}, which lists the concepts and tasks; "
            "`tutorloop init` copies an example to examples/courses"
        )
    text = "".join(text_lines(folder / OUTLINE, encoding, Report()))
    with located(folder / OUTLINE):
        content = parse_yaml(text, as_written=True)
        if not isinstance(content, dict):
            raise UserError("a course is a mapping, with `concepts` and `tasks`")
        if ours := content.keys() & {"passages", "embeddings"}:
            raise UserError(f"{min(ours)}: unknown key; remove it")
    content = _filled(content)
    concepts, tasks = content.get("concepts"), content.get("tasks")
    if isinstance(concepts, list):
        named = (entry if isinstance(entry, dict) else {str(entry): ""} for entry in concepts)
        concepts = {concept: earlier for entry in named for concept, earlier in entry.items()}
    if isinstance(concepts, dict):
        content["concepts"] = {concept: _listed(earlier) for concept, earlier in concepts.items()}
    if isinstance(tasks, list):
        content["tasks"] = [_task(_filled(task)) if isinstance(task, dict) else task for task in tasks]
    return {"title": folder.resolve().name} | content | {"passages": _material(folder, left_out, encoding)}


def _filled(written: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in written.items() if value not in _NOTHING}


def _task(written: dict[str, Any]) -> dict[str, Any]:
    if isinstance(reading := written.get("reading"), str):
        written["reading"] = unicodedata.normalize("NFC", PureWindowsPath(reading).as_posix())
    lists = {key: _listed(written[key]) for key in ("concepts", "steps") if key in written}
    return {"id": digest(str(written.get("description")), str(written.get("question")))} | written | lists


def _listed(value: object) -> object:
    """One name need not be in brackets."""
    return [] if value in _NOTHING else [value] if isinstance(value, str) else value


def _material(folder: Path, left_out: Counter[str], encoding: str | None) -> list[Passage]:
    passages: list[Passage] = []
    for path in sorted(folder.rglob("*")):
        name = unicodedata.normalize("NFC", path.relative_to(folder).as_posix())
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.split("/"))
        if hidden or name == OUTLINE or not path.is_file():
            continue
        if path.suffix.lower() not in SUFFIXES:
            left_out[f"{path.suffix.lower() or 'other'} files"] += 1
            continue
        if any(unicodedata.category(sign) == "Cs" for sign in name):
            raise UserError(f"{folder}: the file name {name!a} is not UTF-8; rename the file")
        for passage in passages_of(path, name, encoding):
            passages.append(passage)
            if len(passages) > MOST_PASSAGES:
                raise UserError(f"{folder}: over the limit of {MOST_PASSAGES:,} passages; split the course")
    return passages


def _bank(path: Path, report: Report, encoding: str | None) -> dict[str, Any]:
    """The file is one concept."""
    if path.suffix.lower() in (".md", ".pdf", ".yaml", ".yml"):
        raise UserError(f"{path}: give the folder that holds the material and its {OUTLINE}")
    title, tasks = path.stem[:80], {}
    for entry in read_bank(path, Options(problems_encoding=encoding), report):
        with located(entry.where):
            problem, key = entry.problem, entry.problem_key
            task = CourseTask(id=digest(problem), concepts=(title,), problem_key=key, **dict(problem))
        report.left_out["repeated problems"] += task.id in tasks
        tasks[task.id] = task
    return {"title": title, "concepts": {title: ()}, "tasks": list(tasks.values())}
