import subprocess
import sys

READ_ONLY = """
import tempfile
from monitor.models.bundle import Bundle
from monitor.models.scorer import Scorer

def refuse(*_, **__):
    raise OSError("read-only file system")

tempfile.TemporaryFile = refuse  # By which Numba tries a folder. Root could write to any.
Scorer.of(Bundle.open("distilled"))(["took an advil"])
from monitor.models.int8.kernel_cache import KERNELS
print(sum(sum(kernel.stats.cache_misses.values()) for kernel in KERNELS))
"""


def test_precompiled_kernels_are_loaded_where_no_folder_can_be_written():
    subprocess.run([sys.executable, "-m", "monitor.models.int8.precompile"], check=True)
    assert subprocess.check_output([sys.executable, "-c", READ_ONLY], text=True) == "0\n"
