"""`rxwatch-train`. Each command imports its libraries itself, so `--help` needs none of them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from monitor.cli.group import Commands
from monitor.errors import FatalError

if TYPE_CHECKING:
    from trainer.data.corpus import Sources

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_TASKS = ("drug", "intake", "adr", "vaccination")


def _files[Command: Callable[..., None]](name: str, about: str) -> Callable[[Command], Command]:
    return click.option(f"--{name}", type=_FILE, multiple=True, help=f"{about} Repeatable.")


def _labelled[Command: Callable[..., None]](command: Command) -> Command:
    command = _files("reviewed", "A file from `rxwatch export` with labels filled in.")(command)
    for task in reversed(_TASKS):
        command = _files(task, f"Posts labelled for {task}.")(command)
    return command


def _texts[Command: Callable[..., None]](command: Command) -> Command:
    command = click.option("--seed", default=0, show_default=True)(command)
    command = click.option(
        "--adr-reviews",
        type=_FILE,
        nargs=2,
        metavar="SENTENCES PHRASES",
        help="PsyTAR's labelled sentences and its phrases.",
    )(command)
    command = _files("unlabelled", "Posts about health, without labels.")(command)
    return _labelled(_files("ordinary", "Everyday posts, which serve as negatives.")(command))


def _sources(files: dict[str, Any]) -> Sources:
    from monitor.tasks import TASKS
    from trainer.data.corpus import Sources
    from trainer.data.examples import Examples
    from trainer.data.readers import reaction_spans, read_labelled, read_texts
    from trainer.data.reviews import read_reviews

    labelled = read_labelled({task: files[task] for task in TASKS}, files["reviewed"])
    reviews = read_reviews(*files["adr_reviews"]) if files["adr_reviews"] else {}
    # A review without a marked reaction may have lost the sentences that had one.
    with_reactions = Examples.unlabelled(text for text, spans in reviews.items() if spans)
    with_reactions.answers("adr")[:] = 1
    return Sources(
        Examples.join([labelled, with_reactions]),
        read_texts(files["ordinary"]),
        [read_texts([path]) for path in files["unlabelled"]],
        reaction_spans(files["adr"]) | {text.lower(): spans for text, spans in reviews.items()},
    )


@click.group(cls=Commands, extra="train")
def main() -> None:
    """Train and evaluate the bundles that rxwatch runs."""


@main.command()
@click.argument("out", type=_FOLDER)
@_texts
@click.option("--recipe", type=click.Choice(["distilled", "paper"]), help="[default: distilled]")
@click.option(
    "--teacher",
    type=_FOLDER,
    multiple=True,
    help="A folder from `teach` or a bundle, to distil from. Repeatable.",
)
@click.option("--vectors", type=_FILE, help="GloVe text file, in place of pretraining.")
@click.option(
    "--from",
    "start",
    metavar="BUNDLE",
    help="Fine-tune this bundle or, with --teacher, start from its weights.",
)
@click.option("--epochs", type=click.IntRange(1), help="Overrides the recipe's.")
@click.option(
    "--folds",
    type=click.IntRange(2),
    help="Paper recipe: also cross-validate vaccination; the paper uses 10.",
)
def fit(
    out: Path,
    recipe: str | None,
    teacher: tuple[Path, ...],
    vectors: Path | None,
    start: str | None,
    epochs: int | None,
    folds: int | None,
    seed: int,
    **files: tuple[Path, ...],
) -> None:
    """Train a bundle into the new folder OUT."""
    if start and (recipe or vectors or folds):
        raise FatalError("--from starts from the bundle's weights: leave out --recipe, --vectors and --folds")
    if (teacher and recipe == "paper") or (folds and recipe != "paper"):
        raise FatalError("--teacher is for the distilled recipe, and --folds for the paper's")
    from monitor.models.bundle import Bundle

    parent, sources = Bundle.open(start) if start else None, _sources(files)
    from trainer.recipes.fit import fit_distilled, fit_further, fit_paper

    if parent and not teacher:
        fit_further(out, sources, parent, epochs, seed)
    elif recipe == "paper":
        fit_paper(out, sources, vectors, epochs, folds, seed)
    else:
        fit_distilled(out, sources, teacher, parent, vectors, epochs, seed)


@main.command()
@click.argument("folder", type=_FOLDER)
@_texts
@click.option(
    "--pretrained",
    default="FacebookAI/roberta-base",
    show_default=True,
    help="A Hugging Face name or folder.",
)
@click.option("--writer", metavar="NAME", help="A language model, such as GPT-2, to generate more texts.")
@click.option("--epochs", type=click.IntRange(1), default=2, show_default=True)
@click.option(
    "--texts", type=click.IntRange(1), default=160_000, show_default=True, help="How many to score."
)
def teach(
    folder: Path,
    pretrained: str,
    writer: str | None,
    epochs: int,
    texts: int,
    seed: int,
    **files: tuple[Path, ...],
) -> None:
    """Fine-tune a transformer and score texts with it. Run it again to resume."""
    from trainer.teacher import run

    run.teach(
        _sources(files),
        folder,
        pretrained=pretrained,
        generator_name=writer,
        epochs=epochs,
        size=texts,
        seed=seed,
    )


@main.command()
@click.argument("bundles", metavar="BUNDLE...", nargs=-1, required=True)
@_labelled
@_files("timeline", "Posts of an ordinary stream, labelled for drug mentions.")
@_files("spans", "Posts with marked reactions, and perhaps their codes.")
@click.option("--engine", type=click.Choice(["tuned", "keras"]), default="tuned", show_default=True)
@click.option("--precision", type=click.FloatRange(0, 1), help="Show the threshold that reaches this.")
@click.option("--behaviour", is_flag=True, help="Also run the behavioural tests.")
@click.option("--plots", type=_FOLDER, help="Write precision-recall plots here.")
def evaluate(
    bundles: tuple[str, ...],
    timeline: tuple[Path, ...],
    spans: tuple[Path, ...],
    engine: Any,
    precision: float | None,
    behaviour: bool,
    plots: Path | None,
    **files: tuple[Path, ...],
) -> None:
    """Score bundles side by side. A folder from `teach` counts as one."""
    from monitor.models.bundle import Bundle
    from monitor.tasks import TASKS
    from trainer.data.readers import read_labelled
    from trainer.evaluation import report
    from trainer.evaluation.predictor import Predictor

    sets = [(path.name, read_labelled({task: [path]})) for task in TASKS for path in files[task]]
    sets += [(path.name, read_labelled({}, [path])) for path in files["reviewed"]]
    timelines = [(path.name, read_labelled({"drug": [path]})) for path in timeline]
    if not (any(labelled for _, labelled in sets) or timeline or spans or behaviour):
        raise FatalError("nothing to evaluate on; give labelled files, --spans, --timeline or --behaviour")
    predictors = {bundle: Predictor.open(bundle, engine) for bundle in bundles}
    compared = list(predictors.values())
    if sets:
        report.accuracy(compared, sets, precision, plots)
    if spans:
        report.spans(compared, spans)
    if timelines:
        report.stream(compared, timelines)
        screened = [
            name
            for name, one in predictors.items()
            if one.pipeline and Bundle.open(name).manifest.screen_threshold
        ]
        if screened:
            report.screen(screened, timelines, [text for _, labelled in sets for text in labelled.texts])
    if behaviour:
        report.behaviour(compared)


@main.command()
@click.argument("out", type=_FOLDER)
@click.option("--lexicons", type=_FOLDER, required=True, help="The folder of public lexicons.")
@click.option("--drug-spans", type=_FILE, required=True, help="Posts with marked drug names.")
@click.option("--adr-spans", type=_FILE, required=True, help="Posts with marked reactions.")
@click.option("--reaction-groups", type=_FILE, help="Phrases with a code, where one code means one reaction.")
@_files("about-drugs", "Posts about drugs, in which to find misspellings.")
@_files("ordinary", "Everyday posts, whose words must not match.")
@click.option(
    "--dictionary",
    type=_FILE,
    default="/usr/share/dict/words",
    show_default=True,
    help="English words, one a line.",
)
def terms(**given: Any) -> None:
    """Build the tables of drugs and reactions into the folder OUT."""
    from trainer.terms.build import build_tables

    build_tables(**given)
