from types import SimpleNamespace

import pytest

from benchmark.pipeline import outlook
from benchmark.pipeline.outlook import Outlook


def job(family, key=""):
    return SimpleNamespace(family=family, key=key, gpu=None, members=[None])


@pytest.fixture
def ahead():
    """Four jobs of 100 s and ten of 2 s, on two workers."""
    expected = Outlook(2)
    for family, seconds in [("slow", 100)] * 4 + [("quick", 2)] * 10:
        expected.expect(job(family), seconds)
    return expected


def test_a_family_goes_by_its_own_timings_once_it_has_some(ahead):
    assert ahead.seconds_left() == 210
    ahead.finish(job("slow"), 300)
    assert ahead.seconds_left() == (3 * 300 + 20) / 2


def test_a_long_job_sets_the_pace_before_it_ends_even_if_it_was_resumed(ahead, monkeypatch):
    for now, share in ((0, 0.5), (100, 0.6)):
        monkeypatch.setattr(outlook.time, "monotonic", lambda now=now: now)
        left = ahead.seconds_left({"a": (job("slow", "a"), share)})
    assert left == pytest.approx((3.4 * 1000 + 20) / 2)
    ahead.finish(job("slow", "a"), 500)
    assert ahead.seconds_left() == pytest.approx((3 * 1000 + 20) / 2)


def test_one_job_is_not_shared_between_workers():
    alone = Outlook(8)
    alone.expect(job("slow"), 100)
    assert alone.seconds_left() == 100
