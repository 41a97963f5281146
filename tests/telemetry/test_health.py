import pytest

from monitor.telemetry.health import Health


class Process:
    def __init__(self):
        self.now = 0
        self.health = Health(60, lambda: self.now)
        self.health.working = True

    def run(self, seconds, *, broker=True, behind=False, looping=True):
        for _ in range(seconds):
            self.now += 1
            if broker:
                self.health.broker_answered(behind=behind)
            if looping:
                self.health.heartbeat()
        return self.health


@pytest.mark.parametrize(
    ("state", "ready", "failure"),
    [
        ({}, True, None),
        ({"broker": False, "looping": False}, False, None),
        ({"looping": False}, True, "the loop is stuck"),
        ({"behind": True}, True, "there is lag and no progress"),
    ],
)
def test_waiting_is_told_from_being_stuck(state, ready, failure):
    health = Process().run(70, **state)
    assert (health.unready() is None) == ready
    assert health.unhealthy() == failure


def test_a_worker_gets_time_to_recover_after_an_outage():
    process = Process()
    process.run(600, broker=False, looping=False)
    health = process.run(30, behind=True, looping=False)
    assert health.unready() is None
    assert health.unhealthy() is None
