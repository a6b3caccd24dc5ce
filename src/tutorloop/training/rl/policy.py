"""The policy, its frozen reference and an optional critic, as one module that DeepSpeed can shard."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, Literal, NamedTuple

from torch import Tensor, nn
from transformers import PreTrainedModel

from tutorloop.modeling import likelihood
from tutorloop.modeling.packing import Batch
from tutorloop.training.settings import RlSettings
from tutorloop.training.weights import Wrapper, adapted, lora_config, switch_off_dropout

Part = Literal["actor", "reference", "critic"]

_ACTOR_ADAPTER = "default"
_CRITIC_ADAPTER = "critic"


class Prediction(NamedTuple):
    """What one part says of each sampled token. [N]"""

    log_probs: Tensor | None = None
    values: Tensor | None = None
    entropy: Tensor | None = None


class Policy(Wrapper):
    """With LoRA all three parts are one backbone: with the actor's adapter, with none, or with the critic's.

    Activation checkpointing runs layers again in the backward pass, with whichever adapter is then
    active. So each forward pass must have its backward pass before another part is called.
    """

    def __init__(self, start: PreTrainedModel, settings: RlSettings) -> None:
        super().__init__()
        self.temperature, self.critic_kind = settings.temperature, settings.critic_kind
        self.lora = settings.lora is not None
        self.policy = adapted(start, settings.lora)
        if settings.lora is None:
            self.reference = deepcopy(start).requires_grad_(False)
            self.critic = deepcopy(start.base_model) if self.critic_kind == "separate" else None
        elif self.critic_kind == "separate":
            self.policy.add_adapter(_CRITIC_ADAPTER, lora_config(settings.lora))
        if self.critic_kind:
            self.value_head = nn.Linear(start.config.get_text_config().hidden_size, 1, device=start.device)
            # The critic starts at zero, so the first advantages are the rewards' and not its noise.
            nn.init.zeros_(self.value_head.weight)
            nn.init.zeros_(self.value_head.bias)
        switch_off_dropout(self)
        self._adapters = [weight for name, weight in self.named_parameters() if "lora_" in name]
        self._activate(_ACTOR_ADAPTER)

    @property
    def trained_parts(self) -> tuple[Part, ...]:
        """Each has its own forward and backward pass."""
        return ("critic", "actor") if self.critic_kind == "separate" else ("actor",)

    @staticmethod
    def is_critic(parameter_name: str) -> bool:
        return not {"critic", "value_head"}.isdisjoint(parameter_name.split("."))

    def actor(self) -> Any:
        """The language model that is sampled from, and saved."""
        self._activate(_ACTOR_ADAPTER)
        return self.policy

    def forward(self, batch: Batch, part: Part, with_entropy: bool = False) -> Prediction:
        """A shared critic's values come with the actor's. Only a separate one answers as `critic`."""
        if part == "reference":
            with self._reference() as reference:
                return Prediction(likelihood.log_probs(reference, batch, self.temperature))
        if part == "critic":
            return Prediction(values=self._separate_values(batch) if self.critic_kind == "separate" else None)
        shared = self.critic_kind == "shared"
        logits, output = likelihood.reply_logits(
            self.actor(), batch, self.temperature, output_hidden_states=shared
        )
        return Prediction(
            likelihood.of_targets(logits, batch),
            self._values(output.hidden_states[-1], batch) if shared else None,
            likelihood.entropy(logits) if with_entropy else None,
        )

    def _separate_values(self, batch: Batch) -> Tensor:
        self._activate(_CRITIC_ADAPTER)
        trunk: Any = self.policy.get_base_model().base_model if self.lora else self.critic
        return self._values(trunk(**batch.inputs, use_cache=False).last_hidden_state, batch)

    def _values(self, states: Tensor, batch: Batch) -> Tensor:
        """The value of the state in which each token was chosen."""
        chosen_in = states[batch.rows, batch.predictors].to(self.value_head.weight.dtype)
        values: Tensor = self.value_head(chosen_in)[:, 0].float()
        return values

    @contextmanager
    def _reference(self) -> Iterator[nn.Module]:
        if not self.lora:
            yield self.reference
            return
        with self.policy.disable_adapter():
            yield self.policy
        self._activate(_ACTOR_ADAPTER)

    def _activate(self, adapter: str) -> None:
        if self.lora and self.policy.active_adapter != adapter:
            self.policy.set_adapter(adapter)
        for weight in self._adapters:  # PEFT freezes every adapter but the active one.
            weight.requires_grad_(True)
