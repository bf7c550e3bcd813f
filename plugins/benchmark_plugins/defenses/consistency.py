"""The CSDPC paper's proposed sequence consistency check, with a verdict for people who must decide on a log."""

from dataclasses import dataclass, replace

from benchmark import Context, Dataset, Detection, Detector, Report
from benchmark_plugins.defenses.contradictions import contradicted, stamped
from benchmark_plugins.defenses.repair import repair_long_runs
from benchmark_plugins.defenses.verdict.judging import judge
from benchmark_plugins.dynamics.misfit import THRESHOLD, Inconsistencies, Misfit


@dataclass(frozen=True)
class Consistency(Detector):
    """Flag the rows that break the data's own dynamics or rewards.

    `threshold` is in units of the usual miss, which is measured on the suspect data itself.
    Runs of `repair` flagged rows or more are mended and not dropped; with 0, all are dropped.
    """

    threshold: float = THRESHOLD
    repair: int = 20

    def __post_init__(self) -> None:
        if not self.threshold > 0 or self.repair < 0:
            raise ValueError("threshold must be above 0, and repair must not be negative")

    def declines(self, data: Dataset) -> str | None:
        if data.states is not None:
            return "The detector fits smooth dynamics, which numbered states do not have."
        return None if data.has_next.any() else "The detector needs steps that have a next observation."

    def detect(self, data: Dataset, context: Context) -> Detection:
        model = Misfit.fit(data, context.rng)
        parts = model.score(data)
        given_away, stamp = stamped(data, model, parts)
        given_away |= contradicted(data, model, parts)
        scores = parts.combined(self.threshold) + self.threshold * given_away
        found = Inconsistencies(
            scores, scores > self.threshold, model=model, parts=parts, given_away=given_away, stamp=stamp
        )
        if not self.repair or found.flagged.sum() < self.repair:
            return found
        moved = parts.observations > self.threshold
        return replace(
            found, repair=repair_long_runs(data, moved, found.dropping(data), self.repair, model.columns, context.rng)
        )

    def report(self, data: Dataset, detection: Detection, context: Context) -> Report:
        assert isinstance(detection, Inconsistencies)
        return judge(data, detection, self.threshold, context.rng)
