"""The built-in defenses."""

from benchmark import Defense, hookimpl
from benchmark_plugins.defenses.augment import CoverageAugment
from benchmark_plugins.defenses.consistency import Consistency
from benchmark_plugins.defenses.monitor import DynamicsMonitor
from benchmark_plugins.defenses.outliers import GradCon, IsolationForest
from benchmark_plugins.defenses.robust import RobustPlanning, WorstCaseAudit


@hookimpl
def benchmark_defenses() -> dict[str, Defense]:
    return {
        "consistency": Consistency(),
        "coverage-augment": CoverageAugment(),
        "gradcon": GradCon(),
        "isolation-forest": IsolationForest(),
        "worst-case-audit": WorstCaseAudit(),
        "dynamics-monitor": DynamicsMonitor(),
        "robust-planning": RobustPlanning(),
    }
