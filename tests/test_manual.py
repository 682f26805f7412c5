"""Keeps the reference pages true. Run as a script, it rewrites the list of commands."""

import re
import shutil
from pathlib import Path

import msgspec
import typer

from kgtoolkit import Finding, Linked, Mention, Result, corpus
from kgtoolkit.cli import app
from kgtoolkit.outputs.writers import WRITERS

DOCS = Path(__file__).parents[1] / "docs"


def row(parameter):
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "option":
        value = ", ".join(parameter.opts + parameter.secondary_opts) + ("" if parameter.is_flag else f" {value}")
    elif parameter.nargs != 1:
        value = value.removesuffix("...") + "..."
    default = f" Default: `{parameter.default}`." if parameter.default not in (None, False, (), []) else ""
    cells = (f"`{value}`", f"{parameter.help or ''}{default}")
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def commands_page():
    parts = [re.sub(r"(?s)-->.*", "-->", (DOCS / "commands.md").read_text())]
    for name, command in typer.main.get_command(app).commands.items():
        rows = [row(parameter) for parameter in command.params if parameter.name != "workspace"]
        parts += [f"## {name}", command.help, "\n".join(["| Takes | Meaning |", "|---|---|", *rows])]
    return "\n\n".join(parts) + "\n"


def test_the_commands_page_is_in_step_with_the_commands():
    assert (DOCS / "commands.md").read_text() == commands_page(), "run `python tests/test_manual.py`"


def test_every_format_and_key_of_a_result_is_documented():
    keys = [field.name for kind in (Result, Finding, Linked, Mention) for field in msgspec.structs.fields(kind)]
    page = (DOCS / "documents.md").read_text()
    assert [name for name in (*keys, *corpus.FORMATS, *WRITERS) if f"`{name}`" not in page] == []


def test_the_python_examples_run(trained, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KGTOOLKIT_WORKSPACE", raising=False)
    shutil.copytree(trained.path, ".kgtoolkit")
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", (DOCS / "python.md").read_text())), {})
    assert "Chicago contradicted" in capsys.readouterr().out
    assert {"results.parquet", "results.jsonl", "report.html"} <= {path.name for path in tmp_path.iterdir()}


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(commands_page())
