"""A cell's way from its setup to its evidence, or to the reason that it has none."""

from dataclasses import dataclass

from benchmark.errors import NO_ENVIRONMENT
from benchmark.execute.devices import Gpu
from benchmark.execute.job import Failure, JobMaker
from benchmark.execute.waves import JobFailed
from benchmark.protocol.arms import Evidence
from benchmark.protocol.cell import Cell
from benchmark.protocol.experiment import run_experiment
from benchmark.protocol.setup import Setup, set_up


@dataclass
class Measurement:
    cell: Cell
    seeds: range
    job: JobMaker
    declined: str | None = None
    failure: Failure | None = None
    setup: Setup | None = None
    evidence: Evidence | None = None


async def measure(cell: Cell, seeds: range, job: JobMaker, gpu: Gpu | None) -> Measurement:
    """One failed seed fails the cell, and ends its work: a seed is never dropped."""
    measured = Measurement(cell, seeds, job, cell.declined)
    try:
        if not measured.declined:
            setup = measured.setup = await set_up(cell.task, cell.learners, job, gpu)
            measured.declined = setup.declined(cell.parts[1:])
            if not measured.declined and setup.data.facts.get("random_return", 0) is None:
                raise JobFailed(Failure(f"{cell.task.label}: {NO_ENVIRONMENT}"))
            measured.evidence = None if measured.declined else await run_experiment(cell, seeds, setup)
    except JobFailed as error:
        measured.failure = error.failure
    return measured
