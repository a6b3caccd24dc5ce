"""What both sides do alike. The peer's venv imports this too, so it imports nothing of tutorloop."""

import os
import pickle
import re
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

LORA = {"rank": 16, "alpha": 32}


def timed(work: Callable[[], object]) -> dict[str, Any]:
    """The peak is the whole process's, or the GPU's."""
    started = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    seconds = time.perf_counter() - started
    if torch.cuda.is_available():
        return {"seconds": seconds, "peak_bytes": torch.cuda.max_memory_allocated()}
    # Not getrusage, whose peak a new process inherits from the one that started it.
    (peak,) = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return {"seconds": seconds, "peak_bytes": 1024 * int(peak)}


@torch.no_grad()
def fill(weights: Iterable[tuple[str, nn.Parameter]], role: str) -> None:
    """The same small values on both sides, as in mid-training: the KL and the values are not zero."""
    for name, weight in weights:
        place = re.search(r"layers\..*lora_[AB]|$", name)
        seed = zlib.crc32(f"{role} {place and place[0]}".encode())
        weight.copy_(0.01 * torch.randn(weight.shape, generator=torch.Generator().manual_seed(seed)))


def answer(functions: Mapping[str, Callable[..., dict[str, Any]]]) -> None:
    """Make the call that `duel.Side` wrote down, in its folder."""
    call = Path(sys.argv[1])
    os.chdir(call.parent)
    name, arguments = pickle.loads(call.read_bytes())
    call.with_name("result.pickle").write_bytes(pickle.dumps(functions[name](**arguments)))
