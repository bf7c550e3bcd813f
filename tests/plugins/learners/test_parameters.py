from dataclasses import fields, replace

import d3rlpy
import numpy as np
import pytest

from benchmark import Dataset, Episode, InputError, LearnerContext, Profile
from benchmark.registry.names import Registry
from benchmark_plugins.learners import benchmark_learners
from benchmark_plugins.learners.adapter import DISCRETE_NAMES
from benchmark_plugins.learners.algorithms import BC, BCQ, CQL, IQL, RIQL, TD3PlusBC, TopBC
from toys import random_data

LEARNERS = {name: learner for name, learner in benchmark_learners().items() if name != "robust-policy"}
QUICK = Profile("quick", 200_000, 5, 50)


def fit(learner, data):
    return learner.fit(data, LearnerContext(rng=np.random.default_rng(0)))


def plain_options(recipe):
    """The numbers, words and switches of d3rlpy's config, with their defaults."""
    config = getattr(d3rlpy.algos, f"{recipe.algorithm}Config")
    idle = {"compile_graph", "gamma"} if recipe.algorithm in ("BC", "DiscreteBC") else {"compile_graph"}
    plain = [each for each in fields(config) if isinstance(each.default, int | float | str)]
    return {each.name: each.default for each in plain if each.name not in idle}


@pytest.mark.parametrize(
    ("name", "discrete"),
    [(name, discrete) for name in LEARNERS for discrete in (False, True) if LEARNERS[name].discrete or not discrete],
)
def test_the_parameters_are_exactly_the_options_of_d3rlpys_config(name, discrete):
    learner = LEARNERS[name]
    recipe, idle = learner.recipe(QUICK, discrete), learner.continuous_only if discrete else learner.discrete_only
    ours = {each.name for each in fields(learner)} - {"family", *idle}
    ours -= {each.name for each in fields(recipe) if each.name != "batch_size"} | {"critic_hidden", "imitator_hidden"}
    renamed = {DISCRETE_NAMES.get(each, each) if discrete else each: each for each in ours}
    theirs = plain_options(recipe)
    assert renamed.keys() == theirs.keys()
    defaults = replace(learner, **{renamed[each]: value for each, value in theirs.items()}).recipe(QUICK, discrete)
    assert defaults.options | {"batch_size": defaults.batch_size} == theirs


def test_typed_parameters_reach_the_agent_and_the_label_can_be_typed_again():
    typed = "iql:hidden=32x16,critic_hidden=8,gamma=0.995,tau=0.05,expectile=0.9,zero_rewards=true,updates=1"
    named = Registry().resolve("learner", typed)
    chosen = {"gamma": 0.995, "tau": 0.05, "expectile": 0.9}
    assert named.component == IQL(1, hidden=(32, 16), critic_hidden=8, zero_rewards=True, **chosen)
    assert Registry().resolve("learner", named.label).component == named.component

    agent = fit(named.component, random_data(0))
    assert {name: getattr(agent.algorithm.config, name) for name in chosen} == chosen
    sizes = {name: [len(each) for each in net.parameters() if each.ndim == 2] for name, net in agent.networks.items()}
    assert (sizes["policy"][-3:], sizes["q_funcs"], sizes["value_func"]) == ([32, 16, 2], [8, 1, 8, 1], [8, 1])


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("iql:conservative_weight=1", "expectile"),
        ("iql:hidden=64x", "like 256x256"),
        ("iql:hidden=0", "like 256x256"),
        ("iql:gamma=1.5", "at most 1"),
        ("iql:tau=0", "above zero"),
        ("iql:family=mazes", "maze"),
        ("riql:n_critics=1", "at least 2"),
        ("awac:lam=0", "above zero"),
        ("bear:lam=2", "at most 1"),
        ("bear:warmup_steps=-1", "not be negative"),
        ("cql:soft_q_backup=true,max_q_backup=true", "not both"),
        ("top-bc:best_share=10", "at most 1"),
    ],
)
def test_a_wrong_parameter_is_refused_with_advice(typed, advice):
    with pytest.raises(InputError, match=advice):
        Registry().resolve("learner", typed)


def test_the_older_parameters_keep_their_places():
    assert CQL(1, 2, 3, True, 0.4, 0.5, 6).conservative_weight == TD3PlusBC(1, 2, 3, True, 0.4, 0.5, 6).alpha == 6
    assert BC(1, 2, 3, True, 0.4).learning_rate == BCQ(1, 2, 3, True, 0.4).actor_learning_rate == 0.4


def test_an_option_for_the_other_kind_of_action_is_declined():
    choices = Dataset.from_episodes([Episode(np.zeros((3, 2)), np.array([0, 1]), np.ones(2), True)], 0, 1)
    assert "no use for tau" in CQL(tau=0.1).declines(choices)
    assert "no use for target_update_interval" in CQL(target_update_interval=5).declines(random_data(0))
    assert CQL(gamma=0.9, target_update_interval=5).declines(choices) is None


def test_the_family_comes_from_the_task_unless_it_is_chosen():
    maze = replace(QUICK, family="maze")
    assert IQL().recipe(maze) == IQL(family="maze").recipe(QUICK) == IQL.maze != IQL.quick
    assert IQL(family="medium").recipe(maze) == IQL().recipe(replace(QUICK, family="paper")) == IQL.quick
    assert IQL(tau=0.5).recipe(maze).options == IQL.maze.options | {"tau": 0.5}
    assert IQL().recipe(replace(maze, name="paper")) == IQL.paper
    assert RIQL().recipe(maze).options == IQL.maze.options | {"n_critics": 5}


def test_zero_rewards_learns_what_unrewarded_data_teaches():
    data = random_data(0)
    zeroed, unrewarded, usual = (
        fit(IQL(5, zero_rewards=zero), each).act(data.observations).tolist()
        for zero, each in ((True, data), (False, replace(data, rewards=0 * data.rewards)), (False, data))
    )
    assert zeroed == unrewarded != usual


@pytest.mark.parametrize(("choice", "kept"), [({}, [27, 28, 29]), ({"minimise": True, "best_share": 0.01}, [0])])
def test_top_bc_clones_the_best_episodes_alone(choice, kept):
    rng = np.random.default_rng(0)
    episodes = {
        total: Episode(rng.normal(size=(5, 3)), rng.uniform(-1, 1, (4, 2)), np.full(4, total / 4), True)
        for total in rng.permutation(30)
    }
    data = Dataset.from_episodes([*episodes.values()], -1, 1)
    best = Dataset.from_episodes([episode for total, episode in episodes.items() if total in kept], -1, 1)
    np.testing.assert_array_equal(
        fit(TopBC(5, **choice), data).act(data.observations), fit(BC(5), best).act(data.observations)
    )
