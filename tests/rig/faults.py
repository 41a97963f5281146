"""Injects faults into workers under load, and counts lost and duplicated events."""

import json
import random
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack
from datetime import datetime

import numpy as np
import psutil

from tests.rig.client import TASKS, TEXTS, expected, flagged, posts
from tests.rig.daemon import Daemon, classify, until


class Trial(ExitStack):
    """Feeds posts at a steady rate while one reader follows the events."""

    def __init__(self, site, rate=500, texts=TEXTS, seed=0):
        super().__init__()
        self.site, self.rng, self.workers = site, random.Random(seed), []
        self.delays = {}
        """By the second in which posts were sent, the longest until the reader had their events."""
        self.sent, self._rate, self._texts = 0, rate, texts
        self._seen, self._fed, self._read = [], threading.Event(), threading.Event()

    def __enter__(self):
        self.add().ready()
        self._threads = [threading.Thread(target=job) for job in (self._feed, self._follow)]
        for thread in self._threads:
            thread.start()
        self.callback(self._read.set)
        self.callback(self._fed.set)
        self.progress()
        return self

    def add(self, **options):
        self.workers.append(self.enter_context(Daemon(**self.site.options | options)))
        return self.workers[-1]

    def progress(self):
        """Wait until some worker commits again."""
        before = {worker: worker.metric("records_total") for worker in self.workers}
        self.workers[0].until(
            lambda: any(w.metric("records_total") > count for w, count in before.items()), 150
        )

    def sigkill(self):
        time.sleep(self.rng.random())
        self.workers.pop(self.rng.randrange(len(self.workers))).kill()
        self.add()
        self.progress()

    def kill_in_transaction(self):
        """Pause the only worker again and again until it has written events that it has not committed."""
        (worker,) = self.workers

        def caught():
            time.sleep(self.rng.random() / 20)
            worker.process.send_signal(signal.SIGSTOP)
            # Twice, so that a commit that was already sent has landed.
            if not any(self.site.settled() or time.sleep(0.1) for _ in range(2)):
                return True
            worker.process.send_signal(signal.SIGCONT)
            return False

        until(caught, 120)
        self.workers.pop().kill()
        assert not self.site.settled()
        self.add()
        self.progress()

    def outage(self, seconds):
        """Keep the broker down. Returns each worker's gain in threads and descriptors since it first retried."""
        self.site.kafka.kill()
        processes = [psutil.Process(worker.process.pid) for worker in self.workers]

        def fewest():
            counts = [
                time.sleep(0.5) or [(p.num_threads(), p.num_fds()) for p in processes] for _ in range(24)
            ]
            return np.min(counts, 0)

        for worker in self.workers:
            worker.until(lambda worker=worker: "waiting for Kafka" in worker.log)
        began, before = time.monotonic(), fewest()
        time.sleep(max(began + seconds - time.monotonic(), 0))
        gained = fewest() - before
        self.site.kafka.start()
        self.progress()
        return gained

    def pause(self):
        """Pause a worker until it is fenced and the others own every partition, and then resume it."""
        paused, other = self.workers[-1], self.add().ready()
        time.sleep(self.rng.random())
        paused.process.send_signal(signal.SIGSTOP)
        running = [worker for worker in self.workers if worker is not paused]
        other.until(lambda: self._all_partitions_assigned_to(running))
        paused.process.send_signal(signal.SIGCONT)
        count = paused.metric("records_total")
        paused.until(lambda: paused.metric("records_total") > count + self._rate)
        self._retire(other)

    def scale(self):
        """Two more workers, and then as many as before."""
        extra = [self.add(), self.add()]
        for worker in extra:
            worker.has_read(1)
        until(lambda: self._all_partitions_assigned_to(self.workers))
        for worker in extra:
            self._retire(worker)
        self.progress()

    def restart_broker(self, node=0):
        self.site.kafka.kill(node)
        self.site.kafka.start()
        self.progress()

    def upgrade(self, **options):
        """Replace each worker in turn."""
        for old in list(self.workers):
            self.add(**options).ready()
            self._retire(old)
        self.progress()

    def finish(self):
        """Stop feeding and wait for the workers. Returns the events read meanwhile, and afterwards."""
        self._fed.set()
        self._threads[0].join()
        self.workers[0].until(lambda: self.site.committed() == self.sent, 600)
        afterwards = self.site.events()
        until(lambda: len(self._seen) >= len(afterwards))
        return self._seen, afterwards

    def errors(self):
        """For each of the two readers: events expected, lost and duplicated."""
        seen, afterwards = self.finish()
        wanted = Counter(expected(classify(stdin=b"\n".join(posts(self.sent, 0, self._texts)).decode())))
        counts = Counter(flagged(seen)), Counter(flagged(afterwards))
        return [(wanted.total(), (wanted - got).total(), (got - wanted).total()) for got in counts]

    def _all_partitions_assigned_to(self, workers):
        return sum(len(worker.samples("lag_records")) for worker in workers) == self.site.partitions

    def _retire(self, worker):
        self.workers.remove(worker)
        assert worker.stop() == 0, worker.log

    def _feed(self):
        producer, began = self.site.producer(), time.monotonic()
        while not self._fed.wait(0.05):
            due = int((time.monotonic() - began) * self._rate) - self.sent
            self.site.publish(posts(due, self.sent, self._texts), producer)
            self.sent += due

    def _follow(self):
        reader = self.site.reader(*TASKS)
        while not self._read.is_set():
            for record in reader.consume(1000, 0.2):
                if not record.error():
                    event = json.loads(record.value())
                    self._seen.append({"post": {"id": event["post"]["id"]}, "label": event["label"]})
                    sent = datetime.fromisoformat(event["post"]["created_at"]).timestamp()
                    self.delays[int(sent)] = max(self.delays.get(int(sent), 0), time.time() - sent)
        reader.close()
