import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit

from benchmark import Context, InputError, Profile, log_episodes
from benchmark.model.policy import RandomPolicy
from benchmark_plugins.tasks.cartpole import CartPole
from toys import Gain, Mirror, MirrorTask, Shown


def evaluate(task, policy, context):
    return np.array(task.evaluator().returns(policy, context.rng, context.profile.episodes, context.progress))


def context(episodes=60):
    return Context(rng=np.random.default_rng(0), profile=Profile("test", 0, 1, episodes))


def test_side_by_side_episodes_score_as_they_do_one_at_a_time():
    expected, policy, env = [], Gain(0.5), Mirror()
    for seed in np.random.default_rng(0).integers(2**31, size=7):
        observation, total, ended = env.reset(seed=int(seed))[0], 0, False
        while not ended:
            observation, reward, _, ended, _ = env.step(policy.act(observation))
            total += reward
        expected.append(total)
    assert evaluate(MirrorTask(), policy, context(7)).tolist() == expected


def test_a_vector_environment_gives_the_episodes_of_separate_ones_though_they_end_apart():
    class Together(CartPole):
        def environments(self, count):
            return gymnasium.vector.SyncVectorEnv([self.environment] * count)

    policy = RandomPolicy(np.array(0), np.array(1))
    expected = evaluate(CartPole(), policy, context())
    assert len(set(expected)) > 10
    np.testing.assert_array_equal(evaluate(Together(), policy, context()), expected)
    np.testing.assert_equal(*(log_episodes(task, policy, 3_000, context()) for task in (CartPole(), Together())))


def test_a_policys_own_draws_do_not_change_which_episodes_it_gets():
    class Drawing(Gain):
        def reset(self, episodes, rng):
            rng.random(5)

    returns = evaluate(MirrorTask(), Drawing(0.5), context())
    assert len(set(returns)) == 60
    assert returns.tolist() == evaluate(MirrorTask(), Gain(0.5), context()).tolist()


def test_a_log_holds_whole_episodes_whose_steps_line_up():
    episodes = log_episodes(MirrorTask(), Gain(0.5), 95, context())
    assert [len(episode.observations) for episode in episodes] == [11] * 9
    for observations, actions, rewards, _ in episodes:
        np.testing.assert_array_equal(actions, observations[:-1] * 0.5)
        np.testing.assert_allclose(rewards, 1 - actions.ravel() ** 2, rtol=1e-6)


def test_nan_actions_give_an_error_and_no_score():
    with pytest.raises(InputError, match="diverged"):
        evaluate(MirrorTask(), Gain(np.nan), context())


class Countdown(Mirror):
    """Falls after a number of steps that its seed decides."""

    def reset(self, *, seed=None, options=None):
        self.left = seed % 9 + 1
        return np.float32([self.left]), {}

    def step(self, action):
        self.left -= 1
        return np.float32([self.left]), 1.0, self.left == 0, False, {}


class CountdownTask(MirrorTask):
    def environment(self):
        return Countdown()


def test_an_episode_that_ends_early_takes_no_further_step():
    lengths = np.random.default_rng(0).integers(2**31, size=60) % 9 + 1
    assert evaluate(CountdownTask(), Gain(0), context()).tolist() == lengths.tolist()
    for episode, length in zip(log_episodes(CountdownTask(), Gain(0), 5000, context()), lengths, strict=False):
        assert episode.observations.ravel().tolist() == list(range(length, -1, -1))
        assert (len(episode.actions), episode.rewards.sum(), episode.terminated) == (length, length, True)


@pytest.mark.parametrize(
    "wrong", [lambda seen: np.tile(seen, 2), lambda seen: np.vstack([seen, seen]), lambda seen: seen[:1], np.sum]
)
def test_the_wrong_number_of_actions_gives_an_error_and_no_score(wrong):
    policy = Gain(1)
    policy.act = wrong
    with pytest.raises(InputError, match=r"return actions of shape \(50, 1\)"):
        evaluate(MirrorTask(), policy, context())


@pytest.mark.parametrize("action", [-1, 4, 0.5])
def test_a_discrete_action_that_does_not_exist_gives_an_error_and_no_score(action):
    class Choosing(MirrorTask):
        def environment(self):
            return TimeLimit(Shown(None, np.ones(())), 2)

    with pytest.raises(InputError, match="not one of the 4"):
        evaluate(Choosing(), Gain(action), context())
