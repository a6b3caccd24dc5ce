"""When to write a checkpoint, and checkpoints that count only once they are whole."""

import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from typing_extensions import override

from tutorloop.records.errors import StoppedError, UserError
from tutorloop.records.files import write_text
from tutorloop.training import distributed
from tutorloop.training.settings import STOP_FILE_VARIABLE, TrainerSettings

STATE_FILE = "state.json"
_MARK = "complete"


def latest_checkpoint(folder: Path) -> Path | None:
    whole = [mark.parent for mark in folder.glob(f"checkpoint-*/{_MARK}")]
    return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)


def resumed_state(checkpoint: Path, stage: str, engine: str) -> dict[str, Any]:
    state: dict[str, Any] = json.loads((checkpoint / STATE_FILE).read_bytes())
    if state["engine"] != engine:
        raise UserError(
            f"{stage} was begun with {state['engine']}, and cannot go on with {engine}; "
            f"resume it as it was begun, or remove {checkpoint} to start it again"
        )
    return state


class Checkpoints(TrainerCallback):
    """Saves by count, by time, at the end, and when asked to stop. Only the last whole one is kept.

    The request to stop is a file, not a signal: a signal would kill a rank that is still starting.
    """

    def __init__(self, settings: TrainerSettings, stride: int) -> None:
        """A checkpoint can fall only on every `stride`-th update."""
        self.settings, self.stride = settings, stride
        self.saved_at = time.monotonic()
        self.stopping = False

    @override
    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        done, within = divmod(state.global_step, self.stride)
        if within:
            return
        stop_file = os.environ.get(STOP_FILE_VARIABLE)
        # Clocks and views of a shared disk differ between nodes, and all ranks must do the same.
        asked, late = distributed.all_reduce_sum(
            bool(stop_file and Path(stop_file).exists()),
            time.monotonic() - self.saved_at >= 60 * self.settings.checkpoint_minutes,
        )
        every, last = self.settings.checkpoint_every, state.global_step == state.max_steps
        self.stopping = bool(asked) and not last
        control.should_save = bool(asked or late or last or (every and done % every == 0))

    @override
    def on_save(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        newest = Path(str(args.output_dir)) / f"checkpoint-{state.global_step}"
        _flush(newest)
        distributed.barrier()
        if state.is_world_process_zero:
            write_text(newest / _MARK, "")
            for other in set(newest.parent.glob("checkpoint-*")) - {newest}:
                (other / _MARK).unlink(missing_ok=True)
                shutil.rmtree(other)
        distributed.barrier()
        self.saved_at = time.monotonic()
        if self.stopping:
            raise StoppedError(f"saved after update {state.global_step} of {state.max_steps}")


def _flush(folder: Path) -> None:
    """Or a node that loses power could leave the mark on the disk without the files."""
    for path in folder.rglob("*"):
        # Another rank may be renaming a file of its own, which it will flush.
        with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
            os.fsync(file.fileno())
