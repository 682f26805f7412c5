"""Commands on labelled documents: evaluate and corrupt."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from kgtoolkit.cli import reading
from kgtoolkit.cli.app import JsonOption, SeedOption, WorkspaceOption, app, print_json
from kgtoolkit.corpus import ReadOptions, paths_of
from kgtoolkit.errors import InputError
from kgtoolkit.lm.swaps import SwapKind
from kgtoolkit.progress import printable, say
from kgtoolkit.publishing import check_destination, write_atomically
from kgtoolkit.workspace import Workspace

if TYPE_CHECKING:
    from kgtoolkit.evaluation.figures import Figures

_HEADINGS = ("method", "AUROC", "95% interval", "AP", "located", "caught", "corrected", "false alarms", "docs/s")


def _cells(row: "Figures") -> tuple[str, ...]:
    percentages = (row.auroc, row.average_precision, row.located, row.caught, row.corrected, row.false_alarms)
    auroc, *rest = ("-" if figure is None else f"{figure:.1f}" for figure in percentages)
    interval = "{:.1f}-{:.1f}".format(*row.auroc_interval) if row.auroc_interval else "-"
    return (f"  {row.method}", auroc, interval, *rest, f"{row.documents_per_second:,.0f}")


def _print_table(rows: list["Figures"]) -> None:
    table = [_HEADINGS, *map(_cells, rows)]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    heading, *lines = ("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in table)
    print(heading)
    for number, (row, line) in enumerate(zip(rows, lines, strict=True)):
        if not number or row.file != rows[number - 1].file:
            print(printable(f"{row.file}: {row.documents:,} documents, {row.anomalous:,} anomalous"))
        print(line)


@app.command()
def evaluate(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help='Documents with "anomalous" and, if known, "swaps".')
    ],
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A trained model's name (else all of them). May be repeated."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the ROC curves into a .png, .svg or .pdf file.")
    ] = None,
    seed: SeedOption = 0,
    format: reading.FormatOption = None,
    text_column: reading.TextColumnOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Compare trained models on labelled documents: one row for each file and model."""
    options = ReadOptions(format=format, text_column=text_column)
    rows = Workspace(workspace).evaluate(files, method or (), plot=plot, seed=seed, **options)
    if as_json:
        for row in rows:
            print_json(row)
    else:
        _print_table(rows)
    if plot:
        say(f"Wrote {plot}")


@app.command()
def corrupt(
    files: Annotated[list[Path], typer.Argument(metavar="CORPUS", help="Normal text that no model was trained on.")],
    kind: Annotated[
        SwapKind,
        typer.Option(
            case_sensitive=False,
            metavar="KIND",
            help="entities: half of the names become any others. typed: one becomes another of its type."
            " contradiction: so does one that the graph states of the first.",
        ),
    ] = "entities",
    share: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of documents to corrupt; the rest stay normal.")
    ] = 0.5,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to a .jsonl file.")
    ] = None,
    seed: SeedOption = 0,
    lines: reading.LinesOption = False,
    format: reading.FormatOption = None,
    text_column: reading.TextColumnOption = None,
    id_column: reading.IdColumnOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Make a labelled test set for `evaluate` by swapping names in your own text. Prints JSON Lines."""
    if output:
        if output.suffix.lower() not in (".jsonl", ".ndjson"):
            raise InputError(f"{output}: a test set is JSON Lines, so its name must end in .jsonl")
        check_destination(output, paths_of(files) or ())
    options = ReadOptions(lines=lines, format=format, text_column=text_column, id_column=id_column)
    made = Workspace(workspace).corrupt(files, kind, share=share, seed=seed, **options)
    if output:
        write_atomically(output, msgspec.json.Encoder().encode_lines(made))
        say(f"Wrote {len(made):,} documents to {output}.\nNext: kgtoolkit evaluate {output}")
    else:
        for labelled in made:
            print_json(labelled)
