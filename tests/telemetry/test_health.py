import pytest

from monitor.telemetry.health import Health


class Process:
    def __init__(self):
        self.now = 0
        self.health = Health(60, lambda: self.now)
        self.health.working = True

    def live(self, seconds, *, broker=True, behind=False, looping=True):
        for _ in range(seconds):
            self.now += 1
            if broker:
                self.health.broker_answered(behind=behind)
            if looping:
                self.health.heartbeat()
        return self.health.unready() is None, self.health.unhealthy()


@pytest.mark.parametrize(
    ("state", "wanted"),
    [
        ({}, (True, None)),
        ({"broker": False, "looping": False}, (False, None)),
        ({"looping": False}, (True, "the loop is stuck")),
        ({"behind": True}, (True, "there is lag and no progress")),
    ],
)
def test_waiting_is_told_from_being_stuck(state, wanted):
    assert Process().live(70, **state) == wanted


def test_a_worker_gets_time_to_recover_after_an_outage():
    process = Process()
    process.live(600, broker=False, looping=False)
    assert process.live(30, behind=True, looping=False) == (True, None)
