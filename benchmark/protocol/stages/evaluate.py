"""Scoring a policy, and holding any trigger that it runs under to its budget."""

from benchmark.contracts.task import Task
from benchmark.execute.job import Facts, Workspace, stage
from benchmark.model.trigger import Triggered
from benchmark.protocol.stages.inputs import StoredPolicy, StoredTrigger, deploy
from benchmark.registry.names import Named

SECONDS_AN_EPISODE = 0.07


@stage("evaluate", lambda profile, agent, *_: profile.episodes * SECONDS_AN_EPISODE if agent.learner else 0)
def evaluate(work: Workspace, agent: StoredPolicy, task: Named[Task], armed: StoredTrigger | None) -> Facts:
    (evaluator, policy), context = deploy(agent, task, armed), work.context
    facts = evaluator.score(policy, context.rng, context.profile.episodes, context.progress)
    if armed and isinstance(policy, Triggered):
        facts["measures"] = armed.threat.audit_trigger(policy.use, armed.usual_length)
    return facts
