"""Events as rows for a person to watch."""

from rich.console import Console
from rich.text import Text

from monitor.events.printable import printable
from monitor.events.schema import Event, Published, Retraction, Signal

_COLOURS = {"drug": "cyan", "intake": "green", "adr": "red", "vaccination": "magenta"}


class Table:
    """Prints its heading at once, and then a row at a time."""

    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._print(Text(f"{'UTC':<9}{'FLAG':<16}{'SCORE':<6}{'FOUND':<28}TEXT", "bold"))

    def show(self, event: Published) -> None:
        """Print one row."""
        if isinstance(event, Event):
            self._print(_flagged(event))
        elif isinstance(event, Signal):
            kind = "replayed signal" if event.replayed else "SIGNAL"
            counts = f"{event.observed} cases in the {event.window}, {event.expected:g} expected"
            line = f"{event.end:%H:%M:%S} {kind:<22}{event.series:<28}{', '.join([counts, *event.reactions])}"
            self._print(Text(printable(line), "bold yellow"))
        elif isinstance(event, Retraction):
            self._print(Text(printable(f"{'':<9}{event.reason:<22}{event.case}"), "dim"))
        else:
            self._print(Text(printable(event.model_dump_json())))

    def _print(self, row: Text) -> None:
        self._console.print(row, no_wrap=True, overflow="ellipsis", soft_wrap=not self._console.is_terminal)


def _flagged(event: Event) -> Text:
    found = [name for drug in event.drugs for name in drug.ingredients] + [r.term for r in event.reactions]
    names = ", ".join(dict.fromkeys(found))
    text = Text(printable(event.post.text or ""))
    for word in event.evidence:
        text.stylize("bold underline", word.start, word.end)
    return Text.assemble(
        (f"{event.post.created_at:%H:%M:%S} ", "dim"),
        (f"{event.label:<16}", _COLOURS[event.task]),
        f"{event.score:<6.2f}{printable(names if len(names) < 28 else names[:26] + '…'):<28}",
        text,
    )
