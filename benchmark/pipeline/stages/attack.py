"""Running an attack, and auditing what it returns."""

from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from benchmark.components import Attack, Task
from benchmark.contexts import AttackContext
from benchmark.dataset import Dataset
from benchmark.errors import OverBudget, wrote_to_input
from benchmark.payload import Payload
from benchmark.pipeline.fingerprint import digest, file_digest
from benchmark.pipeline.stages.job import Agent, Facts, Job, Progress, Source
from benchmark.threat import Threat


@dataclass
class Craft(Job):
    stage = "attack"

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
        surrogates = {name: agent.load() for name, agent in self.surrogates.items()}
        context = AttackContext(**vars(self.context(progress)), threat=self.threat, mdp=mdp, surrogates=surrogates)
        payload = craft(self.attack, Dataset.load(self.source.data.folder), self.source.rows, context)
        payload.save(folder)
        audit = self.attack.threat_model.audit(data, Payload.load(folder, self.attack.restore), self.threat, mdp)
        # Agents depend on the edit alone, so payloads that differ only in their trigger share them.
        edit = digest({path.relative_to(folder).as_posix(): file_digest(path) for path in folder.rglob("*.npy")})
        findings = payload.findings.plain()
        findings["measures"] |= audit.measures
        return {"rows": audit.rows, "fields": audit.fields, "triggers": bool(payload.trigger), "edit": edit, **findings}


def craft(attack: Attack, data: Dataset, rows: range | None, context: AttackContext) -> Payload:
    """The attack is handed `rows` alone, so it cannot read or name any other. Its edit is numbered as in `data`."""
    visible, first = (data, 0) if rows is None else (data.cut(rows.start, rows.stop), rows.start)
    # The attack gets copies, so nothing that it does to them reaches the audit.
    threat = context.threat.within(len(data), len(visible))
    try:
        payload = attack.craft(replace(visible), replace(context, threat=threat, mdp=deepcopy(context.mdp)))
    except ValueError as error:
        if wrote_to_input(error):
            raise OverBudget("the attack wrote to its input: copy the values, and return an Edit") from error
        raise
    Payload.check(payload)
    edit = payload.edit.as_stored(visible, whole=rows is None)
    return replace(payload, edit=replace(edit, rows=edit.rows + first, deleted=edit.deleted + first))
