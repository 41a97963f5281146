from itertools import permutations

import pytest

from monitor.events.ledger import Ledger
from monitor.events.schema import Retraction
from tests.rig.events import event, retraction

EDIT = event(1, post=2, revision=1)


def current_ids(records, capacity=None):
    ledger = Ledger(capacity)
    for record in records:
        if isinstance(record, Retraction):
            (ledger.restore if record.reason == "restored" else ledger.retract)(record)
        elif ledger.admits(record):
            ledger.replaced_by(record)
            ledger.add(record, record.id)
    return sorted(ledger)


@pytest.mark.parametrize(
    ("records", "wanted"),
    [
        ([event(1), event(1), event(1, task="drug")], ["1-0-adr", "1-0-drug"]),
        ([event(1), retraction(1), event(3)], ["3-0-adr"]),
        ([event(1), event(1, task="drug"), retraction(1, 1), EDIT], ["1-1-adr"]),
        ([event(1), EDIT], ["1-1-adr"]),
        ([event(1), retraction(1, 1)], []),
        ([event(1), retraction(1, 1), EDIT, retraction(2)], []),
        ([retraction(1, 1), EDIT, retraction(1)], []),
    ],
)
def test_the_same_events_remain_in_any_order(records, wanted):
    assert {tuple(current_ids(order)) for order in permutations(records)} == {tuple(wanted)}


def test_a_capacity_evicts_the_oldest():
    assert current_ids(map(event, range(1, 6)), capacity=2) == ["4-0-adr", "5-0-adr"]


@pytest.mark.parametrize("at", range(3))
def test_a_restored_post_is_current_again_unless_it_was_deleted(at):
    records = [retraction(1, reason="dropped"), retraction(1, 0, "restored")]
    records.insert(at, event(1))
    assert current_ids(records) == ["1-0-adr"]
    assert current_ids([*records, retraction(1, reason="dropped")]) == []
    assert current_ids([retraction(1), *records]) == []
