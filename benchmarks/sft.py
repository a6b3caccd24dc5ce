"""One pass over eight random MathDial dialogues, beside TRL's SFTTrainer with a row for each teacher turn.

Both sides train LoRA in one update. The peer gets the text that a server would build from the chat template.
"""

import random
import sys
from pathlib import Path

import cyclopts
from public import public_data
from speed.duel import MODEL, Side, alternate, ratios, report
from speed.measuring import LORA

from tutorloop.importers import import_files
from tutorloop.modeling.loading import locate
from tutorloop.modeling.rendering import Renderer
from tutorloop.skills.examples import Example, examples_of
from tutorloop.training.settings import SftSettings
from tutorloop.training.sft_data import screen, sft_data

DIALOGUES = 8


def main(data_dir: Path | None = None, /, *, model: str = MODEL, rounds: int = 1) -> None:
    """Print a line of JSON. It exits 1 if our tokens are not those that are served.

    Parameters
    ----------
    data_dir
        Laid out by `tutorloop data download`.
    model
        A hub name or a folder.
    rounds
        How many times the peer runs.
    """
    folder = locate(model).resolve()
    renderer = Renderer.load(folder)
    settings = SftSettings.model_validate({"sources": {"mathdial": 1}, "lora": LORA, "batch_size": DIALOGUES})
    logs = import_files(sorted(public_data(data_dir, "mathdial").glob("*.jsonl")), "mathdial").records
    kept = [log for log, fault in zip(logs, screen(logs, settings.filter), strict=True) if not fault]
    chosen = random.Random(0).sample(kept, DIALOGUES)
    data = sft_data({"mathdial": chosen}, settings, renderer, seed=0)
    rows = [served(example, renderer) for log in chosen for example in examples_of(log)]

    ours, peer = alternate(
        Side("ours.sft", {"model": folder, "data": data, "settings": settings}),
        Side("peer.sft", {"model": folder, "rows": rows}),
        rounds,
    )
    equal = sorted(own.ids for shown in data.demonstrations for own in shown.examples) == peer[0]["ids"]
    checks = {"tokens_equal": equal, "loss_difference": abs(ours[0]["loss"] - peer[0]["loss"])}
    tokens = {"ours": data.tokens, "peer": sum(map(len, peer[0]["ids"]))}
    report(ratios(ours, peer) | checks | {"turns": len(rows), "tokens": tokens})
    if not equal:
        sys.exit("The tokens that were trained are not those that are served")


def served(example: Example, renderer: Renderer) -> dict[str, str]:
    messages = renderer.prompting.render(example.input)
    prompt = renderer.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    return {"prompt": prompt, "completion": example.output + renderer.tokenizer.decode(renderer.end_of_turn)}


if __name__ == "__main__":
    cyclopts.run(main)
