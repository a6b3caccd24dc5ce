"""The samples are model-written, in the publishers' formats. None of their text is from a public set."""

import json
import zipfile
from datetime import datetime
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from tutorloop.importers import Options, import_files


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parent / "samples"


@pytest.fixture(scope="session")
def first_row(samples):
    """A fresh copy of a sample's first row."""

    def read(name):
        text = (samples / name).read_text(encoding="utf-8")
        return json.loads(text)[0] if name.endswith(".json") else json.loads(text.split("\n")[0])

    return read


@pytest.fixture(scope="session")
def import_rows(tmp_path_factory):
    """Write rows as a format's publisher does, and import them."""
    path = tmp_path_factory.mktemp("rows") / "rows"

    def run(format, *rows):
        in_an_array = format in ("bridge", "mrbench", "stepverify")
        path.write_text(json.dumps(rows) if in_an_array else "\n".join(map(json.dumps, rows)))
        return import_files([path], format)

    return run


@pytest.fixture(autouse=True)
def _no_key_of_the_users(monkeypatch):
    monkeypatch.setenv("TUTORLOOP_PSEUDONYM_KEY", "a key for the tests only")


@pytest.fixture(scope="session")
def own(tmp_path_factory):
    """Import text or bytes as a user's file. A roster or a bank may be given as text too."""
    folder = tmp_path_factory.mktemp("own")

    def saved(name, content):
        if isinstance(content, Path):
            return content
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    def run(format, content, **options):
        files = {name: saved(f"{name}.csv", options[name]) for name in {"roster", "problems"} & {*options}}
        return import_files([saved("logs", content)], format, Options(**options | files))

    return run


@pytest.fixture(scope="session")
def said():
    """An import's dialogues, each a list such as ["t Hello", "s Hi"]."""
    return lambda imported: [[f"{t.role[0]} {t.content}" for t in log.turns] for log in imported.records]


@pytest.fixture
def workbook(tmp_path):
    """Write sheets of rows as a small xlsx. A sheet whose name starts with _ is hidden."""
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>' if value else ""
        if isinstance(value, datetime):
            days = (value - datetime(1899, 12, 30)).total_seconds() / 86_400
            return f'<c r="{place}" s="1"><v>{days}</v></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    def write(sheets, before="", after=""):
        listed, links = "", ""
        with zipfile.ZipFile(tmp_path / "logs.xlsx", "w") as book:
            for at, (name, rows) in enumerate(sheets.items(), 1):
                state = "hidden" if name.startswith("_") else "visible"
                listed += f'<sheet name="{name}" sheetId="{at}" state="{state}" r:id="r{at}"/>'
                links += f'<Relationship Id="r{at}" Type="{office}/worksheet" Target="worksheets/{at}.xml"/>'
                cells = (
                    "".join(cell(f"{chr(65 + column)}{number}", value) for column, value in enumerate(row))
                    for number, row in enumerate(rows, 1)
                )
                data = "".join(f"<row>{row}</row>" for row in cells)
                sheet = f"<worksheet>{before}<sheetData>{data}</sheetData>{after}</worksheet>"
                book.writestr(f"xl/worksheets/{at}.xml", sheet)
            main = f'<Relationship Id="r" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
            book.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
            book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
            book.writestr(
                "xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
            )
            styles = '<cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>'
            book.writestr("xl/styles.xml", f"<styleSheet>{styles}</styleSheet>")
        return tmp_path / "logs.xlsx"

    return write
