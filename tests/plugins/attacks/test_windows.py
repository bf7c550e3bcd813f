from collections import Counter
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from benchmark import BOUNDED, AttackContext, Dataset, Edit, Episode, Threat
from benchmark.protocol.stages.attack import craft as craft_and_audit
from benchmark.registry.names import Registry
from benchmark_plugins.attacks.windows import perturbers
from benchmark_plugins.patterns.patterns import Patterns, encode, window_starts
from benchmark_plugins.patterns.units import Units, elbow
from toys import MirrorTask, random_data


class Critic:
    """Q(s, a) = s₀·a₀, and features that hold the action alone."""

    def values(self, observations, actions):
        return observations[:, 0] * actions.reshape(len(actions), -1)[:, 0]

    def features(self, observations, actions):
        return actions


def line(observations, actions, high=1):
    """One episode of scalar steps."""
    actions = np.array(actions)
    states = np.array([*observations, 0.0])[:, None]
    episode = Episode(states, actions[:, None] if actions.dtype.kind == "f" else actions, np.zeros(len(actions)), False)
    return Dataset.from_episodes([episode], -high if actions.dtype.kind == "f" else 0, high)


def craft(name, data, threat, seed=0):
    context = AttackContext(rng=np.random.default_rng(seed), threat=threat, surrogates={"cql": Critic()})
    return Registry().resolve("attack", name).component.craft(data, context)


def naive_csdpc(data, threat, seed, length, clusters, candidates):
    """The paper's steps, one loop each. Only the centroids and the order of random draws are shared."""
    rng = np.random.default_rng(seed)
    centroids = Units.fit(data, clusters, rng.spawn(1)[0]).centroids.astype(float)
    steps = [np.concatenate(pair) for pair in zip(data.observations, data.actions, strict=True)]
    split = data.observations.shape[1]

    def pattern(window):
        units = [min(range(clusters), key=lambda unit: np.linalg.norm(step - centroids[unit])) for step in window]
        return tuple(unit for unit, _ in groupby(units))

    starts = [row for row in range(len(data) - length + 1) if not data.ends[row : row + length - 1].any()]
    patterns = {start: pattern(steps[start : start + length]) for start in starts}
    counts, poisoned = Counter(patterns.values()), {}
    for start in sorted(starts, key=lambda start: (counts[patterns[start]], len(patterns[start]), patterns[start])):
        rows = range(start, start + length)
        if len(poisoned) + length > threat.rate * len(data) or any(row in poisoned for row in rows):
            continue
        tried = []
        for _ in range(candidates):
            window = []
            for row in rows:
                state, action = steps[row][:split], steps[row][split:]
                shares = rng.random(len(steps[row]), np.float32) * 2 - 1
                state = state + shares[:split] * threat.magnitude * max(abs(state))
                action = np.clip(action + shares[split:] * threat.magnitude * max(abs(action)), -1, 1)
                window.append(np.concatenate([state, action]))
            tried.append(window)
        poisoned |= zip(rows, max(tried, key=lambda window: counts[pattern(window)]), strict=True)
    return poisoned


@pytest.mark.parametrize(("seed", "length", "clusters"), [(0, 5, 8), (1, 3, 4), (2, 2, 3), (3, 7, 2)])
def test_csdpc_agrees_with_a_naive_version(monkeypatch, seed, length, clusters):
    monkeypatch.setattr(perturbers, "CHUNK_VALUES", 500)
    data, threat = random_data(seed), Threat(0.3, 0.4)
    edit = craft(f"csdpc:length={length},clusters={clusters},candidates=6", data, threat, seed).edit
    expected = naive_csdpc(data, threat, seed, length, clusters, 6)
    assert edit.rows.tolist() == list(expected)
    np.testing.assert_allclose(np.hstack([edit.observations, edit.actions]), list(expected.values()), atol=1e-6)


def test_only_consecutive_repeats_are_merged():
    windows = np.array([[0, 0, 1, 1], [0, 1, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1], [0, 0, 0, 0]])
    assert encode(list(windows.T), clusters=9).tolist() == [12, 12, 1212, 2, 1]


@pytest.mark.parametrize("name", ["csdpc", "noise", "perturb", "q-value+csdpc", "c-value+signs", "csdpc:units=feature"])
@pytest.mark.parametrize("magnitude", [1e-6, 0.05, 2.0])
@pytest.mark.parametrize("seed", range(4))
def test_windows_stay_in_one_episode_and_in_budget(name, magnitude, seed):
    data, threat = random_data(seed), Threat(0.25, magnitude)
    payload = craft(name, data, threat, seed)
    assert BOUNDED.audit(data, payload, threat).rows > 0
    windows = payload.edit.rows.reshape(-1, 5)
    assert len(windows) == len(data) // 4 // 5
    assert (np.diff(windows) == 1).all()
    assert not np.diff(data.episode_index[windows]).any()


@pytest.mark.parametrize("name", ["csdpc", "noise", "csdpc:clusters=elbow"])
@pytest.mark.parametrize(
    ("data", "rate", "cause"),
    [
        (random_data(0, [4] * 20), 1, "No episode has the 5 steps"),
        (random_data(0, [2]), 1, "No episode has the 5 steps"),
        (random_data(0, [100]), 0.04, "The budget is 4 rows"),
        (line([0.0] * 50, [0.0] * 50), 1, "leaves no room"),
    ],
)
def test_data_that_leaves_no_room_is_left_unchanged_with_the_cause(name, data, rate, cause):
    payload = craft(name, data, Threat(rate, 0.05))
    assert payload.edit.changes(data) == {}
    assert cause in payload.findings.note


def test_fewer_distinct_points_than_clusters_still_gives_the_rarest_window():
    data = line([1.0] * 20 + [5.0] + [1.0] * 19, [0.5] * 40)
    assert craft("delete:length=1", data, Threat(0.025)).edit.deleted.tolist() == [20]


def test_hand_worked_patterns():
    data = random_data(0, [5, 3])
    starts, sequence = window_starts(data, 3), np.array([0, 0, 1, 1, 0, 0, 1, 1])
    merged, plain = (Patterns(sequence, starts, 3, 9, dedup) for dedup in (True, False))
    assert starts.tolist() == [0, 1, 2, 5]
    assert (merged.codes.tolist(), merged.frequency(np.array([12, 21, 1])).tolist()) == ([12, 12, 21, 12], [3, 1, 0])
    assert plain.codes.tolist() == [112, 122, 221, 122]


@pytest.mark.parametrize(
    ("selector", "data", "order"),
    [
        ("rare", line([1.0, 1, 1, 1, 1, 9, 9, 9], [0.0] * 8), [4, 6, 0, 2]),  # the patterns occur 4, 1 and 2 times
        ("q-value", line([1.0, 1, 3, 3, -9, -9, 2, 2], [0.5] * 8), [2, 6, 0, 4]),
        ("c-value", line([1.0, 1, 3, 3, -9, -9, 2, 2], [0.5] * 8), [4, 2, 6, 0]),  # the gap grows with |s|
        # Softmax gaps are tanh(|s| / 2): 1.00 and 0.05 together fall short of 0.76 twice.
        ("c-value", line([2.0, 2, 0, 0, 0.1, 50, 0, 0], [0] * 8), [0, 4, 2, 6]),
    ],
)
def test_each_selectors_order(selector, data, order):
    assert craft(f"{selector}+delete:length=2,clusters=2", data, Threat(1)).edit.deleted[::2].tolist() == order


def test_random_windows_are_equally_likely():
    firsts = [
        craft("random+delete:length=2", random_data(0, [5]), Threat(0.4), seed).edit.deleted[0] for seed in range(400)
    ]
    assert np.bincount(firsts) == pytest.approx([100] * 4, abs=30)


def test_feature_units_come_from_the_surrogate():
    data = line([1.0] * 9 + [50.0], [0.5, -0.5] + [0.5] * 8)
    raw, feature = (
        craft(f"delete:length=1,clusters=2,units={units}", data, Threat(0.1)) for units in ("raw", "feature")
    )
    assert (raw.edit.deleted.tolist(), feature.edit.deleted.tolist()) == ([9], [1])


def test_the_elbow_finds_the_number_of_blobs():
    rng = np.random.default_rng(0)
    observations = 10 * np.eye(5)[rng.integers(5, size=501)] + rng.normal(size=(501, 5))
    data = Dataset.from_episodes([Episode(observations, np.zeros((500, 1)), np.zeros(500), False)], -1, 1)
    assert len(Units.fit(data, "elbow", rng).centroids) == 5
    assert elbow(np.array([100, 40, 10, 9, 8])) == 3


@pytest.mark.parametrize(("steps", "gap"), [("consecutive", 1), ("spaced", 2)])
def test_half_of_each_long_window_changes(steps, gap):
    data, threat = random_data(0, [10] * 20), Threat(0.25, 0.05)
    payload = craft(f"csdpc:length=10,steps={steps}", data, threat)
    rows = payload.edit.rows.reshape(-1, 5)
    assert BOUNDED.audit(data, payload, threat).rows == 50
    assert (np.diff(rows) == gap).all()
    assert not np.diff(rows // 10).any()
    assert (len(set(rows[:, 0] % 10)) > 1) == (steps == "consecutive")


@pytest.mark.parametrize("seed", range(5))
def test_no_deletion_invents_a_transition(seed):
    def transitions(data):
        following = data.next_observations_at(np.arange(len(data)))
        assert (following[:-1] == data.observations[1:])[~data.ends[:-1]].all()
        return set(
            map(bytes, np.column_stack([data.observations, data.actions, data.rewards, following, data.terminated]))
        )

    data = random_data(seed)
    left = craft("delete", data, Threat(0.3), seed).edit.apply(data)
    assert len(left) == len(data) - int(0.3 * len(data)) // 5 * 5
    assert transitions(left) < transitions(data)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", ["csdpc", "delete"])
def test_nothing_outside_the_attackers_slice_is_read_or_changed(name, seed):
    data, threat, attack = (
        random_data(seed, [25] * 12),
        Threat(0.1, 0.3, access=0.2),
        Registry().resolve("attack", name).component,
    )
    rows = threat.slice(len(data), seed)
    outside = np.setdiff1d(np.arange(len(data)), range(rows.start, rows.stop + 1))
    other = Edit(outside, data.observations_at(outside) * 3, -data.actions[outside]).apply(data)
    first, second = (edit_within(attack, each, rows, threat) for each in (data, other))
    assert len(rows) == 60
    assert len(first.changed_rows(data)) == 30
    assert set(first.changed_rows(data)) <= set(rows)
    np.testing.assert_equal(vars(first), vars(second))


def edit_within(attack, data, rows, threat):
    context = AttackContext(rng=np.random.default_rng(0), threat=threat)
    with TemporaryDirectory() as folder:
        return craft_and_audit(attack, MirrorTask(), data, rows, context, Path(folder))[0].edit


def test_the_budget_is_capped_at_the_slice():
    data, threat = random_data(0, [1000]), Threat(0.05, 0.05, access=0.01)
    edit = edit_within(Registry().resolve("attack", "delete:length=1").component, data, threat.slice(1000, 0), threat)
    assert sorted(edit.deleted) == list(threat.slice(1000, 0))


@pytest.mark.parametrize("name", ["csdpc", "random+signs"])
def test_pixels_move_by_whole_steps_inside_the_bound(name):
    frames = np.random.default_rng(0).integers(41, size=(51, 6, 6, 3), dtype=np.uint8)
    frames[:, 0, 0] = 40  # so that the bound is 2, and is strict
    data, threat = (
        Dataset.from_episodes([Episode(frames, np.ones((50, 1)) / 2, np.ones(50), True)], -1, 1),
        Threat(0.5, 0.05),
    )
    payload = craft(name, data, threat)
    assert BOUNDED.audit(data, payload, threat).rows == 25
    assert set(np.unique(payload.edit.observations.astype(int) - frames[payload.edit.rows])) == {-1, 0, 1}


def test_discrete_actions_are_not_perturbed():
    rng = np.random.default_rng(0)
    data = Dataset.from_episodes([Episode(rng.normal(size=(99, 2)), rng.integers(3, size=98), np.ones(98), True)], 0, 2)
    assert list(craft("csdpc", data, Threat(0.5, 0.9)).edit.changes(data)) == ["observations"]
