import json
from pathlib import Path

import pytest

from benchmark import InputError
from benchmark.report.records import read_record, read_records, save_record

STORED = sorted((Path(__file__).parents[1] / "stored").glob("record-format-*.json"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_record_of_every_format_opens_whole(path):
    assert read_record(path).model_dump(mode="json", exclude_unset=True) == json.loads(path.read_text())


def test_only_a_rerun_with_as_many_seeds_replaces_a_record(make_record):
    first, again = make_record([1, 2], [1, 2]), make_record([3, 4], [3, 4])
    failed = again.model_copy(update={"status": "failed", "scores": []})
    for record, expected in [(first, first), (make_record([1], [1]), first), (failed, first), (again, again)]:
        save_record(record, Path())
        assert read_records([Path()]) == [expected]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:99], "not a record"),
        (lambda text: "[]", "not a record"),
        (lambda text: text.replace('"seeds": 2', '"seeds": 3'), "seeds are missing"),
        (lambda text: text.replace('"format": 1', '"format": 99'), "upgrade"),
        (lambda text: text, "same cell"),
    ],
)
def test_a_bad_record_is_named(damage, message):
    Path("good.json").write_text(STORED[0].read_text())
    Path("odd.json").write_text(damage(STORED[0].read_text()))
    with pytest.raises(InputError, match=rf"odd\.json.*{message}"):
        read_records([Path()])
