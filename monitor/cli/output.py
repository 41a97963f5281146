"""Output that is either written whole or fails with its cause."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from monitor.errors import FatalError


def standard_output() -> BinaryIO:
    """Always buffered. With PYTHONUNBUFFERED, `sys.stdout.buffer` would drop the rest of a short write."""
    return open(1, "wb", closefd=False)


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """A file that gets its name only when it is whole, so a failure leaves nothing in the way of a retry."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        require_absent(path)
        partial.rename(path)
    except OSError as error:
        raise FatalError(f"{path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def require_absent(path: Path) -> None:
    """Refuse to overwrite."""
    if path.exists():
        raise FatalError(f"{path} exists and may hold a reviewer's work; choose another name")
