"""The two kinds of failure: one that a person must mend, and one that passes."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from pydantic import ValidationError


class Problem(Exception):
    """Shown as one line without a traceback, so it names the cause and holds no post or secret."""

    @classmethod
    def invalid(cls, what: object, error: "ValidationError") -> Self:
        """Each field that is wrong and why, without the values, which could be secrets."""
        faults = (
            ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
            for fault in error.errors()
        )
        return cls(f"{what}: {'; '.join(faults)}".replace("Value error, ", ""))


class Interrupted(Exception):
    """Kafka failed in a way that passes. Nothing unfinished was committed, so connect again."""
