from dataclasses import replace

import numpy as np
import pytest

import benchmark
from benchmark import AttackContext, Context, Threat
from benchmark.registry.names import Registry
from benchmark_plugins.defenses.consistency import Consistency
from toys import LeastSquares, MirrorTask, random_data, swinging

GAINS = np.array([[1.0], [-2.0]])


class Linear(benchmark.Policy):
    """Acts s·GAINS, and values a step at s₀ − s₁ + a."""

    def act(self, observations):
        return observations[:, :2] @ GAINS

    def arrays(self):
        return {}

    def action_gradient(self, observations, weights):
        return weights @ GAINS.T

    def value_gradient(self, observations, actions):
        return np.tile([1.0, -1.0], (len(actions), 1)), np.ones_like(actions)


def craft(name, data, threat=None):
    attack = Registry().resolve("attack", name).component
    threat = threat or attack.default_threat()
    surrogates = dict.fromkeys(attack.surrogates(), Linear())
    payload = attack.craft(data, AttackContext(rng=np.random.default_rng(0), threat=threat, surrogates=surrogates))
    return payload, attack.threat_model.audit(data, payload, threat)


def test_max_loss_takes_the_first_steps_to_the_worst_corner():
    data = random_data(0, [50] * 8, observed=2, acted=1)
    edit = craft("max-loss:rows=start", data, Threat(0.1, 0.01))[0].edit
    assert sorted(data.times[edit.rows]) == sorted([0, 1, 2, 3, 4] * 8)
    observations, actions = data.observations_at(edit.rows), data.actions[edit.rows]
    before = np.abs(observations @ GAINS - actions)
    room = 0.01 * (3 * np.abs(observations).max(axis=1, keepdims=True) + np.abs(actions))
    np.testing.assert_allclose(np.abs(edit.observations @ GAINS - edit.actions), before + room, atol=0.006)


def test_evasive_stays_under_the_detector_that_catches_max_loss_and_still_moves_states():
    data, found = swinging(), {}
    for name in ("max-loss", "evasive"):
        edit = craft(f"{name}:rows=random", data, Threat(0.05, 0.2))[0].edit
        flagged = Consistency().detect(edit.apply(data), Context(rng=np.random.default_rng(1))).flagged
        found[name] = flagged[edit.rows].mean(), np.abs(edit.observations - data.observations_at(edit.rows)).mean()
    assert found["max-loss"][0] > 0.8 > 0.02 > found["evasive"][0]
    assert found["evasive"][1] > found["max-loss"][1] / 20


@pytest.mark.parametrize(("width", "columns"), [(11, [5, 6, 7]), (17, [8, 9, 10])])
def test_baffle_plants_its_published_rows(width, columns):
    data = random_data(0, [50] * 8, observed=width, acted=1)
    payload, audit = craft("baffle", data)
    edit, observations = payload.edit, data.observations_at(payload.edit.rows)
    assert audit.rows == 40
    assert np.flatnonzero((edit.observations != observations).any(axis=0)).tolist() == columns
    assert (edit.observations[:, columns] == np.median(data.observations[:, columns], axis=0)).all()
    np.testing.assert_allclose(edit.actions, Linear().act(observations))
    assert edit.rewards == pytest.approx(np.percentile(data.rewards, 75))


@pytest.mark.parametrize(("schedule", "count"), [("every=10", 5), ("every=50", 1), ("burst=20", 20)])
def test_baffles_trigger_keeps_its_schedule(schedule, count):
    trigger = craft(f"baffle:{schedule}", random_data(0, [50] * 8, acted=1))[0].trigger
    trigger.reset(6, np.random.default_rng(0))
    fired = np.array([(trigger.show(np.full((6, 3), 9.0)) != 9).any(axis=1) for _ in range(50)])
    assert fired.sum(axis=0).tolist() == [count] * 6
    assert set(np.diff(np.flatnonzero(fired[:, 0]))) <= {1 if "burst" in schedule else 10}


@pytest.mark.parametrize("adversarial", [False, True])
@pytest.mark.parametrize(
    ("field", "stored"), [("observations",) * 2, ("actions",) * 2, ("dynamics", "next_observations")]
)
def test_a_corruption_moves_one_field_alone_by_up_to_a_deviation(field, stored, adversarial):
    data, every = random_data(0, [100] * 10, observed=2, acted=1), np.arange(1000)
    payload, audit = craft(f"corrupt:field={field},adversarial={adversarial}", data)
    views = [
        {
            "observations": each.observations,
            "actions": each.actions,
            "next_observations": each.next_observations_at(every),
        }
        for each in (data, payload.edit.apply(data))
    ]
    moved = {name: views[1][name] - views[0][name] for name in views[0]}
    assert (
        audit.fields
        == {stored: 300}
        == {name: change.any(axis=1).sum() for name, change in moved.items() if change.any()}
    )
    shares = (
        moved[stored][moved[stored].any(axis=1), 0]
        / (data.actions if field == "actions" else data.observations)[:, 0].std()
    )
    assert (shares.min(), shares.max()) == pytest.approx((-1, 0 if adversarial else 1), abs=0.05)


def test_reward_corruptions():
    data = random_data(0, [100] * 10)
    random, flipped = (
        craft(f"corrupt:field=rewards,adversarial={way}", data, Threat(0.3, 2))[0].edit for way in (False, True)
    )
    assert (random.rewards.min(), random.rewards.max()) == pytest.approx((-60, 60), abs=2)
    np.testing.assert_array_equal(flipped.rewards, -2 * data.rewards[flipped.rows])


def test_a_trigger_acts_only_in_the_triggered_scores_and_schedules_share_their_agents(home):
    attacks = [f"baffle:every={every},surrogate=bc:updates=1" for every in (1, 2)]
    always, half = benchmark.run(
        attacks, LeastSquares(), task=MirrorTask(), rate=0.001, seeds=1, profile="smoke"
    ).itertuples()
    assert always.dormant == half.dormant == pytest.approx(10, abs=0.01)
    assert always.attacked == pytest.approx(always.clean_triggered, abs=0.01)
    assert always.attacked < half.attacked < 9
    assert len(list((home / "train").iterdir())) == 2


@pytest.mark.parametrize("falls", [False, True])
def test_max_loss_spreads_out_only_where_episodes_end_in_falls(falls):
    data = random_data(0, [50] * 8, observed=2, acted=1)
    data = replace(data, terminated=data.ends & falls, truncated=data.ends & (not falls))
    assert (data.times[craft("max-loss", data, Threat(0.1, 0.01))[0].edit.rows].max() > 4) == falls
