"""Time and peak memory of `tutorloop data import` on generated logs of growing size."""

import csv
import os
import random
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import cyclopts

Kind = Literal["csv", "transcript", "xlsx"]

HEADER = ("conversation_id", "turn", "speaker", "text")
TURNS_EACH = 10
AT_ONCE = 50
SPEECH = (
    "Let us look at it again. If one box holds {a} pencils, how many pencils are there in {b} boxes?",
    "I think it is {a} × {b}, because every box has the same number, but I am not sure how to carry.",
    "我们再看一遍题目。每盒有{a}支铅笔，一共有{b}盒，你打算先算什么？为什么这样算？",
    "Well done, Ada. Now check {a} + {b} by another method, and tell me what you notice about it.",
)


def rows(turns: int) -> Iterator[tuple[str, int, str, str]]:
    """Fifty conversations at a time are interleaved, as in a server's log."""
    chance = random.Random(0)
    for number in range(turns):
        batch, within = divmod(number, TURNS_EACH * AT_ONCE)
        turn, seat = divmod(within, AT_ONCE)
        text = chance.choice(SPEECH).format(a=chance.randrange(1000), b=chance.randrange(1000))
        if chance.random() < 0.01:
            text += " Write to ada@example.org."
        yield f"c{batch * AT_ONCE + seat}", turn + 1, "student" if turn % 2 else "teacher", text


def write_csv(path: Path, turns: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER)
        writer.writerows(rows(turns))


def write_transcript(path: Path, turns: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        for _, batch in groupby(rows(turns), key=lambda row: int(row[0][1:]) // AT_ONCE):
            for name, conversation in groupby(sorted(batch), key=lambda row: row[0]):
                file.write(f"\nConversation {name}\n")
                file.writelines(f"{speaker}: {text}\n" for _, _, speaker, text in conversation)


def write_xlsx(path: Path, turns: int) -> None:
    """With the texts in a table of shared strings, as Excel writes them."""
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="r" Type="' + office + '/{}" Target="{}"/></Relationships>'
    inline = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("_rels/.rels", link.format("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", link.format("worksheet", "worksheets/sheet1.xml"))
        sheets = '<sheets><sheet name="logs" sheetId="1" r:id="r"/></sheets>'
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}">{sheets}</workbook>')
        with book.open("xl/sharedStrings.xml", "w") as part:
            part.write(b"<sst>")
            part.writelines(f"<si><t>{row[3]}</t></si>".encode() for row in rows(turns))
            part.write(b"</sst>")
        with book.open("xl/worksheets/sheet1.xml", "w") as part:
            part.write(f"<worksheet><sheetData><row>{''.join(map(inline, HEADER))}</row>".encode())
            for at, (name, turn, speaker, _) in enumerate(rows(turns)):
                cells = f'{inline(name)}<c><v>{turn}</v></c>{inline(speaker)}<c t="s"><v>{at}</v></c>'
                part.write(f"<row>{cells}</row>".encode())
            part.write(b"</sheetData></worksheet>")


def main(
    *, turns: tuple[int, ...] = (100_000, 1_000_000), kind: tuple[Kind, ...] = ("csv", "transcript", "xlsx")
) -> None:
    """Print a row for each kind and size of file. Masking is on, with a roster of 1,000 names.

    Parameters
    ----------
    turns
        The sizes to try.
    kind
        The kinds of file to try.
    """
    writers = {"csv": write_csv, "transcript": write_transcript, "xlsx": write_xlsx}
    print("| File | Turns | Size (MB) | CPU time (s) | Wall time (s) | Peak memory (MB) |")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as name:
        folder = Path(name)
        names = (
            f"Pupil{n:03} Sample{n:03}".translate(str.maketrans("0123456789", "abcdefghij"))
            for n in range(999)
        )
        (folder / "roster.txt").write_text("\n".join(["Ada Example", *names]))
        for each in kind:
            for count in turns:
                path = folder / f"logs.{each}"
                writers[each](path, count)
                cpu, wall, peak = measure(path, "transcript" if each == "transcript" else "table")
                size = path.stat().st_size / 1e6
                print(
                    f"| {each} | {count:,} | {size:.0f} | {cpu:.0f} | {wall:.0f} | {peak:.0f} |", flush=True
                )


def measure(path: Path, format: str) -> tuple[float, float, float]:
    """CPU seconds, wall seconds and peak megabytes of one import, in a process of its own."""
    program = Path(sys.executable).with_name("tutorloop")
    command: list[str | Path] = [program, "data", "import", path, "--format", format]
    command += ["--roster", path.with_name("roster.txt"), "--out", path.with_name("out.jsonl")]
    started = time.monotonic()
    environment = os.environ | {"TUTORLOOP_PSEUDONYM_KEY": "a key for the benchmark"}
    with subprocess.Popen(command, env=environment, stdout=sys.stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("the import failed")
    return usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss * 1024 / 1e6


if __name__ == "__main__":
    cyclopts.run(main)
