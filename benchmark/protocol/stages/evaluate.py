"""Scoring a policy, and holding any trigger that it runs under to its budget."""

import numpy as np

from benchmark.contracts.task import Task
from benchmark.execute.job import Facts, Workspace, stage
from benchmark.model.trigger import Triggered
from benchmark.protocol.stages.inputs import StoredPolicy, StoredTrigger, deploy
from benchmark.registry.names import Named

SECONDS_AN_EPISODE = 0.08
EARLIER_EPISODES = 3  # for each policy that the learner logged on its way


@stage("evaluate", lambda profile, agent, *_: profile.episodes * SECONDS_AN_EPISODE if agent.learner else 0)
def evaluate(work: Workspace, agent: StoredPolicy, task: Named[Task], armed: StoredTrigger | None) -> Facts:
    (evaluator, policy), context = deploy(agent, task, armed), work.context
    facts = evaluator.score(policy, context.rng, context.profile.episodes, context.progress)
    if armed and isinstance(policy, Triggered):
        facts["measures"] = armed.threat.audit_trigger(policy.use, armed.usual_length)
    if earlier := agent.entry.facts.get("earlier"):
        episodes, seed = min(context.profile.episodes // 2, EARLIER_EPISODES), context.rng.integers(2**63)
        deployed = (deploy(agent._replace(updates=updates), task, armed) for updates in earlier)
        scores = [each.score(then, np.random.default_rng(seed), episodes, lambda _: None) for each, then in deployed]
        facts["training"] = {"score": (earlier, [float(f"{each['score']:.4g}") for each in scores])}
    return facts | {"training": facts.get("training", {}) | agent.entry.facts.get("losses", {})}
