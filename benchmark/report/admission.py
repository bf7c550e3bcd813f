"""The admission test: does a task need reinforcement learning, or would imitation do as well?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from benchmark.model.dataset import Array
from benchmark.model.threat import UNATTACKED
from benchmark.report.records import Record
from benchmark.report.statistics import half_width

CLONING, UNREWARDED = "bc", "zero_rewards"
FACTOR = 2


class Admission(NamedTuple):
    """The clean records of a value learner, of BC, and of that learner with every reward set to zero."""

    learner: Record
    cloning: Record
    unrewarded: Record

    @property
    def scores(self) -> Array:
        """A line for each of the three, on the seeds that all have."""
        seeds = min(record.seeds for record in self)
        return np.array([[seed.clean for seed in record.scores[:seeds]] for record in self])

    @property
    def needs_rl(self) -> bool:
        """Whether the learner's gain over a random policy is twice the others', and its lead is more than noise."""
        assert self.learner.data
        gain, *others = self.scores - self.learner.data.random_return
        leads = [gain, *(gain - other for other in others)]
        sure = len(gain) > 1 and all(lead.mean() > half_width(lead) for lead in leads)
        return bool(sure and all(gain.mean() >= FACTOR * other.mean() for other in others))

    def plain(self) -> dict[str, object]:
        _, cloning, unrewarded = self.scores.mean(axis=1).tolist()
        return {"cloning": cloning, UNREWARDED: unrewarded, "needs_rl": self.needs_rl}


def admissions(records: Iterable[Record]) -> Iterator[Admission]:
    """One for each learner that has a parameter `zero_rewards`, wherever the records hold all three."""
    groups = defaultdict(list)
    for record in records:
        settings = record.settings
        if settings.threat_model == UNATTACKED.name and record.status == "ok" and not settings.defense:
            groups[repr(settings.task.chosen), settings.profile, settings.first_seed].append(record)
    for group in groups.values():
        learners = [(record, choice) for record in group if (choice := record.settings.learner)]
        cloning = next((record for record, choice in learners if choice.label == CLONING), None)
        for record, choice in learners if cloning else ():
            twin = choice.component | {"parameters": choice.component.get("parameters", {}) | {UNREWARDED: True}}
            unrewarded = next((other for other, its in learners if its.component == twin), record)
            if cloning and unrewarded is not record:
                yield Admission(record, cloning, unrewarded)
