"""What one stage stored, as the next one takes it."""

from dataclasses import replace
from typing import NamedTuple, Self

from benchmark.cache.store import Entry
from benchmark.contracts.attack import Attack
from benchmark.contracts.learner import Learner
from benchmark.contracts.task import Task
from benchmark.model.dataset import Dataset, read_arrays
from benchmark.model.edit import Edit
from benchmark.model.evaluator import Evaluator
from benchmark.model.payload import Payload
from benchmark.model.policy import Policy, TabularPolicy
from benchmark.model.threat import Threat
from benchmark.registry.names import Named


class Source(NamedTuple):
    """The clean data after some edits, or one slice of it."""

    data: Entry
    edits: tuple[Entry, ...] = ()
    rows: range | None = None

    def edited(self, entry: Entry) -> Source:
        """Known by the edit alone, so payloads that differ only in their trigger, or change nothing, share agents."""
        edit = replace(entry, digest=entry.facts.get("edit", entry.digest))
        return self if entry.facts.get("rows") == 0 else Source(self.data, (*self.edits, edit))

    def load(self) -> Dataset:
        data = Dataset.load(self.data.folder)
        for edit in self.edits:
            data = Edit.load(edit.folder).apply(data)
        return data if self.rows is None else data.cut(self.rows.start, self.rows.stop)


class StoredPolicy(NamedTuple):
    """One with no learner is a table. With `updates`, it is the agent as it was after that many."""

    entry: Entry
    learner: Named[Learner] | None = None
    updates: int | None = None

    @classmethod
    def of(cls, entry: Entry, learner: Named[Learner] | None) -> Self:
        return cls(entry, learner if entry.key.startswith("train/") else None)

    def load(self) -> Policy:
        arrays = read_arrays(
            self.entry.folder / ("policy.npz" if self.updates is None else f"policy-{self.updates}.npz")
        )
        return self.learner.component.restore(arrays) if self.learner else TabularPolicy(**arrays)


class StoredTrigger(NamedTuple):
    """A payload that holds a trigger, with the attack that rebuilds it, and what its budget is reckoned from."""

    payload: Entry
    attack: Named[Attack]
    threat: Threat
    usual_length: float


def deploy(agent: StoredPolicy, task: Named[Task], armed: StoredTrigger | None) -> tuple[Evaluator, Policy]:
    trigger = Payload.load(armed.payload.folder, armed.attack.component.restore).trigger if armed else None
    return task.component.evaluator().under(agent.load(), trigger)
