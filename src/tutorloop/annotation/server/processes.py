"""Background processes that outlive the command, and are later found again without mistake."""

import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from pydantic import BaseModel

from tutorloop.annotation.server.home import Home
from tutorloop.records.errors import located
from tutorloop.records.files import private_folder, write_text

_SECONDS_TO_STOP = 30
_LOG_LINES_SHOWN = 12


@dataclass(frozen=True)
class Launch:
    command: Sequence[str | Path]
    folder: Path
    environment: Mapping[str, str | Path]
    user: tuple[int, int] | None = None  # uid and gid


class Started(BaseModel):
    """A pid alone may have passed to another program, so the start time is kept with it."""

    home: Path
    port: int
    pid: int
    start_time: float
    boot_time: float

    def alive(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            # A dead process's last threads hold its port for a moment after it has become a zombie.
            if process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1:
                return False
            shift = process.create_time() - self.start_time
        except psutil.Error:
            return False
        # On Linux, setting the clock moves every start time along with the boot time.
        return min(abs(shift), abs(shift - (psutil.boot_time() - self.boot_time))) < 0.005


def start(home: Home, name: str, port: int, launch: Launch) -> Started:
    log = home.log(name)
    private_folder(log.parent)
    if log.exists():  # It may say why the last one died.
        log.replace(log.with_suffix(".previous.log"))
    uid, gid = launch.user or (None, None)
    with log.open("ab") as output:
        process = subprocess.Popen(
            launch.command,
            cwd=launch.folder,
            # Nothing else is inherited: a stray ARGILLA_DATABASE_URL or JAVA_HOME would redirect a service.
            env={"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8", **launch.environment},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            umask=0o077,
            user=uid,
            group=gid,
            extra_groups=[] if launch.user else None,
        )
    started = Started(
        home=home.folder,
        port=port,
        pid=process.pid,
        start_time=psutil.Process(process.pid).create_time(),
        boot_time=psutil.boot_time(),
    )
    write_text(_record(home, name), started.model_dump_json())
    return started


def running(home: Home, name: str) -> Started | None:
    record = _record(home, name)
    if not record.exists():
        return None
    with located(record):
        started = Started.model_validate_json(record.read_bytes())
    # A copy of a home must not take the original's processes for its own.
    return started if started.home == home.folder and started.alive() else None


def stop(home: Home, name: str) -> bool:
    """Whether there was anything to stop."""
    started = running(home, name)
    for request in (signal.SIGTERM, signal.SIGKILL):
        if started and started.alive():
            with suppress(ProcessLookupError):
                os.killpg(started.pid, request)
            deadline = time.monotonic() + _SECONDS_TO_STOP
            while started.alive() and time.monotonic() < deadline:
                time.sleep(0.1)
    _record(home, name).unlink(missing_ok=True)
    return started is not None


def log_tail(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    # Java's stack frames would crowd out the cause.
    shown = [line[:300] for line in lines if line.strip() and not line.startswith("\t")][-_LOG_LINES_SHOWN:]
    return "\n  ".join([f"The log, {log}, ends:", *shown]) if shown else f"The log, {log}, is empty."


def _record(home: Home, name: str) -> Path:
    return home.folder / f"{name}.process.json"
