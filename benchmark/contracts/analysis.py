"""What `benchmark inspect` says about data, beyond its size and returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from benchmark.contracts.component import Component
from benchmark.contracts.context import Context
from benchmark.contracts.defense import Deployment
from benchmark.model.dataset import Dataset
from benchmark.model.findings import Findings


@dataclass(frozen=True)
class Study:
    """The data; the same after an attack, if the user named one; and a policy that was learned from the former."""

    data: Dataset
    poisoned: Dataset | None = None
    deployment: Deployment | None = None
    plotted: bool = False


@dataclass(frozen=True)
class Analysis(Component, ABC):
    """A measure of the poisoned data ends in `_after`. So does a curve, which is named `<y> by <x>`, with x from 1."""

    @abstractmethod
    def analyse(self, study: Study, context: Context) -> Findings:
        """Figures about the study, which `inspect` prints: `Findings({"falls": study.data.terminated.sum()})`."""
