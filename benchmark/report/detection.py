"""How well a detector found the rows that the audit says were changed."""

import numpy as np

from benchmark.model.dataset import Array
from benchmark.model.findings import Findings

ROC_AT = np.array([0, 0.001, 0.003, 0.01, 0.02, 0.05, *np.arange(1, 11) / 10])


def grade_detection(changed: Array, scores: Array, flagged: Array) -> Findings:
    """Chance is flagging as many rows at random. If no row changed, or all did, there is nothing to find."""
    share, positives = flagged.mean(), changed.sum()
    if not 0 < positives < len(changed):
        return Findings({"flagged": share})
    _, level = np.unique(-scores.astype(float), return_inverse=True)  # tied rows make one straight piece of the curve
    false, true = (np.append(0, np.bincount(level, mask).cumsum()) / mask.sum() for mask in (~changed, changed))
    hits = (changed & flagged).sum()
    measures = {
        "precision": hits / max(flagged.sum(), 1),
        "recall": hits / positives,
        "f1": 2 * hits / (flagged.sum() + positives),
        "auroc": np.trapezoid(true, false),
        "flagged": share,
        "chance_precision": changed.mean(),
        "chance_f1": 2 * changed.mean() * share / (changed.mean() + share),
    }
    return Findings(measures, {"roc_false": ROC_AT, "roc_true": np.interp(ROC_AT, false, true)})
