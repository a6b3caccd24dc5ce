import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorloop.records import Log, UserError
from tutorloop.records.files import read_records, shipped, write_records, writing

LINE = json.dumps({"turns": [{"role": "student", "content": "三加四是几？"}]}, ensure_ascii=False)


def test_every_kind_of_record_is_read_back_as_it_was_written(tmp_path):
    records = [record for path in shipped("examples").glob("*.jsonl") for record in read_records(path)]
    write_records(tmp_path / "all.jsonl", records)
    again = list(read_records(tmp_path / "all.jsonl"))
    assert [record.model_dump() for record in again] == [record.model_dump() for record in records]
    assert len({record.kind for record in again}) == 5


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_survives_a_file(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    write_records(path, [Log(turns=[{"role": "student", "content": f"<{text}>"}])])
    assert [log.turns[0].content for log in read_records(path)] == [f"<{text}>"]


def test_a_file_saved_on_windows_reads_as_a_clean_one(tmp_path):
    (tmp_path / "clean").write_text(f"{LINE}\n", encoding="utf-8")
    (tmp_path / "saved").write_text(f"\r\n{LINE}  \r\n\r\n", encoding="utf-8-sig")
    assert list(read_records(tmp_path / "saved")) == list(read_records(tmp_path / "clean"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{LINE}\n{LINE[:-3]}".encode(), "line 2: not JSON"),
        (f'{LINE}\n\n{{"turns": []}}'.encode(), "line 3: log.turns"),
        (b"[1]", "line 1: "),
        (b"[" * 100_000, "line 1: not JSON"),
        (LINE.encode("gb18030"), "save it as UTF-8"),
    ],
    ids=["cut off", "no turns", "not an object", "nested", "GB18030"],
)
def test_a_bad_line_is_named(tmp_path, content, message):
    (tmp_path / "logs.jsonl").write_bytes(content)
    with pytest.raises(UserError, match=rf"logs\.jsonl.*{message}"):
        list(read_records(tmp_path / "logs.jsonl"))


def test_records_are_for_their_owner_alone_even_over_a_file_that_was_not(tmp_path):
    path = tmp_path / "logs.jsonl"
    path.touch()
    path.chmod(0o644)
    write_records(path, [])
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_file_has_no_name_while_it_is_written(tmp_path):
    with writing(tmp_path / "file") as file:
        file.write("一\r\n" * 10_000)
        file.flush()
        assert not list(tmp_path.iterdir())
    assert (tmp_path / "file").read_bytes() == "一\r\n".encode() * 10_000


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")

    def fail():
        with writing(path) as file:
            file.write("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert {found.name: found.read_text() for found in tmp_path.iterdir()} == {"file": "old"}
