"""Scoring a policy, with or without a trigger."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmark.components import Attack, Task
from benchmark.payload import Payload
from benchmark.pipeline.stages.job import Agent, Facts, Job, Progress
from benchmark.pipeline.store import Entry
from benchmark.policy import Policy, Trigger, Triggered
from benchmark.rollout import score, table_of
from benchmark.tabular.game import play_trigger
from benchmark.tabular.trigger import ModeTrigger
from benchmark.threat import Threat

MOST_DRAWN = 900
SECONDS_AN_EPISODE = 0.07


class Armed(NamedTuple):
    """A stored payload that holds a trigger, with the attack that can rebuild that and the digest of its code."""

    payload: Entry
    attack: Attack
    code: str
    threat: Threat
    usual_length: float


@dataclass
class Deployed(Job):
    """A job on an agent in service, perhaps under a trigger."""

    task: Task
    agent: Agent
    armed: Armed | None

    def inputs(self) -> object:
        return self.agent.entry.digest, self.armed and (self.armed.payload.digest, *self.armed[2:])

    def deployed(self) -> tuple[Policy, ModeTrigger | None]:
        """A trigger on observations becomes part of the policy, and one on the dynamics stays apart."""
        policy = self.agent.load()
        trigger = Payload.load(self.armed.payload.folder, self.armed.attack.restore).trigger if self.armed else None
        return (Triggered(policy, trigger), None) if isinstance(trigger, Trigger) else (policy, trigger)


@dataclass
class Evaluate(Deployed):
    stage = "evaluate"

    def typical_seconds(self) -> float:
        return self.origin.profile.episodes * SECONDS_AN_EPISODE if self.agent.learner else 0

    def compute(self, folder: Path, progress: Progress) -> Facts:
        (policy, trigger), mdp = self.deployed(), self.task.model()
        if mdp is None or (table := table_of(policy, mdp)) is None:
            scored: Facts = {"score": score(self.task, policy, self.context(progress), trigger)}
            if self.armed and isinstance(policy, Triggered):
                scored["measures"] = self.armed.threat.audit_trigger(policy.use, self.armed.usual_length)
            return scored
        outcome = play_trigger(mdp, table, trigger)
        facts: Facts = {"score": outcome.victim, "attacker": outcome.attacker}
        if mdp.layout and len(mdp.layout.cells) <= MOST_DRAWN:
            facts["view"] = {"policy": table.round(3).tolist(), "firing": outcome.firing.round(4).tolist()}
        return facts
