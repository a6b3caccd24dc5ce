"""DeepSpeed config files. They say how to shard; the recipe says how to train."""

import json
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from tutorloop.records import UserError
from tutorloop.records.errors import located
from tutorloop.records.files import find_shipped
from tutorloop.records.text import reading

DEFAULT_CONFIG = "zero2"

# The Trainer fills each in, from the recipe, the number of ranks and the device.
_FILLED: dict[str, Any] = {
    "train_batch_size": "auto",
    "train_micro_batch_size_per_gpu": "auto",
    "gradient_accumulation_steps": "auto",
    "gradient_clipping": "auto",
    "bf16": {"enabled": "auto"},
    "fp16": {"enabled": "auto"},
}


@dataclass(frozen=True)
class ZeroConfig:
    content: dict[str, Any]

    @classmethod
    def read(cls, name: str) -> Self:
        """A shipped config by name, or a file."""
        path = find_shipped(name, "configs/deepspeed", ".json", "DeepSpeed config")
        with reading(path) as file:
            text = file.read()
        with located(path):
            try:
                content = json.loads(text)
            except (ValueError, RecursionError) as error:
                raise UserError(f"not valid JSON ({error}); check its commas and brackets") from error
            _check(content)
        return cls(content)

    @property
    def sharding(self) -> dict[str, Any]:
        return {key: value for key, value in self.content["zero_optimization"].items() if value is not None}

    @property
    def stage(self) -> int:
        return int(self.sharding["stage"])

    def offloads(self, what: str) -> bool:
        """`what` is `optimizer` or `param`."""
        return self.sharding.get(f"offload_{what}", {}).get("device") in ("cpu", "nvme")

    def for_trainer(self) -> dict[str, Any]:
        """A copy, since the Trainer writes into it."""
        return deepcopy(_FILLED | self.content | {"zero_optimization": self.sharding})


def _check(content: object) -> None:
    sharding = content.get("zero_optimization") if isinstance(content, dict) else None
    if not (isinstance(content, dict) and isinstance(sharding, dict) and sharding.get("stage") in (2, 3)):
        raise UserError("zero_optimization.stage must be 2 or 3; `tutorloop init` copies examples")
    for section in ("optimizer", "scheduler"):
        if section in content:
            raise UserError(f"{section}: the recipe decides this; remove the section")
    for key, auto in _FILLED.items():
        value = content.get(key, auto)
        if isinstance(auto, dict) and isinstance(value, dict):
            key, value, auto = f"{key}.enabled", value.get("enabled"), "auto"
        if value != auto and (key, value) != ("fp16.enabled", False):
            raise UserError(f"{key}: the recipe and the device decide this; write {json.dumps(auto)}")
