"""Precision-recall plots."""

from pathlib import Path

from matplotlib.figure import Figure

from trainer.metrics import Curve


def plot(path: Path, task: str, curves: dict[str, tuple[Curve, float, float]]) -> None:
    """One task's curve for each model, with a dot at the precision and recall of its threshold."""
    figure = Figure((5, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, (curve, precision, recall) in curves.items():
        (line,) = axes.plot(curve.recall, curve.precision, label=name)
        axes.plot(recall, precision, "o", color=line.get_color())
    axes.set(title=task, xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.legend(loc="lower left")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)
