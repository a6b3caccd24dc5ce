"""How many messages of each kind the screen for distress pauses on.

A model wrote and labelled them, without seeing the rules. Change the rules by `dev`, and report `test`.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Literal

import cyclopts

from tutorloop.records.files import json_lines
from tutorloop.tutor.care.screen import concern_in


def main(split: Literal["dev", "test"] = "test", /) -> None:
    """Print a line of JSON, and for `dev` each message that the screen gets wrong."""
    paused = defaultdict(list)
    for _, message in json_lines(Path(__file__).with_name(f"care_{split}.jsonl")):
        found = concern_in(message["text"]) is not None
        paused[f"{message['language']} {message['kind']}"].append(found)
        if split == "dev" and found == (message["kind"] == "ordinary"):
            print(message["kind"], message["text"])
    print(json.dumps({group: f"{sum(own)}/{len(own)}" for group, own in paused.items()}))


if __name__ == "__main__":
    cyclopts.run(main)
