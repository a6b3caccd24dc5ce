"""The encoding of a file that a person saved."""

from pathlib import Path

from charset_normalizer import from_path

# What Excel and Notepad write on English and Chinese systems. A longer list misreads short files:
# three names in GBK also read well as UTF-16 with no byte-order mark.
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def encoding_of(path: Path) -> str | None:
    # Maths is dense in symbols, which the default threshold takes for a wrong decoding.
    matches = from_path(path, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    # They come best first, but text that is valid UTF-8 is UTF-8, however odd it looks.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    return match.encoding if match is not None else None
