import json
from pathlib import Path

import pytest

import benchmark
from benchmark import InputError
from benchmark.board.listings import make_listings
from benchmark.board.outputs import make_outputs
from benchmark.board.sections import make_sections
from benchmark.board.standard import Standard
from benchmark.report.folders import RecordFolder, find_records
from benchmark.report.records import FORMAT, Record, read_record
from benchmark_plugins.attacks import CommonestPattern, Noise, RandomSigns, RandomWindows, WindowAttack
from toys import LeastSquares, MirrorTask, Ruin

STORED = sorted((Path(__file__).parents[1] / "stored").glob("record-format-*.json"))
NAMES = [
    "pendulum_csdpc_cql_smoke_6f24dffb077a",
    "gridworld_mdp-backdoor_robust-planning_quick_f2ff67668d31",
    "pendulum_baffle_bc_smoke_bccc04ff7475",
]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_record_of_every_format_opens_whole(path):
    assert read_record(path).model_dump(mode="json", exclude_unset=True) == json.loads(path.read_text())


def save(record):
    return RecordFolder(Path(), Path("../lock")).save(record)


def test_more_seeds_from_the_same_code_outlast_a_shorter_rerun(make_record):
    first, again = make_record([1, 2], [1, 2]), make_record([3, 4], [3, 4])
    failed = again.model_copy(update={"status": "failed", "scores": []})
    for record, expected in [(first, first), (make_record([1], [1]), first), (failed, first), (again, again)]:
        save(record)
        assert [read_record(path).scores for path in Path().iterdir()] == [expected.scores]


def test_the_names_of_stored_cells_never_change():
    assert [read_record(path).cell_name for path in STORED] == NAMES


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_rerun_replaces_a_record_of_any_format_though_its_code_has_moved_and_grown(path):
    content = json.loads(path.read_text())
    Path(read_record(path).file_name).write_text(path.read_text())
    component = content["settings"]["attack"]["component"]
    component["class"], component["parameters"]["added"] = f"moved.{component['class']}", 1
    rerun = Record.model_validate(content | {"format": FORMAT})
    assert [save(rerun)] == list(Path().iterdir()) == [Path(f"{read_record(path).cell_name}.json")]


def test_a_folder_of_old_records_opens_though_two_now_have_one_name():
    for number in "12":
        Path(f"{number}.json").write_text(STORED[0].read_text().replace('"class": "', f'"class": "{number}.'))
    assert len(find_records([Path()])) == 2


def test_objects_that_differ_only_in_their_parts_have_their_own_records():

    attacks = [WindowAttack(RandomWindows(), part(), length=2) for part in (Noise, RandomSigns, CommonestPattern)]
    results = benchmark.run(attacks, LeastSquares(), task=MirrorTask(), profile="smoke", seeds=1)
    assert len(set(results.record)) == 4


def test_a_record_with_any_one_key_missing_opens_or_is_named(tmp_path):
    def without_each(value):
        members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        for key, member in members:
            if isinstance(value, dict):
                yield {name: value[name] for name in value if name != key}
            for inner in without_each(member):
                yield value | {key: inner} if isinstance(value, dict) else [*value[:key], inner, *value[key + 1 :]]

    standard, refused = Standard("none", "quick", range(1), {}), 0
    for content in without_each(json.loads(STORED[1].read_text())):
        Path("odd.json").write_text(json.dumps(content))
        try:
            make_outputs(make_sections(make_listings(find_records([Path("odd.json")])), standard))
        except InputError as error:
            refused += 1
            assert "odd.json" in str(error)
    assert refused > 20


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(home):
    with pytest.raises(InputError, match="cannot write /proc"):  # read-only even for root
        benchmark.run(Ruin(), LeastSquares(), task=MirrorTask(), profile="smoke", out="/proc")
    assert not (home / "data").exists()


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
        find_records([Path()])
