"""Imports run one way, and importing a module changes nothing in other libraries."""

import ast
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
TOP = ("monitor", "trainer", "tests", "benchmarks")


def package(module):
    top, *rest = module.split(".")
    return f"{top}.{rest[0]}" if top in ("monitor", "trainer") and rest else top


def imports():
    graph = defaultdict(set)
    for path in (path for top in TOP for path in (ROOT / top).rglob("*.py")):
        importer = package(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(TOP):
                graph[importer] |= {package(f"{node.module}.{name.name}") for name in node.names} - {importer}
    return graph


def test_no_packages_import_each_other():
    order = list(TopologicalSorter(imports()).static_order())
    assert order.index("monitor.demo") < order.index("monitor.cli")


def test_the_daemon_never_imports_the_trainer():
    needed = {
        name for importer, names in imports().items() if importer.startswith("monitor") for name in names
    }
    assert {name.partition(".")[0] for name in needed} == {"monitor"}


def test_importing_patches_nothing():
    script = """
import logging, sys
from kafka.net.transport import KafkaTCPTransport
from kafka.producer.transaction_manager import TransactionalRequestResult
from kafka.protocol.frame import KafkaBytes

def state():
    classes = KafkaTCPTransport, TransactionalRequestResult, KafkaBytes
    return [dict(vars(kind)) for kind in classes], logging.getLogger("kafka").propagate

before = state()
import monitor.demo.run, monitor.models.int8.engine, monitor.services.worker
assert state() == before
import numba.np.arraymath
assert numba.np.arraymath._HAVE_BLAS
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_worker_loads_numba_without_blas():
    script = """
import sys
from monitor.services.memory import import_numba_without_blas
import_numba_without_blas()
from monitor.pipeline import Pipeline
from monitor.settings import Settings
Pipeline(Settings()).warm_up()
print("scipy.linalg.cython_blas" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
