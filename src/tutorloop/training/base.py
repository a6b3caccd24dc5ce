"""What the three trainers add to `transformers.Trainer`: exact accumulation, and resuming."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from transformers import PrinterCallback, Trainer, TrainingArguments

from tutorloop.modeling.loading import best_device, best_dtype
from tutorloop.records import UserError
from tutorloop.records.progress import say
from tutorloop.training.checkpoints import KeepLastCheckpoint, latest_checkpoint
from tutorloop.training.settings import TrainerSettings
from tutorloop.training.tracking import Job, Track

_WEIGHTS_FILE = "trained.safetensors"
_STATE_FILE = "state.json"


def trainer_arguments(settings: TrainerSettings, job: Job) -> dict[str, Any]:
    on_cpu = best_device().type == "cpu"
    return {
        "output_dir": str(job.scratch),
        "seed": job.seed,
        "use_cpu": on_cpu,
        "bf16": best_dtype() == torch.bfloat16,
        "learning_rate": settings.learning_rate,
        "max_grad_norm": settings.max_grad_norm,
        "activation_checkpointing": settings.activation_checkpointing,
        "per_device_train_batch_size": 1,
        "save_steps": settings.checkpoint_every,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "report_to": "none",
        "disable_tqdm": True,
        "remove_unused_columns": False,
        "dataloader_pin_memory": False,
    }


class StageTrainer(Trainer):
    """A micro-batch is a dict with a `weight`, and an update minimises summed loss over summed weight.

    So the update does not depend on how its examples are split among micro-batches and ranks.
    """

    model: Any
    loss_is_scaled_for_ga: Any = True

    warm_up = 0.05
    """The share of updates over which the learning rate rises."""

    def __init__(self, *, args: TrainingArguments, **parts: Any) -> None:
        args._n_gpu = min(args.n_gpu, 1)  # The Trainer would use DataParallel, which splits a packed row.
        super().__init__(args=args, **parts)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> LambdaLR:
        """The stock warm-up starts at zero, so a data set of one batch would teach nothing."""
        total, rising = num_training_steps, int(self.warm_up * num_training_steps)
        optimizer = optimizer or self.optimizer
        self.lr_scheduler = LambdaLR(
            optimizer,
            lambda done: min((done + 1) / (rising + 1), (total - done) / (total - rising)),
        )
        return self.lr_scheduler

    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        raise NotImplementedError

    def state_dict(self) -> dict[str, Any]:
        """What must be resumed besides weights, optimiser, schedule, random state and data position."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        pass

    def fit(self, job: Job) -> None:
        """Train to the end, from the last whole checkpoint if there is one."""
        checkpoint = latest_checkpoint(job.scratch)
        if checkpoint:
            say(f"{job.name}: resuming from {checkpoint.name}")
            self.load_state_dict(json.loads((checkpoint / _STATE_FILE).read_bytes()))
        self.remove_callback(PrinterCallback)
        self.add_callback(KeepLastCheckpoint(self.accelerator))
        with ExitStack() as cleanup:
            self.add_callback(Track(job, cleanup))
            self.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        self.model.eval()

    def total(self, *values: float) -> list[float]:
        """Each value summed over the ranks."""
        local = torch.tensor(values, dtype=torch.float64, device=self.args.device)
        return list(self.accelerator.reduce(local, "sum").tolist())

    def micro_batches(self, loader: Iterator[Any], count: int) -> list[dict[str, Any]]:
        """The micro-batches of the next update."""
        return [batch for _, batch in zip(range(count), loader, strict=False)]

    def get_batch_samples(
        self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device
    ) -> tuple[list[Any], Any]:
        batches = self.micro_batches(epoch_iterator, num_batches)
        return batches, self.total(sum(batch["weight"] for batch in batches))[0]

    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Any = None,
    ) -> Tensor:
        # Gradients are averaged over the ranks, and the weight is already their sum.
        loss: Tensor = self.summed_loss(model, inputs) * self.accelerator.num_processes / num_items_in_batch
        if not loss.isfinite():
            raise UserError(
                f"the loss is not finite at update {self.state.global_step + 1}; lower learning_rate"
            )
        return loss

    def _trained(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}

    def _save(self, output_dir: str | None = None, state_dict: dict[str, Tensor] | None = None) -> None:
        """Only the weights that train. The rest are loaded again from where they came."""
        if not self.args.should_save:
            return
        folder = Path(str(output_dir))
        folder.mkdir(parents=True, exist_ok=True)
        trained = self._trained()
        save_file({name: (state_dict or trained)[name].detach() for name in trained}, folder / _WEIGHTS_FILE)
        (folder / _STATE_FILE).write_text(json.dumps(self.state_dict()))

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: nn.Module | None = None) -> None:
        saved = load_file(Path(resume_from_checkpoint) / _WEIGHTS_FILE)
        for name, weight in self._trained().items():
            weight.data.copy_(saved[name])

    def floating_point_ops(self, inputs: dict[str, Any]) -> int:
        return 0

    def _send_telemetry(self) -> None:
        """TRL's usage report. The variable that stops it comes too late if the hub was imported first."""

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """TRL writes one beside every checkpoint. The registry writes ours."""
