"""The two kinds of failure: fatal and retriable."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from pydantic import ValidationError


class FatalError(Exception):
    """Shown as one line without a traceback, so it names the cause and holds no post or secret."""

    @classmethod
    def invalid(cls, what: object, error: ValidationError) -> Self:
        """Each field that is wrong and why, without the values, which could be secrets."""
        problems = (
            ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
            for problem in error.errors()
        )
        return cls(f"{what}: {'; '.join(problems)}".replace("Value error, ", ""))


class RetriableError(Exception):
    """A transient Kafka error. Nothing unfinished was committed, so reconnect and retry."""
