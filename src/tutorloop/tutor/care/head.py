"""The classifiers over the encoder's vectors, and the file that holds them."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from tutorloop.records import UserError
from tutorloop.records.files import replacing
from tutorloop.tutor.care.examples import KINDS
from tutorloop.tutor.care.machine import Floats, Machine

SHIPPED_HEAD = Path(__file__).with_name("head.safetensors")
LAYERS = (6, 10, 12)
"""The middle layers keep who did what to whom, which the last one blurs."""
EXITS = (2, 5)
"""The layers after which a plainly harmless text goes no further."""
PROBE = "Is this the same encoder? 是同一个吗？"


@dataclass(frozen=True)
class Head:
    full: Machine
    """It reads `LAYERS`, and scores above 0 on the side of the signs."""
    kinds: NDArray[np.int8]
    """For each of its support vectors, the place in `KINDS`, or -1 for a harmless one."""
    exits: dict[int, Machine]
    """Each reads one layer of `EXITS`. Held out, no sign that `full` finds scored below 0."""
    skim: Floats
    """The weights, and last the bias, of a logistic regression over mean input embeddings."""
    probe: Floats
    """The vector of `PROBE`, by which another encoder is noticed."""
    examples: NDArray[np.uint8]
    """A digest of the messages that it was fitted to."""

    def judge(self, vectors: Floats) -> tuple[Floats, list[str]]:
        """For each, its score, and the kind of the nearest signs."""
        near = self.full.nearness(vectors)
        votes = np.stack([(near[:, self.kinds == kind] ** 4).sum(1) for kind in range(len(KINDS))])
        return self.full.scores(near), [KINDS[kind] for kind in votes.argmax(0)]

    def clears(self, layer: int, vectors: Floats) -> NDArray[np.bool_]:
        """Which are so plainly harmless at this layer that the rest of the encoder need not read them."""
        machine = self.exits[layer]
        return machine.scores(machine.nearness(vectors)) < 0

    def suspicion(self, token_means: Floats) -> Floats:
        """Rough log odds of a sign. They choose which pieces of a message are worth encoding."""
        odds: Floats = (token_means * self.skim[:-1]).sum(1) + self.skim[-1]
        return odds

    def save(self, path: Path) -> None:
        arrays = asdict(self)
        for prefix, machine in {"full": arrays.pop("full"), **arrays.pop("exits")}.items():
            arrays |= {f"{prefix}.{name}": array for name, array in machine.items()}
        with replacing(path) as partial:
            partial.write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            parts: dict[str, Any] = load(path.read_bytes())
            full, *exits = (
                Machine(*(parts.pop(f"{prefix}.{field.name}") for field in fields(Machine)))
                for prefix in ("full", *EXITS)
            )
            return cls(full=full, exits=dict(zip(EXITS, exits, strict=True)), **parts)
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}; check `care.head`") from error
        except (SafetensorError, KeyError, TypeError) as error:
            raise UserError(f"{path}: this is not a head; make one with `tutorloop care fit`") from error
