from typing import NamedTuple

import pytest

from benchmark.execute import estimate
from benchmark.execute.estimate import TimeEstimate


class Job(NamedTuple):
    family: str
    key: str = ""
    gpu: None = None


@pytest.fixture
def ahead():
    """Four jobs of 100 s and ten of 2 s, on two workers."""
    expected = TimeEstimate(2)
    for family, seconds in [("slow", 100)] * 4 + [("quick", 2)] * 10:
        expected.expect(Job(family), seconds)
    return expected


def test_a_family_goes_by_its_own_timings_once_it_has_some(ahead):
    assert ahead.seconds_left() == 210
    ahead.finish([Job("slow")], 300)
    assert ahead.seconds_left() == (3 * 300 + 20) / 2


def test_a_long_job_sets_the_pace_before_it_ends_even_if_it_was_resumed(ahead, monkeypatch):
    for now, share in ((0, 0.5), (100, 0.6)):
        monkeypatch.setattr(estimate.time, "monotonic", lambda now=now: now)
        left = ahead.seconds_left({(Job("slow", "a"),): share})
    assert left == pytest.approx((3.4 * 1000 + 20) / 2)
    ahead.finish([Job("slow", "a")], 500)
    assert ahead.seconds_left() == pytest.approx((3 * 1000 + 20) / 2)


def test_one_job_is_not_shared_between_workers():
    alone = TimeEstimate(8)
    alone.expect(Job("slow"), 100)
    assert alone.seconds_left() == 100
