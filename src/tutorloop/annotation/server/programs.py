"""Argilla, OpenSearch and Redis, installed once in an environment that every home shares."""

import os
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from tutorloop.annotation.server.processes import log_tail
from tutorloop.records import UserError
from tutorloop.records.progress import say

# lock/plugin-descriptor.properties names these versions of OpenSearch and Java too.
_CONDA_PACKAGES = ("opensearch=3.5.0", "openjdk=21", "redis-server", "python=3.11", "pip")
# Argilla's typer breaks on later versions of click.
_PIP_PACKAGES = ("argilla-server==2.8.0", "click==8.1.8")


def programs_folder() -> Path:
    if chosen := os.environ.get("TUTORLOOP_ARGILLA_PROGRAMS"):
        cache = Path(chosen)
    elif os.geteuid() == 0:  # OpenSearch then runs as `nobody`, who cannot read root's home.
        cache = Path("/var/cache/tutorloop")
    else:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "tutorloop"
    return cache.expanduser().resolve() / "argilla-2.8.0"


def install() -> Path:
    """The environment's prefix. An install that did not finish is done again from the start."""
    folder = programs_folder()
    prefix, finished, log = folder / "env", folder / "installed", folder / "install.log"
    if finished.exists() and prefix.exists():
        return prefix
    micromamba = _micromamba()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if finished.exists() and prefix.exists():  # Another `up` held the lock.
            return prefix
        say(f"Installing Argilla, OpenSearch and Redis in {folder}. This takes a few minutes, once.")
        finished.unlink(missing_ok=True)
        log.unlink(missing_ok=True)
        if prefix.exists():
            shutil.rmtree(prefix)
        channel = ("--override-channels", "--channel", "conda-forge")
        _run(
            "micromamba", [micromamba, "create", "--yes", "--prefix", prefix, *channel, *_CONDA_PACKAGES], log
        )
        _run(
            "pip", [prefix / "bin/python", "-I", "-m", "pip", "install", "--no-compile", *_PIP_PACKAGES], log
        )
        (prefix / "libexec/opensearch/plugins").mkdir(exist_ok=True)  # The package lacks it.
        for path in (folder, prefix / "libexec/opensearch/plugins"):
            path.chmod(0o755)
        finished.touch()
    return prefix


def _micromamba() -> str:
    # Its installer leaves a shell function and this variable, and not always a program on PATH.
    found = shutil.which("micromamba") or shutil.which(os.environ.get("MAMBA_EXE", "micromamba"))
    if found is None:
        raise UserError(
            "micromamba is needed to install Argilla, and is not on PATH. It is one file and needs no root: "
            "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html, or run "
            "`brew install micromamba` or `conda install -c conda-forge micromamba`. "
            "To use a server that you already have, set ARGILLA_API_URL and ARGILLA_API_KEY instead"
        )
    return found


def _run(name: str, command: list[str | Path], log: Path) -> None:
    with log.open("ab") as output:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, umask=0o022)
    if done.returncode:
        raise UserError(
            f"{name} could not install Argilla's programs; check the network and the free disk space, "
            f"then run `tutorloop annotate up` again. {log_tail(log)}"
        )
