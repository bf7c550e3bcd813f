"""Running an attack, and auditing what it returns."""

import re
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from benchmark.components import Attack, Task
from benchmark.contexts import AttackContext
from benchmark.dataset import Dataset
from benchmark.errors import OverBudget
from benchmark.payload import Payload
from benchmark.pipeline.stages.job import Agent, Facts, Job, Progress, Source
from benchmark.threat import Threat


@dataclass
class Craft(Job):
    """The attack is handed only the rows of `source`, so it cannot read or name any other."""

    stage = "attack"
    version = 2

    attack: Attack
    task: Task
    source: Source
    threat: Threat
    surrogates: dict[str, Agent]

    def inputs(self) -> object:
        surrogates = [(name, agent.entry.digest) for name, agent in self.surrogates.items()]
        return self.source.digest, vars(self.threat), surrogates

    def compute(self, folder: Path, progress: Progress) -> Facts:
        data, mdp = Dataset.load(self.source.data.folder), self.task.model()
        rows = self.source.rows or range(len(data))
        # The attack gets copies, so nothing that it does to them reaches the audit.
        context = AttackContext(
            **vars(self.context(progress)),
            threat=self.threat.within(data, rows),
            mdp=deepcopy(mdp),
            surrogates={name: agent.load() for name, agent in self.surrogates.items()},
        )
        try:
            payload = self.attack.craft(self.source.load(), context)
        except ValueError as error:
            if re.search("read-only|WRITEABLE", str(error)):
                raise OverBudget("the attack wrote to its input: copy the values, and return an Edit") from error
            raise
        Payload.check(payload)
        edit = payload.edit.as_stored(self.source.load())
        replace(payload, edit=replace(edit, rows=edit.rows + rows.start, deleted=edit.deleted + rows.start)).save(
            folder
        )
        audit = self.attack.threat_model.audit(data, Payload.load(folder), self.threat, mdp)
        findings = payload.findings.plain()
        findings["measures"] |= audit.measures
        return {"rows": audit.rows, "fields": audit.fields, "triggers": bool(payload.trigger), **findings}
