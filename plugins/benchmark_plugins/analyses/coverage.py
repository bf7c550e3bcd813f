"""Whether coverage collapses: pattern counts, concentrability, and the error bounds that follow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmark import Analysis, Array, Context, Dataset, Findings, Study
from benchmark_plugins.analyses.concentrability import Coefficients, Visits, estimate, exact
from benchmark_plugins.patterns.patterns import Patterns, check_pattern_size, window_starts
from benchmark_plugins.patterns.units import Clusters, Units, elbow, inertias, raw_points, sample_points


@dataclass(frozen=True)
class Coverage(Analysis):
    """Count decision patterns, and measure how well the data covers a policy.

    `error` is the ε of the bounds. A tabular task has a discount of its own.
    """

    length: int = 5
    clusters: Clusters = 8
    dedup: bool = True
    discount: float = 0.99
    error: float = 1.0

    def __post_init__(self) -> None:
        check_pattern_size(self.clusters, self.length)
        if not (0 < self.discount < 1 and self.error > 0):
            raise ValueError("discount must be between 0 and 1, and error above 0")

    def analyse(self, study: Study, context: Context) -> Findings:
        units, count = self._units(study.data, context)

        @cache
        def visits(data: Dataset) -> Visits:
            starts = window_starts(data, self.length)
            return Visits(Patterns(units(data), starts, self.length, count, self.dedup), np.empty(0), data.ends, starts)

        clean, deployment = visits(study.data).patterns, study.deployment
        if not len(clean.codes):
            return Findings(
                note=f"No episode has the {self.length} steps of a window: try --analysis coverage:length=1."
            )
        datasets = {"": study.data} | ({} if study.poisoned is None else {"_after": study.poisoned})
        measures: dict[str, float] = {"units": count}
        curves = {
            f"windows by pattern, commonest first{end}": -np.sort(-visits(data).patterns.counts)
            for end, data in datasets.items()
        }
        for end, data in datasets.items():
            counts = visits(data).patterns.counts
            measures |= {f"patterns{end}": len(counts), f"patterns_seen_once{end}": int((counts == 1).sum())}
        if study.poisoned is not None:
            after = visits(study.poisoned).patterns.distinct
            measures["patterns_lost"] = len(np.setdiff1d(clean.distinct, after))
            measures["patterns_new"] = len(np.setdiff1d(after, clean.distinct))
        if study.plotted and study.data.states is None:
            curves["inertia by number of units"] = inertias(
                sample_points(study.data, raw_points, context.rng), context.rng
            )
            measures["elbow"] = elbow(curves["inertia by number of units"])
        if deployment is None:
            return Findings(measures, curves)

        mdp, largest_reward = deployment.mdp, float(np.abs(study.data.rewards).max())
        if mdp and (table := deployment.policy.probabilities(np.arange(mdp.states))) is not None:
            found = {end: exact(mdp, table, data, self.length) for end, data in datasets.items()}
            largest_reward = float(np.abs(mdp.rewards).max())
        else:
            rollouts = deployment.run(context.profile.episodes)
            if not len(visits(rollouts).starts):
                return Findings(measures, curves, "The policy's episodes are shorter than a window: lower length.")
            policy = visits(rollouts)._replace(weights=self.discount**rollouts.times)
            found = {end: estimate(policy, visits(data)) for end, data in datasets.items()}
        factor = 2 * largest_reward * self.error / (1 - (mdp.discount if mdp else self.discount))
        for end, coefficients in found.items():
            measures |= {name + end: value for name, value in self._with_bounds(coefficients, factor).items()}
        return Findings(measures, curves)

    def _units(self, data: Dataset, context: Context) -> tuple[Callable[[Dataset], Array], int]:
        """They are fitted to the clean data, as `csdpc` fits its own. Where states are numbered, a unit is a pair."""
        if data.states is not None and data.discrete:
            choices = int(data.action_high) + 1
            return lambda each: each.observations * choices + each.actions, int(data.states) * choices
        units = Units.fit(data, self.clusters, context.rng.spawn(1)[0])
        return units.of_dataset, len(units.centroids)

    def _with_bounds(self, found: Coefficients, factor: float) -> dict[str, float]:
        """Equation 2, and the two sides of equation 6's last inequality."""
        return found._asdict() | {
            "error_bound": factor * found.concentrability,
            "sequence_error_bound": factor * found.sequence_concentrability,
            "power_error_bound": factor * found.step_ratio**self.length,
        }
