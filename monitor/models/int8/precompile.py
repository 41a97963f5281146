"""Run as a module, it caches the kernels for every CPU level, as the image's build does."""

import os
import platform
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from monitor.models.bundle import Bundle
from monitor.models.int8 import kernel_cache, kernels  # noqa: F401
from monitor.models.scorer import Scorer


def _compile(signatures: list[list[Any]]) -> None:
    for kernel, wanted in zip(kernel_cache.KERNELS, signatures, strict=True):
        for signature in wanted:
            kernel.compile(signature)


if __name__ == "__main__":
    Scorer.of(Bundle.open("distilled"))(["took an advil"])
    used = [kernel.signatures for kernel in kernel_cache.KERNELS]
    for level in kernel_cache.LEVELS if platform.machine() == "x86_64" else ():
        # Numba's target is fixed for a process. These compile, and run nothing that this CPU may lack.
        os.environ[kernel_cache.LEVEL_VARIABLE] = level
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(_compile, used).result()
