"""The policy, its frozen reference and the critic, as one module that DeepSpeed can shard."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, Literal, NamedTuple

from torch import Tensor, nn
from transformers import PreTrainedModel

from tutorloop.modeling import likelihood
from tutorloop.modeling.packing import Batch
from tutorloop.training.settings import PpoSettings
from tutorloop.training.weights import Wrapper, adapted, lora_config, switch_off_dropout

Part = Literal["policy", "reference", "critic"]

_POLICY_ADAPTER = "default"
_CRITIC_ADAPTER = "critic"


class Prediction(NamedTuple):
    """What one part says of each sampled token. [N]"""

    log_probs: Tensor | None
    values: Tensor | None


class ActorCritic(Wrapper):
    """With LoRA all three parts are one backbone: the policy's adapter, none, or the critic's.

    Activation checkpointing runs layers again in the backward pass, with whichever adapter is then
    active. So each forward pass must have its backward pass before another part is called.
    """

    def __init__(self, sft: PreTrainedModel, settings: PpoSettings) -> None:
        super().__init__()
        self.temperature = settings.temperature
        self.separate = settings.critic == "separate"
        self.lora = settings.lora is not None
        self.policy = adapted(sft, settings.lora)
        if settings.lora is None:
            self.reference = deepcopy(sft).requires_grad_(False)
            self.critic = deepcopy(sft.base_model) if self.separate else None
        elif self.separate:
            self.policy.add_adapter(_CRITIC_ADAPTER, lora_config(settings.lora))
        self.value_head = nn.Linear(sft.config.get_text_config().hidden_size, 1, device=sft.device)
        # The critic starts at zero, so the first advantages are the rewards' and not its noise.
        nn.init.zeros_(self.value_head.weight)
        nn.init.zeros_(self.value_head.bias)
        switch_off_dropout(self)
        self._adapters = [weight for name, weight in self.named_parameters() if "lora_" in name]
        self._activate(_POLICY_ADAPTER)

    @property
    def trained_parts(self) -> tuple[Part, ...]:
        """The critic goes first, since the policy's advantages may need its values."""
        return ("critic", "policy") if self.separate else ("policy",)

    @staticmethod
    def is_critic(parameter_name: str) -> bool:
        return not {"critic", "value_head"}.isdisjoint(parameter_name.split("."))

    def acting(self) -> Any:
        """The policy, as a language model to sample from or save."""
        self._activate(_POLICY_ADAPTER)
        return self.policy

    def forward(self, batch: Batch, part: Part) -> Prediction:
        if part == "reference":
            with self._reference() as reference:
                return Prediction(likelihood.log_probs(reference, batch, self.temperature), None)
        if part == "critic":
            self._activate(_CRITIC_ADAPTER)
            trunk: Any = self.policy.get_base_model().base_model if self.lora else self.critic
            return Prediction(
                None, self._values(trunk(**batch.inputs, use_cache=False).last_hidden_state, batch)
            )
        log_probs, output = likelihood.forward(
            self.acting(), batch, self.temperature, output_hidden_states=not self.separate
        )
        return Prediction(log_probs, None if self.separate else self._values(output.hidden_states[-1], batch))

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
        self._activate(_POLICY_ADAPTER)

    def _activate(self, adapter: str) -> None:
        if self.lora and self.policy.active_adapter != adapter:
            self.policy.set_adapter(adapter)
        for weight in self._adapters:  # PEFT freezes every adapter but the active one.
            weight.requires_grad_(True)
