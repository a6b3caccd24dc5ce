"""The jobs that were submitted for a run folder, and who may write to it.

A job takes no file lock: on a shared disk a dead node's lock can outlive it. The queue is the lock.
It runs one attempt of a job at a time, and the folder is refused to others while any job is live.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from tutorloop.pipelines.folder import RunFolder
from tutorloop.pipelines.slurm import queue
from tutorloop.records import Strict, UserError
from tutorloop.records.errors import located
from tutorloop.records.files import write_text

_JOBS_FILE = "jobs.json"


def slurm_folder(run: Path) -> Path:
    """Holds each stage's script, recipe and log."""
    return run.resolve() / "slurm"


class SubmittedJob(Strict):
    id: int
    name: str
    """Checked with the id, which Slurm may use again."""
    lineage: str
    cancelled: bool = False

    def log(self, run: Path, stage: str) -> Path:
        return slurm_folder(run) / f"{stage}-{self.id}.log"


class Submission(Strict):
    schema_version: Literal[1] = 1
    jobs: dict[str, SubmittedJob | None] = Field(default_factory=dict)
    """By stage, in order. None for one that was finished already."""

    @classmethod
    def load(cls, run: Path) -> Self:
        path = slurm_folder(run) / _JOBS_FILE
        with located(path):
            return cls.model_validate_json(path.read_bytes()) if path.is_file() else cls()

    def save(self, run: Path) -> None:
        write_text(slurm_folder(run) / _JOBS_FILE, self.model_dump_json(indent=2))

    def listed(self) -> dict[str, queue.Listed]:
        """By stage, the jobs that Slurm still knows."""
        jobs = {stage: job for stage, job in self.jobs.items() if job}
        known = queue.listed(job.id for job in jobs.values())
        return {
            s: known[job.id] for s, job in jobs.items() if job.id in known and known[job.id].name == job.name
        }

    def live(self) -> dict[str, SubmittedJob]:
        return {stage: job for stage, row in self.listed().items() if row.live and (job := self.jobs[stage])}


@contextmanager
def claimed(folder: RunFolder) -> Iterator[None]:
    """The right to run stages here."""
    job_id = os.environ.get("SLURM_JOB_ID")
    if any(job and str(job.id) == job_id for job in Submission.load(folder.path).jobs.values()):
        yield
        return
    with folder.locked():
        # With no Slurm here, the folder is a copy that was taken off the cluster.
        if shutil.which("squeue") and (live := Submission.load(folder.path).live()):
            raise UserError(
                f"{folder.path}: Slurm has jobs for {', '.join(live)} here; "
                "wait for them, or stop them with `tutorloop cancel`"
            )
        yield


def cancel(run: Path) -> list[str]:
    """Returns the stages whose jobs were live. Their checkpoints stay."""
    submission = Submission.load(run)
    if not submission.jobs:
        raise UserError(f"{run}: nothing was submitted here; give the --out folder of `tutorloop submit`")
    live = submission.live()
    queue.cancel([job.id for job in reversed(live.values())])  # Dependents first, so that none starts.
    marked = {stage: job.model_copy(update={"cancelled": True}) for stage, job in live.items()}
    Submission(jobs=submission.jobs | marked).save(run)
    return list(live)
