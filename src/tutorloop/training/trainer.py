"""What every trainer adds to `transformers.Trainer`: exact accumulation on any ranks, and resuming."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader
from transformers import PrinterCallback, Trainer, TrainingArguments
from transformers.trainer import SCHEDULER_NAME
from typing_extensions import override

from tutorloop.modeling.loading import best_device, best_dtype
from tutorloop.records import UserError
from tutorloop.records.progress import say
from tutorloop.training import distributed, zero
from tutorloop.training.checkpoints import STATE_FILE, Checkpoints, latest_checkpoint, resumed_state
from tutorloop.training.settings import TrainerSettings
from tutorloop.training.tracking import Job, Means, Table, Track

_WEIGHTS_FILE = "trained.safetensors"


@dataclass(frozen=True)
class Trained:
    weights: dict[str, Tensor]
    """Those that trained, whole, in fp32 and on the CPU. Only the first rank has them."""
    engine: str
    history: list[dict[str, float]]
    step: int
    """The update that the weights are from."""

    def of(self, part: str) -> dict[str, Tensor]:
        """The weights of one child module, by their names in it."""
        prefix = f"{part}."
        return {name.removeprefix(prefix): w for name, w in self.weights.items() if name.startswith(prefix)}


def trainer_arguments(settings: TrainerSettings, job: Job, epochs: int, passes: int) -> dict[str, Any]:
    """`passes` is the most micro-batches that one rank has in an update. Load the models first."""
    return {
        "output_dir": str(job.scratch),
        "seed": job.seed,
        "use_cpu": best_device().type == "cpu",
        "bf16": best_dtype() == torch.bfloat16,
        "deepspeed": zero.start(job.deepspeed) if job.deepspeed else None,
        "num_train_epochs": epochs,
        "learning_rate": settings.learning_rate,
        "weight_decay": settings.weight_decay,
        "max_grad_norm": settings.max_grad_norm,
        "activation_checkpointing": settings.activation_checkpointing,
        "per_device_train_batch_size": 1,
        "gradient_accumulation_steps": passes,
        "save_strategy": "no",
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "report_to": "none",
        "disable_tqdm": True,
    }


def learning_rate_factor(settings: TrainerSettings, done: int, total: int) -> float:
    """After `done` updates. The stock warm-up starts at zero, so a single batch would teach nothing."""
    rising = int(settings.warm_up * total)
    left = min((total - done) / (total - rising), 1.0)
    falling = {"linear": left, "cosine": (1 - math.cos(math.pi * left)) / 2, "constant": 1.0}
    return min((done + 1) / (rising + 1), falling[settings.schedule])


class StageTrainer(Trainer):
    """A micro-batch is a dict with a `weight`, and an update minimises summed loss over summed weight.

    So the update does not depend on how its examples are split among micro-batches and ranks.
    """

    model: Any
    loss_is_scaled_for_ga: Any = True

    checkpoint_stride = 1

    def __init__(
        self,
        *,
        args: TrainingArguments,
        settings: TrainerSettings,
        job: Job,
        updates_per_epoch: int,
        **parts: Any,
    ) -> None:
        args._n_gpu = min(args.n_gpu, 1)  # The Trainer would use DataParallel, which splits a packed row.
        self.settings, self.job, self.updates_per_epoch = settings, job, updates_per_epoch
        self.means = Means()
        """What is added to this during an update is logged with it."""
        super().__init__(args=args, **parts)
        self.remove_callback(PrinterCallback)
        self.add_callback(Checkpoints(settings, self.checkpoint_stride))

    def micro_batches(self, epoch: int, update: int) -> list[dict[str, Any]]:
        """This rank's, for one update. Every rank must have the same number."""
        raise NotImplementedError

    def summed_loss(self, model: nn.Module, inputs: dict[str, Any]) -> Tensor:
        raise NotImplementedError

    def tables(self) -> Mapping[str, Table]:
        """For the listener, beside the last update's metrics."""
        return {}

    def state_dict(self) -> dict[str, Any]:
        """What must be resumed besides weights, optimiser, schedule, random state and data position."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        pass

    def fit(self) -> Trained:
        """Train to the end, from the last whole checkpoint if there is one."""
        checkpoint = latest_checkpoint(self.job.scratch)
        with ExitStack() as cleanup:
            self.add_callback(Track(self.job, cleanup, self.tables))
            if self.is_deepspeed_enabled:
                cleanup.callback(lambda: zero.release(self.model_wrapped))
            self.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
            weights = self.whole_weights()
        self.model.eval()
        return Trained(weights, self.engine, self.state.log_history, self.state.global_step)

    def trained_weights(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}

    def whole_weights(self) -> dict[str, Tensor]:
        """Those that train, on the CPU. Every rank makes this call, and only the first is sure of them."""
        if self.is_deepspeed_enabled:
            return zero.full_weights(self.trained_weights())
        return {name: weight.detach().cpu() for name, weight in self.trained_weights().items()}

    @override
    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> LambdaLR:
        optimizer = optimizer or self.optimizer
        self.lr_scheduler = LambdaLR(
            optimizer,
            lambda done: learning_rate_factor(self.settings, done, num_training_steps),
        )
        return self.lr_scheduler

    @override
    def get_train_dataloader(self) -> DataLoader[int]:
        """Only its length is used. accelerate's would count some examples twice, to even out the ranks."""
        steps: Any = range(self.updates_per_epoch * self.args.gradient_accumulation_steps)
        return DataLoader(steps)

    @override
    def get_batch_samples(
        self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device
    ) -> tuple[list[Any], Any]:
        batches = self.micro_batches(*divmod(self.state.global_step, self.updates_per_epoch))
        return batches, distributed.all_reduce_sum(sum(batch["weight"] for batch in batches))[0]

    @override
    def _prepare_inputs(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Under DeepSpeed the Trainer would cast them to bf16."""
        return inputs

    @override
    def compute_loss(
        self,
        model: nn.Module,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Any = None,
    ) -> Tensor:
        # Gradients are averaged over the ranks, and the weight is already their sum.
        loss: Tensor = self.summed_loss(model, inputs) * distributed.world_size() / num_items_in_batch
        return loss * 0 if inputs.get("idle") else loss

    @override
    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """This comes before the update's checkpoint, so weights that are not finite are never saved."""
        if not all(map(math.isfinite, (logs.get("loss", 0), logs.get("grad_norm", 0)))):
            raise UserError(f"the loss is not finite at update {self.state.global_step}; lower learning_rate")
        self.state.epoch = self.state.global_step / self.updates_per_epoch
        Trainer.log(self, logs | self.means.pop(), start_time)  # Without a TRL trainer's own metrics.

    @override
    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Only the weights that train. The rest are loaded again from where they came."""
        folder = Path(str(output_dir))
        folder.mkdir(parents=True, exist_ok=True)
        if self.args.should_save:
            (folder / STATE_FILE).write_text(json.dumps(self.state_dict() | {"engine": self.engine}))
        if not self.is_deepspeed_enabled:
            save_file(self.whole_weights(), folder / _WEIGHTS_FILE)

    @override
    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        if not self.is_deepspeed_enabled:
            super()._save_optimizer_and_scheduler(output_dir)
            return
        zero.save(self.model_wrapped, Path(output_dir))
        if self.args.should_save and self.lr_scheduler:
            torch.save(self.lr_scheduler.state_dict(), Path(output_dir) / SCHEDULER_NAME)

    @override
    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: nn.Module | None = None) -> None:
        """Too early: `_resume` does it, once the engine is known."""

    @override
    def _prepare_for_training(
        self, max_steps: int, train_dataloader: Any, resume_from_checkpoint: Any
    ) -> Any:
        prepared = cast(Any, super())._prepare_for_training(max_steps, train_dataloader, None)
        self.engine = zero.name_of(self.model_wrapped, self.job.deepspeed)
        say(f"{self.job.name}: {self.engine}, {self.args.device.type}, {str(best_dtype()).partition('.')[2]}")
        if resume_from_checkpoint:
            self._resume(Path(resume_from_checkpoint))
        return prepared

    def _resume(self, checkpoint: Path) -> None:
        state = resumed_state(checkpoint, self.job.name, self.engine)
        say(f"{self.job.name}: resuming from {checkpoint.name}")
        self.load_state_dict(state)
        if self.is_deepspeed_enabled:
            zero.load(self.model_wrapped, checkpoint)
        else:
            saved = load_file(checkpoint / _WEIGHTS_FILE)
            for name, weight in self.trained_weights().items():
                weight.data.copy_(saved[name])
        self._load_optimizer_and_scheduler(str(checkpoint))

    @override
    def floating_point_ops(self, inputs: dict[str, Any]) -> int:
        return 0
