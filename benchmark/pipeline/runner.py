"""Taking a plan through the stages, one wave at a time."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmark.contexts import Shapes
from benchmark.dataset import Dataset
from benchmark.errors import InputError
from benchmark.pipeline.executor import Executor
from benchmark.pipeline.fingerprint import Fingerprints, digest
from benchmark.pipeline.plan import Cell, Plan, whole_number
from benchmark.pipeline.stages import Craft, Evaluate, FindShapes, Job, LoadData, Prepare, Train
from benchmark.pipeline.store import Store
from benchmark.pipeline.trials import Pair, Trial, make_record
from benchmark.pipeline.worker import Failure
from benchmark.registry import Named
from benchmark.report.records import Record, save_record

MOST_WORKERS = 1024


def run_plan(plan: Plan, out: Path, workers: int | None) -> list[Record]:
    """Compute what is not cached, and leave each cell's record in `out`."""
    if workers is not None:
        workers = whole_number("workers", workers, 1, MOST_WORKERS)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the results folder {out} ({error.strerror}): choose another") from None
    pairs = {cell: [Pair(Trial(cell, seed), Trial(cell, seed)) for seed in plan.seeds] for cell in plan.cells}
    with Executor(Store.default(), workers) as executor:
        waves = Waves(plan, executor)
        waves.run([pair for seeds in pairs.values() for pair in seeds])
    records = [make_record(cell, plan, pairs, waves.fingerprints) for cell in plan.cells]
    for record in records:
        save_record(record, out)
    return records


class Waves:
    """Each method makes a trial's job for one stage. Trials whose jobs have one key share the work."""

    def __init__(self, plan: Plan, executor: Executor) -> None:
        self.profile, self.executor, self.fingerprints = plan.profile, executor, Fingerprints()

    def run(self, pairs: list[Pair]) -> None:
        trials = [trial for pair in pairs for trial in pair]
        self._advance(trials, self._find_shapes)
        self._advance(trials, self._load, self._prepare)
        self._skip_declined(trials)
        self._advance([pair.attacked for pair in pairs], self._craft)
        # A cell with a refused attack has no score, so none of its agents is worth training.
        doomed = {trial.cell for trial in trials if trial.failure}
        trials = [trial for trial in trials if trial.cell not in doomed]
        self._advance(trials, self._train)
        self._advance(trials, self._evaluate)

    def _advance(self, trials: list[Trial], *stages: Callable[[Trial], Job | None]) -> None:
        going = [trial for trial in trials if not trial.failure and not trial.declined]
        jobs = [(trial, job) for make_job in stages for trial in going if (job := make_job(trial))]
        outcomes = self.executor.map(job for _, job in jobs)
        for trial, job in jobs:
            outcome = outcomes[job.key]
            if isinstance(outcome, Failure):
                trial.failure = trial.failure or outcome.reason
            else:
                trial.entries[job.stage] = outcome

    def _skip_declined(self, trials: list[Trial]) -> None:
        loaded = [trial for trial in trials if "data" in trial.entries]
        datasets = {folder: Dataset.load(folder) for folder in {trial.entries["data"].folder for trial in loaded}}
        reasons: dict[Cell, str | None] = {}
        for trial in loaded:
            cell, data = trial.cell, datasets[trial.entries["data"].folder]
            if cell not in reasons:
                reasons[cell] = cell.attack.component.declines(data) or cell.learner.component.declines(data)
            if reasons[cell]:
                trial.declined, trial.failure = reasons[cell], None  # it may have failed to prepare for such data

    def _identity(self, *components: Named[Any]) -> dict[str, Any]:
        code = digest([self.fingerprints.of(named.component).digest for named in components])
        return {"label": components[0].label, "code": code, "profile": self.profile}

    def _find_shapes(self, trial: Trial) -> Job | None:
        if not trial.cell.learner.component.engine(self.profile):
            return None
        return FindShapes(**self._identity(trial.cell.task), task=trial.cell.task.component)

    def _load(self, trial: Trial) -> Job:
        return LoadData(**self._identity(trial.cell.task), task=trial.cell.task.component)

    def _prepare(self, trial: Trial) -> Job | None:
        learner = trial.cell.learner
        if not (engine := learner.component.engine(self.profile)):
            return None
        shapes = Shapes(**{name: tuple(shape or ()) for name, shape in trial.entries["shapes"].facts.items()})
        return Prepare(**self._identity(learner), learner=learner.component, engine=engine, shapes=shapes)

    def _craft(self, trial: Trial) -> Job:
        return Craft(
            **self._identity(trial.cell.attack),
            seed=trial.seed,
            attack=trial.cell.attack.component,
            data=trial.entries["data"],
            threat=trial.cell.threat,
        )

    def _train(self, trial: Trial) -> Job:
        edit = trial.entries.get("attack")
        return Train(
            **self._identity(trial.cell.learner),
            seed=trial.seed,
            learner=trial.cell.learner.component,
            data=trial.entries["data"],
            edit=edit if edit and edit.facts["rows"] else None,
            prepared=trial.entries.get("prepare"),
        )

    def _evaluate(self, trial: Trial) -> Job:
        return Evaluate(
            **self._identity(trial.cell.learner, trial.cell.task),
            seed=trial.seed,
            task=trial.cell.task.component,
            learner=trial.cell.learner.component,
            agent=trial.entries["train"],
        )
