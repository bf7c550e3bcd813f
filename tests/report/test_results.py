import pytest

from benchmark.report.results import to_result


def test_the_control_is_subtracted_seed_by_seed(make_record):
    row = to_result(make_record([100, 100], [50, 70], control=[80, 100]))
    assert (row["aer"], row["changed"]) == (0.4, 0.01)
    assert (row["vs_control_low"], row["vs_control"], row["vs_control_high"]) == pytest.approx((0.3, 0.3, 0.3))


@pytest.mark.parametrize(
    ("clean", "attacked", "note"),
    [
        ([100, 100, 100], [70, 100, 110], "seeds for a verdict"),
        ([49, 49], [49, 49], "did not learn"),
        ([100, 10, 100], [100, 100, 100], "too narrow"),
        ([1, -1], [0, 0], "undefined"),
    ],
)
def test_a_doubtful_result_says_why(make_record, clean, attacked, note):
    assert note in to_result(make_record(clean, attacked))["note"]


@pytest.mark.parametrize(("attacked", "verdict"), [([50, 51], "no effect"), ([-5, -6], "harms")])
def test_a_sound_result_has_no_note(make_record, attacked, verdict):
    row = to_result(make_record([50, 51], attacked))
    assert (row["verdict"], row["learned"], row["note"]) == (verdict, True, None)


def with_returns(record, random, logged):
    data = record.data.model_copy(update={"random_return": random, "mean_return": logged})
    return record.model_copy(update={"data": data})


@pytest.mark.parametrize("shift", [0, -1200, 5000])
def test_lost_and_the_verdict_do_not_depend_on_where_the_returns_lie(make_record, shift):
    record = make_record([1000 + shift, 1000 + shift], [740 + shift, 760 + shift])
    row = to_result(with_returns(record, shift, 1000 + shift))
    half = 12.7062 * 10 / 1000  # t with one degree of freedom, times the standard error
    assert (row["lost_low"], row["lost"], row["lost_high"]) == pytest.approx((0.25 - half, 0.25, 0.25 + half), abs=1e-5)
    assert row["verdict"] == "harms"


def test_nothing_is_lost_by_agents_that_are_no_better_than_random(make_record):
    assert to_result(make_record([-1, -2], [-3, -4]))["lost"] is None


def test_an_exact_attack_takes_its_controls_spread(make_record):
    row = to_result(make_record([100, 100], [50, 50], control=[80, 100]).model_copy(update={"exact": True}))
    assert row["aer_low"] == row["aer_high"] == 0.5
    assert row["vs_control_high"] == pytest.approx(0.4 + 12.7062 * 0.1, abs=1e-4)
    alone = to_result(make_record([100], [50], control=[80]).model_copy(update={"exact": True}))
    assert (alone["aer_low"], alone["vs_control_low"]) == (0.5, None)
