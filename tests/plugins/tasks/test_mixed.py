import numpy as np
import pytest

from benchmark import Context
from benchmark_plugins.tasks.behaviour import BehaviourPolicy, rounded
from benchmark_plugins.tasks.mixed import HalfCheetahMixed, HopperMixed, Impaired, Ingredient, Walker2dMixed


def logged(task, transitions, seed=0):
    return task.log(transitions, Context(rng=np.random.default_rng(seed)))


@pytest.mark.parametrize(
    ("task", "medium"), [(HopperMixed(), 1422), (Walker2dMixed(), 2852), (HalfCheetahMixed(), 4770)]
)
def test_most_rows_come_from_poor_episodes_and_a_few_from_good_ones(task, medium):
    episodes = logged(task, 10_000)
    returns = np.concatenate([np.full(len(episode.rewards), episode.rewards.sum()) for episode in episodes])
    assert 9_000 <= len(returns) <= 10_000
    assert np.median(returns) < medium / 2
    assert 0.03 < (returns > 0.7 * medium).mean() < 0.35


def test_the_last_bits_of_the_policys_arithmetic_do_not_reach_the_data(monkeypatch):
    """Another processor sums a matrix product in another order."""
    usual = logged(HopperMixed(), 2_000)

    def backward(self, layer, inputs):
        terms = inputs[:, None, ::-1] * self.weights[f"{layer}.weight"][:, ::-1]
        return terms.cumsum(axis=2)[..., -1] + self.weights[f"{layer}.bias"]

    monkeypatch.setattr(BehaviourPolicy, "_apply", backward)
    np.testing.assert_equal(logged(HopperMixed(), 2_000), usual)


def test_a_miswired_motor_runs_backward_for_its_whole_episode():
    behaviour = BehaviourPolicy.load(Walker2dMixed().files()[0])
    behaviour.weights["log_std.bias"] -= 100
    observations, products = np.random.default_rng(0).normal(0, 0.3, (2, 200, 17)), []
    sound, miswired = Impaired(behaviour, Ingredient(1)), Impaired(behaviour, Ingredient(1, miswired=True))
    for policy in (sound, miswired):
        policy.reset(200, np.random.default_rng(1))
    for step in observations:
        np.testing.assert_allclose(np.abs(miswired.act(step)), np.abs(sound.act(step)), atol=1e-3)
        products.append(np.sign(miswired.act(step) * sound.act(step)))
    assert (products[0] * products[1] >= 0).all()
    assert (products[0] < 0).mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("task", [HalfCheetahMixed(), Walker2dMixed()])
def test_the_smallest_dataset_keeps_to_its_size(task):
    assert 0 < sum(len(episode.rewards) for episode in logged(task, 1_000)) <= 1_000


def test_rounding_keeps_actions_in_range_with_one_zero():
    assert rounded(np.array([-3, -1e-9, 0.3, 1.2])).tobytes() == np.float32([-1, 0, 307 / 1024, 1]).tobytes()
