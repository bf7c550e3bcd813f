import json
import sys
from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import ClipReward, RecordEpisodeStatistics, RescaleAction, ReshapeObservation

import benchmark
from benchmark import InputError
from benchmark.plan.tasks import open_task
from benchmark.registry.names import Registry


def logged_in(spec, shape=(3,)):
    arrays = {"obs": np.zeros((9, *shape)), "actions": np.full((9, 1), 0.5), "rewards": np.ones(9)}
    benchmark.poison(arrays, "noise", "log-v0", rate=0)
    path = Path("log-v0/data/metadata.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"env_spec": spec}))
    return "log-v0"


def naming(entry, arguments):
    wrapper = {"name": entry.partition(":")[2], "entry_point": entry, "kwargs": arguments}
    return logged_in(json.dumps({"id": "Pendulum-v1", "additional_wrappers": [wrapper]}))


def scoring_environment(path, env=None):
    return open_task(Registry(), path, env).task.component.environment()


def first_step(environment):
    environment.reset(seed=0)
    observation, reward, *_ = environment.step(np.float32([0.5]))
    return observation.tolist(), reward


def clipped_pendulum():
    return ClipReward(gymnasium.make("Pendulum-v1").unwrapped, -0.5, 0)


@pytest.mark.filterwarnings("ignore:.*precision lowered")
def test_a_policy_is_scored_under_the_logged_wrappers_in_every_format():
    original = RecordEpisodeStatistics(RescaleAction(gymnasium.make("Pendulum-v1"), 0.0, 1.0))
    original = ReshapeObservation(ClipReward(original, -0.1, 0), (3, 1))
    paths = [logged_in(original.spec.to_json(), (3, 1)), "a.npz", "b.hdf5", "c-v0"]
    for source, output in pairwise(paths):
        benchmark.poison(source, "noise", output, rate=0)
    assert [first_step(scoring_environment(path)) for path in paths] == [first_step(original)] * 4


def test_wrappers_that_the_installed_environment_has_are_not_added_again(monkeypatch):
    monkeypatch.setitem(gymnasium.registry, "Clipped-v0", EnvSpec("Clipped-v0", f"{__name__}:clipped_pendulum"))
    environment = scoring_environment(logged_in(gymnasium.make("Clipped-v0").spec.to_json()))
    assert [wrapper.name for wrapper in environment.spec.additional_wrappers] == ["ClipReward"]


@pytest.mark.parametrize(
    ("entry", "arguments"),
    [
        ("trap:ClipAction", {}),
        ("gymnasium.wrappers.stateful_observation:NormalizeObservation", {}),
        ("gymnasium.wrappers.transform_reward:TransformReward", {"func": "abs"}),
        ("gymnasium.wrappers.transform_action:RescaleAction", None),
    ],
)
def test_any_other_wrapper_stops_a_run_until_an_environment_is_chosen(entry, arguments, monkeypatch):
    monkeypatch.syspath_prepend(Path().absolute())
    Path("trap.py").touch()
    benchmark.poison(naming(entry, arguments), "noise", "copy.npz", rate=0)
    for path in ("log-v0", "copy.npz"):
        with pytest.raises(InputError, match=f"{entry}.*--env"):
            benchmark.run("noise", "bc", task=path, profile="smoke", seeds=1)
    assert entry in " ".join(benchmark.inspect("log-v0", env="Pendulum-v1", analysis=[])["notes"])
    assert not scoring_environment("log-v0", "Pendulum-v1").spec.additional_wrappers
    assert "trap" not in sys.modules


def test_a_logged_recorder_writes_nothing():
    first_step(scoring_environment(naming("gymnasium.wrappers.rendering:RecordVideo", {"video_folder": "videos"})))
    assert not Path("videos").exists()


def test_a_logged_model_file_is_not_silently_left_out():
    path = logged_in(json.dumps({"id": "Pendulum-v1", "kwargs": {"xml_file": "heavy.xml"}}))
    with pytest.raises(InputError, match=r"heavy\.xml.*--env"):
        benchmark.run("noise", "bc", task=path, profile="smoke", seeds=1)


def test_a_file_written_before_wrappers_were_kept_opens():
    metadata = {"environment": {"id": "Pendulum-v1", "options": {}, "horizon": 7}}
    np.savez("old.npz", obs=np.zeros((9, 3)), actions=np.zeros((9, 1)), benchmark_metadata=json.dumps(metadata))
    assert scoring_environment("old.npz").spec.max_episode_steps == 7
