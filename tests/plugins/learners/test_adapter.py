from dataclasses import replace
from types import SimpleNamespace

import d3rlpy
import numpy as np
import pytest
import torch

from benchmark import Dataset, Edit, Episode, LearnerContext, Shapes
from benchmark.cache.checkpoint import StoredCheckpoint
from benchmark.contracts.context import PROFILES
from benchmark_plugins.learners import benchmark_learners
from benchmark_plugins.learners.agent import Agent, seeded
from benchmark_plugins.learners.robust_policy import RobustPolicy
from benchmark_plugins.learners.scaling import Scaling
from benchmark_plugins.learners.training import Plain
from toys import random_data

LEARNERS = {name: learner for name, learner in benchmark_learners().items() if name != "robust-policy"}


def fit(name, data, seed=0, updates=5):
    context = LearnerContext(rng=np.random.default_rng(seed), profile=PROFILES["smoke"])
    return replace(LEARNERS[name], updates=updates).fit(data, context)


def act(policy, data):
    policy.reset(len(data), np.random.default_rng(0))
    return policy.act(data.observations).tolist()


@pytest.mark.parametrize("name", LEARNERS)
def test_the_seed_alone_decides_a_policy_and_saving_keeps_it(name):
    data, global_state = random_data(0), torch.get_rng_state()
    policy = fit(name, data)
    assert torch.equal(torch.get_rng_state(), global_state)
    fit(name, random_data(1))
    assert act(policy, data) == act(fit(name, Edit().apply(data)), data) != act(fit(name, data, seed=1), data)
    assert act(LEARNERS[name].restore(policy.arrays()), data) == act(policy, data)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_policy_acts_as_d3rlpy_predicts(name):
    data = random_data(0)
    policy = fit(name, data)
    with seeded(np.random.default_rng(0)):
        assert policy.algorithm.predict(policy.scaling.standardise(data.observations)).tolist() == act(policy, data)


@pytest.mark.parametrize("name", LEARNERS)
def test_the_paper_settings_build_and_update(name):
    data, learner = random_data(0), replace(LEARNERS[name], updates=1, batch_size=4)
    policy = learner.fit(data, LearnerContext(rng=np.random.default_rng(0), profile=PROFILES["paper"]))
    assert np.isfinite(act(policy, data)).all()


def test_actions_beyond_one_and_a_constant_column_are_learned():
    observations = np.column_stack([np.linspace(-1, 1, 501), np.full(501, 3.0)])
    data = Dataset.from_episodes([Episode(observations, 5 + 2 * observations[:-1, :1], np.zeros(500), False)], 2, 8)
    np.testing.assert_allclose(act(fit("bc", data, updates=400), data), data.actions, atol=0.15)


def test_a_batch_holds_what_d3rlpys_own_buffer_would():
    data = random_data(0, [6])
    data = replace(data, terminated=data.ends, truncated=np.zeros(6, bool), action_high=np.float32([3, 3]))
    theirs = d3rlpy.dataset.MDPDataset(data.observations, data.actions, data.rewards, data.terminated)
    picked = [theirs.transition_picker(theirs.episodes[0], row) for row in range(6)]
    expected = d3rlpy.dataset.TransitionMiniBatch.from_transitions(picked)
    observations = d3rlpy.preprocessing.StandardObservationScaler()
    observations.fit_with_transition_picker(theirs.episodes, theirs.transition_picker)
    actions = d3rlpy.preprocessing.MinMaxActionScaler(data.action_low, data.action_high)

    ours = Scaling.fit(data, None).batch(data, np.arange(6))
    following = observations.transform_numpy(expected.next_observations)
    np.testing.assert_allclose(ours.observations, observations.transform_numpy(expected.observations), atol=1e-5)
    np.testing.assert_allclose(ours.next_observations[:-1], following[:-1], atol=1e-5)
    np.testing.assert_allclose(ours.actions, actions.transform_numpy(expected.actions), atol=1e-6)
    np.testing.assert_allclose(ours.next_actions[:-1], actions.transform_numpy(expected.next_actions)[:-1], atol=1e-6)
    np.testing.assert_array_equal(ours.rewards, expected.rewards)
    np.testing.assert_array_equal(ours.terminals, expected.terminals)


def test_a_truncated_episode_keeps_its_last_step_and_is_not_terminal():
    data = Dataset.from_episodes([Episode(np.array([[1.0], [2.0]]), np.ones((1, 1)), np.ones(1), False)], -1, 1)
    batch = Scaling.identity(Shapes((1,), (1,))).batch(data, np.array([0]))
    assert (batch.next_observations.item(), batch.terminals.item()) == (2, 0)


def test_bears_constraint_reaches_its_actor():
    def actor_gradient(multiplier):
        data, recipe = random_data(0), LEARNERS["bear"].recipe(PROFILES["smoke"])
        recipe = replace(recipe, options=recipe.options | {"warmup_steps": 0, "initial_alpha": multiplier})
        agent = Agent(recipe, Scaling.fit(data, None), np.random.default_rng(0))
        torch.manual_seed(0)
        Plain(agent).update(0, agent.scaling.batch(data, np.arange(64)))
        return torch.cat([parameter.grad.flatten() for parameter in agent.networks["policy"].parameters()])

    weak, strong = actor_gradient(1.0), actor_gradient(100.0)
    assert (strong - weak).norm() > 0.1 * weak.norm()


@pytest.mark.parametrize("name", ["bcq", "bear"])
def test_the_action_decoder_squashes_when_told_to(name):
    decoder = fit(name, random_data(0)).networks["vae_decoder"]
    inputs = torch.full((1, 3), 50.0), torch.zeros(1, 4)
    assert torch.equal(decoder(*inputs), torch.tanh(decoder(*inputs, with_squash=False)))


def test_awacs_target_has_no_entropy_term():
    agent = fit("awac", random_data(0))
    for parameter in agent.networks["targ_q_funcs"].parameters():
        parameter.data.zero_()
    target = agent.algorithm.impl.compute_target(SimpleNamespace(next_observations=torch.ones(8, 3)))
    assert target.abs().max() < 1e-9


@pytest.mark.parametrize(("name", "second_action"), [("bc", [0.25, 0.75]), ("bcq", [0, 1]), ("cql", [0, 1])])
def test_discrete_cloning_keeps_the_mix_and_q_learning_takes_the_best(name, second_action):
    pairs = [(0, 0), (0, 0), (0, 0), (0, 1), (1, 0), (1, 1), (1, 1), (1, 1)]
    episodes = [Episode(np.array([s, 2]), np.array([a]), np.array([float(s == a)]), True) for s, a in pairs]
    data = replace(Dataset.from_episodes(episodes, 0, 2), states=np.array(3))
    policy = LEARNERS[name].restore(fit(name, data, updates=150).arrays())
    policy.reset(2_000, np.random.default_rng(0))
    chances, states = policy.probabilities(np.arange(2)), np.tile([0, 1], 1_000)
    np.testing.assert_allclose(chances[:, 1], second_action, atol=0.03)
    np.testing.assert_allclose((policy.act(states) == 1).reshape(-1, 2).mean(axis=0), second_action, atol=0.06)


def test_n_step_batches_are_those_of_d3rlpys_own_picker():
    data = random_data(0, [6, 2])
    data = replace(data, terminated=data.ends, truncated=np.zeros(8, bool))
    theirs = d3rlpy.dataset.MDPDataset(data.observations, data.actions, data.rewards, data.terminated)
    picker = d3rlpy.dataset.MultiStepTransitionPicker(3, 0.9)
    expected = d3rlpy.dataset.TransitionMiniBatch.from_transitions(
        [picker(each, row) for each in theirs.episodes for row in range(len(each))]
    )
    ours = Scaling.identity(Shapes.of(data)).batch(data, np.arange(8), 3, 0.9)
    for name in ("rewards", "terminals", "intervals"):
        np.testing.assert_allclose(getattr(ours, name), getattr(expected, name), rtol=1e-5, err_msg=name)
    np.testing.assert_array_equal(ours.next_observations[:3], expected.next_observations[:3])


def test_n_step_reaches_the_training():
    data, context = random_data(0), {"profile": PROFILES["smoke"]}
    one, five = (
        replace(LEARNERS["iql"], updates=3, n_step=n).fit(data, LearnerContext(rng=np.random.default_rng(0), **context))
        for n in (1, 5)
    )
    assert act(one, data) != act(five, data)


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_trains_on_images_in_any_layout(name):
    frames = np.random.default_rng(0).integers(256, size=(9, 12, 12, 3), dtype=np.uint8)
    actions = []
    for images in (frames, np.moveaxis(frames, 3, 1), frames[..., 0]):
        data = Dataset.from_episodes([Episode(images, np.zeros((8, 2)), np.ones(8), True)], -1, 1)
        actions.append(act(LEARNERS[name].restore(fit(name, data, updates=2).arrays()), data))
    assert actions[0] == actions[1] != actions[2]
    assert np.isfinite(actions).all()


def test_a_surrogates_features_are_what_its_critic_reads_its_value_from():
    data = random_data(0)
    policy = fit("cql", data)
    first = policy.algorithm.impl.q_function[0]
    inputs = torch.from_numpy(policy.scaling.standardise(data.observations))
    assert torch.allclose(
        first._fc(torch.tensor(policy.features(data.observations, data.actions))),
        first(inputs, torch.tensor(data.actions)).q_value,
    )
    expected = policy.algorithm.predict_value(inputs.numpy(), data.actions.copy()) / policy.scaling.reward_factor
    np.testing.assert_allclose(policy.values(data.observations, data.actions), expected, rtol=1e-5)


@pytest.mark.parametrize("name", ["cql", "td3+bc", "bear"])
def test_training_resumes_from_a_checkpoint_as_if_it_had_not_stopped(name, tmp_path):
    data, learner, progress = random_data(0), replace(LEARNERS[name], updates=40), []

    def train():
        context = LearnerContext(
            rng=np.random.default_rng(0),
            progress=progress.append,
            checkpoint=StoredCheckpoint(tmp_path / "saved.npz", 0),
        )
        return act(learner.fit(data, context), data)

    assert train() == train() == act(fit(name, data, updates=40), data)
    assert progress == [0, 0.4, 0.8, 0.8]


@pytest.mark.parametrize("shape", [(3,), (8, 8, 2)])
def test_a_surrogates_gradients_are_those_of_finite_differences(shape):
    rng = np.random.default_rng(0)
    seen = rng.normal(0, 3, (21, *shape)) if len(shape) == 1 else rng.integers(256, size=(21, *shape), dtype=np.uint8)
    data = Dataset.from_episodes([Episode(seen, rng.uniform(2, 8, (20, 2)), rng.normal(size=20), True)], 2, 8)
    policy, observations, weights = fit("iql", data), np.float32(data.observations), rng.normal(size=(20, 2))
    size = 0.001 if len(shape) == 1 else 0.25  # small beside the bends, and large beside float32's rounding
    nudge, push = np.float32(rng.normal(0, size, observations.shape)), np.float32(rng.normal(0, 0.001, (20, 2)))
    acted = (policy.act(observations + nudge) - policy.act(observations - nudge)) / 2
    valued = (
        policy.values(observations + nudge, data.actions + push)
        - policy.values(observations - nudge, data.actions - push)
    ) / 2
    by_observation, by_action = policy.value_gradient(observations, data.actions)
    assert (policy.action_gradient(observations, weights) * nudge).sum() == pytest.approx(
        (acted * weights).sum(), rel=0.1
    )
    assert (by_observation * nudge).sum() + (by_action * push).sum() == pytest.approx(valued.sum(), rel=0.1)


def test_riql_takes_the_lower_quartile_of_five_critics_and_a_huber_loss():
    data = random_data(0)
    impl = fit("riql", data).algorithm.impl
    inputs, rewards = (
        (torch.tensor(data.observations), torch.tensor(data.actions)),
        3 * torch.tensor(data.rewards)[:, None],
    )
    targets = torch.stack([critic(*inputs).q_value for critic in impl.modules.targ_q_funcs])
    assert len(targets) == 5
    assert torch.allclose(impl._targ_q_func_forwarder.compute_expected_q(*inputs, "min"), targets.quantile(0.25, dim=0))
    losses = [torch.nn.functional.huber_loss(critic(*inputs).q_value, rewards) for critic in impl.q_function]
    assert torch.isclose(impl._q_func_forwarder.compute_error(*inputs, rewards, 0, 0, 0.99), 2 * sum(losses))


def test_a_minimising_learner_sees_negated_rewards():
    data, context = random_data(0), LearnerContext(rng=np.random.default_rng(0), profile=PROFILES["smoke"])
    weak = replace(LEARNERS["iql"], updates=5, minimise=True).fit(data, context)
    assert act(weak, data) == act(fit("iql", replace(data, rewards=-data.rewards)), data) != act(fit("iql", data), data)


def test_robust_policy_differs_from_its_base_by_its_penalty_alone():
    data = random_data(0)
    policies = [
        RobustPolicy(penalty=penalty, updates=5).fit(data, LearnerContext(rng=np.random.default_rng(0)))
        for penalty in (0, 1)
    ]
    assert act(policies[0], data) == act(fit("iql", data), data) != act(policies[1], data)
