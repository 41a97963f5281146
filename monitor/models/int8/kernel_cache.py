"""Numba's cache of compiled kernels, made optional and portable."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, ClassVar, cast

import numba
from llvmlite import binding
from numba.core import caching

# The cache is keyed by the target CPU. With levels in place of models, one built elsewhere still fits.
LEVELS = {
    "x86-64-v4": ("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
    "x86-64-v3": ("avx2", "fma", "bmi2"),
}
LEVEL_VARIABLE = "NUMBA_CPU_NAME"
KERNELS: list[Any] = []


class _ReadOnlyLocator(caching.InTreeCacheLocator):
    def ensure_cache_path(self) -> None:
        """Numba would refuse a folder that it cannot write to, though it may hold all that is needed."""


class _Locators(caching.CompileResultCacheImpl):
    _locator_classes: ClassVar = [*caching.CompileResultCacheImpl._locator_classes, _ReadOnlyLocator]  # type: ignore[misc]


class _OptionalCache(caching.FunctionCache):
    _impl_class = _Locators

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(*arguments)  # type: ignore[no-untyped-call]

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):  # A full disk costs only the time to compile again.
            super().save_overload(*arguments)  # type: ignore[no-untyped-call]


def compiled[Kernel: Callable[..., None]](function: Kernel) -> Kernel:
    """Compile on first use, and cache where that is possible."""
    _choose_target()
    kernel: Any = numba.njit(fastmath=True, error_model="numpy", nogil=True)(function)
    kernel._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
    KERNELS.append(kernel)
    return cast("Kernel", kernel)


@cache
def _choose_target() -> None:
    features, config = binding.get_host_cpu_features(), cast("Any", numba.config)
    supported = (level for level, needed in LEVELS.items() if all(map(features.get, needed)))
    if (level := os.environ.get(LEVEL_VARIABLE) or next(supported, None)) in LEVELS:
        config.CPU_NAME, config.CPU_FEATURES = level, "-prefer-256-bit"
