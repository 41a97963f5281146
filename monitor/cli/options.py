"""Gives a command a flag for each setting that it uses."""

import functools
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import SecretStr
from pydantic.fields import FieldInfo

from monitor.files.columns import OPTIONS, ColumnChoice
from monitor.settings import Area, Settings

Command = Callable[..., None]


def with_settings(*areas: Area) -> Callable[[Command], Command]:
    """The command gets the `Settings` as its first argument."""
    fields = {
        name: field
        for name, field in Settings.model_fields.items()
        if area_of(field) in (*areas, "config") and not is_secret(field)
    }

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def configured(**given: Any) -> None:
            flags = {name: value for name in fields if (value := given.pop(name)) is not None}
            settings = Settings.load(**flags)
            from monitor.telemetry import logs

            logs.configure(settings.log_level)
            command(settings, **given)

        for name, field in reversed(fields.items()):
            _option(name, field)(configured)
        return configured

    return decorate


def with_columns(command: Command) -> Command:
    """The command gets what the user says of a table's columns as `columns`."""

    @functools.wraps(command)
    def chosen(*arguments: Any, time_format: str | None, **given: Any) -> None:
        named = {field: name for option, field in OPTIONS.items() if (name := given.pop(f"{option}_column"))}
        command(*arguments, columns=ColumnChoice(named, time_format), **given)

    about = "How the time column writes times, such as '%d/%m/%Y %H:%M'."
    click.option("--time-format", metavar="FORMAT", help=about)(chosen)
    for option in reversed(OPTIONS):
        about = f"The column, or JSON key, that holds a post's {option}{' flag' * (option == 'repost')}."
        click.option(f"--{option}-column", metavar="NAME", help=about)(chosen)
    return chosen


def area_of(field: FieldInfo) -> str:
    """The part of the product that a setting belongs to."""
    return str(field.json_schema_extra["area"]) if isinstance(field.json_schema_extra, dict) else ""


def is_secret(field: FieldInfo) -> bool:
    """Secrets have no flag, since a command line is visible to others."""
    return SecretStr in get_args(field.annotation)


def _option(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    flag = name.replace("_", "-")
    if field.annotation is bool:
        about = f"{field.description} [default: {'on' if field.default else 'off'}]"
        return click.option(f"--{flag}/--no-{flag}", default=None, help=about)
    about = field.description or ""
    about += "" if field.default in (None, "") else f" [default: {field.default}]"
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else None
    kind = "FILE" if name.endswith("_file") or name in ("terms", "codes", "config") else "VALUE"
    return click.option(
        f"--{flag}",
        type=click.Choice(choices) if choices else str,
        metavar=None if choices else kind,
        help=about,
    )
