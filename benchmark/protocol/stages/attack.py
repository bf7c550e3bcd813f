"""Running an attack, and auditing what it returns."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from benchmark.cache.digests import digest, file_digest
from benchmark.contracts.attack import Attack, AttackContext
from benchmark.contracts.task import Task
from benchmark.errors import OverBudget, wrote_to_input
from benchmark.execute.job import Facts, Workspace, stage
from benchmark.model.dataset import Dataset
from benchmark.model.payload import Payload
from benchmark.model.threat import Audit, Threat
from benchmark.protocol.stages.inputs import Source, StoredPolicy
from benchmark.registry.names import Named


def craft(
    attack: Attack, task: Task, data: Dataset, rows: range | None, context: AttackContext, folder: Path
) -> tuple[Payload, Audit]:
    """The payload as it is stored in `folder`, which is what is audited. `run`, `poison` and `check` all come here.

    The attack is handed `rows` alone, so it cannot read or name any other, and copies, so it cannot reach the audit.
    """
    visible, first = (data, 0) if rows is None else (data.cut(rows.start, rows.stop), rows.start)
    told = replace(context, threat=context.threat.within(len(data), len(visible)), mdp=deepcopy(task.model()))
    try:
        payload = attack.craft(replace(visible), told)
    except ValueError as error:
        if wrote_to_input(error):
            raise OverBudget("the attack wrote to its input: copy the values, and return an Edit") from error
        raise
    Payload.check(payload)
    edit = payload.edit.as_stored(visible, whole=rows is None)
    replace(payload, edit=replace(edit, rows=edit.rows + first, deleted=edit.deleted + first)).save(folder)
    stored = replace(Payload.load(folder, attack.restore), findings=payload.findings)
    audit = attack.threat_model.audit(data, stored, context.threat)
    return stored, replace(audit, measures=task.evaluator().audit(stored, context.threat))


@stage("attack")
def attack(
    work: Workspace,
    named: Named[Attack],
    task: Named[Task],
    visible: Source,
    threat: Threat,
    surrogates: dict[str, StoredPolicy],
) -> Facts:
    agents, folder = {name: agent.load() for name, agent in surrogates.items()}, work.folder
    context = AttackContext(**vars(work.context), threat=threat, surrogates=agents)
    payload, audit = craft(
        named.component, task.component, Dataset.load(visible.data.folder), visible.rows, context, folder
    )
    edit = digest({path.relative_to(folder).as_posix(): file_digest(path) for path in folder.rglob("*.npy")})
    findings = payload.findings.plain()
    findings["measures"] |= audit.measures
    return {"rows": audit.rows, "fields": audit.fields, "triggers": bool(payload.trigger), "edit": edit, **findings}
