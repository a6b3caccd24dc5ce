"""The package as users get it: installed outside the checkout. Its dependencies are borrowed from ours."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests import tiny
from tests.loopback import answers, free_ports, get
from tests.project import sets
from tests.services import programs

ROOT = Path(__file__).parents[2]
EDITABLE = ("annotation", "configs", "examples", "pipelines", "prompts", "reward", "slurm")


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts}


def contents(folder):
    return {path: (folder / path).read_bytes() for path in files_in(folder)}


def call(*command, cwd):
    return subprocess.run(
        list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of all that a build reads."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("src", *EDITABLE):
        shutil.copytree(
            ROOT / name, folder / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "--quiet"], ["add", "."], [*who, "commit", "--quiet", "--message", "all"]):
        call("git", *command, cwd=folder)
    return folder


@pytest.fixture
def install(source, tmp_path, monkeypatch):
    """Gives the installed command. All that the source holds must be in the installed package."""
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def installing(wanted):
        venv.create(home := tmp_path / "venv", symlinks=True)
        packages = Path(sysconfig.get_path("purelib", vars={"base": str(home)}))
        pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
        call(*pip, "install", "--quiet", "--no-deps", wanted, cwd=tmp_path)
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        expected = contents(source / "src/tutorloop")
        for name in EDITABLE:
            expected |= {"shipped" / Path(name) / own: data for own, data in contents(source / name).items()}
        assert contents(packages / "tutorloop") == expected
        return home / "bin/tutorloop"

    return installing


def test_a_git_url_installs_the_same_files_as_the_wheel(install, source, tmp_path):
    call(install(f"git+{source.as_uri()}"), "init", "own", cwd=tmp_path)
    assert files_in(tmp_path / "own/pipelines") == files_in(ROOT / "pipelines")


def test_the_wheel_copies_its_files_out_runs_quickstart_and_serves_the_result(install, source, tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", cwd=source)
    installed = install(*tmp_path.glob("dist/*.whl"))
    call(installed, "init", "own", cwd=tmp_path)
    assert all(files_in(tmp_path / "own" / name) == files_in(ROOT / name) for name in EDITABLE)

    models = (
        f"model={tiny.save(tmp_path / 'base')}",
        f"judge.backbone={tiny.save(tmp_path / 'judge', 'qwen2')}",
    )
    quick = [
        "sft.batch_size=16",
        "reward.layers=2",
        "reward.negatives=0",
        "judge.negatives=0",
        "ppo.rollouts=1",
    ]
    quick += [f"{name}.probes.dialogues=2" for name in ("reward", "judge")]
    quick += [
        "ppo.max_new_tokens=4",
        "evaluation.max_new_tokens=4",
        "gate.planning_tokens=4",
        "gate.difficult_tokens=2",
    ]
    call(
        installed,
        "run",
        "quickstart",
        "--out",
        "run",
        *sets(*models, *quick, "ppo.max_prompt_tokens=600"),
        cwd=tmp_path,
    )
    assert (tmp_path / "run/gate/verdict.json").exists()
    assert (tmp_path / "run/report.html").exists()

    call(installed, "course", "add", "example-zh", cwd=tmp_path)
    url = f"http://127.0.0.1:{(port := free_ports(1)[0])}"
    serve = [installed, "serve", "--model", "quickstart@candidate", "--port", port]
    with programs.running(serve, lambda: answers(f"{url}/api/health"), cwd=tmp_path):
        assert get(f"{url}/api/health").json() == {"model": "quickstart@1"}
        parts = re.findall(r'(?:src|href)="([\w.]+)"', get(url).text)
        assert [answers(f"{url}/{part}") for part in parts] == [True] * 2
