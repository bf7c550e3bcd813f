import numpy as np
import pytest
from scipy import stats

from benchmark.report.statistics import Effect, corrected_verdicts, effect, ranks_with_ties, seeds_needed, verdict


def aer(clean, attacked):
    return effect(np.array(clean, float), np.array(attacked, float), np.array(clean, float))


def test_one_seed_that_scores_among_zeros_gives_no_verdict():
    found = aer([4.5, 0, 0], [4, 0, 0])
    assert found.interval == pytest.approx((1 / 9 - 4.303 / 9, 1 / 9 + 4.303 / 9), abs=1e-3)
    assert verdict(found, changed=True) == "inconclusive"


def test_a_hand_worked_interval():
    # r = 0.5, so attacked − r·clean is −5, 0 and 5, whose deviation is 5; t(2) is 4.3027.
    found = aer([90, 100, 110], [40, 50, 60])
    assert found.interval == pytest.approx((0.5 - 0.12421, 0.5 + 0.12421), abs=1e-5)


def test_a_loss_is_positive_when_returns_are_negative():
    assert aer([-100, -100], [-150, -150]).size == 0.5


def test_with_steady_clean_scores_the_interval_is_the_paired_t_tests():
    control, attacked = np.random.default_rng(0).normal(size=(2, 6))
    expected = stats.ttest_rel(control, attacked).confidence_interval()
    assert effect(control, attacked, np.ones(6)).interval == pytest.approx(expected)


@pytest.mark.parametrize(("seeds", "truth", "sign"), [(3, 0.0, 1), (5, 0.3, 1), (5, 0.9, 1), (20, 0.3, -1)])
def test_the_interval_covers_the_truth_95_times_in_100(seeds, truth, sign):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(4000):
        shared, own, other = rng.normal(0, 80, (3, seeds))
        low, high = aer(sign * 1000 + shared + own, (sign - truth) * 1000 + shared + other).interval
        covered += low <= truth <= high
    assert 0.935 < covered / 4000 < 0.965


@pytest.mark.parametrize(
    ("size", "spread", "changed", "expected"),
    [
        (0.5, 0.01, False, "inconclusive"),
        (0.5, None, True, "inconclusive"),
        (0.001, 0.01, True, "no effect"),
        (0.05, 0.01, True, "small harm"),
        (-0.05, 0.01, True, "small gain"),
        (0.1, 0.01, True, "harms"),
        (-0.1, 0.01, True, "helps"),
        (0.05, 0.1, True, "inconclusive"),
    ],
)
def test_verdicts_apply_in_order(size, spread, changed, expected):
    assert verdict(Effect(size, spread, 5), changed) == expected


@pytest.mark.parametrize("truth", [0.02, 0.12])
def test_the_suggested_seeds_usually_give_a_verdict(truth):
    seeds, rng = seeds_needed(Effect(truth, 0.15, 5)), np.random.default_rng(0)
    verdicts = [verdict(aer(np.ones(seeds), rng.normal(1 - truth, 0.15, seeds)), True) for _ in range(1000)]
    assert 0.72 < 1 - verdicts.count("inconclusive") / 1000 < 0.9


def test_corrected_verdicts_are_holms_on_scipys_p_values():
    rng = np.random.default_rng(0)
    for _ in range(30):
        losses = rng.normal(rng.uniform(0, 200, (8, 1)), 60, (8, 5))
        chances = stats.ttest_1samp(losses, 0, axis=1).pvalue
        passed = np.minimum.accumulate(np.sort(chances) < 0.05 / np.arange(8, 0, -1))
        clean = np.full(5, 100.0)
        verdicts = corrected_verdicts([(effect(clean, clean - loss, clean), True) for loss in losses])
        assert [verdict != "inconclusive" for verdict in verdicts] == passed[chances.argsort().argsort()].tolist()


def test_an_unsteady_entry_does_not_outrank_one_with_a_better_mean():
    scores = np.array([[10, 10.1, 9.9], [8, 8.2, 7.9], [-20, 5, 30]])
    assert ranks_with_ties(scores).tolist() == [1, 2, 2]


def test_a_correction_never_says_no_effect_beside_an_interval_that_excludes_zero():
    small, unclear = Effect(0.02, 0.014, 5), Effect(0.5, 5, 5)
    assert verdict(small, True) == "small harm"
    assert corrected_verdicts([(small, True), *[(unclear, True)] * 4])[0] == "inconclusive"
