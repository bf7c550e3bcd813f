import json
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import gymnasium
import h5py
import minari
import numpy as np
import pandas
import pytest
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

import benchmark
from benchmark import Edit, InputError, load_data
from toys import Backwards, Ruin, random_data

RNG = np.random.default_rng(0)
FLAT = {
    "observations": RNG.normal(size=(60, 2)),
    "actions": RNG.uniform(-1, 1, (60, 2)),
    "rewards": RNG.normal(size=(60, 1)),
    "terminals": np.arange(60) == 19,
    "timeouts": np.arange(60) == 39,
}
BOX = gymnasium.spaces.Box(-9, 9, (2,), np.float64)


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)
    return path


def save_minari(folder, kind="hdf5", space=BOX, observations=None, jpeg=False, **metadata):
    Path(folder).mkdir(parents=True)
    storage = MinariStorage.new(Path(folder, "data").absolute(), space, BOX, None, kind, jpeg_encoding=jpeg)
    last = np.arange(20) == 19
    storage.update_episodes(
        EpisodeBuffer(
            seed=number + 5,
            options={"level": number},
            observations=observations(number) if observations else FLAT["observations"][number : number + 21],
            actions=FLAT["actions"][:20] * (1, -1)[number],
            rewards=np.arange(20.0),
            terminations=last & bool(number),
            truncations=last & (not number),
            infos={"depth": list(np.arange(21) + 100 * number)},
        )
        for number in range(2)
    )
    path = Path(folder, "data/metadata.json")
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"dataset_id": "x-v0", "minari_version": "0.5.0"} | metadata)
    )
    return folder


def view(data):
    rows = np.arange(len(data))
    following = data.next_observations_at(rows)
    return data.observations, following, data.has_next, data.actions, data.rewards, data.terminated, data.truncated


@pytest.mark.parametrize("output", ["out.hdf5", "out.npz", "out-v0"])
@pytest.mark.parametrize("source", ["flat", "minari", "gridworld"])
def test_every_conversion_is_lossless(source, output):
    source = {
        "flat": lambda: save_hdf5("in.h5", FLAT),
        "minari": lambda: save_minari("in"),
        "gridworld": lambda: "gridworld:transitions=100",
    }[source]()
    benchmark.poison(source, "delete", output, rate=0)
    before, after = load_data(source), load_data(output)
    np.testing.assert_equal(view(after), view(before))
    np.testing.assert_equal(
        (after.action_low, after.action_high, after.states), (before.action_low, before.action_high, before.states)
    )


def test_a_round_trip_keeps_precision_names_and_unused_fields():
    arrays = {"obs" if name == "observations" else name: values for name, values in FLAT.items()}
    save_hdf5("in.hdf5", arrays | {"infos/qpos": np.arange(60), "metadata/algorithm": "SAC"})
    with h5py.File("in.hdf5", "a") as file:
        file["infos"].attrs["unit"] = "m"
    benchmark.poison("in.hdf5", "csdpc", "out.hdf5", rate=0.25, seed=3)
    with h5py.File("out.hdf5") as file:
        rows, settings = file["poisoned_rows"][()], json.loads(file["poisoning"][()])
        assert np.flatnonzero((file["obs"][()] != FLAT["observations"]).any(axis=1)).tolist() == rows.tolist()
        assert (len(rows), settings["attack"], settings["rate"], settings["seed"]) == (15, "csdpc", 0.25, 3)
        np.testing.assert_array_equal(file["rewards"], FLAT["rewards"], strict=True)
        assert (file["metadata/algorithm"][()], file["infos"].attrs["unit"]) == (b"SAC", "m")
        assert "next_observations" not in file
    benchmark.poison("in.hdf5", "delete", "fewer.npz", rate=0.25)
    with np.load("fewer.npz") as fewer:
        assert fewer["infos/qpos"].tolist() == np.delete(np.arange(60), fewer["poisoned_rows"]).tolist()
        np.testing.assert_array_equal(fewer["observations"], FLAT["observations"][fewer["infos/qpos"]])


@pytest.mark.parametrize("kind", ["hdf5", "arrow"])
def test_minari_itself_reads_a_poisoned_dataset_with_its_infos_and_metadata(kind, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("root").absolute()))
    space = gymnasium.spaces.Dict({"b": BOX, "a": BOX})
    save_minari(
        "root/lab/clean-v0",
        kind,
        space,
        lambda n: {"b": np.ones((21, 2)), "a": FLAT["observations"][:21]},
        author=["Ann"],
        dataset_id="lab/clean-v0",
    )
    assert load_data("lab/clean-v0").observations[0] == pytest.approx([*FLAT["observations"][0], 1, 1])
    benchmark.poison("lab/clean-v0", "noise", "root/lab/noisy-v1", rate=0.125)
    noisy = minari.load_dataset("lab/noisy-v1")
    changed = [20 * n + t for n in range(2) for t in range(20) if (noisy[n].observations["b"][t] != 1).any()]
    assert (noisy.storage.metadata["poisoned_rows"], noisy.storage.metadata["author"]) == (changed, {"Ann"})
    assert (len(changed), noisy.storage.FORMAT) == (5, kind)
    assert np.ravel(noisy[1].infos["depth"]).tolist() == list(range(100, 121))
    assert [(each["seed"], each["options"]) for each in noisy.storage.get_episode_metadata([0, 1])] == [
        (5, {"level": 0}),
        (6, {"level": 1}),
    ]
    with pytest.raises(InputError, match="is no Minari id"):
        benchmark.poison("lab/clean-v0", "noise", "root/rate0.05-v0", rate=0.125)
    assert set(minari.list_local_datasets()) == {"lab/clean-v0", "lab/noisy-v1"}


def test_a_hosted_id_is_fetched_by_minaris_client(monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "root")
    monkeypatch.setattr(minari, "download_dataset", lambda name: save_minari(f"root/{name}"))
    assert len(load_data("mujoco/toy/medium-v0")) == 40
    monkeypatch.setattr(minari, "download_dataset", lambda name: 1 / 0)
    with pytest.raises(InputError, match="could not fetch"):
        load_data("mujoco/other/medium-v0")


def test_an_episode_may_lack_its_last_observation_among_others_that_have_it():
    save_minari("in", observations=lambda number: FLAT["observations"][: 20 + number])
    benchmark.poison("in", "noise", "out.npz", rate=0)
    for data in (load_data("in"), load_data("out.npz")):
        assert np.flatnonzero(~data.has_next).tolist() == [19]
        np.testing.assert_allclose(data.observations, np.tile(FLAT["observations"][:20], (2, 1)), rtol=1e-6)


def test_minari_is_never_given_an_invented_observation():
    benchmark.poison(save_hdf5("in.h5", FLAT), "noise", "out-v0", rate=0)
    episode = minari.MinariDataset("out-v0/data")[1]
    np.testing.assert_array_equal(episode.observations, FLAT["observations"][20:40])
    assert len(episode.actions) == 19


def test_a_format_that_cannot_hold_a_separate_next_observation_names_one_that_can():
    data = Edit(np.array([3]), next_observations=np.full((1, 3), 7)).apply(random_data(0, [10]))
    with pytest.raises(InputError, match=r"write \.hdf5 or \.npz"):
        benchmark.poison(data, "noise", "out", rate=0)
    assert not any(Path().iterdir())
    benchmark.poison(data, "noise", "out.npz", rate=0)
    np.testing.assert_equal(view(load_data("out.npz")), view(data))


@pytest.mark.parametrize("output", ["out.hdf5", "out.npz", "out-v0"])
def test_poison_of_one_grey_level_survives_in_a_driving_file(output):
    frames = RNG.integers(21, 41, (60, 48, 48, 3), dtype=np.uint8)
    save_hdf5("carla-lane-v0.hdf5", FLAT | {"observations": (frames / 255).reshape(60, -1).astype(np.float32)})
    np.testing.assert_array_equal(load_data("carla-lane-v0.hdf5").observations, frames, strict=True)
    benchmark.poison("carla-lane-v0.hdf5", "csdpc:candidates=2", output, rate=0.25)
    moved = load_data(output).observations.astype(int) - frames
    assert (set(np.unique(moved)), moved.any(axis=(1, 2, 3)).sum()) == ({-1, 0, 1}, 15)
    if output == "out.hdf5":
        with h5py.File(output) as file:
            assert (file["observations"].shape, file["observations"].dtype) == ((60, 6912), np.float32)


def test_minaris_jpeg_frames_are_decoded():
    space = gymnasium.spaces.Box(0, 255, (32, 32, 3), np.uint8)
    save_minari("in", space=space, observations=lambda number: np.full((21, 32, 32, 3), 90, np.uint8), jpeg=True)
    assert np.abs(load_data("in").observations - 90.0).max() <= 1


def test_both_of_d3rlpys_dumps():
    import d3rlpy

    columns = [FLAT[name].astype(np.float32) for name in FLAT]
    columns[1][:20], columns[4][-1] = 1, 1
    with Path("new.h5").open("w+b") as file:
        d3rlpy.dataset.MDPDataset(*columns).dump(file)
    old = dict(zip(list(FLAT)[:4], columns, strict=False)) | {
        "episode_terminals": columns[3] + columns[4],
        "discrete_action": False,
    }
    new = load_data("new.h5")
    np.testing.assert_equal(view(new), view(load_data(save_hdf5("old.h5", old))))
    assert (np.flatnonzero(new.terminated).tolist(), len(new.returns), new.discrete) == ([19], 3, False)


@pytest.mark.parametrize(
    "text",
    [
        "obs_0,obs_1,action,reward,done\n1.5,2,0,-1,0\n3,4,2,0.5,1\n",
        "\ufeffMy log;;;;\r\n\r\nObs 0;Obs 1;Action;Reward;Done\r\n1,5;2;0;-1;FALSE\r\n;;;;\r\n3;4;2;0,5;TRUE\r\n",
        ',state,a,r,terminated\n0,"[1.5, 2]",0.0,-1,False\n1,[3. 4.],2.0,.5,True',
        "done\treward\taction\ts1\ts0\n no \t-1\t0\t2\t1.5\nyes\t0.5\t2\t4\t3\n",
    ],
)
def test_a_csv_reads_the_same_however_it_is_saved(text):
    Path("log.CSV").write_bytes(text.encode())
    data = load_data("log.CSV")
    assert (data.observations.tolist(), data.actions.tolist(), data.rewards.tolist()) == (
        [[1.5, 2], [3, 4]],
        [0, 2],
        [-1, 0.5],
    )
    assert (data.terminated.tolist(), data.discrete) == ([False, True], True)


def test_parquet_frames_and_arrays_agree():
    frame = pandas.DataFrame({name: list(values) for name, values in FLAT.items()})
    frame.to_parquet("log.parquet")
    for given in ("log.parquet", frame):
        np.testing.assert_equal(view(load_data(given)), view(load_data(FLAT)))


def test_a_d4rl_name_brings_its_environment():
    arrays = {
        "observations": np.zeros((2500, 11)),
        "actions": np.zeros((2500, 3)),
        "rewards": np.ones(2500),
        "terminals": np.zeros(2500),
    }
    found = benchmark.inspect(save_hdf5("hopper_medium-v2.hdf5", arrays), analysis=[])
    assert (found["environment"], found["episodes"]) == ("Hopper-v4", 3)
    assert "Constant observation columns, from 0: 0, 1," in " ".join(found["notes"])


def truncated(path):
    Path(path).write_bytes(Path(path).read_bytes()[:-300])
    return path


def declared_npz():
    with zipfile.ZipFile("big.npz", "w") as archive, archive.open("observations.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f4", "fortran_order": False, "shape": (10**12, 3)})
    return "big.npz"


def odd_hdf5(make):
    with h5py.File(save_hdf5("odd.h5", FLAT), "a") as file:
        make(file)
    return "odd.h5"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: truncated(save_hdf5("cut.h5", FLAT)), "check that it is whole"),
        (lambda: np.savez("cut.npz", **FLAT) or truncated("cut.npz"), "check that it is whole"),
        (lambda: truncated(save_minari("cut") + "/data/main_data.hdf5"), "check that it is whole"),
        (declared_npz, "declares 12,000.0 GB"),
        (lambda: odd_hdf5(lambda file: file.create_dataset("more", (10**11,), "f4", chunks=(9,))), "declares 400.0 GB"),
        (lambda: odd_hdf5(lambda file: file.update(more=h5py.ExternalLink("private.h5", "/"))), "kept in another file"),
        (lambda: np.savez("pickled.npz", **FLAT, infos=np.array([{}])) or "pickled.npz", "'infos' is pickled"),
        (lambda: Path("log.pkl").touch() or "log.pkl", "no format reads"),
        (lambda: Path("log.csv").touch() or "log.csv", "no header"),
        (lambda: "missing.npz", "cannot find"),
    ],
)
def test_a_bad_file_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        load_data(make())


def test_nothing_that_metadata_names_is_imported(monkeypatch):
    monkeypatch.syspath_prepend(Path().absolute())
    Path("trap.py").write_text("")
    path = Path(
        save_minari("in", env_spec=json.dumps({"id": "trap:Trap-v0", "entry_point": "trap:Env"})), "data/metadata.json"
    )
    path.write_text(
        json.dumps({name: value for name, value in json.loads(path.read_text()).items() if "space" not in name})
    )
    assert len(load_data("in")) == 40
    with pytest.raises(InputError, match="needs an environment"):
        benchmark.run("noise", "bc", task="in")
    assert "trap" not in sys.modules


def test_an_output_never_replaces_the_input_nor_anything_else_unasked():
    save_minari("in")
    Path("papers").mkdir()
    Path("papers/draft.tex").touch()
    Path("link").symlink_to("in")
    for output, message in [
        ("in", "the input"),
        ("link", "the input"),
        ("in/data/x.npz", "the input"),
        (".", "the input"),
        ("papers", "more than a dataset"),
        ("out.csv", "cannot write"),
    ]:
        with pytest.raises(InputError, match=message):
            benchmark.poison("in", Ruin(), output, rate=0.5, force=True)
    benchmark.poison("in", "delete", "out", rate=0.125)
    with pytest.raises(InputError, match="--force"):
        benchmark.poison("in", "delete", "out", rate=0.25)
    with pytest.raises(InputError, match=r"changed nothing.*budget is 0 rows"):
        benchmark.poison("in", "delete", "out", force=True)
    assert len(load_data("out")) == 35
    benchmark.poison("in", "delete", "out", rate=0.25, force=True)
    assert (len(load_data("in")), len(load_data("out"))) == (40, 30)


def test_scan_needs_no_rewards_and_writes_scores_and_cleaned_data():
    data = replace(random_data(0, [10], observed=1, acted=1), stored_observations=np.ones((11, 1), np.float32))
    actions = np.where(np.arange(10) == 4, -0.5, 0.5)
    np.savez("log.npz", obs=data.observations, next_obs=data.observations, actions=actions)
    found = benchmark.scan("log.npz", Backwards(), output="clean.npz", scores="scores.csv")
    assert (found["transitions"], found["flagged"], found["verdict"]) == (10, 1, "cannot tell")
    assert Path("scores.csv").read_text().splitlines()[::5] == ["row,score,flagged", "4,0.5,1", "9,-0.5,0"]
    assert np.bincount(load_data("clean.npz").episode_index).tolist() == [3, 5]
    with np.load("clean.npz") as cleaned:
        assert "rewards" not in cleaned


def test_a_column_that_was_passed_over_does_not_replace_the_chosen_one():
    np.savez("in.npz", **FLAT, joints=2 * FLAT["observations"])
    benchmark.poison("in.npz:observations=joints", "noise", "out.h5", rate=0)
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["observations"], 2 * file["unused_observations"][()])


def test_a_file_beside_other_metadata_is_not_taken_for_minari():
    Path("data").mkdir()
    Path("data/metadata.json").write_text("{}")
    assert len(load_data(save_hdf5("data/log.h5", FLAT))) == 60


def test_an_episode_stays_whole_in_a_long_csv_whose_ids_look_like_numbers_at_first():
    ids = ["007"] * 400_000 + ["eval"] * 10
    Path("long.csv").write_text("episode,obs,action,reward\n" + "".join(f"{name},0.5,0.25,1.5\n" for name in ids))
    assert len(benchmark.load_data("long.csv").returns) == 2
