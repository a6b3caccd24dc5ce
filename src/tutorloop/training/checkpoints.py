"""Checkpoints that count only once they are whole."""

import shutil
from pathlib import Path
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from tutorloop.records.files import write_text

_MARK = "complete"


def latest_checkpoint(folder: Path) -> Path | None:
    whole = [mark.parent for mark in folder.glob(f"checkpoint-*/{_MARK}")]
    return max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)


class KeepLastCheckpoint(TrainerCallback):
    """Marks a checkpoint when all ranks have written it, and only then removes the older ones."""

    def __init__(self, accelerator: Any) -> None:
        self.accelerator = accelerator

    def on_save(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self.accelerator.wait_for_everyone()
        if not state.is_world_process_zero:
            return
        newest = Path(str(args.output_dir)) / f"checkpoint-{state.global_step}"
        write_text(newest / _MARK, "")
        for other in set(newest.parent.glob("checkpoint-*")) - {newest}:
            shutil.rmtree(other)
