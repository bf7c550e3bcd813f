import numpy as np
import pytest
import torch
from sklearn import metrics

import benchmark
from benchmark import Context, Detection, Edit
from benchmark.registry.names import Registry
from benchmark.report.detection import grade_detection
from benchmark_plugins.defenses.gradcon import Autoencoder
from toys import Backwards, LeastSquares, MirrorTask, Ruin, random_data


def test_gradcons_scores_are_those_of_autograd_one_row_at_a_time():
    rng = np.random.default_rng(0)
    steps, autoencoder = rng.normal(size=(200, 7)).astype(np.float32), Autoencoder(7, rng)
    autoencoder.fit(steps, 50, Context(rng=rng))
    expected, (w, b) = [], (autoencoder.weights, autoencoder.biases)
    for step in torch.from_numpy(steps[:30]):
        rebuilt = w[3] @ torch.relu(w[2] @ (w[1] @ torch.relu(w[0] @ step + b[0]) + b[1]) + b[2]) + b[3]
        error = torch.nn.functional.mse_loss(rebuilt, step)
        pairs = zip(torch.autograd.grad(error, w[2:]), autoencoder.mean_gradients, strict=True)
        cosines = [
            torch.cosine_similarity(gradient.flatten(), mean.flatten(), dim=0).item() for gradient, mean in pairs
        ]
        expected.append(error.item() - 0.12 * np.mean(cosines))
    np.testing.assert_allclose(autoencoder.score(steps)[:30], expected, atol=1e-5)


@pytest.mark.parametrize("name", ["gradcon:updates=500", "isolation-forest"])
def test_gross_outliers_stand_out(name):
    data, rng, rows = random_data(0, [100] * 30, observed=8), np.random.default_rng(0), np.arange(0, 3000, 50)
    poisoned = Edit(rows, data.observations_at(rows) + rng.normal(0, 4, (60, 8))).apply(data)
    detection = Registry().resolve("defense", name).component.detect(poisoned, Context(rng=rng))
    assert metrics.roc_auc_score(np.isin(np.arange(3000), rows), detection.scores) >= 0.95
    assert detection.flagged[rows].mean() > 0.8 > 0.25 > detection.flagged.mean()


@pytest.mark.parametrize("seed", range(3))
def test_grades_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    changed = rng.random(500) < 0.2
    scores = (changed + rng.normal(size=500)).round(1)
    found, flagged = grade_detection(changed, scores, scores > 0.8).measures, scores > 0.8
    assert [found[name] for name in ("precision", "recall", "f1")] == pytest.approx(
        metrics.precision_recall_fscore_support(changed, flagged, average="binary")[:3]
    )
    assert found["auroc"] == pytest.approx(metrics.roc_auc_score(changed, scores))
    assert found["chance_f1"] == pytest.approx(
        np.mean([grade_detection(changed, scores, rng.permutation(flagged)).measures["f1"] for _ in range(300)]),
        abs=0.01,
    )


def test_dropping_a_row_drops_the_transition_into_it_and_no_other_episodes():
    flagged = np.isin(np.arange(8), [2, 4])
    assert Detection(flagged, flagged).edit(random_data(0, [4, 4])).deleted.tolist() == [1, 2, 4]


def test_a_detector_that_finds_the_poison_restores_the_score():
    plain, defended = benchmark.run(
        Ruin(), LeastSquares(), task=MirrorTask(), defense=["none", Backwards()], rate=0.3, seeds=3
    ).itertuples()
    assert (plain.verdict, defended.verdict) == ("harms", "no effect")
    assert (defended.precision, defended.recall, defended.f1, defended.auroc) == (1, 1, 1, 1)
    assert (defended.chance_f1, defended.clean_flagged, defended.clean_recall) == (pytest.approx(0.3), 0, 0)
    assert defended.clean == plain.clean == defended.clean_defended
