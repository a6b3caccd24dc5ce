"""What it takes to use a TRL trainer's loss on our batches."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from datasets import Dataset
from transformers import PreTrainedModel, TrainingArguments, set_seed
from trl.trainer.base_trainer import _BaseTrainer
from typing_extensions import override

from tutorloop.modeling.rendering import Renderer
from tutorloop.training.batched import BatchedTrainer, Row
from tutorloop.training.settings import ImitationSettings
from tutorloop.training.tracking import Job
from tutorloop.training.weights import adapted


class TrlLossTrainer(BatchedTrainer[Row], _BaseTrainer):
    """It goes before a TRL trainer among the base classes. That one adds the fused head, and has the loss."""

    _metrics: dict[str, Any]

    def __init__(
        self,
        start: PreTrainedModel,
        renderer: Renderer,
        rows: Sequence[Row],
        dev_rows: Sequence[Row],
        settings: ImitationSettings,
        job: Job,
        config: Callable[..., TrainingArguments],
        *,
        packed: bool,
    ) -> None:
        """`packed` is what `can_pack` says of `start`."""
        self.language_model, self.packed = start, packed
        set_seed(job.seed)
        super().__init__(
            rows,
            settings,
            job,
            # Updates are averaged here. A mixture of experts' balancing loss takes no packed row.
            partial(config, average_tokens_across_devices=False, router_aux_loss_coef=0.0),
            dev_rows,
            settings.dev,
            model=adapted(start, settings.lora),
            processing_class=renderer.tokenizer,
            train_dataset=Dataset.from_dict({"row": range(len(rows))}),
        )
        if settings.lora and settings.lora.quantize:
            for weight in self.trained_weights().values():  # TRL has made them bf16, on a GPU.
                weight.data = weight.data.float()

    @override
    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """TRL's own metrics are dropped. They are means over micro-batches, so they depend on the ranks."""
        for metrics in self._metrics.values():
            metrics.clear()
        super().log(logs, start_time)

    @override
    def _send_telemetry(self) -> None:
        """TRL's usage report. The variable that stops it comes too late if the hub was imported first."""

    @override
    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """TRL writes one beside every checkpoint. The registry writes ours."""
