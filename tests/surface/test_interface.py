"""The public surface may grow. `promised.txt` lists what it must keep."""

import importlib
import inspect
import re
import shlex
from pathlib import Path

import pytest
from pydantic import BaseModel

from tests.tutor.school import open_school
from tutorloop.cli import app
from tutorloop.pipelines.recipe import Recipe, SamplingRecipe
from tutorloop.simulation.student.room import PracticeRoom
from tutorloop.simulation.student.settings import load_student
from tutorloop.web.app import make_app

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("README*.md"), *sorted(ROOT.glob("docs/*.md"))]


def commands(own=app, path="command", inherited=None):
    for name in (name for name in own if not name.startswith("-")):
        yield from commands(own[name], f"{path} {name}", own.default_parameter)
    if own.default_command:
        arguments = own.assemble_argument_collection(default_parameter=inherited)
        yield from (f"{path} {flag}" for argument in arguments for flag in argument.names)
        yield path


def keys(model, path="recipe "):
    def inside(kind):
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            yield kind
        for part in getattr(kind, "__args__", ()):
            yield from inside(part)

    for name, field in model.model_fields.items():
        yield path + name
        for kind in inside(field.annotation):
            yield from keys(kind, f"{path}{name}.")


def python_names():
    for module, names in re.findall(
        r"^\| `(tutorloop[\w.]+)` \| (.*?) \|", (ROOT / "docs/interface.md").read_text("utf-8"), re.M
    ):
        for name in re.findall(r"`([\w.]+)`", names):
            found = importlib.import_module(module)
            for part in name.split("."):
                found = getattr(found, part)
            yield f"python {module}.{name}"
            if not (isinstance(found, type) and issubclass(found, Exception)):
                takes = getattr(found, "model_fields", None) or inspect.signature(found).parameters
                yield from (f"python {module}.{name} {own}" for own in takes if own != "self")


def surface(store):
    tutor = open_school(store, None)
    paths = make_app(tutor, PracticeRoom(tutor, load_student(), None)).openapi()["paths"]
    routes = (f"route {method.upper()} {path}" for path, methods in paths.items() for method in methods)
    return {*commands(), *keys(Recipe), *keys(SamplingRecipe), *python_names(), *routes}


def test_all_that_was_promised_is_still_there(store):
    promised = set(Path(__file__).with_name("promised.txt").read_text().splitlines())
    assert {line.split()[0] for line in promised} == {"command", "python", "recipe", "route"}
    assert promised - surface(store) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_commands_parse_and_its_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for line in re.findall(r"^(?:\.venv/bin/)?tutorloop (.*)", text.replace("\\\n", " "), re.M):
        words = shlex.split(re.split(" [>&] ", line)[0], comments=True)
        assert app.parse_args(words, exit_on_error=False)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
        assert not anchor or anchor in {
            re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings
        }
