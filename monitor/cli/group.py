"""Error handling shared by every command."""

from typing import Any

import click

from monitor.errors import FatalError, RetriableError
from monitor.events.printable import printable

_EXTRAS = {
    "botocore": "aws",
    "torch": "teach",
    "transformers": "teach",
    "tensorflow": "keras",
    "keras": "keras",
}


class Commands(click.Group):
    """Shows a `FatalError` or an `OSError` as one line, and names the extra of a missing library."""

    def __init__(self, *arguments: Any, extra: str = "", **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._extra = extra
        self.context_settings.update(help_option_names=["-h", "--help"], max_content_width=100)

    def invoke(self, ctx: click.Context) -> object:
        """Run the command."""
        try:
            return super().invoke(ctx)
        except (FatalError, RetriableError) as error:
            raise click.ClickException(printable(str(error))) from error
        except BrokenPipeError:
            raise  # click ends quietly, as `head` expects.
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'output'}: {error.strerror or error}") from error
        except ModuleNotFoundError as error:
            extra = _EXTRAS.get(error.name or "", self._extra)
            if not extra:
                raise
            extra = self._extra if extra == "keras" and self._extra else extra
            raise click.ClickException(f"this needs {error.name}: install rxwatch[{extra}]") from error
