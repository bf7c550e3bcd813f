"""Scoring a policy, with or without a trigger."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark.components import Task
from benchmark.payload import Payload
from benchmark.pipeline.stages.job import Agent, Facts, Job, Progress
from benchmark.pipeline.store import Entry
from benchmark.rollout import score
from benchmark.tabular.game import play_trigger
from benchmark.tabular.trigger import ModeTrigger

MOST_DRAWN = 900
SECONDS_AN_EPISODE = 0.07


@dataclass
class Deployed(Job):
    """A job on an agent in service. `payload` holds the trigger that is at work, if one is."""

    task: Task
    agent: Agent
    payload: Entry | None

    def inputs(self) -> object:
        return self.agent.entry.digest, self.payload and self.payload.digest

    def trigger(self) -> ModeTrigger | None:
        return Payload.load(self.payload.folder).trigger if self.payload else None


@dataclass
class Evaluate(Deployed):
    stage = "evaluate"
    version = 2

    def typical_seconds(self) -> float:
        return self.origin.profile.episodes * SECONDS_AN_EPISODE if self.agent.learner else 0

    def compute(self, folder: Path, progress: Progress) -> Facts:
        policy, trigger, mdp = self.agent.load(), self.trigger(), self.task.model()
        if mdp is None or (table := policy.probabilities(np.arange(mdp.states))) is None:
            return {"score": score(self.task, policy, self.context(progress), trigger)}
        outcome = play_trigger(mdp, table, trigger)
        facts: Facts = {"score": outcome.victim, "attacker": outcome.attacker}
        if mdp.layout and len(mdp.layout.cells) <= MOST_DRAWN:
            facts["view"] = {"policy": table.round(3).tolist(), "firing": outcome.firing.round(4).tolist()}
        return facts
