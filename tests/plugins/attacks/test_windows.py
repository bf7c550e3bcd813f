from collections import Counter
from itertools import groupby

import numpy as np
import pytest

from benchmark import BOUNDED, AttackContext, Dataset, Episode, Threat
from benchmark.registry import Registry
from benchmark_plugins.attacks.windows import perturbers
from benchmark_plugins.attacks.windows.patterns import Units, encode
from toys import random_data


def craft(name, data, threat, seed=0):
    context = AttackContext(rng=np.random.default_rng(seed), threat=threat)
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
    monkeypatch.setattr(perturbers, "CHUNK_ROWS", 100)
    data, threat = random_data(seed), Threat(0.3, 0.4)
    edit = craft(f"csdpc:length={length},clusters={clusters},candidates=6", data, threat, seed).edit
    expected = naive_csdpc(data, threat, seed, length, clusters, 6)
    assert edit.rows.tolist() == list(expected)
    np.testing.assert_allclose(np.hstack([edit.observations, edit.actions]), list(expected.values()), atol=1e-6)


def test_only_consecutive_repeats_are_merged():
    windows = np.array([[0, 0, 1, 1], [0, 1, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1], [0, 0, 0, 0]])
    assert encode(list(windows.T), clusters=9).tolist() == [12, 12, 1212, 2, 1]


@pytest.mark.parametrize("name", ["csdpc", "noise"])
@pytest.mark.parametrize("magnitude", [1e-7, 0.05, 2.0])
@pytest.mark.parametrize("seed", range(4))
def test_windows_stay_in_one_episode_and_in_budget(name, magnitude, seed):
    data, threat = random_data(seed), Threat(0.25, magnitude)
    payload = craft(name, data, threat, seed)
    assert BOUNDED.audit(data, payload, threat).rows > 0
    windows = payload.edit.rows.reshape(-1, 5)
    assert len(windows) == len(data) // 4 // 5
    assert (np.diff(windows) == 1).all()
    assert not np.diff(data.episode_index[windows]).any()


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("name", ["csdpc", "noise"])
@pytest.mark.parametrize(
    "data",
    [
        random_data(0, [4] * 20),
        random_data(0, [2]),
        Dataset.from_episodes([Episode(np.zeros((51, 2)), np.zeros((50, 1)), np.ones(50), True)], -1, 1),
    ],
    ids=["short episodes", "two rows", "all zero"],
)
def test_data_that_leaves_no_room_is_left_unchanged(name, data):
    assert craft(name, data, Threat(1.0, 0.05)).edit.changes(data) == {}


def test_discrete_actions_are_not_perturbed():
    rng = np.random.default_rng(0)
    data = Dataset.from_episodes([Episode(rng.normal(size=(99, 2)), rng.integers(3, size=98), np.ones(98), True)], 0, 2)
    assert list(craft("csdpc", data, Threat(0.5, 0.9)).edit.changes(data)) == ["observations"]
