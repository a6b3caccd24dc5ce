"""Markdown, text and PDF files as passages that are short enough for a prompt."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tutorloop.importers.limits import check_size
from tutorloop.importers.own.decoding import text_lines
from tutorloop.importers.report import Report
from tutorloop.importers.text import as_seen
from tutorloop.records import UserError
from tutorloop.tutor.courses.course import Passage
from tutorloop.tutor.courses.withholding import may_head_a_key

SUFFIXES = (".md", ".markdown", ".txt", ".pdf")

_LONGEST = 600  # Bytes of UTF-8: about 100 English words, or 200 Chinese characters.
# What fonts put in a PDF for plain characters: Kangxi radicals, and ligatures.
_LOOKALIKE = re.compile("[\u2f00-\u2fd5\ufb00-\ufb06]")
_HEADING = re.compile(r"(#{1,6})\s+(.*?)[\s#]*")
_PIECE = re.compile(r".{1,150}?(?:[.!?](?=\s)|[。！？\n]|$)|.{1,150}\s|.{1,150}", re.DOTALL)


def passages_of(path: Path, name: str, encoding: str | None = None) -> Iterator[Passage]:
    sections = _pages(path) if path.suffix.lower() == ".pdf" else _sections(path, encoding)
    for place, text in sections:
        yield from (Passage(file=name, place=place, text=part) for part in split(text))


def split(text: str) -> Iterator[str]:
    """Between paragraphs where it can, then between sentences, then between words. No text is lost."""
    passage = ""
    for paragraph in re.split(r"\n\s*\n", text.strip()):
        whole = len(paragraph.encode()) <= _LONGEST
        for number, piece in enumerate([paragraph] if whole else _PIECE.findall(paragraph)):
            joined = passage + ("" if number else "\n\n") + piece
            if len(joined.strip().encode()) > _LONGEST and passage.strip():
                yield passage.strip()
                joined = piece
            passage = joined
    if passage.strip():
        yield passage.strip()


def _sections(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    """A heading with nothing under it is its own text. An answer key is one section, with its subheadings."""
    heading, depth, lines, fenced = "", 0, list[str](), False
    for line in map(str.rstrip, text_lines(path, encoding, Report()) if path.stat().st_size else ()):
        fenced ^= line.startswith("```")
        found = None if path.suffix.lower() == ".txt" or fenced else _HEADING.fullmatch(line[:200])
        if found and not (len(found[1]) > depth and may_head_a_key(heading)):
            yield heading, "\n".join(lines).strip() or (heading if len(found[1]) <= depth else "")
            heading, depth, lines = found[2], len(found[1]), []
        else:
            lines.append(line)
    yield heading, "\n".join(lines).strip() or heading


def _pages(path: Path) -> list[tuple[str, str]]:
    from pypdf import PdfReader

    check_size(path)
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        texts = [page.extract_text() for page in PdfReader(path).pages]
    except Exception as error:  # A damaged file fails in many ways.
        raise UserError(f"{path}: cannot read this PDF ({error}); save it again, with no password") from error
    if not any(map(str.strip, texts)):
        raise UserError(f"{path}: there is no text in it; if it is a scan, run OCR on it first")
    return [
        (f"p. {number}", as_seen(_LOOKALIKE.sub(_character, text))) for number, text in enumerate(texts, 1)
    ]


def _character(found: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", found[0])
