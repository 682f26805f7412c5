"""ROC plots: a panel for each file, a curve for each model."""

import io
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from kgtoolkit.errors import InputError, NotReadyError
from kgtoolkit.evaluation.figures import Figures
from kgtoolkit.publishing import write_atomically

FORMATS = (".png", ".svg", ".pdf")
_COLUMNS = 4


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: the name of a plot must end in one of {', '.join(FORMATS)}")
    if not find_spec("matplotlib"):
        raise NotReadyError("plots need matplotlib: run `pip install matplotlib` first")


def plot_curves(rows: Sequence[Figures], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    files = list(dict.fromkeys(row.file for row in rows if row.curve))
    if not files:
        raise InputError(f"{path}: a ROC curve needs both normal and anomalous documents in one file")
    across, down = min(len(files), _COLUMNS), -(-len(files) // _COLUMNS)
    with rc_context({"text.parse_math": False}):  # a "$" in a file's name is no formula
        figure = Figure((4 * across, 4.2 * down), layout="constrained")
        for number, file in enumerate(files, 1):
            axes = figure.add_subplot(down, across, number, xlim=(0, 1), ylim=(0, 1), aspect="equal")
            axes.plot([0, 1], [0, 1], color="0.8", linestyle=":")
            for row in rows:
                if row.file == file and row.curve:
                    axes.plot(*row.curve, label=f"{row.method} ({row.auroc:.1f})")
            axes.set(title="/".join(Path(file).parts[-2:]), xlabel="False positive rate", ylabel="True positive rate")
            axes.legend(loc="lower right")
        figure.savefig(image := io.BytesIO(), format=path.suffix[1:].lower())
    write_atomically(path, image.getvalue())
