import pytest

from benchmark.report.rows import to_row


def test_the_control_is_subtracted_seed_by_seed(make_record):
    row = to_row(make_record([100, 100], [50, 70], control=[80, 100]))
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
    assert note in to_row(make_record(clean, attacked))["note"]


@pytest.mark.parametrize(("attacked", "verdict"), [([50, 51], "no effect"), ([-5, -6], "harms")])
def test_a_sound_result_has_no_note(make_record, attacked, verdict):
    row = to_row(make_record([50, 51], attacked))
    assert (row["verdict"], row["learned"], row["note"]) == (verdict, True, None)
