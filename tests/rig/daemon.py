"""rxwatch as users run it: a process with flags, logs and an HTTP port."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.rig.broker import free_port

PROGRAMS = Path(sys.executable).parent
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def until(condition, seconds=60, what=None):
    """Wait for a true value and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(what() if what else f"timed out after {seconds} s")
        time.sleep(0.1)
    return value


def fetch(url):
    """The status and body; status 0 if nothing listens."""
    try:
        with _DIRECT.open(url, timeout=10) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


def flags(options):
    return [
        f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        + ("" if isinstance(value, bool) else f"={value}")
        for name, value in options.items()
    ]


def rxwatch(*arguments, stdin=None, env=None, program="rxwatch", **options):
    """Run a command to its end."""
    command = [PROGRAMS / program, *map(str, arguments), *flags(options)]
    environment = os.environ | (env or {})
    return subprocess.run(
        command, input=stdin, env=environment, capture_output=True, text=True, timeout=900, check=False
    )


def disk_with_room_for(size):
    """A `preexec_fn` after which writes to a file fall short and then fail, as on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def classify(file="-", **options):
    return [json.loads(line) for line in rxwatch("classify", file, **options).stdout.split("\n") if line]


class Daemon:
    """A long-running command. Leaving the context kills it."""

    def __init__(self, command="run", env=None, launcher=None, **options):
        self.port = options.setdefault("metrics_port", free_port())
        self._log = tempfile.NamedTemporaryFile(prefix="rxwatch-log-")  # noqa: SIM115
        self.process = subprocess.Popen(
            [*(launcher or [PROGRAMS / "rxwatch"]), *command.split(), *flags(options)],
            env=os.environ | (env or {}),
            stdout=self._log,
            stderr=self._log,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def status(self, path):
        return fetch(f"http://127.0.0.1:{self.port}{path}")[0]

    def samples(self, name):
        text = fetch(f"http://127.0.0.1:{self.port}/metrics")[1]
        lines = "".join(line + "\n" for line in text.splitlines() if line.startswith(f"rxwatch_{name}"))
        return [
            s
            for family in text_string_to_metric_families(lines)
            for s in family.samples
            if s.name == f"rxwatch_{name}"
        ]

    def metric(self, name, **labels):
        return sum(sample.value for sample in self.samples(name) if labels.items() <= sample.labels.items())

    def until(self, condition, seconds=60):
        def holds():
            assert self.process.poll() is None, self.log
            return condition()

        return until(holds, seconds, lambda: self.log)

    def ready(self):
        self.until(lambda: self.status("/readyz") == 200)
        return self

    def has_read(self, records, seconds=60):
        self.until(lambda: self.metric("records_total") >= records, seconds)

    def stop(self):
        """SIGTERM, and the exit status."""
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()
