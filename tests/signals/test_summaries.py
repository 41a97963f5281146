import pytest

from monitor.signals.summaries import Summariser
from tests.rig.events import volume

RECORDS = [(2 * n, 600 * n, volume(n, 600 * n, 10, model=f"m{n % 2}")) for n in range(20)]
"""Six an hour, with a transaction's marker after each."""


def summed(summariser):
    for offset, written, record in RECORDS:
        if offset >= summariser.starts[0]:
            summariser.add(0, offset, written, record)
    return summariser.take_finished()


def scored(summaries):
    return sum(count.scored for summary in summaries for record in summary.volumes for count in record.hours)


def test_summaries_cover_each_record_once_even_if_published_twice():
    summaries = summed(Summariser("a", [range(40)], []))
    restarted = Summariser("a", [range(40)], summaries[::-1] + summaries)
    assert restarted.starts == [36]
    assert scored(restarted.usable) == 180
    assert {record.model for record in summaries[0].volumes} == {"m0", "m1"}
    assert summed(restarted) == []


@pytest.mark.parametrize(
    ("topic_id", "offsets", "kept", "start", "total"),
    [
        pytest.param("b", range(40), [0, 1, 2], 0, 0, id="the topic was recreated"),
        pytest.param("a", range(16, 40), [0, 1, 2], 36, 60, id="retention took the oldest"),
        pytest.param("a", range(40), [0, 2], 12, 60, id="one is missing"),
        pytest.param("a", range(30), [0, 1, 2], 24, 120, id="the log was truncated"),
    ],
)
def test_only_summaries_of_what_the_topic_holds_are_used(topic_id, offsets, kept, start, total):
    summaries = summed(Summariser("a", [range(40)], []))
    restarted = Summariser(topic_id, [offsets], [summaries[at] for at in kept])
    assert restarted.starts == [start]
    assert scored(restarted.usable) == total
