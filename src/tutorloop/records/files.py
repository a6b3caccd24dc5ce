"""Reading users' files, and writing ours so that a reader never sees half of one."""

import hashlib
import io
import json
import os
import re
import shutil
import stat
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TextIO, TypeVar

from pydantic import TypeAdapter
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import SafeRepresenter
from ruamel.yaml.tokens import ScalarToken

from tutorloop.records.erased import barred_learners, learner_of
from tutorloop.records.errors import UserError, located
from tutorloop.records.kinds import AnyRecord
from tutorloop.records.progress import counted, say
from tutorloop.records.text import reading

_Content = TypeVar("_Content")

PRIVATE = 0o600
"""The mode of every file that may hold a learner's words or a secret: only its owner reads it."""
SHARED = 0o666
"""The mode of a model's files, from which the umask takes what the user does not share."""

_RECORD: TypeAdapter[AnyRecord] = TypeAdapter(AnyRecord)
_CUT = re.compile(r" #\d")
_TEX = re.compile(r"\$[^$\n]*(?<!\\)\\[a-z]{2}[^$\n]*\$")


def shipped(folder: str) -> Path:
    """One of the editable top-level folders, wherever the package is installed."""
    return Path(str(resources.files("tutorloop") / "shipped" / folder))


def find_shipped(name: str, folder: str, suffix: str, what: str) -> Path:
    """A shipped file by its bare name, or else the user's own by its path."""
    known = {path.stem: path for path in sorted(shipped(folder).glob(f"*{suffix}"))}
    if name in known:
        return known[name].resolve()
    if not Path(name).is_file():
        raise UserError(f"{name}: no such {what}; give a {suffix} file, or one of {', '.join(known)}")
    return Path(name)


def json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """Each non-blank line's place ("FILE, line N") and value."""
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            where = f"{path}, line {number}"
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise UserError(f"{where}: not JSON ({cause}); write one whole object a line") from error
            yield where, value


def read_yaml(path: Path) -> Any:
    with reading(path) as file:
        text = file.read()
    with located(path):
        return parse_yaml(text)


def read_as(kind: type[_Content], path: Path) -> _Content:
    """A YAML file, checked against a model or any other type."""
    content = read_yaml(path)
    with located(path):
        return TypeAdapter(kind).validate_python(content)


def parse_yaml(text: str, *, as_written: bool = False) -> Any:
    """YAML 1.2, in which a bare `no` is a word, `1e-4` a number, and a repeated key an error.

    `as_written` keeps every value as text, so that 007 and 3.10 stay as they are.
    """
    try:
        _refuse_spoilt_text(text)
        return YAML(typ="base" if as_written else "safe", pure=True).load(text)
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        cause = getattr(error, "problem", None) or error
        raise UserError(f"not valid YAML{where} ({cause}); check its keys, indents and brackets") from error


def _refuse_spoilt_text(text: str) -> None:
    """Valid YAML that does not say what a teacher meant by it."""
    for token in YAML(pure=True).scan(text) if _CUT.search(text) or _TEX.search(text) else ():
        if isinstance(token, ScalarToken):
            start, end, line = token.start_mark.index, token.end_mark.index, token.start_mark.line + 1
            if token.plain and _CUT.match(text, end):
                raise UserError(f"line {line}: YAML would drop all from the #; put the text in single quotes")
            if token.style == '"' and _TEX.search(text, start, end):
                raise UserError(f"line {line}: double quotes would spoil its backslashes; use single quotes")


class _Representer(SafeRepresenter):
    """Text with a dollar sign keeps its lines, since a `\\n` in double quotes would be taken for TeX."""


_Representer.add_representer(
    str,
    lambda writer, text: writer.represent_scalar(
        "tag:yaml.org,2002:str", text, style="|" if "$" in text and not text.isprintable() else None
    ),
)


def yaml_text(content: object) -> str:
    """What `parse_yaml` reads back, with keys in their order."""
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.Representer = _Representer
    writer.default_flow_style, writer.width = False, 1000
    writer.representer.sort_base_mapping_type_on_output = False
    writer.dump(content, text)
    return text.getvalue()


def read_records(path: Path, left_out: Counter[str] | None = None) -> Iterator[AnyRecord]:
    """The records of a JSON Lines file. A line with no `kind` is a log.

    Those of learners who were erased or withdrew consent are counted in `left_out`, or else on stderr.
    """
    barred, counts = barred_learners(), Counter[str]()
    for where, value in json_lines(path):
        with located(where):
            written = {"kind": "log", **value} if isinstance(value, dict) else value
            record = _RECORD.validate_python(written, context=left_out)  # It counts reasoning there.
        if reason := barred.get(learner_of(record) or ""):
            counts[reason] += 1
        else:
            yield record
    for reason, count in counts.items():
        if left_out is None:
            say(f"{path}: left out {counted(count, 'record')} of {reason}")
        else:
            left_out[f"record of {reason}"] += count


def write_records(path: Path, records: Iterable[AnyRecord]) -> None:
    with writing(path) as file:
        for record in records:
            header = {"schema_version": record.schema_version, "kind": record.kind}
            file.write(
                json.dumps(header | record.model_dump(mode="json", exclude_none=True), ensure_ascii=False)
            )
            file.write("\n")


@contextmanager
def replacing(path: Path, mode: int = PRIVATE) -> Iterator[Path]:
    """An empty file beside `path`, which takes its name at the end. After an error, `path` is as it was."""
    partial = _folder_for(path) / f".{path.name}.{uuid.uuid4().hex}"
    try:
        partial.touch(mode)
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(path: Path, mode: int = PRIVATE) -> Iterator[TextIO]:
    """For a file that takes long to write. It has no name until it is whole, so a kill leaves nothing."""
    with TemporaryFile("w+", encoding="utf-8", newline="", dir=_folder_for(path)) as unnamed:
        yield unnamed
        unnamed.seek(0)
        with replacing(path, mode) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            shutil.copyfileobj(unnamed, file)


def write_text(path: Path, text: str, mode: int = PRIVATE) -> None:
    with replacing(path, mode) as partial:
        partial.write_text(text, encoding="utf-8")


def _folder_for(path: Path) -> Path:
    if path.is_dir():
        raise UserError(f"{path} is a folder; give a file's name")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.parent


def share_weights(folder: Path) -> None:
    """Give the weights in a model's folder the umask's mode. safetensors writes them for the owner alone."""
    os.umask(umask := os.umask(0o077))  # It can only be read by setting it.
    for path in folder.glob("*.safetensors"):
        path.chmod(SHARED & ~umask)


def private_folder(path: Path) -> Path:
    """Make a folder that only its owner may enter, or close one of ours that is there.

    It is for files that a library writes. Folders above it follow the umask.
    """
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    keep_private(path)
    return path


def keep_private(path: Path) -> None:
    """Take from others what they may do with a file or folder of this user's."""
    found = path.stat()
    if found.st_uid == os.getuid() and found.st_mode & 0o077:
        path.chmod(stat.S_IMODE(found.st_mode) & ~0o077)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_hashes(folder: Path) -> dict[str, str]:
    """SHA-256 by name, for the files directly in `folder`."""
    return {path.name: file_hash(path) for path in sorted(folder.iterdir()) if path.is_file()}
