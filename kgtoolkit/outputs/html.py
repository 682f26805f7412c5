"""Results as HTML, for the page, the report and notebooks. The templates escape every value."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import jinja2

from kgtoolkit.errors import InputError
from kgtoolkit.outputs import marks
from kgtoolkit.outputs.drawing import draw
from kgtoolkit.outputs.summary import BINS, Summary
from kgtoolkit.publishing import check_destination, write_atomically
from kgtoolkit.results import Analysis, Result

_FOLDER = Path(__file__).parent / "templates"
_WIKIDATA_ID = re.compile(r"[QP][1-9]\d*")
_IN_A_NOTEBOOK = 20


def _wikidata(labels: dict[str, str], value: str) -> str | None:
    """The address of a Wikidata id. A product named Q7 in a user's table has no other label, and so gets none."""
    if _WIKIDATA_ID.fullmatch(value) and labels.get(value, value) != value:
        return f"https://www.wikidata.org/wiki/{'Property:' * value.startswith('P')}{value}"
    return None


def _asset(name: str) -> str:
    return (_FOLDER / name).read_text("utf-8")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(marks=marks, draw=draw, partial=partial, wikidata=_wikidata, asset=_asset)
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.tests["scored"] = lambda analysis: isinstance(analysis, Result)


def _page(template: str, scripts: Sequence[str], **values: object) -> str:
    """A whole page that can run its own script and no other, and can load nothing from elsewhere."""
    script = "\n".join(map(_asset, scripts))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _TEMPLATES.get_template(template).render(script=script, digest=digest, **values)


def page() -> str:
    return _page("page.html", ["choose.js", "page.js"])


def checked_text(result: Result) -> str:
    """What the page shows for one text."""
    return _TEMPLATES.get_template("checked.html").render(result=result)


def notebook(analyses: Sequence[Analysis]) -> str:
    shown = analyses[:_IN_A_NOTEBOOK]
    return _TEMPLATES.get_template("notebook.html").render(analyses=shown, more=len(analyses) - len(shown))


def check_report(path: Path, in_use: Iterable[Path] = ()) -> None:
    """`--html a.csv b.csv` is a slip that would overwrite a.csv."""
    if path.suffix.lower() not in (".html", ".htm", ""):
        raise InputError(f"{path}: the name of a report must end in .html")
    check_destination(path, in_use)


def write_report(path: Path, summary: Summary) -> None:
    check_report(path)
    write_atomically(path, _page("report.html", ["choose.js"], summary=summary, bins=BINS).encode())
