"""Commands on documents: link, train and score."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from kgtoolkit import process
from kgtoolkit.cli import reading
from kgtoolkit.cli.app import EncoderOption, JsonOption, ModelOption, SeedOption, WorkspaceOption, app, print_json
from kgtoolkit.cli.terminal import print_linked, print_result
from kgtoolkit.corpus import ReadOptions, paths_of
from kgtoolkit.errors import InputError
from kgtoolkit.lm import methods
from kgtoolkit.lm.detector import DEFAULT_ENCODER, TrainSettings
from kgtoolkit.outputs.summary import Ranking, Summary
from kgtoolkit.progress import counter, say
from kgtoolkit.results import Analysis
from kgtoolkit.workspace import Workspace
from kgtoolkit.workspace.detection import DEFAULT_METHOD

R = TypeVar("R", bound=Analysis)

_WORST = 20
_FAILURES = ("contradicted", "flagged", "unchecked")

OutputOption = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write the results as .jsonl, .json, .csv, .tsv or .parquet. Resumes."
    ),
]
WithTextOption = Annotated[bool, typer.Option("--with-text", help="Add each document's text to --json and --output.")]
RayOption = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Run on a Ray cluster: HOST:PORT, auto or local.")
]


def _printer(as_json: bool, with_text: bool, for_people: Callable[[R], None]) -> Callable[[R], None]:
    stdout = sys.stdout

    def for_programs(result: R) -> None:
        print_json(result.with_text() if with_text else result, stdout)
        stdout.flush()

    return for_programs if as_json else for_people


@contextmanager
def _running(description: str, printing: bool, as_json: bool) -> Iterator[Callable[[], None]]:
    """Counts documents, unless they are scrolling by already, and keeps Ray's notices out of the JSON."""
    with (
        nullcontext(lambda: None) if printing and sys.stdout.isatty() else counter(description) as advance,
        redirect_stdout(sys.stderr if as_json else sys.stdout),
    ):
        yield advance


@app.command()
def link(
    files: reading.FilesArgument = None,
    text: reading.TextOption = None,
    output: OutputOption = None,
    ray: RayOption = None,
    lines: reading.LinesOption = False,
    format: reading.FormatOption = None,
    text_column: reading.TextColumnOption = None,
    id_column: reading.IdColumnOption = None,
    as_json: JsonOption = False,
    with_text: WithTextOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Find the names in documents and link them to the graph."""
    bad = reading.BadRecords()
    options = ReadOptions(lines=lines, format=format, text_column=text_column, id_column=id_column, on_error=bad)
    stream = Workspace(workspace).link_stream(
        reading.sources(files, text), output=output, with_text=with_text, ray=ray, **options
    )
    show, printing = _printer(as_json, with_text, print_linked), as_json or not output
    with _running("Linking", printing, as_json) as advance:
        for linked in stream:
            advance()
            if printing:
                show(linked)
    if output:
        say(f"Wrote {output}")
    bad.exit()


@app.command()
def train(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="CORPUS", help="Normal text. Without it, grounded learns from the graph alone."),
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help=f"One of {', '.join(methods.BUILT_IN)}.")
    ] = DEFAULT_METHOD,
    name: Annotated[str | None, typer.Option(metavar="NAME", help="The model's name, if not its method's.")] = None,
    encoder: EncoderOption = DEFAULT_ENCODER,
    epochs: Annotated[
        float | None, typer.Option(metavar="N", help="Passes over the data, in place of the method's choice.")
    ] = None,
    flag_share: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of normal documents to flag.")
    ] = TrainSettings.flag_share,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting of the method. May be repeated.")
    ] = None,
    no_vectors: Annotated[bool, typer.Option("--no-vectors", help="Train without entity vectors.")] = False,
    seed: SeedOption = 0,
    lines: reading.LinesOption = False,
    format: reading.FormatOption = None,
    text_column: reading.TextColumnOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Learn what normal text looks like."""
    if bare := next((each for each in settings or [] if "=" not in each), None):
        raise InputError(f"--set takes NAME=VALUE, and got {bare!r}")
    model = Workspace(workspace).train(
        files or None,
        method,
        name,
        encoder=encoder,
        seed=seed,
        epochs=epochs,
        flag_share=flag_share,
        options=dict(each.split("=", 1) for each in settings or []),
        vectors=not no_vectors,
        **ReadOptions(lines=lines, format=format, text_column=text_column),
    )
    if not process.is_first():
        return
    if as_json:
        print_json(model)
    choose = "" if model.name == DEFAULT_METHOD else f" --method {model.name}"
    say(f'Trained {model}.\nNext: kgtoolkit score{choose} --text "..."')


@app.command()
def score(
    files: reading.FilesArgument = None,
    text: reading.TextOption = None,
    method: ModelOption = None,
    worst: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Print only the N oddest documents, oddest first.")
    ] = None,
    rank_by: Annotated[
        Ranking, typer.Option(metavar="SCORE", help="What ranks --worst and the report: anomaly, facts or topic.")
    ] = "anomaly",
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATE", help="Exit 1 if any document is contradicted, flagged or unchecked. May be repeated."
        ),
    ] = None,
    output: OutputOption = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a self-contained report.")] = None,
    ray: RayOption = None,
    lines: reading.LinesOption = False,
    format: reading.FormatOption = None,
    text_column: reading.TextColumnOption = None,
    id_column: reading.IdColumnOption = None,
    as_json: JsonOption = False,
    with_text: WithTextOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Check documents: how odd each is, which words make it so, and what the graph holds instead."""
    failures = {word.strip().lower() for each in fail_on or [] for word in each.split(",")}
    if unknown := failures - set(_FAILURES):
        raise InputError(f"--fail-on takes {', '.join(_FAILURES)}, and got {min(unknown)!r}")
    sources = reading.sources(files, text)
    if html:
        from kgtoolkit.outputs.html import check_report

        check_report(html, [*(paths_of(sources) or []), *filter(None, [output])])
    elif rank_by != "anomaly":
        worst = worst or _WORST

    bad = reading.BadRecords()
    options = ReadOptions(lines=lines, format=format, text_column=text_column, id_column=id_column, on_error=bad)
    stream = Workspace(workspace).score_stream(sources, method, output=output, with_text=with_text, ray=ray, **options)
    summary = Summary(keep=worst or (Summary.KEEP if html else 0), rank_by=rank_by)
    show, printing = _printer(as_json, with_text, print_result), not worst and (as_json or not (output or html))
    with _running("Scoring", printing, as_json) as advance:
        for result in stream:
            summary.add(result)
            advance()
            if printing:
                show(result)
    if html:
        from kgtoolkit.outputs.html import write_report

        write_report(html, summary)
    if worst:
        for result in summary.worst:
            show(result)

    if summary.documents or not bad.count:
        say(repr(summary))
    for path in filter(None, [output, html]):
        say(f"Wrote {path}")
    bad.exit()
    # Input with no documents in it has not been checked either.
    unchecked = summary.unchecked or not summary.documents
    found = {"contradicted": summary.with_contradiction, "flagged": summary.flagged, "unchecked": unchecked}
    if any(found[failure] for failure in failures):
        raise typer.Exit(1)
