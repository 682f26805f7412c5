"""Commands on the graph: ingest, show, edit, path and export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgtoolkit.cli.app import JsonOption, WorkspaceOption, app, print_json
from kgtoolkit.errors import InputError
from kgtoolkit.kg.options import OwnGraph, Slice
from kgtoolkit.progress import printable, say
from kgtoolkit.workspace import Workspace
from kgtoolkit.workspace.graph import HOPS, INCOMING, MAX_HOPS

if TYPE_CHECKING:
    from kgtoolkit.kg.lookup import Fact

_SLICE, _OWN = "Keep a slice", "Read your own Neo4j graph"


def _print(line: str) -> None:
    print(printable(" ".join(line.splitlines())))


def _split(values: list[str] | None) -> tuple[str, ...]:
    return tuple(word.strip() for each in values or [] for word in each.split(",") if word.strip())


def _value(fact: "Fact") -> str:
    notes = [f"{word} {time}" for word, time in (("from", fact.start), ("until", fact.end), ("in", fact.at)) if time]
    notes += ["preferred"] * (fact.rank == "preferred") + ["edited"] * (fact.source == "edit")
    return fact.value_label + (f" ({', '.join(notes)})" if notes else "")


@app.command()
def ingest(
    sources: Annotated[
        list[str] | None,
        typer.Argument(help="Wikidata JSON, RDF or tables; - for a pipe; `wikidata` for its API; or neo4j://HOST."),
    ] = None,
    store: Annotated[
        str | None,
        typer.Option(metavar="URI", help="Keep the graph in Neo4j (bolt://HOST) or `embedded`, copying it if need be."),
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Of the names to keep (else the graph's, else en).")
    ] = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="json, ntriples, turtle, table or aliases (else detected).")
    ] = None,
    classes: Annotated[
        list[str] | None, typer.Option("--class", metavar="ID", help="Instances of this class.", rich_help_panel=_SLICE)
    ] = None,
    min_sitelinks: Annotated[
        int, typer.Option(metavar="N", min=0, help="Entities with so many sitelinks.", rich_help_panel=_SLICE)
    ] = 0,
    entities: Annotated[
        list[str] | None, typer.Option("--entity", metavar="ID", help="This entity.", rich_help_panel=_SLICE)
    ] = None,
    corpus: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Entities that this text names.", rich_help_panel=_SLICE)
    ] = None,
    properties: Annotated[
        list[str] | None,
        typer.Option("--property", metavar="ID", help="Facts of this relation.", rich_help_panel=_SLICE),
    ] = None,
    database: Annotated[
        str | None, typer.Option(metavar="NAME", help="The database (else the default).", rich_help_panel=_OWN)
    ] = None,
    id_property: Annotated[
        str | None, typer.Option(metavar="NAME", help="Identifies a node.", rich_help_panel=_OWN)
    ] = None,
    name_property: Annotated[
        str | None, typer.Option(metavar="NAME", help="Holds a node's name.", rich_help_panel=_OWN)
    ] = None,
    alias_property: Annotated[
        str | None, typer.Option(metavar="NAME", help="Holds its other names.", rich_help_panel=_OWN)
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A label, relationship type or property to leave out.", rich_help_panel=_OWN),
    ] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Add to the graph."""
    done = Workspace(workspace).ingest(
        *sources or [],
        store=store,
        language=language,
        format=format,
        slice=Slice(_split(classes), min_sitelinks, _split(entities), _split(properties)),
        mentioned_in=corpus or None,
        own_graph=OwnGraph(database, id_property, name_property, alias_property, _split(exclude)),
    )
    for reason, count in done.skipped.items():
        say(f"Skipped {reason}: {count:,}")
    if as_json:
        print_json(done)
    else:
        _print(
            f"The graph has {done.entities:,} entities ({done.added_entities:+,}), {done.relations:,} relations "
            f"and {done.facts:,} facts ({done.added_facts:+,})."
        )


@app.command()
def show(
    entity: Annotated[str, typer.Argument(metavar="ID_OR_NAME")],
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Print an entity and its facts."""
    found = Workspace(workspace).show(entity)
    if as_json:
        print_json(found)
        return
    name = found.id if found.label in (None, found.id) else f"{found.label} ({found.id})"
    _print(f"{name}: {found.description}" if found.description else name)
    if found.aliases:
        _print(f"Also known as {'; '.join(found.aliases)}")
    width = min(40, max((len(fact.relation_label) for fact in found.facts), default=0))
    previous = None
    for fact in sorted(found.facts, key=lambda fact: (fact.relation_label.lower(), fact.relation)):
        _print(f"  {fact.relation_label if fact.relation != previous else '':{width}}  {_value(fact)}")
        previous = fact.relation


@app.command(context_settings={"ignore_unknown_options": True})
def edit(
    changes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="--add S R V | --remove S R V ...", help="Subject, relation and value, as ids or names."
        ),
    ] = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Add or remove facts. Edits outlast every ingest; a new name makes a new entity."""
    # Typer has no option that both repeats and takes three values.
    words = changes or []
    edits: dict[str, list[tuple[str, str, str]]] = {"--add": [], "--remove": []}
    for flag, *triple in (words[start : start + 4] for start in range(0, len(words), 4)):
        if flag not in edits or len(triple) != 3 or edits.keys() & triple:
            raise InputError("edit takes --add S R V or --remove S R V; put quotes around a name of several words")
        edits[flag].append((triple[0], triple[1], triple[2]))
    edited = Workspace(workspace).edit(edits["--add"], edits["--remove"])
    if as_json:
        print_json(edited)
        return
    for verb, flag in (("Removed", "--remove"), ("Added", "--add")):
        for subject, relation, value in edits[flag]:
            _print(f"{verb}: {subject}, {relation}, {value}")
    if edited.created:
        _print(f"New to the graph: {', '.join(edited.created)}")


@app.command()
def path(
    start: Annotated[str, typer.Argument(metavar="A")],
    end: Annotated[str, typer.Argument(metavar="B")],
    max_hops: Annotated[int, typer.Option(metavar="N", min=1, help="The longest chain to look for.")] = MAX_HOPS,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Explain how two entities connect."""
    facts = Workspace(workspace).path_between(start, end, max_hops)
    if as_json:
        print_json({"path": facts})
    elif not facts:
        _print("They are the same entity." if facts == [] else f"Found no connection within {max_hops} steps.")
    else:
        for fact in facts:
            _print(f"{fact.subject_label} --{fact.relation_label}--> {_value(fact)}")


@app.command()
def export(
    output: Annotated[Path, typer.Argument(metavar="FILE", help="A .graphml, .parquet, .csv or .tsv file.")],
    entities: Annotated[list[str] | None, typer.Argument(help="Export only the neighbourhood of these.")] = None,
    hops: Annotated[int, typer.Option(metavar="N", min=1, help="How far a neighbourhood reaches.")] = HOPS,
    incoming: Annotated[
        int, typer.Option(metavar="N", min=0, help="How many facts that point at an entity to follow.")
    ] = INCOMING,
    neo4j_admin: Annotated[
        bool, typer.Option("--neo4j-admin", help="Write a folder of files for `neo4j-admin database import`.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write the graph, or a neighbourhood, to a file."""
    facts = Workspace(workspace).export(output, *entities or [], hops=hops, incoming=incoming, neo4j_admin=neo4j_admin)
    say(f"Wrote {facts:,} facts to {output}")
