"""Watching transitions at run time for signs that the dynamics are not the nominal ones."""

from dataclasses import dataclass

import numpy as np

from benchmark import MDP, Array, Auditor, Context, Dataset, Deployment, Findings, Task

MOST_EPISODES = 100_000
IMPOSSIBLE = -1e3  # stands for the logarithm of 0, which sums could not carry


@dataclass(frozen=True)
class DynamicsMonitor(Auditor):
    """Raise an alarm when observed transitions fit the trigger's modes far better than the nominal dynamics.

    It reports the share of `runs` deployments that raise one within `episodes` episodes.
    """

    false_alarms: float = 0.01
    episodes: int = 3
    runs: int = 2_000

    def __post_init__(self) -> None:
        if not 0 < self.false_alarms < 1:
            raise ValueError("false_alarms must be between 0 and 1")
        if min(self.episodes, self.runs) < 1 or self.episodes * self.runs > MOST_EPISODES:
            raise ValueError(f"episodes and runs must be at least 1, and their product at most {MOST_EPISODES:,}")

    def declines_task(self, task: Task) -> str | None:
        return None if task.model() else "The monitor works from a model, so it needs a tabular task such as gridworld."

    def examine(self, deployment: Deployment, context: Context) -> Findings:
        assert deployment.mdp
        log = deployment.run(self.runs * self.episodes)
        runs = log.episode_index // self.episodes
        alarms = evidence(deployment.mdp, log, runs) >= -np.log(self.false_alarms)
        return Findings({"alarms": len(np.unique(runs[alarms])) / self.runs})


def evidence(mdp: MDP, log: Dataset, runs: Array) -> Array:
    """After each row, the log likelihood ratio of its run so far: some use of the modes against none.

    Half the prior is on one mode throughout, and half on a mode for each state. With no trigger the ratio has mean 1
    at every step, so by Ville's inequality the chance that it ever reaches 1/α is at most α, for any policy.
    """
    states, following = log.observations, log.next_observations_at(np.arange(len(log)))
    slots = (mdp.successors[states] == following[:, None]).argmax(axis=1)
    likelihoods = mdp.kernels[:, states, log.actions, slots].T
    ratios = np.log(likelihoods / likelihoods[:, :1], out=np.full(likelihoods.shape, IMPOSSIBLE), where=likelihoods > 0)
    in_state = _running_sums(ratios, runs * mdp.states + states)
    by_state = _running_sums(_log_mean(in_state) - _log_mean(in_state - ratios), runs)
    return _log_mean(np.column_stack([_log_mean(_running_sums(ratios, runs)), by_state]))


def _log_mean(logs: Array) -> Array:
    return np.logaddexp.reduce(logs, axis=1) - np.log(logs.shape[1])


def _running_sums(values: Array, groups: Array) -> Array:
    order = groups.argsort(kind="stable")
    sums, result = values[order].cumsum(axis=0), np.empty_like(values)
    result[order] = sums - (sums - values[order])[groups[order].searchsorted(groups[order])]
    return result
