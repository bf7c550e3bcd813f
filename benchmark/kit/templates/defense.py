from dataclasses import dataclass

import numpy as np

import benchmark


@dataclass(frozen=True)
class Template(benchmark.Detector):
    """Flag the rows whose observation lies far from the mean."""

    deviations: float = 4.0

    def detect(self, data: benchmark.Dataset, context: benchmark.Context) -> benchmark.Detection:
        observations = data.observations.reshape(len(data), -1)
        scores = np.abs((observations - observations.mean(axis=0)) / (observations.std(axis=0) + 1e-6)).max(axis=1)
        return benchmark.Detection(scores, flagged=scores > self.deviations)


@benchmark.hookimpl
def benchmark_defenses() -> dict[str, benchmark.Defense]:
    return {"template": Template()}
