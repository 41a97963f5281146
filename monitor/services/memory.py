"""Tunes memory management for a process that loads much once and then works in batches."""

import ctypes
import gc
import importlib
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_BLAS = "scipy.linalg.cython_blas"


def import_numba_without_blas() -> None:
    """Numba would load SciPy's BLAS, which costs 35 MB and half a second. The kernels use none."""
    if _BLAS not in sys.modules:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        importlib.import_module("numba.np.arraymath")
        del sys.modules[_BLAS]


@contextmanager
def loading() -> Iterator[None]:
    """Objects loaded inside live as long as the process, so the garbage collector skips them."""
    gc.disable()
    yield
    gc.collect(0)
    gc.freeze()
    gc.set_threshold(50_000, 5, 5)  # A batch makes many objects and few cycles.
    gc.enable()
    if platform.libc_ver()[0] == "glibc":
        # By default, malloc hands each fetch's buffers back to the kernel and faults them in again.
        libc = ctypes.CDLL(None)
        libc.malloc_trim(0)
        libc.mallopt(_M_ARENA_MAX, 1)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)
