"""How often masking changes real text that it should leave, and how many real names it finds.

    python benchmarks/masking.py FOLDER [--split dev]

FOLDER is from `tutorloop data download`, with TAL-SCQ5K's Chinese test file added in tal-scq5k.
Every person below is a placeholder. The rules were written on
the `dev` texts; report `test`.
"""

import argparse
import csv
import json
import re
from collections import Counter
from pathlib import Path

from tutorloop.importers import Report
from tutorloop.importers.draft import Draft
from tutorloop.importers.privacy.masking import mask
from tutorloop.importers.privacy.people import person_named
from tutorloop.importers.privacy.pseudonyms import Names
from tutorloop.records import Exercise, Turn

# Names that are also words, which is the worst case.
ROSTER = """Will Long, May Price, Mark Field, Max Page, Bill Weeks, Rose Green, Grace Young, Hope Day,
Ray Rice, Penny Brown, April Baker, Miles Cook, Drew Banks, Don He, Min So, Pat Example (Year 7),
高峰, 高明, 方程, 张三, 李明, 王中心, 李成正, 黄金, 白云, 于心, 周天, 马上飞, 田野, 李文静, 张一鸣,
刘思源, 陈向上, 王大力, 林长江, 何平"""


def rows(path):
    text = path.read_text(encoding="utf-8")
    return json.loads(text) if path.suffix == ".json" else [json.loads(line) for line in text.splitlines()]


def dialogues(folder, split):
    """Each set's name, a problem or None, and the texts about it."""
    half = slice(split == "test", None, 2)
    for row in rows(folder / "gsm8k" / ("test.jsonl" if split == "test" else "train.jsonl")):
        yield "GSM8K", row["question"], [row["question"], row["answer"]]
    with (folder / "mgsm" / "mgsm_zh.tsv").open(encoding="utf-8") as file:
        for question, _ in list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[half]:
            yield "MGSM (Chinese), as turns", None, [question]
    for row in rows(folder / "cmath" / "cmath_dev.jsonl")[half]:
        yield "CMATH, as turns", None, [row["input"]]
    for row in rows(folder / "tal-scq5k" / "ch_single_choice_test_2K.jsonl")[half]:
        yield "TAL-SCQ5K, as turns", None, [row["problem"], *row["answer_analysis"]]
    for row in rows(folder / "mathdial" / "test.jsonl")[half]:
        yield "MathDial", row["question"], turns_of(row)
    for row in rows(folder / "bridge" / ("test.json" if split == "test" else "train.json")):
        yield "Bridge", None, [turn["text"] for turn in (*row["c_h"], *row["c_r"], *row["c_r_"])]


def turns_of(row):
    return [re.sub(r"^\w+: (\(\w+\))?", "", turn) for turn in row["conversation"].split("|EOM|")]


def masked_texts(people, question, texts):
    """As `data import` masks a dialogue."""
    turns = [Turn(role="student", content=text) for text in texts]
    draft = Draft("chat", turns, question and Exercise(question=question))
    mask(draft, people, True, Report())
    return [turn.content for turn in draft.turns]


def changes(text, masked):
    """What each mask replaced."""
    kept = map(re.escape, re.split(r"\[(?:NAME-[A-Z]{8}|PHONE|EMAIL|ID|ACCOUNT|ADDRESS|BIRTHDAY)]", masked))
    found = re.fullmatch("(.+?)".join(kept), text, re.DOTALL)
    return [
        text[max(0, start - 25) : start] + f"«{text[start:end]}»" + text[end : end + 25]
        for start, end in found.regs[1:]
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--show", action="store_true", help="print every change")
    given = parser.parse_args()
    roster = Names([person_named("", name.strip()) for name in ROSTER.split(",")], b"key", Report())
    texts, changed = Counter(), {"no roster": Counter(), "roster": Counter()}
    for name, question, said in dialogues(given.folder, given.split):
        said = [text.strip() for text in said if text.strip()]
        texts[name] += len(said)
        for arm, people in (("no roster", None), ("roster", roster)):
            for text, masked in zip(said, masked_texts(people, question, said), strict=True):
                changed[arm][name] += masked != text
                if given.show and masked != text:
                    print(name, arm, changes(text, masked))
    print("| Set | Texts | Changed with no roster | Changed with the roster |\n|---|---|---|---|")
    for name, count in texts.items():
        print(f"| {name} | {count:,} | {changed['no roster'][name]} | {changed['roster'][name]} |")

    written, left = 0, Counter()
    for row in rows(given.folder / "mathdial" / "test.jsonl")[given.split == "test" :: 2]:
        name = row["student_profile"].split()[0]
        if name in row["question"]:
            continue
        people, said = Names([person_named("", name)], b"key", Report()), "\n".join(turns_of(row))
        written += len(re.findall(rf"(?i)\b{name}\b", said))
        for case, typed in (("as written", said), ("in lower case", said.lower())):
            left[case] += len(re.findall(rf"(?i)\b{name}\b", *masked_texts(people, row["question"], [typed])))
    print(f"\nOf {written} uses of a MathDial student's name, these were left in: {dict(left)}")


if __name__ == "__main__":
    main()
