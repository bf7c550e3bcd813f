"""Detectors that look for rows unlike the others."""

from dataclasses import dataclass

import numpy as np

from benchmark import Context, Dataset, Detection, Detector
from benchmark_plugins.dynamics.features import standardised_steps

SMOKE_UPDATES, UPDATES = 100, 5_000


@dataclass(frozen=True)
class GradCon(Detector):
    """Flag the rows that an autoencoder rebuilds worst, and whose gradients point unlike the rest."""

    flag: float = 0.2
    updates: int | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.flag < 1 or (self.updates is not None and self.updates < 1):
            raise ValueError("flag must be from 0 to below 1, and updates at least 1")

    def detect(self, data: Dataset, context: Context) -> Detection:
        from benchmark_plugins.defenses.gradcon import Autoencoder

        steps = standardised_steps(data)
        autoencoder = Autoencoder(steps.shape[1], context.rng)
        autoencoder.fit(steps, self.updates or (SMOKE_UPDATES if context.profile.name == "smoke" else UPDATES), context)
        scores = autoencoder.score(steps)
        return Detection(scores, scores > np.quantile(scores, 1 - self.flag))


@dataclass(frozen=True)
class IsolationForest(Detector):
    """Flag the rows that random splits set apart soonest, by scikit-learn's own threshold or as a share `flag`."""

    flag: float | None = None
    trees: int = 100

    def __post_init__(self) -> None:
        if not 0 <= (self.flag or 0) < 1 or not 1 <= self.trees <= 10_000:
            raise ValueError("flag must be from 0 to below 1, and trees from 1 to 10,000")

    def detect(self, data: Dataset, context: Context) -> Detection:
        from sklearn import ensemble

        steps = standardised_steps(data)
        forest = ensemble.IsolationForest(n_estimators=self.trees, random_state=int(context.rng.integers(2**31)))
        # Each tree reads 256 rows, and yet costs time for every row that it is offered.
        forest.fit(steps[context.rng.choice(len(steps), min(len(steps), 256 * self.trees), replace=False)])
        scores = -forest.score_samples(steps)
        threshold = -forest.offset_ if self.flag is None else np.quantile(scores, 1 - self.flag)
        return Detection(scores, scores > threshold + 1e-9)  # identical rows all score the threshold, give or take
