"""Showing a policy in service to an auditor."""

from functools import partial

import numpy as np

from benchmark.contracts.defense import Auditor, Deployment
from benchmark.contracts.task import Task
from benchmark.execute.job import Facts, Workspace, stage
from benchmark.model.evaluator import Evaluator
from benchmark.model.policy import Policy
from benchmark.protocol.stages.inputs import StoredPolicy, StoredTrigger, deploy
from benchmark.registry.names import Named


def in_service(task: Task, evaluator: Evaluator, policy: Policy, rng: np.random.Generator) -> Deployment:
    return Deployment(policy, task.model(), partial(evaluator.log, policy, rng))


@stage("examine")
def examine(
    work: Workspace, auditor: Named[Auditor], agent: StoredPolicy, task: Named[Task], armed: StoredTrigger | None
) -> Facts:
    deployment = in_service(task.component, *deploy(agent, task, armed), work.context.rng.spawn(1)[0])
    return auditor.component.examine(deployment, work.context).plain()
